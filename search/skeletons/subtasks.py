"""A hole whose values are known is a task of its own, for the domain's solver and ranker."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from math import inf
from typing import Any

from synthmill.search.core.budget import Spent
from synthmill.search.core.solver import Outcome
from synthmill.search.core.space import Evidence, Problem
from synthmill.search.core.work import WorkCounter
from synthmill.search.deduction.spec import UNASKED, Constraint
from synthmill.search.program.expression import Expr, Hole, Row
from synthmill.search.program.language import Example, Language
from synthmill.search.skeletons.constraints import guesses_of
from synthmill.search.skeletons.propagation import SpecPropagator
from synthmill.search.skeletons.sketch import Sketch

# Runs the domain's own solver on a hole's examples, and gives its programs, best first.
# The last argument is how many to look for.
FitHole = Callable[[Language, list[Example], Evidence, int], tuple[list[Expr], Outcome]]

_WORK_TO_START = 3000
_NODES_TO_FINISH = 2000  # A search that has a term gets this many, as its first is seldom the best.
_PROBES_FOR_A_ROW, _LEAST_SAMPLE = 2, 50


class Subtasks:
    def __init__(
        self,
        sketch: Sketch,
        problem: Problem,
        fit_hole: FitHole,
        propagator: SpecPropagator,
        counter: WorkCounter,
    ) -> None:
        self._sketch, self._problem, self._fit_hole = sketch, problem, fit_hole
        self._propagator, self._counter = propagator, counter
        # By the hole and its examples: the work that was given, and the terms.
        self._tried: dict[tuple[Hole, tuple[tuple[Row, Any], ...]], tuple[float, list[Expr]]] = {}

    def solve(
        self, hole: Hole, expr: Expr, constraints: Mapping[Row, Constraint], keep: int
    ) -> list[Expr]:
        """The hole's terms, best first. Raises Spent if a lack of them ends the search."""
        slot, examples = self._sketch.slots[hole], _examples(constraints)
        if slot.number and len(examples) > 1 and len({output for _, output in examples}) == 1:
            return [slot.number(examples[0][1])]
        programs, outcome = self._fit(hole, expr, examples, keep, inf)
        if not programs and (slot.is_complete or not outcome.is_complete):
            raise Spent(outcome.reason)
        return self._terms(programs, examples)

    def attempt(
        self, hole: Hole, expr: Expr, constraints: Mapping[Row, Constraint], work: float
    ) -> list[Expr]:
        """Searches with limited work for terms that give the likeliest value on each row."""
        if not all(
            guesses_of(constraint) or constraint is UNASKED for constraint in constraints.values()
        ):
            return []
        examples, budget = _examples(constraints), self._problem.budget
        reach, found = self._tried.get((hole, examples), (0, []))
        if examples and not found and work >= max(2 * reach, _WORK_TO_START):
            nodes, node_work = budget.nodes, self._sketch.sketcher.node_work
            fit = partial(self._fit, hole, expr, examples, self._problem.keep)
            programs, _ = fit(most := work / node_work)
            if programs and budget.nodes - nodes >= most:
                programs, _ = fit(max(2 * most, _NODES_TO_FINISH))
            self._counter.spend(_WORK_TO_START + node_work * (budget.nodes - nodes))
            found = self._terms(programs, examples)
            self._tried[hole, examples] = work if budget.nodes - nodes >= most else inf, found
        return found

    def _terms(self, programs: list[Expr], examples: Sequence[tuple[Row, Any]]) -> list[Expr]:
        rows = [row for row, _ in examples]
        return [self._sketch.sketcher.with_outputs(term, rows) for term in programs]

    def _fit(
        self,
        hole: Hole,
        expr: Expr,
        examples: Sequence[tuple[Row, Any]],
        keep: int,
        most_nodes: float,
    ) -> tuple[list[Expr], Outcome]:
        problem, language = self._problem, self._sketch.slots[hole].language
        assert language
        shown = dict(examples)
        shares = {
            own: weight / len(rows)
            for row, weight in zip(problem.probes, problem.weights, strict=True)
            for rows in [self._calls(hole, expr, [row])[:_PROBES_FOR_A_ROW]]
            for own in rows
            if own not in shown
        }
        sample = self._calls(hole, expr, problem.sample) or list(shown)
        sample = sample[:: len(sample) // max(len(problem.sample), _LEAST_SAMPLE) + 1]
        with problem.budget.limited(most_nodes):
            evidence = Evidence(tuple(shares), tuple(shares.values()), tuple(sample))
            return self._fit_hole(language, [Example(*pair) for pair in examples], evidence, keep)

    def _calls(self, hole: Hole, expr: Expr, rows: Sequence[Row]) -> list[Row]:
        hole_specs = self._propagator.hole_specs(expr, [(row, UNASKED) for row in rows])
        return list(hole_specs.constraints[hole]) if hole_specs else []


def _examples(constraints: Mapping[Row, Constraint]) -> tuple[tuple[Row, Any], ...]:
    return tuple(
        (row, guesses_of(constraint)[0])
        for row, constraint in constraints.items()
        if constraint is not UNASKED
    )
