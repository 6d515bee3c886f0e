"""`read_date`, for the layouts that were seen."""

import re
from collections.abc import Iterator, Sequence
from re import _parser  # type: ignore[attr-defined]

from synthmill.domains.text.export.excel import dates, numbers, scanning, texts
from synthmill.domains.text.export.excel.characters import is_cased, is_digit
from synthmill.domains.text.export.excel.formulas import (
    checked,
    first_of,
    fn,
    holds,
    joined,
    minus,
    nullable,
    plus,
    times,
)
from synthmill.domains.text.export.excel.scanning import Piece
from synthmill.domains.text.export.excel.translating import formula
from synthmill.domains.text.lowering.layouts.dates import Part, Trait
from synthmill.domains.text.lowering.operations import TRUE, all_of, lookup, op, unguarded, when
from synthmill.domains.text.lowering.rules.date_reading import (
    Date,
    Seen,
    Suits,
    assume_layout,
    example,
    layouts,
)
from synthmill.domains.text.lowering.rules.reading import note_certainty
from synthmill.domains.text.lowering.state import Lowering
from synthmill.domains.text.operators.numbers.ordinals import SUFFIXES
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.expression import Call, Const, Expr, Input

# VALUE reads these formats in both Excel and LibreOffice.
_DATES = r"%Y-%m-%d|%m/%d/%Y|%[bB] %d,? %Y|%d-%b-%Y"
_TIMES = r"%H:%M(?::%S)?|%I:%M(?::%S)? %p"
_NATIVE = re.compile(rf"(?:{_DATES})(?: (?:{_TIMES}))?|{_TIMES}")
_NATIVE_TIME = re.compile(_TIMES)
_NAMES = "%b", "%B", "month", "weekday"


def read_date(lower: Lowering, call: Call, suits: Suits) -> Date:
    guard, text = unguarded(checked(formula(lower(call.args[0]))))
    is_old = Trait("before 1900") in lower.facts(call, Trait)
    cases = [(s.layout, date) for s in layouts(lower, call) for date in _readings(text, s, is_old)]
    note_certainty(lower, call, text, [holds(unguarded(checked(date))[0]) for _, date in cases])
    kept = [(layout, date) for layout, date in cases if suits(layout.known)]
    for layout, _ in kept:
        assume_layout(lower, layout)
    is_time = any(set(layout.known).isdisjoint("ymdw") for layout, _ in kept)
    kind = dates.TIME if is_time else dates.SHIFTED if is_old else None
    value = dates.noted(when(guard, first_of(date for _, date in kept)), kind)
    codes = {part.code for layout, _ in kept for part in layout.parts}
    return Date(nullable(value), not codes.isdisjoint(("%f", "fraction", "unix")))


def _readings(text: Expr, seen: Seen, is_old: bool) -> Iterator[Expr]:
    """The guarded date, for each way that the layout's contexts can stand around it."""
    layout = seen.layout
    for head, tail in scanning.surroundings(seen.before, seen.after):
        for native in (_NATIVE_TIME if is_old else _NATIVE), None:
            parts = _merged(layout.parts, native)
            if found := scanning.scanned(text, [*head, *map(_piece, parts), *tail]):
                break
        else:
            raise CannotExport(f"it can't find the fields of `read_date` in {example(layout)}")
        date = _date(list(zip(parts, found.texts[len(head) :], strict=False)), seen, is_old)
        tests = [found.test]
        if layout.parts[-1].code in ("%M", "%S", "%f") and any(not p.width for p in tail):
            rest = texts.substituted(fn("TRIM", joined(*found.texts[-len(tail) :])), ".", "")
            is_half = texts.is_one_of(fn("LEFT", rest, 2), ("am", "pm"))
            tests.append(fn("OR", fn("NOT", is_half), is_cased(fn("MID", rest, 3, 1))))
        for part in layout.parts:  # As in 23:45 PM and 0:45 AM, where it means nothing.
            if part.code == "suffix" and part.pattern[0] == "[":
                is_late = part.pattern.startswith("[Pp]")
                tests.append(fn(">" if is_late else "=", fn("HOUR", date), 12 * is_late))
        yield when(all_of(tests), date)


def _merged(parts: Sequence[Part], native: re.Pattern[str] | None) -> list[Part]:
    """The parts, with one for each run of text, and for each run in a format that VALUE reads."""
    for stop in range(len(parts), 0, -1):
        format = "".join(part.text or part.code for part in parts[:stop])
        if all(part.text for part in parts[:stop]):
            return [Part("text", "", format), *_merged(parts[stop:], native)]
        if native and native.fullmatch(format):
            return [Part("native", format), *_merged(parts[stop:], native)]
    return [parts[0], *_merged(parts[1:], native)] if parts else []


def _piece(part: Part) -> Piece:
    if part.text:
        return scanning.literal(part.text)
    if part.code == "native":
        marks = re.escape(re.sub("%.", "", part.pattern))
        letters = "A-Za-z" * bool(re.search("%[bBp]", part.pattern))
        edges = part.pattern[1] not in "bB", part.pattern[-1] != "p"
        return Piece(rf"[\d{letters}{marks}]", digit_edges=edges)
    least, most = _parser.parse(part.pattern).getwidth()
    width = least if least == most else None
    if part.code == "suffix" and part.pattern.lower() == "(?:st|nd|rd|th)":
        return Piece("[A-Za-z]", 2, test=lambda t: texts.is_one_of(t, tuple(sorted(SUFFIXES))))
    if part.code in ("%p", "half", "suffix"):
        rest = part.pattern.partition("]")[2].replace("[Mm]", "m").replace("\\", "")
        forms = tuple(letter + rest for letter in "ap" if letter in part.pattern[:6])
        return Piece(
            "[AaPpMm. ]" if rest[1:] else "[AaPpMm]",
            width,
            test=lambda t: texts.is_one_of(t, forms),
        )
    if part.code in _NAMES or "A-Z" in part.pattern:
        return Piece(r"[^\W\d_]", width)
    is_unread = part.code in ("skip", "%f", "fraction")
    piece = Piece(r"\d", width, digit_edges=(True, True))
    return piece._replace(test=is_digit) if is_unread else piece


def _native(text: Expr, format: str) -> Expr:
    """VALUE reads many formats, so the date has to give the text back, but for leading zeros."""
    value, has_day = fn("VALUE", text), "%Y" in format
    shown = dates.shown(value, format, has_day)
    test = fn("=", texts.substituted(shown, "0", ""), texts.substituted(text, "0", ""))
    if isinstance(text, Input) and has_day:  # The cell may hold a real date.
        test = fn("OR", fn("ISNUMBER", text), test)
    return when(test, value)


def _date(parts: list[tuple[Part, Expr]], seen: Seen, is_old: bool) -> Expr:
    fields, shift = {part.code: text for part, text in parts}, dates.DAYS_LATER * is_old
    if digits := fields.get("unix"):
        seconds = numbers.parsed(digits)
        if "{12}" in seen.layout.parts[0].pattern:
            seconds = fn("INT", fn("/", seconds, 1000))
        days = plus(fn("/", seconds, dates.DAY), dates.SERIAL_OF_1970, shift)
        return when(_is_whole(digits), days)
    if digits := fields.get("serial"):
        days = numbers.parsed(joined(*(text for _, text in parts)))
        rounded = fn("/", fn("ROUND", times(days, dates.DAY), 0), dates.DAY)
        return when(_is_whole(digits), plus(rounded if "fraction" in fields else days, shift))
    natives = [_native(text, part.pattern) for part, text in parts if part.code == "native"]
    return plus(*natives, _day(fields, seen, is_old), _time(fields))


def _is_whole(text: Expr) -> Expr:
    return fn("=", fn("TEXT", fn("ABS", numbers.parsed(text)), "0"), fn("&", text, ""))


def _day(fields: dict[str, Expr], seen: Seen, is_old: bool) -> Expr:
    if fields.keys().isdisjoint(("%Y", "%y", "%G", "%m", "%d", *_NAMES)):
        return Const(0)
    year = fields.get("%Y") or fields.get("%G") or Const(2000)
    test: Expr = TRUE
    if not isinstance(year, Const) and (is_old or not any(p.text for p in seen.layout.parts)):
        # Other numbers have as many digits, but no year starts so.
        test = texts.is_one_of(fn("LEFT", year), ("1", "2"))
    if "%y" in fields:  # Two digits stand for a year from 1950 to 2049.
        year = plus(fn("MOD", plus(fields["%y"], 50), 100), 1950)
    year = plus(year, dates.YEARS_LATER) if is_old else year
    if "%j" in fields:
        date = fn("DATE", year, 1, fields["%j"])
        return when(all_of([test, fn("=", fn("YEAR", date), fn("--", year))]), date)
    if week := fields.get("%V"):  # A year's first week has 4 January.
        monday = dates.floored(fn("DATE", year, 1, minus(times(7, week), 3)), 7 * dates.DAY)
        date = plus(monday, fields.get("%u", 1), -1)
        return when(all_of([test, fn("=", fn("ISOWEEKNUM", date), fn("--", week))]), date)
    return when(test, fn("DATEVALUE", _readable(fields, year, seen)))


def _readable(fields: dict[str, Expr], year: Expr, seen: Seen) -> Expr:
    """The day as a text for DATEVALUE, which refuses an invalid one where DATE rolls it over."""
    month, day = fields.get("%m", Const("1")), fields.get("%d", Const("1"))
    if name := fields.get("%b") or fields.get("%B"):
        return joined(name, " ", day, ", ", year)
    if name := fields.get("month") or fields.get("weekday"):
        number = formula(lookup(op("lower", name), seen.table))
        # The engine's first week starts on 3 January 2000.
        month, day = (number, day) if "month" in fields else (month, plus(number, 2))
    if "quarter" in fields:
        month = minus(times(3, fields["quarter"]), 2)
    return joined(year, "-", month, "-", day)


def _time(fields: dict[str, Expr]) -> Expr:
    if clock := fields.get("clock"):
        fields = {"%H": fn("LEFT", clock), "%M": fn("RIGHT", clock, 2)} | fields
    half = fields.get("%p") or fields.get("half")
    hour, minute, second = fields.get("%I") or fields.get("%H"), fields.get("%M"), fields.get("%S")
    if not hour and not minute:
        return Const(0)
    limits = (hour, 13 if half else 24), (minute, 60), (second, 60)
    tests = [fn("<", numbers.parsed(text), limit) for text, limit in limits if text]
    if half and hour:
        hour = plus(fn("MOD", hour, 12), times(12, fn("=", fn("LEFT", half), "p")))
    return when(all_of(tests), fn("TIME", hour or 0, minute or 0, second or 0))
