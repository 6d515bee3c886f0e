"""`read_date`, specialised to the layouts that were seen."""

import re
from collections import defaultdict
from collections.abc import Callable
from datetime import datetime
from decimal import Decimal
from itertools import groupby
from typing import NamedTuple

from synthmill.domains.text.lowering.layouts import dates
from synthmill.domains.text.lowering.layouts.contexts import Context, around, sides
from synthmill.domains.text.lowering.layouts.dates import Beside, Layout, Names, Part, Trait
from synthmill.domains.text.lowering.operations import (
    NULL,
    all_of,
    concat,
    first_that_holds,
    lookup,
    negated,
    op,
    when,
)
from synthmill.domains.text.lowering.regexes import named, with_counts
from synthmill.domains.text.lowering.rules.reading import (
    MOST_LAYOUTS,
    check_variety,
    located,
    note_certainty,
)
from synthmill.domains.text.lowering.state import Feature, Lowering, Rule
from synthmill.domains.text.operators.dates.forms import BARE_STYLES, ORDERS
from synthmill.domains.text.operators.dates.names import ENGLISH, names
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.expression import Call, Expr

_SERIAL_OF_1970, _DAY = 25569, 86400
_EXAMPLE = datetime(2024, 12, 31, 23, 45, 59, 500000)
_WORDS = {"month": "December", "weekday": "Tuesday", "quarter": "4", "half": "p.m.", "clock": "945"}
_WORDS |= {"unix": "1735688759", "serial": "45657", "fraction": "5", "suffix": "st", "skip": "…"}
# The fields that a table turns into one that strptime knows, and that field.
_TABLED = {"month": "%m", "weekday": "%d", "quarter": "%m", "half": "%p", "clock": "%H%M"}
_USUAL = {
    "hm": ["1345", "945", "13:45"],
    "ms": ["13:45"],
    "my": ["12/24", "Dec-24", "12/2024"],
    "yd": ["2024-123", "2024123"],
    "unix": ["1735688759", "1735688759500"],
    "serial": ["45657", "45657.5"],
    "mdy": ["12/31/2024"],
    "dmy": ["31/12/2024", "31.12.2024"],
    "ymd": ["24/12/31"],
    "ydm": ["2024-31-12"],
}
_USUAL_IN_ANY_ORDER = "2024-12-31", "Dec 31, 2024", "{} 31, 2024", "31 Dec 2024", "31 {} 2024"
_USUAL_TIMES = "2024-12-31 23:45:59", "2024-12-31T23:45:59", "23:45", "23:45:59", "11:45 PM"
_HOUR = Part("%I", r"\d\d?")

Suits = Callable[[str], bool]  # Whether a date with these known parts will do.


class Date(NamedTuple):
    value: Expr
    has_fraction: bool


class Seen(NamedTuple):
    """A layout, what may stand before and after it, and its table of names."""

    layout: Layout
    before: list[str]
    after: list[str]
    table: list[tuple[str, int]]
    has_hour_zero: bool = False  # Its 12-hour clock may have 0:45 AM for 12:45 AM.


def layouts(lower: Lowering, call: Call) -> list[Seen]:
    """The layouts of a call's dates. Where two may match one text, the right one comes first."""
    style, language, n = lower.constants(call)
    if style not in (*ORDERS, *BARE_STYLES) or language not in names() or not n:
        raise CannotExport("an argument of `read_date` is invalid")
    if not lower.facts(call, Beside) and not lower.facts(call, Trait) and not lower.is_strict:
        month = names()[language]["month"][11]
        others = [text.format(month) for text in (*_USUAL_IN_ANY_ORDER, *_USUAL_TIMES)]
        for text in _USUAL[style] + others * (style in ORDERS):
            lower.suppose(
                call, dates.facts("; ".join([text] * min(abs(n), 10)), style, language, n)
            )
    if Trait("unknown") in lower.facts(call, Trait) and not lower.is_strict:
        raise CannotExport("a date has digits other than 0 to 9, or is in no layout of strptime's")
    contexts = defaultdict[Layout, set[Context]](set)
    for layout, context in lower.facts(call, Beside):
        contexts[layout].add(context)
    for layout in list(contexts):
        # May is its own short form, so it doesn't show that a column has short names.
        full = _with_month(layout, dates.SHORT_MONTH, dates.FULL_MONTH)
        if full != layout and Trait("not only May", layout) not in lower.facts(call, Trait):
            contexts[full] |= contexts.pop(layout) if full in contexts else contexts[layout]
    tables = defaultdict[bool, set[tuple[str, int]]](set)  # True stands for the months' names.
    for layout, table in lower.facts(call, Names):
        tables[dates.TABLED_MONTH in layout.parts].update(table)
    # One table then has all the months' names, since a pattern can't tell which ones it holds.
    for part, form in (dates.SHORT_MONTH, "mon"), (dates.FULL_MONTH, "month"):
        for layout in [each for each in contexts if part in each.parts and tables[True]]:
            contexts[_with_month(layout, part, dates.TABLED_MONTH)] |= contexts.pop(layout)
            tables[True] |= {(name.lower(), n) for n, name in enumerate(names()[ENGLISH][form], 1)}
    found = [
        Seen(
            layout,
            *sides(own, lower.is_strict),
            sorted(tables[dates.TABLED_MONTH in layout.parts], key=_by_number),
        )
        for layout, own in contexts.items()
        if layout.is_sound or not lower.is_strict
    ]
    check_variety(lower, call, sum(len(each.before) + len(each.after) - 1 for each in found))
    return sorted([each for each in found if each.before and each.after], key=_precedence)[
        :MOST_LAYOUTS
    ]


def _with_month(layout: Layout, old: Part, new: Part) -> Layout:
    return layout._replace(parts=tuple(new if part == old else part for part in layout.parts))


def _by_number(pair: tuple[str, int]) -> tuple[int, str]:
    return pair[1], pair[0]


def _precedence(seen: Seen) -> tuple[int, bool, list[tuple[int, Part]]]:
    order = {"%b": -1, "%B": 1}
    parts = seen.layout.parts
    return (
        -len(parts),
        any(p.code == "%I" for p in parts),
        [(order.get(p.code, 0), p) for p in parts],
    )


def example(layout: Layout) -> str:
    """A date in this layout."""
    patterns = {part.pattern for part in layout.parts}
    at = _EXAMPLE.replace(hour=0) if dates.HOUR_ZERO in layout.parts else _EXAMPLE

    def shown(part: Part) -> str:
        is_half = part.code == "suffix" and part.pattern.startswith("[")
        code = "%p" if is_half else part.code
        return part.text or _WORDS.get(code) or at.strftime(code)

    return "".join(map(shown, layout.parts)) + " (1600 to 2399)" * (dates.COMPACT_YEAR in patterns)


def is_time_of_day(known: str) -> bool:
    return set(known) <= set("HMS")


def _noun(layout: Layout) -> str:
    return "time" if is_time_of_day(layout.known) else "date"


def assume_layout(lower: Lowering, layout: Layout) -> None:
    lower.assume(f"{_noun(layout)}s like", [example(layout)])


def date_in(lower: Lowering, expr: Expr, suits: Suits) -> Date:
    """The date that an expression gives, where its known parts will do."""
    moment = lower.constant(expr)
    if moment and moment.known.startswith("y") and not moment.fraction:
        iso = str(moment.at).removesuffix(" 00:00:00")
        return Date(op("timestamp", iso) if suits(moment.known) else NULL, False)
    date: Date = lower(expr, suits)
    return date


def _read_date(lower: Lowering, call: Call, suits: Suits) -> Date:
    text, seen = lower(call.args[0]), layouts(lower, call)
    seen = seen if lower.is_strict else _with_hour_zero(seen)
    cases = [_read(lower, call, text, each) for each in seen]
    note_certainty(lower, call, text, [test for test, _ in cases])
    kept = [
        (each, case) for each, case in zip(seen, cases, strict=True) if suits(each.layout.known)
    ]
    for each, _ in kept:
        assume_layout(lower, each.layout)
    codes = {part.code for each, _ in kept for part in each.layout.parts}
    value = first_that_holds([case for _, case in kept])
    return Date(value, not codes.isdisjoint(("%f", "fraction", "unix")))


def _with_hour_zero(seen: list[Seen]) -> list[Seen]:
    """Merges a layout like 0:45 AM into the usual one of the 12-hour clock, if both were seen."""
    for early in [each for each in seen if each.layout.parts[0] == dates.HOUR_ZERO]:
        parts = (_HOUR, *early.layout.parts[1:-1], dates.HALF)
        usual = early._replace(layout=early.layout._replace(parts=parts))
        if usual in seen and parts[1].text == ":" and early.layout.parts[-1].pattern == "[Aa][Mm]":
            merged = usual._replace(has_hour_zero=True)
            seen = [merged if each == usual else each for each in seen if each != early]
    return seen


def _read(lower: Lowering, call: Call, text: Expr, seen: Seen) -> tuple[Expr, Expr]:
    """A test for the layout, and the date where that holds."""
    parts = seen.layout.parts
    codes = {part.code for part in parts}
    has_old_years = "%y" in codes and Trait("last century") in lower.facts(call, Trait)
    noun = _noun(seen.layout)
    # Which hours are valid in three digits depends on what follows them.
    is_valid = lower.clock_fields and noun == "time" and not (parts[1:] and "clock" in codes)
    narrower = lower.clock_fields if is_valid else lower.date_fields
    own = [narrower.get((p.code, p.pattern), p.pattern) for p in parts]
    own[0] = r"(?:0?\d|1[0-2])" if seen.has_hour_zero else own[0]
    patterns = [
        r"[0-4]\d" if p.code == "%y" and not has_old_years else pattern
        for p, pattern in zip(parts, own, strict=True)
    ]
    test, core = located(text, seen.before, with_counts("".join(patterns)), seen.after, noun)
    checks = []
    if parts[-1].code in ("%M", "%S", "%f") and any("*" in each for each in seen.after):
        half = "".join(patterns) + r" ?[AaPp]\.? ?[Mm](?:[^A-Za-z]|$)"
        checks.append(negated(op("matches", text, named(half, "am_or_pm"))))
    if parts[0].code in ("unix", "serial"):
        return test, op("from_unix", _seconds(parts, core))
    pieces, format, grouped = _normalised(text, core, seen, patterns)
    test = all_of([grouped or test, *checks])
    if seen.has_hour_zero:
        pieces[0] = op("replace_pattern", pieces[0], "^00?:", "12:")
    if is_valid:
        return test, op("parse_time", concat(*pieces), format)
    missing = _missing(lower, format)
    date = op(
        "parse_date", concat(missing[0], *pieces, missing[2]), missing[1] + format + missing[3]
    )
    for code, year in ("%j", "%Y"), ("%V", "%G"):
        if code in format:  # Python takes a day or a week that a year lacks for one of the next.
            date = when(op("equals", op("format_date", date, year), op("slice", core, 0, 4)), date)
    return test, op("last_century", date) if has_old_years else date


def _seconds(parts: tuple[Part, ...], core: Expr) -> Expr:
    scale = 6 * (len(parts) > 1)
    number = op("parse_number", core, 13, scale)
    if parts[0].code == "serial":
        seconds = op("multiply", op("subtract", number, _SERIAL_OF_1970), _DAY, scale)
        return op("floor", op("add", seconds, Decimal("0.5"))) if scale else seconds
    return op("divide", number, 1000, 3) if "{12}" in parts[0].pattern else number


def _normalised(
    text: Expr, core: Expr, seen: Seen, patterns: list[str]
) -> tuple[list[Expr], str, Expr | None]:
    """The pieces of a text that strptime can read, its format, and any test of its own."""
    parts = seen.layout.parts

    def kind(pair: tuple[Part, str]) -> str:
        return "native" if pair[0].code[0] == "%" or pair[0].code == "text" else pair[0].code

    runs = [(k, list(run)) for k, run in groupby(zip(parts, patterns, strict=True), kind)]
    kept = [(k, run) for k, run in runs if k not in ("skip", "suffix")]
    formats = [
        "".join(p.text or p.code for p, _ in run) if k == "native" else _TABLED[k]
        for k, run in kept
    ]
    if len(runs) == 1:
        return [_by_table(runs[0][0], core, seen)], formats[0], None
    sources = [(k, "".join(pattern for _, pattern in run)) for k, run in runs]
    grouped = "".join(own if k in ("skip", "suffix") else f"({own})" for k, own in sources)
    pattern = named(around(seen.before, with_counts(grouped), seen.after), _noun(seen.layout))
    groups = (op("extract", text, pattern, n, False) for n in range(1, len(kept) + 1))
    pieces = [_by_table(k, group, seen) for (k, _), group in zip(kept, groups, strict=True)]
    format = "".join(formats)
    if "%p" in format:
        format = format.replace("%H%M", "%I%M")
    return pieces, format, op("matches", text, pattern)


def _by_table(kind: str, text: Expr, seen: Seen) -> Expr:
    match kind:
        case "month":
            return lookup(op("lower", text), ((name, f"{n:02}") for name, n in seen.table))
        case "weekday":  # The engine's first week starts on 3 January 2000.
            return lookup(op("lower", text), ((name, f"{n + 2:02}") for name, n in seen.table))
        case "quarter":
            return lookup(text, ((str(n + 1), f"{3 * n + 1:02}") for n in range(4)))
        case "half":
            return concat(op("slice", text, 0, 1), "m")
        case "clock":
            return concat("0", text)
    return text


def _missing(lower: Lowering, format: str) -> tuple[str, str, str, str]:
    """A text and its format to put before a date, and to put after it, for the fields it lacks."""
    codes = set(re.findall("%(.)", format))

    def lacks(some: str) -> bool:
        return codes.isdisjoint(some)

    is_whole = not lower.has(Feature.PARTIAL_DATES)
    before, after = list[tuple[str, str]](), list[tuple[str, str]]()
    if lacks("YyG") and (is_whole or not lacks("mbBd")):
        before.append(("2000", "%Y"))
    if "V" in codes and lacks("u"):
        after.append(("1", "%u"))
    if is_whole:
        before += [("01", code) for code, own in (("%m", "mbBjV"), ("%d", "djV")) if lacks(own)]
        after += [("00", "%H")] * (lacks("HI") and not lacks("M"))
        after += [("00", "%M")] * (lacks("M") and not lacks("HI"))
    first, last = ([*zip(*pairs, strict=True)] or [(), ()] for pairs in (before, after))
    heads = ["-".join(each) + " " * bool(each) for each in first]
    tails = [" " * bool(each) + ":".join(each) for each in last]
    return heads[0], heads[1], tails[0], tails[1]


RULES: dict[str, Rule] = {"read_date": _read_date}
