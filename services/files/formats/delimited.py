"""CSV and TSV. New cells are spliced into the file's own text, so that no other byte changes."""

from collections.abc import Callable, Iterator, Sequence
from typing import IO

import numpy as np
import pyarrow as pa

from synthmill.services.files.formats.decoding import TextFile
from synthmill.services.files.formats.dialect import Row
from synthmill.services.files.formats.records import Records
from synthmill.services.files.formats.scanning import Cells, measure, scan
from synthmill.services.files.formats.sniffing import fits, sniff, unreadable_row
from synthmill.services.files.tables.parallel import in_parallel
from synthmill.services.files.tables.table import (
    Block,
    EditedBlocks,
    Edits,
    ReadOptions,
    Table,
    without_blank_rows,
)

_CELLS_PER_BLOCK, _CHARACTERS_PER_BLOCK = 1_000_000, 1 << 21
_LINES_TO_CLOSE_A_QUOTE = 200


class Delimited(Table):
    runs_formulas = True

    def __init__(self, file: IO[bytes], reading: ReadOptions, suffix: str) -> None:
        self._file = TextFile(file, reading.encoding)
        self._dialect, top = sniff(self._file.head(), reading, suffix)
        self._top, self._rows_read = "".join(row.text for row in top), len(top)
        self._file.skip(self._top)
        names = enumerate(top[-1].cells or ())
        self.names = [self._dialect.read(pa.array([name]), i)[0].as_py() for i, name in names]

    def read_blocks(self) -> Iterator[Block]:
        scanned = in_parallel(self._scan, iter(self._next_rows, b""))

        def more() -> str:
            return next(scanned, (b"",))[0].decode()

        for data, regular in scanned:
            for block in [regular] if regular else self._parse_in_python(data.decode(), more):
                block.numbers += self._rows_read + 1
                self._rows_read += block.source[0].rows
                yield block

    def write(self, sink: IO[bytes], added: Sequence[str], edited: EditedBlocks) -> None:
        names = self._dialect.write(pa.array(added, pa.string()), len(self.names)).to_pylist()
        body = self._top.rstrip("\r\n")
        top = self._dialect.separator.join([body, *names]) + self._top[len(body) :]
        sink.write(self._file.mark + bytes(self._file.encode(top.encode())))
        sink.writelines(in_parallel(self._spliced, edited))

    def _spliced(self, edited: tuple[Block, Edits]) -> bytes | memoryview:
        block, edits = edited
        records, kept = block.source
        return self._file.encode(records.with_edits(kept, edits))

    def _next_rows(self) -> bytes:
        """Reads a block, and a few more lines if it seems to end inside a quoted cell."""
        parts = [self._file.block()]
        is_open = self._dialect.quote and _has_odd_quotes(parts[0])
        while is_open and len(parts) <= _LINES_TO_CLOSE_A_QUOTE:
            parts.append(self._file.line())
            is_open = not _has_odd_quotes(parts[-1])
        return b"".join(parts)

    def _scan(self, data: bytes) -> tuple[bytes, Block | None]:
        cells = scan(data, len(self.names), self._dialect)
        return data, self._block(cells) if cells else None

    def _block(self, cells: Cells) -> Block:
        """Its rows are numbered from 0, since the blocks before it may not be counted yet."""
        records = Records(cells, len(self.names), self._dialect)
        block, kept = without_blank_rows(np.arange(records.rows), records)
        block.source = records, kept
        return block

    def _parse_in_python(self, text: str, more: Callable[[], str]) -> Iterator[Block]:
        """The slow path, which also reads escapes and padded quotes, and explains a bad row."""
        width = len(self.names)
        rows = self._dialect.rows(text, more)
        while some := list(_one_block(rows, width)):
            written = [row.cells or [] for row in some]
            widths = np.array(list(map(len, written)))
            for place in np.flatnonzero((widths == 0) | (widths > width)).tolist():
                if not written[place] or not fits(written[place], width):
                    number = self._rows_read + place + 1
                    raise unreadable_row(some[place], number, width, self._dialect)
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
