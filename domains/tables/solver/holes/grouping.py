"""Groups. Each comes with every aggregate, of which the projection picks the wanted ones."""

from collections import ChainMap
from collections.abc import Iterator
from functools import partial

from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.frame import Column, unused
from synthmill.domains.tables.solver.holes.keys import key_sets
from synthmill.domains.tables.solver.holes.predicates import has_order, order_bits
from synthmill.domains.tables.solver.states import Choice, Proposals, State
from synthmill.domains.tables.wanted import rows_by_value, words

_OF_NUMBERS: dict[s.Reduction, float] = {"sum": 1.5, "mean": 2, "median": 5, "std": 6}
_OF_ANY: dict[s.Reduction, float] = {"max": 2.5, "min": 2.5, "count_distinct": 2.5, "first": 4.5}
_SLOW = "count_distinct", "median", "std"
_AGAIN = 1.5  # The bits for grouping groups.
_WITH_SLOW = 3  # On a large table, the bits for a group that has the slow aggregates too.


def groups(state: State) -> Proposals:
    aggregates, costs = list[s.Aggregate](), dict[str, float]()

    def steps(keys: s.Names, has_slow: bool) -> s.Steps:
        if not aggregates:  # Deduction often refutes every set of keys, by its number of groups.
            state.goal.counter.spend(12 * len(state.frame.columns))
            for bits, each in _aggregates(state):
                aggregates.append(each)
                costs[each.name] = bits
        own = (each for each in aggregates if each.column not in keys or each.function == "count")
        return (s.Group(keys, tuple(e for e in own if has_slow or e.function not in _SLOW)),)

    def choices(bits: float, keys: s.Names) -> Iterator[Choice]:
        bits += _AGAIN * any(isinstance(step, s.Group) for step in state.steps)
        own = ChainMap(dict.fromkeys(keys, 0.0), costs)
        if state.is_sample:
            yield Choice(bits, partial(steps, keys, False), own)
            yield Choice(bits + _WITH_SLOW, partial(steps, keys, True), own)
        elif not keys or 1 < state.count(keys) < state.height:
            yield Choice(bits, partial(steps, keys, True), own, state.count(keys))

    yield from choices(0 if state.goal.wanted.height == 1 else 7, ())
    for bound, bits, keys in key_sets(state):
        yield bound
        yield from choices(bits, keys)


def _aggregates(state: State) -> Iterator[tuple[float, s.Aggregate]]:
    taken = set(state.frame.columns)

    def named(function: s.Reduction, name: str | None = None, **more: str) -> s.Aggregate:
        taken.add(own := unused(f"{function}_{name}" if name else function, taken))
        return s.Aggregate(own, function, name, **more)

    yield 1, named("count")
    for name, column in state.frame.columns.items():
        if column.cost > 7:
            continue
        bits, is_plain = max(column.cost, state.bits(column) / 2), not column.cost
        for function, more in _OF_NUMBERS.items() if column.type != "text" else ():
            if (is_plain or function not in _SLOW) and _is_worth_it(state, function, name, column):
                yield bits + more + order_bits(name, column), named(function, name)
        if 0 < column.cost < 1:  # It repeats another column.
            continue
        for function, more in _OF_ANY.items():
            if _is_worth_it(state, function, name, column):
                orders = [by for by in state.ordered_by(name) if has_order(state.frame[by])]
                for by in orders if function in ("min", "max") else [name] * is_plain:
                    yield bits + more, named(function, name, **({"by": by} if by != name else {}))
        if is_plain and None in rows_by_value(column):
            yield bits + 2.5, named("count", name)
        for separator in state.goal.joiners if is_plain and column.type != "number" else ():
            if not state.is_sample or column.type == "text":
                yield bits + 3, named("join", name, separator=separator)


def _is_worth_it(state: State, function: str, name: str, column: Column) -> bool:
    """On a large table, each aggregate takes time, so only those that may be shown are made."""
    goal = state.goal
    if not state.is_sample:
        return True
    if function in ("min", "max", "first"):
        return bool(goal.wanted.fits(column)) and not order_bits(name, column)
    if function == "count_distinct":
        return column.type != "number" and len(rows_by_value(column)) < state.frame.height
    is_named = any(function in words(own) for own in goal.wanted.names)
    return not order_bits(name, column) and (function not in _SLOW or is_named)
