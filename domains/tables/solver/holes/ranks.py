"""Conditions that look at other rows: the best of each group, a group's totals, and semi-joins."""

from collections.abc import Iterator, Sequence
from functools import partial, reduce
from itertools import combinations
from math import log2
from operator import or_

from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.frame import Column, unused
from synthmill.domains.tables.operators.reductions import in_order, windowed
from synthmill.domains.tables.solver.holes.joins import links
from synthmill.domains.tables.solver.holes.predicates import (
    Atom,
    Test,
    as_steps,
    compared,
    guessed_atoms,
    is_ordered,
    likely_atoms,
    order_bits,
)
from synthmill.domains.tables.solver.states import State
from synthmill.domains.tables.wanted import Mask, rows_by_value

_MOST_PARTITIONS, _MOST_ORDERS, _MOST_CONDITIONS = 20, 14, 24


def partitions(state: State) -> list[tuple[float, s.Names]]:
    """The keys that a window may have, with their bits."""
    if "partitions" not in state.cache:
        frame, height = state.frame, state.frame.height
        usable = [
            n
            for n, c in frame.columns.items()
            if not c.cost or (c.cost < 6 and c.type != "number" and _is_computed(state, n))
        ]
        single = {
            n: state.bits(frame[n]) / 2 + 1 + place / 50
            for place, n in enumerate(usable)
            if 1 < state.count((n,)) < height
        }
        found: list[tuple[float, s.Names]] = [(0, ()), *((b, (n,)) for n, b in single.items())]
        for size in 2, 3:
            for keys in combinations(list(single)[: 8 if size == 2 else 5], size):
                parts = (state.count(each) for each in combinations(keys, size - 1))
                if max(parts) < state.count(keys) < height:
                    found.append((sum(map(single.__getitem__, keys)), keys))
        state.cache["partitions"] = sorted(found)[:_MOST_PARTITIONS]
    known: list[tuple[float, s.Names]] = state.cache["partitions"]
    return known


def _is_computed(state: State, name: str) -> bool:
    is_reading = any(name in own for own in state.readings.values())
    return not is_reading and any(isinstance(e, s.Compute) and e.name == name for e in state.own)


def measures(state: State) -> list[tuple[float, str]]:
    """The columns that rows may be ranked by. Of equal optional ones, the likeliest stands for all."""
    if "measures" not in state.cache:
        found, seen = [], set()
        for name, column in sorted(state.frame.columns.items(), key=lambda item: item[1].cost):
            if len(found) >= max(_MOST_ORDERS, len(state.plain)):
                break
            is_new = (values := tuple(column.values)) not in seen or column.cost < 1
            if is_new and state.ordered_by(name) == [name] and len(rows_by_value(column)) > 1:
                seen.add(values)
                found.append(
                    (
                        state.bits(column)
                        + 2 * (not is_ordered(column))
                        + order_bits(name, column) / 2,
                        name,
                    )
                )
        state.cache["measures"] = found
    known: list[tuple[float, str]] = state.cache["measures"]
    return known


def tops(state: State, kept: Mask = 0) -> Iterator[Atom]:
    """The number of rows to keep is 1, a hint, or as many as the `kept` rows reach down to."""
    frame, goal = state.frame, state.goal
    hints = {n for n in goal.numbers if isinstance(n, int) and 1 < n < frame.height}
    orders = [(4.0, ())] + [
        (bits + 0.25 * (not down), (s.Key(name, down),))
        for bits, name in measures(state)
        for down in (True, False)
    ]
    for key_bits, per in partitions(state):
        place = {row: n for n, group in enumerate(state.groups(per)) for row in group}
        sizes = (len(own) for own in state.groups(per) if any(kept >> row & 1 for row in own))
        surprise = sum(map(log2, sizes)) if per and state.is_sample else 0
        for bits, order in orders:
            if order and order[0].column in per:
                continue
            goal.counter.spend(5 + frame.height / 2)
            rows = state.cache.get(order) or state.cache.setdefault(
                order, in_order(frame, range(frame.height), order)
            )
            values = frame[order[0].column].values if order else range(frame.height)
            by_rank, by_number = _ranks(rows, place, values)
            reached = max((n for n, mask in by_number.items() if mask & kept), default=1)
            for count in {1, *hints, *(n for n in (reached, 2 * bool(kept)) if n)}:
                own = (
                    key_bits
                    + bits
                    + (0 if count == 1 else 0.5 if count in hints else 1.5 + log2(count))
                )
                ranked, numbered = (
                    reduce(or_, (m for n, m in by.items() if n <= count), 0)
                    for by in (by_rank, by_number)
                )
                # People who ask for the best row expect its ties too, but not for the best ten.
                likely = bool(order) and (count == 1 or bool(per))
                for mask, ties in (
                    {ranked: [likely, not likely]}
                    if ranked == numbered
                    else {ranked: [True], numbered: [False]}
                ).items():
                    steps = partial(_tops, count, order, per, ties if order else [False])
                    yield Atom(
                        own + (ranked != numbered == mask),
                        mask,
                        steps,
                        count in hints,
                        surprise * (count == 1),
                    )
                if count > 1 and count in by_rank and order:
                    yield Atom(own + 3, by_rank[count], partial(_nth, state, count, order, per))


def _ranks(
    rows: Sequence[int], place: dict[int, int], values: Sequence[object]
) -> tuple[dict[int, Mask], dict[int, Mask]]:
    """The rows of each rank, where ties share one, and of each row number."""
    by_rank, by_number = dict[int, Mask](), dict[int, Mask]()
    last: dict[int, tuple[int, int, object]] = {}
    for row in rows:
        number, rank, value = last.get(place[row], (0, 0, last))
        rank = rank if value == values[row] else number + 1
        last[place[row]] = number + 1, rank, values[row]
        by_rank[rank] = by_rank.get(rank, 0) | 1 << row
        by_number[number + 1] = by_number.get(number + 1, 0) | 1 << row
    return by_rank, by_number


def _tops(count: int, order: tuple[s.Key, ...], per: s.Names, ties: list[bool]) -> list[Test]:
    return [Test(None, (s.Top(count, order, per, each),)) for each in ties]


def _nth(state: State, count: int, order: tuple[s.Key, ...], per: s.Names) -> list[Test]:
    name = unused("rank", state.frame.columns)
    window = s.Window(name, "rank", None, per, order)
    return [Test(s.op("==", s.Col(name), s.Lit(count)), (window,))]


def window_name(function: str, column: str | None, per: s.Names) -> str:
    return "_".join(filter(None, [function, column, "per" * bool(per), *per]))


def by_group(state: State, kept: Mask = 0) -> Iterator[Atom]:
    """Keeps whole groups by their totals, or rows by how they compare with their group's mean."""
    frame = state.frame
    for key_bits, per in partitions(state):
        totals: list[tuple[float, s.Reduction, str | None]] = [(1, "count", None)] * bool(per)
        for bits, name in measures(state):
            if name not in per and frame[name].type != "text" and not order_bits(name, frame[name]):
                totals += [(bits + 2, "mean", name), *[(bits + 2.5, "sum", name)] * bool(per)]
            if name not in per and per and frame[name].type != "number" and not frame[name].cost:
                totals.append((bits + 2, "count_distinct", name))
        for bits, function, source in totals:
            own = unused(window_name(function, source, per), frame.columns)
            window = s.Window(own, function, source, per)
            values = windowed(frame, window, state.groups(per))
            column = Column(values.type, lambda: values.values, None, key_bits + bits)  # noqa: B023
            state.goal.counter.spend(25 + frame.height)
            if source and function == "mean":
                yield from compared(source, frame[source], own, column, column.cost - 2, (window,))
            # Totals keep or drop whole groups, so they are no use if a kept row's group is split.
            if per and (function == "count" or kept):
                yield from likely_atoms(state, own, column, (window,))
                yield from guessed_atoms(state, own, column, kept, (window,))


def conditions(state: State) -> list[tuple[float, Mask, Sequence[Atom]]]:
    """The likeliest conditions on a table's rows, of one atom or of two hinted ones."""
    if "conditions" not in state.cache:
        columns = state.frame.columns.items()
        atoms = [
            atom
            for name, column in columns
            if column.cost < 6
            for atom in likely_atoms(state, name, column)
        ]
        hinted = sorted((atom for atom in atoms if atom.hints), key=lambda atom: atom.bits)[:8]
        few = (item for item in columns if not item[1].cost and len(rows_by_value(item[1])) <= 8)
        atoms += [atom for name, column in few for atom in guessed_atoms(state, name, column)]
        found = [(atom.bits, atom.mask, [atom]) for atom in atoms]
        found += [(a.bits + b.bits, a.mask & b.mask, [a, b]) for a, b in combinations(hinted, 2)]
        best = {
            mask: (bits, mask, own)
            for bits, mask, own in sorted(found, key=lambda e: -sum(atom.rank for atom in e[2]))
        }
        useful = (each for mask, each in best.items() if 0 < mask.bit_count() < state.frame.height)
        state.cache["conditions"] = sorted(useful, key=lambda each: each[0])[:_MOST_CONDITIONS]
    known: list[tuple[float, Mask, Sequence[Atom]]] = state.cache["conditions"]
    return known


def by_partner(state: State) -> Iterator[Atom]:
    """Keeps the rows that have a partner in an input, or those that have none."""
    every = (1 << state.frame.height) - 1
    for table, source in state.goal.sources.items():
        right, again = source.frame, 1.5 * (table == state.table)
        for bits, names, right_names in links(state, table):
            own = dict[object, Mask]()
            for row, key in enumerate(state.frame.rows(names)):
                own[key] = own.get(key, 0) | (None not in key) << row
            partners = [own.get(key, 0) for key in right.rows(right_names)]
            for more, mask, atoms in [(0.0, -1, ()), *conditions(source)]:
                state.goal.counter.spend(2 + right.height / 10)
                found = reduce(or_, (m for row, m in enumerate(partners) if mask >> row & 1), 0)
                tests = partial(_semi_join, source, atoms, names, right_names)
                hints = sum(atom.hints for atom in atoms)
                yield Atom(again + bits + more, found, partial(tests, True), hints)
                yield Atom(again + bits + more + 0.5, every ^ found, partial(tests, False), hints)


def _semi_join(
    source: State, atoms: Sequence[Atom], names: s.Names, right_names: s.Names, keeps: bool
) -> list[Test]:
    steps = (*source.steps, *as_steps([atom.tests()[0] for atom in atoms]))
    join = s.Join("semi" if keeps else "anti", s.Pipeline(source.table, steps), names, right_names)
    return [Test(None, (join,))]


def by_member(state: State) -> Iterator[Atom]:
    """Keeps the groups in which some row meets a condition, or none does."""
    every = (1 << state.frame.height) - 1
    for key_bits, per in partitions(state)[1:]:
        groups = [sum(1 << row for row in group) for group in state.groups(per)]
        for bits, mask, atoms in conditions(state):
            state.goal.counter.spend(2 + len(groups) / 10)
            found = sum(group for group in groups if group & mask)
            tests = partial(_any_member, state, atoms, per)
            yield Atom(
                key_bits + bits + 3, found, partial(tests, 1), sum(atom.hints for atom in atoms)
            )
            yield Atom(
                key_bits + bits + 3.5,
                every ^ found,
                partial(tests, 0),
                sum(atom.hints for atom in atoms),
            )


def _any_member(state: State, atoms: Sequence[Atom], per: s.Names, wanted: int) -> list[Test]:
    (only,) = as_steps([atom.tests()[0] for atom in atoms])
    assert isinstance(only, s.Filter)
    value = s.op("if", only.condition, s.Lit(1), s.Lit(0))
    flag = state.name_for("matches", value)
    name = state.name_for("any_matches", (value, per))
    steps = s.Compute(flag, value), s.Window(name, "max", flag, per)
    return [Test(s.op("==", s.Col(name), s.Lit(wanted)), steps)]
