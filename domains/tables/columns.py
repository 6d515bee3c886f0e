"""Gives Polars columns the language's three types."""

import polars as pl

from synthmill.domains.tables.export.polars import exact
from synthmill.domains.tables.operators.frame import NUMERAL

# Only these numerals are written back as they were read. `1.10` may be a version or a price.
_PLAIN_NUMERAL = r"0|-?[1-9][0-9]{0,17}|-?(?:0|[1-9][0-9]*)\.[0-9]*[1-9]"
_MOST_CHARACTERS = 16  # A float holds 15 digits for certain.


def as_texts(column: pl.Series) -> pl.Series:
    return exact.as_texts(column) if column.dtype.is_float() else column.cast(pl.String)


def as_numbers(texts: pl.Series, is_lossless: bool = False) -> pl.Series:
    """The column as it is, unless all its cells are numerals."""
    pattern = f"^(?:{_PLAIN_NUMERAL if is_lossless else NUMERAL})$"
    if texts.null_count() == len(texts):
        return texts
    if not all(part.str.contains(pattern).all() for part in (texts.head(100), texts)):
        return texts
    if not texts.str.contains(".", literal=True).any():
        return texts.cast(pl.Int64)
    is_long = is_lossless and (texts.str.len_bytes() > _MOST_CHARACTERS).any()
    return texts if is_long else texts.cast(pl.Float64)
