"""Puts new values into the rows of a sheet as its XML streams by."""

from collections.abc import Sequence
from operator import itemgetter
from xml.sax.saxutils import escape

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from openpyxl.formula.tokenizer import TokenizerError
from openpyxl.formula.translate import Translator, TranslatorError
from openpyxl.utils import get_column_letter

from synthmill.domains.text.columns import Numbers
from synthmill.services.files.formats.xlsx.cells import INLINE, Batch, Cell, address
from synthmill.services.files.formats.xlsx.markup import CONTROLS, Element, Splice, escape_controls
from synthmill.services.files.formats.xlsx.survey import Survey
from synthmill.services.files.formats.xlsx.values import Values
from synthmill.services.files.tables.table import BadTable, Edits, marks

LONGEST_TEXT = 32_767


class CellWriter:
    def __init__(
        self, values: Values, survey: Survey, width: int, header: int, added: Sequence[str]
    ) -> None:
        """The `added` columns follow `width` old ones. `header` is the header's row number."""
        self._values, self._survey = values, survey
        self._width, self._header, self._added = width, header, added
        self.has_removed_formulas = False
        # The shared formulas whose first cell was replaced: each one's text and cell, by its id.
        self._orphaned: dict[str | None, tuple[str, str]] = {}

    def splices(self, batch: Batch, numbers: Numbers, edits: Edits) -> list[Splice]:
        """The changes to the XML, in order, that put these edits into the rows with `numbers`."""
        splices, rows = self._names(batch), batch.numbers.searchsorted(numbers)
        for column, texts in sorted(edits.items(), key=itemgetter(0)):
            is_new = self._changes(numbers, column, texts)
            # An empty text only matters where there is a cell to clear.
            can_clear = marks(batch.find(rows, column).is_valid()) & (column < self._width)
            is_new &= marks(pc.not_equal(texts, "")) | can_clear
            stored = self._stored(batch, rows[is_new], column, texts.filter(is_new))
            splices += self._cells(batch, rows[is_new], column, *stored)
        splices += self._formulas(batch, splices)
        # The sort is stable, so cells at one offset stay in the order of their columns.
        return sorted(splices, key=itemgetter(0))

    def _names(self, batch: Batch) -> list[Splice]:
        """A new column's name takes the style of the last old one."""
        rows, splices = np.flatnonzero(batch.numbers == self._header), []
        kinds, styles = pa.array([INLINE]), self._survey.styles(batch, rows, self._width - 1)
        for column, name in enumerate(self._added, self._width):
            if name and len(rows):
                splices += self._cells(batch, rows, column, kinds, pa.array([name]), styles)
        return splices

    def _changes(self, numbers: Numbers, column: int, texts: pa.Array) -> Numbers:
        """Marks the texts to write. A merged cell would hide those in the cells that it covers."""
        is_hidden = self._survey.is_covered(column, numbers) & marks(pc.not_equal(texts, ""))
        is_new: Numbers = marks(texts.is_valid()) & ~is_hidden
        changed = numbers[is_new]
        for cells in self._survey.arrays:
            if cells.min_col <= column + 1 <= cells.max_col:
                first, stop = changed.searchsorted([cells.min_row, cells.max_row + 1])
                if first < stop:
                    raise BadTable(
                        f"{address(column, changed[first])} is part of the array formula "
                        f"in {cells}, which can only be changed whole, in the spreadsheet"
                    )
        return is_new

    def _stored(self, batch: Batch, rows: Numbers, column: int, texts: pa.Array) -> list[pa.Array]:
        """The kinds, values and styles of the cells that hold these texts."""
        profile, styles = self._survey.profiles[column], self._survey.styles(batch, rows, column)
        if profile.has_only_texts or not len(rows):
            return [pa.repeat(INLINE, len(rows)), texts, styles]
        old = batch.find(rows, column)
        fields = batch.kinds.take(old).fill_null("n"), batch.values.take(old), styles
        cells = map(Cell, *(each.to_pylist() for each in fields))
        stored = self._values.stored(texts.to_pylist(), cells, profile)
        return [pa.array(each, pa.string()) for each in zip(*stored, strict=True)]

    def _cells(
        self,
        batch: Batch,
        rows: Numbers,
        column: int,
        kinds: pa.Array,
        values: pa.Array,
        styles: pa.Array,
    ) -> list[Splice]:
        old, numbers = batch.find(rows, column), batch.numbers[rows]
        is_replaced, places = marks(old.is_valid()), old.drop_null().to_numpy()
        if column >= self._width:
            is_used = batch.has_value[places] | np.isin(places, list(batch.formulas))
            if is_used.any():
                cell = batch.address(places[is_used.argmax()])
                raise BadTable(f"the new column would overwrite {cell}: give that column a name")
        if long := too_long(values):
            raise BadTable(
                f"{address(column, numbers[long[0]])} would have more than the "
                f"{LONGEST_TEXT:,} characters of a cell"
            )
        starts, ends = batch.gaps(rows, column), np.zeros(len(rows), int)
        starts[is_replaced], ends[is_replaced] = batch.starts[places], batch.ends[places]
        addresses = _joined(get_column_letter(column + 1), pa.array(numbers).cast(pa.string()))
        xml = as_xml(batch.prefix, addresses, kinds, values, styles)
        return list(zip(starts.tolist(), ends.tolist(), xml.to_pylist(), strict=True))

    def _formulas(self, batch: Batch, splices: list[Splice]) -> list[Splice]:
        """Notes the formulas that these splices replace, and mends those that shared them."""
        replaced = {start for start, end, _ in splices if end} if batch.formulas else set()
        mended = []
        for place, formula in batch.formulas.items() if replaced or self._orphaned else ():
            if batch.starts[place] in replaced:
                self.has_removed_formulas = True
                if formula.attributes.get("t") == "shared" and formula.text:
                    origin = batch.address(place)
                    self._orphaned[formula.attributes.get("si")] = formula.text, origin
            elif formula.attributes.get("si", "") in self._orphaned:
                mended.append(self._unshare(formula, batch.address(place)))
        return mended

    def _unshare(self, formula: Element, place: str) -> Splice:
        """Only the first cell of a shared formula has its text, so the others now need theirs."""
        text, origin = self._orphaned[formula.attributes["si"]]
        try:
            moved = Translator(f"={text}", origin).translate_formula(place)
        except (TokenizerError, TranslatorError):
            raise BadTable(
                f"{place} shares the formula of {origin}: change {origin} in the spreadsheet"
            ) from None
        return formula.start, formula.end, f"<{formula.tag}>{escape(moved[1:])}</{formula.tag}>"


def too_long(texts: pa.Array) -> list[int]:
    """The places of the texts that no cell can hold."""
    long = np.flatnonzero(marks(pc.greater(pc.binary_length(texts), LONGEST_TEXT))).tolist()
    return [p for p in long if len(texts[p].as_py().encode("utf-16-le")) > 2 * LONGEST_TEXT]


def as_xml(
    p: str, addresses: pa.Array, kinds: pa.Array, values: pa.Array, styles: pa.Array
) -> pa.Array:
    """The element of each cell. `p` is the namespace's prefix."""
    is_marked = pc.match_substring_regex(values, f"[&<>]|_x|{CONTROLS}")
    escaped = [escape_controls(escape(text)) for text in values.filter(is_marked).to_pylist()]
    values = pc.replace_with_mask(values, is_marked, pa.array(escaped, pa.string()))
    is_styled = pc.and_(pc.not_equal(styles, "0"), pc.ascii_is_decimal(styles))
    style = pc.if_else(is_styled, _joined(' s="', styles, '"'), "")
    content = pc.if_else(
        pc.equal(kinds, INLINE),
        _joined(f'<{p}is><{p}t xml:space="preserve">', values, f"</{p}t></{p}is>"),
        _joined(f"<{p}v>", values, f"</{p}v>"),
    )
    rest = pc.if_else(pc.equal(values, ""), "/>", _joined(' t="', kinds, '">', content, f"</{p}c>"))
    return _joined(f'<{p}c r="', addresses, '"', style, rest)


def _joined(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")
