"""Puts new cells into a block of text, and leaves every other byte as it is."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synthmill.domains.text.columns import Numbers, cooked, raw


class Replacements(NamedTuple):
    """Spans of a block, in order. A prefix and a text take the place of each."""

    starts: Numbers
    stops: Numbers
    texts: pa.Array
    prefixes: pa.Array  # These are few, such as the separators or the key that a row lacks.
    prefix_of: Numbers  # For each span, an index in `prefixes`.


def splice(data: bytes, columns: Sequence[Replacements]) -> bytes | memoryview:
    """Makes all the replacements at once. Those at the same place keep the columns' order."""
    if not columns:
        return data
    starts, stops, texts, prefixes, prefix_of = _merged(columns) if columns[1:] else columns[0]
    count = len(starts)
    # The edges cut the data into pieces to keep and pieces to replace, alternately.
    edges = np.empty(2 * count + 2, np.int32)
    edges[0], edges[1:-1:2], edges[2:-1:2], edges[-1] = 0, starts, stops, len(data)
    pieces = pa.concat_arrays([cooked(edges, data, pa.string()), texts, prefixes])
    # For each replacement this takes the piece before it, its prefix and its text.
    taken = np.empty(3 * count + 1, np.int32)
    taken[::3] = np.arange(0, 2 * count + 1, 2, dtype=np.int32)
    taken[1::3] = prefix_of + (3 * count + 1)
    taken[2::3] = np.arange(2 * count + 1, 3 * count + 1, dtype=np.int32)
    return raw(pc.take(pieces, taken, boundscheck=False))[1].data


def _merged(columns: Sequence[Replacements]) -> Replacements:
    starts, stops, texts, prefixes, prefix_of = zip(*columns, strict=True)
    firsts = np.cumsum([0, *map(len, prefixes[:-1])])
    order = np.argsort(np.concatenate(starts), kind="stable")
    return Replacements(
        np.concatenate(starts)[order],
        np.concatenate(stops)[order],
        pa.concat_arrays(texts).take(order),
        pa.concat_arrays(prefixes),
        np.concatenate([own + first for own, first in zip(prefix_of, firsts, strict=True)])[order],
    )
