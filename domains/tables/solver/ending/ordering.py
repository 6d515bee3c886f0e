"""Infers the keys that put rows in the wanted order."""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from synthmill.domains.tables.operators.frame import Frame
from synthmill.domains.tables.operators.reductions import in_order
from synthmill.domains.tables.operators.steps import Key

_MOST_KEYS, _MOST_TRIED = 3, 50


def sort_keys(frame: Frame, rows: Sequence[int], names: Sequence[str]) -> tuple[Key, ...] | None:
    """The fewest keys under which these rows are in order. Earlier `names` are likelier.

    If the frame has other rows too, keys that put these first are likelier still.
    """
    for count in range(1, _MOST_KEYS + 1):
        orders = islice(_orders(frame, list(pairwise(rows)), names, count), _MOST_TRIED)
        if fitting := [keys for keys in orders if in_order(frame, sorted(rows), keys) == [*rows]]:
            every = range(frame.height)
            return min(fitting, key=lambda keys: in_order(frame, every, keys).index(rows[-1]))
    return None


def _orders(
    frame: Frame, ties: list[tuple[int, int]], names: Sequence[str], count: int
) -> Iterator[tuple[Key, ...]]:
    """Each key must put some of the pairs of neighbours that still tie in order, and none out."""
    for name in names:
        values = frame[name].values
        split = [(values[a], values[b]) for a, b in ties if values[a] != values[b]]
        signs = {a > b for a, b in split if a is not None and b is not None}
        if not split or len(signs) > 1 or any(a is None for a, _ in split):
            continue
        key, left = Key(name, True in signs), [(a, b) for a, b in ties if values[a] == values[b]]
        if count == 1:
            yield (key,)
        elif left:
            yield from ((key, *more) for more in _orders(frame, left, names, count - 1))
