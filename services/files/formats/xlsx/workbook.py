"""One sheet of a workbook as a table.

Its XML is edited in place, since a library that saved the whole workbook would drop charts, pivot
tables and the values of formulas.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import tee
from threading import Lock
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synthmill.domains.text.columns import Numbers
from synthmill.search.program.errors import excerpt
from synthmill.services.files.formats.xlsx.cells import INLINE, Batch, Cell, read_sheet
from synthmill.services.files.formats.xlsx.format_codes import GENERAL
from synthmill.services.files.formats.xlsx.markup import Element, named
from synthmill.services.files.formats.xlsx.package import EditedPackage, Package
from synthmill.services.files.formats.xlsx.ranges import ExcelTable, NewColumns
from synthmill.services.files.formats.xlsx.survey import Survey
from synthmill.services.files.formats.xlsx.values import Values
from synthmill.services.files.formats.xlsx.writer import CellWriter
from synthmill.services.files.tables.header import (
    ROWS_TO_LOOK_AT,
    above_header,
    filled,
    find_header,
    has_names,
    looks_like_data,
)
from synthmill.services.files.tables.table import (
    BadTable,
    Block,
    EditedBlocks,
    Edits,
    ReadOptions,
    Table,
    default_names,
    is_blank,
)
from synthmill.services.files.writing.columns import Column, Kind

_CELLS_PER_BLOCK, _CELLS_FOR_THE_HEAD = 100_000, 2000
_UNCALCULATED = "has formulas that were never calculated: open the workbook and save it"
_HIDDEN = (
    "has values that their number format hides, as in {}, and they count as examples: "
    "clear those cells to have them filled"
)


class _Sheet(NamedTuple):
    name: str
    part: str
    position: int  # Among all the workbook's sheets, charts included.
    is_visible: bool


class Workbook(Table):
    format = "xlsx"

    def __init__(
        self, file: IO[bytes], reading: ReadOptions, megabytes: int, is_whole: bool = False
    ) -> None:
        """With `is_whole`, the sheet is parsed only once, and is held in memory."""
        with _refusing_damage():
            self._package = package = Package(file, megabytes)
            self._book, self._settings = _book(package)
            is_1904 = any(e.is_set("date1904") for e in named(self._settings, "workbookPr"))
            self._values = Values(package, self._book, is_1904)
            sheets = _sheets(package, self._book, self._settings)
            self._has_other_sheets = len(sheets) > 1
            self._sheet = _choose_sheet(sheets, lambda s: self._head(s, reading), reading)
            self.sheet = self._sheet.name
            head = self._head(self._sheet, reading)
            self._header = find_header(head, reading) + 1  # The header's row number, or 0.
            parts = package.related(self._sheet.part, "table")
            self._tables = [ExcelTable(part, package.elements(part)) for part in parts]
            own = [table for table in self._tables if table.is_headed_by(self._header)]
            self._totals = {row for table in own for row in table.totals[-1:]}
        self._adding_styles = Lock()
        self._held = self._read(self._sheet, _CELLS_PER_BLOCK) if is_whole else None
        # A column with no name may have cells too, and an added column must not overwrite them.
        above = max(self._header - 1, 0)
        names, width = head[above], max(map(len, head[above:]))
        self.names = names + [""] * (width - len(names)) if self._header else default_names(width)
        self.has_header, self._notes = bool(self._header), sum(map(any, head[:above]))
        self.may_lack_header = looks_like_data(head, self._header - 1, reading)

    @cached_property
    def unreadable(self) -> Mapping[int, str]:  # type: ignore[override]
        may_have_zeros = any(e.is_set("fullCalcOnLoad") for e in named(self._settings, "calcPr"))
        return dict.fromkeys(self._survey.uncalculated(may_have_zeros), _UNCALCULATED)

    @cached_property
    def hidden(self) -> Mapping[int, str]:  # type: ignore[override]
        """Finding these takes another pass over the sheet, so only a refusal asks for them."""
        causes: dict[int, str] = {}
        for batch in self._batches():
            places = np.flatnonzero(batch.is_kind("n", "d") & self._is_data(batch)[batch.rows])
            for place, cell in zip(places.tolist(), batch.cells(places), strict=True):
                column = int(batch.columns[place])
                if column not in causes and self._values.is_hidden(cell):
                    causes[column] = _HIDDEN.format(batch.address(place))
        return causes

    def read_blocks(self) -> Iterator[Block]:
        """Every batch is a block, even with no row of the table, since `write` needs them all."""
        for batch in self._batches():
            wanted = self._is_data(batch)[batch.rows] & (batch.columns < len(self.names))
            with _refusing_damage():
                texts = self._values.texts(batch, wanted)
            rows = np.flatnonzero(np.bincount(batch.rows[wanted & ~is_blank(texts)]))
            shown = partial(_column, batch, texts, rows)
            yield Block(batch.numbers[rows], shown, batch, partial(self._unrounded, batch, rows))

    def _unrounded(self, batch: Batch, rows: Numbers, index: int) -> pa.Array:
        wanted = self._is_data(batch)[batch.rows] & (batch.columns == index)
        with _refusing_damage():
            return _column(batch, self._values.texts(batch, wanted, True), rows, index)

    def typed(self, block: Block, edits: Edits) -> list[Column]:
        """CSV gets what the cells show, but a date in full, since its format may hide a part."""
        batch: Batch = block.source
        for index, cause in self.unreadable.items():
            if index < len(self.names):
                raise BadTable(f"the column {excerpt(self.names[index])} {cause}")
        wanted, rows = self._is_data(batch)[batch.rows], batch.numbers.searchsorted(block.numbers)
        with _refusing_damage():
            texts, kinds, shown = self._values.typed(batch, wanted)
        if (is_outside := wanted & (batch.columns >= len(self.names)) & ~is_blank(shown)).any():
            cell = batch.address(int(is_outside.argmax()))
            raise BadTable(f"{cell} is outside the table, and would be lost: name its column")
        is_time = np.isin(kinds, [Kind.DATE, Kind.TIMESTAMP, Kind.TIME])
        # A filled column is to look as its examples do.
        shown = pc.if_else(is_time & ~np.isin(batch.columns, list(edits)), texts, shown)
        columns = []
        for index in range(len(self.names)):
            places = batch.find(rows, index)
            own = np.append(kinds, np.uint8(0)).take(places.fill_null(-1))
            column = Column(texts.take(places), own, pc.take(shown, places))
            columns.append(self._edited(column, index, edits[index]) if index in edits else column)
        return columns

    def _edited(self, column: Column, index: int, new: pa.Array) -> Column:
        """A new cell is a number or a date if it would be one in the workbook."""
        texts, kinds, shown = column = column.with_new(new)
        if (profile := self._survey.profiles[index]).has_only_texts:
            return column
        is_new = pc.not_equal(new, "").fill_null(False)
        given = new.filter(is_new).to_pylist()
        with self._adding_styles:
            stored = self._values.stored(given, [Cell("n", None, "0")] * len(given), profile)
        own = [(Kind.TEXT, c.value) if c.kind == INLINE else self._values.value(c) for c in stored]
        kinds[np.asarray(is_new)] = [kind for kind, _ in own]
        values = pa.array([text for _, text in own], pa.string())
        return Column(pc.replace_with_mask(texts, is_new, values), kinds, shown)

    def left_behind(self) -> list[str]:
        totals = [f"Left out the totals in row {number:,}." for number in sorted(self._totals)]
        return [
            f"Only the values of the sheet {excerpt(self._sheet.name)} are written, without its "
            f"formulas and formats{', or the other sheets' * (self._has_other_sheets)}.",
            *above_header(self._notes),
            *totals,
        ]

    def has_floats(self, index: int) -> bool:
        profile = self._survey.profiles[index]
        codes = set(map(self._values.styles.code, profile.formats))
        return codes == {GENERAL} and not profile.texts_with_digits

    def is_covered(self, index: int, numbers: Numbers) -> Numbers:
        return self._survey.is_covered(index, numbers)

    def is_reserved(self, index: int, numbers: Numbers) -> Numbers:
        has_formula = np.isin(numbers, self._survey.blank_formulas.get(index, []))
        return has_formula | self.is_covered(index, numbers)

    def write(self, sink: IO[bytes], added: Sequence[str], edited: EditedBlocks) -> None:
        new = NewColumns(added, len(self.names), self._header, self._tables)
        for cells in self._survey.merged if added else ():
            if cells.min_row <= self._header <= cells.max_row and cells.max_col > len(self.names):
                raise BadTable(f"the merged cells {cells} cover the new column's name: split them")
        with EditedPackage(self._package) as package:
            with _refusing_damage(OSError):
                new.widen_table(package)
            has_removed_formulas = self._write_sheet(package, edited, new)
            with _refusing_damage(OSError):
                if has_removed_formulas:
                    # The calculation chain lists the cells with formulas, so it is now stale. A
                    # spreadsheet rebuilds a missing one.
                    package.remove(self._book, "calcChain")
                self._values.styles.save(package)
                self._write_settings(package, new)
                package.save(sink)

    @cached_property
    def _survey(self) -> Survey:
        """It reads the whole sheet, so it waits until a caller has had a chance to refuse."""
        with _refusing_damage():
            return Survey(self._batches(), self._values, self._header, self._totals)

    def _batches(self) -> Iterator[Batch]:
        if self._held is None:
            return self._read(self._sheet, _CELLS_PER_BLOCK)
        self._held, batches = tee(self._held)
        return batches

    def _read(self, sheet: _Sheet, size: int) -> Iterator[Batch]:
        with _refusing_damage(), self._package.open(sheet.part) as xml:
            yield from read_sheet(xml, size)

    def _is_data(self, batch: Batch) -> Numbers:
        """Marks the rows below the header that are no totals."""
        return (batch.numbers > self._header) & ~np.isin(batch.numbers, list(self._totals))

    def _head(self, sheet: _Sheet, reading: ReadOptions) -> list[list[str]]:
        """The first rows, each with its texts up to the last that isn't empty."""
        last, head = ROWS_TO_LOOK_AT + (reading.header_row or 0), list[list[str]]()
        for batch in self._read(sheet, _CELLS_FOR_THE_HEAD):
            head += (
                [] for _ in range(len(head), batch.numbers[batch.numbers <= last].max(initial=0))
            )
            numbers = batch.numbers[batch.rows]
            texts = self._values.texts(batch, numbers <= last).to_pylist()
            for number, column, text in zip(numbers, batch.columns, texts, strict=True):
                if text and number <= last:
                    row = head[number - 1]
                    row[column:] = [*[""] * (column - len(row)), text]
            if batch.numbers.max(initial=0) >= last:
                break
        return head

    def _write_sheet(self, package: EditedPackage, edited: EditedBlocks, new: NewColumns) -> bool:
        """Returns whether a formula was replaced."""
        writer = CellWriter(self._values, self._survey, len(self.names), self._header, new.names)
        with package.edit(self._sheet.part) as editor:
            for block, edits in edited:
                splices = writer.splices(block.source, block.numbers, edits)
                for setting in block.source.settings:
                    if splices and splices[0][0] < setting.start:
                        editor.splice(splices)
                        splices = []
                    new.widen_setting(editor, setting)
                if splices:
                    editor.splice(splices)
        return writer.has_removed_formulas

    def _write_settings(self, package: EditedPackage, new: NewColumns) -> None:
        with package.edit(self._book) as editor:
            for element in self._settings:
                if element.name == "calcPr":
                    # Formulas that read the new cells have stale values, so ask for recalculation.
                    editor.update(element, fullCalcOnLoad="1")
                elif element.attributes.get("localSheetId") == str(self._sheet.position):
                    new.widen_name(editor, element)


def _column(batch: Batch, texts: pa.Array, rows: Numbers, index: int) -> pa.Array:
    return texts.take(batch.find(rows, index)).fill_null("")


@contextmanager
def _refusing_damage(*passing: type[Exception]) -> Iterator[None]:
    """Reports any error but those in `passing` as a damaged file.

    A damaged file raises errors of every kind, from zipfile, zlib, expat and the code here.
    """
    try:
        yield
    except Exception as error:
        if isinstance(error, (BadTable, MemoryError, *passing)):
            raise
        raise BadTable(f"the file is not an xlsx workbook, or is damaged: {error!r:.100}") from None


def sheet_names(file: IO[bytes], megabytes: int) -> list[str]:
    with _refusing_damage():
        package = Package(file, megabytes)
        return [sheet.name for sheet in _sheets(package, *_book(package))]


def _book(package: Package) -> tuple[str, list[Element]]:
    """The name of the part that describes the workbook, and its elements."""
    book = next(iter(package.related("", "officeDocument")), "")
    settings = package.elements(book) if book.endswith(".xml") else []
    if not named(settings, "sheet"):
        raise BadTable("the file is a zip file, but not an xlsx workbook: save it as xlsx")
    return book, settings


def _sheets(package: Package, book: str, settings: list[Element]) -> list[_Sheet]:
    links, sheets = package.relationships(book), []
    for position, sheet in enumerate(named(settings, "sheet", "sheets")):
        attributes = {name.rpartition(":")[2]: text for name, text in sheet.attributes.items()}
        if (link := links.get(attributes.get("id", ""))) and link.kind == "worksheet":
            is_visible = attributes.get("state", "visible") == "visible"
            sheets.append(_Sheet(attributes["name"], link.part, position, is_visible))
    if not sheets:
        raise BadTable("the workbook has no sheet with cells")
    return sheets


def _choose_sheet(
    sheets: list[_Sheet], head: Callable[[_Sheet], list[list[str]]], reading: ReadOptions
) -> _Sheet:
    """Returns the named sheet, or else the only visible one that looks like a table to fill."""
    listing = ", ".join(excerpt(sheet.name) for sheet in sheets)
    if reading.sheet is not None:
        if found := [sheet for sheet in sheets if sheet.name == reading.sheet]:
            return found[0]
        raise BadTable(f"no sheet is named {excerpt(reading.sheet)}. The sheets are {listing}")
    heads = {sheet: head(sheet) for sheet in sheets if sheet.is_visible}
    tests: list[Callable[[list[list[str]]], bool]] = [lambda rows: any(map(filled, rows))]
    if reading.expected:
        tests.append(lambda rows: any(has_names(row, reading.expected) for row in rows))
    else:
        tests += [lambda rows: sum(filled(row) > 1 for row in rows) > 1, _has_gaps]
    for test in tests:
        heads = {sheet: rows for sheet, rows in heads.items() if test(rows)} or heads
    if len(heads) != 1:
        raise BadTable(f"say with --sheet which sheet to take: {listing}")
    return next(iter(heads))


def _has_gaps(rows: list[list[str]]) -> bool:
    """True if a row below the fullest one is only partly filled."""
    counts = list(map(filled, rows)) or [0]
    return any(0 < count < max(counts) for count in counts[counts.index(max(counts)) :])
