"""Rounding a time, or a date, to a step."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import product

from synthmill.domains.text.operators.caches import cached
from synthmill.domains.text.operators.dates.moment import Moment, duration
from synthmill.domains.text.operators.dates.reading import readings
from synthmill.domains.text.operators.dates.writing import FORMAT_COST, formats
from synthmill.domains.text.solver.context import TextDeducer
from synthmill.search.deduction.deducer import Case
from synthmill.search.deduction.spec import Spec
from synthmill.search.program.expression import NO_OUTPUT, NoOutput
from synthmill.search.program.operators import operator, priced_by_literals

ROUND_COST = 14
MONTHS = {"month": 1, "quarter": 3, "year": 12}
STEP_COSTS = {
    "1h": 0,
    "30min": 1,
    "15min": 2,
    "10min": 4,
    "5min": 4,
    "1min": 3,
    "20min": 7,
    "2h": 5,
    "3h": 7,
    "4h": 7,
    "6h": 7,
    "12h": 9,
    "1d": 8,
    "1w": 8,
    "month": 8,
    "quarter": 10,
    "30s": 6,
    "15s": 7,
    "10s": 7,
    "5s": 8,
    "2min": 9,
    "6min": 9,
    "45min": 10,
    "90min": 10,
}
_MODE_COSTS = {"down": 0, "nearest": 0, "up": 3}
_HOUR, _DAY = timedelta(hours=1), timedelta(days=1)


def _price(step: str, mode: str) -> int:
    return (
        ROUND_COST
        + STEP_COSTS.get(step, 12)
        + _MODE_COSTS.get(mode, 0)
        + 8 * ((step, mode) == ("1w", "nearest"))
    )


@operator(priced_by_literals(_price))
def round_date(moment: Moment, step: str, mode: str) -> Moment | NoOutput:
    if step in MONTHS:
        return _month_edge(moment, MONTHS[step], mode)
    size = duration(step)
    if not size or mode not in _MODE_COSTS or not has_step(moment, size):
        return NO_OUTPUT
    past = (moment.at - datetime.min) % size  # `datetime.min` is a Monday, so weeks start then.
    is_exact = not past and not moment.fraction.strip("0")
    goes_up = not is_exact if mode == "up" else mode == "nearest" and 2 * past >= size
    return shifted(moment, size * goes_up - past)


def has_step(moment: Moment, size: timedelta) -> bool:
    """Whether the moment has the parts that a step of this size is counted in."""
    if size > _DAY:
        return moment.known.startswith("ymd")
    return ("H" if size >= _HOUR else "M") in moment.known


def shifted(moment: Moment, by: timedelta) -> Moment | NoOutput:
    try:
        return Moment(moment.at + by, moment.known)
    except OverflowError:
        return NO_OUTPUT


def _month_edge(moment: Moment, months: int, mode: str) -> Moment | NoOutput:
    """Rounds down to the first day of the month, the quarter or the year, or up to its last day."""
    if not moment.known.startswith("ym") or mode not in ("down", "up"):
        return NO_OUTPUT
    first = (moment.at.year * 12 + moment.at.month - 1) // months * months
    year, month = divmod(first + months * (mode == "up"), 12)
    if year > datetime.max.year:
        return NO_OUTPUT
    return Moment(datetime(year, month + 1, 1) - timedelta(mode == "up"), "ymd")


def rounded_witness(deducer: TextDeducer, spec: Spec, ceiling: int) -> Iterator[Case]:
    """The witness function for `format_date` where its argument is rounded or computed."""
    for date in deducer.context.dates:
        for pattern, language in formats(date.values, spec) if date.cost < ceiling else ():
            yield date, deducer.literal(pattern), deducer.literal(language)
    for date in readings(deducer):
        room = ceiling - date.cost - FORMAT_COST
        found = _roundings(date.values[: len(spec.constraints)]) if room > ROUND_COST else {}
        for values, ways in found.items():
            deducer.problem.budget.check()
            ways = [way for way in ways if _price(*way) < room]
            for way, (pattern, language) in product(ways, formats(values, spec) if ways else ()):
                rounded = deducer.call(round_date, date, *map(deducer.literal, way))
                yield rounded, deducer.literal(pattern), deducer.literal(language)


@cached(64)
def _roundings(moments: tuple[Moment, ...]) -> dict[tuple[Moment, ...], list[tuple[str, str]]]:
    """Maps each other result of rounding these moments to the steps and modes that give it."""
    found: dict[tuple[Moment, ...], list[tuple[str, str]]] = {}
    for way in product(STEP_COSTS, _MODE_COSTS):
        values = tuple([round_date.function(moment, *way) for moment in moments])
        if NO_OUTPUT not in values and values != moments:
            found.setdefault(values, []).append(way)
    return found
