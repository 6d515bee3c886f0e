"""Which separator a CSV file has."""

import csv
from collections import Counter
from collections.abc import Iterable
from io import StringIO
from itertools import islice
from typing import TYPE_CHECKING

from synthmill.search.table import excerpt
from synthmill.services.tables.header import ROWS_TO_LOOK_AT, Rows, filled, has_names
from synthmill.services.tables.table import BadTable, Reading

if TYPE_CHECKING:
    from _csv import Reader

_SEPARATORS = ",;\t|"
_LONGEST_CELL = 1 << 24


def records(
    lines: Iterable[str], separator: str, reading: Reading, strict: bool = True
) -> "Reader":
    csv.field_size_limit(_LONGEST_CELL)
    quote = None if reading.no_quotes else '"'
    return csv.reader(lines, delimiter=separator, quotechar=quote, strict=strict)


def first_rows(head: str, separator: str, reading: Reading) -> Rows:
    rows = records(StringIO(head, newline=""), separator, reading, strict=False)
    return list(islice(rows, ROWS_TO_LOOK_AT + (reading.header_row or 0)))


def choose_separator(head: str, reading: Reading, suffix: str) -> str:
    if reading.separator is not None:
        separator = {"tab": "\t", r"\t": "\t"}.get(reading.separator, reading.separator)
        if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
            raise BadTable("--separator takes one ASCII character, such as ';', or the word tab")
        return separator
    usual = "\t" if suffix in (".tsv", ".tab") else ","
    scores = {each: _score(first_rows(head, each, reading), reading) for each in _SEPARATORS}
    best = [each for each, score in scores.items() if score == max(scores.values())]
    if usual in best and (usual == "\t" or not scores[usual][1]):
        return usual
    if best[1:]:
        raise BadTable(
            f"the separator may be {' or '.join(map(excerpt, best))}: say which with --separator"
        )
    return best[0]


def _score(rows: Rows, reading: Reading) -> tuple[bool, int]:
    """Whether a row has the wanted names, and the most rows that are cut into as many cells."""
    rows = rows[(reading.header_row or 1) - 1 :]
    widths = Counter(len(row) for row in rows if len(row) > 1 and filled(row))
    return any(has_names(row, reading.wanted) for row in rows), max(widths.values(), default=0)
