"""Raw lines, such as a log's. Each is one cell, whatever quotes or separators it has."""

from collections.abc import Iterator, Sequence
from typing import IO

import numpy as np

from synthmill.domains.text.columns import between
from synthmill.services.files.formats.decoding import TextFile
from synthmill.services.files.messages import counted
from synthmill.services.files.tables.table import (
    LINE,
    BadTable,
    Block,
    EditedBlocks,
    Edits,
    ReadOptions,
    Table,
    without_blank_rows,
)
from synthmill.services.files.writing.columns import Column, Kind

_NEWLINE, _RETURN = b"\n\r"


class Lines(Table):
    format = "lines"

    def __init__(self, file: IO[bytes], reading: ReadOptions) -> None:
        self._file = TextFile(file, reading.encoding)
        self.names, self.has_header, self._blank = [LINE], not reading.no_header, 0
        if not (head := self._file.head()):
            raise BadTable("the file is empty")
        # A progress bar leaves carriage returns inside a line, and `grep -n` doesn't count them.
        self._end = b"\n" if "\n" in head else b"\r"

    def read_blocks(self) -> Iterator[Block]:
        first = 1
        for data in iter(self._next_lines, b""):
            text = np.frombuffer(data, np.uint8)
            stops = np.flatnonzero((text == _NEWLINE) | (text == self._end[0]))
            starts = np.append(0, stops[:-1] + 1)
            stops -= (text.take(stops - 1) == _RETURN) & (stops > starts)
            numbers = np.arange(len(stops)) + first
            block, _ = without_blank_rows(numbers, [between(data, starts, stops)])
            block.source = block.column(0)
            first, self._blank = first + len(stops), self._blank + len(stops) - len(block.numbers)
            yield block

    def typed(self, block: Block, edits: Edits) -> list[Column]:
        return [Column.of(block.source, Kind.TEXT).with_new(edits.get(0))]

    def left_behind(self) -> list[str]:
        return [f"Left out {counted(self._blank, 'blank line')}."] * bool(self._blank)

    def write(self, sink: IO[bytes], added: Sequence[str], edited: EditedBlocks) -> None:
        raise BadTable("lines have no room for new columns, so they are written as a table")

    def _next_lines(self) -> bytes:
        """Whole lines, of which the last has its ending too."""
        parts = [self._file.block()]
        while parts[-1] and not parts[-1].endswith((self._end, b"\n")):
            parts.append(self._file.line())
        return b"".join(parts) + b"\n" * bool(parts[0] and not parts[-1])
