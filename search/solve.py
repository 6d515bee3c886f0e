"""The one way from a task to its result."""

from time import perf_counter
from typing import Any

from synthmill.search.budget import Budget, Reason
from synthmill.search.conflicts import Conflict, find_conflict, find_typo
from synthmill.search.doubt import find_doubts
from synthmill.search.expression import NO_OUTPUT, Row
from synthmill.search.fitting import Fitter, Outcome, Parts
from synthmill.search.language import Language
from synthmill.search.program import Program
from synthmill.search.result import Answer, Doubt, Result, Stats, Tests
from synthmill.search.sampling import Evidence, gather_evidence, with_overlooked_rows
from synthmill.search.table import Table, read_table
from synthmill.search.task import Settings, Task


def solve(task: Task, settings: Settings, parts: Parts) -> Result:
    """Raises InvalidTask if the task's rows don't suit the language."""
    start = perf_counter()
    budget = Budget(settings.timeout, settings.memory)
    try:
        result = _solve(read_table(task, parts.language), Fitter(settings, parts, budget))
    finally:
        parts.language.forget()
    if task.tests is not None and result.status != "solved":
        result.tests = Tests(0, len(task.tests))
    result.domain = parts.language.name
    seconds = round(perf_counter() - start, 6)
    result.stats = Stats(
        seconds, budget.nodes, budget.candidates, parts.policy.calls, budget.workers
    )
    return result


def _solve(table: Table, fitter: Fitter) -> Result:
    if conflict := find_conflict(table.examples):
        return _conflicting(conflict)
    evidence = gather_evidence(table.examples, table.inputs, fitter.parts.language)
    outcome = fitter.fit(table.examples, evidence)
    if conflict := find_typo(table.examples, evidence, outcome, fitter):
        return _conflicting(conflict)
    if not outcome.programs:
        return _no_program(outcome, table, fitter)
    result, wider = _report(outcome, table, fitter, evidence)
    if wider:
        second = fitter.fit(table.examples, wider, outcome.searched)
        if second.programs and second.is_complete:
            result, _ = _report(second, table, fitter, wider)
    return result


def _report(
    outcome: Outcome, table: Table, fitter: Fitter, evidence: Evidence
) -> tuple[Result, Evidence | None]:
    """The result, and more evidence if the whole column shows that the probes missed something."""
    language, shown = fitter.parts.language, [example.inputs for example in table.examples]
    bodies = [language.finish(term.expr, shown, table.inputs) for term in outcome.programs]
    programs = [Program(language, table.columns, body) for body in bodies]
    run, wider = programs[0].run, None
    doubts: list[Doubt] | None = None
    if language.margin is None or not table.inputs:
        values = list(map(run, table.inputs))
    else:
        outputs = {row: run(row) for row in dict.fromkeys(table.inputs)}
        values = [outputs[row] for row in table.inputs]
        best = outcome.programs[0]
        doubts = find_doubts(language, best, outcome.rivals, table.examples, table.inputs, outputs)
        wider = with_overlooked_rows(evidence, outputs, shown, bool(doubts), language)
    result = Result(
        status="solved",
        programs=[Answer(repr(program), program.cost, program.to_json()) for program in programs],
        optimal=outcome.optimal,
        outputs=[_shown(language, *pair) for pair in zip(table.inputs, values, strict=True)],
        # A search that was cut short may have missed the rivals, so it can't say that all is well.
        doubtful=doubts if doubts or outcome.is_complete else None,
        stats=Stats(),
    )
    if table.tests:
        passed = sum(language.meets(run(test.inputs), test.output) for test in table.tests)
        result.tests = Tests(passed, len(table.tests))
    return result, wider


def _shown(language: Language, row: Row, value: Any) -> Any:
    """Null for no output, and for an empty one from an empty row, which may have been null."""
    is_empty_for_empty = language.meets(NO_OUTPUT, value) and language.is_blank(row)
    return None if value is NO_OUTPUT or is_empty_for_empty else value


def _conflicting(conflict: Conflict) -> Result:
    suspects, implied, message = conflict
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
    else:
        message = f"no program was found in {settings.memory} MB: allow more memory"
    return Result(status="timeout", message=f"{message}, or check the examples", stats=Stats())
