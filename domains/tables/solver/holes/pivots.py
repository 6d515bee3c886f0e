"""Pivots. The wanted header says whose values become columns."""

from collections.abc import Iterator
from math import log2

from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.frame import as_text
from synthmill.domains.tables.solver.holes.keys import key_sets
from synthmill.domains.tables.solver.holes.predicates import order_bits
from synthmill.domains.tables.solver.states import Choice, Proposals, State
from synthmill.domains.tables.wanted import rows_by_value, words

_IN_A_PIVOT: dict[s.Reduction, float] = {"sum": 1, "mean": 2, "max": 3, "min": 3.5, "first": 5}


def pivots(state: State) -> Proposals:
    wanted = state.goal.wanted
    across = [each for name in state.frame.columns for each in _across(state, name)]
    plain = state.plain
    for bits, name, is_sorted in across:  # By default, all the other columns are the keys.
        for value in plain:
            keys = tuple(each for each in plain if each not in (name, value))
            if len(keys) > 2 and value != name:
                hidden = sum(not wanted.fits(state.frame[key]) for key in keys)
                yield from _pivots(state, bits + 2 + 1.5 * hidden, keys, name, is_sorted)
        if wanted.height == 1:
            yield from _pivots(state, bits, (), name, is_sorted)
    least = min((bits for bits, _, _ in across), default=0)
    for bound, key_bits, keys in key_sets(state) if across else ():
        yield bound + least
        for bits, name, is_sorted in across:
            if name not in keys:
                yield from _pivots(state, bits + key_bits, keys, name, is_sorted)


def _across(state: State, name: str) -> Iterator[tuple[float, str, bool]]:
    """The bits for making columns of this one's values, and whether the wanted ones are sorted."""
    column, goal = state.frame[name], state.goal
    if column.cost > 7 or 0 < column.cost < 1:
        return
    keys = [key for key in rows_by_value(column) if key is not None]
    if not 1 < len(keys) <= max(2 * len(goal.wanted.names), 60) or len(keys) == state.frame.height:
        return
    first = [as_text(cell) or "" for cell in goal.wanted.rows[0]]
    places = {}
    for labels in goal.wanted.names, first:
        for key in keys:
            own = words(text := as_text(key) or "")
            like = (
                n for n, each in enumerate(labels) if each == text or (own and own <= words(each))
            )
            if key not in places and (place := next(like, None)) is not None:
                places[key] = place
    shown = sorted(places, key=places.__getitem__)
    is_sorted = shown == sorted(places) and shown != [key for key in keys if key in places]
    if len(places) > 1:
        yield column.cost / 2 + 1 - len(places) / len(keys), name, is_sorted
    elif len(keys) <= len(goal.wanted.names):
        yield 4 + state.bits(column), name, False


def _pivots(state: State, bits: float, keys: s.Names, name: str, is_sorted: bool) -> Proposals:
    goal, columns = state.goal, state.frame.columns
    height, cells = state.count(keys), state.count((*keys, name))
    if height == cells:
        return
    has_holes = cells < height * len(rows_by_value(columns[name]).keys() - {None})
    has_zero = any(0 in values for values in goal.wanted.values)
    costs = dict.fromkeys(keys, 0.0)

    def choice(more: float, values: s.Names, function: s.Reduction | None) -> Choice:
        fills = not goal.wanted.has_null and (function == "count" or (has_holes and has_zero))
        step = s.Pivot(keys, name, values, function, fills, is_sorted)
        return Choice(bits + more, (step,), costs, None if state.is_sample else height)

    others = [each for each, own in columns.items() if each not in (*keys, name) and own.cost < 7]
    plain = tuple(each for each in others if not columns[each].cost)
    which = {n: log2(max(len(plain), 1)) / 2 + columns[n].cost for n in others}
    yield choice(2, (), "count")
    is_unique = cells == state.frame.height
    if is_unique:
        yield from (choice(which[each], (each,), None) for each in others)
        yield from [choice(1, plain, None)] * (len(plain) > 1)
        # Another table may well have several rows for a cell.
        numbers = [name for name in plain if columns[name].type != "text"] * (not state.is_sample)
        yield from (choice(which[name] + 2.5, (name,), "sum") for name in numbers)
    if not is_unique or state.is_sample:
        for function, more in _IN_A_PIVOT.items():
            fit = [n for n in others if columns[n].type != "text" or (more > 2 and n in plain)]
            for each in fit:
                unlikely = order_bits(each, columns[each]) + 2 * (columns[each].type == "text")
                yield choice(more + which[each] + unlikely, (each,), function)
            yield from [choice(more + 2, tuple(fit), function)] * (len(fit) > 1 and more < 3)
