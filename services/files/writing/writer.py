"""Writes one table, with its edits, to one file of any format."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from synthmill.services.files.formats.delimited import Delimited
from synthmill.services.files.tables.formulas import escape_formulas
from synthmill.services.files.tables.parallel import in_parallel
from synthmill.services.files.tables.table import Block, EditedBlocks, Edits, Table
from synthmill.services.files.writing.columns import Column, Content, Kind
from synthmill.services.files.writing.formats import SEPARATORS, SUFFIXES, write_content
from synthmill.services.files.writing.text import Layout


def own_format(table: Table) -> str:
    """The format that a table is written in unless the user asks for another."""
    return table.format if table.format in SUFFIXES else "csv"


class TableWriter:
    """Edits a copy of the table's file if the format allows, and otherwise writes a new one."""

    def __init__(self, table: Table, to: str, is_raw: bool) -> None:
        self._table, self._to, self._is_raw = table, to, is_raw
        self.is_copy = table.can_write(to)
        self.escaped = Counter[str]()  # For each column, its new cells that got an apostrophe.
        self.notes: list[str] = []  # What the new file lacks, or has in another form.

    def write(self, sink: IO[bytes], added: Sequence[str], edited: EditedBlocks) -> None:
        table, names = self._table, [*self._table.names, *added]
        if self._to in SEPARATORS and not self._is_raw:
            edited = self._escaped(names, edited)
        if self.is_copy:
            table.write(sink, added, edited)
            return
        first, layout = table.first, None
        if isinstance(first, Delimited) and first.format == self._to:
            layout = Layout(first.dialect, first.newline, first.file.mark, first.file.encode)
        with closing(in_parallel(lambda each: self._columns(len(names), *each), edited)) as blocks:
            content = Content(names, blocks, table.has_header)
            changes = write_content(sink, content, self._to, self._is_raw, layout)
        self.notes = [*table.left_behind(), *changes.notes]

    def _escaped(self, names: list[str], edited: EditedBlocks) -> Iterator[tuple[Block, Edits]]:
        for block, edits in edited:
            safe = {}
            for index, cells in edits.items():
                safe[index], count = escape_formulas(cells)
                self.escaped[names[index].strip()] += count
            yield block, safe

    def _columns(self, width: int, block: Block, edits: Edits) -> list[Column]:
        columns = self._table.typed(block, edits)
        empty = Column.of(pa.nulls(len(block.numbers), pa.string()), Kind.UNTYPED)
        columns += (empty.with_new(edits.get(index)) for index in range(len(columns), width))
        markers = [marker.strip() for marker in self._table.markers if marker.strip()]
        if not markers or self._to in SEPARATORS:
            return columns
        return [_unmarked(column, markers, edits.get(i)) for i, column in enumerate(columns)]


def _unmarked(column: Column, markers: list[str], new: pa.Array | None) -> Column:
    """A format that has empty cells of its own needs no text such as NULL for them."""
    is_marker = pc.is_in(pc.utf8_trim_whitespace(column.texts), pa.array(markers))
    is_marker = is_marker if new is None else pc.and_(is_marker, new.is_null())
    return column._replace(texts=pc.if_else(is_marker, None, column.texts))
