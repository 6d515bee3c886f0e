"""Scans a whole sheet for what must be known before one of its columns is read or written."""

from collections import defaultdict
from collections.abc import Collection, Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from openpyxl.worksheet.cell_range import CellRange

from synthmill.domains.text.columns import Numbers
from synthmill.services.files.formats.xlsx.cells import Batch, Cell
from synthmill.services.files.formats.xlsx.markup import Element
from synthmill.services.files.formats.xlsx.values import ColumnProfile, Values
from synthmill.services.files.tables.table import is_blank, marks


class Survey:
    def __init__(
        self, sheet: Iterable[Batch], values: Values, header: int, totals: Collection[int]
    ) -> None:
        """`header` is the header's row number, and `totals` has those of the rows of totals."""
        self.profiles = defaultdict[int, ColumnProfile](ColumnProfile)
        self.merged: list[CellRange] = []
        self.arrays: list[CellRange] = []  # Ranges of several cells that one formula fills.
        # For each column, the numbers of the rows with a formula that shows nothing.
        self.blank_formulas = defaultdict[int, list[int]](list)
        self._column_styles: list[tuple[range, str]] = []
        self._results = defaultdict[int, set[str]](set)
        for batch in sheet:
            numbers = batch.numbers[batch.rows]
            is_data = (numbers > header) & ~np.isin(numbers, list(totals))
            is_text = ~batch.is_kind("n", "d", "b", "e")
            texts = values.texts(batch, is_text)
            self._note_formulas(batch, is_data | (numbers == header), is_blank(texts))
            self._note_numbers(batch, np.flatnonzero(is_data & batch.is_kind("n", "d")), values)
            for column in set(batch.columns[is_data & batch.is_kind("b")].tolist()):
                self.profiles[column].has_booleans = True
            self._note_texts(texts.filter(is_data & is_text), batch.columns[is_data & is_text])
            for element in batch.settings:
                self._note_setting(element)
        self._merged_bounds = np.array([cells.bounds for cells in self.merged]).reshape(-1, 4).T

    def uncalculated(self, may_have_zeros: bool) -> list[int]:
        """Returns the columns with formulas that a script wrote, and no spreadsheet has calculated.

        XlsxWriter saves 0 as each formula's value, and sets a flag that asks for recalculation.
        `may_have_zeros` is that flag.
        """
        return [
            column
            for column, results in self._results.items()
            if "none" in results or (may_have_zeros and results == {"zero"})
        ]

    def is_covered(self, column: int, numbers: Numbers) -> Numbers:
        """Marks the rows in which a merged range hides the cell. It shows only its first."""
        left, top, right, bottom = self._merged_bounds
        own = (left <= column + 1) & (column + 1 <= right)
        starts, ends = np.sort((top + (left == column + 1))[own]), np.sort(bottom[own])
        # A row is covered if more ranges have begun by that row than have ended above it.
        return starts.searchsorted(numbers, "right") > ends.searchsorted(numbers)

    def styles(self, batch: Batch, rows: Numbers, column: int) -> pa.Array:
        """A cell that the file leaves out has the style of its row, or else of its column."""
        style = next((style for columns, style in self._column_styles if column in columns), "0")
        own = batch.styles.take(batch.find(rows, column))
        return pc.coalesce(own, batch.row_styles.take(rows), style)

    def _note_formulas(self, batch: Batch, counts: Numbers, shows_nothing: Numbers) -> None:
        places = np.array(list(batch.formulas), int)
        for (place, formula), cell in zip(batch.formulas.items(), batch.cells(places), strict=True):
            self._note_array(formula)
            column = int(batch.columns[place])
            if counts[place]:
                self._results[column].add(_result(cell))
            if cell.kind != "n" and shows_nothing[place]:
                self.blank_formulas[column].append(batch.numbers[batch.rows[place]])

    def _note_numbers(self, batch: Batch, places: Numbers, values: Values) -> None:
        """The cells of one column and one style are counted together."""
        styles = batch.styles.take(places).dictionary_encode().indices.to_numpy()
        keys = batch.columns[places] * len(places) + styles
        order = keys.argsort(kind="stable")
        groups = np.split(places[order], np.flatnonzero(np.diff(keys[order])) + 1)
        for group in sorted(filter(len, groups), key=lambda group: group[0]):
            profile = self.profiles[int(batch.columns[group[0]])]
            for place in group:
                (cell,) = batch.cells(place[None])
                if (number := values.number(cell)) is not None:
                    format_id = values.styles.format_id(cell.style)
                    profile.numbers.setdefault(format_id, number)
                    profile.formats[format_id] += len(group)
                    break

    def _note_texts(self, texts: pa.Array, columns: Numbers) -> None:
        starts = pc.utf8_slice_codeunits(texts, 0, 100)
        counts = np.bincount(columns[marks(pc.match_substring_regex(starts, r"\p{Nd}"))])
        for column in np.flatnonzero(counts).tolist():
            self.profiles[column].texts_with_digits += int(counts[column])

    def _note_setting(self, element: Element) -> None:
        if element.name == "mergeCell":
            self.merged.append(CellRange(element.attributes["ref"]))
        elif element.name == "col" and (style := element.attributes.get("style")):
            columns = range(int(element.attributes["min"]) - 1, int(element.attributes["max"]))
            self._column_styles.append((columns, style))

    def _note_array(self, formula: Element) -> None:
        if formula.attributes.get("t") in ("array", "dataTable"):
            cells = CellRange(formula.attributes.get("ref", "A1"))
            if cells.size != {"columns": 1, "rows": 1}:
                self.arrays.append(cells)


def _result(cell: Cell) -> str:
    is_text = cell.kind in ("str", "inlineStr")
    if cell.value is None or not (cell.value or is_text):
        return "none"
    return "zero" if cell.value == "0" and cell.kind == "n" else "other"
