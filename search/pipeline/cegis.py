"""Synthesis from a logical specification, which speaks of all inputs, by CEGIS."""

from collections.abc import Generator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from math import inf
from typing import Protocol, get_args

from synthmill.search.core.budget import Reason
from synthmill.search.core.instance import Found, Instance, Verdict, find, why_stopped
from synthmill.search.core.result import Answer, Result
from synthmill.search.core.solver import Outcome, Run, Solver
from synthmill.search.core.space import NO_EVIDENCE, Problem
from synthmill.search.core.task import Stop
from synthmill.search.deduction.spec import Constraint
from synthmill.search.diagnostics.checks import Fit
from synthmill.search.diagnostics.outliers import find_conflict
from synthmill.search.pipeline.examples import ExampleInstance
from synthmill.search.pipeline.outputs import report
from synthmill.search.pipeline.probes import gather_evidence
from synthmill.search.pipeline.sketches import hole_fitter
from synthmill.search.program.expression import Expr, Hole, Row
from synthmill.search.program.language import Example
from synthmill.search.skeletons.constraints import guesses_of, is_exact
from synthmill.search.skeletons.sketch import Sketch
from synthmill.search.skeletons.sketch_solver import SketchSolver
from synthmill.search.smt.z3 import Z3


class Impossible(Exception):
    """No function at all meets the specification. The message says where."""


class Undecided(Exception):
    """A program could be neither proved nor refuted. The message says why."""


class LogicalSpec(Protocol):
    """A formula, and the counterexamples that have been found for it so far."""

    def constraints(self) -> Mapping[Row, Constraint]:
        """What the counterexamples ask of the function on each row alone. It has a row."""

    def holds(self, program: Expr) -> bool:
        """Whether it holds on the counterexamples. Some may tie several rows together."""

    def prove(self, program: Expr) -> bool:
        """Whether it holds for all inputs. If not, `holds` is false of it from now on."""


@dataclass
class LogicalInstance(Instance):
    plain: ExampleInstance  # The task's language, columns and any rows.
    spec: LogicalSpec
    sketch: Sketch  # A lone hole, if the task has none.
    z3: Z3
    unproved: Expr | None = None  # The program whose proof was cut short, if any.
    _guesses: Sequence[Expr] = ()  # Those that are being verified, best first.
    proves = True

    def verify(self, candidate: Expr, run: Run) -> Verdict:
        """Only the best starts another round, since wrong alternatives may never run out."""
        is_best = candidate == self._guesses[0]
        if not is_best and not self.spec.holds(self._guesses[0]):
            return Verdict(None)
        self.unproved = candidate
        is_proved = self.spec.prove(candidate)
        self.unproved = None
        return Verdict(is_proved, self.spec if is_best and not is_proved else None)

    def refined(self, counterexample: object) -> "LogicalInstance":
        return self  # The spec has kept the counterexample.

    def rank(self, candidates: Sequence[Expr], run: Run) -> Sequence[Expr]:
        self._guesses = candidates
        return candidates

    def describe(self, candidate: Expr) -> Answer:
        return self.plain.describe(candidate)

    def cost(self, candidate: Expr) -> int:
        return self.plain.cost(candidate)

    def close(self) -> None:
        self.z3.close()
        self.plain.close()

    def solve(self, solver: Solver, run: Run) -> Result:
        language, dataset, self.z3.budget = self.plain.language, self.plain.dataset, run.budget
        if conflict := find_conflict(dataset.examples):
            return self.plain.conflicting(conflict)
        try:
            found = self._search(solver, run)
        except Impossible as cause:
            return Result(status="unsolvable", message=str(cause))
        except Undecided as cause:
            return self._unproved(str(cause))
        if found.programs:
            terms = [language.term(program, ()) for program in found.programs]
            return report(self, language, dataset, Fit(terms, found.outcome, found.optimal), run)
        if found.outcome.reason is Reason.EXHAUSTED:
            what = (
                "term of the grammar" if self.sketch.expr == Hole(0) else "way to fill the sketch"
            )
            return Result(status="unsolvable", message=f"no {what} meets the constraints")
        sought = "program" if self.unproved is None else "proof"
        return self._unproved(why_stopped(found.outcome.reason, run, sought))

    def _search(self, solver: Solver, run: Run) -> Found:
        """Most guesses are refuted, so no time goes on making one smaller until one is proved."""
        best = find(self, partial(_guess, solver, inf), run.with_stop("first"))
        stops = get_args(Stop)  # From the quickest to the most thorough.
        for stop in stops[1 : stops.index(run.settings.stop) + 1]:
            # A program of the same cost may come with others, or with a proof that none is cheaper.
            may_tie = stop == "optimal" or run.settings.top_k > 1
            if best.programs and (may_tie or not best.optimal):
                guess = partial(_guess, solver, self.cost(best.programs[0]) + may_tie)
                with suppress(Undecided):
                    better = find(self, guess, run.with_stop(stop))
                    best = better if better.programs else best
        return best

    def _unproved(self, message: str) -> Result:
        if self.unproved is not None:
            names = [column.name for column in self.plain.dataset.columns]
            text = self.plain.language.show(self.unproved, names)
            message += f". The last guess, which is not proved: {text}"
        return Result(status="timeout", message=message)


def _guess(
    solver: Solver, ceiling: float, instance: LogicalInstance, run: Run
) -> Generator[Expr, None, Outcome]:
    """The programs below a cost that pass the counterexamples so far."""
    programs, outcome = _pass_counterexamples(solver, instance, run)
    if programs and instance.cost(programs[0]) < ceiling:
        yield from programs[: run.settings.top_k]
    return outcome


def _pass_counterexamples(
    solver: Solver, instance: LogicalInstance, run: Run
) -> tuple[list[Expr], Outcome]:
    """The domain's solver takes them as examples if it can. Otherwise the sketch solver is used."""
    spec, plain, keep = instance.spec, instance.plain, run.settings.top_k
    constraints, language, evidence = spec.constraints(), plain.language, NO_EVIDENCE
    if keep > 1:
        evidence = gather_evidence([Example(row, None) for row in constraints], (), language)
    if instance.sketch.expr == Hole(0) and all(map(is_exact, constraints.values())):
        examples = [Example(row, guesses_of(each)[0]) for row, each in constraints.items()]
        fit = plain.on(language, examples).fit_once(solver, run, evidence, range(len(examples)))
        if all(spec.holds(term.expr) for term in fit.programs[:1]):
            return [term.expr for term in fit.programs], fit.outcome
    improves = run.settings.stop != "first"
    problem = Problem(tuple(constraints), (), run.budget, *evidence, keep, improves, run.disabled)
    fit_hole = hole_fitter(plain, solver, run.with_stop("improve" if improves else "first"))
    programs, reason = SketchSolver(
        instance.sketch, problem, [*constraints.values()], spec.holds, fit_hole, instance.z3
    ).search()
    return programs, Outcome(reason)
