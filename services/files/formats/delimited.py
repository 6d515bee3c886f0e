"""CSV and TSV. New cells are spliced into the file's own text, so that no other byte changes."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO

import numpy as np
import pyarrow as pa

from synthmill.services.files.formats.decoding import TextFile
from synthmill.services.files.formats.dialect import Row
from synthmill.services.files.formats.records import Records
from synthmill.services.files.formats.scanning import Cells, measure, scan
from synthmill.services.files.formats.sniffing import fits, sniff, unreadable_row
from synthmill.services.files.messages import counted
from synthmill.services.files.tables.header import above_header
from synthmill.services.files.tables.parallel import in_parallel
from synthmill.services.files.tables.table import (
    AS_LINES,
    BadTable,
    Block,
    EditedBlocks,
    Edits,
    ReadOptions,
    Table,
    without_blank_rows,
)
from synthmill.services.files.writing.columns import Column

_CELLS_PER_BLOCK, _CHARACTERS_PER_BLOCK = 1_000_000, 1 << 21
_LINES_TO_CLOSE_A_QUOTE = 200


class Delimited(Table):
    runs_formulas = True

    def __init__(self, file: IO[bytes], reading: ReadOptions, suffix: str) -> None:
        self.file = TextFile(file, reading.encoding)
        head = self.file.head()
        self._may_be_lines = suffix not in (".csv", ".tsv", ".tab")
        with self._suggesting_lines():
            self.dialect, self.names, top, self.may_lack_header = sniff(head, reading, suffix)
        self.format = "tsv" if self.dialect.separator == "\t" else "csv"
        self.has_header, self._blank = bool(top), 0
        self._notes = sum(
            bool(row.text.strip(f"{self.dialect.separator} \r\n")) for row in top[:-1]
        )
        self.newline = next(iter(re.findall(r"\r\n?|\n", top[-1].text[-2:] if top else head)), "\n")
        self._top, self._rows_read = "".join(row.text for row in top), len(top)
        self.file.skip(self._top)

    def read_blocks(self) -> Iterator[Block]:
        scanned = in_parallel(self._scan, iter(self._next_rows, b""))

        def more() -> str:
            return next(scanned, (b"",))[0].decode()

        for data, regular in scanned:
            for block in [regular] if regular else self._parse_in_python(data.decode(), more):
                block.numbers += self._rows_read + 1
                self._rows_read += block.source[0].rows
                self._blank += block.source[0].rows - len(block.numbers)
                yield block

    def typed(self, block: Block, edits: Edits) -> list[Column]:
        records, kept = block.source
        rows = None if isinstance(kept, slice) else kept
        marked = Block(
            block.numbers, lambda i: records[i] if rows is None else records[i].take(rows)
        )
        return super().typed(marked, edits)

    def left_behind(self) -> list[str]:
        blank = f"Left out {counted(self._blank, 'blank row')}."
        return above_header(self._notes) + [blank] * bool(self._blank)

    def write(self, sink: IO[bytes], added: Sequence[str], edited: EditedBlocks) -> None:
        names = self.dialect.write(pa.array(added, pa.string()), len(self.names)).to_pylist()
        body = self._top.rstrip("\r\n")
        top = self.dialect.separator.join([body, *names]) + self._top[len(body) :]
        sink.write(self.file.mark + bytes(self.file.encode(top.encode() * self.has_header)))
        sink.writelines(in_parallel(self._spliced, edited))

    @contextmanager
    def _suggesting_lines(self) -> Iterator[None]:
        try:
            yield
        except BadTable as error:
            raise (BadTable(f"{error}. {AS_LINES}") if self._may_be_lines else error) from None

    def _spliced(self, edited: tuple[Block, Edits]) -> bytes | memoryview:
        block, edits = edited
        records, kept = block.source
        return self.file.encode(records.with_edits(kept, edits))

    def _next_rows(self) -> bytes:
        """Reads a block, and a few more lines if it seems to end inside a quoted cell."""
        parts = [self.file.block()]
        is_open = self.dialect.quote and _has_odd_quotes(parts[0])
        while is_open and len(parts) <= _LINES_TO_CLOSE_A_QUOTE:
            parts.append(self.file.line())
            is_open = not _has_odd_quotes(parts[-1])
        return b"".join(parts)

    def _scan(self, data: bytes) -> tuple[bytes, Block | None]:
        cells = scan(data, len(self.names), self.dialect)
        return data, self._block(cells) if cells else None

    def _block(self, cells: Cells) -> Block:
        """Its rows are numbered from 0, since the blocks before it may not be counted yet."""
        records = Records(cells, len(self.names), self.dialect)
        block, kept = without_blank_rows(np.arange(records.rows), records)
        block.source = records, kept
        return block

    def _parse_in_python(self, text: str, more: Callable[[], str]) -> Iterator[Block]:
        """The slow path, which also reads escapes and padded quotes, and explains a bad row."""
        width = len(self.names)
        rows = self.dialect.rows(text, more)
        while some := list(_one_block(rows, width)):
            written = [row.cells or [] for row in some]
            widths = np.array(list(map(len, written)))
            for place in np.flatnonzero((widths == 0) | (widths > width)).tolist():
                if not written[place] or not fits(written[place], width):
                    number = self._rows_read + place + 1
                    with self._suggesting_lines():
                        raise unreadable_row(
                            some[place], number, width, self.dialect, self.has_header
                        )
                del written[place][width:]
            yield self._block(measure([row.text for row in some], written))


def _has_odd_quotes(data: bytes) -> bool:
    return b'"' in data and bool(np.count_nonzero(np.frombuffer(data, np.uint8) == ord('"')) % 2)


def _one_block(rows: Iterator[Row], width: int) -> Iterator[Row]:
    """Takes one block's worth of rows. A short row counts in full, since it may be padded."""
    size = 0
    for count, row in enumerate(rows, 1):
        yield row
        size += len(row.text)
        # A row that can't be read is refused at once, before more of the file is searched.
        if row.cells is None or count * width > _CELLS_PER_BLOCK or size > _CHARACTERS_PER_BLOCK:
            return
