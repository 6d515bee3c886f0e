"""The one way from a task to its result."""

from dataclasses import replace
from time import perf_counter
from typing import Any

from synthmill.search.budget import Budget, Reason
from synthmill.search.conflicts import Conflict, find_conflict, find_typo
from synthmill.search.expression import NO_OUTPUT, Row
from synthmill.search.filling import Filled, fill_column
from synthmill.search.fitting import Fitter, Outcome, Parts
from synthmill.search.language import Language
from synthmill.search.program import Program
from synthmill.search.ranker import Ranker
from synthmill.search.result import Answer, Result, Stats, Tests
from synthmill.search.sampling import Evidence, gather_evidence
from synthmill.search.table import Table, read_table
from synthmill.search.task import Settings, Task


def solve(task: Task, settings: Settings, parts: Parts, spent: float = 0) -> Result:
    """Raises InvalidTask if the rows don't suit the language. `spent` seconds are gone already."""
    start = perf_counter() - spent
    budget = Budget(settings.timeout - spent, settings.memory)
    language, task = parts.language.take_on(task)
    try:
        fitter = Fitter(settings, replace(parts, language=language), budget)
        result = _solve(read_table(task, language), fitter)
    finally:
        language.forget()
    if task.tests is not None and result.status != "solved":
        result.tests = Tests(0, len(task.tests))
    result.domain = parts.language.name
    seconds = round(perf_counter() - start, 6)
    result.stats = Stats(
        seconds, budget.nodes, budget.candidates, budget.policy_calls, budget.workers
    )
    return result


def _solve(table: Table, fitter: Fitter) -> Result:
    if conflict := find_conflict(table.examples):
        return _conflicting(conflict, fitter.parts.language)
    evidence = _evidence(table, fitter)
    outcome = fitter.fit(table.examples, evidence)
    if conflict := find_typo(table.examples, evidence, outcome, fitter):
        return _conflicting(conflict, fitter.parts.language)
    if not outcome.programs:
        return _no_program(outcome, table, fitter)
    return _report(fill_column(outcome, table, evidence, fitter), table, fitter.parts.language)


def _evidence(table: Table, fitter: Fitter) -> Evidence:
    """Other rows only serve to tell programs apart, by more than their cost."""
    language, ranker = fitter.parts.language, fitter.parts.ranker
    if fitter.settings.top_k == 1 and type(ranker) is Ranker and not language.doubter:
        return Evidence((), (), ())
    return gather_evidence(table.examples, table.inputs, language)


def _report(filled: Filled, table: Table, language: Language) -> Result:
    outcome = filled.outcome
    programs = [Program(language, table.columns, body) for body in filled.programs]
    result = Result(
        status="solved",
        programs=[Answer(repr(program), program.cost, program.to_json()) for program in programs],
        optimal=outcome.optimal,
        outputs=[_shown(language, *pair) for pair in zip(table.inputs, filled.values, strict=True)],
        doubtful=filled.doubts,
        stats=Stats(),
    )
    if table.tests:
        run = programs[0].run
        passed = sum(language.meets(run(test.inputs), test.output) for test in table.tests)
        result.tests = Tests(passed, len(table.tests))
    return result


def _shown(language: Language, row: Row, value: Any) -> Any:
    """Null for no output, and for an empty one from an empty row, which may have been null."""
    is_empty_for_empty = language.meets(NO_OUTPUT, value) and language.is_blank(row)
    return None if value is NO_OUTPUT or is_empty_for_empty else language.write(value)


def _conflicting(conflict: Conflict, language: Language) -> Result:
    suspects, implied, message = conflict
    implied = [None if value is None else language.write(value) for value in implied]
    return Result(
        status="conflict", message=message, suspects=suspects, implied=implied, stats=Stats()
    )


def _no_program(outcome: Outcome, table: Table, fitter: Fitter) -> Result:
    language, settings = fitter.parts.language, fitter.settings
    if outcome.reason is Reason.EXHAUSTED:
        indexes = sorted(outcome.searched)
        cause = language.explain(
            [(table.examples[i].inputs, table.examples[i].output) for i in indexes]
        )
        message = f"no {language.name} program fits examples{indexes}: " + (
            cause or "check them for a typo, and the language's reference for what it can do"
        )
        return Result(status="unsolvable", message=message, stats=Stats())
    if outcome.reason is Reason.TIME:
        message = f"no program was found in {settings.timeout:g} s: allow a longer timeout"
    elif outcome.reason is Reason.STALLED:
        message = (
            "the search ran out of terms to try, though a program with other constants or deeper "
            "calls may fit: add the constants or operators that it needs"
        )
    else:
        message = f"no program was found in {settings.memory} MB: allow more memory"
    return Result(status="timeout", message=f"{message}, or check the examples", stats=Stats())
