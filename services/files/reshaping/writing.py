"""Writes a frame as a new file of any format."""

from typing import IO

import polars as pl

from synthmill.domains.tables import frames
from synthmill.domains.tables.columns import as_texts
from synthmill.services.files.writing.columns import Column, Content, Kind, from_arrow
from synthmill.services.files.writing.formats import SEPARATORS, Changes, write_content

_ROWS_PER_BLOCK = 100_000


def write_frame(
    frame: pl.DataFrame, to: str, sink: IO[bytes], dtypes: frames.Dtypes, is_raw: bool
) -> Changes:
    """`to` is the format, as `--to` names it."""
    if to == "parquet":
        frames.restored(frame, dtypes).write_parquet(sink)
        return Changes([])
    frame = pl.DataFrame([_without_noise(c) if c.dtype == pl.Float64 else c for c in frame])
    if to == "xlsx":  # Only ISO dates change.
        frame = frames.restored(frame, dict.fromkeys(frame.columns, pl.Date()))
    blocks = ([_column(each, to) for each in part] for part in frame.iter_slices(_ROWS_PER_BLOCK))
    return write_content(sink, Content(frame.columns, blocks), to, is_raw)


def _without_noise(floats: pl.Series) -> pl.Series:
    """0.1 + 0.2 is 0.30000000000000004 in binary. A number that uses all its digits keeps them."""
    short = floats.round_sig_figs(12)
    return short.zip_with((short == floats.round_sig_figs(15)).fill_null(True), floats)


def _column(values: pl.Series, to: str) -> Column:
    if values.dtype == pl.Float64 and to in SEPARATORS:
        return Column.of(_column(as_texts(values), to).texts, Kind.NUMBER)
    return from_arrow(values.to_arrow(compat_level=pl.CompatLevel.oldest()))
