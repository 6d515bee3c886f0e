"""DreamCoder's sleep (Ellis et al. 2021): from solved tasks to the next library."""

from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any, NamedTuple

import msgspec
from msgspec import structs

from synthmill.domains import DOMAINS
from synthmill.models.library import recognition, weights
from synthmill.models.library.checks import operator_calls, within_limits
from synthmill.models.library.files import Library
from synthmill.search.core.result import Answer, Status
from synthmill.search.core.task import Task
from synthmill.search.enumeration.language import Enumerated, adopt
from synthmill.search.library.compression import compress
from synthmill.search.pipeline.examples import ExampleInstance
from synthmill.search.pipeline.libraries import can_learn
from synthmill.search.program.errors import InvalidTask
from synthmill.search.program.expression import Expr

MOST_PROGRAMS = 5  # For each task, as in DreamCoder's beams.


class CannotLearn(InvalidTask):
    """No library can be learned from these tasks. The message says why."""


class Frontier(NamedTuple):
    """A task and its programs, the cheapest first. An unsolved task has none."""

    instance: ExampleInstance
    programs: tuple[Expr, ...] = ()

    @property
    def language(self) -> Enumerated:
        assert isinstance(self.instance.language, Enumerated)
        return self.instance.language

    def with_answers(self, answers: Iterable[Answer]) -> "Frontier":
        """Adds those that fit the task's examples and tests, in the language as it is now."""
        programs, dataset = [*self.programs], self.instance.dataset
        rows = [*dataset.examples, *dataset.tests]
        for answer in answers:
            with suppress(ValueError, msgspec.ValidationError):
                body = adopt(self.language, msgspec.convert(answer.program.get("body"), Expr))
                self.language.check_types(body, [column.type for column in dataset.columns])
                values = self.language.term(body, (row.inputs for row in rows)).values
                if all(map(self.language.meets, values, (row.output for row in rows))):
                    programs.append(body)
        cheapest = sorted(dict.fromkeys(programs), key=self.language.cost)
        return self._replace(programs=tuple(cheapest[:MOST_PROGRAMS]))


def check_domain(name: str) -> None:
    """Raises CannotLearn unless a library can serve the domain. It imports a plug-in."""
    if not can_learn(DOMAINS[name]):
        raise CannotLearn(
            f"{name} tasks can use no library: only functional, sygus and your own languages can"
        )


def crashed_or_hung(status: Status, work: int) -> bool:
    """Dreams run in the process that learns, so they must avoid the inputs of such a search."""
    return status in ("failed", "timeout") and not work


def load_frontier(domain: str, task: Task, answers: Iterable[Answer] = ()) -> Frontier:
    """`answers` are the `programs` of the task's solved results. Raises InvalidTask."""
    check_domain(domain)
    loaded: Any
    with closing(DOMAINS[domain].load(structs.replace(task, sketch=None))) as loaded:
        instance = getattr(loaded, "plain", loaded)  # A logical specification may have no examples.
    return Frontier(replace(instance)).with_answers(answers)


def sleep(
    frontiers: Sequence[Frontier],
    earlier: Library | None = None,
    *,
    functions: bool = True,
    network: bool = True,
    seed: int = 0,
) -> Library:
    """The tasks are of one domain, and the unsolved ones lend their inputs to the dreams.

    Of the `earlier` library, it keeps the functions that still pay. Raises CannotLearn.
    """
    solved = [each for each in frontiers if each.programs]
    if not solved:
        raise CannotLearn("no task is solved, so there is nothing to learn from")
    language = solved[0].language.joined([each.language for each in solved])
    if earlier:
        earlier.check(language)
    programs, known = [each.programs for each in solved], earlier.functions if earlier else ()
    found = within_limits(compress(language, programs, known, seed=seed)) if functions else []
    fitted = weights.fit(language, programs, found)
    used = sorted({call.operator for call in operator_calls(found)})
    return Library(
        domain=language.name,
        operators={name: type for name in used if (type := language.declaration(name))},
        functions=tuple(found),
        weights=fitted,
        network=recognition.train(frontiers, found, fitted, seed=seed) if network else None,
    )
