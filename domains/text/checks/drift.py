"""Detects data drift: records what a table's columns are like, and finds later rows that differ."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synthmill.domains.text.checks.grouping import Groups, group_by
from synthmill.domains.text.checks.reasons import reason
from synthmill.domains.text.checks.recording import NewTraits, record
from synthmill.domains.text.columns import Numbers
from synthmill.domains.text.language import Text
from synthmill.domains.text.layouts import Layouts
from synthmill.domains.text.runner import ColumnRunner
from synthmill.domains.text.shapes import outline
from synthmill.search.diagnostics.survey import Trait
from synthmill.search.program.expression import Call, Const, Expr, inputs_of, walk
from synthmill.search.program.program import Program

_SMALL, _LARGE, _MARK = "(0?[1-9]|1[0-2])", r"(1[3-9]|2\d|3[01])", "([-/.]|\\. )"
_DATE = r"(^|[^\d./-]){0}{2}{1}{2}(\d\d|\d{{4}})($|[^\d./-])"
# Matches a cell with one number that can be read in only one way. {0} is its decimal mark, {1} its
# group mark, and {2} a zero.
_NUMBER = (
    r"^\D*((\d+|\d{{1,3}}([ '’\x{{a0}}\x{{202f}}]\d{{3}})+){0}(\d\d?|\d{{4,}})|({2}|\d{{4,}}){0}\d+"
    r"|\d{{1,3}}({1}\d{{2,3}})*{1}\d{{3}}({0}\d+|{1}\d{{3}}))\D*$"
)


def _signs(small: str, large: str, zero: str) -> dict[str, str]:
    """For each convention, a pattern for the cells that can only be read by it."""
    return {
        "month first": _DATE.format(small, large, _MARK),
        "day first": _DATE.format(large, small, _MARK),
        "decimal point": _NUMBER.format(r"\.", ",", zero),
        "decimal comma": _NUMBER.format(",", r"\.", zero),
    }


_SIGNS = _signs(_SMALL, _LARGE, "0")
_SIGNS_IN_LAYOUTS = _signs(r"\d\d?", r"\d\d", r"\d")  # These treat all digits alike.
_PAIRS = ("month first", "day first"), ("decimal point", "decimal comma")
_OPPOSITE = {one: other for pair in _PAIRS for one, other in (pair, pair[::-1])}
_STYLES = {"mdy": "month first", "dmy": "day first", ".": "decimal point", ",": "decimal comma"}


class Trouble(IntEnum):
    """What may be wrong with a row. If several apply, the row has the last."""

    NONE = 0
    NEW_TRAIT = 1
    NEW_SHAPE = 2  # Only programs that version 0.1.0 saved have shapes.
    MISFIT = 3
    OTHER_MARK = 4
    OTHER_ORDER = 5


_MAY_BE_MISREAD = " than the program's, so other rows may be misread too"
_TROUBLES = {
    Trouble.OTHER_ORDER: f"with the day and the month in another order{_MAY_BE_MISREAD}",
    Trouble.OTHER_MARK: f"with another decimal mark{_MAY_BE_MISREAD}",
    Trouble.MISFIT: "that the program doesn't fit, left empty",
    Trouble.NEW_SHAPE: "with a shape that no row had when the program was saved",
}


class Kind(NamedTuple):
    trouble: Trouble
    reason: str | None = None  # For a new trait.

    @property
    def meaning(self) -> str:
        """A phrase that follows "rows"."""
        return f"where {self.reason}" if self.reason else _TROUBLES[self.trouble]


# One such row casts doubt on every row that could be read either way.
CONTRADICTIONS = Trouble.OTHER_MARK, Trouble.OTHER_ORDER


def observe(program: Program, columns: Sequence[pa.Array]) -> dict[str, Any]:
    """The `traits` and `conventions` of the columns, to be saved in a program's origin."""
    if not isinstance(program.language, Text):
        return {}
    conventions = {}
    for index, (column, cells) in enumerate(zip(program.columns, columns, strict=True)):
        found, read = list[str](), _read_as(program.body, index)
        for pair in _PAIRS if pc.any(pc.match_substring_regex(cells, r"\pN")).as_py() else ():
            shown = read.intersection(pair) or {n for n in pair if _matches(cells, _SIGNS[n]).any()}
            found += shown if len(shown) == 1 else ()
        if found:
            conventions[column.name] = found
    traits = record(program, columns, ColumnRunner(program)(columns))
    return {"traits": traits, "conventions": conventions}


def has_conventions(program: Program) -> bool:
    """Whether a table could contradict the way in which the program expects dates or numbers."""
    read = (_read_as(program.body, index) for index in range(len(program.columns)))
    return any(program.origin.conventions.values()) or any(read)


class Scan(NamedTuple):
    """A block of rows, with all of its check that needs no other block."""

    columns: Sequence[pa.Array]
    outputs: pa.Array
    troubles: Numbers  # For each row, its `Trouble` other than a new trait.
    groups: Groups | None


class DriftCheck:
    """Compares blocks of rows with what a program recorded of the table that it was learned on.

    `scan` does most of the work, and several threads may call it at once. `finish` remembers what
    it has seen, and so takes the blocks in order.
    """

    def __init__(self, program: Program) -> None:
        self._program = program
        self._new_traits = NewTraits(program, self._number) if program.origin.traits else None
        self._layouts = Layouts(may_fold=lambda _: True, longest_run=1)
        # Each `Trouble` is the index of its own kind. Each reason for a new trait adds another.
        self.kinds = list(map(Kind, Trouble))

    def stop(self) -> None:
        """Makes a `scan` in another thread end soon."""
        if self._new_traits:
            self._new_traits.group.stop()

    def scan(self, columns: Sequence[pa.Array], outputs: pa.Array) -> Scan:
        groups = self._new_traits.group(columns, outputs) if self._new_traits else None
        return Scan(columns, outputs, self._troubles(columns, outputs, groups), groups)

    def finish(self, scan: Scan) -> Numbers:
        """For each row, the index in `kinds` of what may be wrong with it."""
        columns, outputs, found, groups = scan
        if self._new_traits and groups:
            new = self._new_traits(columns, outputs, groups)
            found = np.where(found, found, new) if found.any() else new
        if found.any():
            places = np.flatnonzero(found)
            sizes = (pc.binary_length(pc.utf8_trim_whitespace(c.take(places))) for c in columns)
            found[places[sum(size.to_numpy() for size in sizes) == 0]] = Trouble.NONE
        return found

    def _number(self, trait: Trait) -> int:
        # Here a row is compared with the whole table that was filled, and not with its examples.
        kind = Kind(Trouble.NEW_TRAIT, reason(trait).replace("example", "earlier row"))
        self.kinds += [kind] * (kind not in self.kinds)
        return self.kinds.index(kind)

    def _troubles(
        self, columns: Sequence[pa.Array], outputs: pa.Array, groups: Groups | None
    ) -> Numbers:
        program, found = self._program, np.zeros(len(outputs), np.uint8)

        def note(trouble: Trouble, rows: Numbers) -> None:
            np.maximum(found, rows * np.uint8(trouble), out=found)

        for index, (column, cells) in enumerate(zip(program.columns, columns, strict=True)):
            if known := set(program.origin.shapes.get(column.name, ())):
                own = group_by([self._layouts(cells)])
                shapes = map(outline, cells.take(own.samples).to_pylist())
                note(Trouble.NEW_SHAPE, own.spread([shape not in known for shape in shapes]) > 0)
            names = _read_as(program.body, index)
            names.update(program.origin.conventions.get(column.name, ()))
            for other in {_OPPOSITE[name] for name in names & _OPPOSITE.keys()} - names:
                # Most tables have no layout that could show it, and one row of each tells that.
                if (
                    not groups
                    or _matches(cells.take(groups.samples), _SIGNS_IN_LAYOUTS[other]).any()
                ):
                    trouble = Trouble.OTHER_ORDER if other in _PAIRS[0] else Trouble.OTHER_MARK
                    note(trouble, _matches(cells, _SIGNS[other]))
        if outputs.null_count:
            note(Trouble.MISFIT, np.asarray(outputs.is_null()))
        return found


def _matches(cells: pa.Array, pattern: str) -> Numbers:
    return np.asarray(pc.match_substring_regex(cells, pattern))


def _read_as(program: Expr, index: int) -> set[str]:
    """The conventions by which the program reads a column."""
    found = set()
    for expr in walk(program):
        match expr:
            case Call("read_date" | "read_number", (text, Const(str(style)), *_)):
                if index in inputs_of(text) and (name := _STYLES.get(style.removesuffix("K"))):
                    found.add(name)
    return found
