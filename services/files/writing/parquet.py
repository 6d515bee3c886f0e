"""Writes a new Parquet file. A column has the first type that holds all its cells, or is text."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from io import BytesIO
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from synthmill.services.files.tables.parallel import in_parallel
from synthmill.services.files.writing.columns import Column, Content, Kind, as_floats, has_form
from synthmill.services.files.writing.spooling import spooled

_BYTES_PER_GROUP = 16 << 20
# Each type, with the kinds of cell that it stands for.
_TYPES = {
    pa.int64(): [Kind.NUMBER],
    pa.float64(): [Kind.NUMBER],
    pa.bool_(): [Kind.BOOLEAN],
    pa.date32(): [Kind.DATE],
    pa.timestamp("us"): [Kind.TIMESTAMP, Kind.DATE],
    pa.timestamp("ns"): [Kind.TIMESTAMP, Kind.DATE],
    pa.timestamp("us", "UTC"): [Kind.ZONED],
    pa.time64("us"): [Kind.TIME],
}
_UNFIT = pa.ArrowException, ValueError, TypeError, ArithmeticError, RecursionError


class _Survey:
    """Narrows down one column's type."""

    def __init__(self) -> None:
        self._types, self._kinds = list(_TYPES), set[Kind]()
        self._nested: pa.DataType | None = pa.null()

    def see(self, column: Column) -> None:
        kinds = column.kinds_in_use()
        self._kinds |= kinds
        if kinds:
            self._types = [own for own in self._types if self._holds(own, column)]
            self._nested = self._unified(column) if self._kinds == {Kind.NESTED} else None

    @property
    def type(self) -> pa.DataType:
        """A column of CSV is text, so that its type doesn't depend on one file's cells."""
        if self._kinds <= {Kind.UNTYPED}:
            return pa.string()
        if self._nested:
            with suppress(pa.ArrowException):  # Parquet has no struct without fields.
                pq.ParquetWriter(BytesIO(), pa.schema([("", self._nested)])).close()
                return self._nested
        return self._types[0] if self._types else pa.string()

    @property
    def change(self) -> str | None:
        if self.type != pa.string() or self._kinds <= {Kind.UNTYPED, Kind.TEXT}:
            return None
        return "is written as text, since no one type holds all its values exactly"

    def _holds(self, own: pa.DataType, column: Column) -> bool:
        if not self._kinds <= {Kind.UNTYPED, *_TYPES[own]}:
            return False
        # Arrow would read a program's output `007` as 7.
        if not has_form(column.texts.filter(column.is_kind(Kind.UNTYPED)), _TYPES[own][0]).all():
            return False
        with suppress(*_UNFIT):
            _typed(column.texts, own)
            return True
        return False

    def _unified(self, column: Column) -> pa.DataType | None:
        with suppress(*_UNFIT):
            if self._nested is not None:
                both = self._nested, _nested_type(column.texts)
                schemas = [pa.schema([("", each)]) for each in both]
                return pa.unify_schemas(schemas, promote_options="permissive")[0].type
        return None


def write_parquet(sink: IO[bytes], content: Content) -> None:
    surveys = [_Survey() for _ in content.names]
    with spooled(content.blocks, [survey.see for survey in surveys]) as blocks:
        schema = pa.schema(zip(content.names, (survey.type for survey in surveys), strict=True))
        content.changes |= {i: survey.change for i, survey in enumerate(surveys) if survey.change}

        def batch(columns: Iterable[Column]) -> pa.RecordBatch:
            typed = map(_typed, (column.texts for column in columns), schema.types)
            return pa.record_batch(list(typed), schema=schema)

        write_batches(sink, schema, in_parallel(batch, blocks))


def write_batches(sink: IO[bytes], schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    with pq.ParquetWriter(sink, schema) as writer:
        for group in _groups(batches):
            writer.write_table(pa.Table.from_batches(group, schema))


def _groups(batches: Iterable[pa.RecordBatch]) -> Iterator[list[pa.RecordBatch]]:
    """Small row groups would compress badly, and be slow to read."""
    group, size = list[pa.RecordBatch](), 0
    for batch in batches:
        group.append(batch)
        if (size := size + batch.nbytes) >= _BYTES_PER_GROUP:
            yield group
            group, size = [], 0
    if size:
        yield group


def _nested_type(texts: pa.Array) -> pa.DataType:
    """The type that Arrow chooses for JSON texts. Raises ValueError if it would change a value."""
    values = [text and json.loads(text, parse_float=_exact_float) for text in texts.to_pylist()]
    array = pa.array(values)
    if _booleans(values) != _booleans(array.to_pylist()):
        raise ValueError("Arrow takes a Boolean among floats for a number")
    return array.type


def _exact_float(text: str) -> float:
    if Decimal(repr(number := float(text))) != Decimal(text):
        raise ValueError("a float would round it")
    return number


def _booleans(value: object) -> int:
    if isinstance(value, dict | list):
        return sum(map(_booleans, value.values() if isinstance(value, dict) else value))
    return isinstance(value, bool)


def _typed(texts: pa.Array, own: pa.DataType) -> pa.Array:
    if pa.types.is_nested(own):
        return pa.array([text and json.loads(text) for text in texts.to_pylist()], own)
    if pa.types.is_time(own):  # Arrow reads a time only as part of a timestamp.
        texts = pc.binary_join_element_wise("1970-01-01", texts, " ").cast(pa.timestamp("us"))
    return as_floats(texts) if own == pa.float64() else texts.cast(own)
