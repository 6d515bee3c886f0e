"""Applies a function to a list, or to a data frame's column by way of narwhals.

Narwhals is slow to import, so it waits for a value that may be a frame.
"""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from math import isnan
from typing import Any, NamedTuple

from msgspec import Struct


class Table(Struct, forbid_unknown_fields=True):
    """A table as a task has it."""

    columns: list[str]
    rows: list[list[Any]]


class Runs(NamedTuple):
    row: Callable[..., Any]
    columns: Callable[[Sequence[Any]], Any]  # As `Language.run_columns`.


def apply_to(values: Any, runs: Runs, names: Sequence[str], name: str | None, is_text: bool) -> Any:
    """Returns a list, or a column called `name`. `names` picks the input columns of a table."""
    if isinstance(values, str | Mapping):
        raise TypeError("apply takes a list of rows, a column or a DataFrame")
    if "polars" in sys.modules and isinstance(values, sys.modules["polars"].Expr):
        if not is_text:
            raise TypeError("only a text program applies to an expression: give this one a Series")
        return values.map_batches(
            lambda column: apply_to(column, runs, names, name, is_text),
            return_dtype=str,
            is_elementwise=True,
        )
    if columns := _columns(values, names):
        is_whole = len(columns) == len(names)
        outputs = runs.columns([column.to_native() for column in columns]) if is_whole else None
        if outputs is None:
            outputs = _run(runs.row, zip(*map(cells_in, columns), strict=True))
        return column_beside(columns[0], name, outputs)
    rows = list(values)
    widths = {len(row) if isinstance(row, tuple) else None for row in rows}
    if widths == {len(names)} or (widths == {None} and len(names) == 1):
        outputs = runs.columns([rows] if None in widths else list(zip(*rows, strict=True)))
        if outputs is not None:
            return outputs.to_pylist()
    return _run(runs.row, (row if isinstance(row, tuple) else (row,) for row in rows))


def as_table(given: Any) -> Any:
    """A DataFrame or a list of dicts as `columns` and `rows`. Anything else is left as it is."""
    if hasattr(frame := wrapped(given), "iter_columns"):
        columns = list(map(cells_in, frame.iter_columns()))
        return {"columns": [*map(str, frame.columns)], "rows": [*zip(*columns, strict=True)]}
    if isinstance(given, list) and all(isinstance(row, Mapping) for row in given):
        names = list(dict.fromkeys(name for row in given for name in row))
        return {"columns": names, "rows": [[*map(row.get, names)] for row in given]}
    return given


def as_rows(given: Iterable[Any], names: Sequence[str] | None) -> Iterable[Any]:
    """A column's cells, or a DataFrame's rows over these columns. Any other is left as it is."""
    if not (columns := _columns(given, names)):
        return given
    is_frame = hasattr(given, "columns")
    return zip(*map(cells_in, columns), strict=True) if is_frame else cells_in(columns[0])


def wrapped(given: Any) -> Any:
    """A DataFrame or a Series as narwhals has it, and None for anything else."""
    if isinstance(given, list | tuple | Mapping | Iterator):
        return None
    import narwhals as nw

    found = nw.from_native(given, pass_through=True, eager_only=True, allow_series=True)
    return found if isinstance(found, nw.DataFrame | nw.Series) else None


def _columns(given: Any, names: Sequence[str] | None) -> list[Any]:
    """A Series by itself, or a DataFrame's columns of these names. Any other value has none."""
    if names and hasattr(getattr(given, "columns", None), "duplicated"):
        # Narwhals refuses a pandas frame in which any two columns share a name.
        given = given.loc[:, given.columns.isin(names) & ~given.columns.duplicated(False)]
    if not hasattr(found := wrapped(given), "iter_columns"):
        return [] if found is None else [found]
    if missing := [name for name in names or () if name not in found.columns]:
        raise KeyError(f"the table must have one column named {missing[0]!r}")
    return list(map(found.get_column, names or found.columns))


def column_beside(other: Any, name: str | None, cells: Any) -> Any:
    """A list or an Arrow array as a Series of the library of `other`, and with its index."""
    import narwhals as nw

    backend, index = other.implementation, nw.maybe_get_index(other)
    if not isinstance(cells, list) and cells.type != "null":
        import pyarrow as pa

        if index is not None and cells.type in ("int64", "bool"):  # NumPy's have no missing value.
            pandas = sys.modules["pandas"]
            dtype = pandas.Int64Dtype() if cells.type == "int64" else pandas.BooleanDtype()
            return pandas.Series(dtype.__from_arrow__(cells), index, name=name)
        column = nw.from_arrow(pa.table([cells], ["cells"]), backend=backend)["cells"]
    else:
        cells = cells if isinstance(cells, list) else cells.to_pylist()
        types = {*map(type, cells)} - {type(None)}
        # In pandas, integers must not become floats for the sake of a missing one.
        kind = nw.Object if index is not None and str not in types else None if types else nw.String
        try:
            column = nw.new_series("", cells, kind, backend=backend)
        except TypeError:  # Polars has no type for a pair.
            column = nw.new_series("", cells, nw.Object, backend=backend)
    if index is None:
        return column.alias(name or "").to_native()
    return column.to_native().set_axis(index).rename(name)


def cells_in(column: Any) -> list[Any]:
    """Returns a column's values, with None for each way that a library marks a missing one."""
    if (series := wrapped(column)) is None:
        return list(map(_plain, column))
    pairs = zip(series.to_list(), series.is_null().to_list(), strict=True)
    return [None if is_missing else _plain(cell) for cell, is_missing in pairs]


def _plain(cell: Any) -> Any:
    """Converts a cell to plain Python values. A list that came from Arrow is a NumPy array."""
    if type(cell) is str:
        return cell
    cell = cell.tolist() if hasattr(cell, "tolist") else cell
    if isinstance(cell, dict):
        return {key: _plain(value) for key, value in cell.items()}
    return list(map(_plain, cell)) if isinstance(cell, list) else cell


def _run(function: Callable[..., Any], rows: Iterable[tuple[Any, ...]]) -> list[Any]:
    cached = lru_cache(1 << 16)(function)

    def run(row: tuple[Any, ...]) -> Any:
        if all(type(cell) is str for cell in row):
            return cached(*row)
        return function(*(None if isinstance(c, float) and isnan(c) else c for c in row))

    return list(map(run, rows))
