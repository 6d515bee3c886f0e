"""The wanted table, and which rows and columns of another table match it."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import lru_cache, reduce
from operator import or_
from typing import Any

from synthmill.domains.tables.operators.frame import Column, Frame, as_number, as_text
from synthmill.domains.tables.operators.steps import Cell

Mask = int  # A set of rows or columns, with a bit for each.
_NOISE = 1e-9  # Sums of floats differ by this share with the order of their terms.
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W\dA-Za-z_]+")
# The words that people put in the name of an aggregate.
_SYNONYMS = {
    **dict.fromkeys(["avg", "average"], "mean"),
    **dict.fromkeys(["n", "num", "cnt", "freq"], "count"),
    **dict.fromkeys(["last", "latest", "highest"], "max"),
    **dict.fromkeys(["first", "earliest", "lowest"], "min"),
    "total": "sum",
}


class _Index:
    """What is known of one column's values."""

    __slots__ = "fits", "matches", "readings", "rows"

    def __init__(self) -> None:
        self.fits: Mask | None = None
        self.rows: dict[Any, Mask] | None = None
        self.matches: dict[int, list[Mask]] = {}
        self.readings: Any = None


def index_of(column: Column) -> _Index:
    if column.memo is None:
        column.memo = _Index()
    found: _Index = column.memo
    return found


def rows_by_value(column: Column) -> dict[Any, Mask]:
    index = index_of(column)
    if index.rows is None:
        rows: dict[Any, Mask] = {}
        for row, value in enumerate(column.values):
            rows[value] = rows.get(value, 0) | 1 << row
        index.rows = rows
    return index.rows


def rows_in(mask: Mask) -> Iterator[int]:
    while mask:
        yield (lowest := mask & -mask).bit_length() - 1
        mask ^= lowest


@lru_cache(1 << 14)
def canonical(cell: Cell) -> Cell:
    """A numeral matches its number, since a table that was typed or saved as CSV has no types."""
    if isinstance(cell, str):
        return (cell or None) if (number := as_number(cell)) is None else number
    return cell


@lru_cache(1 << 14)
def words(name: str) -> frozenset[str]:
    return frozenset(_SYNONYMS.get(w.lower(), w.lower()) for w in _WORD.findall(name))


def is_identifier(name: str) -> bool:
    """Such a column's numbers are no measures, so people seldom add or compare them."""
    return not words(name).isdisjoint(("id", "key", "code", "zip"))


class Wanted:
    """Its `rows` are distinct, and `order` has the index among them of each row as it was given."""

    def __init__(
        self, names: Sequence[str], rows: Sequence[Sequence[Cell]], ordered: bool, partial: bool
    ) -> None:
        self.names, self.is_ordered, self.is_partial = list(names), ordered, partial
        given = [tuple(map(canonical, row)) for row in rows]
        counted = Counter(given)
        self.rows, self.counts, self.height = list(counted), list(counted.values()), len(given)
        places = {row: place for place, row in enumerate(self.rows)}
        self.order = [places[row] for row in given]
        self.columns = [[row[j] for row in self.rows] for j in range(len(names))]
        firsts = dict(zip(reversed(given), reversed(rows), strict=True))
        self.texts = [
            [as_text(firsts[row][j]) or "" for row in self.rows] for j in range(len(names))
        ]
        self.values = [set(column) - {None} for column in self.columns]
        self.is_numeric = [not any(isinstance(v, str) for v in own) for own in self.values]
        self.has_numbers = [any(not isinstance(v, str) for v in own) for own in self.values]
        self.has_null = any(None in row for row in self.rows)
        self._places = [_places_by_value([row[j] for row in rows]) for j in range(len(names))]
        self.decimals = [max(own.values(), default=0) for own in self._places]

    def tolerance(self, j: int, value: float, is_strict: bool) -> float:
        """A number of two decimals or more may have been rounded.

        One with fewer matches only if the pipeline itself rounds, which a loose match allows for.
        """
        places = self._places[j][value]
        if places < 2 and not is_strict:
            places = self.decimals[j]
        elif places < 2:
            return abs(value) * _NOISE + _NOISE / 1000
        return max(0.51 * 10.0**-places, abs(value) * _NOISE)

    def fits(self, column: Column) -> Mask:
        """The wanted columns whose values, null aside, all occur in this one."""
        index = column.memo or index_of(column)
        if index.fits is None:
            may = -1 if column.source is None else self.fits(column.source)
            index.fits = may and self._fits(column, may)
        found: Mask = index.fits
        return found

    def _fits(self, column: Column, may: Mask) -> Mask:
        have, found = set(column.values), 0
        numbers: Any = None
        for j, values in enumerate(self.values):
            if not may >> j & 1:
                continue
            if values <= have:
                found |= 1 << j
            elif column.type == "text":
                if self.has_numbers[j] and values <= (
                    numbers := numbers or {*map(canonical, have)}
                ):
                    found |= 1 << j
            elif column.type == "number" and self.is_numeric[j]:
                numbers = numbers or sorted(have - {None})
                found |= all(self._near(numbers, j, value, False) for value in values) << j
        return found

    def _near(self, numbers: list[float], j: int, value: Any, is_strict: bool) -> list[float]:
        room = self.tolerance(j, value, is_strict)
        return numbers[bisect_left(numbers, value - room) : bisect_right(numbers, value + room)]

    def matches(self, column: Column, j: int, is_strict: bool = False) -> list[Mask]:
        """For each wanted row, the rows in which this column has its cell of the column `j`."""
        known, key = index_of(column).matches, ~j if is_strict else j
        if key not in known:
            rows, cells = rows_by_value(column), self.columns[j]
            if column.type == "text" and self.has_numbers[j]:
                texts, rows = rows, {}
                for text, mask in texts.items():
                    rows[canonical(text)] = rows.get(canonical(text), 0) | mask
            elif column.type == "number" and self.is_numeric[j]:
                numbers, exact = sorted(rows.keys() - {None}), rows
                near = ((v, self._near(numbers, j, v, is_strict)) for v in self.values[j])
                rows = {value: reduce(or_, map(exact.__getitem__, own), 0) for value, own in near}
                rows[None] = exact.get(None, 0)
            known[key] = [rows.get(cell, 0) for cell in cells]
        return known[key]

    def places_in(self, frame: Frame, is_ordered: bool) -> list[int] | None:
        """A row of the frame for each wanted one, if it has them all. Columns go by position."""
        if len(frame.columns) != len(self.names):
            return None
        masks = [(1 << frame.height) - 1] * len(self.rows)
        for j, column in enumerate(frame.columns.values()):
            # The column may come from another task's search, so it gets an index of its own.
            own = self.matches(Column(column.type, lambda: column.values), j, True)  # noqa: B023
            masks = list(map(int.__and__, masks, own))
        return self.places(masks, is_ordered)

    def places(self, masks: Sequence[Mask], is_ordered: bool) -> list[int] | None:
        """Gives each wanted row the first free one of those that match it."""
        free, found = -1, [0] * self.height
        # A rounded number may match several rows, so those with the fewest choose first.
        turns = list(range(self.height))
        for turn in (
            turns if is_ordered else sorted(turns, key=lambda t: masks[self.order[t]].bit_count())
        ):
            if not (own := masks[self.order[turn]] & free):
                return None
            found[turn] = (lowest := own & -own).bit_length() - 1
            free = free & ~(2 * lowest - 1) if is_ordered else free ^ lowest
        return found


def _places_by_value(cells: Sequence[Cell]) -> dict[Any, int]:
    """The number of decimals that each number was written with."""
    found: dict[Any, int] = {}
    for cell in cells:
        if isinstance(value := canonical(cell), int | float):
            is_whole = not isinstance(cell, str) and value == int(value)
            places = 0 if is_whole else -int(Decimal(str(cell)).as_tuple().exponent)
            found[value] = max(places, found.get(value, 0))
    return found
