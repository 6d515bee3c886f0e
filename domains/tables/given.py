"""A table as a caller in Python gives it, and a result in the same kind."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from synthmill.domains.tables import data
from synthmill.domains.tables.operators.frame import TableError
from synthmill.search.program.frames import as_table


class Given(NamedTuple):
    table: data.Data
    kind: str  # It is `pandas`, `polars`, `records` for a list of dicts, or `task`.
    dtypes: Mapping[str, Any] = {}


def read(table: Any) -> Given:
    """Raises TableError unless it is a frame, a list of dicts, or has `columns` and `rows`."""
    if isinstance(table, Mapping | list):
        return Given(data.read(as_table(table)), "records" if isinstance(table, list) else "task")
    import polars as pl  # It is slow to import.

    from synthmill.domains.tables import frames

    if is_pandas := frames.is_pandas(table):
        table = frames.from_pandas(table)
    if not isinstance(table, pl.DataFrame):
        kinds = "a pandas or Polars DataFrame, a list of dicts, or a dict of `columns` and `rows`"
        raise TableError(f"a table must be {kinds}, and not a {type(table).__name__}")
    kind = "pandas" if is_pandas else "polars"
    return Given(frames.to_plain(table), kind, frames.dtypes_of(table))


def like(result: data.Data, given: Sequence[Given]) -> Any:
    """The result as the first of these tables is, with the types that their columns have."""
    if (kind := given[0].kind) == "task":
        return data.as_json(result)
    if kind == "records":
        return [dict(zip(result.columns, row, strict=True)) for row in result.rows()]
    from synthmill.domains.tables import frames

    dtypes = {name: dtype for each in reversed(given) for name, dtype in each.dtypes.items()}
    frame = frames.restored(data.as_polars(result), dtypes)
    return frames.to_pandas(frame) if kind == "pandas" else frame
