"""Which language a task gets if it names none."""

from contextlib import suppress
from time import perf_counter
from typing import Any

from msgspec.structs import replace

from synthmill.domains import BUILT_IN
from synthmill.domains.functional.judging import evidence
from synthmill.domains.functional.values import from_json
from synthmill.search.fitting import Parts
from synthmill.search.frontier import LocalFrontier
from synthmill.search.policy import Policy
from synthmill.search.result import Result
from synthmill.search.solve import solve
from synthmill.search.space import Problem, Space
from synthmill.search.task import InvalidTask, Settings, Task

_ON_QUOTES = ". If this is a text task, write every value as a string, with numbers in quotes"
_EXAMPLES_SEEN = 1000
_SHARE_OF_TIME = 0.1
_MOST_STATEMENTS = 3
_EXAMPLES_WEIGHED, _BITS_FOR_A_STATEMENT = 100, 10


def infer_domain(task: Task) -> str:
    if task.source is not None:
        return "sygus"
    if not task.examples:
        raise InvalidTask("a task must have examples: a list of objects with inputs and an output")
    # A first example of nulls alone is text, unless later ones show them to be empty trees.
    cells = (
        cell for each in task.examples[:_EXAMPLES_SEEN] for cell in (*each.inputs, each.output)
    )
    is_text = _fits("text", task) and not any(isinstance(cell, dict) for cell in cells)
    return "text" if is_text else "functional"


def advice(task: Task, settings: Settings) -> str:
    """For a task that gets no program, and may have been meant as text."""
    cells = [cell for each in task.examples[:5] for cell in (*each.inputs, each.output)]
    kinds = set(map(type, cells))
    is_flat = settings.domain == "functional" and not kinds & {list, dict}
    return _ON_QUOTES if is_flat and kinds & {str, float} else ""


def prelude(task: Task, settings: Settings) -> Settings | None:
    """On flat lists of integers, a short program of `intlists` is looked for first."""
    if settings.domain != "functional" or task.sketch is not None or not _fits("intlists", task):
        return None
    return Settings(
        domain="intlists",
        timeout=settings.timeout * _SHARE_OF_TIME,
        top_k=settings.top_k,
        policy="none",  # So short a search asks no network.
        memory=settings.memory,
    )


def solve_after(prelude: Settings, task: Task, settings: Settings, parts: Parts) -> Result:
    """The prelude's program stands if the examples speak for it, or if there is no other."""
    start, language = perf_counter(), BUILT_IN[str(prelude.domain)]
    short = None
    with suppress(InvalidTask):  # A later row may be nested, where the first is an empty list.
        result = solve(task, prelude, Parts(language, Policy(), language.ranker, _short_programs))
        short = result if result.status == "solved" else None
    if short and _is_convincing(short, task):
        return short
    if short:
        settings = replace(settings, timeout=2 * prelude.timeout)
    result = solve(task, settings, parts, spent=perf_counter() - start)
    if short and result.status != "solved":
        short.stats = result.stats
        return short
    return result


def _is_convincing(result: Result, task: Task) -> bool:
    """Few small examples fit some chain of statements by chance, where a constant is meant."""
    shown = task.examples[:_EXAMPLES_WEIGHED]
    examples = [(tuple(map(from_json, each.inputs)), from_json(each.output)) for each in shown]
    return evidence(examples) >= _BITS_FOR_A_STATEMENT * (result.programs[0].cost - 1)


def _short_programs(problem: Problem, _space: Space[Any]) -> LocalFrontier:
    frontier = LocalFrontier(problem)
    frontier.limit = _MOST_STATEMENTS + 1
    return frontier


def _fits(domain: str, task: Task) -> bool:
    first = task.examples[0]
    return all(map(BUILT_IN[domain].type_name, (*first.inputs, first.output)))
