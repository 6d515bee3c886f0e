"""The traits of a text, and of each operator's call, as pairs of a name and a value.

No observation says that something is wrong. How much a new value of each matters is learned.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from string import ascii_lowercase, ascii_uppercase
from typing import Any

import regex

from synthmill.domains.text.operators.caches import cached
from synthmill.domains.text.operators.dates.forms import moments
from synthmill.domains.text.operators.dates.moment import Moment
from synthmill.domains.text.operators.numbers.numerals import numerals
from synthmill.domains.text.operators.numbers.reading import numbers
from synthmill.domains.text.operators.patterns import LETTERS_OR_DIGITS, Pattern, nth_index, spans
from synthmill.domains.text.operators.positions import END, Position, locate
from synthmill.domains.text.shapes import layout, outline

Observations = tuple[tuple[str, str | int], ...]

_REACH = 24  # How many characters of an outline, or on each side of a piece, are looked at.
_MOST_WORDS = 6
_SURELY_RECENT = 30  # A later year of two digits is as likely a birth as a due date.
# Like a layout, but it keeps zeros, currency signs and letters outside ASCII apart from the rest.
_CLASSES = str.maketrans(
    ascii_lowercase + ascii_uppercase + "123456789", "a" * 26 + "A" * 26 + "9" * 9
)
_NEIGHBOUR = regex.compile(r"([^\p{L}\p{M}\p{N}]{0,3})(?:([\p{L}\p{M}]+)|(\p{N}))?")
_PICTURES = regex.compile(
    r"[\p{So}\p{Sk}\p{Cf}\p{Cn}\p{Co}]+"
)  # They are content, and not punctuation.
_UNIT = regex.compile(r" ?(?:\p{L}{1,3}(?!\p{L})|[%\p{Sc}]|(\p{L}))|")
_SHORT_WORD_AFTER_DIGIT = re.compile(r"[0-9] ?([A-Za-z]{1,3})\b")
_DIGIT_RUN = regex.compile(r"\d+")


def fine_layout(value: str) -> tuple[str, ...]:
    """The classes of a text's characters, and its short words after digits, which may be units."""
    return value.translate(_CLASSES), *_SHORT_WORD_AFTER_DIGIT.findall(value)


def has_unit(value: str) -> bool:
    """Whether a text's fine layout has a short word. Its letters and digits can be any."""
    return bool(_SHORT_WORD_AFTER_DIGIT.search(value))


def text(value: str) -> Iterable[Observations]:
    return _of_classes(value.translate(_CLASSES))


@cached(4096)
def _of_classes(value: str) -> Iterable[Observations]:
    words, kinds = len(value.split()), layout(value)
    found: list[tuple[str, str | int]] = [
        ("words", min(words, _MOST_WORDS)),
        ("case", _case(kinds)),
        ("first", value[:1] if value[:1].isascii() else kinds[:1]),
        ("last", value[-1:] if value[-1:].isascii() else kinds[-1:]),
        *(("character", each) for each in sorted(set(map(_character, set(value))))),
    ]
    if "  " in value:
        found.append(("character", "  "))
    if words <= 1:
        found.append(("length", min(len(value), _REACH)))
    if runs := _DIGIT_RUN.findall(kinds)[:_MOST_WORDS]:
        found.append(("digit runs", " ".join([str(len(run)) for run in runs])))
    return tuple(found), (("outline", outline(value)[:_REACH]),)


def _character(character: str) -> str:
    if layout(character) in ("a", "A", ""):
        return "a" if character.isascii() else "é"
    return "0" if character.isalnum() else _PICTURES.sub("☺", character)


def _case(kinds: str) -> str:
    if "A" not in kinds or "a" not in kinds:
        return "upper" if "A" in kinds else "lower" if "a" in kinds else "none"
    if "aA" in kinds or "AA" in kinds:
        return "capitals inside"
    return "title" if kinds.istitle() else "some capitals"


def pair(first: str, second: str) -> Observations:
    """Which words and numbers two cells have in the same places."""
    runs = zip(*map(LETTERS_OR_DIGITS.findall, (first[:_REACH], second[:_REACH])), strict=False)
    return (("shared", "".join(["=" if a == b else "." for a, b in runs]).rstrip(".")),)


def output(value: str, cells: str, constants: Sequence[str], equal: int) -> Iterable[Observations]:
    """`equal` has a bit for each pair of pieces that are equal."""
    folded, own, had = cells.casefold(), layout(value), layout(cells)
    lost = sum(map(had.count, "Aa0")) - sum(map(own.count, "Aa0"))
    in_row = (str(n) for n, constant in enumerate(constants) if constant.casefold() in folded)
    found: Observations = (
        ("unchanged", int(value == cells)),
        ("empty", int(not value)),
        ("unclosed", sum(map(value.count, "([{")) - sum(map(value.count, ")]}"))),
        ("equal pieces", str(equal)),
        ("constants", " ".join(in_row)),
    )
    return found, (("lost", str(lost)),), (("outline", outline(value)[:_REACH]),)


def misfit(cells: Sequence[str], failure: str) -> Observations:
    """`failure` says which piece has no output."""
    whole = outline("\t".join(cells))
    return (
        ("failure", failure),
        ("content", " ".join(sorted(set(whole) & {"a", "0"}))),
        ("outline", whole[:_REACH]),
    )


def _surroundings(source: str, start: int, stop: int) -> list[Observations]:
    before, after = source[max(start - _REACH, 0) : start], source[stop : stop + _REACH]
    return [*_side("before", before[::-1]), *_side("after", after)]


@cached(1024)
def _side(side: str, beyond: str) -> Sequence[Observations]:
    """`beyond` starts at the piece's edge, and leads away from it."""
    found = _NEIGHBOUR.match(beyond)
    assert found
    marks, word, digit = found.groups("")
    edge = _PICTURES.sub("*", marks) + ("a" if word else "0" if digit else "")
    rest = outline(beyond)[: _REACH // 2]
    return ((f"edge {side}", edge),), ((f"word {side}", word.lower()),), ((f"rest {side}", rest),)


def _split(value: str, source: str, delimiter: str, n: int) -> Iterable[Observations]:
    ends = spans(source, delimiter)[1]
    start = [0, *ends][n - (n > 0)]
    return (("delimiters", len(ends)),), *_surroundings(source, start, start + len(value))


def _match(value: str, source: str, token: Pattern, n: int) -> Iterable[Observations]:
    starts = spans(source, token)[0]
    start = starts[n - (n > 0)]
    return (("matches", len(starts)),), *_surroundings(source, start, start + len(value))


def _substring(value: str, source: str, start: Position, stop: Position) -> Iterable[Observations]:
    found = []
    for name, position in ("starts", start), ("stops", stop):
        if isinstance(position, int):
            found += [("source length", len(source))] * (position != 0)
        elif position != END:
            found.append((name, len(spans(source, position.left or position.right or "")[0])))
    first = locate(source, start) or 0
    return tuple(found), *_surroundings(source, first, first + len(value))


def _replace(value: str, source: str, old: Pattern, new: str) -> Iterable[Observations]:
    return [(("replaced", len(spans(source, old)[0]) if old else 0),)]


def _rewritten(value: str, source: str, *_: Any) -> Iterable[Observations]:
    return [(("changed", int(value != source)),)]


def _read_number(value: Decimal, source: str, style: str, n: int) -> Iterable[Observations]:
    found = numbers(source, style)
    start = stop = 0
    for digits, _ in found[: (nth_index(n, len(found)) or 0) + 1]:
        start = source.index(digits, stop)
        stop = start + len(digits)
    before, after = source[:start], source[stop:]
    unit = _UNIT.match(after)
    assert unit
    traits: Observations = (
        ("numbers", len(found)),
        ("sign", (value > 0) - (value < 0)),
        ("magnitude", value.adjusted() if value else 0),
        ("decimals", len(digits.partition(style[0])[2])),
        ("marks", outline(digits)[:_REACH]),
        ("unit", " word" if unit[1] else unit[0]),
    )
    return traits, _side("before", before[::-1][:_REACH])[0]


def _format_number(value: str, number: Decimal, pattern: str) -> Iterable[Observations]:
    written = [abs(numeral.near.value) for numeral in numerals(value)][:1] or [abs(number)]
    return [(("rounding", _rounding(written[0], abs(number))),)]


def _round(value: Decimal, number: Decimal, step: Any, mode: str) -> Iterable[Observations]:
    """How far into its step a number lies, in quarters, tells the ways of rounding apart."""
    place = int(4 * (float(number) / float(step) % 1)) if abs(float(number)) < 1e15 else 0
    return [(("rounding", _rounding(value, number)), ("place in step", str(place)))]


def _round_date(value: Moment, moment: Moment, *_: str) -> Iterable[Observations]:
    is_other_day = value.at.date() != moment.at.date()
    return [(("rounding", _rounding(value.at, moment.at)), ("other day", int(is_other_day)))]


def _rounding(rounded: Any, exact: Any) -> str:
    return "none" if rounded == exact else "up" if rounded > exact else "down"


def _read_date(
    value: Moment, source: str, style: str, language: str, n: int
) -> Iterable[Observations]:
    at, known = value.at, value.known
    found: list[tuple[str, str | int]] = [
        ("dates", len(moments(source, style, language))),
        ("parts", known),
    ]
    if "y" in known and str(at.year) not in source:
        century, year = divmod(at.year, 100)
        found += [("century", f"{century} {year < _SURELY_RECENT}"), ("decade", year // 10)]
    if "m" in known:
        found.append(("quarter", str((at.month + 2) // 3)))
    if "H" in known:
        found.append(("hour", f"{'twelve ' * (at.hour % 12 == 0)}{'pm' if at.hour > 11 else 'am'}"))
    return [tuple(found)]


def notation(look: Callable[..., Iterable[Observations]], *call: Any) -> Iterable[Observations]:
    """Those traits of reading a value that bear on what it is, and not on how it is written."""
    first, *_ = look(*call)
    return [tuple(each for each in first if each[0] in ("numbers", "unit", "dates", "century"))]


# By operator. Each function takes the call's value, and then its arguments.
CALLS: dict[str, Callable[..., Iterable[Observations]]] = {
    "split": _split,
    "match": _match,
    "substring": _substring,
    "replace": _replace,
    "read_number": _read_number,
    "format_number": _format_number,
    "round": _round,
    "round_date": _round_date,
    "read_date": _read_date,
    **dict.fromkeys(["trim", "squeeze", "unaccent", "lower", "upper", "title"], _rewritten),
}
