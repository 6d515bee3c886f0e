"""Offsets of a date, the time between two dates, and time zones."""

from calendar import monthrange
from datetime import datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

from synthmill.domains.text.operators.dates.moment import Moment
from synthmill.domains.text.operators.numbers.arithmetic import (
    ARITHMETIC_COST,
    constant_cost,
    divide,
)
from synthmill.search.program.expression import NO_OUTPUT, Const, Expr, NoOutput, inputs_of
from synthmill.search.program.operators import operator

SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 604800}
MONTHS = {"month": 1, "year": 12}
UNIT_COSTS = {"day": 0, "hour": 1, "minute": 2, "month": 2, "year": 2, "week": 3, "second": 4}
UNIT_COSTS["workday"] = 12
_FIXED_DATE_COST = 30
_MOST_COUNT = 10**12
WORKDAYS = 5  # Monday to Friday. No holidays are known.


def has_unit(known: str, unit: str) -> bool:
    """Whether a date with these parts can be counted in the unit."""
    if unit in MONTHS:
        return known.startswith("ym" if unit == "month" else "y")
    if unit in ("second", "minute", "hour"):
        return "H" in known and (known.startswith("ymd") or known == "HMS")
    return unit in UNIT_COSTS and known.startswith("ymd")


def _shift_price(_: Expr, count: Expr, unit: Expr) -> int:
    own = UNIT_COSTS.get(unit.value, 0) if isinstance(unit, Const) else 0
    if not isinstance(count, Const):
        return ARITHMETIC_COST + own
    is_quarters = unit == Const("month") and count.value % 3 == 0
    amount = 3 if abs(count.value) == 1 else constant_cost(count.value) - 5 * is_quarters
    return ARITHMETIC_COST + own + amount


@operator(_shift_price)
def shift_date(moment: Moment, count: Decimal | int, unit: str) -> Moment | NoOutput:
    """A day that the new month lacks becomes its last. Only a time can move by a fraction."""
    size = SECONDS[unit] if unit in ("minute", "hour") else 1
    if not has_unit(moment.known, unit) or abs(Decimal(count)) >= _MOST_COUNT or count * size % 1:
        return NO_OUTPUT
    try:
        if unit in SECONDS:
            at = moment.at + timedelta(seconds=int(count * SECONDS[unit]))
        elif unit in MONTHS:
            at = months_later(moment.at, int(count) * MONTHS[unit])
        else:
            at = workdays_later(moment.at, int(count))
    except (OverflowError, ValueError):
        return NO_OUTPUT
    return Moment(at, moment.known, moment.fraction)


def months_later(at: datetime, count: int) -> datetime:
    year, month = divmod(at.year * 12 + at.month - 1 + count, 12)
    return at.replace(year, month + 1, min(at.day, monthrange(year, month + 1)[1]))


def workdays_until(at: datetime) -> int:
    """How many there have been up to and including this day. The first ordinal is a Monday."""
    weeks, day = divmod(at.toordinal() - 1, 7)
    return weeks * WORKDAYS + min(day + 1, WORKDAYS)


def workdays_later(at: datetime, count: int) -> datetime:
    """As in a spreadsheet's WORKDAY."""
    steps_off_a_weekend = count < 0 and at.weekday() >= WORKDAYS
    weeks, day = divmod(workdays_until(at) + count + steps_off_a_weekend - 1, WORKDAYS)
    return at + timedelta(7 * weeks + day + 1 - at.toordinal()) if count else at


def _between_price(start: Expr, stop: Expr, unit: Expr) -> int:
    own = UNIT_COSTS.get(unit.value, 0) if isinstance(unit, Const) else 0
    return ARITHMETIC_COST + own + _FIXED_DATE_COST * (not inputs_of(start) or not inputs_of(stop))


@operator(_between_price)
def time_between(start: Moment, stop: Moment, unit: str) -> Decimal | NoOutput:
    """Days go by the calendar, and months and years count once they are complete, as ages do.

    Between two times of day with no date, a stop before the start is on the next day.
    """
    is_clock = start.known == "HMS"
    if not has_unit(start.known, unit) or not has_unit(stop.known, unit) or unit == "week":
        return NO_OUTPUT
    if is_clock != (stop.known == "HMS"):
        return NO_OUTPUT
    a, b = start.at, stop.at
    if unit in MONTHS:
        early, late = sorted((a.date(), b.date()))
        months = (late.year - early.year) * 12 + late.month - early.month - (late.day < early.day)
        return Decimal(months // MONTHS[unit] * (1 if a <= b else -1))
    if unit == "workday":
        return Decimal(workdays_until(b) - workdays_until(a))
    if unit == "day":
        return Decimal(b.toordinal() - a.toordinal())
    seconds = (b - a) // timedelta(seconds=1)
    elapsed: Decimal = divide.function(seconds % 86400 if is_clock else seconds, SECONDS[unit])
    return elapsed


@operator(2)
def with_time(day: Moment, clock: Moment) -> Moment | NoOutput:
    if day.known != "ymd" or clock.known != "HMS":
        return NO_OUTPUT
    return Moment(datetime.combine(day.at, clock.at.time()), "ymdHMS", clock.fraction)


@operator(lambda _, old, new: 44 + 8 * (Const("UTC") not in (old, new)))
def to_zone(moment: Moment, old: str, new: str) -> Moment | NoOutput:
    """Zones have the IANA's names. A time that a change of clocks repeats is taken as the first."""
    try:
        at = moment.at.replace(tzinfo=ZoneInfo(old)).astimezone(ZoneInfo(new))
    except (KeyError, OSError, OverflowError, ValueError):
        return NO_OUTPUT
    is_whole = moment.known.startswith("ymdH")
    return moment._replace(at=at.replace(tzinfo=None, fold=0)) if is_whole else NO_OUTPUT
