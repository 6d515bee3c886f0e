"""Reads and edits the tables that the web page uploads. Bad input raises ValueError.

Arrow is imported on the first call, so that a server which gets no tables stays small.
"""

from hashlib import sha256
from io import BytesIO
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta, Struct, convert, json

from synthmill.search.program.errors import excerpt

if TYPE_CHECKING:
    from synthmill.services.files.tables.loaded import LoadedTable

MAX_ROWS, MAX_COLUMNS, MAX_MEGABYTES = 20_000, 200, 64
_MAX_BLOCKS = 50
_TOO_LARGE = (
    f"the page takes up to {MAX_ROWS:,} rows of {MAX_COLUMNS} columns, and no Parquet: "
    "use `synthmill fill`"
)


class TableFile(Struct, forbid_unknown_fields=True, kw_only=True):
    file: bytes
    name: str = ""
    sheet: str | None = None
    header_row: Annotated[int, Meta(ge=1, le=1000)] | None = None
    no_header: bool = False
    lines: bool = False  # If true, each line is one cell, and the filled file is CSV.
    separator: str | None = None
    encoding: str | None = None
    no_quotes: bool = False
    backslash: bool = False
    empty: tuple[str, ...] = ()  # Texts that count as empty cells, such as NULL.


class Cells(Struct):
    columns: list[str]
    rows: list[list[str]]
    numbers: list[int]  # Each row's number in the file.
    partly_filled: list[str]
    # For each column, its texts such as NULL that may stand for no value.
    markers: dict[str, list[str]]
    # For each column, the indexes of the rows in which a merged cell covers it. The key "" stands
    # for any new column.
    covered: dict[str, list[int]]
    # For each column whose format hides digits, its cells with all of those.
    stored: dict[str, list[str]]
    digest: str  # A hash of the cells, by which the page recognises a table that is loaded again.
    sheet: str | None  # The one that was read, in a workbook.


class Sheets(Struct):
    sheets: list[str]


class NewCells(Struct, forbid_unknown_fields=True):
    name: str  # The name of an existing column, or of a new one.
    values: list[str | None]  # One value a row. Null keeps the cell, and "" clears it.


class FilledTable(TableFile, kw_only=True):
    """The file to change. `column` and `values` give one column, and `columns` any number."""

    column: str | None = None
    values: list[str | None] | None = None
    columns: Annotated[list[NewCells], Meta(max_length=MAX_COLUMNS)] = []
    raw: bool = False  # If true, formulas in a CSV file get no apostrophe before them.
    report: bool = False  # If true, the response is a `Written`, and not the bare file.


class Written(Struct):
    file: bytes
    escaped: int  # How many cells got an apostrophe.


def read_cells(upload: TableFile) -> Cells:
    from synthmill.services.files.tables.markers import find_markers

    loaded = load_upload(upload)
    rows = list(map(list, zip(*(c.to_pylist() for c in loaded.columns.values()), strict=True)))
    labels = [loaded.labels[index] for index in loaded.columns]
    partly_filled = [loaded.labels[index] for index in loaded.partly_filled()]
    markers = {loaded.labels[i]: sorted(find_markers(cells)) for i, cells in loaded.columns.items()}
    covered = {
        label: loaded.table.is_covered(index, loaded.numbers).nonzero()[0].tolist()
        for index, label in enumerate([*loaded.labels, ""])
    }
    digest = sha256(json.encode([labels, rows])).hexdigest()
    stored = {loaded.labels[index]: cells.to_pylist() for index, cells in loaded.stored.items()}
    numbers, sheet = loaded.numbers.tolist(), loaded.table.sheet
    return Cells(labels, rows, numbers, partly_filled, markers, covered, stored, digest, sheet)


def list_sheets(upload: TableFile) -> Sheets:
    from synthmill.services.files.formats.xlsx.workbook import sheet_names

    return Sheets(sheet_names(BytesIO(upload.file), MAX_MEGABYTES))


def write_cells(filled: FilledTable) -> bytes | Written:
    import pyarrow as pa

    from synthmill.services.files.writing.writer import TableWriter, own_format

    columns, loaded, sink = _new_cells(filled), load_upload(filled), BytesIO()
    added = [name for name in columns if name not in loaded.labels]
    edits = {}
    for name, values in columns.items():
        if len(values) != (rows := len(loaded.numbers)):
            raise ValueError(
                f"the table has {rows:,} rows, so {excerpt(name)} needs as many values"
            )
        index = [*loaded.labels, *added].index(name)
        if cause := loaded.table.unreadable.get(index):
            raise ValueError(f"the column {excerpt(name)} {cause}")
        edits[index] = pa.array(values, pa.string())
    writer = TableWriter(loaded.table, own_format(loaded.table), filled.raw)
    writer.write(sink, added, loaded.by_block(edits))
    return Written(sink.getvalue(), writer.escaped.total()) if filled.report else sink.getvalue()


def _new_cells(filled: FilledTable) -> dict[str, list[str | None]]:
    pairs = [(column.name, column.values) for column in filled.columns]
    if filled.column is not None and filled.values is not None:
        pairs.insert(0, (filled.column, filled.values))
    elif filled.column is not None or filled.values is not None:
        raise ValueError("give `column` and `values` together")
    if len(dict(pairs)) < len(pairs):
        raise ValueError("a column is given twice")
    return dict(pairs)


def load_upload(upload: TableFile) -> "LoadedTable":
    from synthmill.services.files.tables.loaded import LoadedTable
    from synthmill.services.files.tables.opening import read_table
    from synthmill.services.files.tables.table import ReadOptions

    # A few bytes of Parquet can stand for gigabytes, with no sign of it before they are read.
    if upload.file.startswith(b"PAR1"):
        raise ValueError(_TOO_LARGE)
    reading = convert(upload, ReadOptions, from_attributes=True)
    table = read_table(BytesIO(upload.file), upload.name, reading, True, MAX_MEGABYTES)
    if len(table.names) > MAX_COLUMNS:
        raise ValueError(_TOO_LARGE)
    blocks, rows, size = [], 0, 0
    for block in table.blocks():
        blocks.append(block)
        if (rows := rows + len(block.numbers)) <= MAX_ROWS:
            size += sum(block.stored(index).nbytes for index in range(len(table.names)))
        if rows > MAX_ROWS or size > MAX_MEGABYTES << 20 or len(blocks) > _MAX_BLOCKS:
            raise ValueError(_TOO_LARGE)
    return LoadedTable(table, blocks)
