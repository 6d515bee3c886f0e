"""Programming by example. The solver sees a few examples, and the others verify what it finds."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import Any

from synthmill.search.core.budget import Reason
from synthmill.search.core.instance import Found, Instance, Verdict, find
from synthmill.search.core.ranker import Ranked, Ranker, rank
from synthmill.search.core.result import Answer, Result
from synthmill.search.core.solver import Run, Solver
from synthmill.search.core.space import NO_EVIDENCE, Evidence, Problem
from synthmill.search.core.task import Stop
from synthmill.search.diagnostics.checks import Fit, OutlierDetector, RowChecker
from synthmill.search.diagnostics.outliers import Conflict, TypoSearch, find_conflict
from synthmill.search.pipeline.dataset import Dataset
from synthmill.search.pipeline.outputs import Checks, report
from synthmill.search.pipeline.probes import first_examples, gather_evidence
from synthmill.search.program.errors import InvalidTask
from synthmill.search.program.expression import Expr, Term
from synthmill.search.program.fuel import clear_caches
from synthmill.search.program.language import Example, Language
from synthmill.search.program.program import Program

_QUICK_TO_CHECK = 100  # Examples.


@dataclass(frozen=True)
class ExampleOptions:
    """How a domain's examples are shown to its solvers, and how its answers are checked."""

    first_examples: int = 1  # How many the solver sees at first.
    growth: float = 0.0  # How many failing examples join at once, for each that it has seen.
    # Some programs need several examples to speak for them. A search that finds nothing is run
    # again on this many.
    most_examples: int = 0
    hole_stop: Stop = "first"  # When the search for one hole of a sketch ends.
    checker: RowChecker | None = None
    outlier_detector: OutlierDetector | None = None
    explain: Callable[[Any, Sequence[Example]], str | None] | None = None  # Why no program fits.
    # If users' code can make a solver break an example that it saw, this says how. Else it's a bug.
    user_fault: str | None = None


@dataclass
class ExampleInstance(Instance):
    """Its candidates are expressions of the language."""

    language: Language
    dataset: Dataset
    options: ExampleOptions
    evidence: Evidence = NO_EVIDENCE
    shown: Sequence[int] = ()  # The indexes of the examples that the solver sees.
    _ranked: Ranked = field(default_factory=list, init=False)  # `rank` leaves it for `_others`.
    _problem: Problem | None = field(default=None, init=False)
    _has_checked: bool = field(default=False, init=False)

    def problem(self, run: Run) -> Problem:
        """The rows and outputs that a solver must fit."""
        if self._problem is None:
            examples = [self.dataset.examples[index] for index in self.shown]
            self._problem = Problem(
                tuple(example.inputs for example in examples),
                tuple(example.output for example in examples),
                run.budget,
                **self.evidence._asdict(),
                keep=run.settings.top_k,
                disabled=run.disabled,
                trace=run.trace,
            )
        return self._problem

    def rank(self, candidates: Sequence[Expr], run: Run) -> Sequence[Expr]:
        if wrong := [each for each in candidates if not isinstance(each, Expr)]:
            raise TypeError(f"a solver yields expressions, as `term.expr`, unlike {wrong[0]!r:.60}")
        problem = self.problem(run)
        terms = (self.language.term(expr, problem.rows) for expr in dict.fromkeys(candidates))
        self._ranked = run.ranker.rerank(problem, rank(problem, terms, run.ranker))
        return [term.expr for term, _ in self._ranked]

    def verify(self, candidate: Expr, run: Run) -> Verdict:
        """It uses the plain evaluator, so that no fault in a kernel or a witness reaches a user."""
        if not self._may_check(run):
            return Verdict(None)
        failing = self._failing(candidate, max(1, int(len(self.shown) * self.options.growth)))
        if set(failing) & set(self.shown):
            if self.options.user_fault:
                raise InvalidTask(self.options.user_fault)
            raise AssertionError("the search gave a program that breaks one of its examples")
        return Verdict(not failing, failing or None)

    def refined(self, counterexample: Sequence[int]) -> "ExampleInstance":
        return replace(self, shown=[*self.shown, *counterexample])

    def cost(self, candidate: Expr) -> int:
        return self.language.cost(candidate)

    def describe(self, candidate: Expr) -> Answer:
        program = Program(self.language, self.dataset.columns, candidate)
        return Answer(repr(program), program.cost, program.to_json())

    def close(self) -> None:
        clear_caches()

    def solve(self, solver: Solver, run: Run) -> Result:
        examples, options = self.dataset.examples, self.options
        if conflict := find_conflict(examples):
            return self.conflicting(conflict)
        evidence = self.evidence_for(run)
        fit = self.fit(solver, run, evidence)

        checker, detector = options.checker, options.outlier_detector

        def fit_others(kept: list[Example], first: Sequence[int]) -> Fit:
            return self.on(self.language, kept).fit_once(solver, run, evidence, first)

        if checker and detector:
            typos = TypoSearch(self.language, checker, detector, fit_others)
            if typo := typos.find(examples, fit):
                return self.conflicting(typo)
        if not fit.programs:
            return self.failure(fit, run)
        checks = Checks(checker, evidence, partial(self.fit, solver, run)) if checker else None
        return report(self, self.language, self.dataset, fit, run, checks)

    def fit(self, solver: Solver, run: Run, evidence: Evidence, first: Sequence[int] = ()) -> Fit:
        """Like `fit_once`, with a second try on more examples if there is no program."""
        fit = self.fit_once(solver, run, evidence, first)
        unseen = (index for index in range(len(self.dataset.examples)) if index not in fit.shown)
        more = list(islice(unseen, max(self.options.most_examples - len(fit.shown), 0)))
        if not fit.programs and fit.outcome.is_complete and more:
            second = self.fit_once(solver, run, evidence, [*fit.shown, *more])
            return second if second.programs else fit
        return fit

    def fit_once(
        self, solver: Solver, run: Run, evidence: Evidence, first: Sequence[int] = ()
    ) -> Fit:
        """Starts from the `first` examples, or else from a few of different shapes."""
        examples, count = self.dataset.examples, self.options.first_examples
        shown = first or first_examples(examples, self.language, count)
        found = find(replace(self, evidence=evidence, shown=shown), solver, run)
        last: ExampleInstance = found.instance
        programs = [Term(expr, self.cost(expr), ()) for expr in found.programs]
        fit = Fit(programs, found.outcome, found.optimal, last.shown, sample=evidence.sample)
        return fit if found.is_refuted else fit._replace(others=partial(last._others, run))

    def on(self, language: Language, examples: list[Example]) -> "ExampleInstance":
        """An instance with the same options for other examples, such as those of a hole."""
        return ExampleInstance(language, replace(self.dataset, examples=examples), self.options)

    def evidence_for(self, run: Run) -> Evidence:
        """Unlabelled rows only serve to tell programs apart by more than their cost."""
        if run.settings.top_k == 1 and type(run.ranker) is Ranker and not self.options.checker:
            return NO_EVIDENCE
        return gather_evidence(self.dataset.examples, self.dataset.inputs, self.language)

    def conflicting(self, conflict: Conflict) -> Result:
        suspects, implied, message = conflict
        implied = [None if value is None else self.language.write(value) for value in implied]
        return Result(status="conflict", message=message, suspects=suspects, implied=implied)

    def failure(self, fit: Fit, run: Run) -> Result:
        result = Found(self, [], fit.outcome).result(run)
        if (run.budget.cut_short or fit.outcome.reason) is Reason.EXHAUSTED:
            result.message = self._why_none_fits(sorted(fit.shown), run)
        else:
            result.message = f"{result.message}, or check the examples"
        return result

    def _why_none_fits(self, indexes: list[int], run: Run) -> str:
        explain, examples = self.options.explain, [self.dataset.examples[i] for i in indexes]
        cause = explain(self.language, examples) if explain else None
        return f"no {self.language.name} program fits examples{indexes}: " + (
            cause or "check them for a typo, and the language's reference for what it can do"
        )

    def _others(self, run: Run) -> Iterator[tuple[Term, float]]:
        """The other programs that fit, best first, each with how much worse it scores."""
        for term, score in self._ranked[1:]:
            if self._may_check(run) and not self._failing(term.expr, 1):
                yield term, score - self._ranked[0][1]

    def _may_check(self, run: Run) -> bool:
        """Once the budget is spent, only one program is worth a long check."""
        is_quick = len(self.dataset.examples) <= _QUICK_TO_CHECK
        return is_quick or not self._has_checked or run.budget.work_left > 0

    def _failing(self, program: Expr, most: int) -> list[int]:
        self._has_checked = True
        run, meets = self.language.evaluator(program), self.language.meets
        examples = enumerate(self.dataset.examples)
        return list(islice((i for i, e in examples if not meets(run(e.inputs), e.output)), most))
