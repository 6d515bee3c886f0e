"""Tests of which class a character is in, and the guard on a cell's white space."""

from collections.abc import Callable, Collection
from itertools import pairwise

from synthmill.domains.text.export.excel import texts
from synthmill.domains.text.export.excel.formulas import fn, joined, plus
from synthmill.domains.text.lowering.alphabet import has_special_case, is_latin
from synthmill.domains.text.lowering.operations import all_of
from synthmill.domains.text.lowering.state import Feature, Lowering
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.expression import Expr

# It takes a character, or an array of them. It is false for an empty text.
Test = Callable[[Expr], Expr]
_NO_BREAK_SPACE = "\xa0"


def is_digit(character: Expr) -> Expr:
    return fn("ISNUMBER", fn("-", character))


def is_cased(character: Expr) -> Expr:
    return fn("NOT", fn("EXACT", fn("UPPER", character), fn("LOWER", character)))


# Each is a test in Python and the same test in Excel.
_READABLE: list[tuple[Callable[[str], bool], Test]] = [
    (lambda c: c in "0123456789", is_digit),
    (lambda c: c.upper() != c.lower(), is_cased),
    (lambda c: c != " ", lambda c: fn("<>", fn("TRIM", c), "")),
    (lambda c: c != c.lower(), lambda c: fn("NOT", fn("EXACT", c, fn("LOWER", c)))),
    (lambda c: c != c.upper(), lambda c: fn("NOT", fn("EXACT", c, fn("UPPER", c)))),
    (
        lambda c: c in "0123456789" or c.upper() != c.lower(),
        lambda c: plus(is_digit(c), is_cased(c)),
    ),
]


def class_test(lower: Lowering, pattern: str, text: Expr) -> Test:
    """A test for a class of the `regex` package, which is right for the characters of this text."""
    alphabet, is_digits = lower.alphabet, pattern in (r"\p{Nd}", r"[\p{Nd}]")
    is_spaces = pattern.lower() in (r"\s", r"[\s]")
    lower.need(Feature.UNICODE_CLASSES if is_spaces else Feature.UNICODE_CASE, text)
    if alphabet.marks and not is_digits:
        raise CannotExport("it can't look for letters in text that has combining marks")
    members = set(alphabet.members(pattern))
    # Excel and LibreOffice differ on the case of some letters.
    for is_member, test in _READABLE:
        if members.isdisjoint(alphabet.specials) and all(
            is_member(c) == (c in members) for c in alphabet.characters if not has_special_case(c)
        ):
            return test
    pairs = pairwise(texts.MARKER + alphabet.characters)
    bounds = [ord(b) for a, b in pairs if (a in members) != (b in members)]
    return lambda c: fn("=", _is_outside(joined(c, texts.MARKER), bounds), 0)


def _is_outside(character: Expr, bounds: Collection[int]) -> Expr:
    """1 or 0. Each range of code points starts at a bound, and stops before the next."""
    return fn("MOD", fn("MATCH", fn("UNICODE", character), (0, *bounds)), 2)


def alphabet_guard(lower: Lowering, cell: Expr, characters: str) -> Expr:
    """Only an array formula could test each character, so this looks for the usual strays alone."""
    if max(characters) > "\uffff":
        raise CannotExport("it counts a character past U+FFFF, such as an emoji, as two")
    script = "Latin letters" if is_latin(characters) else "the scripts that were seen"
    lower.remarks.append(f"The formula is for text in {script}, and doesn't test for that.")
    guards = {}
    if Feature.UNICODE_CLASSES in lower.wanted:
        if min(characters) >= " ":
            guards["tab or line break"] = fn("EXACT", fn("CLEAN", cell), cell)
        if _NO_BREAK_SPACE not in characters:
            guards["no-break space"] = texts.lacks(cell, (_NO_BREAK_SPACE,))
    for stray in guards:
        lower.assume(f"no {stray}")
    return all_of(guards.values())
