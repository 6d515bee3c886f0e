"""The thresholds that people choose, and how likely each is. Round ones are far likelier."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from decimal import Decimal, localcontext
from itertools import combinations, count, islice, pairwise, permutations, takewhile
from typing import Any, NamedTuple

from synthmill.domains.text.computed.constants import figures
from synthmill.domains.text.computed.sources import Sources
from synthmill.domains.text.operators.casing import lower
from synthmill.domains.text.operators.choices.predicates import below, contains
from synthmill.domains.text.operators.dates.moment import EPOCH, Moment
from synthmill.domains.text.operators.dates.reading import read_date
from synthmill.domains.text.operators.numbers.exact import EXACT, to_amount
from synthmill.search.program.expression import Const, Expr, Term

_MOST_OF_A_STEP, _MOST_COMPARED = 40, 8
_INCLUSIVE = 0.4  # A threshold belongs to the lower band so often, for each time it is the upper's.
_FINER = 0.06  # Each further significant digit makes a number so much less likely.


class Threshold(NamedTuple):
    value: Any  # A number or a date.
    is_inclusive: bool  # Whether the value itself is in the lower band.
    weight: float

    def is_under(self, value: Any) -> bool:
        own, limit = (each.at if isinstance(each, Moment) else each for each in (value, self.value))
        return bool(own <= limit if self.is_inclusive else own < limit)

    def test(self, source: Expr) -> Expr:
        """It holds for the upper band if the threshold is inclusive, and else for the lower."""
        own = literal(self.value)
        return below.call(own, source) if self.is_inclusive else below.call(source, own)


def literal(value: Any) -> Expr:
    """A number, a day or a time of day, as a program has it."""
    if not isinstance(value, Moment):
        return Const(to_amount(value))
    day, clock = value.at.date().isoformat(), f"{value.at:%H:%M:%S}".removesuffix(":00")
    text = {"HMS": clock, "ymdHMS": f"{day} {clock}"}.get(value.known, day)
    return read_date.call(*map(Const, (text, "ymd", "en", 1)))


def as_value(limit: Any) -> Any:
    """The number or the date that a test has as a constant."""
    return limit if isinstance(limit, Moment) else Decimal(limit)


def position(value: Any) -> float:
    return (value.at - EPOCH).total_seconds() if isinstance(value, Moment) else float(value)


def between(low: Any, high: Any) -> list[Threshold]:
    """Those that have `low` under them and `high` not. The likeliest, most central, come first."""
    is_date = isinstance(low, Moment)
    with localcontext(EXACT):
        weights: dict[Any, float] = _dates(low, high) if is_date else _numbers(low, high)
    found = [Threshold(value, False, weight) for value, weight in weights.items()]
    found += [] if is_date else [Threshold(v, True, w * _INCLUSIVE) for v, w in weights.items()]
    found = [each for each in found if each.is_under(low) and not each.is_under(high)]
    found.sort(key=lambda each: position(each.value))
    places = {each: abs(2 * place + 1 - len(found)) for place, each in enumerate(found)}
    return sorted(found, key=lambda each: (-each.weight, places[each]))


def compared(sources: Sources) -> Iterator[tuple[Term, Term]]:
    """The pairs of the row's numbers, and of its dates."""
    for values in sources.quantities, sources.whole_dates:
        yield from combinations(values[:_MOST_COMPARED], 2)


def comparisons(sources: Sources) -> Iterator[Expr]:
    """Candidate predicates for a conditional: on thresholds, and between two cells."""
    for a, b in compared(sources):
        yield from (below.call(a.expr, b.expr), below.call(b.expr, a.expr))
    for source in *sources.quantities[:_MOST_COMPARED], *sources.whole_dates[:_MOST_COMPARED]:
        for low, high in pairwise(sorted(set(source.values))):
            yield from (each.test(source.expr) for each in between(low, high)[:1])
    for a, b in permutations(sources.columns[:_MOST_COMPARED], 2):
        if all(b.values):
            yield contains.call(a.expr, b.expr)
            yield contains.call(lower.call(a.expr), lower.call(b.expr))


def _numbers(low: Decimal, high: Decimal) -> dict[Decimal, float]:
    found = {low: _roundness(low), high: _roundness(high)}
    for power in islice(count((high - low).adjusted() + 1, -1), 3):
        for step in Decimal(1).scaleb(power), Decimal(5).scaleb(power - 1):
            if (high - low) / step <= _MOST_OF_A_STEP:
                multiples = (n * step for n in count(int(low / step)))
                found |= {n: _roundness(n) for n in takewhile(high.__ge__, multiples)}
    return found


def _roundness(number: Decimal) -> float:
    digits = number.normalize().as_tuple().digits
    if digits in ((0,), (1,), (5,)):
        return 4 if digits == (0,) else 1.5
    return _FINER ** (figures(number) - 1) * (5 if digits[-1] == 5 else 1)


def _dates(low: Moment, high: Moment) -> dict[Moment, float]:
    if low.at.date() == high.at.date():
        halves = (low.at.replace(hour=n // 2, minute=n % 2 * 30, second=0) for n in range(48))
        return {high: _FINER**2} | {Moment(at, low.known): 0.2 if at.minute else 1 for at in halves}
    found: dict[Moment, float] = {}
    for starts, weight in (_days(low, high), _FINER**2), *_periods(low, high):
        found |= {Moment(at, "ymd"): weight for at in islice(starts, _MOST_OF_A_STEP)}
    return found


def _days(low: Moment, high: Moment) -> Iterator[datetime]:
    last = datetime(high.at.year, high.at.month, high.at.day)
    return (last - timedelta(n) for n in range((last - low.at).days + 1))


def _periods(low: Moment, high: Moment) -> Iterator[tuple[Iterator[datetime], float]]:
    """The starts of months, of quarters and of years."""
    first, last = (each.at.year * 12 + each.at.month - 1 for each in (low, high))
    for size, weight in (1, _FINER), (3, 3 * _FINER), (12, 1):
        months = range(first // size * size + size, last + 1, size)
        yield (datetime(month // 12, month % 12 + 1, 1) for month in months), weight
