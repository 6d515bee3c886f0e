"""Arrow columns of texts: their buffers, and the layouts that their rows share.

A *layout* is a text with each ASCII letter and digit as `a`, `A` or `0`.
"""

from collections.abc import Sequence
from string import ascii_lowercase, digits
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Numbers = NDArray[Any]

_PAST_THE_END = 1 << 31
_BETWEEN_CELLS = b"\xff"  # This byte never occurs in UTF-8.


def raw(texts: pa.Array) -> tuple[Numbers, Numbers]:
    """The buffers of a column of texts: its offsets, moved to start at 0, and its bytes."""
    _, offsets, data = texts.buffers()
    ends = np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset)
    return ends - ends[0], np.frombuffer(data or b"", np.uint8)[ends[0] : ends[-1]]


def cooked(offsets: Numbers, data: Any, kind: pa.DataType) -> pa.Array:
    """Builds a column from offsets and bytes, as `raw` gives them."""
    buffers = [None, pa.py_buffer(offsets.astype(np.int32, copy=False)), pa.py_buffer(data)]
    return pa.Array.from_buffers(kind, len(offsets) - 1, buffers)


def between(data: Any, starts: Numbers, stops: Numbers) -> pa.Array:
    """Copies spans of UTF-8 text into a column. They must be in order, and must not overlap."""
    edges = np.zeros(2 * len(starts) + 1, np.int32)
    edges[1::2], edges[2::2] = starts, stops
    spans = np.arange(1, len(edges), 2, dtype=np.int32)
    return pc.take(cooked(edges, data, pa.string()), spans, boundscheck=False)


def wrapped(before: str, texts: pa.Array, after: str) -> pa.Array:
    """Two insertions take a third of the time of one `binary_join_element_wise`."""
    for place, text in (0, before), (_PAST_THE_END, after):
        texts = pc.binary_replace_slice(texts, place, place, text) if text else texts
    return texts


def has_any(texts: pa.Array, characters: str) -> pa.Array:
    """Marks the texts with any of these ASCII characters. NumPy does this faster than Arrow."""
    offsets, data = raw(texts)
    is_special = np.zeros(len(data) + 1, bool)
    for character in characters:
        is_special[1:] |= data == ord(character)
    if not is_special.any():
        return pa.repeat(False, len(texts))
    return pa.array(np.diff(is_special.cumsum(dtype=np.int32).take(offsets)) > 0)


def as_rows(columns: Sequence[pa.Array]) -> pa.Array:
    """Joins each row's cells into one string of bytes."""
    cells = [column.view(pa.binary()) for column in columns]
    return pc.binary_join_element_wise(*cells, _BETWEEN_CELLS) if cells[1:] else cells[0]


def cells_of(row: bytes) -> tuple[str, ...]:
    """The inverse of `as_rows`, for one row."""
    if _BETWEEN_CELLS not in row:  # Splitting would take a tenth of the time of running a program.
        return (row.decode(),)
    return tuple(map(bytes.decode, row.split(_BETWEEN_CELLS)))


def layouts(texts: pa.Array, named: str = "") -> tuple[list[bytes], Numbers]:
    """The distinct layouts of some texts, and the index of each text's layout.

    Characters in `named` stay as they are. Any other letter or digit becomes the first of its
    alphabet that is not named. For the coarser layouts that a program allows, see `Layouts`.
    """
    table = bytearray(range(256))
    for alphabet in _alphabets(named):
        for byte in alphabet:
            table[byte] = alphabet[0]
    offsets, data = raw(texts)
    classes = data.tobytes().translate(table)
    coded = cooked(offsets, classes, pa.binary()).dictionary_encode()
    return coded.dictionary.to_pylist(), coded.indices.to_numpy()


def _alphabets(named: str) -> list[bytes]:
    letters, numerals = ("".join(c for c in a if c not in named) for a in (ascii_lowercase, digits))
    return [letters.encode(), letters.upper().encode(), numerals.encode()]
