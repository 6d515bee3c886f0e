"""Puts texts into a sheet's XML as it streams by, and leaves every other byte as it is."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import IO, NamedTuple
from xml.parsers import expat
from xml.sax.saxutils import escape

from openpyxl.utils import column_index_from_string, get_column_letter
from openpyxl.worksheet.cell_range import CellRange

from synthmill.services.tables.table import BadTable

RowEdits = tuple[int, dict[int, str]]  # A row's number, and its new texts by column from 0.

_CHUNK = 1 << 20
_LONGEST_TEXT = 32_767
# XML can't hold these, and a text that looks like their escapes must not be taken for one.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_FORMULA = re.compile(
    rb'<c r="([A-Z]+)\d+"([^>]*)><f[^>]*(?:/>|>[^<]*</f>)(?:<v>([^<]*)</v>|<v ?/>)?</c>'
)
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')


class Survey(NamedTuple):
    uncalculated: set[int]  # Columns with formulas that a program wrote, and no spreadsheet ran.
    merged: list[CellRange]


def survey(xml: IO[bytes], may_have_zeros: bool) -> Survey:
    """XlsxWriter saves 0 as each formula's value, and asks for all to be calculated."""
    values, merged, rest = defaultdict(set), set(), b""
    for chunk in iter(partial(xml.read, _CHUNK), b""):
        text = rest + chunk
        for letters, attributes, value in _FORMULA.findall(text) if b"<f" in text else ():
            kind = "other" if b't="str"' in attributes or value not in (b"", b"0") else value
            values[column_index_from_string(letters.decode()) - 1].add(kind)
        merged |= set(_MERGED.findall(text))
        rest = text[-20_000:]
    return Survey(
        {n for n, found in values.items() if b"" in found or (may_have_zeros and found == {b"0"})},
        [CellRange(cells.decode()) for cells in merged],
    )


def patch_sheet(
    source: IO[bytes], sink: IO[bytes], edits: Iterator[RowEdits], width: int, added: int
) -> None:
    """`edits` are in the rows' order. A cell with a formula stays."""
    patcher = _Patcher(sink, edits, width, added)
    for chunk in iter(partial(source.read, _CHUNK), b""):
        patcher.feed(chunk)
    patcher.feed(b"")


class _Patcher:
    def __init__(self, sink: IO[bytes], edits: Iterator[RowEdits], width: int, added: int) -> None:
        self._sink, self._edits, self._width, self._added = sink, edits, width, added
        self._parser = expat.ParserCreate()
        self._parser.StartElementHandler, self._parser.EndElementHandler = self._start, self._end
        self._held, self._held_from = bytearray(), 0  # What is read, and not yet written.
        self._out: list[bytes] = []
        self._next: RowEdits | None = (0, {})
        self._prefix, self._row, self._column = "", 0, -1
        self._texts: dict[int, str] = {}  # For the rest of this row.
        self._old: dict[str, str] | None = None  # The attributes of a cell that is to be replaced.

    def feed(self, chunk: bytes) -> None:
        self._held += chunk
        self._parser.Parse(chunk, not chunk)
        self._sink.write(b"".join([*self._out, b"" if chunk else self._held]))
        self._out.clear()

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        prefix, colon, name = name.rpartition(":")
        if name == "c" and self._texts:
            letters = attributes.get("r", "").rstrip("0123456789")
            column = column_index_from_string(letters) - 1 if letters else self._column + 1
            self._write_cells_before(column)
            self._column, self._old = column, attributes if column in self._texts else None
        elif name in ("f", "v", "t") and self._old is not None:
            self._note_content(name)
        elif name == "row":
            self._pass()
            self._prefix, self._column = prefix + colon, -1
            self._row = int(attributes.get("r", self._row + 1))
            while self._next and self._next[0] < self._row:
                self._next = next(self._edits, None)
            self._texts = self._next[1] if self._next and self._next[0] == self._row else {}
        elif name == "dimension" and self._added:
            self._pass()
            self._widen()

    def _end(self, name: str) -> None:
        if self._texts and name.endswith("row"):
            self._write_cells_before(1 << 20)

    def _note_content(self, name: str) -> None:
        if name == "f":
            del self._texts[self._column]
            self._old = None
        elif self._column >= self._width:
            cell = f"{get_column_letter(self._column + 1)}{self._row}"
            raise BadTable(f"the new column would overwrite {cell}: give that column a name")

    def _write_cells_before(self, stop: int) -> None:
        self._pass(is_kept=self._old is None)
        for column in sorted(column for column in self._texts if column < stop):
            style = (self._old or {}).get("s", "") if column == self._column else ""
            self._out.append(self._cell(column, style, self._texts.pop(column)))
        self._old = None

    def _cell(self, column: int, style: str, text: str) -> bytes:
        """An inline string is never a formula or a number, whatever it looks like."""
        place, p = f"{get_column_letter(column + 1)}{self._row}", self._prefix
        if len(text) > _LONGEST_TEXT:
            raise BadTable(
                f"{place} would have more than the {_LONGEST_TEXT:,} characters of a cell"
            )
        text = _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", escape(text))
        inner = f'<{p}is><{p}t xml:space="preserve">{text}</{p}t></{p}is>'
        style = f' s="{style}"' * style.isdecimal()
        return f'<{p}c r="{place}"{style} t="inlineStr">{inner}</{p}c>'.encode()

    def _widen(self) -> None:
        """Some readers trust the stated size."""
        last = self._width + self._added
        found = re.match(rb'([^>]*ref="\w+:)([A-Z]+)', self._held)
        if found and column_index_from_string(found[2].decode()) < last:
            self._out.append(found[1] + get_column_letter(last).encode())
            self._held_from += found.end()
            self._held = self._held[found.end() :]

    def _pass(self, is_kept: bool = True) -> None:
        """Writes or drops what lies before the parser's place."""
        size = self._parser.CurrentByteIndex - self._held_from
        self._out += [bytes(self._held[:size])] * is_kept
        del self._held[:size]
        self._held_from += size
