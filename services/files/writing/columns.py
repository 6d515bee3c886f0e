"""The form in which cells pass from one format to another: each has a text and a kind."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from enum import IntEnum
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synthmill.domains.text.columns import Numbers


class Kind(IntEnum):
    UNTYPED = 0  # A cell of CSV, or a program's output. Nothing says that it isn't a number.
    TEXT = 1
    NUMBER = 2
    BOOLEAN = 3
    DATE = 4
    TIMESTAMP = 5
    ZONED = 6  # A timestamp with an offset.
    TIME = 7
    NESTED = 8  # A list or an object, as JSON.


_DATE, _TIME = r"\d{4}-\d\d-\d\d", r"\d\d:\d\d:\d\d(\.\d+)?"
_FORMS = {
    Kind.NUMBER: r"-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?",
    Kind.BOOLEAN: "true|false",
    Kind.DATE: _DATE,
    Kind.TIMESTAMP: f"{_DATE} {_TIME}",
    Kind.TIME: _TIME,
}
_KINDS = {
    pa.types.is_integer: Kind.NUMBER,
    pa.types.is_floating: Kind.NUMBER,
    pa.types.is_decimal: Kind.NUMBER,
    pa.types.is_boolean: Kind.BOOLEAN,
    pa.types.is_date: Kind.DATE,
    pa.types.is_time: Kind.TIME,
    pa.types.is_null: Kind.UNTYPED,
}
_DECIMALS = {"s": 0, "ms": 3, "us": 6, "ns": 9}
_JSON = msgspec.json.Encoder(decimal_format="number")
EXACT_DIGITS = 15  # A float holds any number of this many digits.


class CannotCarry(ValueError):
    """A column has no form in the output. The message is a phrase to follow the column's name."""


class Column(NamedTuple):
    """A column of one block. Numbers and Booleans are written as in JSON, and times as in SQL."""

    texts: pa.Array  # Null where a cell has no value.
    kinds: Numbers
    shown: pa.Array | None = None  # What a spreadsheet shows, which is what CSV gets.

    @classmethod
    def of(cls, texts: pa.Array, kind: Kind) -> "Column":
        return cls(texts, np.full(len(texts), kind, np.uint8))

    def is_kind(self, *kinds: Kind) -> Numbers:
        """Marks the cells that have a value of one of these kinds."""
        is_wanted = np.isin(np.arange(len(Kind)), kinds).take(self.kinds)
        return is_wanted & np.asarray(self.texts.is_valid()) if self.texts.null_count else is_wanted

    def kinds_in_use(self) -> set[Kind]:
        used = self.kinds[np.asarray(self.texts.is_valid())]
        return set(map(Kind, np.flatnonzero(np.bincount(used)).tolist()))

    def with_new(self, new: pa.Array | None, kind: Kind = Kind.UNTYPED) -> "Column":
        """Makes a column's edits. A new cell is of this kind if it has its form, and else text."""
        if new is None:
            return self
        kinds = np.full(len(new), kind, np.uint8)
        if kind is not Kind.UNTYPED:
            kinds[~has_form(new, kind)] = Kind.TEXT
        is_new = new.is_valid()
        texts = pc.if_else(is_new, without_empty(new), self.texts)
        shown = None if self.shown is None else pc.coalesce(new, self.shown)
        return Column(texts, np.where(np.asarray(is_new), kinds, self.kinds), shown)


@dataclass
class Content:
    """What a writer is given, and what it has to tell."""

    names: Sequence[str]
    blocks: Iterable[Sequence[Column]]
    has_header: bool = True
    # For each column whose type a writer had to change, a phrase that says so.
    changes: dict[int, str] = field(default_factory=dict)


def without_empty(texts: pa.Array) -> pa.Array:
    return pc.if_else(pc.equal(texts, ""), None, texts)


def has_form(texts: pa.Array, kind: Kind) -> Numbers:
    if kind not in _FORMS:
        return np.zeros(len(texts), bool)
    return np.asarray(pc.match_substring_regex(texts, f"^({_FORMS[kind]})$").fill_null(False))


def as_floats(numbers: pa.Array) -> pa.Array:
    """Raises ArrowInvalid if a float would give back other digits than one of these texts has."""
    floats = numbers.cast(pa.float64())
    is_long = pc.greater(pc.binary_length(numbers), EXACT_DIGITS)
    long, back = numbers.filter(is_long), floats.filter(is_long).cast(pa.string())
    digits = _digits(long)
    is_short = pc.less_equal(pc.binary_length(digits), EXACT_DIGITS)
    # A long integer is an id, and must not pass because it happens to be a float too.
    is_same = pc.and_(pc.equal(digits, _digits(back)), pc.match_substring_regex(long, "[.eE]"))
    overflowed = pc.match_substring_regex(numbers.filter(pc.is_inf(floats)), r"\d")
    if pc.or_(is_short, is_same).false_count or overflowed.true_count:
        raise pa.ArrowInvalid("a float can't hold a number")
    return floats


def _digits(numbers: pa.Array) -> pa.Array:
    return pc.ascii_trim(pc.replace_substring_regex(numbers, "[-.]|[eE].*", ""), "0")


def kind_of(own: pa.DataType) -> Kind:
    if pa.types.is_dictionary(own):
        return kind_of(own.value_type)
    if pa.types.is_timestamp(own):
        return Kind.ZONED if own.tz else Kind.TIMESTAMP
    if pa.types.is_nested(own):
        return Kind.NESTED
    return next((kind for test, kind in _KINDS.items() if test(own)), Kind.TEXT)


def from_arrow(values: pa.Array) -> Column:
    """NaN has no value. Raises CannotCarry."""
    own = values.type
    if pa.types.is_dictionary(own):
        return from_arrow(values.dictionary_decode())
    if _has_bytes(own):
        raise CannotCarry(f"has the type {own}, and only Parquet holds bytes")
    try:
        if own == pa.uuid():
            return Column.of(pa.array([v and str(v) for v in values.to_pylist()], "str"), Kind.TEXT)
        if isinstance(own, pa.BaseExtensionType) and own.extension_name == "arrow.json":
            return from_arrow(values.storage)
        return Column.of(_as_texts(values), kind_of(own))
    except (pa.ArrowException, ValueError, TypeError, OverflowError):
        raise CannotCarry(f"has the type {own}, which only Parquet holds") from None


def _as_texts(values: pa.Array) -> pa.Array:
    own = values.type
    if isinstance(own, pa.BaseExtensionType):  # Its storage would mean nothing without it.
        raise TypeError(own)
    if pa.types.is_nested(own):
        cells = values.to_pylist()
        return pa.array([None if c is None else _JSON.encode(c) for c in cells], pa.string())
    if pa.types.is_duration(own):  # Arrow would write a count of units, and not name them.
        counts, places = values.cast(pa.int64()).to_pylist(), _DECIMALS[own.unit]
        return pa.array([None if c is None else _duration(c, places) for c in counts], pa.string())
    if not pa.types.is_floating(own):
        return values.cast(pa.string())
    texts = pc.if_else(pc.is_nan(values), None, values).cast(pa.string())
    is_whole = pc.ascii_is_decimal(pc.ascii_ltrim(texts, "-"))
    return pc.if_else(is_whole, pc.binary_join_element_wise(texts, ".0", ""), texts)


def _duration(count: int, places: int) -> str:
    """As in ISO 8601."""
    return f"{'-' * (count < 0)}PT{Decimal(abs(count)).scaleb(-places).normalize():f}S"


def _has_bytes(own: pa.DataType) -> bool:
    is_bytes = own in (pa.binary(), pa.large_binary(), pa.binary_view())
    inner = (own.field(place).type for place in range(own.num_fields))
    return is_bytes or pa.types.is_fixed_size_binary(own) or any(map(_has_bytes, inner))
