"""Rounding and writing dates."""

from datetime import datetime, timedelta
from itertools import groupby

from synthmill.domains.text.lowering.operations import NULL, choose, concat, lookup, op
from synthmill.domains.text.lowering.rules.date_reading import Date, Suits, date_in
from synthmill.domains.text.lowering.state import Lowering, Rule
from synthmill.domains.text.operators.dates.fields import Field, parse
from synthmill.domains.text.operators.dates.moment import EPOCH, Moment, duration
from synthmill.domains.text.operators.dates.names import ENGLISH, names
from synthmill.domains.text.operators.dates.rounding import MONTHS, has_step
from synthmill.domains.text.operators.numbers.ordinals import ordinal_suffix
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.expression import Call, Const, Expr

_CODES = {
    "YYYY": "%Y",
    "YY": "%y",
    "GGGG": "%G",
    "Q": "%q",
    "WW": "%V",
    "JJJ": "%j",
    "E": "%u",
    "MM": "%m",
    "DD": "%d",
    "HH": "%H",
    "hh": "%I",
    "mm": "%M",
    "ss": "%S",
    "AM": "%p",
    "M": "%-m",
    "D": "%-d",
    "H": "%-H",
    "h": "%-I",
    "m": "%-M",
    "s": "%-S",
    "unix": "%s",
    "ffffff": "%f",
}
_ENGLISH_NAMES = {"month": "%B", "mon": "%b", "weekday": "%A", "wkd": "%a"}
_IN_A_FORMAT = set("-/.:, T")  # Other text is concatenated, so that no target has to escape it.
_DAY, _WEEK = timedelta(1), timedelta(7)


def _seconds(length: timedelta) -> int:
    return length // timedelta(seconds=1)


def _later(date: Expr, by: timedelta) -> Expr:
    return op("add_time", date, _seconds(by), "second") if by else date


def _floor(date: Expr, step: timedelta, start: timedelta = timedelta()) -> Expr:
    """The start of the step that a date falls in. The engine counts steps from the year 1."""
    shift = (start + (datetime.min - EPOCH) * (step != _WEEK)) % step
    return _later(op("floor_time", _later(date, -shift), _seconds(step)), shift)


def _date(lower: Lowering, call: Call, suits: Suits, step: timedelta) -> Date:
    # Where the steps don't fill a day, the result depends on the date that a lone time is given.
    if _DAY % step and step != _WEEK:
        lower.approximate(call)
    return date_in(lower, call.args[0], lambda k: has_step(Moment(EPOCH, k), step) and suits(k))


def _round_date(lower: Lowering, call: Call, suits: Suits) -> Date:
    name, mode = lower.constants(call)
    if name in MONTHS and mode in ("down", "up"):
        date = date_in(lower, call.args[0], lambda known: known.startswith("ym") and suits("ymd"))
        first = op("floor_month", date.value, MONTHS[name])
        last = _later(op("add_time", first, MONTHS[name], "month"), -_DAY)
        return Date(first if mode == "down" else last, False)
    if not (step := duration(name)) or mode not in ("down", "nearest", "up"):
        raise CannotExport("an argument of `round_date` is invalid")
    value, has_fraction = _date(lower, call, suits, step)
    if mode == "up" and has_fraction:
        value = op("add_time", _later(value, step), -1, "microsecond")
    elif mode == "up":
        value = _later(value, step - timedelta(seconds=1))
    elif mode == "nearest":
        value = _later(value, timedelta(seconds=_seconds(step) // 2))
    return Date(_floor(value, step), False)


def _format_date(lower: Lowering, call: Call) -> Expr:
    pattern, language = lower.constants(call)
    date = date_in(lower, call.args[0], _suiting(call, pattern, language))
    return _written(date.value, pattern, language)


def _date_range(lower: Lowering, call: Call) -> Expr:
    *lengths, pattern, separator = lower.constants(call)
    step, start, length = map(duration, lengths)
    if not step or start is None or length is None:
        raise CannotExport("an argument of `date_range` is invalid")
    first = _floor(_date(lower, call, _suiting(call, pattern, ENGLISH), step).value, step, start)
    low, high = (_written(end, pattern, ENGLISH) for end in (first, _later(first, length)))
    return concat(low, separator, high)


def _suiting(call: Call, pattern: str, language: str) -> Suits:
    if not (parsed := parse(pattern)) or not parsed[0] or language not in names():
        raise CannotExport(f"an argument of `{call.operator}` is invalid")
    return lambda known: all(field.suits(known) for _, field in parsed[0])


def _written(date: Expr, pattern: str, language: str) -> Expr:
    steps, rest = parse(pattern) or ([], "")
    parts: list[str | Expr] = []  # A text here is a part of a format.
    for text, field in steps:
        parts += [
            text if set(text) <= _IN_A_FORMAT else Const(text),
            *_field(date, field, language),
        ]
    pieces: list[Expr | str] = []
    for is_format, run in groupby(parts, lambda part: isinstance(part, str)):
        some = list(run)
        format = "".join(map(str, some)) if is_format else ""
        pieces += [op("format_date", date, format)] if "%" in format else some
    return NULL if date == NULL else concat(*pieces, rest)


def _field(date: Expr, field: Field, language: str) -> list[str | Expr]:
    def shown(code: str) -> Expr:
        return op("format_date", date, code)

    def number(code: str) -> Expr:
        return op("parse_number", shown(code), 3, 0)

    name = field.name
    if name in _CODES:
        return [_CODES[name]]
    if field.unit in ("month", "weekday"):
        code = _ENGLISH_NAMES[name.lower().split()[0].rstrip(".")]
        if language == ENGLISH:
            case = "lower" if name.islower() else "upper" if name.isupper() else None
            return [op(case, shown(code)) if case else code]
        # The year 2024 starts on a Monday.
        key, count = ("%u", 7) if field.unit == "weekday" else ("%m", 12)
        days = [datetime(2024, *((1, n) if count == 7 else (n, 1))) for n in range(1, count + 1)]
        table = [(day.strftime(key), field.write(Moment(day, "ymd"), language)) for day in days]
        return [lookup(shown(key), table)]
    if field.unit == "half":
        halves = (field.write(Moment(EPOCH.replace(hour=h), "H"), language) for h in (0, 12))
        morning, afternoon = map(Const, halves)
        is_morning = op("equals", shown("%p"), "AM")
        return [
            op("lower", shown("%p")) if name == "am" else choose(is_morning, morning, afternoon)
        ]
    if field.unit == "fraction":
        return [op("slice", shown("%f"), 0, len(name))]
    if name == "Dth":
        table = [
            (str(day), ordinal_suffix(day)) for day in range(32) if ordinal_suffix(day) != "th"
        ]
        return ["%-d", lookup(shown("%-d"), table, "th")]
    if name in ("W", "J"):
        return [op("format_number", number("%V" if name == "W" else "%j"), 0, False)]
    # A spreadsheet's weeks start on Sunday, and its first week has 1 January.
    days_in = op("subtract", op("add", number("%j"), 12), op("modulo", number("%u"), 7))
    week = op("format_number", op("floor", op("divide", days_in, 7, 2)), 0, False)
    return [op("pad", week, 2, "0") if name == "UU" else week]


RULES: dict[str, Rule] = {
    "round_date": _round_date,
    "format_date": _format_date,
    "date_range": _date_range,
}
