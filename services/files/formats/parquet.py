"""Parquet. Every column keeps its type, and is read as text by Arrow's cast to a string."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from synthmill.search.program.errors import excerpt
from synthmill.services.files.formats.parquet_schema import writer_options
from synthmill.services.files.tables.table import (
    BadTable,
    Block,
    EditedBlocks,
    Edits,
    Shares,
    Table,
)
from synthmill.services.files.writing.columns import CannotCarry, Column, Kind, from_arrow, kind_of
from synthmill.services.files.writing.parquet import write_batches

_ROWS_PER_BLOCK, _BYTES_PER_BLOCK = 1 << 16, 8 << 20
_ROWS_PER_READ = 512
# By a float's width, the numbers whose whole part it holds exactly. Their decimals may be rounded.
_AS_A_FLOAT = {
    bits: rf"^-?(0|[1-9]\d{{0,{digits - 1}}})(\.\d+)?$"
    for bits, digits in ((16, 3), (32, 7), (64, 15))
}


class Parquet(Table):
    format = "parquet"

    def __init__(self, file: IO[bytes]) -> None:
        with _refusing_damage():
            # In nanoseconds, Spark's timestamps would wrap around after the year 2262.
            self._file = _open(file, "us")
            self._options = writer_options(self._file)
            int96_paths = [c.path for c in self._file.schema if c.physical_type == "INT96"]
            if int96_paths and _has_nanoseconds(file, int96_paths):
                raise BadTable("its INT96 timestamps have nanoseconds: save it with newer ones")
            self._empty = _empty_floats(self._file.metadata)
        schema = self._file.schema_arrow
        self.names = schema.names
        self._empty |= {field.name for field in schema if pa.types.is_null(field.type)}
        # An empty column is written with its type from here. A folder of Parquet files sets these
        # to the types of its other files.
        self.types = {field.name: field.type for field in schema if field.name not in self._empty}
        self.unreadable = {
            index: f"has the type {field.type}, which is not text"
            for index, field in enumerate(schema)
            if not _has_text(field.type)
        }

    def read_blocks(self) -> Iterator[Block]:
        first = 1
        with _refusing_damage():
            for batch in _batches(self._file):
                yield Block(np.arange(len(batch)) + first, partial(_texts, batch), batch)
                first += len(batch)

    def has_floats(self, index: int) -> bool:
        return is_float(self.types.get(self.names[index]))

    def typed(self, block: Block, edits: Edits) -> list[Column]:
        return typed_columns(block.source, edits, self.types)

    def write(self, sink: IO[bytes], added: Sequence[str], edited: EditedBlocks) -> None:
        writer = None
        for batch in self.batches(added, edited):
            writer = writer or pq.ParquetWriter(sink, batch.schema, **self._options)
            writer.write_batch(batch)
        writer = writer or pq.ParquetWriter(sink, self._schema(added), **self._options)
        if not self._options["store_schema"]:  # Arrow then leaves out the other metadata too.
            writer.add_key_value_metadata(self._file.metadata.metadata or {})
        writer.close()

    def _schema(self, added: Sequence[str]) -> pa.Schema:
        schema = self._file.schema_arrow
        for name in added:
            schema = schema.append(pa.field(name, pa.string()))
        return schema

    def batches(self, added: Sequence[str], edited: EditedBlocks) -> Iterator[pa.RecordBatch]:
        """Each block with its edits made."""
        schema = self._schema(added)
        for block, edits in edited:
            columns = block.source.columns + [pa.nulls(len(block.source), pa.string())] * len(added)
            for index, values in edits.items():
                field, old = schema[index], columns[index]
                if field.name in self._empty:
                    old = pa.nulls(len(old), self.types.get(field.name))
                columns[index] = _merged(old, values, field)
                schema = schema.set(index, field.with_type(columns[index].type))
            yield pa.record_batch(columns, schema=schema)


def join(sink: IO[bytes], tables: Sequence[Parquet], names: Sequence[str], shares: Shares) -> None:
    """Writes the files' rows as one. A column gets the narrowest type that holds each file's."""
    if len(keys := [name.strip() for name in names]) > len(set(keys)):
        raise BadTable("some columns share a name, so the files can't be joined: rename them")
    types = [_common_type(key, tables) for key in keys]
    schema = pa.schema(zip(names, types, strict=True))

    def joined(batch: pa.RecordBatch) -> pa.RecordBatch:
        found = dict(zip(map(str.strip, batch.schema.names), batch.columns, strict=True))
        return pa.record_batch([_as_type(found[f.name.strip()], f) for f in schema], schema=schema)

    each = (table.batches(*share) for table, share in zip(tables, shares, strict=True))
    write_batches(sink, schema, map(joined, chain.from_iterable(each)))


def _common_type(name: str, tables: Sequence[Parquet]) -> pa.DataType:
    types = {own: None for t in tables for key, own in t.types.items() if key.strip() == name}
    plain = [t.value_type if pa.types.is_dictionary(t) and len(types) > 1 else t for t in types]
    schemas = [pa.schema([("", own)]) for own in plain or [pa.string()]]
    try:
        return pa.unify_schemas(schemas, promote_options="permissive")[0].type
    except pa.ArrowException:
        listed = " and ".join(map(str, types))
        raise BadTable(
            f"the column {excerpt(name)} has the types {listed} in these files: give it one, or "
            "write each file on its own"
        ) from None


def _as_type(values: pa.Array, field: pa.Field) -> pa.Array:
    empty = pa.nulls(len(values), field.type)
    if values.null_count == len(values):
        return empty
    if values.type == pa.string() != field.type:  # These may be outputs, in a file's new column.
        return _merged(empty, values, field)
    try:
        return values.cast(field.type)
    except pa.ArrowException as error:
        raise BadTable(f"the column {excerpt(field.name)} can't have one type: {error}") from None


def typed_columns(
    batch: pa.RecordBatch, edits: Edits, types: Mapping[str, pa.DataType]
) -> list[Column]:
    """A new cell takes its column's type, if `types` has one and the cell's text is of it."""
    columns = []
    for index, name in enumerate(batch.schema.names):
        try:
            old = from_arrow(batch.column(index))
        except CannotCarry as error:
            raise BadTable(f"the column {excerpt(name)} {error}: write Parquet") from None
        kind = kind_of(types[name]) if name in types else Kind.UNTYPED
        columns.append(old.with_new(edits.get(index), kind))
    return columns


def is_float(kind: pa.DataType | None) -> bool:
    return kind is not None and bool(pa.types.is_floating(kind))


def _batches(file: pq.ParquetFile) -> Iterator[pa.RecordBatch]:
    """Reads a few rows at a time, and joins them until they fill a block.

    The sizes that a file states say little, because a long cell that repeats is stored only once.
    So the number of rows in each read follows the size in memory of the read before it.
    """
    parts, rows, size = list[pa.RecordBatch](), 0, 0
    for part in file.iter_batches(1, use_threads=False):
        is_full = rows >= _ROWS_PER_BLOCK or size >= _BYTES_PER_BLOCK
        # Batches with different dictionaries aren't joined, since together those may have too many
        # values for the column's index type.
        if parts and (is_full or _categories(part) != _categories(parts[-1])):
            yield pa.concat_batches(parts)
            parts, rows, size = [], 0, 0
        parts.append(part)
        part_size = sum(map(_unpacked_size, part.columns))
        rows, size = rows + len(part), size + part_size
        # Arrow copies a column's categories for each read, so many of them call for longer reads.
        most = min(max([_ROWS_PER_READ, *map(len, _categories(part))]), _ROWS_PER_BLOCK)
        fitting = len(part) * _BYTES_PER_BLOCK // (4 * part_size + 1)
        file.reader.set_batch_size(min(most, 1 + fitting, 8 * rows))
    if parts:
        yield pa.concat_batches(parts)


def _categories(batch: pa.RecordBatch) -> list[pa.Array]:
    return [column.dictionary for column in batch.columns if pa.types.is_dictionary(column.type)]


def _unpacked_size(column: pa.Array) -> int:
    if not pa.types.is_dictionary(column.type):
        return int(column.get_total_buffer_size())
    lengths = pc.binary_length(column.dictionary).take(column.indices)
    return int(pc.sum(lengths, min_count=0).as_py() + column.indices.nbytes)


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
    """Finds the float columns that are all null. pandas gives that type to an empty column."""
    groups = [about.row_group(number) for number in range(about.num_row_groups)]
    return {
        column.path
        for index, column in enumerate(about.schema)
        if column.physical_type == "DOUBLE"
        and all(getattr(g.column(index).statistics, "null_count", 0) == g.num_rows for g in groups)
    }


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except pa.ArrowNotImplementedError as error:
        raise BadTable(f"a column has a type that Arrow can't read: {error}") from None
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


def _merged(old: pa.Array, new: pa.Array, field: pa.Field) -> pa.Array:
    """Returns the old column with the new cells in it.

    The column keeps its type. That is refused unless each output converts to the type and back to
    the same text, or is a plain number for a column of floats.
    """
    values = pc.if_else(pc.equal(new, ""), None, new) if field.nullable else new
    if pa.types.is_null(old.type):
        return values
    is_categorical = pa.types.is_dictionary(old.type)
    kind = old.type.value_type if is_categorical else old.type
    kind = pa.string() if pa.types.is_string_view(kind) else kind
    try:
        typed = values.cast(kind)
        is_kept = pc.equal(typed.cast(pa.string()), values)
        if is_float(kind):
            is_kept = pc.or_(is_kept, pc.match_substring_regex(values, _AS_A_FLOAT[kind.bit_width]))
        # A text with any offset names one moment, though the column's zone shows it otherwise.
        has_zone = pa.types.is_timestamp(kind) and kind.tz
        if has_zone or pc.all(is_kept, min_count=0).as_py():
            merged = pc.if_else(new.is_valid(), typed, old.cast(kind))
            return _categorical(merged, old) if is_categorical else merged.cast(old.type)
    except pa.ArrowException:
        pass
    raise BadTable(
        f"the column {excerpt(field.name)} has the type {old.type}, "
        "which can't hold the outputs: make it text"
    )


def _categorical(values: pa.Array, old: pa.DictionaryArray) -> pa.Array:
    """Keeps the categories and their order. An ordered type can't take a new category."""
    categories = pa.concat_arrays([old.dictionary, values.drop_null()]).unique()
    if old.type.ordered and len(categories) > len(old.dictionary):
        raise pa.ArrowInvalid
    indices = pc.index_in(values, categories).cast(old.type.index_type)
    return pa.DictionaryArray.from_arrays(indices, categories, ordered=old.type.ordered)
