"""Infers the keys that put rows in the wanted order."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from synthmill.domains.tables.operators.frame import Frame
from synthmill.domains.tables.operators.reductions import in_order
from synthmill.domains.tables.operators.steps import Key

_MOST_KEYS = 3


def sort_keys(frame: Frame, rows: Sequence[int], names: Sequence[str]) -> tuple[Key, ...] | None:
    """The fewest keys under which these rows are in order. Earlier `names` are likelier."""
    for count in range(1, _MOST_KEYS + 1):
        for keys in _orders(frame, list(pairwise(rows)), names, count):
            if in_order(frame, sorted(rows), keys) == list(rows):
                return keys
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
