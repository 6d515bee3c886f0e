"""An xlsx workbook. Only its one sheet's XML is edited, since a library that saved it all would
drop charts, pivot tables and the values of formulas.
"""

import re
import shutil
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy as shallow
from itertools import chain, islice, product
from typing import IO, Any
from zipfile import ZipFile

import numpy as np
from openpyxl import load_workbook
from openpyxl.worksheet.cell_range import CellRange

from synthmill.search.table import excerpt
from synthmill.services.tables.header import ROWS_TO_LOOK_AT, filled, find_header, has_names
from synthmill.services.tables.sheet_xml import RowEdits, patch_sheet, survey
from synthmill.services.tables.shown import shown
from synthmill.services.tables.table import (
    BadTable,
    Block,
    Edits,
    Reading,
    Table,
    as_columns,
    without_blank_rows,
)

_BOOK = "xl/workbook.xml"
_CELLS_A_BLOCK = 100_000
_NO_VALUES = "has formulas that were never calculated: open the workbook and save it"


class Workbook(Table):
    is_binary = True

    def __init__(self, file: IO[bytes], reading: Reading, megabytes: int) -> None:
        self._most_bytes = megabytes << 20
        self._too_large = BadTable(f"a workbook may unpack to {megabytes:,} MB: save it as CSV")
        with _reading():
            # zipfile reads no further than a part's stated size.
            if sum(part.file_size for part in ZipFile(file).infolist()) > self._most_bytes:
                raise self._too_large
            book = load_workbook(file, read_only=True, data_only=True, keep_links=False)
            self._zip = vars(book)["_archive"]  # One reader of the file, whose lock threads share.
            self._sheet = _choose_sheet(book.worksheets, reading)
            self._path = self._sheet._worksheet_path
            with self._zip.open(self._path) as xml:
                found = survey(xml, b'fullCalcOnLoad="1"' in self._zip.read(_BOOK))
        self.unreadable, self._merged = dict.fromkeys(found.uncalculated, _NO_VALUES), found.merged
        head = _head(self._sheet, reading)
        self._header = find_header(head, reading)
        # A column with no name may have cells too, and an added one must not land on them.
        width = max(map(len, head[self._header :]))
        self.names = head[self._header] + [""] * (width - len(head[self._header]))

    def blocks(self) -> Iterator[Block]:
        rows, first = islice(_rows(self._sheet), self._header + 1, None), self._header + 2
        width = len(self.names)
        while some := list(islice(rows, _CELLS_A_BLOCK // width + 1)):
            # Many cells may share one long text.
            if sum(map(len, chain.from_iterable(some))) > self._most_bytes // 4:
                raise self._too_large
            columns = as_columns([row[:width] for row in some], width)
            yield without_blank_rows(np.arange(len(some)) + first, columns)[0]
            first += len(some)

    def write(
        self, sink: IO[bytes], added: Sequence[str], edited: Iterable[tuple[Block, Edits]]
    ) -> None:
        names = [(self._header + 1, dict(enumerate(added, len(self.names))))]
        rows = chain(names, chain.from_iterable(_by_row(*pair, self._merged) for pair in edited))
        with _reading(OSError), ZipFile(sink, "w") as copy:
            for part in self._zip.infolist():
                is_large = part.file_size > 1 << 27
                with (
                    self._zip.open(part) as old,
                    copy.open(shallow(part), "w", force_zip64=is_large) as new,
                ):
                    if part.filename == self._path:
                        patch_sheet(old, new, rows, len(self.names), len(added))
                    elif part.filename == _BOOK:
                        new.write(_recalculating(old.read()))
                    else:
                        shutil.copyfileobj(old, new)


def _by_row(block: Block, edits: Edits, merged: list[CellRange]) -> Iterator[RowEdits]:
    """A merged range shows only its first cell, so no other gets a text."""
    columns = {index: values.to_pylist() for index, values in edits.items()}
    for cells, (index, texts) in product(merged, columns.items()):
        if cells.min_col <= index + 1 <= cells.max_col:
            first = cells.min_row + (cells.min_col == index + 1)
            start, stop = block.numbers.searchsorted([first, cells.max_row + 1])
            texts[start:stop] = [None] * (stop - start)
    for number, *texts in zip(block.numbers.tolist(), *columns.values(), strict=True):
        yield number, {index: text for index, text in zip(edits, texts, strict=True) if text}


def _recalculating(xml: bytes) -> bytes:
    """Formulas that read the new cells have their old values until this takes effect."""
    xml = re.sub(rb'\sfullCalcOnLoad="\w+"', b"", xml)
    return re.sub(rb"(<(?:\w+:)?calcPr)\b", rb'\1 fullCalcOnLoad="1"', xml)


@contextmanager
def _reading(*passing: type[Exception]) -> Iterator[None]:
    """openpyxl raises errors of every kind for a damaged file, and warns of what it would drop."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Exception as error:
        if isinstance(error, (BadTable, *passing)):
            raise
        raise BadTable(f"the file is no xlsx workbook, or is damaged: {error!r:.100}") from None


def _rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Some programs state a wrong size, which would cut rows off.
    rows = sheet.iter_rows()
    while True:
        with _reading():
            some = [
                [shown(c.value, None if c.data_type == "s" else c.number_format) for c in row]
                for row in islice(rows, ROWS_TO_LOOK_AT)
            ]
        if not some:
            return
        for row in some:
            while row and not row[-1]:
                row.pop()
            yield row


def _head(sheet: Any, reading: Reading) -> list[list[str]]:
    return list(islice(_rows(sheet), ROWS_TO_LOOK_AT + (reading.header_row or 0)))


def _choose_sheet(sheets: list[Any], reading: Reading) -> Any:
    listing = ", ".join(excerpt(sheet.title) for sheet in sheets)
    if reading.sheet is not None:
        if named := [sheet for sheet in sheets if sheet.title == reading.sheet]:
            return named[0]
        raise BadTable(f"no sheet is named {excerpt(reading.sheet)}. The sheets are {listing}")
    heads = {s: _head(s, reading) for s in sheets if s.sheet_state == "visible"}
    tests: list[Callable[[list[list[str]]], bool]] = [
        lambda rows: any(map(filled, rows)),
    ]
    if reading.wanted:
        tests.append(lambda rows: any(has_names(row, reading.wanted) for row in rows))
    else:
        tests += [lambda rows: sum(filled(row) > 1 for row in rows) > 1, _has_gaps]
    for test in tests:
        heads = {sheet: rows for sheet, rows in heads.items() if test(rows)} or heads
    if len(heads) != 1:
        raise BadTable(f"say with --sheet which sheet to take: {listing}")
    return next(iter(heads))


def _has_gaps(rows: list[list[str]]) -> bool:
    counts = list(map(filled, rows))
    return any(0 < count < max(counts) for count in counts[counts.index(max(counts)) :])
