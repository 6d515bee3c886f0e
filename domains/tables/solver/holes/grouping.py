"""Groups and pivots. The wanted table says which keys are likely."""

from collections import ChainMap
from collections.abc import Iterator
from functools import partial
from heapq import heappop, heappush
from math import log2

from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.frame import Column, as_text, unused
from synthmill.domains.tables.solver.holes.predicates import order_bits
from synthmill.domains.tables.solver.states import Choice, Proposals, State
from synthmill.domains.tables.wanted import rows_by_value, words

_MOST_KEYS, _MOST_KEY_SETS = 4, 300
_OF_NUMBERS: dict[s.Reduction, float] = {"sum": 1.5, "mean": 2, "median": 5, "std": 6}
_OF_ANY: dict[s.Reduction, float] = {"max": 2.5, "min": 2.5, "count_distinct": 2.5, "first": 4.5}
_IN_A_PIVOT: dict[s.Reduction, float] = {"sum": 1, "mean": 2, "max": 3, "min": 3.5, "first": 5}


def key_bits(state: State) -> dict[str, float]:
    """A key is usually shown in the wanted table."""
    goal, found = state.goal, {}
    wanted = goal.wanted
    for name, column in state.frame.columns.items():
        if column.cost > 7 or (column.cost and column.type == "number"):
            continue
        fits = wanted.fits(column)
        shown = [goal.name_bits(j, name) for j in range(len(wanted.names)) if fits >> j & 1]
        if column.cost < 1 and column.cost and not shown:  # It repeats the text that it reads.
            continue
        hidden = 3 + state.bits(column) / 2 + 2 * (column.type == "number")
        if not shown and _is_inside(state, column):
            hidden = 2
        is_text = column.type == "text"
        found[name] = column.cost + min(
            [hidden, *(0.5 + b / (4 if is_text else 1.5) for b in shown)]
        )
    return found


def _is_inside(state: State, column: Column) -> bool:
    """Whether each text of some wanted column has one of this column's values in it."""
    for texts in filter(None, state.goal.new_texts):
        values = list(filter(None, map(as_text, rows_by_value(column))))[:_MOST_KEY_SETS]
        if all(any(value in text for value in values) for text in texts[:10]):
            return True
    return False


def key_sets(state: State) -> Iterator[tuple[float, s.Names]]:
    """Likeliest first. A key that splits no group must be one that the wanted table may show."""
    bits = key_bits(state)
    names, order = sorted(bits, key=bits.__getitem__), list(state.frame.columns).index
    heap: list[tuple[float, tuple[int, ...]]] = [(bits[names[0]], (0,))] if names else []
    shown = tuple(sorted((name for name in names if bits[name] < 1), key=order))
    if len(shown) > 2:
        heappush(heap, (1.5, ()))
    for _ in range(_MOST_KEY_SETS):
        if not heap:
            return
        total, places = heappop(heap)
        keys = tuple(sorted((names[place] for place in places), key=order)) or shown
        if places and (after := places[-1] + 1) < len(names):
            heappush(
                heap, (total - bits[names[after - 1]] + bits[names[after]], (*places[:-1], after))
            )
            if len(places) < _MOST_KEYS:
                heappush(heap, (total + bits[names[after]], (*places, after)))
        if places and keys == shown and len(shown) > 2:
            continue
        if len(places) > 1 and bits[last := names[places[-1]]] >= 3:
            others = tuple(name for name in keys if name != last)
            if state.count(others) == state.count(keys):
                continue
        yield total, keys


def groups(state: State) -> Proposals:
    aggregates, costs = list[tuple[s.Aggregate, float]](), dict[str, float]()

    def steps(keys: s.Names) -> s.Steps:
        if not aggregates:  # Deduction often refutes every set of keys, by its number of groups.
            state.goal.counter.spend(12 * len(state.frame.columns))
            aggregates.extend(_aggregates(state))
            costs.update((each.name, bits) for each, bits in aggregates)
        own = (
            each for each, _ in aggregates if each.column not in keys or each.function == "count"
        )
        return (s.Group(keys, tuple(own)),)

    yield Choice(0 if state.goal.wanted.height == 1 else 7, partial(steps, ()), costs, 1)
    for bits, keys in key_sets(state):
        yield bits
        height = state.count(keys)
        if 1 < height < state.frame.height or state.is_sample:
            own = ChainMap(dict.fromkeys(keys, 0.0), costs)
            yield Choice(bits, partial(steps, keys), own, None if state.is_sample else height)


def _aggregates(state: State) -> list[tuple[s.Aggregate, float]]:
    columns, goal = state.frame.columns, state.goal
    found, taken = [], set(columns)

    def add(bits: float, function: s.Reduction, name: str | None = None, **more: str) -> None:
        taken.add(own := unused(f"{function}_{name}" if name else function, taken))
        found.append((s.Aggregate(own, function, name, **more), bits))

    add(1, "count")
    for name, column in columns.items():
        # On a large table, only what is quick to work out or may be shown is worth its time.
        if column.cost > 7 or (state.is_sample and column.cost > 1 and column.type == "text"):
            continue
        bits, is_plain = (
            column.cost if column.cost >= 1 else state.bits(column) / 2,
            not column.cost,
        )
        for function, more in _OF_NUMBERS.items() if column.type != "text" else ():
            if more < 5 or (is_plain and (not state.is_sample or _is_named(state, function))):
                add(bits + more + order_bits(name, column), function, name)
        if column.cost and column.cost < 1:
            continue
        for function, more in _OF_ANY.items():
            is_extreme = function in ("min", "max")
            if state.is_sample and (column.type == "text" or not is_extreme):
                is_count = function == "count_distinct" and column.type != "number"
                if not (goal.wanted.fits(column) or (is_count and any(goal.wanted.is_numeric))):
                    continue
            for by in state.ordered_by(name) if is_extreme else [name] * is_plain:
                add(bits + more, function, name, **({"by": by} if by != name else {}))
        if is_plain and None in rows_by_value(column):
            add(bits + 2.5, "count", name)
        for separator in goal.separators if is_plain else ():
            add(bits + 3, "join", name, separator=separator)
    return found


def _is_named(state: State, function: str) -> bool:
    return any(function in words(name) for name in state.goal.wanted.names)


def pivots(state: State) -> Proposals:
    wanted = state.goal.wanted
    across = [each for name in state.frame.columns for each in _across(state, name)]
    plain = state.plain
    for bits, name, is_sorted in across:  # By default, all the other columns are the keys.
        for value in plain:
            keys = tuple(each for each in plain if each not in (name, value))
            if len(keys) > 2 and value != name:
                yield from _pivots(state, bits + 2, keys, name, is_sorted)
        if wanted.height == 1:
            yield from _pivots(state, bits, (), name, is_sorted)
    least = min((bits for bits, _, _ in across), default=0)
    for key_bits, keys in key_sets(state) if across else ():
        yield key_bits + least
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
    if height == cells and not state.is_sample:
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
    which = {each: log2(max(len(plain), 1)) / 2 + columns[each].cost for each in others}
    yield choice(2, (), "count")
    is_unique = cells == state.frame.height
    if is_unique:
        yield from (choice(which[each], (each,), None) for each in others)
        yield from [choice(1, plain, None)] * (len(plain) > 1)
    if not is_unique or state.is_sample:
        for function, more in _IN_A_PIVOT.items():
            fit = [n for n in others if columns[n].type != "text" or (more > 2 and n in plain)]
            yield from (choice(more + which[each], (each,), function) for each in fit)
            yield from [choice(more + 2, tuple(fit), function)] * (len(fit) > 1 and more < 3)
