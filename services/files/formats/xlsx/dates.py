"""Formats a spreadsheet's serial day number as a date or a time, and parses such a text back."""

import re
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache
from typing import NamedTuple

from synthmill.domains.text.operators.dates.names import ENGLISH, names
from synthmill.services.files.formats.xlsx.format_codes import Section, literal

DAY_ZERO_1900, DAY_ZERO_1904 = date(1899, 12, 30), date(1904, 1, 1)
_MARCH_1900 = 61  # Excel counts a 29 February in 1900, and other spreadsheets don't.
_SECONDS = {"d": 86_400, "h": 3600, "n": 60, "s": 1, "[h": 3600, "[m": 60, "[s": 1}
_LAST_TWO_DIGIT_YEAR = 2029  # Excel takes a typed 29 for 2029, and 30 for 1930.


class _Time(NamedTuple):
    year: int
    month: int
    day: int
    weekday: int
    seconds: int  # Since day zero.
    fraction: int  # The decimals of the seconds.


def show_date(serial: Decimal, section: Section, day_zero: date) -> str:
    """Formats a serial number. Raises OverflowError outside the years 1 to 9999."""
    fields = section.fields
    if serial < 0 and not any(field.startswith(("y", "m")) for field in fields):
        return "-" + show_date(-serial, section, day_zero)
    places, writers = _writers(section)
    ticks = int((serial * 86_400).scaleb(places).to_integral_value(ROUND_HALF_UP))
    seconds, fraction = divmod(ticks, 10**places)
    at = _Time(*_calendar(seconds // 86_400, day_zero), seconds, fraction)
    return "".join([write(at) for write in writers])


@lru_cache(1024)
def _writers(section: Section) -> tuple[int, list[Callable[[_Time], str]]]:
    """The decimal places of the seconds, and a function that gives the text of each token."""
    places, words = max(field.count("0") for field in section.fields), names()[ENGLISH]
    has_12_hours = "am/pm" in section.fields or "a/p" in section.fields

    def writer(token: str, field: str) -> Callable[[_Time], str]:
        width = len(field.strip("[]").partition(".")[0])
        text, padded = literal(token), f"{{:0{min(width, 2)}}}".format
        match _kind(field):
            case "":
                return lambda _: text
            case "a":
                halves = (token if field == "a/p" else "AM/PM").split("/")
                return lambda at: halves[at.seconds // 43_200 % 2]
            case "y":
                return lambda at: f"{at.year:04}"[-4 if width > 2 else -2 :]
            case "month":
                months = words["mon" if width == 3 else "month"]
                return lambda at: months[at.month - 1][: 1 if width == 5 else None]
            case "weekday":
                return lambda at: words["wkd" if width == 3 else "weekday"][at.weekday]
            case "m":
                return lambda at: padded(at.month)
            case "d":
                return lambda at: padded(at.day)
            case "h" if has_12_hours:
                return lambda at: padded((at.seconds // 3600 - 1) % 12 + 1)
            case "h":
                return lambda at: padded(at.seconds // 3600 % 24)
            case "n":
                return lambda at: padded(at.seconds // 60 % 60)
            case "s" if "." in field:
                return lambda at: f"{padded(at.seconds % 60)}.{at.fraction:0{places}}"
            case "s":
                return lambda at: padded(at.seconds % 60)
            case elapsed:
                return lambda at: f"{at.seconds // _SECONDS[elapsed]:0{width}}"

    return places, list(map(writer, section.tokens, section.fields))


def guess_dates(text: str, section: Section, day_zero: date, example: Decimal) -> Iterator[Decimal]:
    """Yields the serial number that a text stands for, unless its year or century is ambiguous.

    `example` is another value of the same column. The caller checks the guess by formatting it.
    """
    kinds = [_kind(field) for field in section.fields if field]
    if len(set(kinds)) < len(kinds) or not (found := _pattern(section).fullmatch(text)):
        return
    parts = dict(zip(kinds, found.groups(), strict=True))
    seconds = Decimal(sum(Decimal(parts[k]) * _SECONDS[k] for k in parts if k in _SECONDS))
    if "a" in parts and "h" in parts:
        seconds += 43_200 * ((parts["a"][0] in "Pp") - (int(parts["h"]) == 12))
    if "y" in parts:
        if (first := _first_of_month(parts, day_zero, example)) is None:
            return
        seconds += 86_400 * (first - ("d" in parts))
        if seconds < 86_400 * _MARCH_1900 * (day_zero == DAY_ZERO_1900):
            return
    elif {"m", "month", "weekday"} & set(parts) or ("d" in parts and example > 31):
        return
    elif "d" in parts and day_zero == DAY_ZERO_1904:
        seconds -= 86_400
    if seconds >= 0:
        yield seconds / 86_400


@lru_cache(256)
def _kind(field: str) -> str:
    if field.startswith(("mmm", "ddd")):
        return "month" if field[0] == "m" else "weekday"
    return field[: 1 + field.startswith("[")]


def _calendar(days: int, day_zero: date) -> tuple[int, int, int, int]:
    """The year, month, day and weekday. Excel shows day 0 as 0 January 1900."""
    at = day_zero + timedelta(days)
    if day_zero == DAY_ZERO_1900 and 0 <= days < _MARCH_1900:
        return 1900, 1 + (days > 31), days - 31 * (days > 31), at.weekday()
    return at.year, at.month, at.day, at.weekday()


@lru_cache(256)
def _pattern(section: Section) -> re.Pattern[str]:
    def part(token: str, field: str) -> str:
        kind = _kind(field)
        if not kind:
            return re.escape(literal(token))
        if kind in ("a", "month", "weekday"):
            return "([A-Za-z]+)"
        if kind == "y":
            return r"(\d{4})" if len(field) > 2 else r"(\d\d)"
        return r"(\d{1,9})" if kind[0] == "[" else r"(\d\d?\.\d+)" if "." in field else r"(\d\d?)"

    return re.compile("".join(map(part, section.tokens, section.fields)), re.ASCII)


def _first_of_month(parts: dict[str, str], day_zero: date, example: Decimal) -> int | None:
    """Returns the serial number of the first day of the month, or None if it is unclear.

    A two-digit year is accepted only if Excel's rule and the example agree on its century.
    """
    year, words = int(parts["y"]), names()[ENGLISH]
    if len(parts["y"]) == 2:
        year = _LAST_TWO_DIGIT_YEAR - (_LAST_TWO_DIGIT_YEAR - year) % 100
        if abs(year - day_zero.year - float(example) / 365.25) >= 50:
            return None
    months = [*words["mon"], *words["month"]]
    try:
        month = (
            months.index(parts["month"]) % 12 + 1 if "month" in parts else int(parts.get("m", 1))
        )
        return (date(year, month, 1) - day_zero).days
    except ValueError:
        return None
