"""How a CSV file writes its cells: the separator, quotes, escapes and padding."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct

from synthmill.domains.text.columns import between, has_any, raw, wrapped
from synthmill.services.files.tables.table import BadTable

_LONGEST_ROW = 1 << 24
_CONTEXT = 1 << 16
_LINE = re.compile(r"([^\r\n]*+)(?:\r\n?|\n|\Z)")
_ESCAPE = re.compile(r'\\(.)|""', re.DOTALL)
# What MySQL and Postgres write for control characters where cells have no quotes.
_CONTROLS = dict(zip("0bfnrtvZ", "\0\b\f\n\r\t\v\x1a", strict=True))


class Style(NamedTuple):
    """What a column's cells have around their text."""

    before: int = 0  # The numbers of spaces before and after the text that are padding.
    after: int = 0
    is_aligned: bool = False  # If true, all spaces around a text are padding, however many.
    is_quoted: bool = False  # If true, a cell has quotes even where it needs none.


class Row(Struct, gc=False):
    cells: list[str] | None  # The cells as written, or None if a quote is out of place.
    text: str  # The whole row, with its line ending.
    following: str = ""  # If `cells` is None, some of the next lines, to diagnose the fault.


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = '"'  # Empty if quotes are plain text.
    backslash: bool = False
    is_padded: bool = False  # Spaces may stand outside a cell's quotes.
    pads_quotes: bool = False  # Spaces do stand there, so a new cell in quotes gets them too.
    styles: Mapping[int, Style] = field(default_factory=dict)
    added: Style = field(default_factory=Style)  # The style of a new column.

    def rows(self, text: str, more: Callable[[], str] = str) -> Iterator[Row]:
        """Splits whole lines into rows, and calls `more` if the last row continues past them.

        Python's csv module won't do: it doesn't say where a cell lies in the text, and it takes
        Spark's backslashes outside quotes for escapes.
        """
        place, special = 0, self.quote or "\\" * self.backslash
        while place < len(text) and (line := _LINE.match(text, place)):
            if not special or special not in line[1]:
                yield Row(line[1].split(self.separator), line[0])
                place = line.end()
                continue
            row = self._row.match(text, place)
            goes_on = not row or row.end(1) == len(text)
            if goes_on and len(text) - place < _LONGEST_ROW and (further := more()):
                text, place = text[place:] + further, 0
                continue
            if row:
                yield Row(self._cell.findall(self.separator + row[1]), row[0])
            else:
                yield Row(None, line[0], text[line.end() : line.end() + _CONTEXT])
            place = (row or line).end()

    def read(self, cells: pa.Array, index: int) -> pa.Array:
        """Returns a column's texts, by stripping the padding, quotes and escapes from its cells."""
        style, texts = self.styles.get(index, Style()), cells
        trimmed = pc.utf8_trim(cells, " ") if self.is_padded else cells
        if style.is_aligned:
            texts = trimmed
        else:
            for _ in range(style.before):
                texts = _cut(texts, pc.starts_with(texts, " "), 1, None)
            for _ in range(style.after):
                texts = _cut(texts, pc.ends_with(texts, " "), 0, -1)
        if not self.quote:
            return self._unescaped(texts)
        if not (raw(cells)[1] == ord(self.quote)).any():
            return texts
        is_quoted = np.asarray(pc.starts_with(trimmed, self.quote))
        offsets, data = raw(trimmed)
        inner = between(data, offsets[:-1] + is_quoted, offsets[1:] - is_quoted)
        inner = self._unescaped(inner) if self.backslash else _replaced(inner, {'""': '"'})
        return _either(pa.array(is_quoted), inner, texts)

    def write(self, texts: pa.Array, index: int) -> pa.Array:
        """Returns the cells to write for a column's new texts. This is the inverse of `read`."""
        style = self.styles.get(index, self.added)
        before, after = " " * style.before, " " * style.after
        if not self.quote:
            return wrapped(before, self._without_quotes(texts), after)
        special = self.separator + self.quote + "\r\n" + "\\" * self.backslash
        needs_quotes = has_any(texts, special)
        if self.is_padded:
            needs_quotes = pc.or_(needs_quotes, pc.not_equal(pc.utf8_trim(texts, " "), texts))
        if style.is_quoted:
            needs_quotes = pc.not_equal(texts, "")
        plain = wrapped(before, texts, after)
        if not pc.any(needs_quotes).as_py():
            return plain
        escapes = {"\\": "\\\\", '"': '\\"'} if self.backslash else {'"': '""'}
        # A reader that doesn't skip spaces would miss a quote behind one.
        opening, closing = (before + '"', '"' + after) if self.pads_quotes else ('"', '"')
        return _either(needs_quotes, wrapped(opening, _replaced(texts, escapes), closing), plain)

    def _without_quotes(self, texts: pa.Array) -> pa.Array:
        if self.backslash:
            escapes = {"\\": "\\\\", "\0": r"\0", "\n": r"\n", "\r": r"\r"}
            separator = r"\t" if self.separator == "\t" else "\\" + self.separator
            return _replaced(texts, escapes | {self.separator: separator})
        if pc.any(has_any(texts, self.separator + "\r\n")).as_py():
            raise BadTable(
                "an output has the separator or a line break, which a file with no quotes can't "
                "hold: save the file with quotes, or with another separator"
            )
        return texts

    def _unescaped(self, texts: pa.Array) -> pa.Array:
        if not self.backslash:
            return texts
        meanings = {each: each for each in '\\"\r\n' + self.separator}
        meanings |= {"0": "\0"} if self.quote else _CONTROLS

        def meaning(escape: re.Match[str]) -> str:
            """Any other backslash stays, as in a path or in MySQL's marker for NULL."""
            return meanings.get(escape[1], escape[0]) if escape[1] else self.quote or escape[0]

        escaped = has_any(texts, "\\" + self.quote)
        plain = [_ESCAPE.sub(meaning, text) for text in texts.filter(escaped).to_pylist()]
        return pc.replace_with_mask(texts, escaped, pa.array(plain, pa.string()))

    @cached_property
    def _cell_pattern(self) -> str:
        ends, space = re.escape(self.separator) + r"\r\n", " *+" * self.is_padded
        if not self.quote:
            return rf"(?:[^{ends}\\]++|\\.|\\\Z)*+"
        inside = r'[^"\\]++|\\.|""' if self.backslash else '[^"]++|""'
        return f'(?:{space}"(?:{inside})*+"{space}|(?!{space}")[^{ends}]*+)'

    @cached_property
    def _cell(self) -> re.Pattern[str]:
        return re.compile(f"{re.escape(self.separator)}({self._cell_pattern})", re.DOTALL)

    @cached_property
    def _row(self) -> re.Pattern[str]:
        cell, separator = self._cell_pattern, re.escape(self.separator)
        return re.compile(rf"({cell}(?:{separator}{cell})*+)(?:\r\n?|\n|\Z)", re.DOTALL)


def _either(test: pa.Array, then: pa.Array, otherwise: pa.Array) -> pa.Array:
    return pc.if_else(test, then, otherwise) if test.false_count else then


def _cut(texts: pa.Array, where: pa.Array, start: int, stop: int | None) -> pa.Array:
    return pc.if_else(where, pc.utf8_slice_codeunits(texts, start, stop), texts)


def _replaced(texts: pa.Array, replacements: Mapping[str, str]) -> pa.Array:
    for old, new in replacements.items():
        if (raw(texts)[1] == ord(old[0])).any():
            texts = pc.replace_substring(texts, old, new)
    return texts
