"""The ways to read a text column as numbers or as dates, so that it can be summed or sorted."""

import re
from collections.abc import Iterator
from itertools import product

from synthmill.domains.tables.operators.frame import Frame, TableError, unused
from synthmill.domains.tables.operators.functions import read_date
from synthmill.domains.tables.operators.steps import Col, Compute, Expr, Lit, op
from synthmill.domains.tables.wanted import index_of

READING_BITS, READING_FUNCTIONS = 0.25, ("number", "date")
_AMOUNT = r" *-?[$€£¥]?-?(?:0|[1-9]\d*|[1-9]\d{{0,2}}(?:\{0}\d{{3}})+)(?:\{1}\d+)?[%€]? *"
_WITH_POINT, _WITH_COMMA = (re.compile(_AMOUNT.format(*marks), re.ASCII) for marks in (",.", ".,"))
_LIKE_A_DATE = re.compile(r"(?:\d{1,4}|[A-Za-z]{3,9})([-/. ])\w{1,9},?[-/. ]\d{1,4}(.*)", re.ASCII)
_DAYS = (
    "%m/%d/%Y",
    "%d/%m/%Y",
    "%m/%d/%y",
    "%d/%m/%y",
    "%Y/%m/%d",
    "%d/%b/%Y",
    "%d/%b/%y",
    "%d/%B/%Y",
)
_WORDED_DAYS = "%b %d, %Y", "%B %d, %Y"
_TIMES = " %H:%M:%S", " %H:%M", " %I:%M %p", " %I:%M:%S %p"
_UNIT = re.compile(r"\d( ?[A-Za-z]{1,10})$")
_SCIENTIFIC = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]\d\d?)?", re.ASCII)
_ISO = re.compile(r"\d{4}-\d\d-\d\d")

# A function, and its arguments after the text. Each works on what the one before it gave.
_Recipe = tuple[tuple[str, ...], ...]


def readings(name: str, frame: Frame) -> Iterator[Compute]:
    """Two of them are rivals where the cells leave the order of day and month open."""
    column = frame[name]
    while column.source is not None:
        column = column.source
    if (index := index_of(column)).readings is None:
        texts = list(filter(None, dict.fromkeys(column.values)))
        index.readings = [*_as_numbers(texts), *_as_dates(texts)][:2] if texts else []
    taken = set(frame.columns)
    for recipe in index.readings:
        value: Expr = Col(name)
        for function, *args in recipe:
            value = op(function, value, *map(Lit, args))
        taken.add(own := unused(f"{name}_{recipe[-1][0]}", taken))
        yield Compute(own, value)


def _as_numbers(texts: list[str]) -> Iterator[_Recipe]:
    """A unit that all the cells share is left out, and so are currency signs."""
    if any("e" in text.lower() for text in texts) and all(map(_SCIENTIFIC.fullmatch, texts)):
        yield (("number",),)
        return
    unit = found[1] if (found := _UNIT.search(texts[0])) else ""
    bare = [text.removesuffix(unit) for text in texts if text.endswith(unit)]
    for pattern, group, point in (_WITH_POINT, ",", "."), (_WITH_COMMA, ".", ","):
        if (
            len(bare) == len(texts)
            and all(map(pattern.fullmatch, bare))
            and all(len(text) < 16 or point in text for text in bare)
        ):
            used = set().union(*bare)
            # Larger amounts may have the mark for thousands, though none of these do.
            marks = [c for c in f"$€£¥%{group}" if c in used or (c == group and used & {*"$€£¥"})]
            removals = [("replace", mark, "") for mark in filter(None, [unit, *marks])]
            yield (*removals, *[("replace", ",", ".")] * (point == ","), ("number",))
            if not used & {*",."} or not all(map(_WITH_COMMA.fullmatch, bare)):
                return


def _as_dates(texts: list[str]) -> Iterator[_Recipe]:
    """ISO dates are in order as they are."""
    if not (first := _LIKE_A_DATE.fullmatch(texts[0])) or all(map(_ISO.match, texts)):
        return
    days = [day.replace("/", first[1]) for day in _DAYS]
    for day, time in product([*days, *_WORDED_DAYS], _TIMES if first[2] else [""]):
        try:
            if all(read_date(text, day + time) > "1" for text in texts):
                yield (("date", day + time),)
        except TableError:
            continue
