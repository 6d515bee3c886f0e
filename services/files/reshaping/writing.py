"""Writes a frame in the format that the output's name says."""

from pathlib import Path
from typing import IO

import polars as pl

from synthmill.domains.tables import frames
from synthmill.domains.tables.columns import as_texts
from synthmill.services.files import compression
from synthmill.services.files.tables.formulas import escape_formulas
from synthmill.services.files.tables.table import BadTable

_JSON_LINES, _PARQUET, _WORKBOOK = (".jsonl", ".ndjson", ".json"), (".parquet", ".pq"), (".xlsx",)
_SHEET_ROWS, _SHEET_CHARACTERS, _SHEET_DIGITS = 1_048_575, 32_767, 15


def check_name(path: Path) -> None:
    """Raises BadTable for a format that can't be written."""
    suffix = _suffix(path)
    if suffix in (".xls", ".xlsm", ".ods"):
        raise BadTable(f"{suffix} can't be written: use .csv, .tsv, .jsonl, .parquet or .xlsx")
    if suffix in _PARQUET + _WORKBOOK and compression.by_name(path):
        raise BadTable(f"this format is compressed already: leave out {path.suffix}")


def _suffix(path: Path) -> str:
    return Path(compression.plain_name(path)).suffix.lower()


def write_frame(
    frame: pl.DataFrame, path: Path, sink: IO[bytes], dtypes: frames.Dtypes, is_raw: bool
) -> int:
    """Returns how many cells got an apostrophe, so that no spreadsheet runs them as formulas."""
    suffix = _suffix(path)
    if suffix in _PARQUET:
        frames.restored(frame, dtypes).write_parquet(sink)
        return 0
    frame = pl.DataFrame([_without_noise(c) if c.dtype == pl.Float64 else c for c in frame])
    if suffix in _WORKBOOK:
        _write_workbook(frame, sink)
        return 0
    # A compressor has no file of its own for Polars to write to, so the text goes in parts.
    parts = (frame.slice(start, 100_000) for start in range(0, max(frame.height, 1), 100_000))
    if suffix in _JSON_LINES:
        sink.writelines(part.write_ndjson().encode() for part in parts)
        return 0
    separator, count = "\t" if suffix in (".tsv", ".tab") else ",", 0
    header = pl.DataFrame([frame.columns], [str(n) for n in range(frame.width)], orient="row")
    for part in header, *parts:
        columns = [_for_csv(column, is_raw) for column in part]
        count += sum(escaped for _, escaped in columns)
        texts = pl.DataFrame([column for column, _ in columns])
        sink.write(texts.write_csv(include_header=False, separator=separator).encode())
    return count


def _without_noise(floats: pl.Series) -> pl.Series:
    """0.1 + 0.2 is 0.30000000000000004 in binary. A number that uses all its digits keeps them."""
    short = floats.round_sig_figs(12)
    return short.zip_with((short == floats.round_sig_figs(15)).fill_null(True), floats)


def _for_csv(column: pl.Series, is_raw: bool) -> tuple[pl.Series, int]:
    if column.dtype != pl.String or is_raw:
        return as_texts(column) if column.dtype == pl.Float64 else column, 0
    cells, count = escape_formulas(
        column.to_arrow(compat_level=pl.CompatLevel.oldest()).cast("string")
    )
    return pl.Series(column.name, cells) if count else column, count


def _write_workbook(frame: pl.DataFrame, sink: IO[bytes]) -> None:
    from openpyxl import Workbook  # It is slow to import.
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    if frame.height > _SHEET_ROWS:
        raise BadTable(
            f"a sheet holds {_SHEET_ROWS:,} rows, and not {frame.height:,}: write CSV or Parquet"
        )
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet()

    def cell(value: object) -> object:
        if isinstance(value, int) and abs(value) >= 10**_SHEET_DIGITS:
            value = str(value)  # A sheet would round it.
        if not isinstance(value, str):
            return value
        if len(value) > _SHEET_CHARACTERS or ILLEGAL_CHARACTERS_RE.search(value):
            raise BadTable("a sheet can't hold a very long text or a control character: write CSV")
        text = WriteOnlyCell(sheet, value)
        text.data_type = (
            "s"  # Otherwise a text such as =1+1 or #N/A would be a formula or an error.
        )
        return text

    frame = frames.restored(
        frame, dict.fromkeys(frame.columns, pl.Date())
    )  # Only ISO dates change.
    rows = [[*map(cell, frame.columns)], *([*map(cell, row)] for row in frame.iter_rows())]
    for row in rows:
        sheet.append(row)
    workbook.save(sink)
