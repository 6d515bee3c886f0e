"""Finds where the cells of a block of CSV text lie, without copying them."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synthmill.domains.text.columns import Numbers
from synthmill.services.files.formats.dialect import Dialect

_NEWLINE, _RETURN, _QUOTE = b'\n\r"'
_MOST_GROWTH = 4


class Cells(NamedTuple):
    """A block's text in UTF-8, and the offsets of its rows and cells."""

    data: bytes
    starts: Numbers  # Where each row starts.
    widths: Numbers  # How many cells each row has, which is at least one.
    stops: Numbers  # Where each cell of each row stops. One separator lies between two cells.


def scan(data: bytes, width: int, dialect: Dialect) -> Cells | None:
    """Finds the cells of whole rows that follow RFC 4180, and have at most `width` cells.

    Returns None for any other text, which `Dialect.rows` then reads many times as slowly.
    """
    if dialect.backslash and b"\\" in data:
        return None
    text = np.frombuffer(data if data.endswith(b"\n") else data + b"\n", np.uint8)
    is_stop = text == ord(dialect.separator)
    is_stop |= text == _NEWLINE
    if dialect.quote and _QUOTE in data:
        stops = _outside_quotes(text, is_stop, dialect)
    else:
        stops = np.flatnonzero(is_stop)
    if stops is None:
        return None
    lasts = np.flatnonzero(text.take(stops) == _NEWLINE)
    ends, widths = stops.take(lasts), np.diff(lasts, prepend=-1)
    # Rows that lack most of their cells would grow too much together when those are added.
    if widths.max() > width or len(widths) * width > _MOST_GROWTH * len(text):
        return None
    if _RETURN in data:
        if (text.take(np.flatnonzero(text == _RETURN) + 1) != _NEWLINE).any():
            return None
        stops[lasts] -= text.take(ends - 1) == _RETURN
    return Cells(data, np.append(0, ends[:-1] + 1), widths, stops)


def _outside_quotes(text: Numbers, is_stop: Numbers, dialect: Dialect) -> Numbers | None:
    """The offsets of the stops that no quotes enclose, or None if a quote is out of place."""
    places = np.flatnonzero(is_stop | (text == _QUOTE))
    is_quote = text.take(places) == _QUOTE
    quotes = places.compress(is_quote)
    before, after = text.take(quotes - 1), text.take(quotes[1::2] + 1)
    starts_a_cell = (before == ord(dialect.separator)) | (before == _NEWLINE)
    if not starts_a_cell.any() and not dialect.is_padded:  # They are all text, as in `5" disk`.
        return places.compress(~is_quote)
    # Quotes open and close by turns, so a doubled one closes its cell and opens it again.
    may_open = starts_a_cell[::2] | (before[::2] == _QUOTE)
    may_close = np.isin(after, [ord(dialect.separator), _NEWLINE, _RETURN, _QUOTE], kind="sort")
    if len(quotes) % 2 or not may_open.all() or not may_close.all():
        return None
    return places.compress(~(np.logical_xor.accumulate(is_quote) | is_quote))


def measure(rows: Sequence[str], cells: Sequence[Sequence[str]]) -> Cells:
    """Works out the offsets from each row's text, and from its cells as they are written."""
    sizes, widths = _sizes(rows), np.array(list(map(len, cells)))
    starts, firsts = sizes.cumsum() - sizes, widths.cumsum() - widths
    passed = np.append(0, (_sizes(list(chain.from_iterable(cells))) + 1).cumsum())
    stops = passed[1:] - 1 + np.repeat(starts - passed[firsts], widths)
    return Cells("".join(rows).encode(), starts, widths, stops)


def _sizes(texts: Sequence[str]) -> Numbers:
    return np.asarray(pc.binary_length(pa.array(texts, pa.string())))
