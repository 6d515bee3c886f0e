"""Runs a program on whole columns, whose cells and outputs may be numbers or dates."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from synthmill.domains.text.runner import run_on
from synthmill.domains.text.typed.cells import as_text, from_text
from synthmill.search.program.errors import NoValue
from synthmill.search.program.frames import cells_in
from synthmill.search.program.program import Program

# Arrow converts these just as Python does, and far more quickly.
_WHOLE, _SHORT_DECIMAL = r"^(0|-?[1-9]\d{0,14})$", r"^-?(0|[1-9]\d{0,8})\.\d{0,5}[1-9]$"
_PLAIN = {
    "int": (_WHOLE, pa.int64()),
    "float": (r"^-?(0|[1-9]\d{0,14})(\.\d{1,15})?$", pa.float64()),
}
# These are the types of a column that has no value to tell its type by.
_TYPES = {
    "date": pa.date32(),
    "datetime": pa.timestamp("us"),
    "time": pa.time64("us"),
    "bool": pa.bool_(),
    "decimal": pa.decimal128(38, 0),
}


def run_on_any(program: Program, given: Sequence[Any], longest: int) -> pa.Array | None:
    """None if a cell is amiss, or Arrow can't hold the outputs. The rows are then run in turn."""
    language = program.language
    if (texts := run_on(program, given, longest)) is None:
        columns = list(map(cells_in, given))
        one_of_each = {type(cell): cell for cells in columns for cell in cells}
        if not all(map(language.type_name, one_of_each.values())):
            return None
        try:
            own = [
                [c if isinstance(c, str) else as_text(c) or None for c in cells]
                for cells in columns
            ]
            texts = run_on(program, own, longest)
        except NoValue:
            return None
    if texts is None or not language.output_type:
        return texts
    try:
        return as_values(texts, language.output_type)
    except (pa.ArrowException, OverflowError):
        return None


def as_texts(cells: pa.Array) -> pa.Array:
    """A column's cells as `as_text` has them. Raises ValueError for a type that has no text."""
    cells = cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells
    kind, types = cells.type, pa.types
    is_text = types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind)
    if is_text or types.is_null(kind) or types.is_integer(kind) or types.is_boolean(kind):
        return cells.cast(pa.string()).fill_null("")
    if types.is_floating(kind):
        # By way of its text, a narrow float keeps the digits that it shows.
        cells = (texts := cells.cast(pa.string())).cast(pa.float64())
        is_plain = pc.match_substring_regex(texts, f"{_WHOLE}|{_SHORT_DECIMAL}")
    elif types.is_date(kind) or (types.is_timestamp(kind) and not kind.tz):
        texts = pc.replace_substring_regex(cells.cast(pa.string()), r"\.0+$", "")
        is_plain = pc.invert(pc.match_substring(texts, "."))
    elif types.is_timestamp(kind) or types.is_time(kind) or types.is_decimal(kind):
        texts, is_plain = pa.nulls(len(cells), pa.string()), pa.repeat(False, len(cells))
    else:
        raise ValueError(f"has the type {kind}, which is no text, number or date")
    is_left = pc.invert(is_plain.fill_null(True))
    left = cells.filter(is_left).dictionary_encode()
    own = pa.array(map(text_or_empty, left.dictionary.to_pylist()), pa.string())
    return pc.replace_with_mask(texts, is_left, own.take(left.indices)).fill_null("")


def text_or_empty(cell: Any) -> str:
    """An infinite number counts as a missing one."""
    try:
        return as_text(cell)
    except NoValue:
        return ""


def as_values(texts: pa.Array, type: str) -> pa.Array:
    """A column's texts as `from_text` has them. Raises Arrow's error if no one type holds those."""
    pattern, kind = _PLAIN.get(type, ("", _TYPES.get(type)))
    if pattern and pc.all(pc.match_substring_regex(texts, pattern), min_count=0).as_py():
        return texts.cast(kind)
    coded = texts.dictionary_encode()
    values = pa.array([from_text(text, type) for text in coded.dictionary.to_pylist()])
    return (values.cast(kind) if pa.types.is_null(values.type) else values).take(coded.indices)
