"""Arithmetic on dates and the writing of them. A date is a number of days, as in a cell.

Two kinds of date carry a note. `TIME` has no day, and only its time may be written. `SHIFTED` is
`YEARS_LATER` than the true date, which may be before Excel's calendar starts.
"""

import re
from collections.abc import Callable
from datetime import datetime
from decimal import Decimal
from itertools import groupby

from synthmill.domains.text.export.excel.formulas import fn, joined, minus, plus, times
from synthmill.domains.text.lowering.operations import all_of, unguarded, when
from synthmill.domains.text.operators.dates.arithmetic import SECONDS
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.expression import Call, Const, Expr

DAY, SERIAL_OF_1970 = 86400, 25569
TIME, SHIFTED = "time", "shifted"
YEARS_LATER, DAYS_LATER = 2000, 730485  # The calendar repeats every 400 years.
_SERIAL_OF_A_MONDAY = 2
# Before this day, Excel has a leap day that never was.
_FIRST_DAY, _FIRST_SERIAL = datetime(1900, 3, 1), 61
_NUDGE = Decimal("1E-7")  # In days, so under a hundredth of a second.
_CODES = {"%Y": "yyyy", "%y": "yy", "%m": "mm", "%-m": "m", "%d": "dd", "%-d": "d"}
_CODES |= {"%B": "mmmm", "%b": "mmm", "%A": "dddd", "%a": "ddd", "%p": "AM/PM", "T": r"\T"}
_CODES |= {"%H": "hh", "%-H": "h", "%I": "hh", "%-I": "h"}
_CODES |= {"%M": "mm", "%-M": "m", "%S": "ss", "%-S": "s"}
_NUMBERS: dict[str, Callable[[Expr], Expr]] = {
    "Y": lambda date: fn("YEAR", date),
    "m": lambda date: fn("MONTH", date),
    "d": lambda date: fn("DAY", date),
    "H": lambda date: fn("HOUR", date),
    "I": lambda date: plus(fn("MOD", minus(fn("HOUR", date), 1), 12), 1),
    "M": lambda date: fn("MINUTE", date),
    "q": lambda date: fn("CEILING.MATH", fn("/", fn("MONTH", date), 3)),
    "u": lambda date: fn("WEEKDAY", date, 2),
    "V": lambda date: fn("ISOWEEKNUM", date),
    "G": lambda date: fn("YEAR", plus(_floor(date, 7, _SERIAL_OF_A_MONDAY), 3)),
    "j": lambda date: minus(fn("INT", date), fn("DATE", fn("YEAR", date), 1, 0)),
    "s": lambda date: _seconds(minus(date, SERIAL_OF_1970)),
}
_WIDTHS = {"q": 1, "u": 1, "s": 1, "Y": 4, "G": 4, "j": 3}
_SHIFTS = {"%Y": YEARS_LATER, "%G": YEARS_LATER, "%s": DAYS_LATER * DAY}


def _kind(date: Expr) -> tuple[Expr, str | None]:
    """The date without its note, and that note."""
    guard, value = unguarded(date)
    match value:
        case Call("noted", (bare, Const(kind))):
            return when(guard, bare), kind
    return date, None


def noted(date: Expr, kind: str | None) -> Expr:
    return fn("noted", date, kind) if kind else date


def _seconds(date: Expr) -> Expr:
    """Whole seconds add up exactly, unlike fractions of a day."""
    guard, value = unguarded(date)
    match value:
        case Call("/", (seconds, Const(86400))):
            return when(guard, seconds)
    return fn("ROUND", times(date, DAY), 0)


def later(date: Expr, count: int, unit: str) -> Expr:
    date, kind = _kind(date)
    if unit == "microsecond":
        raise CannotExport("it keeps no fractions of a second for `round_date`")
    if unit == "month":
        return shifted(noted(date, kind), Const(count), unit)
    if kind == TIME:  # Excel can't write a negative time.
        count %= DAY
    if count % DAY == 0:
        return noted(plus(date, count // DAY), kind)
    return noted(fn("/", plus(_seconds(date), count), DAY), kind)


def constant(iso: str) -> Expr:
    at = datetime.fromisoformat(iso)
    is_old = at < _FIRST_DAY
    day = fn("DATE", at.year + YEARS_LATER * is_old, at.month, at.day)
    time = fn("TIME", at.hour, at.minute, at.second) if ":" in iso else 0
    return noted(plus(day, time), SHIFTED if is_old else None)


def shifted(date: Expr, count: Expr, unit: str, keeps_time: bool = True) -> Expr:
    """By a whole number that may depend on the row."""
    date, kind = _kind(date)
    if unit in ("month", "workday"):
        moved = fn("EDATE" if unit == "month" else "WORKDAY", date, count)
        moved = plus(moved, fn("MOD", date, 1)) if keeps_time else moved
    elif unit == "day":
        moved = plus(date, count)
    else:
        seconds = plus(_seconds(date), times(count, SECONDS[unit]))
        moved = fn("/", fn("MOD", seconds, DAY) if kind == TIME else seconds, DAY)
    is_safe = kind or isinstance(count, Const)
    return noted(moved if is_safe else when(all_of([fn(">=", moved, _FIRST_SERIAL)]), moved), kind)


def with_time(day: Expr, time: Expr) -> Expr:
    day, kind = _kind(day)
    return noted(plus(day, fn("MOD", _kind(time)[0], 1)), kind)


def aligned(a: Expr, b: Expr) -> list[Expr]:
    """Two dates without their notes, in the same calendar."""
    both = [_kind(a), _kind(b)]
    is_shifted = any(kind == SHIFTED for _, kind in both)
    return [plus(d, DAYS_LATER) if is_shifted and kind != SHIFTED else d for d, kind in both]


def days_between(start: Expr, stop: Expr) -> Expr:
    first, last = (fn("INT", date) for date in aligned(start, stop))
    return minus(last, first)


def seconds_between(start: Expr, stop: Expr) -> Expr:
    first, last = map(_seconds, aligned(start, stop))
    return minus(last, first)


def number(date: Expr, format: str) -> Expr:
    date, kind = _kind(date)
    years = YEARS_LATER * (kind == SHIFTED and "%Y" in format)
    if format == "%Y%m%d":
        return minus(fn("VALUE", fn("TEXT", date, "yyyymmdd")), years * 10_000)
    return minus(_NUMBERS[format[1]](date), years)


def _floor(number: Expr, step: int, start: int) -> Expr:
    start %= step
    return fn("INT", number) if step == 1 else plus(fn("FLOOR", minus(number, start), step), start)


def floored(date: Expr, step: int) -> Expr:
    date, kind = _kind(date)
    if kind == TIME and DAY % step:
        raise CannotExport("`round_date` has steps that don't fill a day, and a time with no date")
    epoch = SERIAL_OF_1970 + DAYS_LATER * (kind == SHIFTED)
    start = _SERIAL_OF_A_MONDAY if step == 7 * DAY else epoch
    if step % DAY == 0:
        return noted(_floor(date, step // DAY, start), kind)
    return noted(fn("/", _floor(_seconds(date), step, start * DAY), DAY), kind)


def month_start(date: Expr, months: int) -> Expr:
    date, kind = _kind(date)
    if months == 1:
        return noted(plus(fn("EOMONTH", date, -1), 1), kind)
    return noted(fn("DATE", fn("YEAR", date), _floor(fn("MONTH", date), months, 1), 1), kind)


def shown(date: Expr, format: str, has_day: bool) -> Expr:
    """The date as TEXT writes it, in a format that has only the fields that TEXT knows."""
    if has_day and re.search("%-?[HIMSp]", format):
        # From 1967 to 1972, LibreOffice would write many times a second early.
        date = plus(date, Const(_NUDGE))
    return fn("TEXT", date, re.sub(r"%-?.|T", lambda found: _CODES[found[0]], format))


def _stands_alone(tokens: list[str], place: int) -> bool:
    """Whether a field can't be written by the same TEXT as its neighbours."""
    token = tokens[place]
    if token not in _CODES:
        return token[0] == "%"
    before, after = (
        [t[-1] for t in ts if t[0] == "%"] for ts in (tokens[:place], tokens[place + 1 :])
    )
    previous, following = before[-1:] or [""], after[:1] or [""]
    has_half, letters = "%p" in tokens, {*before, *after}
    # `mm` is minutes after hours or before seconds, and `h` counts to twelve beside `AM/PM`.
    match token[-1]:
        case "M":
            is_wrong = previous[0] not in ("H", "I") and following != ["S"]
        case "m":
            is_wrong = previous[0] in ("H", "I", "S") or following == ["S"]
        case "I":
            is_wrong = not has_half or "H" in letters
        case "p":
            is_wrong = "H" in letters
        case _:
            is_wrong = False
    return is_wrong or (place > 0 and _CODES.get(tokens[place - 1], " ")[-1] == _CODES[token][0])


def written(date: Expr, format: str) -> Expr:
    (bare, kind), tokens = _kind(date), re.findall(r"%-?.|.", format)
    if "%f" in tokens:
        raise CannotExport("it keeps no fractions of a second for `format_date`")
    shifts = _SHIFTS if kind == SHIFTED else {}
    are_alone = [token in shifts or _stands_alone(tokens, n) for n, token in enumerate(tokens)]
    if not any(are_alone):
        # LibreOffice drops a space at the start of a format.
        spaces = " " * (len(format) - len(format.lstrip(" ")))
        return joined(spaces, shown(bare, format.lstrip(" "), kind != TIME))
    pieces: list[Expr | str] = []
    for is_alone, pairs in groupby(zip(are_alone, tokens, strict=True), lambda pair: pair[0]):
        run = [token for _, token in pairs]
        if is_alone:
            pieces += [_field(bare, token, shifts.get(token, 0), kind != TIME) for token in run]
        else:  # Its fields may have relied on a neighbour that now stands alone.
            pieces.append(written(date, own) if "%" in (own := "".join(run)) else own)
    return joined(*pieces)


def _field(date: Expr, token: str, shift: int, has_day: bool) -> Expr:
    if token[-1] not in _NUMBERS:
        return shown(date, token, has_day)
    width = 1 if "-" in token else _WIDTHS.get(token[-1], 2)
    return fn("TEXT", minus(_NUMBERS[token[-1]](date), shift), "0" * width)
