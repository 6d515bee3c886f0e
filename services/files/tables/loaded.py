"""A table that is held in memory, column by column."""

from collections.abc import Iterable, Mapping
from copy import copy
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synthmill.domains.text.columns import Numbers
from synthmill.search.program.errors import excerpt
from synthmill.services.files.tables.markers import advice_on_markers, find_markers
from synthmill.services.files.tables.table import (
    NO_HEADER,
    BadTable,
    Block,
    EditedBlocks,
    Edits,
    Table,
    is_blank,
)


class LoadedTable:
    """A whole table in memory, with a unique label for each column."""

    def __init__(self, table: Table, blocks: Iterable[Block]) -> None:
        self.table, self.blocks = table, list(blocks)
        self.numbers = np.concatenate([np.zeros(0, int), *(b.numbers for b in self.blocks)])
        self.added: list[str] = []  # The names of new columns, which come after the table's own.
        self.labels: list[str] = []
        for number, name in enumerate(table.names, 1):
            is_own = name.strip() and table.names.count(name) == 1
            self.labels.append(name if is_own else f"{name} (column {number})".strip())
        self.columns = {
            index: _joined(block.column(index) for block in self.blocks)
            for index in range(len(table.names))
            if index not in table.unreadable
        }

    @cached_property
    def stored(self) -> dict[int, pa.Array]:
        """The columns whose format hides digits, with all of those."""
        every = ((i, _joined(block.stored(i) for block in self.blocks)) for i in self._own)
        return {index: cells for index, cells in every if not cells.equals(self.columns[index])}

    @property
    def names(self) -> list[str]:
        return [*self.table.names, *self.added]

    @property
    def _own(self) -> list[int]:
        return [index for index in self.columns if index < len(self.table.names)]

    def add(self, name: str) -> int:
        """Appends an empty column, and returns its index."""
        self.columns[index := len(self.labels)] = pa.repeat("", len(self.numbers))
        self.labels.append(name)
        self.added.append(name)
        return index

    def find(self, name: str) -> int:
        if name in self.added:
            return len(self.table.names) + self.added.index(name)
        return self.table.find(name)

    def name_rows(self, rows: Iterable[int]) -> str:
        """Names the rows with these indexes as the user knows them."""
        return self.table.name_rows(self.numbers[list(rows)])

    def with_column(self, index: int, cells: pa.Array) -> "LoadedTable":
        """A copy in which a column has these cells."""
        other = copy(self)
        other.columns, other.stored = self.columns | {index: cells}, dict(self.stored)
        if index in self.stored:
            is_same = pc.equal(cells, self.columns[index])
            other.stored[index] = pc.if_else(is_same, self.stored[index], cells)
        return other

    def partly_filled(self) -> list[int]:
        return [
            index
            for index, cells in self.columns.items()
            if self.is_open(index).any() and not is_blank(cells).all()
        ]

    def is_open(self, index: int) -> Numbers:
        """Marks the cells of a column that are empty and may be filled."""
        return is_blank(self.columns[index]) & ~self.table.is_reserved(index, self.numbers)

    def target(self, name: str | None) -> int:
        """Returns the index of the column to fill: the named one, or the only partly filled one."""
        if name is not None:
            return self._without_markers(self.find(name))
        found = self.partly_filled()
        if not found:
            marked = {i: a for i in self.columns if (a := self._advice_on_markers(i))}
            # An example in a first row of data would be taken for its column's name.
            is_odd = any(is_blank(cells).all() for cells in self.columns.values())
            is_odd &= self.table.has_header and not self.table.may_lack_header
            raise BadTable(
                "no column is partly filled: type the output of a row or two into a new one, or "
                "name one with --column. "
                + self.table.listing
                + f". {NO_HEADER}" * (is_odd and self.table.format not in ("jsonl", "parquet"))
                + self.causes({**self.table.hidden, **self.table.unreadable, **marked})
            )
        if found[1:]:
            names = ", ".join(excerpt(self.labels[index]) for index in found[:20])
            raise BadTable(f"several columns are partly filled: choose among {names} with --column")
        return self._without_markers(found[0])

    def _without_markers(self, index: int) -> int:
        """Refuses a column to fill if it is unclear whether a text such as NULL is an example."""
        if advice := self._advice_on_markers(index):
            raise BadTable(f"the column {excerpt(self.labels[index])} {advice}")
        return index

    def _advice_on_markers(self, index: int) -> str | None:
        cells = self.columns[index]
        return advice_on_markers(self.table, find_markers(cells), bool(is_blank(cells).any()))

    def causes(self, left_out: Mapping[int, str]) -> str:
        """Says what is wrong with these columns, as sentences to append to a message."""
        known = [index for index in left_out if index < len(self.labels)][:10]
        return "".join(f". The column {excerpt(self.labels[i])} {left_out[i]}" for i in known)

    def by_block(self, edits: Edits) -> EditedBlocks:
        """Splits the edits of whole columns into the blocks that a table's `write` takes."""
        start = 0
        for block in self.blocks:
            yield block, {i: values.slice(start, len(block.numbers)) for i, values in edits.items()}
            start += len(block.numbers)


def _joined(parts: Iterable[pa.Array]) -> pa.Array:
    return pa.concat_arrays([pa.array([], pa.string()), *parts])
