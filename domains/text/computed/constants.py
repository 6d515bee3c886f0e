"""Solves for a factor, an offset or both, within the precision that the outputs show."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from functools import cache
from itertools import combinations, islice, product
from typing import NamedTuple

from synthmill.domains.text.operators.numbers.units import formulas

_MOST_FIGURES = 12
_SLIVER = Decimal("1e-9")  # This share of an interval is taken off its open end.


class Interval(NamedTuple):
    low: Decimal
    high: Decimal

    @classmethod
    def rounding_to(cls, value: Decimal, step: Decimal, mode: str) -> "Interval":
        """The numbers that round to the value. Halves go away from zero."""
        sliver = step * _SLIVER
        if mode == "nearest":
            half = step / 2
            return cls(value - half + sliver * (value <= 0), value + half - sliver * (value >= 0))
        if mode == "down":
            return cls(value, value + step - sliver)
        return cls(value - step + sliver, value)

    def holds(self, number: Decimal) -> bool:
        return self.low <= number <= self.high

    def over(self, divisor: Decimal) -> "Interval":
        return Interval(*sorted((self.low / divisor, self.high / divisor)))

    def less(self, amount: Decimal) -> "Interval":
        return Interval(self.low - amount, self.high - amount)


def common(intervals: Iterable[Interval]) -> Interval | None:
    """Their intersection. None if that is empty, or if there are no intervals."""
    found = None
    for each in intervals:
        found = Interval(max(each.low, found.low), min(each.high, found.high)) if found else each
        if found.low > found.high:
            return None
    return found


def figures(number: Decimal) -> int:
    return len(number.normalize().as_tuple().digits)


def roundest(interval: Interval | None) -> Iterator[Decimal]:
    """The numbers nearest the middle, by their significant digits. A last 5 comes first."""
    if interval is None or interval.holds(Decimal(0)):
        return
    middle, seen = sum(interval) / Decimal(2), set()
    for digits, last in product(range(_MOST_FIGURES), (5, 1)):
        step = Decimal(last).scaleb(middle.adjusted() - digits)
        ends = ((middle / step).to_integral_value(m) * step for m in (ROUND_FLOOR, ROUND_CEILING))
        for number in sorted(filter(interval.holds, ends), key=lambda end: abs(end - middle)):
            if number not in seen:
                seen.add(number)
                yield number


def factors(values: Sequence[Decimal], wanted: Sequence[Interval]) -> Interval | None:
    pairs = list(zip(values, wanted, strict=True))
    if not all(value or interval.holds(value) for value, interval in pairs):
        return None
    return common(interval.over(value) for value, interval in pairs if value)


def offsets(values: Iterable[Decimal], wanted: Sequence[Interval]) -> Interval | None:
    return common(map(Interval.less, wanted, values))


def lines(
    values: Sequence[Decimal], wanted: Sequence[Interval]
) -> Iterator[tuple[Decimal, Decimal]]:
    """Factors with their offsets. Each two examples bound the factor."""
    slopes = common(
        Interval(b.low - a.high, b.high - a.low).over(y - x)
        for (x, a), (y, b) in combinations(zip(values, wanted, strict=True), 2)
        if x != y
    )
    for factor in islice(roundest(slopes), 3):
        for offset in islice(roundest(offsets((factor * value for value in values), wanted)), 1):
            yield factor, offset


@cache
def _ratios() -> tuple[list[Decimal], list[tuple[int, str, str]]]:
    """The ratios between units in order, each with its units and how common those are."""
    every = (
        (factor / divisor, (place, *units))
        for place, (units, (factor, offset, divisor)) in enumerate(formulas().items())
        if not offset and figures(factor / divisor) > 1
    )
    ratios, units = zip(*sorted(every), strict=True)
    return list(ratios), list(units)


def unit_pairs(interval: Interval | None) -> list[tuple[str, str]]:
    """The units whose ratio is in the interval, the commonest first."""
    ratios, units = _ratios()
    found = (
        interval and units[bisect_left(ratios, interval.low) : bisect_right(ratios, interval.high)]
    )
    return [(old, new) for _, old, new in sorted(found or ())]


@cache
def temperatures() -> list[tuple[str, str]]:
    return [units for units, formula in formulas().items() if formula.offset]
