"""The rules for tokens, white space and case, which the lowering gives to regular expressions."""

from collections.abc import Callable
from typing import NamedTuple

from synthmill.domains.text.export.excel import texts
from synthmill.domains.text.export.excel.characters import Test, class_test, is_digit
from synthmill.domains.text.export.excel.formulas import (
    checked,
    fn,
    joined,
    minus,
    negation,
    nullable,
    plus,
    times,
)
from synthmill.domains.text.export.excel.translating import formula
from synthmill.domains.text.lowering.facts import WHOLE_ROW
from synthmill.domains.text.lowering.operations import EMPTY, NULL, each_item, op, unguarded, when
from synthmill.domains.text.lowering.rules import substrings, tokens
from synthmill.domains.text.lowering.state import Feature, Lowering, Rule
from synthmill.domains.text.operators.patterns import Pattern, Token
from synthmill.domains.text.operators.positions import Boundary
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.expression import Call, Const, Expr

_LETTER, _DIGIT = r"\p{L}", r"\p{Nd}"
# By token: the class of its characters, and the marks that join two runs of them.
_JOINED = {"number": (_DIGIT, ".,"), "phrase": (_LETTER, " '’-")}
_RUNS = "word", "digits", "letters", "alphanumeric", "spaces", "lowercase", "capitals", "non_digits"
_SINGLES = "digit", "letter", "punctuation", "control"
_APOSTROPHES = "'", "’"


class _Matches(NamedTuple):
    """Where a token's matches are in a text."""

    text: Expr
    # An array of tests, one for each place: is the character so much further on in a match?
    inside: Callable[[int], Expr]
    is_run: bool
    has_spaces: bool

    def edges(self, side: int, shift: int = 0) -> Expr:
        """An array of tests for the first character of a match with -1, or the last with 1."""
        own = self.inside(shift)
        return times(own, negation(self.inside(shift + side))) if self.is_run else own

    def kept(self, filler: str) -> Expr:
        """The text with a filler, or with nothing, for each character that is in no match."""
        if not filler:
            return texts.concatenated(fn("REPT", texts.character(self.text), self.inside(0)))
        where = plus(times(texts.places(self.text), self.inside(0)), 1)
        return texts.concatenated(fn("MID", joined(filler, self.text), where, 1))

    def words(self) -> tuple[Expr, Callable[[Expr], Expr]]:
        """The matches between spaces, and a function that puts their own spaces back in them."""
        if not self.has_spaces:
            return texts.within(self.kept(" "), self.text), lambda word: word
        swapped = texts.translated(self.kept("\x02"), " \x02", "\x03 ")
        return texts.within(swapped, self.text), lambda word: texts.substituted(word, "\x03", " ")


def _text(lower: Lowering, call: Call) -> Expr:
    return checked(formula(lower(call.args[0])))


def _single_spaced(lower: Lowering, text: Expr, operator: str) -> Expr:
    if "double spaces" in lower.facts(WHOLE_ROW, str):
        raise CannotExport(f"`{operator}` can't be exported for text that has two spaces together")
    lower.certainties.append(is_single := texts.lacks(text, ("  ",)))
    lower.assume("no two spaces together")
    return when(is_single, text)


def _matches_of(lower: Lowering, token: Token, text: Expr) -> _Matches:
    if token.name in _JOINED:
        pattern, marks = _JOINED[token.name]
        marks = "".join(mark for mark in marks if mark in lower.alphabet.characters)
        if " " in marks:  # Several spaces would join two words too.
            text = _single_spaced(lower, text, token.name)
    elif token.name in (*_RUNS, *_SINGLES):
        pattern, marks = token.pattern.pattern.removesuffix("+"), ""
    else:
        raise CannotExport(f"it has no regular expressions, which `{token.name}` needs")
    test = class_test(lower, pattern, text)
    has_spaces = " " in lower.alphabet.members(pattern) + marks
    if has_spaces and not marks:
        return _Matches(text, _unpadded(text, test), True, True)

    def inside(shift: int) -> Expr:
        before, own, after = (texts.character(text, shift + n) for n in (-1, 0, 1))
        if not marks:
            return test(own)
        is_mark = fn("ISNUMBER", fn("FIND", own, marks))
        return plus(test(own), times(is_mark, test(before), test(after)))

    return _Matches(text, inside, token.name not in _SINGLES, has_spaces)


def _unpadded(text: Expr, test: Test) -> Callable[[int], Expr]:
    """For a class that has the space, which otherwise stands for what comes before a text."""
    return lambda shift: test(texts.character(text, shift, filler=texts.MARKER))


def _spaced(lower: Lowering, text: Expr) -> Expr:
    """The text with a space for each character of white space."""
    lower.need(Feature.UNICODE_CLASSES, text)
    return texts.translated(text, lower.alphabet.spaces, " " * len(lower.alphabet.spaces))


def _words(lower: Lowering, token: Token, text: Expr) -> tuple[Expr, Callable[[Expr], Expr]]:
    if token.name == "word":
        return _spaced(lower, text), lambda word: word
    return _matches_of(lower, token, text).words()


def _match(lower: Lowering, call: Call) -> Expr:
    text, (token, n) = _text(lower, call), lower.constants(call)
    if not n:
        return NULL
    if token.name == "capitalized":
        start = _capitalized_start(lower, text, n)
        rest = texts.between(text, start, texts.length(text))
        return nullable(fn("LEFT", rest, _capitalized_length(lower, rest)))
    if token.name == "digits_of":
        return nullable(_digits_of(lower, text, token, n))
    if token.name == "digits" and n == 1 and _has_plain_digits(lower, text):
        return nullable(_first_digits(text))
    if token.name in _SINGLES:
        inside = _matches_of(lower, token, text).inside(0)
        return nullable(fn("MID", text, texts.place(text, inside, n), 1))
    words, restored = _words(lower, token, text)
    return nullable(restored(texts.word(words, n)))


def _first_digits(text: Expr) -> Expr:
    start = plus(texts.first_digit(text, Const(0)), 1)
    following = fn("MID", text, plus(start, texts.places(text, 1)), 1)
    size = fn("MATCH", 0, fn("INDEX", fn("--", is_digit(following)), 0), 0)
    return when(negation(texts.lacks(text, texts.DIGITS)), fn("MID", text, start, size))


def _capitalized_start(lower: Lowering, text: Expr, n: int) -> Expr:
    return minus(texts.place(text, _starts_capitalized(lower, text), n), 1)


def _starts_capitalized(lower: Lowering, text: Expr, shift: int = 0) -> Expr:
    capital, small = (class_test(lower, name, text) for name in (r"\p{Lu}", r"\p{Ll}"))
    return times(capital(texts.character(text, shift)), small(texts.character(text, shift + 1)))


def _capitalized_length(lower: Lowering, rest: Expr) -> Expr:
    is_small = class_test(lower, r"\p{Ll}", rest)(texts.character(rest, 1))
    return texts.place(rest, negation(is_small), 1)


def _digits_of(lower: Lowering, text: Expr, token: Token, n: int) -> Expr:
    """It finds the run among spaces and zeros that stand for the text's characters."""
    size = int(token.argument or 0)
    tests = class_test(lower, _DIGIT, text)(texts.character(text))
    flags = joined("0", texts.concatenated(fn("--", tests)), "0")
    if n != 1:  # Two runs may share the zero between them.
        raise CannotExport("it finds only the first match of `digits_of`")
    return fn("MID", text, fn("FIND", f"0{'1' * size}0", flags), size)


def _all_matches(lower: Lowering, call: Call) -> Expr:
    text, (token,) = _text(lower, call), lower.constants(call)
    if token.name in _SINGLES:
        kept = texts.within(_matches_of(lower, token, text).kept(""), text)
        return fn("chunks", kept, 1)
    words, restored = _words(lower, token, text)
    items, item = fn("words", words), restored(tokens.ITEM)
    return items if item == tokens.ITEM else op("map", items, each_item(item))


def _for_tokens(rule: Callable[[Lowering, Call, Token, Expr], Expr]) -> Rule:
    """A rule that leaves literals to the usual one."""

    def either(lower: Lowering, call: Call) -> Expr:
        if isinstance(token := lower.constant(call.args[1]), Token):
            return nullable(rule(lower, call, token, _text(lower, call)))
        usual: Expr = tokens.RULES[call.operator](lower, call)
        return usual

    return either


def _count(lower: Lowering, _: Call, token: Token, text: Expr) -> Expr:
    if token.name == "word":
        words = texts.squeezed(_spaced(lower, text))
        return plus(texts.count(words, Const(" ")), fn("<>", words, ""))
    return _total(text, _starts(lower, text, token, 0))


def _total(text: Expr, tests: Expr) -> Expr:
    guard, total = unguarded(fn("SUMPRODUCT", fn("--", tests)))
    return when(guard, fn("IF", fn("=", unguarded(text)[1], ""), 0, total))


def _has_plain_digits(lower: Lowering, text: Expr) -> bool:
    lower.need(Feature.UNICODE_CASE, text)
    return lower.alphabet.members(_DIGIT).isascii()


def _contains(lower: Lowering, call: Call, token: Token, text: Expr) -> Expr:
    if token.name in ("digits", "digit", "number") and _has_plain_digits(lower, text):
        return negation(texts.lacks(text, texts.DIGITS))
    if token.name == "capitalized":
        return fn(">", _count(lower, call, token, text), 0)
    return fn(">", _total(text, _matches_of(lower, token, text).inside(0)), 0)


def _at_edge(lower: Lowering, call: Call, token: Token, text: Expr) -> Expr:
    _matches_of(lower, token, text)
    pattern = _JOINED.get(token.name, [token.pattern.pattern.removesuffix("+")])[0]
    edge = fn("LEFT" if call.operator == "starts_with" else "RIGHT", text)
    test = class_test(lower, pattern, text)(edge)
    return fn(">", test, 0) if token.name == "alphanumeric" else test


def _replace(lower: Lowering, call: Call, token: Token, text: Expr) -> Expr:
    matches, new = _matches_of(lower, token, text), formula(lower(call.args[2]))
    others = fn("REPT", texts.character(text), negation(matches.inside(0)))
    each = others if new == EMPTY else joined(others, fn("REPT", new, matches.edges(-1)))
    guard, whole = unguarded(texts.concatenated(each))
    return when(guard, fn("IF", fn("=", unguarded(text)[1], ""), "", whole))


def _starts(lower: Lowering, text: Expr, pattern: Pattern, shift: int) -> Expr:
    """An array of tests for a match that starts so far after each place."""
    if isinstance(pattern, str):
        part = fn("MID", text, plus(texts.places(text), shift), len(pattern))
        return texts.equal(part, Const(pattern))
    if pattern.name == "capitalized":
        return _starts_capitalized(lower, text, shift)
    return _matches_of(lower, pattern, text).edges(-1, shift)


def _ends(lower: Lowering, text: Expr, pattern: Pattern) -> Expr:
    """An array of tests for a match that ends at each place."""
    if isinstance(pattern, str):
        part = fn(
            "MID", joined(texts.MARKER * (len(pattern) - 1), text), texts.places(text), len(pattern)
        )
        return texts.equal(part, Const(pattern))
    return _matches_of(lower, pattern, text).edges(1)


def _offset(lower: Lowering, text: Expr, position: Boundary) -> Expr:
    left, right, n = position
    if left and right:
        if any(isinstance(own, str) and tokens.overlaps_itself(own) for own in (left, right)):
            raise CannotExport("`between` has a literal that can overlap itself")
        return texts.place(text, times(_ends(lower, text, left), _starts(lower, text, right, 1)), n)
    pattern = left or right
    assert pattern
    if isinstance(pattern, str):
        return plus(texts.occurrence(text, Const(pattern), n), len(pattern) * bool(left))

    if right and n == 1 and pattern.name in ("digits", "number") and _has_plain_digits(lower, text):
        return when(negation(texts.lacks(text, texts.DIGITS)), texts.first_digit(text, Const(0)))
    # The first character of any match starts the first one, and the like holds for the last.
    if n == (-1 if left else 1) and pattern.name != "capitalized":
        tests = _matches_of(lower, pattern, text).inside(0)
    else:
        tests = _ends(lower, text, pattern) if left else _starts(lower, text, pattern, 0)
    return minus(texts.place(text, tests, n), int(not left))


def _side(lower: Lowering, _: Call, text: Expr, position: Boundary, is_before: bool) -> Expr:
    text = checked(formula(text))
    offset = _offset(lower, text, position)
    ends = (Const(0), offset) if is_before else (offset, texts.length(text))
    return nullable(texts.between(text, *ends))


def _chunks(lower: Lowering, call: Call) -> Expr:
    text, (size,) = _text(lower, call), lower.constants(call)
    return substrings.graphemes(lower, text) or fn("chunks", text, size)


def _empty(lower: Lowering, call: Call) -> Expr:
    spaces = lower.alphabet.spaces
    return fn("=", fn("TRIM", texts.translated(_text(lower, call), spaces, " " * len(spaces))), "")


def _trimmed(lower: Lowering, text: Expr, has_inner_spaces: bool) -> Expr:
    """TRIM also squeezes the spaces within a text."""
    spaced = _spaced(lower, text)
    squeezed = texts.squeezed(spaced)
    if not has_inner_spaces:
        is_whole = fn("OR", fn("=", squeezed, ""), fn("ISNUMBER", fn("FIND", squeezed, text)))
        lower.certainties.append(is_whole)
        return when(is_whole, squeezed)
    start = texts.find(fn("LEFT", squeezed), spaced)
    stop = plus(texts.occurrence(spaced, fn("RIGHT", squeezed), -1), 1)
    guard, value = unguarded(texts.between(text, start, stop))
    return when(guard, texts.within(fn("IF", fn("=", unguarded(squeezed)[1], ""), "", value), text))


def _trim(lower: Lowering, call: Call) -> Expr:
    return nullable(_trimmed(lower, _text(lower, call), "inner spaces" in lower.facts(call, str)))


def _items(lower: Lowering, call: Call) -> Expr:
    text, (separator,) = _text(lower, call), lower.constants(call)
    if not separator or separator.isspace() or lower.alphabet.spaces != " ":
        raise CannotExport("`items` can't be exported for this white space")
    lower.need(Feature.UNICODE_CLASSES, text)
    parts = op("split", _single_spaced(lower, text, "items"), separator)
    bare = op("map", parts, each_item(fn("TRIM", tokens.ITEM)))
    return op("filter", bare, each_item(fn("<>", tokens.ITEM, "")))


def _title(lower: Lowering, call: Call) -> Expr:
    """PROPER puts a capital after a digit or an apostrophe too, as in 3Rd and It'S."""
    text = _text(lower, call)
    lower.need(Feature.UNICODE_TITLES, text)
    if lower.alphabet.marks or lower.alphabet.members(r"(?![ªº])[\p{Lo}\p{Lm}]"):
        raise CannotExport("`title` can't be exported for marks, or for letters that have no case")
    match call.args[0]:
        case Call("substring", (_, Const(0), Const(1))):
            return nullable(fn("UPPER", text))
        case Call("match", (_, Call("letters" | "capitalized" | "lowercase" | "capitals"), _)):
            return nullable(fn("PROPER", text))
    marks = [mark for mark in _APOSTROPHES if mark in lower.alphabet.characters]
    if "digit or apostrophe" not in lower.facts(call, str):
        lower.certainties.append(is_plain := texts.lacks(text, (*texts.DIGITS, *marks)))
        lower.assume("no digits or apostrophes in a title")
        return when(is_plain, fn("PROPER", text))
    letter, word = (class_test(lower, own, text) for own in (_LETTER, tokens.ALPHANUMERIC))
    at = {shift: texts.character(text, shift, 1) for shift in (-2, -1, 1, 2)}
    is_ending = times(
        fn("ISNUMBER", fn("FIND", at[-1], "".join(marks))),
        word(at[-2]),
        negation(times(letter(at[1]), letter(at[2]))),
    )
    is_small = plus(class_test(lower, _DIGIT, text)(at[-1]), is_ending)
    # Each character comes from one of two texts, which stand a fixed length apart.
    size = plus(texts.room(text), 1)
    both = joined(
        fn("LEFT", joined(fn("PROPER", text), fn("REPT", texts.MARKER, size)), size),
        fn("LOWER", text),
    )
    each = fn("MID", both, plus(texts.places(text, 1), times(size, is_small)), 1)
    return nullable(
        texts.within(texts.substituted(texts.concatenated(each), texts.MARKER, ""), text)
    )


def _final_sigmas(lower: Lowering, text: Expr) -> Expr:
    """LOWER knows where a word ends, but it doesn't look past a dot or an apostrophe to tell."""
    signs = [sign for sign in ".:'’" if sign in lower.alphabet.characters]
    words = texts.substituted(joined(formula(text), " "), ". ", " ")
    pairs = tuple(pair for sign in signs for pair in (f"Σ{sign}", f"{sign}Σ"))
    lower.assume("no Σ that a dot or an apostrophe joins to a letter")
    return lower.only_if(texts.lacks(words, pairs), text)


def _lacking(_: Lowering, call: Call) -> Expr:
    raise CannotExport(f"it has no function for `{call.operator}`")


RULES: dict[str, Rule] = {
    "match": _match,
    "matches": _all_matches,
    "side": _side,
    "count": _for_tokens(_count),
    "contains": _for_tokens(_contains),
    "starts_with": _for_tokens(_at_edge),
    "ends_with": _for_tokens(_at_edge),
    "replace": _for_tokens(_replace),
    **dict.fromkeys(("rewrite", "bare_name"), _lacking),
    "chunks": _chunks,
    "items": _items,
    "empty": _empty,
    "trim": _trim,
    "squeeze": lambda lower, call: nullable(texts.squeezed(_spaced(lower, _text(lower, call)))),
    "final_sigmas": _final_sigmas,
    "title": _title,
}
