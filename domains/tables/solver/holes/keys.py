"""The keys of a group or a pivot. The wanted table says which are likely."""

from collections.abc import Iterator
from functools import reduce
from heapq import heappop, heappush
from operator import or_

from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.frame import Column, as_text
from synthmill.domains.tables.solver.holes.predicates import is_ordered
from synthmill.domains.tables.solver.states import State
from synthmill.domains.tables.wanted import rows_by_value

_MOST_KEYS, _MOST_KEY_SETS, _MOST_VALUES = 4, 300, 300
_OMITTED = 2  # The bits for leaving out a key that the wanted table shows as it is.


def _key_bits(state: State) -> dict[str, float]:
    goal, found = state.goal, {}
    for name, column in state.frame.columns.items():
        if column.cost > 7 or (column.cost and column.type == "number"):
            continue
        fits, is_text = goal.wanted.fits(column), column.type == "text"
        shown = [goal.name_bits(j, name) for j in range(len(goal.wanted.names)) if fits >> j & 1]
        # A large table's column of numbers has any wanted ones by chance, so only its name counts.
        if state.is_sample and (not is_text or state.ordered_by(name) != [name]):
            shown = [bits for bits in shown if bits < 1]
        if 0 < column.cost < 1 and not shown:  # It repeats another column.
            continue
        hidden = 3 + state.bits(column) / 2 + 2 * (column.type == "number")
        if not shown and _is_inside(state, column):
            hidden = 2
        if state.is_sample and not shown:  # Few groups are likelier, and quicker to try.
            hidden += len(rows_by_value(column)) / state.frame.height * 5
        found[name] = column.cost + min(
            [hidden, *(0.5 + b / (4 if is_text else 1.5) for b in shown)]
        )
    return found


def _is_inside(state: State, column: Column) -> bool:
    """Whether each text of some wanted column has one of this column's values in it."""
    for texts in filter(None, state.goal.new_texts):
        values = list(filter(None, map(as_text, rows_by_value(column))))[:_MOST_VALUES]
        if all(any(value in text for value in values) for text in texts[:10]):
            return len(values) < state.frame.height / 2 or not state.is_sample
    return False


def key_sets(state: State) -> Iterator[tuple[float, float, s.Names]]:
    """Each with a bound on the bits of it and of all later ones, and with its own bits.

    A key that splits no group must be one that the wanted table may show.
    """
    bits, columns, fits = _key_bits(state), state.frame.columns, state.goal.wanted.fits
    names, order = sorted(bits, key=bits.__getitem__), list(columns).index
    heap: list[tuple[float, tuple[int, ...]]] = [(bits[names[0]], (0,))] if names else []
    shown = tuple(sorted((name for name in names if bits[name] < 1), key=order))
    sure = {
        name for name in shown if not is_ordered(columns[name]) and state.ordered_by(name) == [name]
    }
    if len(shown) > 2:
        heappush(heap, (1.5, ()))
    for _ in range(_MOST_KEY_SETS):
        if not heap:
            return
        total, places = heappop(heap)
        keys = tuple(sorted((names[place] for place in places), key=order)) or shown
        if places and (after := places[-1] + 1) < len(names):
            swapped = total - bits[names[after - 1]] + bits[names[after]]
            heappush(heap, (swapped, (*places[:-1], after)))
            if len(places) < _MOST_KEYS:
                heappush(heap, (total + bits[names[after]], (*places, after)))
        if places and keys == shown and len(shown) > 2:
            continue
        others = tuple(name for name in keys if not places or name != names[places[-1]])
        is_hidden = len(places) > 1 and bits[names[places[-1]]] >= 3
        if is_hidden and state.count(others) == state.count(keys):
            continue
        given = reduce(or_, (fits(columns[name]) for name in keys), 0)
        omits = any(not fits(columns[name]) & given for name in sure)
        yield total, total + _OMITTED * (1 + state.is_sample) * omits, keys
