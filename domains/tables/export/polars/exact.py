"""Functions of whole Polars columns that give just what the plain evaluator does, or its error."""

import operator
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date
from typing import Any

import polars as pl

from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.frame import TableError, as_text
from synthmill.domains.tables.operators.functions import DECIMAL, FUNCTIONS, ISO_DATE
from synthmill.search.core.domain import CannotExport

TOO_LARGE = "a whole number in the result is too large: the most is about 9.2e18"


def magnitude(integers: pl.Series) -> int:
    return max(int(integers.max() or 0), -int(integers.min() or 0))  # type: ignore[arg-type]


def exactly(combine: Callable[[Any, Any], Any], left: pl.Series, right: pl.Series) -> pl.Series:
    """Arithmetic on integers, which would otherwise wrap around."""
    a, b = magnitude(left), magnitude(right)
    dtype = pl.Int64 if (a * b if combine is operator.mul else a + b) < 2**63 else pl.Int128
    try:
        result: pl.Series = combine(left.cast(pl.Int64).cast(dtype), right.cast(pl.Int64))
        return result.cast(pl.Int64)
    except pl.exceptions.InvalidOperationError:
        raise TableError(TOO_LARGE) from None


def _completed(cells: pl.Series, sure: pl.Series, plain: Callable[[Any], Any]) -> pl.Series:
    """Gives the plain function each distinct cell for which `sure` has no value."""
    if sure.null_count() == cells.null_count():
        return sure
    rest = cells.filter(sure.is_null()).drop_nulls().unique(maintain_order=True)
    found = pl.Series([plain(cell) for cell in rest], dtype=sure.dtype)
    return sure.fill_null(cells.replace_strict(rest, found, default=None))


def _where(is_sure: pl.Series, values: pl.Series) -> pl.Series:
    return pl.select(pl.when(is_sure).then(values)).to_series()


def as_texts(cells: pl.Series) -> pl.Series:
    floats = cells.cast(pl.Float64)
    texts = floats.cast(pl.String).str.strip_suffix(".0")
    return _completed(floats, _where(floats.abs().is_between(1e-4, 1e14), texts), as_text)


def _numbers(texts: pl.Series) -> pl.Series:
    floats = texts.cast(pl.Float64, strict=False)
    is_sure = texts.str.contains(f"^(?:{DECIMAL.pattern})$")
    return _completed(texts, _where(is_sure, floats), FUNCTIONS["number"].run)


def _days(texts: pl.Series) -> pl.Series:
    is_sure = texts.str.contains(f"^(?:{ISO_DATE.pattern})$") & ~texts.str.starts_with("0")
    days = _where(is_sure, texts.str.head(10).str.to_date("%Y-%m-%d", strict=False))
    read = FUNCTIONS["date_of"].run
    return _completed(texts, days, lambda text: date.fromisoformat(read(text)))


def _dates(texts: pl.Series, format: str) -> pl.Series:
    """A date that Polars writes back as it was given is sure to be read right."""
    sure = texts.clear(len(texts))
    if "%Y" in format and not re.search("%[^YmdbBHMS]|%$|(%.).*\\1", format):
        with suppress(pl.exceptions.PolarsError):
            moments = texts.str.to_datetime(format, strict=False)
            written = moments.dt.to_string("%Y-%m-%d" + " %H:%M:%S" * ("%M" in format))
            is_sure = (moments.dt.to_string(format) == texts) & moments.dt.year().is_between(
                1, 9999
            )
            sure = _where(is_sure, written)
    return _completed(texts, sure, lambda text: FUNCTIONS["date"].run(text, format))


CHECKED: dict[str, Callable[..., pl.Series]] = {
    "number": _numbers,
    "as_day": _days,
    "date": _dates,
}


def formula_outputs(formula: s.Formula, texts: Sequence[pl.Series]) -> pl.Series:
    import pyarrow as pa

    from synthmill.domains.tables.operators.formulas import program_of
    from synthmill.domains.text.runner import ColumnRunner
    from synthmill.search.program.fuel import OutOfFuel

    if not texts:
        raise CannotExport
    columns = [each.fill_null("").rechunk().to_arrow().cast(pa.string()) for each in texts]
    try:
        return pl.Series(ColumnRunner(program_of(formula))(columns)).replace("", None)
    except OutOfFuel as error:
        raise TableError(str(error)) from None
