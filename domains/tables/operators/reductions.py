"""What groups of rows come to: aggregates, and the functions of a window."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from math import fsum, sqrt
from statistics import median
from typing import Any

from synthmill.domains.tables.operators.frame import (
    Column,
    Frame,
    TableError,
    Type,
    Values,
    as_number,
    as_text,
)
from synthmill.domains.tables.operators.steps import Aggregate, Key, Window
from synthmill.search.program.errors import excerpt

Groups = Sequence[Sequence[int]]


def total(values: Values) -> int | float:
    plain: int | float = sum(values)
    return plain if type(plain) is int else fsum(values)


def _deviation(values: Values) -> float | None:
    mean, count = fsum(values) / len(values), len(values)
    return sqrt(fsum((value - mean) ** 2 for value in values) / (count - 1)) if count > 1 else None


# Each takes at least one value, and no null. Its type is the column's own if none is given here.
REDUCTIONS: dict[str, tuple[Callable[[Values], Any], Type | None]] = {
    "count": (len, "integer"),
    "count_distinct": (lambda values: len(set(values)), "integer"),
    "sum": (total, None),
    "mean": (lambda values: total(values) / len(values), "number"),
    "median": (median, "number"),
    "std": (_deviation, "number"),
    "min": (min, None),
    "max": (max, None),
    "first": (lambda values: values[0], None),
    "last": (lambda values: values[-1], None),
}
_NEED_NUMBERS = "sum", "mean", "median", "std", "running_sum"
_PICK_A_VALUE = "min", "max", "first", "last"


def numbers(frame: Frame, name: str, use: str) -> Column:
    column = frame[name]
    if column.type == "text":
        odd = next((cell for cell in column.values if cell and as_number(cell) is None), None)
        if any(column.values):
            has = f"has {excerpt(odd)}" if odd else "is text"
            raise TableError(f"{use} needs numbers, but the column {excerpt(name)} {has}")
        return Column("integer", lambda: column.values)
    return column


def aggregated(frame: Frame, groups: Groups, aggregate: Aggregate) -> Column:
    """One value for each group."""
    function, name = aggregate.function, aggregate.column
    if name is None:
        if function != "count":
            raise TableError(f"{function} needs a column")
        return Column("integer", lambda: list(map(len, groups)))
    column = numbers(frame, name, function) if function in _NEED_NUMBERS else frame[name]
    if aggregate.by is not None:
        return _at_extreme(column, frame[aggregate.by], groups, max if function == "max" else min)
    reduce, type = REDUCTIONS.get(function) or (
        lambda values: aggregate.separator.join(map(str, map(as_text, values))),
        "text",
    )
    if_empty = 0 if function.startswith("count") else None

    def make() -> Values:
        values = column.values
        parts = [[values[row] for row in group] for group in groups]
        if None in values:
            parts = [[value for value in part if value is not None] for part in parts]
        return [reduce(part) if part else if_empty for part in parts]

    source = column if function in _PICK_A_VALUE else None
    return Column(type or column.type, make, source, column.cost)


def _at_extreme(column: Column, by: Column, groups: Groups, pick: Callable[..., int]) -> Column:
    def make() -> Values:
        keys = by.values
        known = ([row for row in group if keys[row] is not None] for group in groups)
        return column.take([pick(rows, key=keys.__getitem__, default=-1) for rows in known]).values

    return Column(column.type, make, column, column.cost)


def in_order(frame: Frame, rows: Sequence[int], order: Sequence[Key]) -> list[int]:
    ordered = list(rows)
    for key in reversed(order):
        values = frame[key.column].values
        nulls = [row for row in ordered if values[row] is None]
        if nulls:
            ordered = [row for row in ordered if values[row] is not None]
        ordered.sort(key=values.__getitem__, reverse=key.descending)
        ordered += nulls
    return ordered


def windowed(frame: Frame, window: Window, groups: Groups | None = None) -> Column:
    """One value for each row. A caller that has the window's `groups` may give them."""
    function, own = window.function, frame.groups(window.per) if groups is None else groups
    if function in REDUCTIONS or function == "join":
        places = [0] * frame.height
        for place, group in enumerate(own):
            for row in group:
                places[row] = place
        return aggregated(frame, own, Aggregate("", function, window.column)).take(places)  # type: ignore[arg-type]
    found: list[Any] = [None] * frame.height
    ordered = [in_order(frame, group, window.order) for group in own]
    if function in ("row_number", "rank", "dense_rank"):
        keys = frame.rows(key.column for key in window.order)
        for rows in ordered:
            rank, last = 0, None
            for place, row in enumerate(rows, 1):
                if function == "row_number" or keys[row] != last:
                    rank, last = rank + 1 if function == "dense_rank" else place, keys[row]
                found[row] = rank
        return Column("integer", lambda: found)
    if window.column is None:
        raise TableError(f"{function} needs a column")
    if function != "running_sum":
        neighbours = [-1] * frame.height
        for rows in ordered:
            for before, after in pairwise(rows if function == "lag" else rows[::-1]):
                neighbours[after] = before
        return frame[window.column].take(neighbours)
    column = numbers(frame, window.column, function)
    for rows in ordered:
        so_far = None
        for row in rows:
            value = column.values[row]
            found[row] = so_far = so_far if value is None else (so_far or 0) + value
    return Column(column.type, lambda: found, None, column.cost)
