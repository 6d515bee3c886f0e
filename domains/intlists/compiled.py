"""Feeds the kernel: a problem's examples as arrays, and a prefix and cursor for each sweep."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from synthmill.domains.intlists import kernel
from synthmill.domains.intlists.kernel import Array
from synthmill.domains.intlists.plain import keeps_equal_values
from synthmill.domains.intlists.statements import KINDS, catalogue
from synthmill.search.space import Problem

# List elements to handle in one sweep. It keeps a sweep to a few milliseconds.
_ELEMENTS_A_SWEEP = 1_500_000
_MOST_SKIPPED = 100


class Swept(NamedTuple):
    program: tuple[int, ...] | None
    cursor: tuple[int, ...] | None  # Where to go on from, unless the sweep is finished.
    # Prefixes with a number that the kernel can't hold, or None if they are too many to list.
    skipped: list[tuple[int, ...]] | None


class Sweeper:
    """Sweeps programs of one length."""

    def __init__(self, problem: Problem, length: int) -> None:
        self._budget = problem.budget
        self._length = length
        rows = [(*row, out) for row, out in zip(problem.inputs, problem.outputs, strict=True)]
        rows.sort(key=_screening_order)
        inputs = len(problem.inputs[0])
        width = max(1, *(len(_as_list(value)) for row in rows for value in row))
        self._work = max(1, _ELEMENTS_A_SWEEP // (width + 5))
        self._catalogue = _catalogue_arrays(inputs + length, "commutative" in problem.disabled)

        self._values = np.zeros((inputs + length + 1, len(rows), width), np.int64)
        self._sizes = np.zeros(self._values.shape[:2], np.int64)
        self._is_list = np.zeros(len(self._values), np.int64)
        self._skipped = np.zeros((_MOST_SKIPPED, length), np.int64)
        self._unused = np.zeros(length + 1, np.int64)
        for example, row in enumerate(rows):
            for variable, value in zip([*range(inputs), -1], row, strict=True):
                items = _as_list(value)
                self._values[variable, example, : len(items)] = items
                self._sizes[variable, example] = len(items)
                self._is_list[variable] = isinstance(value, list)

        self._rules = (
            kernel.BY_ORDER * ("order" not in problem.disabled)
            | kernel.BY_UNUSED * ("unused" not in problem.disabled)
            | kernel.BY_SCREEN * ("screen" not in problem.disabled)
            | kernel.BY_EQUAL_VALUES * (not keeps_equal_values(problem))
        )

    def sweep(self, prefix: tuple[int, ...], cursor: tuple[int, ...]) -> Swept:
        """Go on until a program is found or a bounded amount of work is done."""
        if not cursor:
            cursor = (prefix[-1] if prefix and self._rules & kernel.BY_ORDER else -1,)
        depth = len(prefix) + len(cursor) - 1
        path = np.zeros(self._length, np.int64)
        path[: depth + 1] = prefix + cursor
        variables = self._values, self._sizes, self._is_list, self._unused, self._skipped
        status, depth, tried, skips = kernel.sweep(
            *self._catalogue, *variables, path, depth, len(prefix), self._rules, self._work
        )
        self._budget.candidates += tried
        skipped = [tuple(row[row >= 0].tolist()) for row in self._skipped[:skips]]
        places = tuple(path.tolist())
        return Swept(
            places if status == kernel.FOUND else None,
            None if status == kernel.FINISHED else places[len(prefix) : depth + 1],
            skipped if skips <= _MOST_SKIPPED else None,
        )


def _screening_order(row: Sequence[Any]) -> tuple[int, int]:
    """Most programs are refuted on the first example: it should say much, and be quick to run."""
    sizes = [len(_as_list(value)) for value in row]
    return -min(len(set(_as_list(row[-1]))), 4), max(max(sizes), 8)


def _as_list(value: Any) -> list[int]:
    return value if isinstance(value, list) else [value]


@lru_cache(maxsize=32)
def _catalogue_arrays(variables: int, commuted_too: bool) -> tuple[Array, Array]:
    statements, ends = catalogue(variables, commuted_too)
    table = [
        (kind, args[0], args[-1], KINDS[kind].takes_lists[0], KINDS[kind].gives_list)
        for kind, args in statements
    ]
    return np.array(table, np.int64), np.array(ends, np.int64)
