"""Writes new files of CSV, TSV and JSON Lines, a block at a time."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synthmill.domains.text.columns import raw, wrapped
from synthmill.search.program.errors import excerpt
from synthmill.services.files.formats.dialect import Dialect
from synthmill.services.files.formats.json_objects import as_strings
from synthmill.services.files.tables.formulas import escape_formulas
from synthmill.services.files.tables.parallel import in_parallel
from synthmill.services.files.tables.table import BadTable
from synthmill.services.files.writing.columns import Column, Content, Kind


class Layout(NamedTuple):
    """How a file of CSV is written."""

    dialect: Dialect
    newline: str = "\n"
    mark: bytes = b""
    encode: Callable[[bytes | memoryview], bytes | memoryview] = memoryview


def write_delimited(sink: IO[bytes], content: Content, layout: Layout, is_raw: bool) -> int:
    """Returns how many texts got an apostrophe, since a spreadsheet would now run them."""

    def rows(columns: Sequence[Column]) -> tuple[bytes | memoryview, int]:
        cells, count = [], 0
        for index, column in enumerate(columns):
            texts = (column.texts if column.shown is None else column.shown).fill_null("")
            if not is_raw and (is_text := column.is_kind(Kind.TEXT)).any():
                escaped, more = escape_formulas(texts if is_text.all() else texts.filter(is_text))
                texts = pc.replace_with_mask(texts, pa.array(is_text), escaped) if more else texts
                count += more
            cells.append(layout.dialect.write(texts, index))
        lines = pc.binary_join_element_wise(*cells, layout.dialect.separator)
        if len(cells) == 1:  # Readers pass over an empty line.
            lines = pc.if_else(pc.equal(lines, ""), layout.dialect.quote * 2, lines)
        return layout.encode(raw(wrapped("", lines, layout.newline))[1].data), count

    header, escaped = rows([Column.of(pa.array([name]), Kind.TEXT) for name in content.names])
    sink.write(layout.mark + bytes(header) * content.has_header)
    for data, count in in_parallel(rows, content.blocks):
        sink.write(data)
        escaped += count
    return escaped


def write_json_lines(sink: IO[bytes], content: Content) -> None:
    sink.writelines(in_parallel(partial(_objects, content.names), content.blocks))


def _objects(names: Sequence[str], columns: Sequence[Column]) -> memoryview:
    keys, parts = as_strings(pa.array(names, pa.string())).to_pylist(), list[str | pa.Array]()
    for name, key, column in zip(names, keys, columns, strict=True):
        parts += f"{',' if parts else '{'}{key}:", _as_json(name, column).fill_null("null")
    return raw(pc.binary_join_element_wise(*parts, "}\n", ""))[1].data


def _as_json(name: str, column: Column) -> pa.Array:
    is_bare = column.is_kind(Kind.NUMBER, Kind.BOOLEAN, Kind.NESTED)
    if not is_bare.any():
        return as_strings(column.texts)
    if np.any(raw(column.texts.filter(column.is_kind(Kind.NUMBER)))[1] == ord("f")):
        raise BadTable(
            f"the column {excerpt(name)} has an infinite number, which JSON can't hold: "
            "write CSV or Parquet"
        )
    if is_bare.sum() == len(is_bare) - column.texts.null_count:
        return column.texts
    return pc.if_else(pa.array(is_bare), column.texts, as_strings(column.texts))
