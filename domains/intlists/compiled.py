"""Runs the compiled kernel from Python: it lays out a problem's arrays, and resumes sweeps."""

from collections.abc import Sequence
from functools import lru_cache
from time import thread_time
from typing import Any, NamedTuple

import numpy as np

from synthmill.domains.intlists import kernel
from synthmill.domains.intlists.jit import Array
from synthmill.domains.intlists.plain import keeps_equal_values
from synthmill.domains.intlists.statements import KINDS, catalogue
from synthmill.search.core.clock import loading
from synthmill.search.core.space import Problem

# How many list elements one call of the kernel may handle. It takes a few milliseconds.
_ELEMENTS_A_SWEEP = 1_500_000
_ELEMENTS_A_MICROSECOND = 100
_LOADING_SECONDS = 0.3  # About how long it takes to import Numba and load the cached kernel.
_UNCOMPILED_PART = 10  # A sweep is short if it needs no more than one in so many of those elements.
_MOST_SKIPPED = 100
# The arrays start with room for this many statements, which suits any guided search.
_FIRST_CAPACITY = 16
_NO_PENALTIES = np.zeros(0, np.int64)


class Swept(NamedTuple):
    """What one call of the kernel came to."""

    program: tuple[int, ...] | None
    cursor: tuple[int, ...] | None  # Where to resume, or None if the sweep is finished.
    # Prefixes with a number too large for the kernel, or None if there are too many to list.
    skipped: list[tuple[int, ...]] | None


class Sweeper:
    """Holds the kernel's arrays for one problem."""

    _uncompiled_seconds = 0.0  # What this process has spent on uncompiled sweeps.

    def __init__(self, problem: Problem) -> None:
        self._budget = problem.budget
        self._rows = [(*row, out) for row, out in zip(problem.inputs, problem.outputs, strict=True)]
        self._rows.sort(key=_screening_order)
        self._inputs = len(problem.inputs[0])
        self._commuted_too = "commutative" in problem.disabled
        self._width = max(1, *(len(_as_list(value)) for row in self._rows for value in row))
        self._work = max(1, _ELEMENTS_A_SWEEP // (self._width + 5))
        self._allocate(_FIRST_CAPACITY)
        self.rules = (
            kernel.BY_ORDER * ("order" not in problem.disabled)
            | kernel.BY_UNUSED * ("unused" not in problem.disabled)
            | kernel.BY_SCREEN * ("screen" not in problem.disabled)
            | kernel.BY_EQUAL_VALUES * (not keeps_equal_values(problem))
        )

    def catalogue(self, variables: int) -> tuple[Array, Array]:
        return catalogue_arrays(variables, self._commuted_too)

    def sweep(
        self,
        length: int,
        prefix: tuple[int, ...],
        cursor: tuple[int, ...],
        penalties: Array = _NO_PENALTIES,
    ) -> Swept:
        """Searches the programs of this length that start with `prefix`, from `cursor` on.

        It stops at the first program that fits, or after a bounded amount of work.
        """
        if length > self._capacity:
            self._allocate(2 * length)
        if not cursor:
            cursor = (prefix[-1] if prefix and self.rules & kernel.BY_ORDER else -1,)
        depth = len(prefix) + len(cursor) - 1
        path = np.zeros(length, np.int64)
        path[: depth + 1] = prefix + cursor
        arrays = *self.catalogue(self._inputs + length), *self.variables, *self.scratch
        rules = self.rules | kernel.BY_PENALTIES * (penalties is not _NO_PENALTIES)
        status, depth, tried, skips = self._run(
            arrays, path, penalties, self._inputs, depth, len(prefix), rules
        )
        self._budget.candidates += tried
        skipped = [tuple(row[row >= 0].tolist()) for row in self.scratch[1][:skips, :length]]
        places = tuple(path.tolist())
        if status != kernel.FOUND:
            self._budget.spend(tried * (self._width + 5) / _ELEMENTS_A_MICROSECOND)
        return Swept(
            places if status == kernel.FOUND else None,
            None if status == kernel.FINISHED else places[len(prefix) : depth + 1],
            skipped if skips <= _MOST_SKIPPED else None,
        )

    def _run(self, arrays: tuple[Array, ...], path: Array, *rest: Any) -> tuple[int, int, int, int]:
        """Short sweeps run uncompiled, until they have taken as long as loading the kernel would.

        It is the same code, so the result and the counted work are the same either way.
        """
        sweep: Any = kernel.sweep
        if not sweep.is_loaded and Sweeper._uncompiled_seconds > _LOADING_SECONDS:
            sweep.load((*arrays, path, *rest, self._work), waits=False)
        if not sweep.is_loaded:
            start, own = thread_time(), path.copy()
            with loading(), np.errstate(over="ignore"):
                result = sweep.uncompiled(*arrays, own, *rest, self._work // _UNCOMPILED_PART)
            Sweeper._uncompiled_seconds += thread_time() - start
            if result[0] != kernel.PAUSED:
                path[:] = own
                return result  # type: ignore[no-any-return]
        return sweep(*arrays, path, *rest, self._work)  # type: ignore[no-any-return]

    def _allocate(self, statements: int) -> None:
        self._capacity = statements
        values = np.zeros((self._inputs + statements + 1, len(self._rows), self._width), np.int64)
        sizes, is_list = np.zeros(values.shape[:2], np.int64), np.zeros(len(values), np.int64)
        for example, row in enumerate(self._rows):
            for variable, value in zip([*range(self._inputs), -1], row, strict=True):
                items = _as_list(value)
                values[variable, example, : len(items)] = items
                sizes[variable, example] = len(items)
                is_list[variable] = isinstance(value, list)
        self.variables = values, sizes, is_list
        stack = np.zeros((statements + 1, 2), np.int64)
        self.scratch = stack, np.zeros((_MOST_SKIPPED, statements), np.int64)


def _screening_order(row: Sequence[Any]) -> tuple[int, int]:
    """Most programs are refuted on the first example, so it should be informative and short."""
    sizes = [len(_as_list(value)) for value in row]
    return -min(len(set(_as_list(row[-1]))), 4), max(max(sizes), 8)


def _as_list(value: Any) -> list[int]:
    return value if isinstance(value, list) else [value]


@lru_cache(maxsize=32)
def catalogue_arrays(variables: int, commuted_too: bool) -> tuple[Array, Array]:
    """The catalogue as the kernel reads it. `kernel.sweep` describes the columns."""
    statements, ends = catalogue(variables, commuted_too)
    table = [
        (kind, args[0], args[-1], KINDS[kind].takes_lists[0], KINDS[kind].gives_list)
        for kind, args in statements
    ]
    return np.array(table, np.int64), np.array(ends, np.int64)
