"""Searches for the pipeline with the shortest description, by iterative deepening."""

from collections.abc import Callable, Generator, Iterator
from math import inf
from typing import NamedTuple

from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.frame import as_text
from synthmill.domains.tables.operators.printing import show
from synthmill.domains.tables.solver.family import UNITS, Pipelines
from synthmill.domains.tables.solver.goal import Goal
from synthmill.domains.tables.solver.holes.filters import MARGIN
from synthmill.domains.tables.solver.holes.joins import tables_in
from synthmill.domains.tables.solver.polishing import pruned, with_final_names, without_select
from synthmill.domains.tables.wanted import canonical
from synthmill.search.core.budget import Reason, Spent
from synthmill.search.core.solver import Outcome
from synthmill.search.skeletons.solver import SkeletonSolver

_FIRST_CEILING, _STEP, _LAST_CEILING = 4, 1.5, 60  # In bits.
_UNUSED_HINT, _UNUSED_TABLE = 3, 4  # Their bits.
_USUAL_ENDING = 1.5  # A projection takes about so many bits for each column that it must compute.
_LEAST_WORK, _WORK_A_BIT, _MOST_WORK = 4000, 1.45, 3_000_000


class Candidate(NamedTuple):
    pipeline: s.Pipeline
    bits: float  # With those that say which rows were shown, if not all were.
    shown_bits: float = 0


# It gives the bits for showing the wanted rows of a pipeline's result, or None if that lacks some.
Check = Callable[[s.Pipeline], float | None]


def search(goal: Goal, check: Check) -> Generator[Candidate, None, Outcome]:
    """After its first pipeline it goes on, for longer if that one leaves more to a shorter one."""
    ceiling, best, most_work, seen = float(_FIRST_CEILING), inf, inf, set[str]()
    family = Pipelines(goal, lambda: round(ceiling * UNITS), lambda: best + MARGIN)
    solver = SkeletonSolver([family], goal.counter, lambda: round(ceiling * UNITS))
    while ceiling < min(best + _STEP, _LAST_CEILING):
        for unit in solver.units(inf):
            if goal.counter.work > most_work:
                return Outcome(Reason.ENOUGH)
            for term in solver.fill(*unit.job, inf):
                for bits, pipeline in sorted(term.expr.value, key=lambda each: each[0]):  # type: ignore[union-attr]
                    if bits >= best + MARGIN or not (
                        found := _finished(goal, check, bits, pipeline, seen, best)
                    ):
                        continue
                    yield found
                    if goal.run.settings.stop == "first":
                        return Outcome(Reason.ENOUGH)
                    if found.bits < best:
                        best = found.bits
                        more = _LEAST_WORK * _WORK_A_BIT ** min(best - ceiling, 50)
                        most_work = 1.5 * goal.counter.work + min(more, _MOST_WORK)
                if goal.counter.work > most_work:
                    return Outcome(Reason.ENOUGH)
        ceiling += _STEP
    if best == inf:
        raise Spent(Reason.STALLED)
    return Outcome(Reason.ENOUGH)


def _finished(
    goal: Goal, check: Check, bits: float, pipeline: s.Pipeline, seen: set[str], best: float
) -> Candidate | None:
    plain = pruned(pipeline)
    bits += _UNUSED_TABLE * len(goal.tables.keys() - set(tables_in(plain)))
    used = {canonical((as_text(cell) or "").strip("%*")) for cell in _constants(plain)}
    bits += _UNUSED_HINT * sum(
        canonical((as_text(h) or "").strip("%*")) not in used for h in goal.usable_hints
    )
    if bits >= best + MARGIN or (text := show(plain)) in seen:
        return None
    seen.add(text)
    named = with_final_names(plain)
    for each in without_select(named), named, plain:
        goal.counter.spend(300)
        if (shown := check(each)) is not None:
            return Candidate(each, bits + shown, shown)
    return None


def _constants(node: object) -> Iterator[s.Cell]:
    match node:
        case s.Lit(value) | s.Top(value):
            yield value
        case tuple():
            yield from (cell for each in node for cell in _constants(each))
        case (
            s.Pipeline(_, inner)
            | s.Op(_, inner)
            | s.Compute(_, inner)
            | s.Filter(inner)
            | s.Join(_, inner)
        ):
            yield from _constants(inner)
