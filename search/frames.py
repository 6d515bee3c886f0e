"""Runs a function down a list, or a pandas or Polars column, with no need for either library."""

import sys
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any


def apply_to(
    values: Any, function: Callable[..., Any], names: Sequence[str], name: str | None
) -> Any:
    """A table's columns are found by `names`. The result is a list, or a column called `name`."""
    if isinstance(values, str):
        raise TypeError("apply takes many rows: for one, call the program")
    library = sys.modules.get(type(values).__module__.partition(".")[0])
    kind = getattr(library, "__name__", None), type(values).__name__
    match kind:
        case "pandas" | "polars", "Series" | "DataFrame":
            columns = [values] if kind[1] == "Series" else [_column(values, n) for n in names]
            outputs = _run(function, zip(*map(_cells, columns), strict=True))
            if kind[0] == "pandas":
                # Integers must not become floats for the sake of a missing one.
                kept = None if any(isinstance(output, str) for output in outputs) else object
                return sys.modules["pandas"].Series(outputs, values.index, kept, name)
            return sys.modules["polars"].Series(name or "", outputs)
        case "polars", "Expr":
            return values.map_batches(
                lambda column: apply_to(column, function, names, name).cast(str),
                return_dtype=str,
                is_elementwise=True,
            )
    return _run(function, (row if isinstance(row, tuple) else (row,) for row in values))


def _column(table: Any, name: str) -> Any:
    if list(table.columns).count(name) != 1:
        raise KeyError(f"the table must have one column named {name!r}")
    return table[name]


def _cells(column: Any) -> list[Any]:
    """pandas has several values for a missing cell."""
    if hasattr(column, "isna"):
        column = column.astype(object).where(column.notna(), None)
    return list(column.to_list())


def _run(function: Callable[..., Any], rows: Iterable[tuple[Any, ...]]) -> list[Any]:
    remembering = lru_cache(1 << 16)(function)
    return [(remembering if all(type(c) is str for c in row) else function)(*row) for row in rows]
