"""The tables that a pipeline runs on. Small ones go to the plain evaluator, and large to Polars."""

from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

from synthmill.domains.tables.operators import evaluate, reshaping
from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.frame import Column, Frame, TableError
from synthmill.domains.tables.operators.limits import MOST_COLUMNS
from synthmill.search.program.errors import excerpt
from synthmill.search.program.frames import Table

Data = Any  # A `Frame`, or a Polars DataFrame of Int64, Float64 and String columns.
MANY_CELLS = 10_000  # Past this, running on Polars makes up for importing it.
MOST_WANTED_ROWS = 5000
_BYTES_A_CELL, _MOST_GROWTH = 50, 10
_CELL_TYPES = {int, float, str, type(None)}


def checked(given: Any) -> Table:
    """Raises TableError unless it is a table as a task has it."""
    try:
        table = given if isinstance(given, Table) else msgspec.convert(given, Table)
    except msgspec.ValidationError as error:
        raise TableError(f"a table is an object with `columns` and `rows`: {error}") from None
    width = len(table.columns)
    if not 0 < width <= MOST_COLUMNS:
        raise TableError(f"a table has from 1 to {MOST_COLUMNS:,} columns, not {width:,}")
    for number, row in enumerate(table.rows):
        if len(row) != width:
            raise TableError(f"rows[{number}] has {len(row)} cells, but there are {width} columns")
        if not _CELL_TYPES.issuperset(map(type, row)):
            odd = next(cell for cell in row if type(cell) not in _CELL_TYPES)
            raise TableError(
                f"rows[{number}] has {excerpt(odd)}: a cell is a number, a string or null"
            )
    return table


def check_names(names: Iterable[str]) -> None:
    for name in names:
        if name == "*" or (name.startswith("^") and name.endswith("$")):
            raise TableError(
                f"Polars takes the name {excerpt(name)} for a pattern: rename that column"
            )


def read(given: Any) -> Data:
    if hasattr(given, "height"):
        return given
    check_names((table := checked(given)).columns)
    return Frame.of(table.columns, table.rows)


def is_large(tables: Mapping[str, Data]) -> bool:
    return any(table.height * len(table.columns) > MANY_CELLS for table in tables.values())


def as_frame(table: Data) -> Frame:
    if isinstance(table, Frame):
        return table
    from synthmill.domains.tables.vectorised import from_polars

    return from_polars(table)


def as_polars(table: Data) -> Data:
    from synthmill.domains.tables.vectorised import to_polars  # Polars is slow to import.

    return to_polars(table) if isinstance(table, Frame) else table


def without_rows(table: Data) -> Frame:
    return Frame(
        {name: Column(each.type, list) for name, each in as_frame(table).columns.items()}, 0
    )


def pivot_keys(pivot: s.Pivot, table: Data) -> list[s.Cell]:
    few = (
        table
        if isinstance(table, Frame)
        else table.unique(pivot.column, keep="first", maintain_order=True)
    )
    return reshaping.pivot_keys(pivot, as_frame(few))


def as_json(table: Data) -> dict[str, Any]:
    return {"columns": list(table.columns), "rows": list(map(list, table.rows()))}


def cells_in(tables: Mapping[str, Data]) -> int:
    return sum(table.height * len(table.columns) for table in tables.values())


def most_cells(tables: Mapping[str, Data], megabytes: float) -> float:
    """No step may make a larger table. Inputs that fill the memory may still be reshaped."""
    return max(megabytes * 2**20 / _BYTES_A_CELL, _MOST_GROWTH * cells_in(tables))


def typed_like(table: Data, schema: Mapping[str, str]) -> Data:
    """A column keeps the type that it had in the example, if its cells allow that.

    A column of codes may happen to hold only digits in one file, and prices may have a last zero.
    """
    frame = as_frame(table)
    odd = {
        n: t
        for n, t in schema.items()
        if n in frame.columns and (t == "text") != (frame[n].type == "text")
    }
    if not odd:
        return table
    if isinstance(table, Frame):
        own = {
            n: frame[n].as_type("text") if t == "text" else frame[n].as_numbers()
            for n, t in odd.items()
        }
        return Frame(frame.columns | own, frame.height)
    from synthmill.domains.tables.columns import as_numbers, as_texts

    return table.with_columns(
        (as_texts if t == "text" else as_numbers)(table[n]) for n, t in odd.items()
    )


def run(pipeline: s.Pipeline, tables: Mapping[str, Data], most: float) -> Data:
    """Raises TableError. `most` is the most cells that a step may make."""
    if is_large(tables):
        from synthmill.domains.tables import vectorised

        return vectorised.run(pipeline, {n: as_polars(t) for n, t in tables.items()}, most)
    frames = {name: as_frame(table) for name, table in tables.items()}
    result = evaluate.run(pipeline, evaluate.Context(frames, most))
    for column in result.columns.values():
        _ = column.values  # A lazy column would raise its error later.
    return result
