"""Tells a user's corrections from the cells that an earlier run filled.

A file doesn't say who wrote a cell. But an earlier run's cells all come from one program, which a
few examples teach, and the corrections are the few cells that differ from it. The program is found
as in RANSAC (Fischler and Bolles 1981): a row drawn at random is seldom a correction.
"""

from collections.abc import Collection
from random import Random
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synthmill.services.files.filling.filler import Filler
from synthmill.services.files.tables.table import is_blank, marks

_STARTS = 6
_MOST_EXAMPLES = 8
_PATIENCE = 2  # How many examples in a row may be added with no gain.
# An example must explain so many cells. Fewer are left as corrections, which are never changed.
_CELLS_AN_EXAMPLE = 3


class EarlierFill(NamedTuple):
    """A program that may have filled the column."""

    taught: list[int]  # The rows whose cells teach it.
    outputs: pa.Array
    differing: list[int]  # The rows that have an example which it doesn't give.

    @property
    def cost(self) -> int:
        return len(self.differing) + _CELLS_AN_EXAMPLE * len(self.taught)


def earlier_fills(
    filler: Filler, stated: Collection[int], stale: Collection[int] = ()
) -> list[EarlierFill]:
    """Several ways to teach the program that filled the column, or none if no program did.

    A program did if it gives most of the cells, and has nothing for the empty ones. The examples
    in the `stated` rows are known to be the user's. The `stale` rows have other inputs by now.
    """
    if 2 * np.count_nonzero(is_blank(filler.cells)) >= len(filler.cells):
        return []
    unfit = {*stated, *stale}
    rows = sorted(row for row, text in filler.examples.items() if text and row not in unfit)
    random, found = Random(0), []
    for start in [*rows[:1], *random.sample(rows[1:], min(_STARTS, len(rows) or 1) - 1)]:
        if own := _taught_from(start, filler, unfit, random):
            found.append(own)
        elif not found and start != rows[0]:
            return []
    if not found:
        return []
    best = min(found, key=lambda each: each.cost)
    if len(best.outputs.unique()) == 1:  # A column that mostly has one value is no sign of a run.
        return []
    is_left = is_blank(filler.cells) & ~is_blank(best.outputs)
    is_left[list(filler.examples)] = False
    if is_left.any() or 2 * len(set(best.differing).difference(stated)) >= len(filler.examples):
        return []
    return [each for each in found if each.outputs.equals(best.outputs)]


def _taught_from(
    start: int, filler: Filler, unfit: Collection[int], random: Random
) -> EarlierFill | None:
    """Adds rows that the program gets wrong as examples, and gives the best program on the way."""
    rows = np.array(list(filler.examples))
    texts = pa.array(filler.examples.values(), pa.string())
    taught, best = [start], None
    while len(taught) <= _MOST_EXAMPLES and (guess := filler.guess(taught)):
        differing = rows[marks(pc.not_equal(guess[1].take(rows), texts))].tolist()
        own = EarlierFill(taught, guess[1], differing)
        best = own if best is None or own.cost < best.cost else best
        others = [row for row in differing if row not in unfit and row not in taught]
        if len(others) <= _CELLS_AN_EXAMPLE or len(taught) - len(best.taught) == _PATIENCE:
            break
        taught = [*taught, random.choice(others)]
    return best
