"""Writes a new workbook of one sheet.

openpyxl makes the package and its styles. The rows are written here, a block at a time, because it
would take a minute for each million.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from io import BytesIO
from itertools import chain
from typing import IO
from zipfile import ZIP64_LIMIT, ZIP_DEFLATED, ZipFile

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.compute as pc
from openpyxl.utils import get_column_letter
from openpyxl.xml.constants import SHEET_MAIN_NS

from synthmill.domains.text.columns import Numbers, raw
from synthmill.search.program.errors import excerpt
from synthmill.services.files.formats.xlsx.cells import INLINE, MAX_COLUMNS
from synthmill.services.files.formats.xlsx.format_codes import ISO_DATE, ISO_DATE_TIME, ISO_TIME
from synthmill.services.files.formats.xlsx.writer import LONGEST_TEXT, as_xml, too_long
from synthmill.services.files.tables.parallel import in_parallel
from synthmill.services.files.tables.table import BadTable
from synthmill.services.files.writing.columns import (
    EXACT_DIGITS,
    Column,
    Content,
    Kind,
    as_floats,
    has_form,
)
from synthmill.services.files.writing.spooling import Blocks, spooled

_MAX_ROWS, _WIDEST = 1_048_576, 60
_SHEET = "xl/worksheets/sheet1.xml"
_MOST_XML_A_CELL, _MOST_XML_A_BYTE = 100, 7
# A cell's style is its format's place here, from 1. The first are for each number of decimals.
_FORMATS = [*(f"{0:.{n}f}" for n in range(EXACT_DIGITS)), ISO_DATE, ISO_DATE_TIME, ISO_TIME]
_GENERAL_DIGITS = 11  # General shows a longer integer with an exponent.
_DAY, _EPOCH = 86_400_000, 25_569  # Milliseconds, and the serial number of 1970-01-01.
_MARCH_1900 = 61  # Spreadsheets disagree about the days before it.
_CHANGES = {
    Kind.NUMBER: "numbers with more digits than a sheet keeps, or infinite ones",
    Kind.DATE: "dates before March 1900",
    Kind.TIMESTAMP: "times before March 1900, or finer than a millisecond",
    Kind.TIME: "times finer than a millisecond",
    Kind.ZONED: "time zones",
    Kind.NESTED: "lists or objects",
}

# The `t` attribute of some cells, and their values and styles.
_Stored = tuple[str, pa.Array, Numbers | int]


def _number(texts: pa.Array) -> _Stored:
    if pc.is_inf(as_floats(texts)).true_count:
        raise pa.ArrowInvalid("a sheet has no infinity")
    is_integer = np.asarray(pc.ascii_is_decimal(pc.ascii_ltrim(texts, "-")))
    return "n", texts, is_integer & (np.diff(raw(texts)[0]) > _GENERAL_DIGITS)


def _numeral(texts: pa.Array) -> _Stored:
    """Numbers whose formats show these very texts."""
    lengths, points = np.diff(raw(texts)[0]), np.asarray(pc.find_substring(texts, "."))
    is_plain = pc.match_substring_regex(texts, r"^-?(0|[1-9]\d*)(\.\d+)?$")
    is_zero = pc.match_substring_regex(texts, r"^-[0.]*$")  # It would lose its sign.
    if is_plain.false_count or is_zero.true_count or lengths.max(initial=0) > EXACT_DIGITS:
        raise pa.ArrowInvalid("a text is no plain number")
    return "n", texts, np.where(points < 0, 1, lengths - points)


def _boolean(texts: pa.Array) -> _Stored:
    return "b", pc.if_else(pc.equal(texts, "true"), "1", "0"), 0


def _serial(kind: Kind, code: str) -> Callable[[pa.Array], _Stored]:
    def stored(texts: pa.Array) -> _Stored:
        if not has_form(texts, kind).all():
            raise pa.ArrowInvalid("a text has another form")
        texts = pc.binary_join_element_wise("1970-01-01 " * (kind is Kind.TIME), texts, "")
        exact = pc.replace_substring_regex(texts, r"(\.\d{3})0+$", r"\1")
        days = np.asarray(exact.cast(pa.timestamp("ms")).cast(pa.int64())) / _DAY
        if kind is not Kind.TIME and (days := days + _EPOCH).min(initial=_EPOCH) < _MARCH_1900:
            raise pa.ArrowInvalid("a date is too early")
        return "n", pa.array(days).cast(pa.string()), _FORMATS.index(code) + 1

    return stored


# Each raises ArrowInvalid unless a sheet holds all the cells that it is given.
_STORES = {
    Kind.NUMBER: _number,
    Kind.BOOLEAN: _boolean,
    Kind.DATE: _serial(Kind.DATE, ISO_DATE),
    Kind.TIMESTAMP: _serial(Kind.TIMESTAMP, ISO_DATE_TIME),
    Kind.TIME: _serial(Kind.TIME, ISO_TIME),
}


class _Survey:
    """Works out which kinds of a column's cells keep their type. The others become text.

    Cells with no type become numbers or dates if every one of them then shows its own text.
    """

    def __init__(self, name: str) -> None:
        self._name, self._kinds = name, set[Kind]()
        self._stores = {kind: [store] for kind, store in _STORES.items()}
        self._stores[Kind.UNTYPED] = [_numeral, _STORES[Kind.DATE]]
        self.width, self.size = len(name), 0

    def see(self, column: Column) -> None:
        if len(too_long(column.texts)):
            raise BadTable(
                f"the column {excerpt(self._name)} has a text of over the {LONGEST_TEXT:,} "
                "characters that a sheet's cell holds: write another format"
            )
        self.width = max(self.width, pc.max(pc.utf8_length(column.texts)).as_py() or 0)
        self.size += _MOST_XML_A_CELL * len(column.texts) + _MOST_XML_A_BYTE * column.texts.nbytes
        self._kinds |= (kinds := column.kinds_in_use())
        if Kind.TEXT in kinds:
            self._stores[Kind.UNTYPED] = []
        for kind in kinds & self._stores.keys():
            texts, fitting = column.texts.filter(column.is_kind(kind)), []
            for store in self._stores[kind]:
                with suppress(pa.ArrowInvalid):
                    store(texts)
                    fitting.append(store)
            self._stores[kind] = fitting

    @property
    def change(self) -> str | None:
        lost = [
            what for k, what in _CHANGES.items() if k in self._kinds and not self._stores.get(k)
        ]
        return f"is written as text, since it has {lost[0]}" if lost else None

    def cells(self, column: Column, addresses: pa.Array) -> pa.Array:
        """The XML of each cell, which is empty if the cell is."""
        values, styles = column.texts.fill_null(""), np.zeros(len(addresses), int)
        types = pa.repeat(INLINE, len(addresses))
        for kind in column.kinds_in_use():
            for store in self._stores.get(kind, [])[:1]:
                is_own = column.is_kind(kind)
                own, stored, styles[is_own] = store(values.filter(is_own))
                values = pc.replace_with_mask(values, pa.array(is_own), stored)
                types = pc.if_else(pa.array(is_own), own, types)
        xml = as_xml("", addresses, types, values, pa.array(styles).cast(pa.string()))
        return pc.if_else(pc.equal(values, ""), "", xml)


def write_workbook(sink: IO[bytes], content: Content) -> None:
    if len(content.names) > MAX_COLUMNS:
        raise BadTable(f"a sheet holds {MAX_COLUMNS:,} columns: write another format")
    surveys, rows = list(map(_Survey, content.names)), 0

    def limited(blocks: Blocks) -> Iterator[Sequence[Column]]:
        nonlocal rows
        for columns in blocks:
            if (rows := rows + len(columns[0].texts)) > _MAX_ROWS:
                raise BadTable(f"a sheet holds {_MAX_ROWS:,} rows: write CSV or Parquet")
            yield columns

    def as_rows(numbered: tuple[int, Sequence[Column]]) -> memoryview:
        first, columns = numbered
        numbers = pa.array(np.arange(len(columns[0].texts)) + first).cast(pa.string())
        cells = (
            survey.cells(column, pc.binary_join_element_wise(get_column_letter(n), numbers, ""))
            for n, (survey, column) in enumerate(zip(surveys, columns, strict=True), 1)
        )
        parts = '<row r="', numbers, '">', *cells, "</row>"
        return raw(pc.binary_join_element_wise(*parts, ""))[1].data

    header = [[Column.of(pa.array([name]), Kind.TEXT) for name in content.names]]
    header *= content.has_header
    rows += len(header)
    with spooled(limited(content.blocks), [survey.see for survey in surveys]) as blocks:
        content.changes |= {i: survey.change for i, survey in enumerate(surveys) if survey.change}
        is_large = sum(survey.size for survey in surveys) > ZIP64_LIMIT
        # The first level of compression takes a third of the time of the usual one.
        with _template() as template, ZipFile(sink, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            for part in template.namelist():
                if part != _SHEET:
                    with archive.open(part, "w") as stored:
                        stored.write(template.read(part))
            with archive.open(_SHEET, "w", force_zip64=is_large) as sheet:
                sheet.write(_top(surveys, rows).encode())
                sheet.writelines(in_parallel(as_rows, _numbered(chain(header, blocks))))
                sheet.write(b"</sheetData></worksheet>")


def _numbered(blocks: Blocks) -> Iterator[tuple[int, Sequence[Column]]]:
    first = 1
    for columns in blocks:
        yield first, columns
        first += len(columns[0].texts)


def _template() -> ZipFile:
    """A workbook with a style for each of the formats."""
    workbook, package = openpyxl.Workbook(), BytesIO()
    for number, code in enumerate(_FORMATS, 1):
        workbook.worksheets[0].cell(1, number, 0).number_format = code
    workbook.save(package)
    return ZipFile(package)


def _top(surveys: Sequence[_Survey], rows: int) -> str:
    """The sheet up to its rows. In too narrow a column, a date would show as ####."""
    widths = "".join(
        f'<col min="{n}" max="{n}" width="{min(survey.width, _WIDEST) + 3}" customWidth="1"/>'
        for n, survey in enumerate(surveys, 1)
    )
    last = f"{get_column_letter(len(surveys))}{max(rows, 1)}"
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>\n<worksheet xmlns="{SHEET_MAIN_NS}">'
        f'<dimension ref="A1:{last}"/><cols>{widths}</cols><sheetData>'
    )
