"""Conditions on a row's own cells, each with the set of rows that it keeps."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial, reduce
from itertools import accumulate, combinations
from math import ceil, floor, log2, log10
from operator import or_
from typing import Any, NamedTuple

from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.frame import Column, TableError, as_number, as_text
from synthmill.domains.tables.operators.functions import COMPARISONS, ISO_DATE, read_date
from synthmill.domains.tables.solver.states import State
from synthmill.domains.tables.wanted import Mask, canonical, is_identifier, rows_by_value

_MOST_VALUES = 30  # A column with more has only the conditions that the wanted rows suggest.
_MOST_COMPARED, UNUSED_HINT = 12, 3
_START = re.compile(r"[^\W\d]{2,}|[^\w\s]")
# By the sign, and whether it is for a date. A period usually includes its first day.
_SIGN_BITS = {(">", False): 0.1, (">=", False): 0.2, ("<", False): 0.2, ("<=", False): 0.3}
_SIGN_BITS |= {(">=", True): 0, (">", True): 0.4, ("<=", True): 0.2, ("<", True): 0.3}
_STARTS_AS_A_NUMBER = re.compile(r"\W{0,2}(?:[1-9][\d.,]*|0[.,]\d+)\W{0,2}$")
_OPPOSITES = {">": "<=", ">=": "<"}


class Test(NamedTuple):
    """A condition with the steps that it needs first. With none, those steps drop the rows."""

    condition: s.Expr | None
    before: s.Steps = ()


class Atom(NamedTuple):
    bits: float
    mask: Mask
    # The likeliest comes first. The others keep the same rows here, but may not in another table.
    tests: Callable[[], Sequence[Test]]
    hints: int = 0  # How many it uses.
    # How unlikely it is to keep the wanted rows by chance, in bits, where a sample can't show that.
    surprise: float = 0

    @property
    def rank(self) -> float:
        """Its bits, less those that a pipeline would pay for leaving its hint unused."""
        return self.bits - UNUSED_HINT * self.hints


def as_steps(tests: Sequence[Test], joiner: str = "and") -> s.Steps:
    """Windows come first, since they look at the rows that the other steps drop."""
    before = dict.fromkeys(step for test in tests for step in test.before)
    ordered = sorted(before, key=lambda step: (isinstance(step, s.Join), isinstance(step, s.Top)))
    parts = [test.condition for test in tests if test.condition]
    whole = [s.Op(joiner, tuple(parts))] if parts[1:] else parts
    return (*ordered, *map(s.Filter, whole))


def _calls(name: str, before: s.Steps, *calls: tuple[Any, ...]) -> list[Test]:
    return [Test(s.op(call[0], s.Col(name), *map(s.Lit, call[1:])), before) for call in calls]


def likely_atoms(state: State, name: str, column: Column, before: s.Steps = ()) -> Iterator[Atom]:
    """Those on null, on zero and on the hints."""
    rows, bits, tests = (
        rows_by_value(column),
        state.bits(column),
        partial(partial, _calls, name, before),
    )
    known = ((1 << state.frame.height) - 1) ^ rows.get(None, 0)
    if None in rows and not 0 < column.cost < 1:
        yield Atom(bits / 2 + 1.5, known, tests(("not_null",)))
        yield Atom(bits / 2 + 2, rows[None], tests(("is_null",)))
    is_measure = (
        column.type != "text"
        and not order_bits(name, column)
        and (len(rows) > 2 or column.cost >= 1)
    )
    hints = [(1.0, hint, True) for hint in _hints_for(state, name, column)]
    for more, hint, is_hinted in [*hints, *[(3.0, 0, False)] * (column.type != "text")]:
        # Few columns have a given text or large number, but any may be compared with a small one.
        is_small = column.type != "text" and abs(hint) < 100
        own = more + (bits if is_small or hint not in rows else column.cost)
        if hint in rows:
            yield Atom(
                own + 0.5 + is_measure * is_hinted * is_small,
                rows[hint],
                tests(("==", hint)),
                is_hinted,
            )
            yield Atom(
                own + 1.25 + is_measure * is_hinted * is_small / 2,
                known ^ rows[hint],
                tests(("!=", hint)),
                is_hinted,
            )
        for sign in (">", ">=", "<", "<=") if is_ordered(column) else ():
            holds = (
                mask for v, mask in rows.items() if v is not None and COMPARISONS[sign](v, hint)
            )
            extra = 1 + _SIGN_BITS[sign, isinstance(hint, str)] + order_bits(name, column)
            yield Atom(own + extra, reduce(or_, holds, 0), tests((sign, hint)), is_hinted)
        if column.type == "text" and isinstance(hint, str) and (piece := hint.strip("%*")):
            for extra, function in (1.5, "contains"), (2.5, "starts_with"):
                has = str.startswith if function == "starts_with" else str.__contains__
                mask = reduce(or_, (m for v, m in rows.items() if v and has(v, piece)), 0)
                if mask != rows.get(hint, 0):
                    yield Atom(more + bits / 2 + extra, mask, tests((function, piece)), True)


def is_ordered(column: Column) -> bool:
    """Whether people would compare its values by their order, as they do numbers and dates."""
    first = next((value for value in column.values if value is not None), "")
    return column.type != "text" or bool(ISO_DATE.fullmatch(first))


def order_bits(name: str, column: Column) -> float:
    return 2.5 * (column.cost < 1 and is_identifier(name))


def has_order(column: Column) -> bool:
    """Texts with numerals among them would be put in order as texts, with 100 before 9."""
    texts = list(rows_by_value(column))[:_MOST_VALUES] if column.type == "text" else ()
    return is_ordered(column) or not any(_STARTS_AS_A_NUMBER.match(text or "") for text in texts)


def _hints_for(state: State, name: str, column: Column) -> Iterator[Any]:
    if column.type != "text":
        yield from state.goal.numbers
        return
    reading = next((e.value for e in state.steps if isinstance(e, s.Compute) and e.name == name), 0)
    for text in filter(None, map(as_text, state.goal.hints)):
        match reading:
            case s.Op("date", (_, s.Lit(str(format)))) if not ISO_DATE.fullmatch(text):
                with suppress(TableError):
                    yield read_date(text, format if ":" in text else format.split(" %H")[0])
            case _ if text in rows_by_value(column) or as_number(text) is None:
                if ISO_DATE.fullmatch(text) or not is_ordered(column):
                    yield text


def guessed_atoms(
    state: State, name: str, column: Column, kept: Mask = 0, before: s.Steps = ()
) -> Iterator[Atom]:
    """Those whose constants come from the column. The rows that may be `kept` narrow them."""
    rows, tests = rows_by_value(column), partial(partial, _calls, name, before)
    values = [value for value in rows if value is not None]
    known, bits = reduce(or_, map(rows.__getitem__, values), 0), state.bits(column)
    guess = guess_bits(state, column) * bool(kept)  # Only a last filter picks the shown rows.
    which = log2(max(len(values), 1))
    state.goal.counter.spend(3 * min(len(values), _MOST_VALUES) + len(values) / 5)
    if column.type != "number" and not 0 < column.cost < 1:
        # People mostly filter by a category, and few of a table's columns are one.
        is_category = not is_ordered(column) and 2 * len(values) <= state.frame.height
        base = which + (bits / 2 + 1 if is_category and not column.cost else bits + 1.5)
        base += (column.type != "text") + guess * (column.type != "text")
        few = values if len(values) <= _MOST_VALUES else [v for v in values if kept & ~rows[v] == 0]
        for value in few if kept or len(values) <= _MOST_VALUES else ():
            # A value that one row has, or that is all that is wanted, only lists that row.
            is_listing = rows[value].bit_count() == 1 or state.goal.wanted.rows == [(value,)]
            yield Atom(base + 2 * is_listing, rows[value], tests(("==", value)))
            yield Atom(base + 2 * is_listing + 1, known ^ rows[value], tests(("!=", value)))
    if is_ordered(column) and len(values) > 1:
        own = bits + 2.5 + order_bits(name, column) + guess
        yield from _thresholds(name, column, kept, before, own)


def guess_bits(state: State, column: Column) -> float:
    """Some threshold fits any few rows, so where more may be wanted it needs more evidence."""
    goal = state.goal
    if not goal.wanted.is_partial:
        return 0
    return 2 + 2 * (column.cost >= 1 and not goal.wanted.fits(column)) + (column.cost >= 1)


def _thresholds(
    name: str, column: Column, kept: Mask, before: s.Steps, bits: float
) -> Iterator[Atom]:
    rows = rows_by_value(column)
    values = sorted(rows.keys() - {None})
    below, which = list(accumulate(map(rows.__getitem__, values), or_)), log2(len(values))
    cuts = dict.fromkeys(range(len(values) - 1), which)
    if len(values) > _MOST_VALUES:
        marked = [place for place, value in enumerate(values) if rows[value] & kept]
        cuts = dict.fromkeys([marked[0] - 1, marked[-1]] if marked else (), which)
        # The round numbers just outside the kept ones take few bits, however many values there are.
        for digits in (2, 1) if marked and column.type != "text" else ():
            for value, outward in (values[marked[0]], floor), (values[marked[-1]], ceil):
                unit = 10.0 ** (floor(log10(abs(value) or 1)) + 1 - digits)
                cut = (bisect_left if outward is floor else bisect_right)(
                    values, outward(value / unit) * unit
                ) - 1
                cuts[cut] = min(which, 3.3 * digits)
    for cut, own in cuts.items():
        if 0 <= cut < len(values) - 1:
            low, high = values[cut : cut + 2]
            own += bits - (column.cost >= 1 and low == 1)
            tests = partial(partial, _threshold, name, before, low, high)
            yield Atom(own, below[-1] ^ below[cut], tests(True))
            yield Atom(own + 0.25, below[cut], tests(False))


def _threshold(name: str, before: s.Steps, low: Any, high: Any, is_above: bool) -> list[Test]:
    """The roundest number between the two comes first, and then the two extremes."""
    middle = _roundest(low, high) if not isinstance(low, str) else _roundest_date(low, high)
    first = (">=" if middle == high or isinstance(low, str) else ">", middle)
    calls = dict.fromkeys([first, (">", low), (">=", high)])
    if high == low + 1 if isinstance(low, int) else False:
        calls = dict.fromkeys([first])
    return _calls(name, before, *((sign if is_above else _OPPOSITES[sign], v) for sign, v in calls))


def _roundest(low: float, high: float) -> float:
    if low <= 0 <= high:
        return 0
    if low == 1:  # Counts are mostly compared with 1.
        return 1
    top = ceil(log10(max(abs(low), abs(high))))
    for power in range(top, top - 17, -1):
        for unit in 10.0**power, 10.0**power / 2:
            if ceil(low / unit) <= floor(high / unit):
                found = round((ceil(low / unit) + floor(high / unit)) // 2 * unit, 1 - power)
                if low <= found <= high:
                    return int(found) if found == int(found) else found
    return high


def _roundest_date(low: str, high: str) -> str:
    starts = f"{high[:4]}-01-01", f"{high[:7]}-01", high[:10]
    return next((start for start in starts if low < start), high)


def comparisons(state: State) -> Iterator[Atom]:
    """Between two columns. Texts that have no order are only compared if they share a value."""
    columns = sorted(state.frame.columns.items(), key=lambda item: item[1].cost)
    for (a, left), (b, right) in combinations(columns[: max(_MOST_COMPARED, len(state.plain))], 2):
        if (left.type == "text") != (right.type == "text") or b in state.readings.get(a, ()):
            continue
        yield from compared(
            a,
            left,
            b,
            right,
            state.bits(left) + state.bits(right) + guess_bits(state, right) * (right.cost >= 1),
        )
    state.goal.counter.spend(min(len(columns), _MOST_COMPARED) ** 2 * (2 + state.frame.height / 10))


def compared(
    a: str, left: Column, b: str, right: Column, bits: float, before: s.Steps = ()
) -> Iterator[Atom]:
    has_order = is_ordered(left) and is_ordered(right)
    if not has_order and rows_by_value(left).keys().isdisjoint(rows_by_value(right)):
        return
    less = same = more = 0
    for row, (x, y) in enumerate(zip(left.values, right.values, strict=True)):
        if x is not None and y is not None:
            less, same, more = less | (x < y) << row, same | (x == y) << row, more | (x > y) << row
    masks = {"==": same, "!=": less | more}
    masks |= {">": more, "<": less, ">=": more | same, "<=": less | same} if has_order else {}
    for place, (sign, mask) in enumerate(masks.items()):
        test = Test(s.op(sign, s.Col(a), s.Col(b)), before)
        yield Atom(bits * (1 if place > 1 else 0.6) + 2 + place / 10, mask, [test].copy)


def markers(state: State) -> Iterator[tuple[float, Mask, s.Expr]]:
    """The conditions that tell one kind of row from another in a spreadsheet."""
    every, seen = (1 << state.frame.height) - 1, set()
    for bits, mask, test in sorted(_markers(state), key=lambda each: each[0]):
        if 0 < mask < every and mask not in seen:
            seen.add(mask)
            yield bits, mask, test


def _markers(state: State) -> Iterator[tuple[float, Mask, s.Expr]]:
    every = (1 << state.frame.height) - 1
    for place, name in enumerate(state.plain[:_MOST_COMPARED]):
        rows, column, bits = rows_by_value(state.frame[name]), s.Col(name), place / 8
        yield bits, every ^ rows.get(None, 0), s.op("not_null", column)
        yield bits, rows.get(None, 0), s.op("is_null", column)
        if state.frame[name].type != "text":
            continue
        numbers = (
            mask for text, mask in rows.items() if not isinstance(canonical(text), str | None)
        )
        mask, test = reduce(or_, numbers, 0), s.op("is_number", column)
        yield bits + 1, mask, test
        yield bits + 1, every ^ mask, s.op("not", test)
        starts = Counter(m[0] for v in state.frame[name].values if v and (m := _START.match(v)))
        for start, count in starts.most_common(4):
            mask = reduce(
                or_, (own for text, own in rows.items() if text and text.startswith(start))
            )
            test = s.op("==" if rows.get(start) == mask else "starts_with", column, s.Lit(start))
            yield from [(bits + 2 + start.isalpha(), mask, test)] * (count > 1)
