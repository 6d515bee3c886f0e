"""What one search is given, and what it works out once from that."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from math import inf
from typing import Any

from synthmill.domains.tables.operators.evaluate import Context
from synthmill.domains.tables.operators.frame import Frame
from synthmill.domains.tables.operators.steps import Cell
from synthmill.domains.tables.wanted import Mask, Wanted, canonical, words
from synthmill.search.core.solver import Run
from synthmill.search.core.work import WorkCounter

MARGIN = 4  # A pipeline within so many bits of the best is an alternative to it.
SEPARATOR = re.compile(r"[\W_]+")
_AGGREGATE_WORDS = {"count", "sum", "mean", "min", "max", "rank", "median"}
_KNOWN_NAME, _NEW_NAME = 3.0, 1.0  # The bits for a name that says nothing of its column's source.
_NUMBERED_NAME = 0.25
_CELLS_SEARCHED = 200_000  # The search builds no larger table, unless an input is larger.


class Goal:
    def __init__(
        self,
        tables: Mapping[str, Frame],
        wholes: Mapping[str, Any],
        wanted: Wanted,
        constants: Sequence[Cell],
        run: Run,
    ) -> None:
        """If some table is large, `wholes` has them all for Polars, and `tables` has samples."""
        self.tables, self.wholes, self.wanted, self.run = tables, wholes, wanted, run
        self.counter = WorkCounter(run.budget)
        self.most_work = inf  # The search lowers it once it has a pipeline.
        self.deduces = "deduction" not in run.disabled
        self.hints = list(dict.fromkeys(hint for hint in constants if hint not in (None, "")))
        self.numbers = [n for n in map(canonical, self.hints) if isinstance(n, int | float)]
        cells = sum(frame.height * len(frame.columns) for frame in tables.values())
        self.context = Context(tables, max(_CELLS_SEARCHED, 4 * cells))
        self.sources: dict[str, Any] = {}  # The state that each table starts.
        self.states: list[Any] = []
        self.formulas: dict[Any, Any] = {}  # What the text search found, by its examples.
        self._name_bits: list[dict[str, float]] = [{} for _ in wanted.names]
        columns = [(n, column) for frame in tables.values() for n, column in frame.columns.items()]
        known = _AGGREGATE_WORDS.union(*(words(name) for name, _ in columns))
        self._is_numbered = _is_numbered(wanted.names)
        self._unnamed = [_KNOWN_NAME if words(n) & known else _NEW_NAME for n in wanted.names]
        self.in_inputs: Mask = 0  # The wanted columns whose values are all in one input column.
        self.copies: Mask = 0  # Of those, the texts and the namesakes, which are never computed.
        for name, column in columns:
            self.in_inputs |= (fits := wanted.fits(column))
            for j in range(len(wanted.names)):
                self.copies |= (
                    fits & (self.name_bits(j, name) == 0 or not wanted.is_numeric[j]) << j
                )

    def release(self) -> None:
        """States refer to each other. Cutting that frees them now, and not during a later task."""
        for each in *self.states, self:
            vars(each).clear()

    @property
    def is_over(self) -> bool:
        return self.counter.team_work > self.most_work

    @cached_property
    def large(self) -> Any:
        from synthmill.domains.tables.solver.samples import Wholes  # It needs Polars.

        return Wholes(dict(self.wholes), self.run.settings.memory)

    def name_bits(self, j: int, name: str) -> float:
        """The bits to say that the wanted column `j` is this one. A like name takes fewer."""
        if self._is_numbered:
            return _NUMBERED_NAME
        known = self._name_bits[j]
        if name not in known:
            own, other = words(self.wanted.names[j]), words(name)
            likeness = len(own & other) / len(own | other) if own else 0
            is_same = name.casefold() == self.wanted.names[j].casefold()
            known[name] = 0 if is_same else self._unnamed[j] * (1 - 0.8 * likeness**0.5)
        return known[name]

    @cached_property
    def tidiness(self) -> float:
        """From 0 for a grid that has no header, to 1 for tables whose columns each have a type."""
        frames = self.tables.values()
        if any(_is_numbered(list(frame.columns)) for frame in frames):
            return 0
        columns = (column for frame in frames for column in frame.columns.values())
        kinds = ({isinstance(canonical(v), str) for v in each.values if v} for each in columns)
        return 0.5 if any(len(own) > 1 for own in kinds) else 1

    @cached_property
    def cells(self) -> set[Cell]:
        """All the inputs' cells and names."""
        found: set[Cell] = set()
        for frame in self.tables.values():
            found.update(frame.columns, *(column.values for column in frame.columns.values()))
        return set(map(canonical, found))

    @cached_property
    def new_texts(self) -> list[list[str]]:
        """For each wanted column, its texts that no input has."""
        texts = ({v for v in own if isinstance(v, str)} for own in self.wanted.values)
        is_new = [not self.in_inputs >> j & 1 for j in range(len(self.wanted.names))]
        return [
            sorted(own - self.cells) if new else [] for own, new in zip(texts, is_new, strict=True)
        ]

    @cached_property
    def separators(self) -> list[str]:
        """Those that may have joined cells into a wanted text."""
        found = Counter(
            each for own in self.new_texts for t in own for each in SEPARATOR.findall(t)
        )
        return [separator for separator, _ in found.most_common(3)]

    @cached_property
    def joiners(self) -> list[str]:
        """The separators at which the new texts of some wanted column fall into cells."""

        def are_cells(texts: list[str], separator: str) -> bool:
            parts = {canonical(part) for text in texts for part in text.split(separator)}
            # A sample lacks most cells, and a cell may have the separator in it.
            return len(parts & self.cells) > len(parts) / 2

        return [
            each for each in self.separators if any(are_cells(own, each) for own in self.new_texts)
        ]

    @cached_property
    def usable_hints(self) -> list[Cell]:
        """A hint that names a column needs no constant, and a date's is written another way."""
        names = {
            *self.wanted.names,
            *(name for own in self.tables.values() for name in own.columns),
        }
        return [hint for hint in self.hints if hint not in names and "/" not in str(hint)]


def _is_numbered(names: Sequence[str]) -> bool:
    """Whether they are such as c1, c2 and c3, which say nothing of what the columns hold."""
    stem = names[0].removesuffix("1")
    return all(name == f"{stem}{number}" for number, name in enumerate(names, 1))
