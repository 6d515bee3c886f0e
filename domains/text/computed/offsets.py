"""Finds the offset, the period or the time zone that turns a date of the row into an output's."""

import re
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import islice, product, starmap
from operator import attrgetter
from typing import Any

from synthmill.domains.text.computed import thresholds
from synthmill.domains.text.computed.applying import Applier
from synthmill.domains.text.computed.sources import Sources
from synthmill.domains.text.computed.targets import Targets
from synthmill.domains.text.operators.dates.arithmetic import (
    SECONDS,
    UNIT_COSTS,
    shift_date,
    time_between,
    to_zone,
)
from synthmill.domains.text.operators.dates.forms import moments
from synthmill.domains.text.operators.dates.moment import Moment
from synthmill.domains.text.operators.dates.names import WORD, languages_of
from synthmill.domains.text.operators.dates.rounding import round_date
from synthmill.domains.text.operators.numbers.arithmetic import multiply
from synthmill.search.program.expression import NO_OUTPUT, Term, inputs_of

Dates = Sequence[Moment]

_MOST_DATES, _MOST_COUNTS, _MOST_DAYS, _BITS_IN_A_DATE = 8, 8, 4, 7
_MOST_MONTHS, _LONGEST_ZONE_OFFSET = 3, timedelta(hours=24)
_PERIODS = ("month", "down"), ("month", "up"), ("1w", "down"), ("year", "down"), ("year", "up")
# One zone for each set of rules that many people keep. A sketch may name any other.
ZONES = [
    "UTC",
    "America/New_York",
    "America/Chicago",
    "America/Denver",
    "America/Los_Angeles",
    "Europe/London",
    "Europe/Berlin",
    "Europe/Athens",
    "Australia/Sydney",
    "Australia/Adelaide",
    "Pacific/Auckland",
    "America/Halifax",
    "America/St_Johns",
    "America/Anchorage",
    "America/Santiago",
    "America/Sao_Paulo",
    "Asia/Kolkata",
    "Asia/Shanghai",
    "Asia/Tokyo",
    "Asia/Dubai",
    "Asia/Jerusalem",
    "Africa/Cairo",
    "Europe/Moscow",
]
_PART_NAMES = "year", "month", "day", "hour", "minute", "second"
_PARTS = dict(zip("ymdHMS", map(attrgetter, _PART_NAMES), strict=True))
_QUARTER = re.compile(r"(?:[Qq](?:uarter|tr)? ?|^)([1-4])(?!\d)|(?<!\d)([1-4]) ?[Qq]")


def find_dates(sources: Sources, applier: Applier, targets: Targets) -> list[Term]:
    found = list(applier.dates)
    written = _written(targets.outputs) if sources.readings else []
    # A date that is the row's own in one order of its parts is no new one in another.
    unread = [
        some for some in written if not any(starmap(_agrees, product(sources.readings, some)))
    ]
    new = dict.fromkeys(wanted for some in unread for wanted in some)
    for date, wanted in product(sources.dates if new else (), new):
        sources.budget.check()
        found += [each for each in _moved(sources, applier, date, wanted) if _agrees(each, wanted)]
    if written and len(unread) == len(written):
        found += [each for date in sources.dates[:2] for each in _fiscal(sources, date, targets)]
    return sorted(dict.fromkeys(found), key=attrgetter("cost"))[:_MOST_DATES]


def find_ages(sources: Sources, targets: Targets) -> Iterator[Term]:
    """The days, or the whole years, between a date of the row and one that is solved for."""
    for date, target in product(sources.whole_dates[:2], targets.numbers):
        counts = [int(value) for value in target.values]
        if target.bits < _BITS_IN_A_DATE + targets.margin or counts != list(target.values):
            continue
        for sign in 1, -1:
            fixed = {
                shift_date.function(d, sign * n, "day")
                for d, n in zip(date.values, counts, strict=True)
            }
            if NO_OUTPUT not in fixed and len({each.at.date() for each in fixed}) == 1 < len(
                counts
            ):
                ends = date, sources.term(thresholds.literal(fixed.pop()._replace(known="ymd")))
                yield sources.call(time_between, *ends[::sign], "day")
        first, last = (
            [
                shift_date.function(d, n + more, "year")
                for d, n in zip(date.values, counts, strict=True)
            ]
            for more in (0, 1)
        )
        if NO_OUTPUT not in first + last and max(first) < min(last):
            low, high = (shift_date.function(end, -1, "day") for end in (max(first), min(last)))
            for day in thresholds.between(low, high)[:_MOST_DAYS]:
                yield sources.call(
                    time_between, date, sources.term(thresholds.literal(day.value)), "year"
                )


def _written(outputs: Sequence[str]) -> list[list[Dates]]:
    """The readings of the outputs' first dates, and those of their last dates."""
    words = {word for output in outputs for word in WORD.findall(output) if len(word) > 2}
    styles, found = list(product(("mdy", "dmy"), languages_of(words))), []
    for place in 0, -1:
        readings = ([(moments(o, *style) or [None])[place] for o in outputs] for style in styles)
        whole: Iterator[Dates] = (tuple(filter(None, some)) for some in readings if all(some))
        found.append([dates for dates in whole if len(set(dates)) > 1 or len(dates) == 1])
    return found


def _agrees(date: Term, wanted: Dates) -> bool:
    return all(map(_is_written_as, date.values, wanted))


def _is_written_as(moment: Any, shown: Moment) -> bool:
    """A time that is shown without seconds is read as having none."""
    if moment is NO_OUTPUT:
        return False
    for name in shown.known:
        if name not in moment.known:
            return False
        if part := _PARTS.get(name):
            wanted = part(shown.at)
            if part(moment.at) != wanted and (wanted or name != "S"):
                return False
    return True


def _moved(sources: Sources, applier: Applier, date: Term, wanted: Dates) -> Iterator[Term]:
    """Candidates, which need not all fit."""
    call, first, goal = sources.call, date.values[0], wanted[0]
    if not set(goal.known) <= set(first.known):
        return
    yield from _by_constants(sources, date, wanted)
    apart = (n for n in sources.numbers if inputs_of(n.expr) != inputs_of(date.expr))
    numbers = [*apart, *applier.numbers]
    for count, unit, sign in product(numbers[:_MOST_COUNTS], UNIT_COSTS, (1, -1)):
        if _is_written_as(shift_date.function(first, count.values[0] * sign, unit), goal):
            yield call(shift_date, date, count if sign > 0 else call(multiply, count, -1), unit)
    if goal.known == "ymd":
        edges = [call(round_date, date, *period) for period in _PERIODS]
        # A week may start on any day, and then all its dates have the same weekday.
        if len({each.at.weekday() for each in wanted}) == 1 < len(wanted):
            moved = (call(shift_date, date, days, "day") for days in range(1, 7))
            edges += [call(round_date, each, "1w", "down") for each in moved]
        for edge in edges:
            yield edge
            if NO_OUTPUT not in edge.values:
                yield from _by_constants(sources, edge, wanted)
        for months in range(-_MOST_MONTHS, _MOST_MONTHS + 1):
            yield call(round_date, call(shift_date, date, months, "month"), "month", "up")
    if first.known.startswith("ymdH") and "H" in goal.known:
        yield from _by_zones(sources, date, wanted)


def _by_constants(sources: Sources, date: Term, wanted: Dates) -> Iterator[Term]:
    """The end of a month, or a weekend, may hide the offset, so two examples propose one."""
    for start, goal in list(zip(date.values, wanted, strict=True))[:2]:
        start = Moment(start.at.replace(second=start.at.second * bool(goal.at.second)), start.known)
        if goal.known == "HMS":
            start = Moment(goal.at.combine(goal.at, start.at.time()), goal.known)
        elif "y" not in goal.known:
            goal = Moment(start.at + (goal.at - start.at.replace(goal.at.year)), start.known)
        for unit in UNIT_COSTS:
            count = time_between.function(start, goal, "day" if unit == "week" else unit)
            if count is NO_OUTPUT or not count or count % (7 if unit == "week" else 1):
                continue
            in_a_day = SECONDS["day"] // SECONDS.get(unit, 1)
            # A time with no date is taken to move by the shorter way round the clock.
            count -= in_a_day * (goal.known == "HMS" and 2 * count > in_a_day)
            yield sources.call(shift_date, date, int(count) // (7 if unit == "week" else 1), unit)


def _by_zones(sources: Sources, date: Term, wanted: Dates) -> Iterator[Term]:
    """The first pair of zones that fits. Where a fixed offset does too, it is the alternative."""
    first, goal = date.values[0], wanted[0]
    if (goal.at.minute - first.at.minute) % 15:
        return
    if "y" in goal.known and abs(goal.at - first.at) > _LONGEST_ZONE_OFFSET:
        return
    pairs = [*(("UTC", zone) for zone in ZONES), *((zone, "UTC") for zone in ZONES)]
    # Any fixed offset is that of some two zones, so other pairs need examples that differ in it.
    if len({(b.at - a.at) % timedelta(1) for a, b in zip(date.values, wanted, strict=True)}) == 2:
        pairs += product(ZONES, ZONES)
    fitting = (pair for pair in pairs if _is_written_as(to_zone.function(first, *pair), goal))
    terms = (sources.call(to_zone, date, *pair) for pair in fitting)
    yield from islice((term for term in terms if _agrees(term, wanted)), 1)


def _fiscal(sources: Sources, date: Term, targets: Targets) -> Iterator[Term]:
    """The date some months later or earlier, if the outputs have its year or its quarter."""
    if not all(moment.known.startswith("ym") for moment in date.values):
        return
    years = [
        {run[-2:] for run in re.findall(r"(?<!\d)(?:\d\d){1,2}(?!\d)", o)} for o in targets.outputs
    ]
    quarters = [{a or b for a, b in _QUARTER.findall(output)} for output in targets.outputs]

    def shown(count: int) -> tuple[bool, bool]:
        months = [moment.at.year * 12 + moment.at.month - 1 + count for moment in date.values]
        return (
            all(f"{month // 12 % 100:02}" in own for month, own in zip(months, years, strict=True)),
            all(
                str(month % 12 // 3 + 1) in own for month, own in zip(months, quarters, strict=True)
            ),
        )

    found = {count: shown(count) for count in range(-11, 12)}
    # A year that is written with the next one, as in 2023-24, has two offsets.
    is_pair = all(len(own) > 1 for own in years) and not any(quarters)
    if is_pair:
        found = {
            n: own for n, own in found.items() if own == found.get(n - 12, found.get(n + 12, own))
        }
    most = max(map(sum, found.values()))
    if most > sum(found[0]) or (is_pair and most and any(targets.new)):
        counts = (count for count, own in found.items() if count and sum(own) == most)
        for count in sorted(counts, key=lambda count: (count % 3 > 0, count % 12, count < 0)):
            yield sources.call(shift_date, date, count, "month")
