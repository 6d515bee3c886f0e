"""The tables that the first steps of pipelines give. Skeletons that start alike share them."""

from collections.abc import Callable, Iterator, Mapping
from functools import wraps
from heapq import heappop, heappush
from itertools import count
from math import inf, log2
from typing import Any, NamedTuple, TypeVar

from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.evaluate import run_steps
from synthmill.domains.tables.operators.frame import Column, Frame, TableError
from synthmill.domains.tables.solver.goal import Goal
from synthmill.domains.tables.solver.readings import READING_BITS, readings

T = TypeVar("T")


class Choice(NamedTuple):
    """One way to fill an operator's hole.

    Its steps may add many optional columns, such as every aggregate of a group, as in PATSQL.
    Those that the pipeline turns out not to use are pruned.
    """

    bits: float
    steps: s.Steps | Callable[[], s.Steps]
    # The bits for using each such column. With 0, a column is no longer optional.
    costs: Mapping[str, float] = {}
    height: int | None = None  # That of the result, if it is known beforehand.
    # So many of its bits only put off a step that is slow on a large table, and aren't its own.
    delay: float = 0


# A number among the choices says that none of the later ones takes fewer bits.
Proposals = Iterator[Choice | float]


class Choices:
    """Sorts an operator's choices, and draws no more of them than are asked for."""

    def __init__(self, proposals: Proposals) -> None:
        self.sorted: list[Choice] = []
        self._proposals, self._floor, self._numbers = proposals, 0.0, count()
        self._waiting: list[tuple[float, int, Choice]] = []

    def least(self, bits: float) -> float:
        """No choice takes fewer bits than what this gives. It looks no further than `bits`."""
        while not self.sorted and self._floor < bits:
            self.draw(self._floor + 0.1)
        return self.sorted[0].bits if self.sorted else self._floor

    def draw_at(self, index: int) -> Choice:
        """The order is the same in every process, so an index names a choice."""
        while len(self.sorted) <= index and self._floor < inf:
            self.draw(self._floor + 1)
        return self.sorted[index]

    def draw(self, bits: float) -> list[Choice]:
        """The list has at least those that take fewer bits than this."""
        while self._floor < bits:
            try:
                proposal = next(self._proposals, inf)
            except TableError:
                proposal = inf
            if isinstance(proposal, Choice):
                heappush(self._waiting, (proposal.bits, next(self._numbers), proposal))
                continue
            self._floor = proposal
            while self._waiting and self._waiting[0][0] <= proposal:
                self.sorted.append(heappop(self._waiting)[2])
        return self.sorted


class State:
    def __init__(self, goal: Goal, table: str, parent: "State | None", own: s.Steps) -> None:
        self.goal, self.table, self.parent, self.own = goal, table, parent, own
        self.steps: s.Steps = (*parent.steps, *own) if parent else own
        self.frame: Frame = parent.frame if parent else goal.tables[table]
        self.height = goal.wholes[table].height if goal.wholes and not parent else self.frame.height
        self.children: dict[tuple[str, int], State | None] = {}
        self.choices: dict[str, Choices] = {}
        self.cache: dict[Any, Any] = {}
        self.delay = 0.0
        goal.states.append(self)
        self._plain: list[str] | None = None
        self.readings: dict[str, list[str]] = dict(parent.readings) if parent else {}

    @classmethod
    def source(cls, goal: Goal, table: str) -> "State":
        state = cls(goal, table, None, ())
        state._add_readings()
        return state

    def child(self, choice: Choice) -> "State | None":
        """None if the steps can't run on this table, or leave nothing of it."""
        try:
            steps = choice.steps() if callable(choice.steps) else choice.steps
            state = State(self.goal, self.table, self, steps)
            state._run(choice)
        except TableError:
            return None
        return state if state.height and state.frame.columns else None

    def _run(self, choice: Choice) -> None:
        parent, goal = self.parent, self.goal
        assert parent is not None
        self.delay = parent.delay + choice.delay
        if parent.is_sample or (
            goal.wholes and any(isinstance(e, s.Join | s.Union) for e in self.own)
        ):
            self._take_sample(parent)
        else:
            self.frame = run_steps(self.own, self.frame, goal.context)
            self.height = self.frame.height
        columns = self.frame.columns
        goal.counter.spend(20 + len(columns) * (3 + self.frame.height / 20))
        for name in columns.keys() & set(choice.costs):
            columns[name].cost = choice.costs[name]
        if any(map(_brings_texts, self.own)):
            self._add_readings()

    def _whole(self) -> Any:
        large = self.goal.large
        if (found := large.get(self)) is None:
            start = self.parent._whole() if self.parent else large.tables[self.table]
            found = large.keep(self, large.run(self.own, start))
            self.goal.counter.spend(large.work_on(start, found))
        return found

    def _take_sample(self, parent: "State") -> None:
        from synthmill.domains.tables.solver import samples  # It needs Polars.

        large, wanted, (first, *_) = self.goal.large, self.goal.wanted, self.own
        if isinstance(first, s.Group) and first.per:
            before = parent._whole()
            rows, self.height = samples.likely_groups(before, first.per, wanted)
            self.goal.counter.spend(large.work_on(before) / 3 + large.work_on(rows) * 2)
            if self.height == before.height:
                raise TableError("no two rows are in one group")
            whole = large.run(self.own, rows)
        else:
            self.height = (whole := self._whole()).height
        self.goal.counter.spend(large.work_on(whole))
        self.frame = samples.sample_of(whole, wanted)
        for name, column in self.frame.columns.items():
            column.cost = parent.frame[name].cost if name in parent.frame.columns else 0

    def _add_readings(self) -> None:
        """Adds a column of numbers or of ISO dates for each text column that reads as such."""
        for name in self.plain:
            if self.frame[name].type != "text" or self.ordered_by(name) != [name]:
                continue
            for step in readings(name, self.frame):
                self.frame = run_steps([step], self.frame, self.goal.context)
                self.frame[step.name].cost = READING_BITS
                self.own, self.steps = (*self.own, step), (*self.steps, step)
                self.readings[name] = [*self.readings.get(name, ()), step.name]
                if self.goal.wholes and (whole := self.goal.large.get(self)) is not None:
                    self.goal.large.keep(self, self.goal.large.run((step,), whole))

    @property
    def is_sample(self) -> bool:
        return self.height > self.frame.height

    @property
    def plain(self) -> list[str]:
        """The columns that aren't optional."""
        if self._plain is None:
            self._plain = [name for name, column in self.frame.columns.items() if not column.cost]
        return self._plain

    @property
    def without_optional(self) -> s.Steps:
        """What must come before a step that takes every column."""
        optional = tuple(name for name, column in self.frame.columns.items() if column.cost)
        return (s.Drop(optional),) if optional else ()

    def ordered_by(self, name: str) -> list[str]:
        """The columns that put this one's cells in order."""
        return [own for own in self.readings.get(name, ()) if own in self.frame.columns] or [name]

    def bits(self, column: Column) -> float:
        """What it takes to name a column."""
        return max(column.cost, log2(max(len(self.plain), 1)))

    def name_for(self, name: str, meaning: object) -> str:
        """A name for a new column, which is the same only for one that means the same."""
        given: dict[str, object] = self.cache.setdefault("names", {})
        own, number = name, 1
        while own in self.frame.columns or given.setdefault(own, meaning) != meaning:
            own = f"{name}_{(number := number + 1)}"
        return own

    def groups(self, names: s.Names) -> list[list[int]]:
        if (found := self.cache.get(("groups", names))) is None:
            self.goal.counter.spend(3 + self.frame.height * len(names) / 5)
            found = self.cache["groups", names] = self.frame.groups(names)
        return found

    def count(self, names: s.Names) -> int:
        """The number of groups, which is quicker to work out than they are."""
        if (found := self.cache.get(("count", names))) is None:
            self.goal.counter.spend(3 + self.frame.height * len(names) / 10)
            columns = [self.frame.columns[name].values for name in names]
            found = self.cache["count", names] = len(set(zip(*columns, strict=True))) or 1
        return found

    def fitting(self, j: int) -> list[str]:
        """The columns that have all the values of the wanted column `j`."""
        if (found := self.cache.get(j)) is None:
            wanted, columns = self.goal.wanted, self.frame.columns
            fits, is_numeric = wanted.fits, wanted.is_numeric[j]
            self.goal.counter.spend(len(columns) * (1 + self.frame.height / 20))
            found = self.cache[j] = [
                name
                for name, column in columns.items()
                if (is_numeric or column.type == "text") and fits(column) >> j & 1
            ]
        return found


def _brings_texts(step: s.Step) -> bool:
    """Whether there may be new columns of numbers or dates after it, which are held as texts."""
    if isinstance(step, s.Join):
        return step.how in ("inner", "left")
    return isinstance(step, s.Union | s.Unpivot | s.Promote | s.Fold | s.Explode | s.Transpose)


def cached(function: Callable[[State], T]) -> Callable[[State], T]:
    """Keeps the result with the state. Callers must not change it."""

    @wraps(function)
    def wrapper(state: State) -> T:
        if function not in state.cache:
            state.cache[function] = function(state)
        found: T = state.cache[function]
        return found

    return wrapper
