"""The one way from a task to its result."""

from contextlib import closing
from dataclasses import dataclass, replace
from time import perf_counter

from synthmill.search.budget import Budget, Reason, Spent
from synthmill.search.conflicts import find_conflict
from synthmill.search.evaluate import evaluator
from synthmill.search.expression import NO_OUTPUT, Term
from synthmill.search.frontier import FrontierMaker, local_frontier
from synthmill.search.language import Language
from synthmill.search.policy import Policy
from synthmill.search.program import Program
from synthmill.search.ranker import Ranker, rank
from synthmill.search.result import Answer, Result, Stats, Tests
from synthmill.search.sampling import first_examples, pick_probes
from synthmill.search.space import Problem
from synthmill.search.strategy import STRATEGIES, search
from synthmill.search.table import Table, read_table
from synthmill.search.task import Settings, Task

_QUICK_TO_CHECK = 100  # Examples.


@dataclass(frozen=True)
class Parts:
    """What a search is put together from."""

    language: Language
    policy: Policy
    ranker: Ranker
    frontier: FrontierMaker = local_frontier
    disabled: frozenset[str] = frozenset()


@dataclass(frozen=True)
class _Outcome:
    programs: list[Term]
    reason: Reason
    optimal: bool
    searched: list[int]  # The examples that the last search had to fit.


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
    result.stats = Stats(
        seconds, budget.nodes, budget.candidates, parts.policy.calls, budget.workers
    )
    return result


def _fit_all_examples(table: Table, settings: Settings, parts: Parts, budget: Budget) -> _Outcome:
    """Search on a few examples, and add one that a program fails until none does."""
    language = parts.language
    probes, weights = pick_probes(table.examples, table.inputs, language)
    searched = first_examples(table.examples, language)
    proven: list[Term] = []  # What an earlier round found counts if the budget ends this one.
    while True:
        problem = Problem(
            inputs=tuple(table.examples[index].inputs for index in searched),
            outputs=tuple(table.examples[index].output for index in searched),
            budget=budget,
            probes=probes,
            weights=weights,
            keep=settings.top_k,
            disabled=parts.disabled,
        )
        pool, reason, lowest_bound = _search_once(problem, settings, parts)
        # The best come first. A cheapest one is checked too, since `optimal` rests on it.
        best = rank(problem, pool, parts.ranker)
        fitting, failed = _check([*best, *pool[:1]], table, language, budget)
        if failed in searched:
            raise AssertionError("the search gave a program that breaks one of its examples")
        if failed is None or reason not in (Reason.ENOUGH, Reason.EXHAUSTED):
            optimal = any(term.cost <= lowest_bound for term in fitting + proven)
            programs = [term for term in best if term in fitting] or proven
            return _Outcome(programs, reason, optimal, searched)
        searched.append(failed)
        proven = [term for term in best if term in fitting] or proven


def _search_once(
    problem: Problem, settings: Settings, parts: Parts
) -> tuple[list[Term], Reason, int]:
    """The programs found and their rivals, why it ended, and the least any program can cost."""
    language = parts.language
    # Probes only serve a search that must keep several programs apart.
    narrow = problem if problem.keep > 1 else replace(problem, probes=(), weights=())
    strategy, stop = STRATEGIES[settings.strategy], settings.stop or language.stop
    pool: list[Term] = []
    lowest_bound = 0
    try:
        space = language.space(narrow)
        with closing(parts.frontier(narrow, space)) as frontier:
            reason = search(space, frontier, strategy, parts.policy, problem.budget, stop)
        pool += [language.term(term.expr, problem.rows) for term in frontier.programs]
        lowest_bound = min([frontier.lowest_bound(), *(term.cost for term in pool)])
        for rival in language.rivals(problem, pool.copy(), parts.ranker) if pool else ():
            pool.append(language.term(rival, problem.rows))
    except Spent as spent:
        reason = spent.reason
    return pool, reason, lowest_bound


def _check(
    terms: list[Term], table: Table, language: Language, budget: Budget
) -> tuple[list[Term], int | None]:
    """The terms that fit all the examples, and the index of an example that another fails.

    It uses the plain evaluator, so that no fault in a kernel or an inverse reaches a user.
    """
    fitting: list[Term] = []
    failed = None
    for term in {term.expr: term for term in terms}.values():
        run = evaluator(term.expr, language.operators)
        examples = enumerate(table.examples)
        wrong = next((i for i, e in examples if not language.meets(run(e.inputs), e.output)), None)
        if wrong is None:
            fitting.append(term)
        elif failed is None:
            failed = wrong
        # Once time is up, a long check isn't worth it for a further program.
        if len(table.examples) > _QUICK_TO_CHECK and budget.seconds_left <= 0:
            break
    return fitting, failed


def _report(outcome: _Outcome, table: Table, settings: Settings, parts: Parts) -> Result:
    if not outcome.programs:
        return _no_program(outcome, settings, parts.language)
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
        passed = sum(parts.language.meets(run(test.inputs), test.output) for test in table.tests)
        result.tests = Tests(passed, len(table.tests))
    return result


def _no_program(outcome: _Outcome, settings: Settings, language: Language) -> Result:
    if outcome.reason is Reason.EXHAUSTED:
        examples = ", ".join(map(str, sorted(outcome.searched)))
        message = (
            f"no {language.name} program fits examples[{examples}]: check them for a typo, and "
            "the language's reference for what it can do"
        )
        return Result(status="unsolvable", message=message, stats=Stats())
    if outcome.reason is Reason.TIME:
        message = f"no program was found in {settings.timeout:g} s: allow a longer timeout"
    else:
        message = f"no program was found in {settings.memory} MB: allow more memory"
    return Result(status="timeout", message=f"{message}, or check the examples", stats=Stats())
