"""A table as the plain evaluator holds it: columns of Python values, each made when it is read."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from math import isfinite
from typing import Any, Literal

from synthmill.domains.tables.operators.steps import Cell
from synthmill.search.program.errors import excerpt

# Only a condition is Boolean, and no column of a table is.
Type = Literal["integer", "number", "text", "boolean"]
Values = Sequence[Any]
Row = tuple[Cell, ...]

# A code such as 007 is no numeral, and nor is one that is too long to be held exactly.
NUMERAL = r"-?(?:0|[1-9][0-9]{0,17})|-?(?:0|[1-9][0-9]{0,14})\.[0-9]+(?:[eE][-+]?[0-9]{1,2})?"
_NUMERAL = re.compile(NUMERAL)
_MOST_INTEGER = 2**63 - 1


class TableError(ValueError):
    """A pipeline can't run on these tables. The message names the cause."""


class Column:
    """A search builds many tables, and reads few of their columns. So the values are lazy."""

    __slots__ = "_make", "_values", "cost", "memo", "source", "type"

    def __init__(
        self,
        type: Type,
        make: Callable[[], Values],
        source: "Column | None" = None,
        cost: float = 0.0,
    ) -> None:
        self.type, self._make = type, make
        self._values: Values | None = None
        self.source = source  # It has all the values of this one, but perhaps for null.
        # These two are the search's: the bits that it takes to derive the column, and a cache.
        self.cost = cost
        self.memo: Any = None

    @classmethod
    def of(cls, cells: Iterable[Cell]) -> "Column":
        """An empty text is null. A column with both numbers and texts is text."""
        values = [_plain(cell) for cell in cells]
        kinds = set(map(type, values)) - {type(None)}
        if str in kinds or not kinds:
            return cls("text", lambda: list(map(as_text, values)))
        return cls("number" if float in kinds else "integer", lambda: values)

    @property
    def values(self) -> Values:
        if self._values is None:
            try:
                self._values = self._make()
            except OverflowError:
                raise TableError("a result is too large for a number") from None
        return self._values

    def take(self, rows: Sequence[int]) -> "Column":
        """The row -1 gives null."""

        def make() -> Values:
            values = [*self.values, None]
            return [values[row] for row in rows]

        return Column(self.type, make, self, self.cost)

    def as_type(self, type: Type) -> "Column":
        if type != "text" or self.type == "text":
            return self
        return Column("text", lambda: list(map(as_text, self.values)), None, self.cost)

    def as_numbers(self) -> "Column":
        """The column with numbers in place of its texts, if they are all numerals."""
        if self.type != "text" or not any(self.values):
            return self
        numbers = [cell and as_number(cell) for cell in self.values]
        return Column.of(numbers) if numbers.count(None) == self.values.count(None) else self


class Frame:
    __slots__ = "columns", "height"

    def __init__(self, columns: dict[str, Column], height: int) -> None:
        self.columns, self.height = columns, height

    @classmethod
    def of(cls, names: Sequence[str], rows: Sequence[Sequence[Cell]]) -> "Frame":
        columns = zip(*rows, strict=True) if rows else [()] * len(names)
        return cls(named(zip(names, map(Column.of, columns), strict=True)), len(rows))

    def __getitem__(self, name: str) -> Column:
        try:
            return self.columns[name]
        except KeyError:
            raise missing(name, self.columns) from None

    def take(self, rows: Sequence[int]) -> "Frame":
        return Frame({name: each.take(rows) for name, each in self.columns.items()}, len(rows))

    def rows(self, names: Iterable[str] | None = None) -> list[Row]:
        columns = [self[name].values for name in (self.columns if names is None else names)]
        return list(zip(*columns, strict=True)) if columns else [()] * self.height

    def groups(self, names: Sequence[str]) -> list[list[int]]:
        """The rows that agree in these columns, in the order of each group's first row."""
        if not names:
            return [list(range(self.height))]
        found: dict[Any, list[int]] = {}
        for row, key in enumerate(self.rows(names) if names[1:] else self[names[0]].values):
            if key in found:
                found[key].append(row)
            else:
                found[key] = [row]
        return list(found.values())


def missing(name: str, names: Collection[str]) -> TableError:
    listed = ", ".join(map(excerpt, list(names)[:20])) + ", …" * (len(names) > 20)
    return TableError(f"no column is named {excerpt(name)}. The columns are {listed}")


def named(columns: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """A name that is taken gets a number, and an empty one is `column_N`."""
    found: dict[str, Any] = {}
    for number, (name, column) in enumerate(columns, 1):
        found[unused(name or f"column_{number}", found)] = column
    return found


def unused(name: str, taken: Collection[str]) -> str:
    own, number = name, 1
    while own in taken:
        number += 1
        own = f"{name}_{number}"
    return own


def common_type(types: Iterable[Type]) -> Type:
    """The type of a column that holds values of all these types."""
    own = set(types)
    return "text" if "text" in own or not own else "number" if "number" in own else "integer"


def as_text(cell: Cell) -> str | None:
    if cell is None or isinstance(cell, str):
        return cell
    return str(int(cell)) if abs(cell) < 1e15 and cell == int(cell) else repr(cell)


def as_number(text: str) -> int | float | None:
    if not _NUMERAL.fullmatch(text):
        return None
    return float(text) if "." in text else int(text)


def _plain(cell: Cell) -> Cell:
    if type(cell) is float:
        if not isfinite(cell):
            return None
        return int(cell) if cell.is_integer() and abs(cell) < 1e15 else cell
    if type(cell) is int and abs(cell) > _MOST_INTEGER:
        return str(cell)
    return None if cell == "" else cell
