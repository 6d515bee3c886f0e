"""Applies a function to a list, or to a pandas or Polars column, and imports neither library."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import product
from math import isnan
from typing import Any, NamedTuple

from msgspec import Struct

_KINDS = {*product(("pandas", "polars"), ("Series", "DataFrame")), ("polars", "Expr")}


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
    match kind := _kind(values):
        case "pandas" | "polars", "Series" | "DataFrame":
            columns = [values] if kind[1] == "Series" else [_column(values, n) for n in names]
            outputs = runs.columns(columns) if len(columns) == len(names) else None
            if outputs is None:
                outputs = _run(runs.row, zip(*map(cells_in, columns), strict=True))
            if kind[0] == "pandas":
                return _for_pandas(outputs, values.index, name)
            return _for_polars(outputs, name or "")
        case "polars", "Expr" if not is_text:
            raise TypeError("only a text program applies to an expression: give this one a Series")
        case "polars", "Expr":
            return values.map_batches(
                lambda column: apply_to(column, runs, names, name, is_text),
                return_dtype=str,
                is_elementwise=True,
            )
    rows = list(values)
    widths = {len(row) if isinstance(row, tuple) else None for row in rows}
    if widths == {len(names)} or (widths == {None} and len(names) == 1):
        outputs = runs.columns([rows] if None in widths else list(zip(*rows, strict=True)))
        if outputs is not None:
            return outputs.to_pylist()
    return _run(runs.row, (row if isinstance(row, tuple) else (row,) for row in rows))


def as_table(given: Any) -> Any:
    """A DataFrame or a list of dicts as `columns` and `rows`. Anything else is left as it is."""
    if _kind(given)[1] == "DataFrame":
        is_pandas, places = _kind(given)[0] == "pandas", range(len(given.columns))
        columns = [cells_in(given.iloc[:, n] if is_pandas else given[:, n]) for n in places]
        return {"columns": [*map(str, given.columns)], "rows": [*zip(*columns, strict=True)]}
    if isinstance(given, list) and all(isinstance(row, Mapping) for row in given):
        names = list(dict.fromkeys(name for row in given for name in row))
        return {"columns": names, "rows": [[*map(row.get, names)] for row in given]}
    return given


def as_rows(given: Iterable[Any], names: Sequence[str] | None) -> Iterable[Any]:
    """A column's cells, or a DataFrame's rows over these columns. Any other is left as it is."""
    if _kind(given)[1] != "DataFrame":
        return cells_in(given) if _kind(given)[1] == "Series" else given
    if not names:
        return list(as_table(given)["rows"])
    return zip(*(cells_in(_column(given, name)) for name in names), strict=True)


def _kind(values: Any) -> tuple[str, str]:
    kinds = ((cls.__module__.partition(".")[0], cls.__name__) for cls in type(values).__mro__)
    return next((kind for kind in kinds if kind in _KINDS), ("", ""))


def _for_pandas(outputs: Any, index: Any, name: str | None) -> Any:
    if not isinstance(outputs, list):
        if outputs.null_count < len(outputs):
            return outputs.to_pandas().set_axis(index).rename(name)
        outputs = outputs.to_pylist()
    # Integers must not become floats for the sake of a missing one.
    kept = None if any(isinstance(output, str) for output in outputs) else object
    return sys.modules["pandas"].Series(outputs, index, kept, name)


def _for_polars(outputs: Any, name: str) -> Any:
    polars = sys.modules["polars"]
    has_any = not isinstance(outputs, list) or any(output is not None for output in outputs)
    try:
        return polars.Series(name, outputs, None if has_any else str)
    except TypeError:  # Polars has no type for a pair.
        return polars.Series(name, outputs, polars.Object)


def _column(table: Any, name: str) -> Any:
    if list(table.columns).count(name) != 1:
        raise KeyError(f"the table must have one column named {name!r}")
    return table[name]


def cells_in(column: Any) -> list[Any]:
    """Returns a column's values, with None for each of the ways that pandas marks a missing one."""
    if hasattr(column, "isna"):
        column = column.astype(object).where(column.notna(), None)
    return list(map(_plain, column.to_list() if hasattr(column, "to_list") else column))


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
