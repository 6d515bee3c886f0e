"""Searches for the pipeline with the shortest description, by iterative deepening."""

from collections.abc import Generator, Iterator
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
from synthmill.search.core.budget import Reason
from synthmill.search.core.solver import Outcome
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
    """After its first pipeline it goes on, for longer if that one leaves more to a shorter one."""
    ceiling, floor = float(_FIRST_CEILING), _least_projection(goal)
    best, seen = inf, dict[str, float]()  # The bits of the best pipeline, and of each one checked.
    aim = inf  # Only a pipeline of fewer bits is worth further search.
    family = Pipelines(goal, lambda: round(ceiling * UNITS), lambda: best + MARGIN)
    solver = SkeletonSolver([family], goal.counter, lambda: round(ceiling * UNITS))
    while ceiling < min(aim - floor + 2 * _STEP, _LAST_CEILING):
        for bits, pipeline in _round(solver, goal):
            if not (found := _finished(goal, check, bits, pipeline, best + MARGIN, seen)):
                continue
            yield found
            if goal.run.settings.stop == "first":
                return Outcome(Reason.ENOUGH)
            # The filters that would explain which rows were shown have been tried along with it.
            own, best = found.bits - max(found.shown_bits - _SHOWN, 0), min(best, found.bits)
            if found.bits == best:
                aim, more = own, _LEAST_WORK * _WORK_A_BIT ** min(own - floor - ceiling, 50)
                goal.most_work = (1.5 if goal.wholes else 2) * goal.counter.work + min(
                    more, _MOST_WORK
                )
        if goal.is_over:
            break
        ceiling += _STEP
    return Outcome(Reason.ENOUGH if best < inf else Reason.STALLED)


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
