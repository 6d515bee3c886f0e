"""Refutes a skeleton from what its operators can do to any table, as Morpheus does.

Each operator has a specification over the number of rows, the number of columns, and the sets of
values. These are intervals and bit sets, so plain arithmetic decides them, and Z3 has nothing to
add.
"""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from math import inf
from typing import NamedTuple

from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.frame import as_text
from synthmill.domains.tables.operators.functions import ISO_DATE
from synthmill.domains.tables.solver.goal import SEPARATOR, Goal
from synthmill.domains.tables.solver.skeletons import Ending
from synthmill.domains.tables.solver.states import State, cached
from synthmill.domains.tables.wanted import Mask, canonical, rows_by_value, rows_in


class Size(NamedTuple):
    least_rows: float
    most_rows: float
    most_columns: float


class Needs(NamedTuple):
    """The wanted columns whose values a table must have, for the later steps to give them."""

    in_one_column: Mask
    anywhere: Mask  # In any cell, or as a column's name.


def _fewer(size: Size, most_columns: float) -> Size:
    return Size(1, max(size.most_rows - 1, 1), most_columns)


# From the size of an operator's input, and that of the largest table, to the size of its output.
_SIZES: dict[str, Callable[[Size, Size], Size]] = {
    "filter": lambda a, _: _fewer(a, a.most_columns),
    "top": lambda a, _: _fewer(a, inf),
    "skip": lambda a, _: _fewer(a, a.most_columns),
    "sections": lambda a, _: _fewer(a, inf),
    "group": lambda a, _: _fewer(a, inf),
    "pivot": lambda a, _: _fewer(a, inf),
    "fold": lambda a, _: _fewer(a, inf),
    "promote": lambda a, _: Size(a.least_rows - 1, a.most_rows - 1, inf),
    "demote": lambda a, _: Size(a.least_rows + 1, a.most_rows + 1, a.most_columns),
    "transpose": lambda a, _: Size(1, a.most_columns, inf),
    "unpivot": lambda a, _: Size(2 * a.least_rows, a.most_rows * a.most_columns, inf),
    "explode": lambda a, _: Size(a.least_rows + 1, inf, inf),
    "union": lambda a, b: Size(a.least_rows + 1, a.most_rows + b.most_rows, inf),
    "join": lambda a, b: Size(1, a.most_rows * max(b.most_rows, 1), inf),
    "fill": lambda a, _: a,
    "split": lambda a, _: a._replace(most_columns=inf),
    "arithmetic": lambda a, _: a._replace(most_columns=inf),
}
_MERGE_COLUMNS = "unpivot", "union", "transpose", "demote"
_CUT = "split", "explode", "unpivot"
_SHOW_NAMES = "unpivot", "demote", "transpose"
_BRING_TEXTS = "join", "union", "unpivot", "promote", "fold", "explode", "transpose"
_READABLE = re.compile(r"^(?!\d{4}-\d\d-\d\d)(?:\W*\d|[A-Za-z]{3,9} \d)")


class Deduction:
    def __init__(self, goal: Goal) -> None:
        self._goal, wanted = goal, goal.wanted
        heights = [frame.height for frame in (goal.wholes or goal.tables).values()]
        self._largest = Size(0, max(heights), inf)
        self._all = (1 << len(wanted.names)) - 1
        self._numeric = _mask(wanted.is_numeric)
        self._with_numbers = _mask(wanted.has_numbers)
        self._distinct_columns = len(set(map(tuple, wanted.columns)))
        self._sizes: dict[tuple[Size, tuple[str, ...], Ending], bool] = {}
        self._needs: dict[object, tuple[list[int], list[int]]] = {}

    def may_serve(self, operator: str) -> bool:
        """False for an operator that the inputs give nothing to work on."""
        goal = self._goal
        if operator == "union":
            return len(goal.tables) > 1
        columns = (column for frame in goal.tables.values() for column in frame.columns.values())
        return operator != "fill" or any(None in rows_by_value(column) for column in columns)

    def allows_size(self, size: Size, operators: tuple[str, ...], ending: Ending) -> bool:
        if (known := self._sizes.get(key := (size, operators, ending))) is None:
            known = self._sizes[key] = self._allows_size(size, operators, ending)
        return known

    def _allows_size(self, size: Size, operators: Sequence[str], ending: Ending) -> bool:
        for operator in operators:
            size = _SIZES[operator](size, self._largest)
        wanted = self._goal.wanted
        if size.most_columns < self._distinct_columns and not (ending.columns or wanted.is_partial):
            return False
        if ending.rows:
            return size.most_rows > wanted.height
        return size.most_rows >= wanted.height >= size.least_rows * (not wanted.is_partial)

    def allows(self, state: State, operators: tuple[str, ...], ending: Ending) -> bool:
        """False only if no way to fill these operators' holes gives the wanted table."""
        size = Size(state.height, state.height, len(state.frame.columns))
        if not self.allows_size(size, operators, ending):
            return False
        if (needs := self._needs.get(key := (operators, ending, _has_joined_names(state)))) is None:
            masks = self._needs_of(*key)
            # Texts come first, since they are checked without working out any aggregate.
            ordered = (sorted(rows_in(m), key=lambda j: self._numeric >> j & 1) for m in masks)
            needs = self._needs[key] = next(ordered), next(ordered)
        return all(map(state.fitting, needs[0])) and all(self._has(state, j) for j in needs[1])

    def _needs_of(self, operators: Sequence[str], ending: Ending, has_joined_names: bool) -> Needs:
        """Works backward from the wanted table."""
        goal = self._goal
        computed = self._numeric if ending.columns == "window" else self._all * bool(ending.columns)
        one, anywhere, shows_names = self._all & ~(computed & ~goal.copies), 0, False
        for place, operator in reversed([*enumerate(operators)]):
            # Pivots and folds join cells and names into new names, which these take apart again.
            if operator in _CUT and (has_joined_names or {"pivot", "fold"} & {*operators[:place]}):
                return Needs(0, 0)
            made = self._made_by(operator, shows_names)
            if operator in _MERGE_COLUMNS:
                one, anywhere = 0, anywhere | one
            if operator in ("join", "union"):
                one, anywhere = one & ~goal.in_inputs, anywhere & ~self._touched
            one, anywhere = one & ~made, anywhere & ~made
            shows_names |= operator in _SHOW_NAMES
        return Needs(one, anywhere)

    def _made_by(self, operator: str, shows_names: bool) -> Mask:
        """The wanted columns to which the operator may add a value that its input lacks."""
        made = self._generated_names if shows_names else 0
        if operator in _BRING_TEXTS:
            made |= self._read
        if operator in ("split", "explode"):
            return made | self._with_numbers | self._pieces
        if operator in ("group", "pivot"):
            return made | self._with_numbers | self._joined
        if operator == "unpivot":  # A label may be a part of a name.
            return made | self._parts_of_names
        return made | self._with_numbers * (operator == "arithmetic")

    @cached_property
    def _read(self) -> Mask:
        """The columns with numbers or ISO dates, if some input's text may be read as one."""
        texts = (cell for cell in self._goal.cells if isinstance(cell, str))
        if not any(map(_READABLE.search, texts)):
            return 0
        dates = [any(map(ISO_DATE.fullmatch, map(str, own))) for own in self._goal.wanted.values]
        return self._with_numbers | _mask(dates)

    @cached_property
    def _touched(self) -> Mask:
        return _mask([not own.isdisjoint(self._goal.cells) for own in self._goal.wanted.values])

    @cached_property
    def _generated_names(self) -> Mask:
        return _mask(list(map(bool, self._goal.new_texts)))

    @cached_property
    def _joined(self) -> Mask:
        return _mask([any(map(SEPARATOR.search, own)) for own in self._goal.new_texts])

    @cached_property
    def _pieces(self) -> Mask:
        goal = self._goal
        if goal.wholes:  # A sample may lack the cells that the parts come from.
            return self._all
        return self._inside([str(cell) for cell in goal.cells]) | self._generated_names

    @cached_property
    def _parts_of_names(self) -> Mask:
        """Any cell may have become a name, and an unpivot of runs may number them."""
        names = [name for frame in self._goal.tables.values() for name in frame.columns]
        return self._inside(names) | self._generated_names

    def _inside(self, texts: list[str]) -> Mask:
        """The wanted columns with a value that is a proper part of one of these."""
        whole = "\0".join(["", *texts, ""])

        def is_inside(text: str) -> bool:
            return whole.count(text) > whole.count(f"\0{text}\0")

        values = self._goal.wanted.values
        return _mask([any(is_inside(as_text(v) or "") for v in own) for own in values])

    def _has(self, state: State, j: int) -> bool:
        if (found := state.cache.get(("anywhere", j))) is None:
            wanted, columns = self._goal.wanted, state.frame.columns
            if "cells" not in state.cache:
                cells = set(columns).union(*(column.values for column in columns.values()))
                self._goal.counter.spend(len(cells))
                state.cache["cells"] = set(map(canonical, cells))
            # A fraction may have been rounded, or come from a column of any numbers.
            is_rough = any(column.type == "number" for column in columns.values())
            absent = wanted.values[j] - state.cache["cells"]
            found = all(is_rough and not isinstance(value, str) for value in absent)
            state.cache["anywhere", j] = found
        return found


@cached
def _has_joined_names(state: State) -> bool:
    return any(
        isinstance(step, s.Fold) or (isinstance(step, s.Pivot) and step.values[1:])
        for step in state.steps
    )


def _mask(flags: Sequence[bool]) -> Mask:
    return sum(flag << place for place, flag in enumerate(flags))
