"""Fits a sketch to a task's examples."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Any, ClassVar

from synthmill.search.budget import Budget, Reason
from synthmill.search.enumeration.meter import Meter
from synthmill.search.expression import NO_OUTPUT, Expr, Term
from synthmill.search.fitting import Fitter, Outcome
from synthmill.search.goal import UNASKED, OneOf, Want
from synthmill.search.ranker import Ranker
from synthmill.search.sampling import Evidence, first_examples
from synthmill.search.sketching.demands import Analyst
from synthmill.search.sketching.filler import Filler
from synthmill.search.sketching.sketch import Sketch
from synthmill.search.smt import Z3
from synthmill.search.space import Problem
from synthmill.search.task import Example

_FIRST_EXAMPLES = 12  # More than a language's own search takes, so that they reach every hole.


class _AsFound(Ranker):
    """The holes' searches have had their say."""

    def __init__(self, programs: Sequence[Term]) -> None:
        self._programs = programs

    def score(self, problem: Problem, term: Term) -> float:
        return self._programs.index(term)


@dataclass(frozen=True)
class SketchFitter(Fitter):
    sketch: Sketch
    z3: Z3
    has_rivals: ClassVar = False

    def fit(
        self, examples: Sequence[Example], evidence: Evidence, first: Sequence[int] = ()
    ) -> Outcome:
        language = self.parts.language
        count = max(_FIRST_EXAMPLES, language.first_examples)
        outcome = self.grow(examples, evidence, first or first_examples(examples, language, count))
        if outcome.programs or outcome.reason is not Reason.EXHAUSTED:
            return outcome
        analyst = Analyst(self.sketch, Meter(Budget(inf, self.settings.memory)))
        for index in outcome.searched:  # The message can then name the one that rules it out.
            row, output = examples[index].inputs, examples[index].output
            if not analyst.demands(self.sketch.expr, [(row, self._want(output))]):
                return replace(outcome, searched=[index])
        return outcome

    def _want(self, output: Any) -> Want:
        is_empty = self.parts.language.meets(NO_OUTPUT, output)
        return UNASKED if is_empty else OneOf((self.sketch.sketcher.hashable(output),))

    def _search_once(self, problem: Problem) -> tuple[list[Term], Reason, int]:
        language, sketcher = self.parts.language, self.sketch.sketcher

        def fits(program: Expr) -> bool:
            values = map(sketcher.evaluator(program), problem.inputs)
            return all(map(language.meets, values, problem.outputs))

        wants = list(map(self._want, problem.outputs))
        programs, reason = Filler(self.sketch, problem, wants, fits, self, self.z3).search()
        return [language.term(program, problem.rows) for program in programs], reason, 0

    def _ranker(self, pool: list[Term]) -> Ranker:
        return _AsFound(pool)
