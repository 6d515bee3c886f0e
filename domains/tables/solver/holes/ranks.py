"""Conditions that look at a row's group: its best rows, and its totals."""

from collections.abc import Iterator, Sequence
from functools import partial, reduce
from itertools import combinations
from math import log2
from operator import or_

from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.frame import Column
from synthmill.domains.tables.operators.reductions import in_order, windowed
from synthmill.domains.tables.solver.holes.predicates import (
    Atom,
    Test,
    compared,
    guess_bits,
    guessed_atoms,
    has_order,
    is_ordered,
    likely_atoms,
    order_bits,
)
from synthmill.domains.tables.solver.states import State, cached
from synthmill.domains.tables.wanted import Mask, rows_by_value

_MOST_PARTITIONS, _MOST_ORDERS = 20, 14
_IN_ROW_ORDER = 4  # The bits for ranking rows by no column.
_Order = tuple[s.Key, ...]


@cached
def partitions(state: State) -> list[tuple[float, s.Names]]:
    """The keys that a window may have, with their bits. The first has none."""
    height, single = state.frame.height, {}
    derived = {step.name for step in state.own if isinstance(step, s.Compute)}
    for place, (name, column) in enumerate(state.frame.columns.items()):
        is_part = name in derived and 1 <= column.cost < 6 and column.type != "number"
        if (is_part or not column.cost) and 1 < state.count((name,)) < height:
            is_shown = name in state.goal.wanted.names
            single[name] = state.bits(column) / 2 + 1 - is_shown / 2 + place / 50
    found: list[tuple[float, s.Names]] = [(0, ()), *((bits, (n,)) for n, bits in single.items())]
    for size, most in (2, 8), (3, 5):
        for keys in combinations(list(single)[:most], size):
            if max(map(state.count, combinations(keys, size - 1))) < state.count(keys) < height:
                found.append((sum(map(single.__getitem__, keys)) + 0.5, keys))
    return sorted(found)[:_MOST_PARTITIONS]


@cached
def measures(state: State) -> list[tuple[float, str]]:
    """The columns to rank rows by. Of equal optional ones, the likeliest stands for all."""
    found, seen = list[tuple[float, str]](), set()
    for name, column in sorted(state.frame.columns.items(), key=lambda item: item[1].cost):
        if len(found) >= max(_MOST_ORDERS, len(state.plain)):
            break
        is_new = (values := tuple(column.values)) not in seen or column.cost < 1
        is_ranked = state.ordered_by(name) == [name] and has_order(column)
        if is_new and is_ranked and len(rows_by_value(column)) > 1:
            seen.add(values)
            unusual = (
                guess_bits(state, column)
                * (column.cost >= 1 and not state.goal.wanted.fits(column))
                / 2
            )
            unusual += 2 * (not is_ordered(column)) + order_bits(name, column) / 2
            found.append((state.bits(column) + unusual, name))
    return found


@cached
def _orders(state: State) -> list[tuple[float, _Order, list[int]]]:
    """Each with its bits, and with the rows in that order."""
    orders: list[tuple[float, _Order]] = [(_IN_ROW_ORDER, ())]
    for bits, name in measures(state):
        orders += [(bits, (s.Key(name, True),)), (bits + 0.25, (s.Key(name),))]
    rows = range(state.frame.height)
    return [(bits, order, in_order(state.frame, rows, order)) for bits, order in orders]


def tops(state: State, kept: Mask = 0) -> Iterator[Atom]:
    frame = state.frame
    for key_bits, per in partitions(state):
        groups = state.groups(per)
        places = {row: place for place, group in enumerate(groups) for row in group}
        sizes = (len(group) for group in groups if any(kept >> row & 1 for row in group))
        surprise = sum(map(log2, sizes)) if per and state.is_sample else 0
        for bits, order, rows in _orders(state):
            if not (order and order[0].column in per):
                state.goal.counter.spend(10 + frame.height / 2)
                values = frame[order[0].column].values if order else range(frame.height)
                ranks = _ranks(rows, places, values)
                yield from _tops(state, key_bits + bits, order, per, *ranks, kept, surprise)


def _ranks(
    rows: Sequence[int], places: dict[int, int], values: Sequence[object]
) -> tuple[dict[int, Mask], dict[int, Mask]]:
    """The rows of each rank, where ties share one, and of each row number."""
    by_rank, by_number = dict[int, Mask](), dict[int, Mask]()
    last: dict[int, tuple[int, int, object]] = {}
    for row in rows:
        number, rank, value = last.get(places[row], (0, 0, last))
        rank = rank if value == values[row] else number + 1
        last[places[row]] = number + 1, rank, values[row]
        by_rank[rank] = by_rank.get(rank, 0) | 1 << row
        by_number[number + 1] = by_number.get(number + 1, 0) | 1 << row
    return by_rank, by_number


def _tops(
    state: State,
    bits: float,
    order: _Order,
    per: s.Names,
    by_rank: dict[int, Mask],
    by_number: dict[int, Mask],
    kept: Mask,
    surprise: float,
) -> Iterator[Atom]:
    """The number of rows to keep is 1, a hint, or as many as the `kept` rows reach down to."""

    def tests(count: int, *ties: bool) -> list[Test]:
        return [Test(None, (s.Top(count, order, per, each),)) for each in ties]

    hints = [n for n in state.goal.numbers if isinstance(n, int) and 1 < n < state.frame.height]
    guess = 3 * state.goal.wanted.is_partial  # Some number of best rows has any few.
    is_by_measure = not per and any(
        (column := state.frame[key.column]).type != "text"
        or (key.descending and is_ordered(column))
        for key in order
    )
    reached = max((n for n, mask in by_number.items() if mask & kept), default=1)
    for count in dict.fromkeys([1, *hints, reached, *[2] * bool(kept)]):
        # The wanted table says how many the best few are, if they are all that it has.
        is_given = is_by_measure and count == state.goal.wanted.height
        own = bits + (
            0
            if count == 1
            else 0.5
            if count in hints
            else 2
            if is_given
            else 1.5 + log2(count) + guess
        )
        atom = partial(Atom, hints=count in hints, surprise=surprise * (count == 1))
        ranked = reduce(or_, (mask for n, mask in by_rank.items() if n <= count))
        numbered = reduce(or_, (mask for n, mask in by_number.items() if n <= count))
        if ranked == numbered:
            # People who ask for the best row expect its ties too, but not for the best ten.
            ties = [True, False] if count == 1 or per else [False, True]
            yield atom(own, ranked, partial(tests, count, *(ties if order else [False])))
        else:  # Where most of the rows are ties, a comparison says it more plainly.
            many = 2 * log2(ranked.bit_count() / numbered.bit_count())
            yield atom(own + many, ranked, partial(tests, count, True))
            yield atom(own + 1, numbered, partial(tests, count, False))
        if count > 1 and count in by_rank and order:
            yield Atom(own + 3 + guess, by_rank[count], partial(_nth, state, count, order, per))


def _nth(state: State, count: int, order: _Order, per: s.Names) -> list[Test]:
    window = s.Window(state.name_for("rank", (order, per)), "rank", None, per, order)
    return [Test(s.op("==", s.Col(window.name), s.Lit(count)), (window,))]


def window_name(function: str, column: str | None, per: s.Names) -> str:
    return "_".join(filter(None, [function, column, "per" * bool(per), *per]))


def by_group(state: State, kept: Mask = 0) -> Iterator[Atom]:
    """Keeps whole groups by their totals, or rows by how they compare with their group's mean."""
    frame = state.frame
    for key_bits, per in partitions(state):
        for bits, function, source in _totals(state, per):
            name = state.name_for(window_name(function, source, per), ((function, source, ()), per))
            before = (s.Window(name, function, source, per),)
            values = windowed(frame, before[0], state.groups(per))
            column = Column(values.type, list(values.values).copy, None, key_bits + bits)
            state.goal.counter.spend(25 + frame.height)
            if source and function == "mean":
                yield from compared(
                    source,
                    frame[source],
                    name,
                    column,
                    column.cost - 1 + guess_bits(state, column),
                    before,
                )
            # Only a last filter can afford a threshold on each total.
            if per and (function == "count" or kept):
                yield from likely_atoms(state, name, column, before)
                yield from guessed_atoms(state, name, column, kept, before)


def _totals(state: State, per: s.Names) -> Iterator[tuple[float, s.Reduction, str | None]]:
    if per:
        yield 1, "count", None
    for bits, name in (each for each in measures(state) if each[1] not in per):
        column = state.frame[name]
        if column.type != "text" and not order_bits(name, column):
            yield bits + 2, "mean", name
            if per:
                yield bits + 2.5, "sum", name
        if per and column.type != "number" and not column.cost:
            yield state.bits(column) + 2, "count_distinct", name
