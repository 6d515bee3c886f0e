"""Fills several columns in turn. Each may read those before it."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from math import inf
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synthmill.domains.text.recipes import Recipe
from synthmill.domains.text.runner import ColumnRunner
from synthmill.search.program.errors import excerpt
from synthmill.search.program.fuel import OutOfFuel
from synthmill.search.program.program import Program
from synthmill.services.files.filling.corrections import EarlierFill, earlier_fills
from synthmill.services.files.filling.filler import Filler, Filling, NotFilled, Request
from synthmill.services.files.tables.loaded import LoadedTable
from synthmill.services.files.tables.table import BadTable, marks

_COLUMNS_TRIED = 3  # So many of the last columns may be the corrected one, if none is named.


class Step(NamedTuple):
    """One filled column."""

    filler: Filler
    filling: Filling
    cells: pa.Array  # Those that change, with null for the others.
    corrected: list[int] | None = None  # The user's corrections, if it was filled once before.

    @property
    def name(self) -> str:
        return self.filler.loaded.labels[self.filler.target]


def fill_columns(
    loaded: LoadedTable,
    requests: Sequence[Request],
    refine: Callable[[Filler, Filling], Filling] = lambda _, filling: filling,
    **options: Any,
) -> Iterator[Step]:
    """Adds the new columns to `loaded`, and then yields a step for each request.

    It ends after a step whose program is unconvincing, and raises NotFilled if one has none.
    `refine` may add examples and search again. `options` are those of `Filler`.
    """
    targets = [_target(loaded, request, options) for request in requests]
    if twice := [target for target in targets if targets.count(target) > 1]:
        raise BadTable(f"the column {excerpt(loaded.labels[twice[0]])} is to be filled twice")
    # A corrected column's cells were made from the columns as an earlier run left them.
    earlier, changed = loaded, np.zeros(len(loaded.numbers), bool)
    for place, (target, request) in enumerate(zip(targets, requests, strict=True)):
        make = partial(Filler, target=target, request=request, unread=targets[place + 1 :])
        filler = make(loaded, **options)
        found = None if changed.any() else _attempt(filler)
        fits, corrected = isinstance(found, Filling) and not found.message, None
        ways, stale = [], np.flatnonzero(changed).tolist()
        if not fits or request.is_rerun or request.examples:
            ways = earlier_fills(make(earlier, **options), request.examples, stale)
        if ways and fits and not _is_rerun(request, ways[0], earlier):
            ways = []
        if ways:
            corrected = sorted({*ways[0].differing, *request.examples})
            filler, found = _reopened(filler, ways, corrected, stale), None
        if isinstance(found := found or _attempt(filler), NotFilled):
            raise _explained(found, filler, corrected, is_named=len(targets) > 1)
        filling = refine(filler, found)
        yield (step := Step(filler, filling, filler.new_cells(filling), corrected))
        if not filling.is_solved:
            return
        cells = pc.coalesce(step.cells, loaded.columns[target])
        before = ways[0].outputs if ways else cells
        changed |= marks(pc.not_equal(filling.outputs.fill_null(""), before)) & bool(ways)
        loaded, earlier = loaded.with_column(target, cells), earlier.with_column(target, before)


def recipe_of(steps: Sequence[Step], with_examples: bool = False) -> Recipe:
    return Recipe(tuple(step.filler.to_save(step.filling, with_examples) for step in steps))


def _target(loaded: LoadedTable, request: Request, options: dict[str, Any]) -> int:
    name = request.name
    if name is None and not loaded.partly_filled():
        for index in sorted(loaded.columns, reverse=True)[:_COLUMNS_TRIED]:
            if _is_corrected(loaded, index, request, options):
                return index
    is_new = name is not None and not loaded.table.indexes_of(name) and name not in loaded.added
    if not is_new:
        return loaded.target(name)
    if not (request.examples or request.sketch):
        raise BadTable(
            f"no column is named {excerpt(name)}: to add it, give an --example or a --sketch. "
            + loaded.table.listing
        )
    if not str(name).strip():
        raise BadTable("a new column needs a name")
    return loaded.add(str(name))


def _is_corrected(loaded: LoadedTable, index: int, request: Request, options: Any) -> bool:
    """Whether a program on the columns before it gives all but a few of its cells."""
    try:
        later = range(index + 1, len(loaded.labels))
        filler = Filler(loaded, loaded.target(loaded.labels[index]), request, later, **options)
    except BadTable:
        return False
    return any(way.differing for way in earlier_fills(filler, request.examples))


def _is_rerun(request: Request, way: EarlierFill, loaded: LoadedTable) -> bool:
    if not way.differing:
        return False
    if request.examples or not isinstance(program := request.is_rerun, Program):
        return True
    try:
        inputs = [loaded.columns[loaded.find(column.name)] for column in program.columns]
        return bool(ColumnRunner(program)(inputs).fill_null("").equals(way.outputs))
    except (BadTable, OutOfFuel):
        return False


def _reopened(
    filler: Filler, ways: list[EarlierFill], corrected: list[int], stale: list[int]
) -> Filler:
    """Keeps the corrections as examples, and a few of the earlier cells beside them."""

    # A row that teaches the earlier program may be one that it got wrong. Then no simple program
    # gives both that row and the corrections.
    def cost(taught: list[int]) -> float:
        guess = filler.guess([*taught, *corrected])
        return guess[0].cost if guess else inf

    # People type their first example at the top, or would have corrected a wrong cell there.
    first = [row for row in sorted(filler.examples)[:1] if row not in stale]
    taught = [] if filler.sketch else min(([*first, *way.taught] for way in ways), key=cost)
    return filler.reopened(np.setdiff1d(list(filler.examples), [*taught, *corrected]))


def _attempt(filler: Filler) -> Filling | NotFilled:
    try:
        return filler.fill()
    except NotFilled as error:
        return error


def _explained(
    error: NotFilled, filler: Filler, corrected: list[int] | None, is_named: bool
) -> NotFilled:
    name = f"{excerpt(filler.loaded.labels[filler.target])} is not filled: " * is_named
    advice = ". To fill the column anew, clear all its cells but the right ones" * bool(corrected)
    return NotFilled(f"{name}{error}{advice}{filler.loaded.causes(filler.left_out)}")
