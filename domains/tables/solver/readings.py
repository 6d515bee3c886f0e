"""The ways to read a text column as numbers or as dates, so that it can be summed or sorted."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

from synthmill.domains.tables.operators.frame import Frame, TableError, unused
from synthmill.domains.tables.operators.functions import ISO_DATE, read_date
from synthmill.domains.tables.operators.steps import Col, Compute, Expr, Lit, op
from synthmill.domains.tables.wanted import index_of

READING_BITS, READING_FUNCTIONS = 0.25, ("number", "date")
_AMOUNT = r" *-?[$€£¥]?-?(?:0|[1-9]\d*|[1-9]\d{{0,2}}(?:\{0}\d{{3}})+)(?:\{1}\d+)? ?[%€]? *"
_WITH_POINT, _WITH_COMMA = (re.compile(_AMOUNT.format(*marks), re.ASCII) for marks in (",.", ".,"))
_UNIT = re.compile(r"\d( ?[A-Za-z]{1,10})$")
_SCIENTIFIC = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]\d\d?)?", re.ASCII)
_LIKE_A_DATE = re.compile(r"(?:\d{1,4}|[A-Za-z]{3,9})([-/. ])\w{1,9},?[-/. ]\d{1,4}(.*)", re.ASCII)
_DAYS = (
    "%m/%d/%Y|%d/%m/%Y|%m/%d/%y|%d/%m/%y|%Y/%m/%d|%d/%b/%Y|%d/%b/%y|%d/%B/%Y|%b %d, %Y|%B %d, %Y"
)
_TIMES = " %H:%M:%S", " %H:%M", " %I:%M %p", " %I:%M:%S %p"
_MISSING = re.compile(r"(?i)#?n/?a|nan|null|none|\\N|-+|\?")

_Reading = tuple[str, Callable[[Expr], Expr]]  # What it gives, and how it reads a text.


def readings(name: str, frame: Frame) -> Iterator[Compute]:
    """Two of them are rivals where the cells leave a mark, or the order of day and month, open."""
    column = frame[name]
    while column.source is not None:
        column = column.source
    if (index := index_of(column)).readings is None:
        texts = list(filter(None, dict.fromkeys(column.values)))
        markers = sorted(filter(_MISSING.fullmatch, texts))
        texts = [text for text in texts if text not in markers]
        found = [*_as_numbers(texts), *_as_dates(texts, bool(markers))] if texts else []
        index.readings = markers, found[:2]
    (markers, found), taken = index.readings, set(frame.columns)
    text: Expr = Col(name)
    if markers:
        text = op("if", op("in", text, *map(Lit, markers)), Lit(None), text)
    for kind, read in found:
        taken.add(own := unused(f"{name}_{kind}", taken))
        yield Compute(own, read(text))


def _as_numbers(texts: list[str]) -> Iterator[_Reading]:
    """A unit that all the cells share is left out, and so are currency signs."""
    if any("e" in text.lower() for text in texts) and all(map(_SCIENTIFIC.fullmatch, texts)):
        yield "number", partial(_number, [])
        return
    unit = found[1] if (found := _UNIT.search(texts[0])) else ""
    bare = [text.removesuffix(unit) for text in texts if text.endswith(unit)]
    for pattern, group, point in (_WITH_POINT, ",", "."), (_WITH_COMMA, ".", ","):
        is_exact = all(len(text) < 16 or point in text for text in bare)
        if len(bare) == len(texts) and is_exact and all(map(pattern.fullmatch, bare)):
            used = set().union(*bare)
            # Larger amounts may have the mark for thousands, though none of these do.
            used |= {group} if point == "," or used & {*"$€£¥"} else set()
            marks = [*filter(None, [unit]), *(each for each in f"$€£¥%{group}" if each in used)]
            changes = [(mark, "") for mark in marks] + [(",", ".")] * (point == ",")
            yield "number", partial(_number, changes)
            if not used & {*",."} or not all(map(_WITH_COMMA.fullmatch, bare)):
                return


def _number(changes: list[tuple[str, str]], text: Expr) -> Expr:
    for old, new in changes:
        text = op("replace", text, Lit(old), Lit(new))
    return op("number", text)


def _as_dates(texts: list[str], has_markers: bool) -> Iterator[_Reading]:
    """ISO dates are in order as they are, unless a text such as N/A is among them."""
    is_iso = all(map(ISO_DATE.fullmatch, texts))
    if not (first := _LIKE_A_DATE.fullmatch(texts[0])) or (is_iso and not has_markers):
        return
    days = [day.replace("/", first[1]) for day in _DAYS.split("|")]
    for day, time in product(days, _TIMES if first[2] else [""]):
        try:
            if all(read_date(text, day + time) > "1" for text in texts):
                yield "date", partial(_date, day + time)
        except TableError:
            continue


def _date(format: str, text: Expr) -> Expr:
    return op("date", text, Lit(format))
