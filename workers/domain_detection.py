"""Which domain a task gets if it names none. A task on flat integer lists may try two."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from math import inf
from typing import Any

from msgspec.structs import replace

from synthmill.domains import DOMAINS
from synthmill.search.core.domain import NO_POLICY, Domain
from synthmill.search.core.frontier import LocalFrontier
from synthmill.search.core.result import Result
from synthmill.search.core.solver import Run
from synthmill.search.core.space import INFINITY, Problem, Space
from synthmill.search.core.task import Settings, Task
from synthmill.search.pipeline.settings import resolve
from synthmill.search.pipeline.solve import solve, stats_of
from synthmill.search.program.errors import InvalidTask
from synthmill.workers.runs import start_run

_ON_QUOTES = ". If this is a text task, name the domain text, or write its numbers in quotes"
# The share of a task's budget that each list language may use before the other. It is counted as
# work even if the budget is a timeout, so that a busy machine changes no answer.
_SHARE_OF_WORK = 0.1
_MOST_STATEMENTS = 3
_COST_OF_A_STATEMENT = 3  # In the functional language: a call and its argument.
_EXAMPLES_WEIGHED, _BITS_FOR_A_STATEMENT = 100, 10


def detect_domain(task: Task) -> str:
    """Only built-in domains are asked, since asking a plug-in would mean importing every one."""
    if name := next((name for name in DOMAINS.built_in if _suits(name, task)), None):
        return name
    if task.source is not None:
        raise InvalidTask("the source is no SyGuS problem: name the domain that can read it")
    raise InvalidTask("a task must have examples: a list of objects with inputs and an output")


def advice(task: Task, settings: Settings) -> str:
    """For a task that gets no program, and may have been meant as text."""
    cells = [cell for each in task.examples[:5] for cell in (*each.inputs, each.output)]
    kinds = set(map(type, cells))
    is_flat = settings.domain == "functional" and not kinds & {list, dict}
    return _ON_QUOTES if is_flat and kinds & {str, float} else ""


def first_try(task: Task, settings: Settings) -> Settings | None:
    """On flat lists of integers, a short program of `intlists` is looked for first."""
    if settings.domain != "functional" or task.sketch is not None or not _suits("intlists", task):
        return None
    return Settings(
        domain="intlists",
        timeout=settings.timeout,
        top_k=settings.top_k,
        policy=NO_POLICY,  # So short a search asks no network.
        accept=settings.accept,
        memory=settings.memory,
        max_work=settings.max_work,
        disable=settings.disable,
    )


def solve_after(
    first: Settings,
    task: Task,
    settings: Settings,
    characters: int,
    solve_shared: Callable[[Task, Domain, Run], Result],
) -> Result:
    """The first try's program stands, unless it may fit by chance and a simpler one turns up."""
    budget, short = Run.start(settings, characters).budget, None
    work = _SHARE_OF_WORK * budget.total_work

    def attempt(own: Settings, most_cost: int, most_work: float) -> Result:
        run = start_run(own, budget=budget, frontier=partial(_up_to, most_cost))
        budget.first_seconds = None
        with budget.limited(work=most_work):
            result = (solve if most_work < inf else solve_shared)(
                task, DOMAINS[str(own.domain)], run
            )
        result.stats = stats_of(budget, bool(result.programs))
        return result

    with suppress(InvalidTask):  # A later row may be nested, where the first is an empty list.
        short = attempt(resolve(first, DOMAINS[str(first.domain)]), _MOST_STATEMENTS, work)
    # The choice goes by programs and not by statuses, so that `accept` doesn't change it.
    if short is None or not short.programs:
        return attempt(settings, INFINITY - 1, inf)
    if _is_convincing(short, task):
        return short
    # A long functional program is likelier to fit by chance than a few statements are.
    most_cost = _COST_OF_A_STATEMENT * (short.programs[0].cost + 1)
    result = attempt(settings, most_cost, work)
    if result.programs and result.programs[0].cost <= most_cost:
        return result
    short.stats = replace(result.stats, first_seconds=short.stats.first_seconds)
    return short


def _is_convincing(result: Result, task: Task) -> bool:
    """Few small examples fit some chain of statements by chance, where a constant is meant."""
    # Only a list task imports its domain.
    from synthmill.domains.functional.operators.values import from_json
    from synthmill.domains.functional.ranking import evidence

    shown = task.examples[:_EXAMPLES_WEIGHED]
    examples = [(tuple(map(from_json, each.inputs)), from_json(each.output)) for each in shown]
    return evidence(examples) >= _BITS_FOR_A_STATEMENT * (result.programs[0].cost - 1)


def _up_to(cost: int, problem: Problem, _space: Space[Any]) -> LocalFrontier:
    frontier = LocalFrontier(problem)
    frontier.limit = cost + 1
    return frontier


def _suits(name: str, task: Task) -> bool:
    detect = DOMAINS[name].detect
    return bool(detect and detect(task))
