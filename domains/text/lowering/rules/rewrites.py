"""The operators that change a whole text: its case, its white space and its accents."""

from collections.abc import Callable

from synthmill.domains.text.lowering.facts import IRREGULAR_WORD
from synthmill.domains.text.lowering.operations import NULL, concat, each_item, negated, op, when
from synthmill.domains.text.lowering.regexes import named, one_of
from synthmill.domains.text.lowering.rules.tokens import (
    ALPHANUMERIC,
    ITEM,
    has_plain_spaces,
    substituted,
    translated,
)
from synthmill.domains.text.lowering.state import Feature, Lowering, Rule
from synthmill.domains.text.operators import casing, rewrites
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.expression import Call, Const, Expr

# These tokens are a single word, in which only the first letter becomes a capital.
_ONE_WORD = ("letters", "alphanumeric", "capitalized", "lowercase", "capitals", "letter")


def cased(lower: Lowering, name: str, text: Expr) -> Expr:
    """The text in `lower` or `upper` case."""
    return _by_letter(lower, name, _with_final_sigmas(lower, text) if name == "lower" else text)


def _with_final_sigmas(lower: Lowering, text: Expr) -> Expr:
    is_needed = "Σ" in lower.alphabet.specials and not lower.has(Feature.UNICODE_CASE)
    return lower.rule("final_sigmas")(lower, text) if is_needed else text


def _final_sigmas(lower: Lowering, text: Expr) -> Expr:
    """A Σ that ends a word has a lower case of its own, which a table of letters misses.

    Unicode looks past signs such as an apostrophe to tell, and such a text gets null.
    """
    letters = lower.alphabet.members(r"\p{Cased}")
    letter, sign = one_of(letters), one_of(lower.alphabet.members(r"\p{Case_Ignorable}"))
    is_plain = negated(op("matches", text, f"{letter}{sign}+Σ|Σ{sign}+{letter}"))
    lower.assume("no Σ that a dot or an apostrophe joins to a letter")
    at_end = f"({letter})Σ({one_of(letters, negated=True)}|$)"
    return lower.only_if(is_plain, op("replace_between", text, at_end, "ς"))


def _by_letter(lower: Lowering, name: str, text: Expr) -> Expr:
    lower.need(Feature.UNICODE_CASE, text)
    change: Callable[[str], str] = getattr(str, name)
    for letter in () if lower.has(Feature.UNICODE_CASE) else lower.alphabet.specials:
        if len(change(letter)) > 1:
            text = op("replace", text, letter, change(letter))
    return op(name, text)


def capitalized(lower: Lowering, word: Expr) -> Expr:
    if lower.has(Feature.CAPITALIZE):
        return op("capitalize", word)
    first, rest = op("slice", word, 0, 1), op("slice", word, 1, None)
    return concat(op("upper", first), _by_letter(lower, "lower", rest))


def _title(lower: Lowering, call: Call) -> Expr:
    text = lower(call.args[0])
    lower.need(Feature.UNICODE_TITLES, text)
    text = _with_final_sigmas(lower, text)
    match call.args[0]:
        case Call("substring", (_, Const(0), Const(1))):
            return op("upper", text)
        case Call("match", (_, Call(token), _)) if token in _ONE_WORD:
            return capitalized(lower, text)
    is_regular = lower.is_strict or "irregular" not in lower.facts(call, str)
    if lower.has(Feature.TITLE) and is_regular:
        source = IRREGULAR_WORD
        if not lower.alphabet.members(r"[\p{Lo}\p{Lm}\p{M}]"):
            source = source.replace(r"|[\p{Lo}\p{Lm}\p{M}]\p{L}", "")
        test = negated(op("matches", text, named(translated(lower, source, text), "odd_word")))
        lower.certainties.append(test)
        lower.assume("no word like 3rd or it's")
        return when(test, op("title", text))
    return _titled(lower, call, text)


def _titled(lower: Lowering, call: Call, text: Expr) -> Expr:
    if lower.has(Feature.LOOKAROUND):
        end = r"(?!\p{L})"
    else:
        lower.approximate(call)
        end = r"(?:[^\p{L}\p{N}]|$)"
    word = translated(lower, rf"{ALPHANUMERIC}+(?:['’]\p{{L}}\p{{L}}?{end})?", text)
    return substituted(lower, text, word, each_item(capitalized(lower, ITEM)), is_tested=True)


def _sentence(lower: Lowering, call: Call) -> Expr:
    text = _for_substituting(lower, call)
    start = translated(lower, r"(?:^[^\p{L}\p{N}]*|[.!?]\s+)\p{L}", text)
    return op("substitute", cased(lower, "lower", text), start, each_item(op("upper", ITEM)))


def _headline(lower: Lowering, call: Call) -> Expr:
    text = _for_substituting(lower, call)
    minor = "|".join(sorted(word.title() for word in casing.MINOR_WORDS))
    inside = rf"(?<=[^\s:.!?])\s*\b(?:{minor})\b(?!['’]\w\w?\b)(?=.*\w)"
    words = _titled(lower, call, text)
    return op("substitute", words, f"(?s){inside}", each_item(op("lower", ITEM)))


def _for_substituting(lower: Lowering, call: Call) -> Expr:
    if not lower.has(Feature.SUBSTITUTE):
        raise CannotExport(f"it has no function for `{call.operator}`")
    text: Expr = lower(call.args[0])
    lower.need(Feature.UNICODE_TITLES, text)
    return text


def trimmed(lower: Lowering, text: Expr) -> Expr:
    lower.need(Feature.UNICODE_CLASSES, text)
    return op("trim", text, _spaces(lower))


def _spaces(lower: Lowering) -> str | None:
    return None if lower.has(Feature.UNICODE_CLASSES) else lower.alphabet.spaces


def _empty(lower: Lowering, call: Call) -> Expr:
    # This takes no guard, which would cost every row its speed for the sake of a cell that holds
    # nothing but an unusual space.
    return op("equals", op("trim", lower(call.args[0]), _spaces(lower)), "")


def _squeeze(lower: Lowering, call: Call) -> Expr:
    text = lower(call.args[0])
    if has_plain_spaces(lower, text):
        return op("squeeze", text)
    return op("trim", op("replace_pattern", text, translated(lower, r"\s+", text), " "), " ")


def _without_accents(lower: Lowering, call: Call) -> Expr:
    """A table from the alphabet's letters to what the engine makes of each."""
    text, function = lower(call.args[0]), rewrites.REWRITES[call.operator].function
    lower.need(Feature.GRAPHEMES, text)
    if accents := lower.alphabet.members("[\u0300-\u036f]"):
        text = op("replace_pattern", text, one_of(accents), "")
    letters = lower.alphabet.members(r"\p{L}")
    table = {old: new for old in letters if (new := function(old)) != old}
    single = {old: new for old, new in table.items() if len(new) == 1}
    text = op("translate", text, "".join(single), "".join(single.values()))
    for old in sorted(table.keys() - single.keys()):
        text = op("replace", text, old, table[old])
    return text


def _normalize(lower: Lowering, call: Call) -> Expr:
    (form,) = lower.constants(call)
    return op("normalize", lower(call.args[0]), form) if form in rewrites.NORMAL_FORMS else NULL


RULES: dict[str, Rule] = {
    "lower": lambda lower, call: cased(lower, "lower", lower(call.args[0])),
    "upper": lambda lower, call: cased(lower, "upper", lower(call.args[0])),
    "final_sigmas": _final_sigmas,
    "title": _title,
    "sentence": _sentence,
    "headline": _headline,
    "trim": lambda lower, call: trimmed(lower, lower(call.args[0])),
    "empty": _empty,
    "squeeze": _squeeze,
    "unaccent": _without_accents,
    "strip_marks": _without_accents,
    "normalize": _normalize,
    "unescape": lambda lower, call: op("unescape", lower(call.args[0])),
}
