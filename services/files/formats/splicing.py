"""Takes columns out of a block of CSV text, and puts other cells into it."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synthmill.domains.text.columns import Numbers, between, cooked, raw
from synthmill.services.files.formats.dialect import Dialect
from synthmill.services.files.formats.scanning import Cells
from synthmill.services.files.tables.table import Edits


class _Replacements(NamedTuple):
    """Spans of a block, in order, and what takes the place of each."""

    starts: Numbers
    stops: Numbers
    separators: Numbers  # How many go before each text, for the cells that its row lacks.
    texts: pa.Array


class Records:
    """A block of CSV text as a sequence of columns. A column is only copied when it is read."""

    def __init__(self, cells: Cells, width: int, dialect: Dialect) -> None:
        self._cells, self._width, self._dialect = cells, width, dialect
        self.rows = len(cells.starts)
        self._is_full = len(cells.stops) == self.rows * width
        self._columns: dict[int, pa.Array] = {}

    def __len__(self) -> int:
        return self._width

    def __getitem__(self, index: int) -> pa.Array:
        if index not in self._columns:
            written = between(self._cells.data, *self._spans(index))
            self._columns[index] = self._dialect.read(written, index)
        return self._columns[index]

    def with_edits(self, kept: Numbers | slice, edits: Edits) -> bytes | memoryview:
        """Returns the block's bytes with the edits made. `kept` are the rows that aren't blank."""
        widths, replacements = self._cells.widths.copy(), []
        for index, values in sorted(edits.items()):
            changed = kept
            if index >= self._width:
                changed, values = self._whole_column(kept, values)
            elif values.null_count:
                changed = np.arange(self.rows)[kept][np.asarray(values.is_valid())]
                values = values.drop_null()
            starts, stops = (side[changed] for side in self._spans(index))
            missing = np.maximum(index + 1 - widths[changed], 0)
            widths[changed] += missing
            texts = self._dialect.write(values, index)
            replacements.append(_Replacements(starts, stops, missing, texts))
        if not replacements:
            return self._cells.data
        return _splice(self._cells.data, _merged(replacements), self._dialect.separator)

    def _spans(self, index: int) -> tuple[Numbers, Numbers]:
        """Where a column's cells start and stop. A cell that a row lacks is empty, at its end."""
        _, starts, widths, stops = self._cells
        if self._is_full:
            own = stops[min(index, self._width - 1) :: self._width]
            if index >= self._width:
                return own, own
            return stops[index - 1 :: self._width] + 1 if index else starts, own
        places = widths.cumsum() - np.maximum(widths - index, 1)
        own = stops.take(places)
        return np.where(index < widths, stops.take(places - 1) + 1, own) if index else starts, own

    def _whole_column(
        self, kept: Numbers | slice, values: pa.Array
    ) -> tuple[Numbers | slice, pa.Array]:
        """Returns the rows that get a cell of an added column, and those cells.

        Every row with data gets one, and so does a blank row that has all its separators.
        """
        if len(values) == self.rows:
            return kept, values.fill_null("")
        places = np.full(self.rows, -1)
        places[kept] = np.arange(len(values))
        rows = np.flatnonzero((places >= 0) | (self._cells.widths >= max(self._width, 2)))
        return rows, values.take(pa.array(places[rows], mask=places[rows] < 0)).fill_null("")


def _merged(columns: list[_Replacements]) -> _Replacements:
    if len(columns) == 1:
        return columns[0]
    *numbers, texts = zip(*columns, strict=True)
    starts, stops, separators = map(np.concatenate, numbers)
    order = np.argsort(starts, kind="stable")
    return _Replacements(
        starts[order], stops[order], separators[order], pa.concat_arrays(texts).take(order)
    )


def _splice(data: bytes, replacements: _Replacements, separator: str) -> memoryview:
    """Makes all the replacements in one vectorised operation."""
    starts, stops, separators, texts = replacements
    count = len(starts)
    # The edges cut the data into pieces to keep and pieces to replace, alternately.
    edges = np.empty(2 * count + 2, np.int32)
    edges[0], edges[1:-1:2], edges[2:-1:2], edges[-1] = 0, starts, stops, len(data)
    is_needed = np.bincount(separators) > 0
    runs = pc.binary_repeat(separator, np.arange(len(is_needed)) * is_needed)
    pieces = pa.concat_arrays([cooked(edges, data, pa.string()), texts, runs])
    # For each replacement this takes the piece before it, a run of separators and its text.
    taken = np.empty(3 * count + 1, np.int32)
    taken[::3] = np.arange(0, 2 * count + 1, 2, np.int32)
    taken[1::3] = separators + (3 * count + 1)
    taken[2::3] = np.arange(2 * count + 1, 3 * count + 1, dtype=np.int32)
    return raw(pc.take(pieces, taken, boundscheck=False))[1].data
