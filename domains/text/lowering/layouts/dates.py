"""How the date that `read_date` finds in a text is written."""

import re
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import regex

from synthmill.domains.text.lowering.layouts.contexts import Context, context
from synthmill.domains.text.lowering.regexes import literal
from synthmill.domains.text.operators.dates import forms
from synthmill.domains.text.operators.dates.moment import Moment
from synthmill.domains.text.operators.dates.names import ENGLISH, WORD, names
from synthmill.domains.text.operators.graphemes import strip_marks
from synthmill.domains.text.operators.numbers.ordinals import SUFFIXES
from synthmill.domains.text.operators.patterns import nth_index

_TOKEN = regex.compile(rf"[0-9]+|{WORD.pattern}|.", regex.DOTALL)
# This also parts a day from a time that follows it with nothing between them.
_TOKEN_OR_DAY = regex.compile(rf"\d{{8}}(?=(?:\d\d){{2,3}}(?!\d))|{_TOKEN.pattern}", regex.DOTALL)
_HALF = re.compile(r"[ap]\.?\s?m?\.?$")
_WEEKDAY = "(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)"
# These words may be named in the pattern for what stands beside a date.
_KNOWN_WORDS = {
    **dict.fromkeys(names()[ENGLISH]["wkd"], _WEEKDAY),
    **dict.fromkeys(names()[ENGLISH]["weekday"], f"{_WEEKDAY}[a-z]*day"),
    **{word: word for word in ("Z", "UTC", "GMT")},
}
# By the code of a field that has a fixed number of digits, its pattern.
_DIGITS = {
    "%Y": r"[12]\d{3}",
    "%G": r"[12]\d{3}",
    "%j": r"\d{3}",
    "%u": "[1-7]",
    "%M": r"\d\d",
    "%S": r"[0-5]\d",
    "%f": r"\d{1,6}",
    "quarter": "[1-4]",
}
COMPACT_YEAR = r"(?:1[6-9]|2[0-3])\d\d"
_WORDS = r"[^\d\s.,/_-]+"


class Part(NamedTuple):
    """A field of a date, or the text between two."""

    # A code of strptime's, or one of: "text", "suffix" and "skip" for what is no field; "month",
    # "weekday", "quarter" and "half", which need a table; "clock" for three digits; and "unix",
    # "serial" and their "fraction".
    code: str
    pattern: str
    text: str = ""  # For "text".


SHORT_MONTH, FULL_MONTH = Part("%b", "[A-Za-z]{3}"), Part("%B", "[A-Za-z]+")
HALF = Part("%p", "[AaPp][Mm]")
TABLED_MONTH = Part("month", _WORDS)

# These hours are on the 24-hour clock, though `am` or `pm` comes after them.
HOUR_ZERO = Part("%H", "00?")
_ODD_HOURS = {"early": HOUR_ZERO, "late": Part("%H", "(?:1[3-9]|2[0-3])")}


class Layout(NamedTuple):
    parts: tuple[Part, ...]
    known: str  # As in `Moment`.
    is_sound: bool  # Whether the engine reads every text of this layout in the same way.


class Beside(NamedTuple):
    layout: Layout
    context: Context


class Names(NamedTuple):
    """Names that a layout's table needs, in small letters, with their numbers from 1."""

    layout: Layout
    table: tuple[tuple[str, int], ...]


class Trait(NamedTuple):
    """`last century`, `before 1900`, `unknown`, or `not only May` for a layout's short names."""

    name: str
    layout: Layout | None = None


class _Token(NamedTuple):
    text: str
    marked: str  # As the engine's patterns see it.


class _Reading(NamedTuple):
    """The arguments of `read_date`, and the date that it gives."""

    style: str
    language: str
    place: int  # The date's index among those of the text.
    moment: Moment

    def of(self, text: str) -> Sequence[Moment | None]:
        return forms.moments(text, self.style, self.language)[self.place :][:1]


def facts(
    text: str, style: str, language: str, n: int, names_words: bool = False
) -> Iterator[Hashable]:
    found = forms.moments(text, style, language)
    index = nth_index(n, len(found))
    if index is None or (moment := found[index]) is None:
        return
    reading = _Reading(style, language, index, moment)
    texts = (_TOKEN if style in forms.BARE_STYLES else _TOKEN_OR_DAY).findall(text)
    tokens = [_Token(each, _marked(each, language)) for each in texts]
    try:
        start, stop, parts = _parts(tokens, reading)
    except (KeyError, ValueError):  # The digits of other scripts, above all, have no layout.
        yield Trait("unknown")
        return
    before, after = ("".join(t.text for t in some) for some in (tokens[:start], tokens[stop:]))
    codes = {part.code for part in parts}
    layout = Layout(tuple(_joined(parts)), moment.known, codes.isdisjoint(("skip", "%V", "%j")))
    for is_before, side in (True, before), (False, after):
        counted = abs(n) - 1 if is_before == (n > 0) else None
        yield Beside(
            layout, context(side, is_before, counted, None if names_words else _KNOWN_WORDS)
        )
    for token in tokens[start:stop]:
        if "month" in codes and _is_month(token):
            yield Names(layout, _table(token.text, moment.at.month, language, ("month", "mon")))
        elif "weekday" in codes and token.text.isalpha():
            day = moment.at.isoweekday()
            yield Names(layout, _table(token.text, day, language, ("weekday", "wkd")))
    if "%b" in codes and moment.at.month != 5:
        yield Trait("not only May", layout)
    if "%y" in codes and moment.at.year < forms.LEAP_YEAR:
        yield Trait("last century")
    if (moment.at.year, moment.at.month) < (1900, 3):  # A spreadsheet's calendar starts there.
        yield Trait("before 1900")


def _marked(text: str, language: str) -> str:
    return forms.marked_word(text, language) if WORD.match(text) else text


def _is_month(token: _Token) -> bool:
    return token.marked != token.text and token.marked[:1] >= chr(forms.JANUARY)


def _parts(tokens: list[_Token], reading: _Reading) -> tuple[int, int, list[Part]]:
    """The date's first token, the one past its last, and its parts."""
    whole = "".join(token.marked for token in tokens)
    marked, shift = whole.strip(), len(whole) - len(whole.lstrip())
    ends = accumulate((len(token.marked) for token in tokens), initial=-shift)
    token_at = {offset: place for place, offset in enumerate(ends)}
    spans = _spans(marked, reading)
    start, stop = token_at[spans[0][1]], token_at[spans[-1][2]]
    parts = {place: [_between(tokens[place])] for place in range(start, stop)}
    for kind, first, last in spans:
        if kind == "clock" and (half := _HALF.search(marked, first, last)):
            own = range(token_at[half.start()], token_at[last])
            parts |= {place: [] for place in own} | {own[0]: [_half(tokens[own[0] : own.stop])]}
        places = [
            place
            for place in range(token_at[first], token_at[last])
            if tokens[place].text.isdecimal() or _is_month(tokens[place])
        ]
        values = [tokens[place].marked for place in places]
        codes = _codes(kind, marked[first:last], values, reading)
        for place, own_codes in zip(places, codes, strict=True):
            parts[place] = _fields(own_codes, place, tokens, reading)
        if kind == "weekday":
            parts[start] = [Part("weekday", _WORDS)]
    return start, stop, [part for some in parts.values() for part in some]


def _spans(marked: str, reading: _Reading) -> list[tuple[str, int, int]]:
    """What kind of text each stretch of the date is, and where it starts and stops."""
    style, known = reading.style, reading.moment.known
    if style in forms.BARE_STYLES:
        found = list(forms.BARE_STYLES[style][0].finditer(marked))[reading.place]
        return [("clock", *found.span(1))] if style == "hm" else [(style, *found.span())]
    if known == "w" or forms.DATE_ALONE.fullmatch(marked):
        return [("weekday" if known == "w" else "date", 0, len(marked))]
    found = list(forms.FORMS.finditer(marked))[reading.place]
    kinds = enumerate(("date", "clock", "year", "clock", "date", "clock"), 1)
    spans = [(kind, *found.span(group)) for group, kind in kinds if found[group]]
    has_year = any(len(digits) == 4 for digits in forms.PARTS.findall(found[1] or ""))
    ignored = {
        "clock": "H" not in known,
        "year": has_year or len(forms.PARTS.findall(found[1] or "")) > 2,
    }
    return [span for span in spans if not ignored.get(span[0])]


def _codes(kind: str, text: str, values: list[str], reading: _Reading) -> list[list[str]]:
    """The fields in each of a stretch's numbers and month names."""
    if kind == "clock":
        is_half = bool(_HALF.search(text))
        hour = int(values[0][: (len(values[0]) - 1) % 2 + 1])
        if is_half and hour == 0 and ("p" in text or len(values[0]) == 3):
            raise ValueError("a 12-hour clock has no hour 0")
        odd = "early" if hour == 0 else "late" if hour > 12 else "%I"
        codes = [odd if is_half else "%H", "%M", "%S", "%f"]
        if len(values[0]) == 5:
            raise ValueError("strptime would take two of the digits for the hour")
        if len(values[0]) > 2:
            return [["clock"] if len(values[0]) == 3 else codes[: len(values[0]) // 2]]
    elif kind != "date":
        codes = {"ms": ["%M", "%S"], "my": ["%m", "year"], "yd": ["%Y", "%j"], "year": ["%Y"]}.get(
            kind, [kind, "fraction"]
        )
        if kind == "yd" and len(values) == 1:
            return [codes]
        if kind == "my" and len(values[0]) > 2:
            return [{4: ["%m", "%y"], 6: ["%m", "%Y"]}[len(values[0])]]
    elif "w" in text:
        codes = ["%G", "%V", "%u"]
    elif "q" in text:
        codes = ["%Y" if len(value) == 4 else "quarter" for value in values]
    elif forms.DAY_OF_YEAR.fullmatch(text):
        codes = ["%Y", "%j"]
    elif len(values[0]) > 4:
        return [_date_codes(forms.uncompact(values[0]), reading.style)]
    else:
        codes = _date_codes(values, reading.style)
    return [[code] for code in codes[: len(values)]]


def _date_codes(values: list[str], order: str) -> list[str]:
    # Equal numbers are made distinct, so that each one's role can be read off.
    tags = [str(n).zfill(len(v)) if v.isdecimal() else v for n, v in enumerate(values, 1)]
    roles = {tag: role for role, tag in forms.roles_of(tags, order).items()}
    codes = {"y": "year", "m": "%m", "d": "%d"}
    return [
        ("%Y" if len(tag) == 4 else "%y") if roles[tag] == "y" else codes[roles[tag]]
        for tag in tags
    ]


def _fields(codes: list[str], place: int, tokens: list[_Token], reading: _Reading) -> list[Part]:
    token = tokens[place]
    if _is_month(token):
        return [_month(token, reading)]
    digits = token.text
    if codes[1:]:
        year = {"%Y": COMPACT_YEAR} if len(digits) == 8 else {}
        return [_ODD_HOURS.get(c) or Part(c, (_DIGITS | year).get(c, r"\d\d")) for c in codes]
    code = {"year": "%Y" if len(digits) == 4 else "%y"}.get(codes[0], codes[0])
    if code in ("clock", "unix", "serial", "fraction"):
        first = "[1-9]" if code == "unix" else r"\d"
        return [
            Part(code, r"\d{1,6}" if code == "fraction" else rf"{first}\d{{{len(digits) - 1}}}")
        ]
    if code == "%f" and len(digits) > 6:
        return [Part(code, r"\d{6}"), Part("skip", r"\d+")]
    if code == "%j" and len(digits) < 3:
        return [Part(code, r"\d" * len(digits))]
    if code in ("%m", "%d", "%H", "%I", "%V") or (code == "%M" and reading.style == "ms"):
        before, after = (
            "".join(t.text for t in ts) for ts in (tokens[:place], tokens[place + 1 :])
        )
        short, padded = (reading.of(f"{before}{one}{after}") for one in ("3", "03"))
        is_free = short == padded and any(short)
        return [Part(code, r"\d\d?" if is_free else r"\d" * len(digits))]
    return [_ODD_HOURS.get(code) or Part(code, _DIGITS.get(code, r"\d\d"))]


def _month(token: _Token, reading: _Reading) -> Part:
    word, number = token.text.lower(), reading.moment.at.month
    own = {} if reading.language == ENGLISH else names()[reading.language]
    if not any(_bare(own[form][number - 1]) == word for form in own if form.startswith("m")):
        for form, part in ("mon", SHORT_MONTH), ("month", FULL_MONTH):
            if names()[ENGLISH][form][number - 1].lower() == word:
                return part
    return TABLED_MONTH


def _half(tokens: list[_Token]) -> Part:
    text = "".join(token.text for token in tokens)
    if text.lower() in ("am", "pm"):
        return HALF
    return Part("half", "[AaPp]" + literal(text[1:].lower()).replace("m", "[Mm]"))


def _between(token: _Token) -> Part:
    if token.text.lower() in SUFFIXES:
        return Part("suffix", "(?:st|nd|rd|th)" if token.text.islower() else "(?:ST|ND|RD|TH)")
    if token.text.isdecimal():
        return Part("skip", rf"\d{{{len(token.text)}}}")
    # A longer word is the name of a time zone, or may be anything at all.
    if len(token.text) > 2 and token.marked not in ("del", "the", "alle", "las"):
        return Part("skip", "[A-Za-z]{3,4}")
    return Part("text", literal(token.text), token.text)


def _joined(parts: list[Part]) -> Iterator[Part]:
    """Drops the meaning of `am` or `pm` after an hour that is on the 24-hour clock."""
    half = {_ODD_HOURS["early"]: "[Aa]", _ODD_HOURS["late"]: "[Pp]"}
    own = next((half[part] for part in parts if part in half), None)
    for part in parts:
        if own and part.code in ("%p", "half"):
            part = Part("suffix", own + part.pattern.removeprefix("[AaPp]"))
        yield part


def _bare(name: str) -> str:
    return str(WORD.findall(name)[-1]).lower()


@lru_cache(512)
def _table(
    word: str, number: int, language: str, kinds: tuple[str, ...]
) -> tuple[tuple[str, int], ...]:
    """All the names that are written as this one is, or else this one alone."""
    for spoken in language, ENGLISH:
        for form in (f for kind in kinds for f in names()[spoken] if f.split()[0] == kind):
            written = list(map(_bare, names()[spoken][form]))
            for table in written, list(map(strip_marks, written)):
                if table[number - 1] == word.lower():
                    return tuple((name, n) for n, name in enumerate(table, 1) if len(name) > 2)
    return ((word.lower(), number),)
