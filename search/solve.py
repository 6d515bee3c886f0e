"""The one way from a task to its result."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from time import perf_counter

from synthmill.search.budget import Budget, Reason, Spent
from synthmill.search.conflicts import find_conflict
from synthmill.search.evaluate import evaluator
from synthmill.search.expression import NO_OUTPUT, Expr, Term
from synthmill.search.frontier import Frontier, LocalFrontier
from synthmill.search.language import Language
from synthmill.search.policy import Policy
from synthmill.search.program import Program
from synthmill.search.ranker import Ranker, rank
from synthmill.search.result import Answer, Result, Stats, Tests
from synthmill.search.sampling import first_examples, pick_probes
from synthmill.search.space import Problem
from synthmill.search.strategy import STRATEGIES, search
from synthmill.search.table import Table, read_table
from synthmill.search.task import Example, Settings, Task


@dataclass(frozen=True)
class Parts:
    """What a search is put together from."""

    language: Language
    policy: Policy
    ranker: Ranker
    frontier: Callable[[Problem], Frontier] = LocalFrontier
    disabled: frozenset[str] = frozenset()


@dataclass(frozen=True)
class _Outcome:
    programs: list[Term]
    reason: Reason
    optimal: bool


def solve(task: Task, settings: Settings, parts: Parts) -> Result:
    """Raises InvalidTask if the task's rows don't suit the language."""
    start = perf_counter()
    budget = Budget(settings.timeout, settings.memory)
    table = read_table(task, parts.language)
    if conflict := find_conflict(table.examples):
        suspects, message = conflict
        result = Result(status="conflict", message=message, suspects=suspects, stats=Stats())
    else:
        result = _report(_fit_all_examples(table, settings, parts, budget), table, settings, parts)
    if task.tests is not None and result.status != "solved":
        result.tests = Tests(0, len(task.tests))
    result.domain = parts.language.name
    seconds = round(perf_counter() - start, 6)
    result.stats = Stats(seconds, budget.nodes, budget.candidates, parts.policy.calls)
    return result


def _fit_all_examples(table: Table, settings: Settings, parts: Parts, budget: Budget) -> _Outcome:
    """Search on a few examples, and add one that a program fails until none does."""
    language = parts.language
    probes, weights = pick_probes(table.examples, table.inputs, language)
    searched = first_examples(table.examples, language)
    proven: list[Term] = []
    while True:
        problem = Problem(
            inputs=tuple(example.inputs for example in searched),
            outputs=tuple(example.output for example in searched),
            budget=budget,
            probes=probes,
            weights=weights,
            keep=settings.top_k,
            disabled=parts.disabled,
        )
        pool, reason, lowest_bound = _search_once(problem, settings, parts)
        failures = {term.expr: _first_failure(term.expr, table, language) for term in pool}
        failed = [example for example in failures.values() if example is not None]
        proven += [term for term in pool if failures[term.expr] is None]
        if any(example in searched for example in failed):
            raise AssertionError("the search gave a program that breaks one of its examples")
        if failed and reason in (Reason.ENOUGH, Reason.EXHAUSTED):
            searched.append(failed[0])
            continue
        # Programs from earlier rounds still count if the budget ends this one early.
        pool = [language.term(term.expr, problem.rows) for term in proven]
        optimal = any(term.cost <= lowest_bound for term in pool)
        return _Outcome(rank(problem, pool, parts.ranker), reason, optimal)


def _search_once(
    problem: Problem, settings: Settings, parts: Parts
) -> tuple[list[Term], Reason, int]:
    """The programs found and their rivals, why it ended, and the least any program can cost."""
    language = parts.language
    # Probes only serve a search that must keep several programs apart.
    narrow = problem if problem.keep > 1 else replace(problem, probes=(), weights=())
    frontier = parts.frontier(narrow)
    strategy, stop = STRATEGIES[settings.strategy], settings.stop or language.stop
    pool: list[Term] = []
    lowest_bound = 0
    try:
        space = language.space(narrow)
        reason = search(space, frontier, strategy, parts.policy, problem.budget, stop)
        pool += [language.term(term.expr, problem.rows) for term in frontier.programs]
        lowest_bound = min([frontier.lowest_bound(), *(term.cost for term in pool)])
        rivals = language.rivals(problem, pool, parts.ranker) if pool else ()
        pool += [language.term(rival, problem.rows) for rival in rivals]
    except Spent as spent:
        reason = spent.reason
    return pool, reason, lowest_bound


def _first_failure(expr: Expr, table: Table, language: Language) -> Example | None:
    """Uses the plain evaluator, so that no fault in a kernel or an inverse reaches a user."""
    run = evaluator(expr, language.operators)
    return next((e for e in table.examples if run(e.inputs) != e.output), None)


def _report(outcome: _Outcome, table: Table, settings: Settings, parts: Parts) -> Result:
    if not outcome.programs:
        return _no_program(outcome.reason, settings, parts.language)
    programs = [Program(parts.language, table.columns, term.expr) for term in outcome.programs]
    run = programs[0].run
    result = Result(
        status="solved",
        programs=[
            Answer(repr(program), term.cost, program.to_json())
            for program, term in zip(programs, outcome.programs, strict=True)
        ],
        optimal=outcome.optimal,
        outputs=[None if output is NO_OUTPUT else output for output in map(run, table.inputs)],
        stats=Stats(),
    )
    if table.tests:
        passed = sum(run(test.inputs) == test.output for test in table.tests)
        result.tests = Tests(passed, len(table.tests))
    return result


def _no_program(reason: Reason, settings: Settings, language: Language) -> Result:
    if reason is Reason.EXHAUSTED:
        message = (
            f"no {language.name} program gives these outputs: check the examples for a typo, "
            "and the language's reference for what it can do"
        )
        return Result(status="unsolvable", message=message, stats=Stats())
    if reason is Reason.TIME:
        message = f"no program was found in {settings.timeout:g} s: allow a longer timeout"
    else:
        message = f"no program was found in {settings.memory} MB: allow more memory"
    return Result(status="timeout", message=f"{message}, or check the examples", stats=Stats())
