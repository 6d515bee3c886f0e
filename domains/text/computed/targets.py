"""The parts of the outputs that their rows lack, and so may have been computed."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cached_property
from math import log2
from typing import NamedTuple

import regex

from synthmill.domains.text.operators.dates.names import ENGLISH, is_name
from synthmill.domains.text.operators.dates.pattern_search import written
from synthmill.domains.text.operators.dates.reading import moments_in
from synthmill.domains.text.operators.numbers.reading import Found, numbers, values_in
from synthmill.search.program.expression import Row

_TOKEN = regex.compile(r"\d+|[\p{L}\p{M}]+")
# An apostrophe between digits groups thousands, unless it is the sign for feet or for minutes.
FEET = regex.compile(r"(?<=\d)['’](?=\d\d?(?!\d))")
_CLOCK = regex.compile(r"(?<![\d.])\d\d?(?::\d\d){0,2} ?[AaPp]\.?[Mm]\b")
_EXPONENT = regex.compile(r"\d[eE][-+]?\d")
_MOST_NUMBERS = 6
# In a branch or a loop's body, a value must explain so many more bits than it takes to describe.
_MARGIN_IN_A_PART = 6


class Target(NamedTuple):
    """A number at the same place in each output."""

    values: tuple[Decimal, ...]  # Each has the decimals that are written.

    @property
    def bits(self) -> float:
        """The information in the digits of its distinct values."""
        digits = (abs(value).scaleb(-int(value.as_tuple().exponent)) for value in set(self.values))
        return sum(log2(2 + int(each)) for each in digits)


def tokens(text: str) -> set[str]:
    return set(_TOKEN.findall(text.casefold()))


class Targets:
    def __init__(self, rows: Sequence[Row], outputs: Sequence[str], is_part: bool) -> None:
        self._rows, self.outputs = rows, outputs
        self.margin = _MARGIN_IN_A_PART * is_part
        own = list(map(tokens, outputs))
        shared = set.intersection(*own) if own[1:] else set()
        # For each example, the words and the runs of digits that are neither copies nor constants.
        self.new = [
            some - shared - tokens(" ".join(row)) for some, row in zip(own, rows, strict=True)
        ]

    @cached_property
    def has_new_digits(self) -> bool:
        """A part of a date may be new only in its place, as when a day is added to 1 February."""
        return any(map(str.isdecimal, set().union(*self.new))) or (
            any(map(moments_in, self._rows)) and any(map(str.isdecimal, "".join(self.outputs)))
        )

    @cached_property
    def is_anything_new(self) -> bool:
        """Whether something is new that no format of a date or a number explains."""
        words = (
            word
            for some, row in zip(self.new, self._rows, strict=True)
            for word in some
            if word.isalpha() and not (is_name(word) and moments_in(row))
        )
        # A number with an exponent reads as the row's own, but no format writes it.
        has_exponent = any(self.new) and all(map(_EXPONENT.search, self.outputs))
        return has_exponent or any(words) or bool(self.numbers)

    @cached_property
    def by_place(self) -> list[list[Target]]:
        """The outputs' numbers from left to right, for each decimal mark that may be theirs."""
        marks = "." + "," * any("," in output for output in self.outputs)
        # A time of day comes from the arithmetic of dates.
        texts = [FEET.sub("' ", _CLOCK.sub("", output)) for output in self.outputs]
        return [list(self._aligned([numbers(text, mark) for text in texts])) for mark in marks]

    @cached_property
    def numbers(self) -> list[Target]:
        """Those that no format of the row's own numbers gives."""
        if not any(map(str.isdecimal, set().union(*self.new))):
            return []
        found = dict.fromkeys(target for some in self.by_place for target in some)
        return [target for target in found if self._is_new(target)]

    def _aligned(self, found: list[list[Found]]) -> Iterator[Target]:
        counts = set(map(len, found))
        for place in range(min(*counts, _MOST_NUMBERS)) if len(counts) == 1 else (0, -1):
            values = [some[place].value if some else None for some in found]
            if None not in values and (len(set(values)) > 1 or len(values) == 1):
                yield Target(tuple(value for value in values if value is not None))

    def _is_new(self, target: Target) -> bool:
        pairs = list(zip(target.values, self._rows, strict=True))
        half = Decimal(5).scaleb(min(int(v.as_tuple().exponent) for v in target.values) - 1)
        if all(any(abs(own - value) <= half for own in values_in(row)) for value, row in pairs):
            return False
        # A row has so many runs of digits, and a date so many fields, that one may equal a lone
        # number by chance.
        if len(self.by_place[0]) == 1:
            return True
        texts = [(f"{abs(value):f}", row) for value, row in pairs]
        are_cut = all(own in "\0".join(row) for own, row in texts) and any(t[1:] for t, _ in texts)
        return not are_cut and not all(own in _date_fields(row) for own, row in texts)


def _date_fields(row: Row) -> set[str]:
    fields = (some for moment in moments_in(row) for some in written(moment, ENGLISH).values())
    return {text.lstrip("0") or "0" for some in fields for _, text in some}
