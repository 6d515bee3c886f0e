"""Finds and parses the dates and times in a text, in the forms that people write."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta

from synthmill.domains.text.operators.caches import cached
from synthmill.domains.text.operators.dates.moment import EPOCH, Moment
from synthmill.domains.text.operators.dates.names import (
    WORD,
    month_numbers,
    spelling,
    weekday_numbers,
)
from synthmill.domains.text.operators.graphemes import ascii_digits

LEAP_YEAR = 2000
LAST_SHORT_YEAR = 49  # 49 is 2049, and 50 is 1950.
YEARS = range(1000, 3000)
# No year here starts with a month's number, so eight digits can be read in only one way.
COMPACT_YEARS = range(1600, 2400)

# Month names are first replaced by these characters, so that one pattern serves all languages.
JANUARY = 0xF0001
_NAME = f"[{chr(JANUARY)}-{chr(JANUARY + 11)}]"
_GAP = r"\.?[\s,/_-]{0,3}(?:(?:of|de|del|the)\s)?(?:d['’])?"
_DAY = r"\d\d?(?:st|nd|rd|th|er|[º°o](?!\w))?"
_YEAR = r"(?:\d{4}|['’]?\d\d(?![:\d]|\s?[ap]\.?m\b))"
# The day can't be a month's number.
DAY_OF_YEAR = re.compile(r"\d{4}(?:-\d{3}|\s(?:\d{3}|1[3-9]|[2-9]\d))")
_TWICE_A_MARK = "|".join(
    rf"{mark}\d\d?{mark}" for mark in ("-", "/", r"\.", "_", r"\.\s", r"\s-\s", r"\s/\s")
)
_DATES = (
    r"\d{4}(?:[-/._]{1,2}\s?|\s)\d\d?(?:[-/._]{1,2}\s?|\s)\d\d?(?!:\d\d(?!:))",
    r"\d{4}\s?[年년]\s?\d\d?\s?[月월](?:\s?\d\d?\s?[日일])?",
    rf"\d{{4}}{_GAP}{_NAME}(?:{_GAP}{_DAY})?",
    rf"{_DAY}{_GAP}{_NAME}(?:{_GAP}{_YEAR})?",
    rf"{_NAME}{_GAP}(?:\d{{4}}|{_DAY}(?!\d)(?:{_GAP}{_YEAR}|(?!\s(?:de\s)?{_NAME}{_GAP}\d{{4}})))",
    rf"\d\d?(?:{_TWICE_A_MARK})(?:\d{{4}}|\d\d)(?!\.\d)",
    r"\d\d?\s\d\d?\s\d{4}",
    r"\d{4}[-\s]?w\d\d?(?:-[1-7])?|\d{4}[-\s]?q[1-4]|(?<!\w)q[1-4][-/\s]?\d{4}",
    rf"^{DAY_OF_YEAR.pattern}$",
    r"\d{8}(?=(?:\d{4}|\d{6})?(?!\d))",
    r"\d{4}[-/]\d\d?(?![-/]\d)|\d\d?[-/]\d{4}",
)
_HALF = r"\s?[ap]\.?\s?m\b\.?|[ap]\b"
_CLOCK = rf"\d\d?[:h]\d\d(?::\d\d(?:[.,]\d+)?)?(?!\d)(?:{_HALF})?|\d\d?(?:\.\d\d)?(?:{_HALF})"
_CLOCK_AFTER_DATE = rf"{_CLOCK}|\d\d?(?:[-._]\d\d){{2}}|\d\d?\.\d\d|\d{{6}}|\d{{4}}"
_LINK = r"t|[\s,_:@|-]{0,3}(?:(?:at|on|a|um|om|as|alle|a las|kl\.?)\s)?"
# The groups are: a date, the time after it and a year after that; a time and the date after it; and
# a time alone.
FORMS = re.compile(
    rf"(?<!\d)(?<!\d\.)(?:({'|'.join(_DATES)})(?:(?:{_LINK})({_CLOCK_AFTER_DATE})"
    r"(?:\s(?:[a-z]{3,4}\s|[-+]\d{4}\s)?(\d{4}))?)?"
    rf"|({_CLOCK})(?:{_LINK})({'|'.join(_DATES)})|({_CLOCK}))(?!\d)"
)
DATE_ALONE = re.compile(rf"{_NAME}\.?|\d{{4}}|\d{{6}}|\d\d?[-/]\d\d?|\d\d?\.\d\d?\.")
PARTS = re.compile(rf"\d+|{_NAME}")


@cached(1024)
def moments(text: str, style: str, language: str) -> tuple[Moment | None, ...]:
    """Parses whatever looks like a date or a time, from left to right. None is an invalid one."""
    marked = _marked(text, language)
    if style in BARE_STYLES:
        pattern, read = BARE_STYLES[style]
        return tuple(_valid(read, *found.groups()) for found in pattern.finditer(marked))
    if (weekday := weekday_numbers(language).get(marked.rstrip("."))) is not None:
        return (Moment(datetime.fromisocalendar(LEAP_YEAR, 1, weekday + 1), "w"),)
    if DATE_ALONE.fullmatch(marked):
        return (_valid(_date, marked, style),)
    return tuple(_valid(_moment, found, style) for found in FORMS.finditer(marked))


@cached(256)
def _marked(text: str, language: str) -> str:
    """A search reads each text in every style, and this step is the same for all of them."""
    return WORD.sub(lambda word: marked_word(word[0], language), ascii_digits(text)).strip()


def marked_word(word: str, language: str) -> str:
    """A word as the patterns here expect it: in small letters, or as its month's character."""
    numbers, word = month_numbers(language), spelling(word)
    return chr(JANUARY - 1 + numbers[word]) if word in numbers else word


def _valid(read: Callable[..., Moment], *args: object) -> Moment | None:
    try:
        return read(*args)
    except ValueError:
        return None


def _moment(found: re.Match[str], order: str) -> Moment:
    first_date, late_clock, year, early_clock, last_date, lone_clock = found.groups()
    if lone_clock:
        return _clock(lone_clock)
    day, clock = _date(first_date or last_date, order, year), early_clock or late_clock
    # Digits with no colon may not be a time at all, so if they are invalid the date still stands.
    time = clock and (_clock(clock) if ":" in clock else _valid(_clock, clock))
    if not time:
        return day
    return Moment(datetime.combine(day.at, time.at.time()), day.known + time.known, time.fraction)


def _date(text: str, order: str, late_year: str | None = None) -> Moment:
    numbers = PARTS.findall(text)
    if "w" in text:
        year, week, day = map(int, [*numbers, "1"][:3])
        return Moment(datetime.fromisocalendar(year, week, day), "ymd")
    if "q" in text:
        quarter, year = sorted(map(int, numbers))
        return Moment(datetime(year, 3 * quarter - 2, 1), "ymd")
    if DAY_OF_YEAR.fullmatch(text):
        return _day_of_year(*numbers)
    parts = roles_of(numbers, order)
    if late_year:
        parts.setdefault("y", late_year)
    year = _year(parts["y"]) if "y" in parts else LEAP_YEAR
    at = datetime(year, _month(parts.get("m", "1")), int(parts.get("d", 1)))
    return Moment(at, "".join(unit for unit in "ymd" if unit in parts))


def roles_of(parts: list[str], order: str) -> dict[str, str]:
    """Assigns the parts to year, month and day. `order` settles what their form leaves open."""
    if len(parts[0]) > 4:
        parts = uncompact(parts[0])
    roles = {"y" if p.isdecimal() else "m": p for p in parts if len(p) == 4 or not p.isdecimal()}
    if order[0] == "y" and len(parts) == 3 and len(parts[2]) == 4 and "m" not in roles:
        raise ValueError("the year is not first")
    units = [
        unit
        for unit in ("ymd" if len(parts[0]) == 4 and order != "ydm" else order)
        if unit not in roles
    ]
    rest = [part for part in parts if part.isdecimal() and len(part) != 4]
    if len(parts) == 2:
        units = ["m"] if "y" in roles else [unit for unit in units if unit != "y"]
    return roles | dict(zip(units, rest, strict=False))


def uncompact(digits: str) -> list[str]:
    """Splits a date that has no separators, such as `20240131`, into its three parts."""
    if len(digits) == 6:
        return [digits[:2], digits[2:4], digits[4:]]
    if int(digits[:4]) in COMPACT_YEARS and int(digits[4:6]) <= 12:
        return [digits[:4], digits[4:6], digits[6:]]
    if int(digits[4:]) in COMPACT_YEARS:
        return [digits[:2], digits[2:4], digits[4:]]
    raise ValueError("no year")


def _year(digits: str) -> int:
    year = int(digits)
    if len(digits) == 2:
        return year + (2000 if year <= LAST_SHORT_YEAR else 1900)
    if year not in YEARS:
        raise ValueError("no year")
    return year


def _month(text: str) -> int:
    return int(text) if text.isdecimal() else ord(text) - JANUARY + 1


def _clock(text: str) -> Moment:
    parts = PARTS.findall(text)
    if len(digits := parts[0]) > 2:
        digits = digits.zfill(len(digits) + len(digits) % 2)
        parts = [digits[at : at + 2] for at in range(0, len(digits), 2)]
    hour, minute, second = map(int, [*parts, "0", "0"][:3])
    if "a" in text or "p" in text:
        if hour > 12 and "a" in text:
            raise ValueError("not in the morning")
        hour = hour if hour > 12 else hour % 12 + 12 * ("p" in text)
    return Moment(datetime(LEAP_YEAR, 1, 1, hour, minute, second), "HMS", "".join(parts[3:]))


def _minutes(minute: str, second: str) -> Moment:
    return Moment(datetime(LEAP_YEAR, 1, 1, 0, int(minute), int(second)), "MS")


def _day_of_year(year: str, day: str) -> Moment:
    at = datetime(_year(year), 1, 1) + timedelta(int(day) - 1)
    if at.year != int(year):
        raise ValueError("not in this year")
    return Moment(at, "ymd")


def _month_and_year(month: str, year: str | None) -> Moment:
    at = datetime(_year(year) if year else LEAP_YEAR, _month(month), 1)
    return Moment(at, "ym" if year else "m")


def _unix(seconds: str, thousandths: str | None, fraction: str | None) -> Moment:
    at = EPOCH + timedelta(seconds=int(seconds))
    return Moment(at, "ymdHMS", thousandths or fraction or "")


def _serial(days: str, fraction: str | None) -> Moment:
    """Reads a spreadsheet's serial date, which counts days."""
    seconds = (int(fraction) * 2 * 86400 // 10 ** len(fraction) + 1) // 2 if fraction else 0
    return Moment(datetime(1899, 12, 30) + timedelta(int(days), seconds), "ymdHMS")


ORDERS = "mdy", "dmy", "ymd", "ydm"
# These forms look like other data, so they are only read by a program that names their style.
BARE_STYLES: dict[str, tuple[re.Pattern[str], Callable[..., Moment]]] = {
    "hm": (re.compile(rf"^(\d\d?(?:[:.h]?\d\d){{0,2}}(?:{_HALF})?)(?:\s?(?:h|hrs|uhr))?$"), _clock),
    "ms": (re.compile(r"^(\d\d?):(\d\d)$"), _minutes),
    "my": (
        re.compile(rf"^(\d\d?|{_NAME})(?:\.?\s?[-/]?\s?['’]?(\d\d|\d{{4}}))?$"),
        _month_and_year,
    ),
    "yd": (re.compile(r"^(\d{4})(?:[-/\s]|(?=\d{3}))(\d{1,3})$"), _day_of_year),
    "unix": (re.compile(r"(?<![\d.])([1-9]\d{9}|^[1-9]\d{8}$)(?:(\d{3})|\.(\d+))?(?!\d)"), _unix),
    "serial": (re.compile(r"^(\d{5})(?:\.(\d{1,20}))?$"), _serial),
}
