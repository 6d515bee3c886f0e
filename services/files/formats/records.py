"""Takes columns out of a block of CSV text, and puts other cells into it."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synthmill.domains.text.columns import Numbers, between
from synthmill.services.files.formats.dialect import Dialect
from synthmill.services.files.formats.scanning import Cells
from synthmill.services.files.formats.splicing import Replacements, splice
from synthmill.services.files.tables.table import Edits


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
            is_needed = np.bincount(missing) > 0
            runs = pc.binary_repeat(self._dialect.separator, np.arange(len(is_needed)) * is_needed)
            replacements.append(Replacements(starts, stops, texts, runs, missing))
        return splice(self._cells.data, replacements)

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
