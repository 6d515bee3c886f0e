"""The interface that the reader and writer of every table format implements."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import IO, Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct

from synthmill.domains.text.columns import Numbers, raw
from synthmill.search.program.errors import excerpt
from synthmill.search.program.fuel import OutOfFuel
from synthmill.services.files.messages import numbered
from synthmill.services.files.writing.columns import Column, Kind, without_empty

LINE = "line"  # The name of the one column of raw lines.
NO_HEADER = "If the table has no header, add --no-header"
AS_LINES = "To read each line as one cell, add --lines"


class BadTable(ValueError):
    """A table can't be read or written. The message names the cause, and how to fix it."""

    path: Path | None = None  # The file that it is about, if a command has several.


@contextmanager
def naming(path: Path | None) -> Iterator[None]:
    """Says which file a refusal is about, unless that is known."""
    try:
        yield
    except BadTable as error:
        error.path = error.path or path
        raise


class ReadOptions(Struct, frozen=True):
    """The user's answers to what a file may leave ambiguous."""

    sheet: str | None = None
    header_row: int | None = None
    separator: str | None = None
    encoding: str | None = None
    no_quotes: bool = False
    backslash: bool = False  # A backslash escapes the next character, as MySQL writes CSV.
    empty: Sequence[str] = ()  # Texts such as NULL that stand for an empty cell.
    # Columns that the table is known to have. They help to detect its header, sheet and separator.
    expected: tuple[str, ...] = ()
    no_header: bool = False
    lines: bool = False  # Each line is one cell.


def default_names(width: int) -> list[str]:
    return [f"column_{number}" for number in range(1, width + 1)]


@dataclass
class Block:
    """A run of consecutive rows. Blank rows are left out here, but are written back."""

    numbers: Numbers  # The row numbers that a spreadsheet, or an editor of JSON Lines, shows.
    column: Callable[[int], pa.Array]  # Gives a column's texts, which are never null.
    source: Any = None  # Whatever the format needs to write the block back.
    unrounded: Callable[[int], pa.Array] | None = None  # Like `column`, if formats may hide digits.

    def stored(self, index: int) -> pa.Array:
        """A column's texts for a program that reads numbers from them."""
        return self.unrounded(index) if self.unrounded else _without_exponents(self.column(index))


def _without_exponents(texts: pa.Array) -> pa.Array:
    """Writes out a number such as 1e300, which a program would take for 1 and 300."""
    if not ((raw(texts)[1] | ord(" ")) == ord("e")).any():
        return texts
    is_extreme = pc.match_substring_regex(texts, r"^-?\d(\.\d+)?[eE][-+]?[0-3]\d\d$")
    plain = [f"{Decimal(text):f}" for text in texts.filter(is_extreme).to_pylist()]
    return pc.replace_with_mask(texts, is_extreme, pa.array(plain, texts.type))


# Edits are new texts by column index. A text replaces the cell, an empty text clears it, and null
# leaves it as it is. An index past the last column is an added column.
Edits = Mapping[int, pa.Array]
EditedBlocks = Iterable[tuple[Block, Edits]]
# For each of several files, the columns that it gains, and its own blocks with their edits.
Shares = Iterable[tuple[Sequence[str], EditedBlocks]]
OpenPart = Callable[[Path], IO[bytes]]  # Opens the output file for one input file of a folder.


class Table(ABC):
    names: list[str]
    sheet: str | None = None  # The name of the sheet that was read, in a workbook.
    format = ""  # As `--to` names it.
    has_header = True
    may_lack_header = False  # True if the row that was taken for the header looks like data.
    # For each column that can't be read as text, a phrase that says why.
    unreadable: Mapping[int, str] = {}
    # For each column with values that a spreadsheet doesn't show, a phrase that says so.
    hidden: Mapping[int, str] = {}
    markers: Sequence[str] = ()  # Texts such as NULL that are read as empty cells.
    runs_formulas = False  # True if a spreadsheet would run a text such as `=1+1` in this format.

    def blocks(self) -> Iterator[Block]:
        """Yields the rows, with the `markers` read as empty cells. A table can be read once."""
        markers = pa.array([marker.strip() for marker in self.markers], pa.string())

        def unmarked(column: Callable[[int], pa.Array], index: int) -> pa.Array:
            cells = column(index)
            return pc.if_else(pc.is_in(pc.utf8_trim_whitespace(cells), markers), "", cells)

        for block in self.read_blocks():
            shown, stored = partial(unmarked, block.column), partial(unmarked, block.stored)
            yield replace(block, column=shown, unrounded=stored) if self.markers else block

    @abstractmethod
    def read_blocks(self) -> Iterator[Block]:
        """Yields the rows as the file has them."""

    @abstractmethod
    def write(self, sink: IO[bytes], added: Sequence[str], edited: EditedBlocks) -> None:
        """Writes the table, with the columns `added`. `edited` must have every block, in order."""

    def can_write(self, to: str) -> bool:
        """Whether `write` gives this format. For any other, a new file is made from `typed`."""
        return to == self.format

    def typed(self, block: Block, edits: Edits) -> list[Column]:
        """A block's columns for another format, with their edits made, but no added ones.

        Raises BadTable if the block has anything that they would lose.
        """
        columns = (without_empty(block.column(index)) for index in range(len(self.names)))
        return [Column.of(c, Kind.UNTYPED).with_new(edits.get(i)) for i, c in enumerate(columns)]

    def left_behind(self) -> list[str]:
        """Once all is read, a sentence for each thing in the file that is no part of the table."""
        return []

    @property
    def first(self) -> "Table":
        """The table of the first file, if this one is made of several."""
        return self

    def place(self, number: int) -> tuple[str | None, int]:
        """For one of a block's numbers, the file if there are several, and the row in it."""
        return None, int(number)

    def name_row(self, number: int) -> str:
        return self.name_rows([number])

    def name_rows(self, numbers: Iterable[int]) -> str:
        """Such as `row 2`, or `rows 2, 7 of a.csv, row 3 of b.csv`."""
        return ", ".join(
            numbered("row", (row for _, row in places)) + f" of {file}" * bool(file)
            for file, places in groupby(map(self.place, numbers), itemgetter(0))
        )

    def refusal_for(self, error: OutOfFuel, numbers: Numbers) -> BadTable:
        """Names the row that ran out of fuel. `numbers` are those of the program's input."""
        where = "" if error.row is None else f"{self.name_row(numbers[error.row])}: "
        return BadTable(f"{where}{error}")

    def write_parts(self, open_part: OpenPart, added: Sequence[str], edited: EditedBlocks) -> None:
        """Like `write`, for a table that is a folder. `open_part` takes each input file's path."""
        raise BadTable("this format is one file, and can't be written as a folder")

    def has_floats(self, index: int) -> bool:
        """Whether the column's cells are numbers with no format, which could round them."""
        return False

    def is_covered(self, index: int, numbers: Numbers) -> Numbers:
        """Marks the rows, among these, in which a merged cell covers the column's cell."""
        return np.zeros(len(numbers), bool)

    def is_reserved(self, index: int, numbers: Numbers) -> Numbers:
        """Marks the rows in which the column's cell must not be filled, although it looks empty."""
        return self.is_covered(index, numbers)

    def indexes_of(self, name: str) -> list[int]:
        """Returns the indexes of the columns with this name.

        Spaces around a name count only if they tell two columns apart.
        """
        same = [index for index, own in enumerate(self.names) if own == name]
        return same or [i for i, own in enumerate(self.names) if own.strip() == name.strip()]

    def find(self, name: str, advice: str = "") -> int:
        indexes = self.indexes_of(name)
        if not indexes:
            message = f"no column is named {excerpt(name)}{advice}. {self.listing}"
            if name == LINE:
                message += f". {AS_LINES}"
            elif re.fullmatch(r"column_\d+", name) and self.has_header and not self.may_lack_header:
                message += f". {NO_HEADER}"
            raise BadTable(message)
        if indexes[1:]:
            raise BadTable(f"{len(indexes)} columns are named {excerpt(name)}: rename all but one")
        if cause := self.unreadable.get(indexes[0]):
            raise BadTable(f"the column {excerpt(name)} {cause}")
        return indexes[0]

    @property
    def listing(self) -> str:
        more = f" and {len(self.names) - 20:,} more" * (len(self.names) > 20)
        advice = f". {NO_HEADER}" * self.may_lack_header
        return f"The columns are {', '.join(map(excerpt, self.names[:20]))}{more}{advice}"


def marks(flags: pa.Array) -> Numbers:
    """Arrow's Booleans as NumPy's. Null is false."""
    marked: Numbers = flags.fill_null(False).to_numpy(zero_copy_only=False)
    return marked


def is_blank(texts: pa.Array) -> Numbers:
    offsets, data = raw(texts)
    blank: Numbers = np.diff(offsets) == 0
    # Few cells start with a byte that could be white space, and only those need trimming.
    firsts = data.take(offsets[:-1], mode="clip") if len(data) else np.zeros(len(blank), np.uint8)
    if len(unsure := np.flatnonzero(~blank & ((firsts <= ord(" ")) | (firsts > 127)))):
        blank[unsure] = (
            pc.binary_length(pc.utf8_trim_whitespace(texts.take(unsure))).to_numpy() == 0
        )
    return blank


class Columns(Protocol):
    """A list of columns, or something that makes each when it is asked for."""

    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> pa.Array: ...


def without_blank_rows(numbers: Numbers, columns: Columns) -> tuple[Block, Numbers | slice]:
    """Makes a block of the rows that aren't blank, and also returns their indexes."""
    blank = np.flatnonzero(is_blank(columns[0]))
    for index in range(1, len(columns)):
        if len(blank):
            blank = blank[is_blank(columns[index].take(blank))]
    if not len(blank):
        return Block(numbers, columns.__getitem__), slice(None)
    kept = np.delete(np.arange(len(numbers)), blank)
    return Block(numbers[kept], lambda index: columns[index].take(kept)), kept
