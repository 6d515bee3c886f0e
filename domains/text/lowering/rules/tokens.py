"""Tokens and literals as a target's regular expressions, and the operators that look for them."""

import re
from collections.abc import Callable

from synthmill.domains.text.lowering.operations import (
    EMPTY,
    NULL,
    all_of,
    choose,
    each_item,
    may_be_null,
    negated,
    op,
    unguarded,
    when,
)
from synthmill.domains.text.lowering.regexes import ATOM, dot_all, literal, named, one_of
from synthmill.domains.text.lowering.state import Feature, Lowering, Rule
from synthmill.domains.text.operators.patterns import Pattern, Token
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.expression import Call, Const, Expr, Lambda, Var

ITEM = Var("item")
ALPHANUMERIC = r"[\p{L}\p{N}]"
_CLASS = re.compile(r"\\[pP]\{\w+\}|\\[dDsSw]")
_SHORT = {r"[\S]": r"\S", r"[\s]": r"\s", r"[^\p{Nd}]": r"\P{Nd}"}
_ASCII_CLASSES = {r"\p{Nd}": r"\d", r"\P{Nd}": r"\D"}
_ATOM = re.compile(rf"(\(\?<?!)?(\\P\{{\w+\}}|{ATOM.pattern})")
_BORDERED = re.compile(rf"\(\?<!({ATOM.pattern})\)(.*)\(\?!\1\)", re.DOTALL)
_ONE_CLASS = re.compile(rf"(\\P\{{\w+\}}|{ATOM.pattern})(\+?)")
# With no properties, this is how letters and digits are usually written.
_IDIOMS = r"[^\W\d_]", r"[\W\d_]", r"[^\W_]", r"[\W_]"
_PLAIN_SPACES = set(" \t\n\r")


def translated(lower: Lowering, source: str, text: Expr) -> str:
    """One of the engine's patterns, as the target needs it in order to match this text."""

    def atom(found: re.Match[str]) -> str:
        look, own = found[1] or "", _SHORT.get(found[2], found[2])
        if len(own) == 2 and not own[1].isalpha():
            return look + literal(own[1])
        if len(names := _CLASS.findall(own)) == 1 and own == f"[{names[0]}]":
            own = names[0]
        is_letters = any(name[1:] not in ("p{Nd}", "P{Nd}", *"dDsS") for name in names)
        if is_letters:
            lower.need(Feature.GRAPHEMES, text)
        marks = lower.alphabet.marks if is_letters and not own.startswith(("[^", r"\P")) else ""
        spelt = _spelt(lower, own, names, text)
        return look + (f"(?:{spelt}{marks})" if marks and not look else spelt)

    return dot_all(_ATOM.sub(atom, source.replace("++", "+")))


def _spelt(lower: Lowering, atom: str, names: list[str], text: Expr) -> str:
    """A class in the target's own terms, or else as the list of its members in the alphabet."""
    alphabet, is_native = lower.alphabet, True
    for name in names:
        if name in _ASCII_CLASSES and lower.has(Feature.UNICODE_CLASSES):
            atom = atom.replace(name, _ASCII_CLASSES[name])
        elif name[1] in "pP" and lower.has(Feature.PROPERTIES) and "_" not in name:
            continue
        elif name[1] in "pP" and name not in _ASCII_CLASSES:
            is_native = False
        elif not lower.has(Feature.UNICODE_CLASSES):
            is_plain = alphabet.members(name.lower() if name[2:] == "" else r"\d").isascii()
            # For digits alone, a guard would turn away far more rows than it saved.
            if name in _ASCII_CLASSES and is_plain:
                lower.remarks.append("It may overlook digits other than 0 to 9.")
            else:
                lower.need(Feature.UNICODE_CLASSES, text)
            is_native &= is_plain
            atom = atom.replace(name, _ASCII_CLASSES.get(name, name))
    if is_native:
        return atom
    lower.need(Feature.GRAPHEMES, text)
    inside = alphabet.members(atom)
    for idiom in _IDIOMS if lower.has(Feature.UNICODE_CLASSES) else ():
        if "".join(re.findall(idiom, alphabet.characters)) == inside:
            return idiom
    outside = set(alphabet.characters).difference(inside)
    # The guard keeps U+FFFF out, so it stands in where a class would be empty.
    is_negated = atom.startswith(("[^", r"\P", r"\S", r"\D"))
    return one_of((outside if is_negated else inside) or "\uffff", is_negated)


def source(lower: Lowering, call: Call, pattern: Pattern, text: Expr) -> str:
    """The regular expression for a token or a literal, with no flags."""
    if isinstance(pattern, str):
        return literal(pattern)
    own = pattern.pattern.pattern
    if pattern.name == "email":  # Its lookbehind only saves time, unless two addresses touch.
        lower.approximate(call)
        own = own.partition(")")[2]
    if "(?!" in own and not lower.has(Feature.LOOKAROUND):
        raise CannotExport(f"`{pattern.name}` needs lookahead, which its regular expressions lack")
    return named(translated(lower, own, text).removeprefix("(?s)"), pattern.name)


def one_class(lower: Lowering, pattern: Pattern, text: Expr) -> tuple[str, str, bool] | None:
    """If the pattern is one character or a run of them: their class, the class of all others, and
    whether it is a run.
    """
    if isinstance(pattern, str):
        return (literal(pattern), one_of(pattern, True), False) if len(pattern) == 1 else None
    own = pattern.pattern.pattern
    found = _ONE_CLASS.fullmatch(own) and _ONE_CLASS.fullmatch(translated(lower, own, text))
    if not found:
        return None
    inside = found[1]
    if inside[0] == "[":
        outside = f"[{inside[2:]}" if inside[1] == "^" else f"[^{inside[1:]}"
    else:
        outside = inside[0] + inside[1].swapcase() + inside[2:]
    return inside, outside, bool(found[2])


def _refined(lower: Lowering, token: Pattern, text: Expr) -> tuple[str, Expr] | None:
    """Without lookaround, some tokens are the runs of a class that pass a test."""
    if isinstance(token, str) or lower.has(Feature.LOOKAROUND):
        return None
    if token.name == "digits_of":
        return translated(lower, r"\p{Nd}+", text), op("equals", op("length", ITEM), token.argument)
    if token.name == "whole" and str(token.argument).isalnum():
        return translated(lower, f"{ALPHANUMERIC}+", text), op("equals", ITEM, token.argument)
    return None


def _first(lower: Lowering, call: Call, token: Token, text: Expr) -> tuple[str, int]:
    """A pattern for a token's first match, and the group that holds it."""
    found = _BORDERED.fullmatch(token.pattern.pattern)
    if not found or lower.has(Feature.LOOKAROUND):
        return source(lower, call, token, text), 0
    other = f"[^{found[1].removeprefix('[').removesuffix(']')}]"
    return translated(lower, f"(?:^|{other})({found[2]})(?:{other}|$)", text), 1


def has_plain_spaces(lower: Lowering, text: Expr) -> bool:
    """Whether the target's own idea of white space will do for this text."""
    lower.need(Feature.UNICODE_CLASSES, text)
    return lower.has(Feature.UNICODE_CLASSES) or set(lower.alphabet.spaces) <= _PLAIN_SPACES


def sought(lower: Lowering, call: Call) -> tuple[Expr, Token | Expr]:
    """A call's text, and the token or the text that it looks for there."""
    text, part = lower(call.args[0]), lower.constant(call.args[1])
    if isinstance(part, Token):
        return text, part
    return searchable(lower, text, part), Const(part) if part is not None else lower(call.args[1])


def searchable(lower: Lowering, text: Expr, part: object) -> Expr:
    """The engine never finds a literal in half of a Windows line break."""
    is_half = isinstance(part, str) and (part.startswith("\n") or part.endswith("\r"))
    if is_half and "\r" not in lower.alphabet.characters:
        lower.assume("no Windows line breaks")
        lower.certainties.append(is_whole := negated(op("contains", text, "\r\n")))
        return when(is_whole, text)
    return text


def _unless_empty(part: Expr, value: Expr, otherwise: Expr) -> Expr:
    if isinstance(part, Const):
        return value if part.value else otherwise
    return choose(op("equals", part, ""), otherwise, value)


def all_matches(lower: Lowering, call: Call, text: Expr, pattern: Pattern) -> Expr:
    if refined := _refined(lower, pattern, text):
        return op("filter", op("find_all", text, refined[0]), each_item(refined[1]))
    return op("find_all", text, source(lower, call, pattern, text))


def _matches(lower: Lowering, call: Call) -> Expr:
    return all_matches(lower, call, lower(call.args[0]), *lower.constants(call))


def _match(lower: Lowering, call: Call) -> Expr:
    text, (token, n) = lower(call.args[0]), lower.constants(call)
    if n == 0:
        return NULL
    if token.name == "word" and has_plain_spaces(lower, text):
        return op("word", text, n)
    if n == 1:
        return op("extract", text, *_first(lower, call, token, text), False)
    return op("item", all_matches(lower, call, text, token), n)


def _split(lower: Lowering, call: Call) -> Expr:
    (text, separator), (n,) = sought(lower, call), lower.constants(call, 2)
    assert not isinstance(separator, Token)
    return _unless_empty(separator, op("field", text, separator, n), NULL) if n else NULL


def _replace(lower: Lowering, call: Call) -> Expr:
    (text, old), new = sought(lower, call), lower(call.args[2])
    if not isinstance(old, Token):
        return _unless_empty(old, op("replace", text, old, new), text)
    if isinstance(new, Const) and not _refined(lower, old, text):
        return op("replace_pattern", text, source(lower, call, old, text), new)
    return _rewritten(lower, call, text, old, each_item(new, "match"))


def _rewrite(lower: Lowering, call: Call) -> Expr:
    token, body = lower.constant(call.args[1]), call.args[2]
    if token is None or not isinstance(body, Lambda):
        raise CannotExport("an argument of `rewrite` is invalid, or depends on the row")
    function = Lambda(body.params, lower(body.body))
    return _rewritten(lower, call, lower(call.args[0]), token, function)


def _rewritten(lower: Lowering, call: Call, text: Expr, token: Token, function: Lambda) -> Expr:
    refined = _refined(lower, token, text)
    if not refined:
        return substituted(lower, text, source(lower, call, token, text), function)
    test = op("equals", *_with_item(refined[1], Var(function.params[0])))
    body = choose(test, function.body, Var(function.params[0]))
    return substituted(lower, text, refined[0], Lambda(function.params, body), is_tested=True)


def _with_item(test: Expr, item: Var) -> tuple[Expr, Expr]:
    assert isinstance(test, Call)
    return item if test.args[0] == ITEM else op("length", item), test.args[1]


def substituted(
    lower: Lowering, text: Expr, pattern: str, function: Lambda, is_tested: bool = False
) -> Expr:
    """Puts the function's value in place of each match. `is_tested` if it leaves all else alone."""
    if lower.has(Feature.SUBSTITUTE):
        return op("substitute", text, pattern, function)
    item = Var(function.params[0])
    is_match = op("matches", item, f"^(?:{pattern})$")
    body = function.body if is_tested else choose(is_match, function.body, item)
    pieces = op("find_all", text, dot_all(f"{pattern}|."))
    return op("join", op("map", pieces, Lambda(function.params, body)), EMPTY)


def _predicate(name: str, anchored: Callable[[str], str]) -> Rule:
    def rule(lower: Lowering, call: Call) -> Expr:
        text, part = sought(lower, call)
        if isinstance(part, Token):
            if name == "contains":
                return op("matches", text, _first(lower, call, part, text)[0])
            if name == "ends_with" and not one_class(lower, part, text):
                lower.approximate(call)
            own = source(lower, call, part, text)
            return op("matches", text, anchored(f"(?:{own})" if "|" in own else own))
        if name == "ends_with" and (not isinstance(part, Const) or overlaps_itself(part.value)):
            lower.approximate(call)
        if isinstance(part, Const) and part.value:
            return op(name, text, part)
        # The guards stay outside, since `and` would make a null text false.
        (first, text), (second, part) = unguarded(text), unguarded(part)
        known = (op("not_null", each) for each in (text, part) if may_be_null(each))
        holds = all_of([op(name, text, part), negated(op("equals", part, ""))])
        return when(all_of([first, second, *known]), holds)

    return rule


def overlaps_itself(part: str) -> bool:
    """Whether two occurrences can overlap, so that it matters from which end they are sought."""
    return any(part.startswith(part[start:]) for start in range(1, min(len(part), 100)))


def _count(lower: Lowering, call: Call) -> Expr:
    text, (pattern,) = lower(call.args[0]), lower.constants(call)
    if isinstance(pattern, Token):
        return op("size", all_matches(lower, call, text, pattern))
    return op("count", searchable(lower, text, pattern), pattern) if pattern else Const(0)


RULES: dict[str, Rule] = {
    "match": _match,
    "matches": _matches,
    "split": _split,
    "replace": _replace,
    "rewrite": _rewrite,
    "contains": _predicate("contains", str),
    "starts_with": _predicate("starts_with", lambda pattern: f"^{pattern}"),
    "ends_with": _predicate("ends_with", lambda pattern: f"{pattern}$"),
    "count": _count,
}
