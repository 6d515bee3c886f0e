"""Parquet. Other columns keep their types, and are read as Arrow writes them as text."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from synthmill.search.table import excerpt
from synthmill.services.tables.table import BadTable, Block, Edits, Table

_ROWS_A_BLOCK = 1 << 16


class Parquet(Table):
    is_binary = True

    def __init__(self, file: IO[bytes]) -> None:
        with _reading():
            # In nanoseconds, Spark's timestamps would wrap around after the year 2262.
            self._file = _open(file, "us")
            self._old_times = [c.path for c in self._file.schema if c.physical_type == "INT96"]
            if self._old_times and _has_nanoseconds(file, self._old_times):
                raise BadTable("its INT96 timestamps have nanoseconds: save it with newer ones")
            self._empty = _empty_floats(self._file.metadata)
        schema = self._file.schema_arrow
        self.names = schema.names
        self.unreadable = {
            index: f"has the type {field.type}, which is no text"
            for index, field in enumerate(schema)
            if not _has_text(field.type)
        }

    def blocks(self) -> Iterator[Block]:
        first = 1
        with _reading():
            for batch in self._file.iter_batches(_ROWS_A_BLOCK):
                yield Block(np.arange(len(batch)) + first, partial(_texts, batch), batch)
                first += len(batch)

    def write(
        self, sink: IO[bytes], added: Sequence[str], edited: Iterable[tuple[Block, Edits]]
    ) -> None:
        schema, writer = self._file.schema_arrow, None
        for name in added:
            schema = schema.append(pa.field(name, pa.string()))
        for block, edits in edited:
            columns = block.source.columns + [None] * len(added)
            for index, values in edits.items():
                name = schema[index].name
                old = None if name in self._empty else columns[index]
                columns[index] = _merged(old, values, name)
                schema = schema.set(index, schema[index].with_type(columns[index].type))
            writer = writer or self._writer(sink, schema)
            writer.write_batch(pa.record_batch(columns, schema=schema))
        (writer or self._writer(sink, schema)).close()

    def _writer(self, sink: IO[bytes], schema: pa.Schema) -> pq.ParquetWriter:
        about = self._file.metadata
        codec = about.row_group(0).column(0).compression if about.num_row_groups else "snappy"
        return pq.ParquetWriter(
            sink,
            schema,
            compression=codec.replace("UNCOMPRESSED", "none"),
            use_deprecated_int96_timestamps=bool(self._old_times),
        )


def _open(file: IO[bytes], unit: str) -> pq.ParquetFile:
    options = {"buffer_size": 1 << 20, "pre_buffer": False, "coerce_int96_timestamp_unit": unit}
    return pq.ParquetFile(file, **options)


def _has_nanoseconds(file: IO[bytes], paths: list[str]) -> bool:
    readings = (_open(file, unit).iter_batches(columns=paths) for unit in ("us", "ns"))
    for coarse, fine in zip(*readings, strict=True):
        for micros, nanos in zip(coarse.columns, fine.columns, strict=True):
            if pa.types.is_timestamp(micros.type):
                # The product wraps around just as the finer reading does.
                whole = pc.multiply(micros.view(pa.int64()), 1000)
                if not whole.equals(nanos.view(pa.int64())):
                    return True
    return False


def _empty_floats(about: pq.FileMetaData) -> set[str]:
    """pandas gives that type to a column with nothing in it."""
    groups = [about.row_group(number) for number in range(about.num_row_groups)]
    return {
        column.path
        for index, column in enumerate(about.schema)
        if column.physical_type == "DOUBLE"
        and all(getattr(g.column(index).statistics, "null_count", 0) == g.num_rows for g in groups)
    }


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise BadTable(f"the Parquet file is damaged: {str(error).splitlines()[0]}") from None


def _has_text(kind: pa.DataType) -> bool:
    is_bytes = kind in (pa.binary(), pa.large_binary()) or pa.types.is_fixed_size_binary(kind)
    return not (is_bytes or pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType))


def _texts(batch: pa.RecordBatch, index: int) -> pa.Array:
    column = batch.column(index)
    if pa.types.is_floating(column.type):  # pandas has NaN for a missing number.
        column = pc.if_else(pc.is_nan(column), None, column)
    return column.cast(pa.string()).fill_null("")


def _merged(old: pa.Array | None, new: pa.Array, name: str) -> pa.Array:
    """The column keeps its type, if that has a value that reads exactly as each output does."""
    if old is None or pa.types.is_null(old.type):
        return new
    kind = old.type.value_type if pa.types.is_dictionary(old.type) else old.type
    kind = pa.string() if pa.types.is_string_view(kind) else kind
    try:
        if (typed := new.cast(kind)).cast(pa.string()).equals(new):
            return pc.coalesce(typed, old.cast(kind)).cast(old.type)
    except pa.ArrowException:
        pass
    raise BadTable(
        f"the column {excerpt(name)} has the type {old.type}, "
        "which can't hold the outputs: make it text"
    )
