"""Reading a number from a text, by one decimal mark for the whole column."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

import regex

from synthmill.domains.text.operators.caches import cached
from synthmill.domains.text.operators.graphemes import ascii_digits
from synthmill.domains.text.operators.numbers.exact import EXACT, MAGNITUDES, MOST_DIGITS
from synthmill.domains.text.operators.patterns import locator_price, nth_index
from synthmill.domains.text.solver.context import TextDeducer
from synthmill.domains.text.solver.specs import COLUMN, FIELD, Around, Near, on_one_example
from synthmill.search.deduction.deducer import Case
from synthmill.search.deduction.spec import Spec
from synthmill.search.program.expression import NO_OUTPUT, Const, NoOutput, Row
from synthmill.search.program.operators import operator, priced_by_literals

READ_COST = 6
SPACES = " \u00a0\u202f\u2009"
# A style is the decimal mark, followed by K if letters such as K and M stand for thousands and
# millions.
STYLE_COSTS = {".": 0, ",": 2, ".K": 3, ",K": 5}
_MOST_IN_A_CELL = 12
CONTEXT = 8  # How many characters before a number are searched for its sign.

DIGITS = re.compile(
    rf"(?:\d{{1,3}}(?:[{SPACES}]\d{{3}}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,'’]\d+)*|(?<![\w.,])[.,]\d+)"
    r"(?:[eE]([-+]?\d\d?)(?![\w]))?"
)
_WHOLE = re.compile(r"\d*|[1-9]\d{0,2}(\D)(?:\d{3}\1)*\d{3}|[1-9]\d?(\D)(?:\d\d\2)+\d{3}")
MINUS = regex.compile(r"(?:(?<![\w)%])[-−–]\p{Sc}?|^\s*[-−–]\s?(?:\p{Sc}|[A-Z]{3})?\s?)$")
LATE_MINUS = regex.compile(r"\s?[\p{Sc}kKMBT]?\s?[-−]\s*$")
OPEN = regex.compile(r"\(\s?(?:\p{Sc}|[A-Z]{3})?\s?$")
CLOSE = regex.compile(r"\s?[\p{Sc}%KMB]?\s?\)")
MAGNITUDE_WORDS = {letter.lower(): places for letter, places in MAGNITUDES.items()} | {
    "thousand": 3,
    "million": 6,
    "mn": 6,
    "mm": 6,
    "billion": 9,
    "bn": 9,
    "trillion": 12,
}
_IN_ANY_CASE = ("".join(f"[{c}{c.upper()}]" for c in word) for word in MAGNITUDE_WORDS)
MAGNITUDE = re.compile(rf"\s?({'|'.join(_IN_ANY_CASE)})\b")


class Found(NamedTuple):
    digits: str  # These are the characters as they stand in the text.
    value: Decimal | None  # None if the punctuation breaks the style's rules.


@cached(1024)
def numbers(text: str, style: str) -> list[Found]:
    """The numbers in a text, from left to right, as a style reads them."""
    plain = ascii_digits(text)
    return [
        Found(text[found.start() : found.end()], _value(found, plain, style))
        for found in DIGITS.finditer(plain)
    ]


def _value(found: re.Match[str], text: str, style: str) -> Decimal | None:
    whole, _, fraction = found[0].lower().partition("e")[0].partition(style[0])
    grouping = _WHOLE.fullmatch(whole)
    if not grouping or not (fraction or "0").isdecimal() or len(found[0]) > MOST_DIGITS:
        return None
    if mark := grouping[1] or grouping[2]:
        whole = whole.replace(mark, "")
    value = Decimal(f"{whole or 0}.{fraction}")
    start, stop = found.span()
    places = int(found[1] or 0)
    if style.endswith("K") and (word := MAGNITUDE.match(text, stop)):
        places += MAGNITUDE_WORDS[word[1].lower()]
    first = max(start - CONTEXT, 0)
    is_negative = (
        MINUS.search(text, first, start)
        or LATE_MINUS.match(text, stop)
        or (CLOSE.match(text, stop) and OPEN.search(text, first, start))
    )
    return value.scaleb(places, EXACT).copy_sign(-1 if is_negative and value else 1)


@cached(256)
def _price(style: str, n: int) -> int:
    return READ_COST + STYLE_COSTS.get(style, 0) + locator_price(Const(n))


@operator(priced_by_literals(_price))
def read_number(text: str, style: str, n: int) -> Decimal | NoOutput:
    found = numbers(text, style) if style in STYLE_COSTS else []
    index = nth_index(n, len(found))
    value = None if index is None else found[index].value
    return NO_OUTPUT if value is None else value


def read_number_witness(deducer: TextDeducer, spec: Spec, ceiling: int) -> Iterator[Case]:
    """Finds the accepted numbers in the first example, and the texts that hold them."""
    constraint = spec.constraints[0]
    assert isinstance(constraint, Near)
    in_row = _numbers_in(deducer.rows[0])
    for digits in dict.fromkeys(text for text, value in in_row if constraint.accepts(value)):
        # Reading from a field only helps if the row has other numbers to tell this one from.
        for type in [COLUMN] + [FIELD] * any(text != digits for text, _ in in_row):
            for source in deducer.terms(on_one_example(type, spec, 0, Around(digits, False))):
                if source.cost + READ_COST < ceiling:
                    for style, n in _places(source.values[0], constraint):
                        if type == COLUMN or abs(n) == 1:
                            yield source, deducer.literal(style), deducer.literal(n)


def _places(text: str, constraint: Near) -> Iterator[tuple[str, int]]:
    """Each style and `n` with which `read_number` gives an accepted value."""
    for style in STYLE_COSTS:
        found = numbers(text, style)
        for index, number in enumerate(found):
            if number.value is not None and constraint.accepts(number.value):
                yield style, index + 1
                yield style, index - len(found)


@cached(64)
def _numbers_in(row: Row) -> list[tuple[str, Decimal]]:
    """The digits and possible values of the first and last few numbers of each cell or field."""
    found: list[Found] = []
    for cell in row:
        if not numbers(cell, "."):
            continue
        texts = {cell, *(cell.replace(mark, "|") for mark in ", eE")}
        styles = list(STYLE_COSTS)[: 4 if MAGNITUDE.search(cell) else 2]
        for some in (numbers(text, style) for text in sorted(texts) for style in styles):
            found += some[: _MOST_IN_A_CELL // 2] + some[-_MOST_IN_A_CELL // 2 :]
    return [(digits, value) for digits, value in dict.fromkeys(found) if value is not None]


def values_in(row: Row) -> list[Decimal]:
    return list(dict.fromkeys(value for _, value in _numbers_in(row)))
