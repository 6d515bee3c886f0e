"""A spreadsheet cell's value as the text that its number format shows, in English."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

from synthmill.domains.text.dates.names import ENGLISH, names

_TOKEN = re.compile(
    r'"[^"]*"|[\\_*].|\[[^\]]*\]|am/pm|a/p|general|y+|m+|d+|h+|s+(?:\.0+)?|e[-+]|.', re.I | re.S
)
# What these show depends on the settings of the viewer's system, so they are read as ISO 8601.
_BY_THE_SYSTEM = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd hh:mm"}
_SYSTEM_MARKS = {"[$-f800]": "yyyy-mm-dd", "[$-x-sysdate]": "yyyy-mm-dd"}
# Only these are ever escaped. openpyxl has unescaped a text that merely looks like another.
_ESCAPE = re.compile("_x(00[01][0-9A-F]|005F)_")
_DAY_ZERO = datetime(1899, 12, 30)
_EXCEL = Context(prec=400, rounding=ROUND_HALF_UP)


def shown(value: object, form: str | None) -> str:
    match value:
        case None:
            return ""
        case str():
            return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), value)
        case bool():
            return str(value).upper()
        case int() if form == "General":
            return str(value)
        case int() | float():
            return _number(
                Decimal(value if isinstance(value, int) else f"{value:.15g}"), form or ""
            )
        case datetime():
            return _date(value, form or "")
        case date():
            return _date(datetime.combine(value, time()), form or "")
        case time():
            return _date(datetime.combine(_DAY_ZERO, value), form or "")
        case timedelta():
            return "-" * (value < timedelta()) + _date(_DAY_ZERO + abs(value), form or "")
    return str(value)


@lru_cache(256)
def _sections(form: str) -> list[list[str]]:
    """For positive numbers, negative ones and zero."""
    form = next((iso for mark, iso in _SYSTEM_MARKS.items() if mark in form.lower()), form)
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(_BY_THE_SYSTEM.get(form, form)):
        sections.append([]) if token == ";" else sections[-1].append(token)
    return sections


def _literal(token: str) -> str:
    if token[0] == "[":  # A currency, or else a colour or a condition.
        return token[2:-1].partition("-")[0] if token[1] == "$" else ""
    return {'"': token[1:-1], "\\": token[1:], "_": "", "*": ""}.get(token[0], token)


@lru_cache(256)
def _date_form(form: str) -> tuple[list[str], list[str], list[str]]:
    """Its tokens, the same in lower case and with no brackets, and those that are fields."""
    tokens = _sections(form)[0]
    units = [token.lower().strip("[]") for token in tokens]
    fields = [
        unit if re.fullmatch(r"y+|m+|d+|h+|s[s.0]*", unit) and t[0] not in '"\\' else ""
        for unit, t in zip(units, tokens, strict=True)
    ]
    return tokens, units, fields


@lru_cache(1 << 15)
def _date(at: datetime, form: str) -> str:
    tokens, units, fields = _date_form(form)
    if not any(fields):
        return at.isoformat(" ")
    places = max(field.count("0") for field in fields)
    at += min(timedelta(microseconds=500_000 // 10**places), datetime.max - at)
    has_half, words = bool({"am/pm", "a/p"} & set(units)), names()[ENGLISH]
    elapsed = (at - _DAY_ZERO) // timedelta(seconds=1)

    def write(place: int, token: str) -> str:
        field, letters = fields[place], len(fields[place].partition(".")[0])
        if units[place] in ("am/pm", "a/p"):
            return (
                token.split("/")[at.hour >= 12] if len(token) == 3 else ("AM", "PM")[at.hour >= 12]
            )
        if not field:
            return _literal(token)
        if token[0] == "[":
            return f"{elapsed // {'h': 3600, 'm': 60}.get(field[0], 1):0{letters}}"
        if field[0] == "y":
            return f"{at.year:04}"[-4 if letters > 2 else -2 :]
        if field[0] == "m" and letters > 2:
            return words["mon" if letters == 3 else "month"][at.month - 1][
                : 1 if letters == 5 else None
            ]
        if field[0] == "d" and letters > 2:
            return words["wkd" if letters == 3 else "weekday"][at.weekday()]
        is_minute = "".join(fields[:place]).endswith("h") or "".join(
            fields[place + 1 :]
        ).startswith("s")
        hour = (at.hour - 1) % 12 + 1 if has_half else at.hour
        number = {"d": at.day, "h": hour, "s": at.second, "m": at.minute if is_minute else at.month}
        return (
            f"{number[field[0]]:0{letters}}"
            + f".{at.microsecond:06}"[: field.count("0") + ("." in field)]
        )

    return "".join(write(place, token) for place, token in enumerate(tokens))


def _number(value: Decimal, form: str) -> str:
    sections = _sections(form)
    which = 1 if value < 0 and sections[1:] else 2 if not value and sections[2:] else 0
    tokens, plain = sections[which], f"{value:f}"
    places = [place for place, token in enumerate(tokens) if token in "0#?"]
    # Fractions, exponents, conditions and scaling by commas are read as the plain number.
    is_odd = any(t.lower() in ("/", "e+", "e-") for t in tokens) or re.search(r"\[[<>=]", form)
    if is_odd or (places and tokens[places[-1] + 1 : places[-1] + 2] == [","]):
        return plain
    if not places:
        number = plain.removeprefix("-" * bool(which))
        words = (number if t.lower() in ("general", "@") else _literal(t) for t in tokens)
        return "".join(words).strip() if form else plain
    point = tokens.index(".") if "." in tokens else len(tokens)
    whole_places, decimals = [p for p in places if p < point], [p for p in places if p > point]
    size = (
        abs(value)
        .scaleb(2 * ("%" in tokens), _EXCEL)
        .quantize(Decimal(1).scaleb(-len(decimals)), context=_EXCEL)
    )
    whole, _, fraction = f"{size:f}".partition(".")
    parts = list(map(_literal, tokens))
    for place in places:
        parts[place] = "0" * (tokens[place] == "0")
    for place, digit in zip(decimals, fraction.rstrip("0"), strict=False):
        parts[place] = digit
    whole = whole.lstrip("0")
    for place in reversed(whole_places):
        taken = len(whole) if place == whole_places[0] else 1
        parts[place], whole = whole[-taken:] or parts[place], whole[:-taken]
    if whole_places and "," in tokens[whole_places[0] : whole_places[-1]]:
        span = slice(whole_places[0], whole_places[-1] + 1)
        parts[span] = [re.sub(r"(?<=\d)(?=(\d{3})+$)", ",", "".join(parts[span]).replace(",", ""))]
    elif whole:
        parts[point] = whole + parts[point]
    return "-" * (value < 0 and not which and bool(size)) + "".join(parts).strip()
