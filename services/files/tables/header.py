"""Finds the row with the columns' names, below any title."""

from collections.abc import Sequence

from synthmill.domains.text.shapes import shape
from synthmill.services.files.messages import counted
from synthmill.services.files.tables.table import NO_HEADER, BadTable, ReadOptions

ROWS_TO_LOOK_AT = 100

Rows = Sequence[Sequence[str]]


def filled(row: Sequence[str]) -> int:
    """Counts the row's cells that aren't blank."""
    return sum(bool(cell.strip()) for cell in row)


def has_names(row: Sequence[str], names: Sequence[str]) -> bool:
    return bool(names) and {name.strip() for name in names} <= {cell.strip() for cell in row}


def find_header(rows: Rows, reading: ReadOptions) -> int:
    """Returns the header's index among a table's first rows. Raises BadTable if it is unclear.

    With no header it is -1, since the data begins in the row after it.
    """
    counts = list(map(filled, rows))
    if not any(counts):
        raise BadTable("the table is empty")
    if reading.no_header:
        if reading.header_row:
            raise BadTable("--no-header and --header-row contradict each other")
        return -1
    if reading.header_row:
        if not any(counts[reading.header_row - 1 : reading.header_row]):
            raise BadTable(f"row {reading.header_row} is empty: check --header-row")
        return reading.header_row - 1
    named = [index for index, row in enumerate(rows) if has_names(row, reading.expected)]
    if named:
        # The widest such row is taken, since a title may equal a column's name.
        return max(named, key=lambda index: _extent(rows[index]))

    # A title has one cell. Other notes above a table end with a blank row.
    first = next(index for index, count in enumerate(counts) if count >= min(2, max(counts)))
    fullest = counts.index(max(counts))
    if _extent(rows[first]) >= max(map(_extent, rows)):
        if _may_be_no_header(rows, first):
            raise BadTable(
                f"row {first + 1} may not be the header: name that row with --header-row. "
                + NO_HEADER
            )
        return first
    if not counts[fullest - 1] and fullest - first <= _extent(rows[fullest]) + 10:
        return fullest
    raise BadTable(
        f"row {first + 1} has fewer cells than a row below it, so it may not be the header: "
        f"name that row with --header-row, or check --separator. {NO_HEADER}"
    )


def looks_like_data(rows: Rows, header: int, reading: ReadOptions) -> bool:
    """True if a header that nothing confirms has a cell with digits, shaped like one below it."""
    if header < 0 or reading.header_row or has_names(rows[header], reading.expected):
        return False
    with_digits = [cell if any(map(str.isdigit, cell)) else "" for cell in rows[header]]
    return _is_like(with_digits, rows[header + 1 :])


def above_header(count: int) -> list[str]:
    """Says that a new file lacks the title or the notes in so many rows."""
    return [f"Left out {counted(count, 'row')} above the header."] * bool(count)


def _may_be_no_header(rows: Rows, first: int) -> bool:
    """True if row `first` may be a note, a title or data, although it is wide enough.

    In a table of two columns, a note is as wide as the header, and a title is as full as a header
    with one name.
    """
    header, below = rows[first], [row for row in rows[first + 1 :] if filled(row)]
    if first and filled(rows[first - 1]) and _extent(header) == 2:
        return _is_like(header, below)
    if len(below) < 2 or filled(below[0]) < _extent(header) or _is_like(below[0], below[1:]):
        return False
    has_a_value = not all(any(map(str.isalpha, cell)) for cell in header if cell.strip())
    return has_a_value or not filled(rows[first + 1])


def _is_like(row: Sequence[str], others: Rows) -> bool:
    """True if a cell of the row has the same shape as another row's cell in its column."""
    pairs = (pair for other in others for pair in zip(row, other, strict=False))
    return any(cell.strip() and shape(cell[:100]) == shape(other[:100]) for cell, other in pairs)


def _extent(row: Sequence[str]) -> int:
    """Returns the row's width, up to its last cell that isn't blank."""
    return max((place for place, cell in enumerate(row, 1) if cell.strip()), default=0)
