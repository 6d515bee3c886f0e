"""Works out a CSV file's dialect from its first rows, and what to advise if a row doesn't fit."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, islice
from typing import NamedTuple

import pyarrow as pa

from synthmill.search.program.errors import excerpt
from synthmill.services.files.formats.dialect import Dialect, Row, Style
from synthmill.services.files.tables.header import (
    ROWS_TO_LOOK_AT,
    Rows,
    filled,
    find_header,
    has_names,
    looks_like_data,
)
from synthmill.services.files.tables.table import BadTable, ReadOptions, default_names

_SEPARATORS = ",;\t|"
_ROWS_FOR_STYLE = 1000
# A description of each way to quote, keyed by the quote and by whether a backslash escapes.
_QUOTINGS = {
    ('"', False): "this file has quoted cells, with no escapes",
    ('"', True): "a backslash escapes a quote in this file",
    ("", False): "quotes are plain text in this file",
    ("", True): "this file has backslash escapes in place of quotes",
}


class Sniffed(NamedTuple):
    dialect: Dialect
    names: list[str]
    top: list[Row]  # The rows down to the header.
    may_lack_header: bool = False


def sniff(head: str, reading: ReadOptions, suffix: str) -> Sniffed:
    dialect = _lenient(_separator(head, reading, suffix), reading)
    first_rows, rows = _first_rows(head, dialect, reading), dialect.rows(head)
    if not (number := find_header(first_rows, reading) + 1):
        # Only the rows with an example may have the last column, so the widest shows the styles.
        cells = [row.cells for row in rows if row.cells] or [[""]]
        widest = max(cells, key=len)
        styled = _styled(dialect, widest, cells[:_ROWS_FOR_STYLE])
        return Sniffed(styled, default_names(len(widest)), [])
    top = list(islice(rows, number))
    if (header := top[-1].cells) is None:
        raise unreadable_row(top[-1], number, None, dialect)
    below = [row.cells for row in islice(rows, _ROWS_FOR_STYLE) if row.cells]
    dialect = _styled(dialect, header, below)
    names = [dialect.read(pa.array([name]), index)[0].as_py() for index, name in enumerate(header)]
    return Sniffed(dialect, names, top, looks_like_data(first_rows, number - 1, reading))


def fits(cells: Sequence[str], width: int) -> bool:
    """Whether the cells past the header's last are all empty."""
    return all(cell.strip() in ("", '""') for cell in cells[width:])


def unreadable_row(
    row: Row, number: int, width: int | None, dialect: Dialect, has_header: bool = True
) -> BadTable:
    """Returns the error for a bad row. It suggests a flag only if that makes the row readable.

    `width` is None for the header itself.
    """
    if row.cells is None:
        cause = "a quote that isn't closed, or text after one"
        advice = "close the quoted cell, and write each quote inside it twice"
    else:
        others = "the header has" if has_header else "the first rows have at most"
        cause = f"{len(row.cells)} cells, but {others} {width}"
        advice = (
            f"check --separator{' and --header-row' * has_header}, and that a cell with the "
            "separator in it has quotes, with no space before them"
        )
    cause, text = f"row {number:,} has {cause}", row.text + row.following
    for (quote, backslash), meaning in _QUOTINGS.items():
        other = replace(dialect, quote=quote, backslash=backslash)
        first, *below = islice(other.rows(text), ROWS_TO_LOOK_AT)
        tried = [first, *below[:-1]]  # The last one may be cut short.
        if all(row.cells and fits(row.cells, width or len(row.cells)) for row in tried):
            flags = [
                f"{'add' if is_needed else 'leave out'} {flag}"
                for flag, is_needed, is_given in (
                    ("--backslash", backslash, dialect.backslash),
                    ("--no-quotes", not quote, not dialect.quote),
                )
                if is_needed != is_given
            ]
            if flags:
                return BadTable(f"{cause}. If {meaning}, {' and '.join(flags)}. If not, {advice}")
    return BadTable(f"{cause}: {advice}")


def _lenient(separator: str, reading: ReadOptions) -> Dialect:
    """Returns a provisional dialect, which allows spaces around quotes."""
    quote = "" if reading.no_quotes else '"'
    return Dialect(separator, quote, reading.backslash, is_padded=separator != " ")


def _first_rows(head: str, dialect: Dialect, reading: ReadOptions) -> Rows:
    """Returns the first rows' texts, roughly, which is enough to find the separator and header."""
    rows = islice(dialect.rows(head), ROWS_TO_LOOK_AT + (reading.header_row or 0))
    cut = (row.cells or row.text.split(dialect.separator) for row in rows)
    inner_quote = '\\"' if dialect.backslash else '""'
    return [
        [c.strip()[1:-1].replace(inner_quote, '"') if _is_quoted(c, dialect) else c for c in cells]
        for cells in cut
    ]


def _separator(head: str, reading: ReadOptions, suffix: str) -> str:
    if reading.separator is not None:
        separator = {"tab": "\t", r"\t": "\t"}.get(reading.separator, reading.separator)
        if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
            raise BadTable("--separator takes one ASCII character, such as ';', or the word tab")
        return separator
    usual = "\t" if suffix in (".tsv", ".tab") else ","
    scores = {each: _score(head, _lenient(each, reading), reading) for each in _SEPARATORS}
    best = [each for each, score in scores.items() if score == max(scores.values())]
    if usual in best and (usual == "\t" or not scores[usual][1]):
        return usual
    if best[1:]:
        raise BadTable(
            f"the separator may be {' or '.join(map(excerpt, best))}: say which with --separator"
        )
    return best[0]


def _score(head: str, dialect: Dialect, reading: ReadOptions) -> tuple[bool, int]:
    """Scores a separator by whether a row then has the known column names, and by regularity.

    Regularity is the largest number of rows that have the same number of cells.
    """
    rows = _first_rows(head, dialect, reading)[(reading.header_row or 1) - 1 :]
    widths = Counter(len(row) for row in rows if len(row) > 1 and filled(row))
    return any(has_names(row, reading.expected) for row in rows), max(widths.values(), default=0)


def _styled(dialect: Dialect, header: list[str], rows: list[list[str]]) -> Dialect:
    """Adds to the dialect how each column is padded and quoted."""
    table = [header, *rows]
    offsets = [list(accumulate((len(cell) + 1 for cell in row), initial=0)) for row in table]
    styles, pads_quotes = {}, False
    for index, name in enumerate(header):
        placed = [
            (row[index], starts[index])
            for row, starts in zip(table, offsets, strict=True)
            if index < len(row) and row[index].strip()
        ]
        style = styles[index] = _style(placed, dialect) if name.strip() else Style()
        cells = [cell for cell, _ in placed]
        # In a column that is otherwise unpadded, a space and a quote may be a cell's own text.
        if style.before or style.after or all(cell != cell.strip(" ") for cell in cells[1:]):
            pads_quotes |= any(_is_quoted(c, dialect) and c != c.strip(" ") for c in cells)
    are_quoted = all(_is_quoted(name, dialect) for name in header)
    return replace(
        dialect,
        is_padded=pads_quotes or any(style.before or style.after for style in styles.values()),
        pads_quotes=pads_quotes,
        styles=styles,
        added=Style(styles[len(header) - 1].before, is_quoted=are_quoted and len(header) > 1),
    )


def _style(placed: list[tuple[str, int]], dialect: Dialect) -> Style:
    """Infers a column's style from its name and filled cells, each with its offset in its line.

    Spaces are padding only if the name has them, and so do at least half of the unquoted cells.
    """
    name, *cells = (cell for cell, _ in placed)
    plain = [cell for cell in cells if not _is_quoted(cell, dialect)]
    before, after = _indent(name), _indent(name[::-1])
    before *= 2 * sum(cell.startswith(" ") for cell in plain) >= len(plain)
    after *= 2 * sum(cell.endswith(" ") for cell in plain) >= len(plain)
    starts = {offset + _indent(cell) for cell, offset in placed}
    stops = {offset + len(cell) for cell, offset in placed}
    is_aligned = len(cells) > 1 and (
        (before and len(starts) == 1) or ((before or after) and len(stops) == 1)
    )
    is_quoted = _is_quoted(name, dialect) and not plain and dialect.separator not in name
    if is_aligned:
        return Style(min(before, 1), min(after, 1), True, is_quoted)
    return Style(before, after, False, is_quoted)


def _is_quoted(cell: str, dialect: Dialect) -> bool:
    return bool(dialect.quote) and cell.lstrip(" ").startswith(dialect.quote)


def _indent(cell: str) -> int:
    return len(cell) - len(cell.lstrip(" "))
