"""Joins and unions. Keys are columns that share values, and likelier if their names are alike."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from math import log2
from typing import NamedTuple

from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.evaluate import joined_names
from synthmill.domains.tables.operators.frame import Column, Frame
from synthmill.domains.tables.operators.steps import tables_in
from synthmill.domains.tables.solver.states import Choice, Proposals, State
from synthmill.domains.tables.wanted import is_identifier, rows_by_value, words

_MOST_LINKS, _MOST_PAIRED = 10, 400
_AGAIN = 4  # The bits for joining a table that the pipeline has read before.


class Link(NamedTuple):
    bits: float
    columns: s.Names
    right_columns: s.Names


def links(state: State, table: str) -> list[Link]:
    """The likely keys between this state's table and an input, likeliest first."""
    if (known := state.cache.get(("links", table))) is not None:
        return list(known)
    right, found = state.goal.tables[table], []
    own = [(name, column) for name, column in state.frame.columns.items() if column.cost < 6]
    state.goal.counter.spend(len(own) * len(right.columns))
    is_sampled = state.is_sample or bool(state.goal.wholes)
    for name, column in own:
        for other in right.columns:
            # A row's only partner by its own key is the row itself.
            if (
                name == other
                and table == state.table
                and len(rows_by_value(right[other])) == right.height
                and not state.parent
            ):
                continue
            if (bits := _bits(name, column, other, right, table, is_sampled)) is not None:
                found.append(Link(bits + column.cost, (name,), (other,)))
    found = sorted(found)[:_MOST_LINKS]
    for a, b in combinations(found[:5], 2):
        if a.columns != b.columns and a.right_columns != b.right_columns:
            keys = a.right_columns + b.right_columns
            if len(right.groups(keys)) > max(len(right.groups([key])) for key in keys):
                found.append(Link(a.bits + b.bits, a.columns + b.columns, keys))
    shared = tuple(name for name in state.plain if name in right.columns)
    if 2 < len(shared) <= len(right.columns) and table != state.table:
        found.append(Link(2, shared, shared))
    state.cache["links", table] = found = sorted(found)
    return found


def _bits(
    name: str, column: Column, other: str, right: Frame, table: str, is_sampled: bool
) -> float | None:
    if (column.type == "text") != (right[other].type == "text"):
        return None
    own, theirs = (rows_by_value(each).keys() - {None} for each in (column, right[other]))
    named, their_words = words(name), words(other)
    # The column `customer_id` names the column `id` of `customers`.
    with_table = their_words | {word.removesuffix("s") for word in words(table)}
    likeness = max(
        len(named & each) / max(len(named | each), 1) for each in (their_words, with_table)
    )
    shared = len(own & theirs) / max(min(len(own), len(theirs)), 1)
    if not shared and not (is_sampled and likeness == 1):
        return None
    is_key = len(theirs) == right.height or len(own) == len(column.values)
    by_chance = 0 if column.type == "text" else 2 if column.type == "integer" else 4
    if is_identifier(name) and is_identifier(other):
        by_chance = 0
    return (1.5 + by_chance) * (1 - likeness) + 2 * (1 - shared) + (not is_key) + 2 * (len(own) < 2)


def joins(state: State) -> Proposals:
    goal, read = state.goal, tables_in(s.Pipeline(state.table, state.steps))
    order = list(goal.tables).index
    only_joins = all(isinstance(step, s.Join | s.Compute) for step in state.steps)
    for is_again in False, True:
        yield (base := _AGAIN * is_again)
        for table in (each for each in goal.tables if (each in read) == is_again):
            # An inner join from the other side gives the same rows, in another order.
            is_mirror = only_joins and order(table) < order(state.table)
            is_mirror &= not goal.wanted.is_ordered
            delay = base * state.is_sample
            for link in links(state, table):
                for bits, join in _joins_by(state, table, link, is_again and only_joins):
                    if join.how == "left" or not is_mirror:
                        yield Choice(
                            base + bits + delay, (join,), _repeats(state, join), None, delay
                        )
            is_small = state.height * goal.tables[table].height <= _MOST_PAIRED
            if is_small and not is_mirror and not goal.wholes:
                yield Choice(base + 6, (s.Join("inner", s.Pipeline(table), (), ()),))


def _joins_by(
    state: State, table: str, link: Link, is_again: bool
) -> Iterator[tuple[float, s.Join]]:
    right = state.goal.tables[table]
    partners = Counter(key for key in right.rows(link.right_columns) if None not in key)
    counts = [partners[key] for key in state.frame.rows(link.columns)]
    if is_again and link.columns == link.right_columns and len(partners) == right.height:
        return  # Each row would only meet itself.
    # Keys that repeat in both tables multiply the rows, which is seldom meant.
    bits = link.bits + log2(max(sum(counts) / max(len(counts), right.height) / 2, 1))
    # Where only some rows are shown, the likelier join is the one that loses none.
    prefers_left = 0 in counts and state.goal.wanted.is_partial
    yield bits + prefers_left, s.Join("inner", s.Pipeline(table), *link[1:])
    if 0 in counts:
        yield bits + (not prefers_left), s.Join("left", s.Pipeline(table), *link[1:])


def _repeats(state: State, join: s.Join) -> dict[str, float]:
    """The right side's keys only repeat the left's, so they are optional."""
    right = state.goal.tables[join.right.table].columns
    names = dict(
        zip(right, joined_names(state.frame.columns, right, join.right.table), strict=True)
    )
    return (
        dict.fromkeys(map(names.__getitem__, join.right_columns), 0.9)
        if join.how == "inner"
        else {}
    )


def unions(state: State) -> Iterator[Choice]:
    read = tables_in(s.Pipeline(state.table, state.steps))
    for table, frame in state.goal.tables.items():
        if table in read:
            continue
        shared = tuple(name for name in state.plain if name in frame.columns)
        if len(frame.columns) == len(state.plain):
            bits = 0 if len(shared) == len(state.plain) else 2
            yield Choice(bits, (*state.without_optional, s.Union(s.Pipeline(table))))
        if shared and len(shared) < max(len(state.plain), len(frame.columns)):
            select = s.Select(shared, shared)
            yield Choice(2, (select, s.Union(s.Pipeline(table, (select,)))))
