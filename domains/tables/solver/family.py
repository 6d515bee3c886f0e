"""Pipelines as a family of skeletons. A hole's term is the index of one of its choices."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, reduce
from heapq import heapify, heappop, heappush
from math import inf, log2
from typing import NamedTuple, cast
from zlib import crc32

from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.frame import TableError
from synthmill.domains.tables.solver import skeletons
from synthmill.domains.tables.solver.deduction import Deduction, Size
from synthmill.domains.tables.solver.ending.finishing import endings
from synthmill.domains.tables.solver.goal import Goal
from synthmill.domains.tables.solver.holes import (
    derived,
    filters,
    grids,
    grouping,
    joins,
    pivots,
    unpivots,
)
from synthmill.domains.tables.solver.skeletons import Ending
from synthmill.domains.tables.solver.states import Choice, Choices, State
from synthmill.search.enumeration.grammar import Ceiling
from synthmill.search.enumeration.scheduler import Unit
from synthmill.search.parallel.portions import WHOLE, Portion
from synthmill.search.program.expression import Call, Const, Expr, Hole, Term
from synthmill.search.skeletons.solver import Family, OpenHole, Skeleton

UNITS = 20  # A term's cost is a whole number, so a bit is this many.
# Processes divide skeletons by so many first operators, and shorter ones by their first choice.
_STEPS_DEALT = 3
CHOICES: dict[str, Callable[[State], Iterator[Choice | float]]] = {
    "promote": grids.promotions,
    "skip": grids.skips,
    "transpose": grids.transposes,
    "fill": grids.fills,
    "sections": grids.sections,
    "fold": grids.folds,
    "explode": grids.explosions,
    "demote": grids.demotions,
    "join": joins.joins,
    "union": joins.unions,
    "unpivot": unpivots.unpivots,
    "split": derived.splits,
    "arithmetic": derived.arithmetic,
    "filter": filters.filters,
    "top": filters.tops,
    "group": grouping.groups,
    "pivot": pivots.pivots,
}


class Plan(Skeleton, frozen=True, kw_only=True, gc=False):
    """The operators that follow one input, each with a hole for its arguments."""

    table: str
    operators: tuple[str, ...]
    ending: Ending


class _Waiting(NamedTuple):
    least: float
    bits: float
    table: str
    operators: tuple[str, ...]
    ending: tuple[Ending, ...] = ()  # With none, it stands for all that start with these operators.


class Pipelines(Family[Plan]):
    """`ceiling` bounds the skeletons to propose, and `room` the bits of a finished pipeline."""

    def __init__(self, goal: Goal, ceiling: Ceiling, room: Callable[[], float]) -> None:
        self._goal, self._ceiling, self._room = goal, ceiling, room
        self._deduction = Deduction(goal)
        goal.sources.update({table: State.source(goal, table) for table in goal.tables})
        self._plans: list[Plan] = []
        self._portion = WHOLE
        self._others: list[_Waiting] = []  # Those that are in other processes' portions.
        # Skeletons that aren't proposed yet, by the fewest bits that one of their pipelines takes.
        self._waiting = [
            _Waiting(0, 0, table, ()) for table in sorted(goal.tables) if goal.tables[table].height
        ]
        self._allowed = {name for name in CHOICES if self._deduction.may_serve(name)}

    def keep_to(self, portion: Portion) -> None:
        """In a shared search, it proposes and fills only one portion of the pipelines."""
        if portion != self._portion:
            self._portion, self._waiting, self._others = portion, self._waiting + self._others, []
            heapify(self._waiting)

    def _is_own(self, table: str, operators: tuple[str, ...]) -> bool:
        if self._portion == WHOLE or len(operators) < _STEPS_DEALT:
            return True
        return self._portion.has(_number(table, operators[:_STEPS_DEALT]))

    def propose(self, work: float) -> Iterable[Unit[Plan]]:
        while self._waiting and self._waiting[0].least * UNITS < self._ceiling():
            self._admit(heappop(self._waiting))
        plans = (plan for plan in self._plans if self._is_own(plan.table, plan.operators))
        return (Unit(plan, 2 ** (-plan.cost / UNITS)) for plan in plans)

    def _admit(self, waiting: "_Waiting") -> None:
        """Proposes a skeleton, or puts in line those that continue a sequence of operators."""
        least, bits, table, operators, ending = waiting
        if not self._is_own(table, operators):
            self._others.append(waiting)
            return
        source = self._goal.sources[table]
        self._goal.counter.spend(10)
        if ending:
            if not self._goal.deduces or self._deduction.allows(source, operators, *ending):
                self._plans.append(self._plan(table, bits, operators, *ending))
            return
        if len(operators) == 1:  # The input is at hand, so the first hole's bound is exact.
            choices = self._choices(source, operators[0])
            first = bits + choices.least(self._ceiling() / UNITS - bits)
            if first > least:
                heappush(self._waiting, waiting._replace(least=first))
                return
        for each in skeletons.endings_after(operators[-1] if operators else ""):
            own: float = skeletons.ENDINGS[each]
            # Windows take long to try on many rows, so they wait.
            is_slow = each.columns == "window" and not {"group", "pivot"} & {*operators}
            delay = is_slow * max(log2(source.frame.height / 30 or 1), 0) / 2
            heappush(
                self._waiting, _Waiting(least + own + delay, bits + own, table, operators, (each,))
            )
        for name in filter(self._allowed.__contains__, skeletons.followers(operators)):
            operator = skeletons.OPERATORS[name]
            own = operator.bits + operator.if_tidy * self._goal.tidiness
            heappush(
                self._waiting,
                _Waiting(least + own + operator.least, bits + own, table, (*operators, name)),
            )

    def _plan(self, table: str, bits: float, operators: tuple[str, ...], ending: Ending) -> Plan:
        def call(inner: Expr, each: tuple[int, str]) -> Expr:
            return Call(each[1], (inner, Hole(each[0])))

        expr = reduce(call, enumerate(operators), Const(table))  # type: ignore[arg-type]
        cost, holes = round(bits * UNITS), len(operators)
        return Plan(
            expr=expr, open_holes=holes, cost=cost, table=table, operators=operators, ending=ending
        )

    def _choices(self, state: State, operator: str) -> Choices:
        if operator not in state.choices:
            self._goal.counter.spend(30 + len(state.frame.columns) * (5 + state.frame.height / 4))
            state.choices[operator] = Choices(CHOICES[operator](state))
        return state.choices[operator]

    def _state(self, plan: Plan) -> State | None:
        """The table after the chosen terms, unless it fails or deduction refutes the rest."""
        state: State | None = self._goal.sources[plan.table]
        for operator, (_, term) in zip(plan.operators, plan.terms, strict=False):
            assert state is not None
            key = operator, cast(Const, term).value
            if key not in state.children:
                self._goal.run.budget.nodes += 1
                choice = self._choices(state, operator).draw_at(key[1])
                state.children[key] = state.child(choice)
            if (state := state.children[key]) is None:
                return None
        assert state is not None
        self._goal.counter.spend(8)
        try:
            rest = plan.operators[len(plan.terms) :]
            is_open = not self._goal.deduces or self._deduction.allows(state, rest, plan.ending)
        except TableError:
            return None
        return state if is_open else None

    def open_hole(self, skeleton: Plan, work: float, room: Ceiling) -> OpenHole | None:
        if (state := self._state(skeleton)) is None:
            return None
        depth = len(skeleton.terms)
        return OpenHole(Hole(depth), self._terms(state, skeleton, room))

    def _terms(self, state: State, plan: Plan, room: Ceiling) -> Iterator[Term]:
        """A later round goes on where the last one left the last hole, or refuted a choice."""
        operators, ending, portion = plan.operators[len(plan.terms) :], plan.ending, self._portion
        operator, rest, key = operators[0], operators[1:], (portion, operators, ending)
        start, viable = state.cache.get(key) or (0, [])
        is_dealt = not plan.terms and len(operators) < _STEPS_DEALT
        choices = self._choices(state, operator).draw(room() / UNITS)
        for term in viable:
            child = state.children.get((operator, term.expr.value))
            if child is not None and (portion, rest, ending) in child.cache:
                yield term
        for index in range(start, len(choices)):
            choice = choices[index]
            if (cost := round(choice.bits * UNITS)) >= room() or self._goal.is_over:
                break
            state.cache[key] = index + 1, viable
            if is_dealt and not portion.has(_number(plan.table, operators[:1]) + index):
                continue
            if choice.height is not None and self._goal.deduces:
                size = Size(choice.height, choice.height, inf)
                if not self._deduction.allows_size(size, rest, ending):
                    continue
            viable += [term := Term(Const(index), cost, ())] * bool(rest)
            yield term
        state.cache.setdefault(key, (0, viable))

    def check(self, skeleton: Plan) -> Term | None:
        """Its term holds the pipelines that end this one, each with its bits."""
        if (state := self._state(skeleton)) is None:
            return None
        ending, bits = skeleton.ending, skeleton.cost / UNITS - state.delay
        found = self._ended(state, ending, bits)
        # The table has the wanted rows among others, so a filter may well say why just those.
        if found and not ending.rows and state.height > self._goal.wanted.height:
            for each in (e for e in skeletons.ENDINGS if e.rows and e.columns == ending.columns):
                found += self._ended(
                    state, each, bits + skeletons.ENDINGS[each] - skeletons.ENDINGS[ending]
                )
        return Term(Const(found), skeleton.cost, ()) if found else None

    def _ended(self, state: State, ending: Ending, so_far: float) -> list[tuple[float, s.Pipeline]]:
        if ("ended", ending) in state.cache:
            return []
        state.cache["ended", ending] = True
        self._goal.run.budget.candidates += 1
        try:
            ends = list(endings(state, ending, self._room() - so_far))
        except (TableError, OverflowError):
            return []
        return [(so_far + bits, s.Pipeline(state.table, state.steps + last)) for bits, last in ends]


@lru_cache(4096)
def _number(table: str, operators: tuple[str, ...]) -> int:
    """A hash that is the same in every process."""
    return crc32(ascii((table, operators)).encode()) % 2**16
