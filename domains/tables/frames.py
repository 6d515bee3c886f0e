"""Converts between users' pandas and Polars frames and those that pipelines run on."""

import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import polars as pl

from synthmill.domains.tables.data import check_names
from synthmill.domains.tables.operators.frame import Frame, TableError, named
from synthmill.domains.tables.vectorised import to_polars
from synthmill.search.program.errors import excerpt
from synthmill.search.program.frames import cells_in

Dtypes = Mapping[str, pl.DataType]
_MOMENT = "%Y-%m-%d %H:%M:%S%.f"


def is_pandas(table: object) -> bool:
    return isinstance(table, getattr(sys.modules.get("pandas"), "DataFrame", ()))


def from_pandas(table: Any) -> pl.DataFrame:
    """An index counts as columns if it has a name."""
    if levels := [
        name for name in table.index.names if name is not None and name not in table.columns
    ]:
        table = table.reset_index(levels)
    columns = ((str(name), table.iloc[:, place]) for place, name in enumerate(table.columns))
    return pl.DataFrame({name: _series(column) for name, column in named(columns).items()})


def _series(column: Any) -> pl.Series:
    # Arrow's errors are ValueError and TypeError. They come from a column of mixed objects.
    with suppress(ValueError, TypeError, pl.exceptions.PolarsError):
        # Periods and intervals are pandas' own, and only their texts mean anything elsewhere.
        if not str(getattr(column.dtype, "categories", column).dtype).startswith(
            ("period", "interval")
        ):
            return pl.Series(pl.from_pandas(column))
    cells = [c if isinstance(c, int | float | None) else str(c) for c in cells_in(column)]
    return to_polars(Frame.of(["cells"], [[cell] for cell in cells])).to_series()


def dtypes_of(frame: pl.DataFrame) -> Dtypes:
    return dict(frame.schema)


def to_plain(frame: pl.DataFrame) -> pl.DataFrame:
    """Dates become ISO texts, and exact decimals their digits. NaN and an empty text are null."""
    check_names(frame.columns)
    return pl.DataFrame([_plain(column) for column in frame])


def _plain(column: pl.Series) -> pl.Series:
    dtype = column.dtype
    if dtype.is_integer():
        whole = column.cast(pl.Int64, strict=False)
        return whole if whole.null_count() == column.null_count() else column.cast(pl.String)
    if dtype.is_float():
        # By way of its text, a narrow float keeps the digits that it shows.
        wide = column if dtype == pl.Float64 else column.cast(pl.String).cast(pl.Float64)
        # No step computes with infinity, and as a text it is at least passed on.
        return wide.fill_nan(None).cast(pl.String if wide.is_infinite().any() else pl.Float64)
    if isinstance(dtype, pl.Datetime):
        if dtype.time_zone:
            return column.dt.to_string(_MOMENT + "%:z")
        is_day = (column == column.dt.truncate("1d")).all()
        return column.dt.to_string("%Y-%m-%d" if is_day else _MOMENT)
    if dtype == pl.Duration:
        return column.dt.total_seconds(fractional=True)
    if dtype.is_nested() or dtype in (pl.Binary, pl.Object):
        raise TableError(f"the column {excerpt(column.name)} has the type {dtype}: leave it out")
    return column.cast(pl.String).replace("", None)


def restored(frame: pl.DataFrame, dtypes: Dtypes) -> pl.DataFrame:
    """A text column gets back the type that one of its name had, if its cells are of that type."""
    return pl.DataFrame([_restored(column, dtypes.get(column.name)) for column in frame])


def to_pandas(frame: pl.DataFrame) -> Any:
    """Integers must not become floats for the sake of a missing one."""
    result = frame.to_pandas()
    for column in frame:
        if column.dtype.is_integer() and column.null_count():
            result[column.name] = column.to_pandas(use_pyarrow_extension_array=True).astype("Int64")
    return result


def _restored(column: pl.Series, dtype: pl.DataType | None) -> pl.Series:
    if isinstance(dtype, pl.Duration) and column.dtype.is_numeric():
        return (column * 1e6).round().cast(pl.Int64).cast(pl.Duration("us")).cast(dtype)
    if column.dtype != pl.String or dtype in (None, pl.String):
        return column
    with suppress(pl.exceptions.PolarsError):
        if isinstance(dtype, pl.Datetime):
            typed = column.str.to_datetime(time_unit=dtype.time_unit, time_zone=dtype.time_zone)
        elif dtype == pl.Boolean:
            typed = column.replace_strict({"true": True, "false": False}, return_dtype=pl.Boolean)
        elif dtype in (pl.Date, pl.Time):
            typed = column.str.to_date() if dtype == pl.Date else column.str.to_time()
        else:
            typed = column.cast(dtype or pl.String)
        # A cast may round, and a number would lose a code's leading zeros.
        if isinstance(dtype, pl.Datetime) or typed.cast(pl.String).equals(column):
            return typed
    return column
