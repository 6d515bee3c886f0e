"""Fills several columns in turn. Each may read those before it."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from synthmill.domains.text.recipes import Recipe
from synthmill.search.program.errors import excerpt
from synthmill.services.files.filling.filler import Filler, Filling, NotFilled, Request
from synthmill.services.files.tables.loaded import LoadedTable
from synthmill.services.files.tables.table import BadTable

_SKETCH_HOLDS = ". A filled column keeps its sketch: give another with --sketch, or '??' for any"


class Step(NamedTuple):
    """One filled column."""

    filler: Filler
    filling: Filling
    cells: pa.Array  # Those that change, with null for the others.

    @property
    def column(self) -> pa.Array:
        """All its cells, after the change."""
        return pc.coalesce(self.cells, self.filler.loaded.columns[self.filler.target])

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
    targets = [_target(loaded, request) for request in requests]
    if twice := [target for target in targets if targets.count(target) > 1]:
        raise BadTable(f"the column {excerpt(loaded.labels[twice[0]])} is to be filled twice")
    is_answered = False
    for place, (target, request) in enumerate(zip(targets, requests, strict=True)):
        later = targets[place + 1 :]
        name = f"{excerpt(loaded.labels[target])} is not filled: " * (len(targets) > 1)
        try:
            filler = Filler(loaded, target, request, later, **options)
            given = filler.examples | filler.exceptions
            filling = refine(filler, filler.fill())
        except NotFilled as error:
            hint = _SKETCH_HOLDS * (filler.is_rerun and filler.sketch is not None)
            raise NotFilled(f"{name}{error}{loaded.causes(filler.left_out)}{hint}") from None
        except BadTable as error:
            # A refusal would make the caller drop the answers that were given for earlier columns.
            if is_answered:
                raise NotFilled(f"{name}{error}") from None
            raise
        is_answered |= filler.examples | filler.exceptions != given
        yield (step := Step(filler, filling, filler.new_cells(filling)))
        if not (later and filling.is_solved):
            return
        loaded = loaded.with_column(target, step.column)


def recipe_of(steps: Sequence[Step], with_examples: bool = False) -> Recipe:
    return Recipe(tuple(step.filler.to_save(step.filling, with_examples) for step in steps))


def _target(loaded: LoadedTable, request: Request) -> int:
    name = request.name
    if len(request.stale) and name in set(loaded.labels).difference(loaded.names):
        return loaded.labels.index(name)  # An earlier run filled a column with no name of its own.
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
