"""Reads a table file of any format into a frame whose columns have types."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from synthmill.domains.tables import frames
from synthmill.domains.tables.columns import as_numbers
from synthmill.domains.tables.data import check_names
from synthmill.domains.tables.operators.frame import named
from synthmill.services.files.formats.json_lines import JsonLines
from synthmill.services.files.tables.opening import open_table
from synthmill.services.files.tables.table import Block, ReadOptions, Table


class Loaded(NamedTuple):
    frame: pl.DataFrame
    dtypes: frames.Dtypes  # Those that the file gave its columns, if it has any.
    left_out: dict[str, str]  # For each column that can't be read, a phrase that says why.


def read_frame(path: Path, reading: ReadOptions) -> Loaded:
    """Raises BadTable."""
    with open_table(path, reading, True) as table:
        return frame_of(table, list(table.blocks()))


def frame_of(table: Table, blocks: list[Block]) -> Loaded:
    names = list(named((name.strip(), None) for name in table.names))
    check_names(names)
    left_out = {names[index]: cause for index, cause in table.unreadable.items()}
    places = {name: index for index, name in enumerate(names) if name not in left_out}
    if (
        blocks
        and all(isinstance(block.source, pa.RecordBatch) for block in blocks)
        and not table.markers
    ):
        whole = pa.Table.from_batches([block.source for block in blocks])
        typed = pl.DataFrame({name: pl.Series(whole.column(n)) for name, n in places.items()})
        return Loaded(frames.to_plain(typed), frames.dtypes_of(typed), left_out)
    numeric = _may_be_numbers(table, blocks)
    columns = {}
    for name, index in places.items():
        parts = [(block.unrounded or block.column)(index).cast(pa.string()) for block in blocks]
        texts = pl.Series(name, pa.chunked_array(parts, pa.string())).replace("", None)
        is_text = table.names[index] not in numeric
        columns[name] = texts if is_text else as_numbers(texts, is_lossless=True)
    frame = pl.DataFrame(columns)
    return Loaded(frame if table.has_header else _with_blank_rows(frame, blocks), {}, left_out)


def _with_blank_rows(frame: pl.DataFrame, blocks: list[Block]) -> pl.DataFrame:
    """In a grid they may part one record from the next."""
    numbers = np.concatenate([block.numbers for block in blocks])
    rows = pl.repeat(None, int(numbers[-1]), dtype=pl.UInt32, eager=True)
    return frame.select(pl.all().gather(rows.scatter(numbers - 1, range(frame.height))))


def _may_be_numbers(table: Table, blocks: list[Block]) -> set[str]:
    """In JSON, digits between quotes are a text."""
    if not isinstance(table, JsonLines):
        return set(table.names)
    return set[str]().union(*(block.source.names_of_numbers() for block in blocks))
