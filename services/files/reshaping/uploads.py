"""Reads and reshapes the tables that the web page uploads. Bad input raises ValueError.

Polars is imported on the first call, which the server makes in another process.
"""

import csv
from io import BytesIO, StringIO
from typing import TYPE_CHECKING, Annotated, Any, Literal

from msgspec import Meta, Struct

from synthmill.search.program.errors import excerpt
from synthmill.services.files.tables.uploads import MAX_MEGABYTES, TableFile, load_upload

if TYPE_CHECKING:
    from synthmill.services.files.reshaping.reading import Loaded

_ROWS_SHOWN = 200
_LARGEST_EXACT = 2**53  # JavaScript rounds a larger whole number.


class TypedTable(Struct):
    """A table as a task has it."""

    columns: list[str]
    rows: list[Any]
    sheet: str | None
    notes: list[str]  # Which columns are left out, and why.


class Reshaping(Struct, forbid_unknown_fields=True):
    program: dict[str, Any]
    tables: Annotated[dict[str, TableFile], Meta(min_length=1, max_length=20)]
    to: Literal["csv", "xlsx"] | None = None  # The format of the `file`, if one is wanted.
    raw: bool = False  # If true, formulas in a CSV file get no apostrophe before them.


class Reshaped(Struct):
    columns: list[str]
    rows: list[list[str]]  # The first ones, as texts.
    height: int  # How many rows there are.
    notes: list[str]  # Such as how many rows a join drops.
    file: bytes | None
    escaped: int  # How many of the file's cells got an apostrophe.


def read_typed(upload: TableFile) -> TypedTable:
    import polars as pl

    loaded, sheet = _frame(upload)
    frame = loaded.frame
    huge = [c.name for c in frame if c.dtype.is_integer() and (c.abs() >= _LARGEST_EXACT).any()]
    frame = frame.cast(dict.fromkeys(huge, pl.String))
    notes = [
        f"The column {excerpt(name)} is left out, since it {cause}."
        for name, cause in loaded.left_out.items()
    ]
    return TypedTable(frame.columns, frame.rows(), sheet, notes)


def reshape(asked: Reshaping) -> Reshaped:
    from synthmill.domains.tables import data
    from synthmill.domains.tables.checks.drift import remarks
    from synthmill.domains.tables.program import TableProgram
    from synthmill.services.files.reshaping.writing import write_frame

    program = TableProgram.from_json(asked.program)
    tables = {name: _frame(each)[0].frame for name, each in program.matched(asked.tables).items()}
    typed, most = program.typed(tables), data.most_cells(tables, MAX_MEGABYTES)
    frame = data.as_polars(data.run(program.pipeline, typed, most))
    notes = list(remarks(program.pipeline, program.kinds, typed, most))
    # The rows are shown as the download will have them.
    write_frame(frame.head(_ROWS_SHOWN), "csv", head := BytesIO(), {}, True)
    _, *rows = (row or [""] for row in csv.reader(StringIO(head.getvalue().decode(), newline="")))
    if not asked.to:
        return Reshaped(frame.columns, rows, frame.height, notes, None, 0)
    changes = write_frame(frame, asked.to, sink := BytesIO(), {}, asked.raw)
    return Reshaped(frame.columns, rows, frame.height, notes, sink.getvalue(), changes.escaped)


def _frame(upload: TableFile) -> tuple["Loaded", str | None]:
    from synthmill.services.files.reshaping.reading import frame_of

    loaded = load_upload(upload)
    return frame_of(loaded.table, loaded.blocks), loaded.table.sheet
