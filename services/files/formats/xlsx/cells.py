"""Streams the cells of a sheet into arrays, and reads the strings that they share."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from openpyxl.utils import column_index_from_string, get_column_letter

from synthmill.domains.text.columns import Numbers
from synthmill.services.files.formats.xlsx.markup import (
    CHUNK,
    Element,
    new_parser,
    unescape_controls,
)
from synthmill.services.files.tables.table import marks

MAX_COLUMNS = 16_384
INLINE = "inlineStr"  # A cell of this kind is never a formula or a number, whatever it looks like.
_SETTINGS = {"dimension", "col", "autoFilter", "sortState", "mergeCell"}
_ATTRIBUTES = pa.struct(dict.fromkeys("rts", pa.string()))


class Cell(NamedTuple):
    kind: str  # Its `t` attribute, which says what its value stands for.
    value: str | None
    style: str


@dataclass
class Batch:
    """Some consecutive rows of a sheet. Rows and cells are known by their indexes in the batch."""

    # For each row:
    numbers: Numbers
    row_ends: Numbers  # The offset of its end tag.
    row_styles: pa.Array  # Null unless it has a style of its own.
    # For each cell, in the order of rows and then of columns:
    rows: Numbers
    columns: Numbers  # Counted from 0.
    kinds: pa.Array
    values: pa.Array
    styles: pa.Array
    starts: Numbers  # The offsets of its start tag and of its end tag.
    ends: Numbers
    formulas: dict[int, Element]
    prefix: str  # That of the sheet's namespace.
    settings: list[Element]  # The start tags before or after the rows that name a range of cells.

    def cells(self, places: Numbers) -> list[Cell]:
        fields = (each.take(places).to_pylist() for each in (self.kinds, self.values, self.styles))
        return list(map(Cell, *fields))

    def address(self, place: int) -> str:
        return address(int(self.columns[place]), self.numbers[self.rows[place]])

    def is_kind(self, *kinds: str) -> Numbers:
        """Marks the cells that have a value of one of these kinds."""
        return marks(pc.is_in(self.kinds, pa.array(kinds))) & self.has_value

    @cached_property
    def has_value(self) -> Numbers:
        return marks(pc.not_equal(self.values, ""))

    def find(self, rows: Numbers, column: int) -> pa.Array:
        """The column's cell in each of these rows, or null where the file leaves it out."""
        keys = rows * MAX_COLUMNS + column
        places = self._keys.searchsorted(keys, "right") - 1
        return pa.array(places, mask=self._keys[places] != keys)

    def gaps(self, rows: Numbers, column: int) -> Numbers:
        """The offset at which a new cell of the column belongs in each of these rows."""
        after = self._keys.searchsorted(rows * MAX_COLUMNS + column)
        is_last = self._keys[after] // MAX_COLUMNS != rows
        return np.where(is_last, self.row_ends[rows], np.append(self.starts, 0)[after])

    @cached_property
    def _keys(self) -> Numbers:
        """The last is past every cell, so that any search finds a key."""
        return np.append(self.rows * MAX_COLUMNS + self.columns, len(self.numbers) * MAX_COLUMNS)


def address(column: int, row: int) -> str:
    return f"{get_column_letter(column + 1)}{row}"


class _LocalNames(dict[str, str]):
    """A look-up here takes half as long as a call of a cached function."""

    def __missing__(self, tag: str) -> str:
        if len(self) > 1000:
            self.clear()
        return self.setdefault(tag, tag.rpartition(":")[2])


def read_sheet(xml: IO[bytes], size: int) -> Iterator[Batch]:
    """Yields the sheet in batches of about `size` cells. There is always at least one.

    The handlers run several times for each cell, so they only note what they see.
    """
    parser, names, seen, batches = new_parser(), _LocalNames(), _Seen(), list[Batch]()
    cells, values, starts, ends = seen.cells, seen.values, seen.starts, seen.ends
    runs, pieces, number = list[str](), list[str](), 0

    # Drawings and extensions have elements named `row` and `f` too, outside the sheet's data.
    def start_outside(tag: str, attributes: dict[str, str]) -> None:
        if names[tag] == "sheetData":
            seen.prefix = tag.removesuffix("sheetData")
            parser.StartElementHandler, parser.EndElementHandler = start, end
        elif names[tag] in _SETTINGS:
            seen.settings.append(Element(tag, attributes, parser.CurrentByteIndex))
        pieces.clear()

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal number
        name = names[tag]
        if name == "c":
            cells.append(attributes)
            values.append(None)
            starts.append(parser.CurrentByteIndex)
        elif name == "row":
            last, number = number, int(float(attributes.get("r", number + 1)))
            if number <= last:
                raise ValueError(f"row {number} comes after row {last}")
            is_styled = attributes.get("customFormat") in ("1", "true")
            seen.row_styles.append(attributes.get("s", "0") if is_styled else None)
        elif name == "f":
            seen.formulas[len(cells) - 1] = Element(tag, attributes, parser.CurrentByteIndex)
        pieces.clear()

    def end(tag: str) -> None:
        name = names[tag]
        if name == "v":
            values[-1] = "".join(pieces)
        elif name == "c":
            ends.append(parser.CurrentByteIndex)
        elif name == "row":
            seen.rows += number, parser.CurrentByteIndex, len(cells)
            if len(cells) + len(seen.row_styles) >= size:
                batches.append(seen.take())
        elif name == "t":
            runs.append("".join(pieces))
        elif name == "is":
            values[-1] = "".join(runs)
            runs.clear()
        elif name == "f":
            formula = seen.formulas[len(cells) - 1]
            formula.text, formula.end = "".join(pieces), parser.CurrentByteIndex
        elif name == "rPh":
            del runs[-1:]  # A phonetic guide is not part of the text.
        elif name == "sheetData":
            parser.StartElementHandler, parser.EndElementHandler = start_outside, None

    parser.StartElementHandler, parser.CharacterDataHandler = start_outside, pieces.append
    for chunk in iter(partial(xml.read, CHUNK), b""):
        parser.Parse(chunk)
        if len(cells) > size + MAX_COLUMNS:
            raise _too_wide(number)
        yield from batches
        batches.clear()
    parser.Parse(b"", True)
    yield from (*batches, seen.take())


class _Seen:
    """What the parser has met since the last batch."""

    def __init__(self) -> None:
        self.prefix, self.settings, self.formulas = "", list[Element](), dict[int, Element]()
        self.rows: list[int] = []  # Three for each: its number, its end, and the cells so far.
        self.row_styles: list[str | None] = []
        self.cells, self.values = list[dict[str, str]](), list[str | None]()
        self.starts, self.ends = list[int](), list[int]()

    def take(self) -> Batch:
        """Makes a batch of it all, and forgets it."""
        numbers, row_ends, counts = np.array(self.rows, int).reshape(-1, 3).T
        rows = np.repeat(np.arange(len(numbers)), np.diff(counts, prepend=0))
        addresses, kinds, styles = pa.array(self.cells, _ATTRIBUTES).flatten()
        columns = _columns(addresses, rows)
        if columns.max(initial=0) >= MAX_COLUMNS:
            raise _too_wide(numbers[rows[columns.argmax()]])
        order = np.argsort(rows * MAX_COLUMNS + columns, kind="stable")
        places = order.argsort(kind="stable")[list(self.formulas)].tolist()
        batch = Batch(
            numbers=numbers,
            row_ends=row_ends,
            row_styles=pa.array(self.row_styles, pa.string()),
            rows=rows,
            columns=columns[order],
            kinds=kinds.fill_null("n").take(order),
            values=pa.array(self.values, pa.string()).take(order),
            styles=styles.fill_null("0").take(order),
            starts=np.array(self.starts, int)[order],
            ends=np.array(self.ends, int)[order],
            formulas=dict(zip(places, self.formulas.values(), strict=True)),
            prefix=self.prefix,
            settings=self.settings,
        )
        self.settings, self.formulas = [], {}
        for each in self.rows, self.row_styles, self.cells, self.values, self.starts, self.ends:
            each.clear()
        return batch


def _columns(addresses: pa.Array, rows: Numbers) -> Numbers:
    """A cell with no address follows the one before it in its row."""
    coded = pc.ascii_rtrim(addresses.fill_null(""), "0123456789").dictionary_encode()
    known = [column_index_from_string(each) if each else 0 for each in coded.dictionary.to_pylist()]
    stated, places = np.array(known, int)[coded.indices.to_numpy()], np.arange(len(addresses))
    is_fixed = (stated > 0) | (np.diff(rows, prepend=-1) > 0)
    last_fixed = np.maximum.accumulate(places * is_fixed)
    columns: Numbers = (stated - 1).clip(0)[last_fixed] + places - last_fixed
    return columns


def _too_wide(number: int) -> ValueError:
    return ValueError(f"row {number} has over {MAX_COLUMNS:,} columns")


def read_shared_strings(xml: IO[bytes]) -> pa.Array:
    """Joins each string's runs of text, leaving out its phonetic guide (`rPh`)."""
    parser, names = new_parser(), _LocalNames()
    strings, runs, pieces = list[str](), list[str](), list[str]()

    def end(tag: str) -> None:
        name = names[tag]
        if name == "t":
            runs.append("".join(pieces))
        elif name == "si":
            strings.append(unescape_controls("".join(runs)))
            runs.clear()
        elif name == "rPh":
            del runs[-1:]

    parser.StartElementHandler, parser.EndElementHandler = lambda *_: pieces.clear(), end
    parser.CharacterDataHandler = pieces.append
    parser.ParseFile(xml)
    return pa.array(strings, pa.string())
