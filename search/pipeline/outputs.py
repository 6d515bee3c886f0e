"""Runs the best program on a task's rows, and searches again if those rows show a reason to."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, compress, islice
from typing import Any, NamedTuple

from msgspec import UNSET

from synthmill.search.core.budget import Budget, Reason, Spent
from synthmill.search.core.instance import Found, Instance
from synthmill.search.core.result import Doubt, Result, Tests
from synthmill.search.core.solver import Run
from synthmill.search.core.space import Evidence
from synthmill.search.diagnostics.checks import Fit, RowChecker
from synthmill.search.diagnostics.questions import ask, confidence, is_sure, one_of_each_kind
from synthmill.search.diagnostics.rows import Outputs, in_time, outputs_for
from synthmill.search.diagnostics.survey import Alternative, Survey, Trait
from synthmill.search.pipeline.dataset import Dataset
from synthmill.search.pipeline.probes import with_kinds, with_misfits
from synthmill.search.program.expression import NO_OUTPUT, Row
from synthmill.search.program.fuel import OutOfFuel
from synthmill.search.program.language import Language

_MISFITS_TRIED, _OTHERS_TRIED = 5000, 6


class Checks(NamedTuple):
    """What it takes to check a program's outputs."""

    checker: RowChecker
    evidence: Evidence
    # Fits the same examples with other evidence, starting from those at these indexes.
    refit: Callable[[Evidence, Sequence[int]], Fit]


def report(
    instance: Instance,
    language: Language,
    dataset: Dataset,
    fit: Fit,
    run: Run,
    checks: Checks | None = None,
) -> Result:
    """The result of a task that some program fits, with its outputs, its doubts and its tests.

    The programs are kept, even if the rows turn out to be past a limit.
    """
    column = _Column(language, dataset, fit, run.budget)
    doubts, missing = None, []
    try:
        doubts = column.fill(checks)
    except (Spent, OutOfFuel) as cause:
        what = "has no outputs" if column.values is None else "was not checked for doubtful rows"
        missing.append(f"{what}, since {_why_stopped(cause, 'inputs', run)}")
    result = Found(instance, column.programs, column.fit.outcome, column.fit.optimal).result(run)
    result.doubtful, result.confidence = doubts, column.confidence
    is_declined = (
        column.objection and not run.settings.accept and not _asks_nothing_new(dataset, language)
    )
    if is_declined:
        result.status = "unconvincing"
    elif column.values is not None and dataset.inputs.lists_outputs:
        pairs = zip(dataset.inputs, column.values, strict=True)
        result.outputs = [_shown(language, row, value) for row, value in pairs]
    if dataset.tests and not is_declined:
        result.tests = tests = Tests(0, len(dataset.tests))
        program = language.evaluator(column.programs[0])
        try:
            for test in in_time(dataset.tests, run.budget):
                tests.passed += language.meets(program(test.inputs), test.output)
        except (Spent, OutOfFuel) as cause:
            missing.append(f"did not run all its tests, since {_why_stopped(cause, 'tests', run)}")
    limits = f"the program fits the examples, but {'. It also '.join(missing)}" * bool(missing)
    result.message = "; and ".join(filter(None, [column.objection, limits])) or UNSET
    return result


def _asks_nothing_new(dataset: Dataset, language: Language) -> bool:
    """Whether there are inputs, and the examples give all their outputs, whatever the program."""
    known = {example.inputs for example in dataset.examples}
    return bool(dataset.inputs) and all(r in known or language.is_blank(r) for r in dataset.inputs)


class _Column:
    def __init__(self, language: Language, dataset: Dataset, fit: Fit, budget: Budget) -> None:
        self._dataset, self._language, self._budget = dataset, language, budget
        self._shown = [example.inputs for example in dataset.examples]
        self._outputs = Outputs()
        self._is_complete = fit.outcome.is_complete
        self.fit = fit
        self.programs = [term.expr for term in fit.programs]
        self.values: Iterable[Any] | None = None
        self.objection: str | None = None
        self.confidence: float | None = None

    def fill(self, checks: Checks | None) -> list[Doubt] | None:
        """Works out the values, and returns the doubts."""
        rows = self._dataset.inputs
        if checks is None:
            run = self._language.evaluator(self.programs[0])
            self.values = outputs_for(run, rows, self._budget)
            return None
        checker, evidence = checks.checker, checks.evidence
        try:
            self._adopt(self.fit, checker)
            wider = self._evidence_from_misfits(evidence)
            if wider and (better := self._search_again(checks, wider)):
                evidence = wider
                self._adopt(better, checker)
        finally:
            # The program is chosen by now. What follows only looks for reasons to doubt it.
            support = self.fit.support(self._language, self._dataset.examples)
            self.objection = checker.objection(support)
        if not (rows and rows.is_checked):
            return None
        with self._budget.paused():
            survey = Survey(
                support, checker.traits(support.program.expr), self._outputs, self._budget
            )
            survey.compare(self._alternatives(self.fit))
            checker.inspect(survey)
        hazards = checker.hazards(survey)
        # Before it says that all is well, it looks for alternatives on a row of every kind.
        if is_sure(survey, hazards):
            wider = with_kinds(evidence, one_of_each_kind(hazards, survey, evidence.probes))
            if wider and (other := self._search_again(checks, wider)):
                with self._budget.paused():
                    survey.compare(self._alternatives(other))
                hazards = checker.hazards(survey)
        with self._budget.paused():
            doubts = self._doubts(checker, survey, hazards)
        # A search that was cut short may have missed an alternative.
        if self._is_complete and checker.is_calibrated:
            self.confidence = round(confidence(hazards), 4)
        return doubts or ([] if self._is_complete else None)

    def _adopt(self, fit: Fit, checker: RowChecker) -> None:
        rows = self._dataset.inputs
        with self._budget.paused():
            programs = [checker.finish(term.expr, self._shown, rows) for term in fit.programs]
            is_new = self.values is None or programs[0] != self.programs[0]
            self.fit, self.programs = fit, programs
            if not is_new:
                return
            self.values, self._outputs = None, Outputs()
            self._outputs = rows.run(self._language, programs[0], self._budget)
            self.values = map(self._outputs.__getitem__, rows)

    def _search_again(self, checks: Checks, evidence: Evidence) -> Fit | None:
        """Searches with more probes. Gives None unless that search finishes with a program."""
        if not self._is_complete:
            return None
        fit = checks.refit(evidence, self.fit.shown)
        self._is_complete = fit.outcome.is_complete
        return fit if self._is_complete and fit.programs else None

    def _evidence_from_misfits(self, evidence: Evidence) -> Evidence | None:
        language, known = self._language, {*self._shown, *evidence.probes}
        with self._budget.paused():
            failing = [row for row, value in self._outputs.items() if value is NO_OUTPUT]
            misfits = [row for row in failing if row not in known and not language.is_blank(row)]
            tried, saved = misfits[:: len(misfits) // _MISFITS_TRIED + 1], []
            # The rows that the likeliest other program fits tell most about which one is meant.
            for term, _ in islice(self.fit.others(), _OTHERS_TRIED) if tried else ():
                run, rows = language.evaluator(term.expr), in_time(tried, self._budget)
                if saved := [row for row in rows if run(row) is not NO_OUTPUT]:
                    break
            return with_misfits(evidence, misfits, saved, known.intersection(failing), language)

    def _alternatives(self, fit: Fit) -> list[Alternative]:
        """If `fit` prefers another program to the chosen one, that is the first of them."""
        found = chain([(fit.programs[0], 0.0)], fit.others())
        others = (Alternative(*each) for each in found if each[0].expr != self.fit.programs[0].expr)
        return list(islice(others, _OTHERS_TRIED))

    def _doubts(
        self, checker: RowChecker, survey: Survey, hazards: dict[Trait, float]
    ) -> list[Doubt]:
        questions, places = ask(checker, survey, hazards), defaultdict(list)
        rows = self._dataset.inputs if questions else []
        listed = {each for row, _, similar in questions for each in (row, *similar)}
        for place in compress(range(len(rows)), map(listed.__contains__, rows)):
            places[rows[place]].append(place)
        doubts = []
        for row, about, similar in questions:
            first, *others = (place for each in (row, *similar) for place in places[each])
            outputs = list(map(self._language.write, survey.other_outputs(row)))
            doubts.append(Doubt(first, checker.reason(about), outputs, sorted(others)))
        return doubts


def _why_stopped(cause: Spent | OutOfFuel, field: str, run: Run) -> str:
    if isinstance(cause, OutOfFuel):
        where = f"a row of {field}" if cause.row is None else f"{field}[{cause.row}]"
        return f"{where} takes more work than any row may: leave that row out"
    if cause.reason is Reason.MEMORY:
        return (
            f"what the rows of {field} give is too large for {run.settings.memory} MB: "
            "allow more memory, or give fewer rows"
        )
    return f"the rows of {field} take too long: allow a longer timeout, or give fewer rows"


def _shown(language: Language, row: Row, value: Any) -> Any:
    """Null for no output, and for an empty one from an empty row, which may have been null."""
    is_empty_for_empty = language.meets(NO_OUTPUT, value) and language.is_blank(row)
    return None if value is NO_OUTPUT or is_empty_for_empty else language.write(value)
