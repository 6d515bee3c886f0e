"""Finds where parsed CSV cells lie in their text, and puts other cells there."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synthmill.domains.text.columns import Numbers, cooked, raw
from synthmill.services.tables.table import BadTable, Edits


class Records:
    def __init__(
        self,
        data: bytes,
        starts: Numbers,
        cells: Sequence[pa.Array],
        widths: Numbers,
        separator: str,
        quote: str,
    ) -> None:
        """`starts` are the rows' offsets in `data`, and `widths` how many cells each has there."""
        self.cells, self._data, self._starts, self._widths = cells, data, starts, widths
        self._separator, self._quote = separator, quote
        self._bytes = np.frombuffer(data + b"\n\n", np.uint8)
        self._spans: list[tuple[Numbers, Numbers]] = []
        self._are_closed, stop = True, starts
        has_quotes = bool(quote) and quote.encode() in data
        for index, column in enumerate(cells):
            start = stop + (widths > index if index else 0)
            stop = start + np.diff(raw(column)[0])
            if has_quotes and (is_quoted := self._has(start, quote) & (widths > index)).any():
                stop += is_quoted * (2 + pc.count_substring(column, quote).to_numpy())
                self._are_closed &= bool(self._has(stop[is_quoted] - 1, quote).all())
            self._spans.append((start, stop))

    def are_whole_lines(self) -> bool:
        """Whether the cells account for every byte."""
        stop = self._spans[-1][1]
        stop = stop + self._has(stop, "\r")
        is_next = np.array_equal(stop[:-1] + 1, self._starts[1:])
        return self._are_closed and is_next and stop[-1] == len(self._data.removesuffix(b"\n"))

    def with_edits(self, kept: Numbers | slice, edits: Edits) -> bytes | memoryview:
        rows, widths = np.arange(len(self._starts))[kept], self._widths.copy()
        starts, stops, texts = [], [], []
        for index, values in sorted(edits.items()):
            is_added = index >= len(self.cells)
            changed = rows[values.is_valid().to_numpy(zero_copy_only=False)]
            if is_added:
                changed, values = self._whole_column(rows, values)
            start, stop = (side[changed] for side in self._spans[-1 if is_added else index])
            text, missing = self._quoted(values.drop_null()), index + 1 - widths[changed]
            if (missing > 0).any():
                separators = pc.binary_repeat(self._separator, missing.clip(0))
                text = pc.binary_join_element_wise(separators, text, "")
                widths[changed] += missing.clip(0)
            starts.append(stop if is_added else start)
            stops.append(stop)
            texts.append(text.view(pa.binary()))
        return _splice(self._data, starts, stops, texts) if texts else self._data

    def _whole_column(self, rows: Numbers, values: pa.Array) -> tuple[Numbers, pa.Array]:
        """Each row gets an added cell, and so does a blank one that has all its separators."""
        if len(rows) == len(self._starts):
            return rows, values.fill_null("")
        places = np.full(len(self._starts), -1)
        places[rows] = np.arange(len(rows))
        rows = np.flatnonzero((places >= 0) | (self._widths >= max(len(self.cells), 2)))
        return rows, values.take(pa.array(places[rows], mask=places[rows] < 0)).fill_null("")

    def _has(self, places: Numbers, character: str) -> Numbers:
        found: Numbers = self._bytes.take(places, mode="clip") == ord(character)
        return found

    def _quoted(self, texts: pa.Array) -> pa.Array:
        offsets, data = raw(texts)
        is_special = (data == ord("\n")) | (data == ord("\r"))
        for character in self._separator + self._quote:
            is_special |= data == ord(character)
        if not len(places := np.flatnonzero(is_special)):
            return texts
        if not self._quote:
            raise BadTable("an output has the separator or a line break: leave --no-quotes out")
        needs_quotes = np.zeros(len(texts), bool)
        needs_quotes[offsets.searchsorted(places, "right") - 1] = True
        has_quotes = (data == ord(self._quote)).any()
        inner = pc.replace_substring(texts, self._quote, 2 * self._quote) if has_quotes else texts
        quoted = pc.binary_join_element_wise(self._quote, inner, self._quote, "")
        return quoted if needs_quotes.all() else pc.if_else(needs_quotes, quoted, texts)


def _splice(
    data: bytes, starts: list[Numbers], stops: list[Numbers], texts: list[pa.Array]
) -> memoryview:
    start, stop = np.concatenate(starts), np.concatenate(stops)
    order = np.argsort(start, kind="stable")
    edges = np.concatenate([[0], np.stack([start[order], stop[order]], 1).ravel(), [len(data)]])
    # What stays and what goes take turns. The texts follow them, to be taken in place of what goes.
    parts = pa.concat_arrays([cooked(edges, data, pa.binary()), *texts])
    taken = np.arange(len(edges) - 1)
    taken[1::2] = len(taken) + order
    return raw(parts.take(taken))[1].data
