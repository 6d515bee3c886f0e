"""Searches for the pipeline with the shortest description, by iterative deepening."""

from collections.abc import Generator, Iterator
from contextlib import suppress
from math import inf
from typing import NamedTuple, Protocol, cast

from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.frame import as_text
from synthmill.domains.tables.operators.printing import show
from synthmill.domains.tables.solver.family import UNITS, Pipelines
from synthmill.domains.tables.solver.goal import MARGIN, Goal
from synthmill.domains.tables.solver.holes.predicates import UNUSED_HINT
from synthmill.domains.tables.solver.polishing import (
    pruned,
    with_filter_first,
    with_final_names,
    without_select,
)
from synthmill.domains.tables.wanted import canonical
from synthmill.search.core.budget import Reason, Spent
from synthmill.search.core.solver import Outcome
from synthmill.search.parallel.portions import WHOLE
from synthmill.search.parallel.team import Finished, Member, SharedSearch
from synthmill.search.program.expression import Const
from synthmill.search.skeletons.solver import SkeletonSolver

_FIRST_CEILING, _STEP, _LAST_CEILING = 4, 1.5, 60  # In bits.
_UNUSED_TABLE, _SHOWN, _FAILING = 3, 6, 3.5  # Their bits.
_NEW_COLUMN = 3.5  # A projection takes about so many bits for each column that no input has.
_LEAST_WORK, _WORK_A_BIT, _MOST_WORK = 6000, 1.45, 2_000_000


class Candidate(NamedTuple):
    pipeline: s.Pipeline
    bits: float  # With those that say which rows were shown, if not all were.
    shown_bits: float = 0


class Check(Protocol):
    def bits_to_show(self, pipeline: s.Pipeline) -> float | None:
        """What it takes to say which rows of its results are the wanted ones, if it has them."""

    def runs_on_inputs(self, pipeline: s.Pipeline) -> bool: ...


def search(goal: Goal, check: Check) -> Generator[Candidate, None, Outcome]:
    about = SharedSearch((), Candidate)  # A task has only one.
    return goal.run.budget.team.run(about, lambda member: _Deepening(goal, check, member).run())


class _Deepening:
    """After its first pipeline it goes on, for longer if that one leaves more to a shorter one."""

    def __init__(self, goal: Goal, check: Check, member: Member[Candidate]) -> None:
        self._goal, self._check, self._member = goal, check, member
        self._ceiling, self._floor = float(_FIRST_CEILING), _least_projection(goal)
        self._best = inf  # The bits of the best pipeline.
        self._aim = inf  # Only a pipeline of fewer bits is worth further search.
        # It ends after so much work, but not before all portions are searched below this ceiling.
        self._most_work, self._least_ceiling = inf, 0.0
        self._received: list[Candidate] = []
        goal.counter.join(member)
        member.receive, member.is_divided = self._receive, True

    def run(self) -> Generator[Candidate, None, Outcome]:
        try:
            with suppress(Finished):
                yield from self._deepen()
        except Spent:
            yield from self._received
            raise
        self._goal.counter.join(Member())
        yield from self._received
        return Outcome(Reason.ENOUGH if self._best < inf else Reason.STALLED)

    def _deepen(self) -> Iterator[Candidate]:
        goal, member, seen = self._goal, self._member, dict[str, float]()
        family = Pipelines(goal, self._most_cost, lambda: self._best + MARGIN)
        solver = SkeletonSolver([family], goal.counter, self._most_cost)
        while not self._is_over:
            # A process that is ahead doesn't wait, but does the others' portions too.
            is_spent = goal.counter.team_work > self._most_work
            is_ahead = self._ceiling >= min(
                self._last_ceiling, self._least_ceiling if is_spent else inf
            )
            portion = WHOLE if is_ahead else member.portion
            family.keep_to(portion)
            if portion == WHOLE:
                self._ceiling = self._covered
            for bits, pipeline in _round(solver, goal):
                if found := _finished(goal, self._check, bits, pipeline, self._best + MARGIN, seen):
                    member.offers.append((found.bits, found))
                    self._record(found)
                    yield found
                    if goal.run.settings.stop == "first":
                        return
            self._ceiling += _STEP
            if not goal.is_over:
                member.prove(portion, self._ceiling)
                self._limit_work()

    def _most_cost(self) -> int:
        return round(self._ceiling * UNITS)

    @property
    def _last_ceiling(self) -> float:
        return min(self._aim - self._floor + 2 * _STEP, _LAST_CEILING)

    @property
    def _is_over(self) -> bool:
        has_first = self._best < inf and self._goal.run.settings.stop == "first"
        is_covered = self._covered >= max(self._last_ceiling, self._least_ceiling)
        return has_first or is_covered or self._goal.is_over

    @property
    def _covered(self) -> float:
        """The lowest ceiling with which some portion is yet to be searched."""
        return max(self._member.floor, _FIRST_CEILING)

    def _record(self, found: Candidate) -> None:
        goal, self._best = self._goal, min(self._best, found.bits)
        if found.bits == self._best:
            # The filters that would explain which rows were shown have been tried along with it.
            self._aim = found.bits - max(found.shown_bits - _SHOWN, 0)
            more = _LEAST_WORK * _WORK_A_BIT ** min(self._aim - self._floor - self._ceiling, 50)
            so_far = goal.counter.team_work
            self._most_work = (1.5 if goal.wholes else 2) * so_far + min(more, _MOST_WORK)
            if not self._least_ceiling:
                self._least_ceiling = self._ceiling + _STEP * (self._member.portion != WHOLE)
            self._limit_work()

    def _limit_work(self) -> None:
        self._goal.most_work = self._most_work if self._covered >= self._least_ceiling else inf

    def _receive(self, found: list[tuple[float, Candidate]]) -> None:
        for _, each in found:
            self._goal.run.budget.note_candidate()
            self._received.append(each)
            self._record(each)
        self._limit_work()
        if self._is_over:
            raise Finished


def _round(solver: SkeletonSolver, goal: Goal) -> Iterator[tuple[float, s.Pipeline]]:
    for unit in solver.units(inf):
        for term in solver.fill(*unit.job, inf):
            yield from sorted(cast(Const, term.expr).value, key=lambda each: each[0])
        if goal.is_over:
            return


def _least_projection(goal: Goal) -> float:
    """About the bits that any pipeline would take to pick the wanted columns."""
    bits, columns = 0.0, [each for frame in goal.tables.values() for each in frame.columns.items()]
    for j in range(len(goal.wanted.names)):
        own = (goal.name_bits(j, name) for name, each in columns if goal.wanted.fits(each) >> j & 1)
        bits += min(own, default=_NEW_COLUMN)
    return bits


def _finished(
    goal: Goal, check: Check, bits: float, pipeline: s.Pipeline, room: float, seen: dict[str, float]
) -> Candidate | None:
    if bits >= room:
        return None
    plain = with_filter_first(pruned(pipeline))
    bits += _UNUSED_TABLE * len(goal.tables.keys() - set(s.tables_in(plain)))
    used = {canonical((as_text(cell) or "").strip("%*")) for cell in s.constants_in(plain)}
    bits += (UNUSED_HINT + 2 * goal.wanted.is_partial) * sum(
        canonical((as_text(h) or "").strip("%*")) not in used for h in goal.usable_hints
    )
    if bits >= room or bits >= seen.get(text := show(plain), inf):
        return None
    seen[text] = bits
    named = with_final_names(plain)
    for each in without_select(named), named, plain:
        goal.counter.spend(300)
        if (shown := check.bits_to_show(each)) is not None:
            return Candidate(
                each, bits + shown + _FAILING * (not check.runs_on_inputs(each)), shown
            )
    return None
