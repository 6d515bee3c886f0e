"""Examples together with a sketch: a partial program, whose holes are to be filled."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from math import inf
from typing import Any

from msgspec import structs

from synthmill.search.core.budget import Budget
from synthmill.search.core.frontier import local_frontier
from synthmill.search.core.result import Result
from synthmill.search.core.solver import Outcome, Run, Solver
from synthmill.search.core.space import Evidence
from synthmill.search.core.work import WorkCounter
from synthmill.search.deduction.spec import UNASKED, Constraint
from synthmill.search.diagnostics.outliers import find_conflict
from synthmill.search.pipeline.examples import ExampleInstance
from synthmill.search.pipeline.outputs import report
from synthmill.search.pipeline.probes import first_examples
from synthmill.search.program.expression import NO_OUTPUT, Expr
from synthmill.search.program.language import Example, Language
from synthmill.search.skeletons.propagation import SpecPropagator
from synthmill.search.skeletons.sketch import Sketch, Sketcher
from synthmill.search.skeletons.sketch_solver import SketchSolver
from synthmill.search.skeletons.subtasks import FitHole
from synthmill.search.smt.z3 import Z3

_FIRST_EXAMPLES = 12  # More than a domain's own search takes, so that they reach every hole.


@dataclass(kw_only=True)
class SketchInstance(ExampleInstance):
    """The domain's solver searches for each hole whose values the examples determine."""

    sketch: Sketch
    z3: Z3 = field(default_factory=Z3)

    @classmethod
    def of(cls, plain: ExampleInstance, sketcher: Sketcher, text: str) -> "SketchInstance":
        sketch = read_sketch(plain, sketcher, text)
        return cls(plain.language, plain.dataset, plain.options, sketch=sketch)

    def rank(self, candidates: Sequence[Expr], run: Run) -> Sequence[Expr]:
        """Keeps the sketch solver's order, since it has already ranked each hole's terms."""
        return candidates

    def close(self) -> None:
        self.z3.close()
        super().close()

    def solve(self, solver: Solver, run: Run) -> Result:
        examples, self.z3.budget = self.dataset.examples, run.budget
        if conflict := find_conflict(examples):
            return self.conflicting(conflict)
        count = max(_FIRST_EXAMPLES, self.options.first_examples)
        first = first_examples(examples, self.language, count)
        fill = partial(
            _fill_holes, hole_fitter(self, solver, run.with_stop(self.options.hole_stop))
        )
        fit = self.fit_once(fill, run, self.evidence_for(run), first)
        if not fit.programs:
            return self.failure(fit, run)
        return report(self, self.language, self.dataset, fit, run)

    def constraint(self, output: Any) -> Constraint:
        is_empty = self.language.meets(NO_OUTPUT, output)
        return UNASKED if is_empty else self.sketch.sketcher.constraint(output)

    def _why_none_fits(self, indexes: list[int], run: Run) -> str:
        """Names one example, if that alone rules the sketch out."""
        propagator = SpecPropagator(self.sketch, WorkCounter(Budget(inf, run.settings.memory)))
        for index in indexes:
            example = self.dataset.examples[index]
            row = example.inputs, self.constraint(example.output)
            if not propagator.hole_specs(self.sketch.expr, [row]):
                indexes = [index]
                break
        return f"no way to fill the sketch fits examples{indexes}: check both for a mistake"


def read_sketch(instance: ExampleInstance, sketcher: Sketcher, text: str) -> Sketch:
    types = list(map(str, instance.language.signature(instance.dataset.examples)))
    return sketcher.read(text, [column.name for column in instance.dataset.columns], types)


def hole_fitter(instance: ExampleInstance, solver: Solver, run: Run) -> FitHole:
    # Other workers know only the whole task, so a hole's search can't be shared with them.
    local = replace(run, frontier=local_frontier)

    def fit(
        language: Language, examples: list[Example], evidence: Evidence, keep: int
    ) -> tuple[list[Expr], Outcome]:
        own = replace(local, settings=structs.replace(run.settings, top_k=keep))
        found = instance.on(language, examples).fit(solver, own, evidence)
        return [term.expr for term in found.programs], found.outcome

    return fit


def _fill_holes(
    fit_hole: FitHole, instance: SketchInstance, run: Run
) -> Generator[Expr, None, Outcome]:
    problem = replace(instance.problem(run), improves=run.settings.stop != "first")
    sketch = instance.sketch

    def fits(program: Expr) -> bool:
        values = map(sketch.sketcher.evaluator(program), problem.inputs)
        return all(map(instance.language.meets, values, problem.outputs))

    constraints = list(map(instance.constraint, problem.outputs))
    programs, reason = SketchSolver(
        sketch, problem, constraints, fits, fit_hole, instance.z3
    ).search()
    yield from programs
    return Outcome(reason)
