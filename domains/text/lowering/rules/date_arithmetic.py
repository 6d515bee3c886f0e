"""Offsets of dates, the time between two, time zones, and comparisons."""

from datetime import datetime
from decimal import Decimal
from zoneinfo import available_timezones

from synthmill.domains.text.lowering.facts import EARLY, FAR, ZONE_YEARS
from synthmill.domains.text.lowering.operations import (
    MOST_STEPS,
    NULL,
    all_of,
    choose,
    less,
    lookup,
    op,
)
from synthmill.domains.text.lowering.rules import arithmetic
from synthmill.domains.text.lowering.rules.arithmetic import counted, fixed
from synthmill.domains.text.lowering.rules.date_reading import Date, Suits, date_in, is_time_of_day
from synthmill.domains.text.lowering.rules.number_reading import Number
from synthmill.domains.text.lowering.state import Feature, Lowering, Rule
from synthmill.domains.text.operators.dates.arithmetic import (
    MONTHS,
    SECONDS,
    UNIT_COSTS,
    WORKDAYS,
    has_unit,
    workdays_later,
)
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.expression import Call, Const, Expr

_DAY = SECONDS["day"]
_MOST_YEARS = 500
_DAY_DIGITS, _SECOND_DIGITS = 7, 12  # These hold the time between any two dates.


def _unit(lower: Lowering, call: Call) -> str:
    (unit,) = lower.constants(call, 2)
    if unit not in UNIT_COSTS:
        raise CannotExport(f"the unit of `{call.operator}` is invalid")
    return str(unit)


def _shift_date(lower: Lowering, call: Call, suits: Suits) -> Date:
    unit = _unit(lower, call)
    start = date_in(lower, call.args[0], lambda known: has_unit(known, unit) and suits(known))
    count, unit = _steps(arithmetic.operand(lower, call, True, place=1), unit)
    if FAR in lower.facts(call, str) and not lower.is_strict:
        raise CannotExport(
            "`shift_date` moves a date by 500 years or more, or before the year 1000"
        )
    if EARLY in lower.facts(call, str) and not lower.has(Feature.OLD_DATES):
        raise CannotExport("`shift_date` moves a date back before its calendar starts, in 1900")
    if isinstance(count.value, Const):
        steps = count.value.value
        if abs(steps) >= MOST_STEPS[unit] or count.scale:
            raise CannotExport("`shift_date` has a fraction, or moves by 500 years or more")
        value = _shifted(lower, start.value, steps, unit)
        goes_far_back = -steps * _MOST_YEARS > MOST_STEPS[unit]
    else:
        if unit == "workday" and not lower.has(Feature.WORKDAYS):
            raise CannotExport("the workdays of `shift_date` can't depend on the row there")
        lower.assume(f"offsets of under {_MOST_YEARS} years")
        count = arithmetic.limited(lower, arithmetic.integer(count), MOST_STEPS[unit])
        value, goes_far_back = op("shift", start.value, count.value, unit), count.is_signed
    if goes_far_back and lower.has(Feature.PYTHON):  # strftime may not pad an earlier year.
        value = lower.only_if(op("at_least", op("date_number", value, "%Y"), 1000), value)
    return start._replace(value=value)


def _steps(count: Number, unit: str) -> tuple[Number, str]:
    """The count in a unit of MOST_STEPS. A time moves by whole seconds, so by half an hour too."""
    if unit in ("week", "year"):
        smaller, factor = ("day", 7) if unit == "week" else ("month", MONTHS[unit])
    elif unit in ("minute", "hour") and count.scale:
        smaller, factor = "second", SECONDS[unit]
    else:
        return count, unit
    if not isinstance(count.value, Const):
        whole = count if smaller == "second" else arithmetic.integer(count)
        return arithmetic.times(whole, Decimal(factor)), smaller
    is_valid = smaller == "second" or not count.scale
    return (fixed(count.value.value * factor), smaller) if is_valid else (count, smaller)


def _shifted(lower: Lowering, start: Expr, count: int, unit: str) -> Expr:
    if not count:
        return start
    if unit != "workday":
        seconds = SECONDS.get(unit)
        return op("add_time", start, count * (seconds or 1), "second" if seconds else unit)
    if lower.has(Feature.WORKDAYS):
        return op("shift", start, count, unit)
    week = (datetime(2024, 1, day) for day in range(1, 8))  # That year starts on a Monday.
    table = [(str(day.day), (workdays_later(day, count) - day).days) for day in week]
    return op("shift", start, lookup(op("format_date", start, "%u"), table), "day")


def _in_seconds(moment: Date) -> Expr:
    """The engine compares and subtracts times without their fractions of a second."""
    return op("floor_time", moment.value, 1) if moment.has_fraction else moment.value


def _pair(lower: Lowering, call: Call, suits: Suits) -> tuple[Date, Date, bool]:
    """A call's two dates, or else its two times of day, and whether they are the latter.

    Targets differ on the day that a lone time has, so one can't be paired with a date.
    """

    def both(is_clock: bool) -> list[Date]:
        def fits(known: str) -> bool:
            return is_time_of_day(known) == is_clock and suits(known)

        return [date_in(lower, side, fits) for side in call.args[:2]]

    dates, clocks = both(False), both(True)
    has_dates, has_clocks = (any(each.value != NULL for each in own) for own in (dates, clocks))
    a, b = dates if has_dates else clocks
    if has_dates and has_clocks:
        lower.certainties += [op("not_null", a.value), op("not_null", b.value)]
    return a, b, not has_dates


def _time_between(lower: Lowering, call: Call, _: bool, places: int) -> Number:
    if (unit := _unit(lower, call)) == "week":
        raise CannotExport("the unit of `time_between` is invalid")
    start, stop, is_clock = _pair(lower, call, lambda known: has_unit(known, unit))
    a, b = start.value, stop.value
    if unit == "day":
        return counted(op("days_between", a, b), _DAY_DIGITS, True)
    if unit == "workday":
        return _workdays_between(a, b)
    if unit in MONTHS:
        return _periods_between(lower, a, b, unit)
    seconds = op("seconds_between", _in_seconds(start), _in_seconds(stop))
    if is_clock:
        # Whole days are added first, since `modulo` takes no negative number.
        is_read = all(getattr(side, "operator", "") == "read_date" for side in call.args[:2])
        seconds = op("modulo", op("add", seconds, _DAY if is_read else _DAY * 10**7), _DAY)
    number = counted(seconds, 5 if is_clock else _SECOND_DIGITS, not is_clock)
    return arithmetic.divided(lower, call, number, Decimal(SECONDS[unit]), places)


def _periods_between(lower: Lowering, a: Expr, b: Expr, unit: str) -> Number:
    step, numbering = (100, "months * 100 + day") if unit == "month" else (10_000, "YYYYMMDD")
    lower.remarks.append(
        f"Dates are subtracted as {numbering}, in which each {step} is one completed {unit}."
    )

    def number(moment: Expr) -> Expr:
        if unit == "year":
            return op("date_number", moment, "%Y%m%d")
        year, month, day = (op("date_number", moment, code) for code in ("%Y", "%m", "%d"))
        months = op("add", op("multiply", year, 12, 0), month)
        return op("add", op("multiply", months, step, 0), day)

    gap = counted(op("subtract", number(b), number(a)), 8, True)
    return arithmetic.whole(arithmetic.over(gap, Decimal(step)), "inward")


def _workdays_between(a: Expr, b: Expr) -> Number:
    """Five for each week between the dates' Mondays, and then the days into each week."""

    def into_week(moment: Expr) -> Expr:
        day = op("date_number", moment, "%u")
        return choose(op("at_least", day, WORKDAYS + 1), Const(WORKDAYS), day)

    mondays = (op("floor_time", each, SECONDS["week"]) for each in (a, b))
    days = counted(op("days_between", *mondays), _DAY_DIGITS, True)
    weeks = arithmetic.whole(arithmetic.over(days, Decimal(7)), "down")
    rest = counted(op("subtract", into_week(b), into_week(a)), 1, True)
    return arithmetic.total("add", arithmetic.times(weeks, Decimal(WORKDAYS)), rest)


def _with_time(lower: Lowering, call: Call, suits: Suits) -> Date:
    day = date_in(lower, call.args[0], lambda known: known == "ymd" and suits("ymdHMS"))
    clock = date_in(lower, call.args[1], lambda known: known == "HMS")
    return clock._replace(value=op("with_time", day.value, clock.value))


def _to_zone(lower: Lowering, call: Call, suits: Suits) -> Date:
    zones = lower.constants(call)
    moment = date_in(lower, call.args[0], lambda known: known.startswith("ymdH") and suits(known))
    if not set(zones) <= available_timezones():
        raise CannotExport("an argument of `to_zone` is no time zone")
    value = moment.value
    if not lower.has(Feature.PYTHON):
        lower.approximate(call)  # Its tables of zones may be of another year than Python's.
        if any("/" not in zone and zone != "UTC" for zone in zones):
            raise CannotExport("it may take a short name of a zone in `to_zone` for a fixed offset")
        years = f"from {ZONE_YEARS[0]} to {ZONE_YEARS[-1]}"
        if FAR in lower.facts(call, str):
            raise CannotExport(f"`to_zone` is sure of its time zones only {years}")
        lower.assume(f"years {years}")
        year = op("date_number", value, "%Y")
        tests = op("at_least", year, ZONE_YEARS[0]), op("at_most", year, ZONE_YEARS[-1])
        value = lower.only_if(all_of(tests), value)
    return moment._replace(value=op("to_zone", value, *zones))


def _below(lower: Lowering, call: Call) -> Expr:
    gives_dates = list(map(lower.gives_date, call.args))
    if not any(gives_dates):
        return arithmetic.comparison(lower, call)
    if not all(gives_dates):
        raise CannotExport("`below` compares a date with a number")
    a, b, _ = _pair(lower, call, lambda _: True)
    return less(_in_seconds(a), _in_seconds(b))


RULES: dict[str, Rule] = {
    "shift_date": _shift_date,
    "time_between": _time_between,
    "with_time": _with_time,
    "to_zone": _to_zone,
    "below": _below,
}
