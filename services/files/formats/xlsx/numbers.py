"""Formats a number by one section of a number format, and parses such a text back."""

import re
from collections.abc import Iterator
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from typing import NamedTuple

from synthmill.services.files.formats.xlsx.format_codes import PLACEHOLDERS, Section, literal

MAX_DIGITS = 15  # A spreadsheet keeps no more significant digits than this.
_EXCEL = Context(prec=800, rounding=ROUND_HALF_UP)
_WHOLE_NUMBER = ("general", "@")
_USUAL = re.compile(r"[#,]*0(\.0+)?")
_NO_DIGIT = re.compile("[^0-9.]")
_NUMBER = re.compile(r"\d+\.?\d*|\.\d+")


class _Digits(NamedTuple):
    """Where a section has its digits, by the indexes of its tokens."""

    whole: list[int]
    point: int
    decimals: list[int]
    before: str  # The text on each side of the digits.
    after: str
    is_usual: bool  # The digits are like `0` or `#,##0.00`, which Python can format.
    is_grouped: bool
    scale: int  # The power of ten by which the number is multiplied.
    step: Decimal  # What it is rounded to.


@lru_cache(1024)
def _digits(tokens: tuple[str, ...]) -> _Digits | None:
    places = [place for place, token in enumerate(tokens) if token in PLACEHOLDERS]
    if not places:
        return None
    point = tokens.index(".") if "." in tokens else len(tokens)
    whole, decimals = [p for p in places if p < point], [p for p in places if p > point]
    return _Digits(
        whole,
        point,
        decimals,
        before="".join(map(literal, tokens[: places[0]])),
        after="".join(map(literal, tokens[places[-1] + 1 :])),
        is_usual=bool(whole and _USUAL.fullmatch("".join(tokens[places[0] : places[-1] + 1]))),
        is_grouped=bool(whole) and "," in tokens[whole[0] : whole[-1]],
        scale=2 * ("%" in tokens),
        step=Decimal(1).scaleb(-len(decimals)),
    )


def widened(section: Section, number: Decimal) -> Section:
    """The section with as many more decimals as it takes to show the number unrounded."""
    tokens = section.tokens
    if section.fields or not (digits := _digits(tokens)):
        return section
    decimals = len(f"{_EXCEL.scaleb(number, digits.scale):f}".partition(".")[2].rstrip("0"))
    if (missing := decimals - len(digits.decimals)) <= 0:
        return section
    end = (digits.decimals or digits.whole)[-1] + 1
    point = () if digits.decimals else (".",)
    rest = tokens[end + (bool(point) and digits.point == end) :]
    return Section((*tokens[:end], *point, *"0" * missing, *rest))


def show_number(size: Decimal, section: Section) -> str:
    """Formats `size`, which must not be negative."""
    tokens = section.tokens
    if not (digits := _digits(tokens)):
        words = [f"{size:f}" if t.lower() in _WHOLE_NUMBER else literal(t) for t in tokens]
        return "".join(words).strip()
    size = _EXCEL.quantize(_EXCEL.scaleb(size, digits.scale), digits.step)
    if digits.is_usual:
        return (
            digits.before + format(size, ",f" if digits.is_grouped else "f") + digits.after
        ).strip()
    whole_places, point, decimals = digits[:3]
    whole, _, fraction = f"{size:f}".partition(".")
    parts = list(map(literal, tokens))
    for place in *whole_places, *decimals:
        parts[place] = "0" * (tokens[place] == "0")
    for place, digit in zip(decimals, fraction.rstrip("0"), strict=False):
        parts[place] = digit
    whole = whole.lstrip("0")
    for place in reversed(whole_places):
        taken = len(whole) if place == whole_places[0] else 1
        parts[place], whole = whole[-taken:] or parts[place], whole[:-taken]
    if digits.is_grouped:
        span = slice(whole_places[0], whole_places[-1] + 1)
        parts[span] = [re.sub(r"(?<=\d)(?=(\d{3})+$)", ",", "".join(parts[span]).replace(",", ""))]
    elif whole:
        parts[point] = whole + parts[point]
    return "".join(parts).strip()


@lru_cache(1024)
def _around_number(tokens: tuple[str, ...]) -> tuple[str, str] | None:
    places = [p for p, t in enumerate(tokens) if t.lower() in (*PLACEHOLDERS, ".", *_WHOLE_NUMBER)]
    if not places:
        return None
    before, after = tokens[: places[0]], tokens[places[-1] + 1 :]
    return "".join(map(literal, before)).lstrip(), "".join(map(literal, after)).rstrip()


def guess_numbers(text: str, section: Section) -> Iterator[Decimal]:
    """Yields the numbers that a text may stand for. The caller checks each by formatting it."""
    tokens = section.tokens
    if not (around := _around_number(tokens)):
        return
    before, after = around
    middle = text.removeprefix("-" * (not before.startswith("-"))).removeprefix(before)
    digits = _NO_DIGIT.sub("", middle.removesuffix(after))
    # A point may be a literal, as in a code such as `000\.000`.
    for number in dict.fromkeys([digits, digits.replace(".", "")]):
        significant = (number.rstrip("0") if "." in number else number).replace(".", "").lstrip("0")
        if _NUMBER.fullmatch(number) and len(significant) <= MAX_DIGITS:
            size = Decimal(number).scaleb(-2 * ("%" in tokens)).normalize()
            yield from (size, -size)
