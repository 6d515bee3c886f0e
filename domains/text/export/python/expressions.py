"""The operations that are one expression in Python."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta

from synthmill.domains.text.export.python.syntax import Code, constant
from synthmill.domains.text.lowering.regexes import Named, respelled, whole
from synthmill.search.export.python import escaped, raw_string

TEMPLATES = {
    "replace": "{0:atom}.replace({1}, {2})",
    "translate": "{0:atom}.translate({1})",
    "lower": "{0:atom}.lower()",
    "upper": "{0:atom}.upper()",
    "title": "{0:atom}.title()",
    "capitalize": "{0:atom}.capitalize()",
    "trim": "{0:atom}.strip()",
    "trim_end": "{0:atom}.rstrip({1})",
    "squeeze": '" ".join({0:atom}.split())',
    "pad": "{0:atom}.rjust({1}, {2})",
    "pad_end": "{0:atom}.ljust({1}, {2})",
    "remove_prefix": "{0:atom}.removeprefix({1})",
    "remove_suffix": "{0:atom}.removesuffix({1})",
    "cover": "{1} * len({0})",
    "backwards": "{0:atom}[::-1]",
    "normalize": "unicodedata.normalize({1}, {0})",
    "length": "len({0})",
    "count": "{0:atom}.count({1})",
    "split": "{0:atom}.split({1})",
    "reverse": "{0:atom}[::-1]",
    "sort": "sorted({0}, key=lambda text: (text.casefold(), text))",
    "unique": "list(dict.fromkeys({0}))",
    "size": "len({0})",
    "join": "{1:atom}.join({0})",
    "contains": "{1:sum} in {0:sum}",
    "starts_with": "{0:atom}.startswith({1})",
    "ends_with": "{0:atom}.endswith({1})",
    "equals": "{0:sum} == {1:sum}",
    "at_least": "{0:sum} >= {1:sum}",
    "at_most": "{0:sum} <= {1:sum}",
    "parse_number": "Decimal({0})",
    "as_number": "Decimal({0})",
    "ratio": "round({0:product} / {1:sign}, 12)",
    "significant": "Context({1}, ROUND_HALF_UP).plus({0})",
    "with_time": "datetime.combine({0}, {1:atom}.timetz())",
    "days_between": "({1:atom}.date() - {0:atom}.date()).days",
    "seconds_between": "({1:sum} - {0:product}) // timedelta(seconds=1)",
    "add": "{0:sum} + {1:product}",
    "subtract": "{0:sum} - {1:product}",
    "multiply": "{0:product} * {1:sign}",
    "divide": "{0:product} / {1:sign}",
    "modulo": "{0:product} % {1:sign}",
    "abs": "abs({0})",
    "floor": "{0:atom}.to_integral_value(ROUND_FLOOR)",
    "ceil": "{0:atom}.to_integral_value(ROUND_CEILING)",
    "trunc": "{0:atom}.to_integral_value(ROUND_DOWN)",
    "unescape": "unescape({0})",
    "from_unix": "datetime.fromtimestamp(float({0}), UTC)",
}
NEGATIONS = {
    "contains": "{1:sum} not in {0:sum}",
    "equals": "{0:sum} != {1:sum}",
    "at_least": "{0:sum} < {1:sum}",
    "at_most": "{0:sum} > {1:sum}",
}
STRPTIME = "datetime.strptime({0}, {1}).replace(tzinfo=UTC)"
# These repeat their first argument, or put it in an f-string.
TAKE_A_NAME = (
    "last_century",
    "floor_time",
    "floor_month",
    "add_time",
    "format_date",
)
# The fields that strftime lacks, or has only on some systems. The date takes the place of `@`.
_FIELDS = {
    "%-m": "@.month",
    "%-d": "@.day",
    "%-H": "@.hour",
    "%-I": "@.hour % 12 or 12",
    "%-M": "@.minute",
    "%-S": "@.second",
    "%q": "(@.month + 2) // 3",
    "%s": "int(@.timestamp() // 1)",
}
_NUMBERS = {"%Y": "{0:atom}.year", "%m": "{0:atom}.month", "%d": "{0:atom}.day"}
_NUMBERS |= {"%u": "{0:atom}.isoweekday()", "%Y%m%d": 'int({0:atom}.strftime("%Y%m%d"))'}
_LONGEST_INLINE_PATTERN = 24
_BACKSLASH = "\\"
_UNITS = {"weeks": 604800, "days": 86400, "hours": 3600, "minutes": 60, "seconds": 1}
HELPERS = {
    "unescape": '''
def unescape(text: str) -> str:
    """Unlike html.unescape, this leaves whatever isn't a whole entity as it is."""

    def character(entity: re.Match[str]) -> str:
        name, decimal, hexadecimal = entity.groups()
        names = name2codepoint | {"apos": 39}
        code = names.get(name, 0) if name else int(decimal or hexadecimal, 10 if decimal else 16)
        is_valid = 0 < code < 0xD800 or 0xE000 <= code < 0xFDD0 or 0xFDF0 <= code <= 0x10FFFF
        return chr(code) if is_valid else entity[0]

    return re.sub(r"&(?:(\\w+)|#([0-9]{1,7})|#[xX]([0-9A-Fa-f]{1,6}));", character, text)
''',
}


def pattern(source: str) -> str:
    return raw_string(respelled(source, r"\Z"))


def is_worth_a_name(source: str) -> bool:
    """Such a pattern is compiled once. The guard on the alphabet is short, but says too little."""
    is_alphabet = isinstance(source, Named) and source.noun == "plain_text"
    return is_alphabet or len(pattern(whole(source) or source)) > _LONGEST_INLINE_PATTERN


def pattern_name(source: str) -> str:
    return source.noun.upper() if isinstance(source, Named) else "PATTERN"


def search(text: Code, source: str, define: Callable[[str, str], str] | None) -> Code:
    """`define` takes a name and a constant's code, and gives the name that the constant got."""
    inner = whole(source)
    method, code = ("search", pattern(source)) if inner is None else ("fullmatch", pattern(inner))
    if not define:
        return Code(f"re.{method}({code}, {text})")
    return Code(f"{define(pattern_name(source), f're.compile({code})')}.{method}({text})")


def length_of(seconds: int) -> str:
    unit = next(unit for unit, size in _UNITS.items() if seconds % size == 0)
    return f"timedelta({unit}={seconds // _UNITS[unit]})"


def _sliced(text: Code, start: int, stop: int | None) -> str:
    return f"{text:atom}[{start or ''}:{'' if stop is None else stop}]"


def _add_time(date: Code, count: int, unit: str) -> str:
    if unit == "month":  # This is for the first day of a month.
        return f"({date} + timedelta(days={31 * count})).replace(day=1)"
    length = length_of(abs(count)) if unit == "second" else f"timedelta(microseconds={abs(count)})"
    return f"{date} {'+' if count > 0 else '-'} {length}"


def timestamp(iso: str, *more: str) -> str:
    fields = (str(int(field)) for field in re.split("[- :]", iso))
    return f"datetime({', '.join([*fields, *more])})"


def _to_zone(date: Code, old: str, new: str) -> str:
    """Every date here claims to be in UTC, so that no change of clocks affects its arithmetic."""
    start = f".replace(tzinfo=ZoneInfo({constant(old)}))" * (old != "UTC")
    end = "UTC)" if new == "UTC" else f"ZoneInfo({constant(new)})).replace(tzinfo=UTC)"
    return f"{date:atom}{start}.astimezone({end}"


def floor_time(date: Code, seconds: int, offset: int = 0) -> str:
    if seconds == 1:
        return f"{date}.replace(microsecond=0)"
    start = datetime(1970, 1, 5 if seconds == _UNITS["weeks"] else 1) + timedelta(seconds=offset)
    origin = timestamp(re.sub("(?:[ :]00)+$", "", str(start)), "tzinfo=UTC")
    return f"{date} - ({date} - {origin}) % {length_of(seconds)}"


def _floor_month(date: Code, months: int) -> str:
    if months == 12:
        return f"datetime({date}.year, 1, 1, tzinfo=UTC)"
    back = f" - ({date}.month - 1) % {months}" * (months > 1)
    return f"datetime({date}.year, {date}.month{back}, 1, tzinfo=UTC)"


def _format_date(date: Code, format: str) -> str:
    def field(part: str) -> str:
        if part in _FIELDS:
            return "{" + _FIELDS[part].replace("@", date) + "}"
        before, codes, after = re.fullmatch(r"([^%]*)(.*%.)?(.*)", part).groups("")  # type: ignore[union-attr]
        return before + f"{{{date}:{codes}}}" * bool(codes) + after

    return 'f"' + "".join(map(field, re.split(f"({'|'.join(_FIELDS)})", format))) + '"'


def format_number(number: Code, places: int, is_grouped: bool, width: int = 0) -> str:
    spec = f"z{f'0{width}' * bool(width)}{',' * is_grouped}.{places}f"
    return f'f"{{{number}:{spec}}}"' if fits_in_f_string(number) else f'format({number}, "{spec}")'


def fits_in_f_string(code: str) -> bool:
    return len(code) <= 40 and not re.search(r"""["'\\#{}!]|lambda""", code)


def f_string(pieces: list[Code | str]) -> Code | None:
    """One f-string of these expressions and plain texts, or None if one doesn't fit in it."""
    parts = []
    for piece in pieces:
        if not isinstance(piece, Code):
            parts.append(escaped(piece).replace("{", "{{").replace("}", "}}"))
        elif re.fullmatch(r'f"[^"]*"', piece):
            parts.append(piece[2:-1])
        elif fits_in_f_string(piece):
            parts.append(f"{{{piece}}}")
        else:
            return None
    return Code(f'f"{"".join(parts)}"')


# These take their first argument's code, and the values of the rest.
WITH_CONSTANTS: dict[str, Callable[..., str]] = {
    "slice": _sliced,
    "sublist": _sliced,
    "add_time": _add_time,
    "floor_time": floor_time,
    "floor_month": _floor_month,
    "format_date": _format_date,
    "date_number": lambda date, format: _NUMBERS[format].format(date),
    "to_zone": _to_zone,
    "last_century": "{0}.replace(year={0}.year - 100) if {0}.year > 2049 else {0}".format,
    "find_all": lambda text, source: (
        f"{text:atom}.split()" if source == r"\S+" else f"re.findall({pattern(source)}, {text})"
    ),
    "replace_pattern": lambda text, source, new: (
        f"re.sub({pattern(source)}, {constant(new.replace(_BACKSLASH, 2 * _BACKSLASH))}, {text})"
    ),
}
