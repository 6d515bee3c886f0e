"""Learns a library from a finished job, in a search process and within its limits."""

import logging
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import msgspec

from synthmill.domains import DOMAINS
from synthmill.models.library import files
from synthmill.models.library.learning import (
    CannotLearn,
    Frontier,
    crashed_or_hung,
    load_frontier,
    sleep,
)
from synthmill.search.core.budget import Budget, Reason, Spent
from synthmill.search.core.result import Answer, Result, Stats, Status
from synthmill.search.core.task import Task
from synthmill.search.pipeline.defaults import Defaults
from synthmill.search.pipeline.finished import Finished, LibraryDocument, PastTask
from synthmill.search.pipeline.libraries import can_learn
from synthmill.search.program.errors import InvalidTask
from synthmill.workers.pool.messages import LearningTask
from synthmill.workers.runner import prepare

_SECONDS_BETWEEN_CHECKS = 0.05


class _Outcome(msgspec.Struct):
    """The part of a result that learning reads."""

    status: Status
    domain: str | None = None
    programs: list[Answer] = []
    stats: Stats = msgspec.field(default_factory=Stats)

    @property
    def was_searched(self) -> bool:
        return self.status != "invalid" and not crashed_or_hung(self.status, self.stats.work)


def learn(
    task: LearningTask, past: Sequence[PastTask], defaults: Defaults, earlier: files.Library | None
) -> Finished:
    """At a limit it returns while its thread goes on, so the process must be ended afterwards."""
    budget, document = Budget(defaults.max_timeout or defaults.timeout, defaults.memory), None
    status: Status
    try:
        future = ThreadPoolExecutor(1).submit(_learn, past, earlier, task.most_bytes)
        while not wait([future], _SECONDS_BETWEEN_CHECKS).done:
            budget.check()
        status, (document, message) = "solved", future.result()
    except Spent as spent:
        limit = (
            f"{budget.seconds:g} s" if spent.reason is Reason.TIME else f"{defaults.memory:,} MB"
        )
        status, message = "timeout", f"learning needs more than {limit}: learn from a smaller job"
    except InvalidTask as error:
        status, message = "invalid", str(error)
    except Exception as error:
        logging.getLogger(__name__).exception("learning raised an error")
        status = "failed"
        message = f"learning raised {type(error).__name__}: please report this bug"
    result = Result(
        id=task.id,
        status=status,
        message=message,
        outputs=document and [document.id],
        stats=Stats(round(budget.seconds_used, 6)),
    )
    return Finished.of(result)._replace(library=document)


def _learn(
    past: Sequence[PastTask], earlier: files.Library | None, most_bytes: int
) -> tuple[LibraryDocument, str]:
    if not past:
        raise CannotLearn("the job to learn from was deleted")
    outcomes = [msgspec.json.decode(each.result, type=_Outcome) for each in past]
    domain = earlier.domain if earlier else _most_solved_domain(outcomes)
    distinct: dict[bytes, Frontier] = {}  # A repeated task would seem to confirm its own functions.
    for each, outcome in zip(past, outcomes, strict=True):
        task = prepare(each.text.decode(errors="surrogateescape"), 0, Defaults(domain=domain)).task
        if outcome.domain == domain and outcome.was_searched and isinstance(task, Task):
            answers = outcome.programs if outcome.status == "solved" else []
            with suppress(InvalidTask):  # The language may have changed since the job ran.
                key = msgspec.json.encode([task.examples, task.source])
                known = distinct.get(key) or load_frontier(domain, task)
                distinct[key] = known.with_answers(answers)
    frontiers = list(distinct.values())
    document = files.as_document(sleep(frontiers, earlier))
    if len(document.body) > most_bytes:
        raise CannotLearn(
            f"the library has {len(document.body):,} bytes, and may have {most_bytes:,}"
        )
    solved = sum(bool(frontier.programs) for frontier in frontiers)
    return document, f"learned from {len(frontiers):,} {domain} tasks, {solved:,} of them solved"


def _most_solved_domain(outcomes: Sequence[_Outcome]) -> str:
    """A job may mix domains, and a library has one."""
    counts = Counter(str(each.domain) for each in outcomes if each.status == "solved")
    for name, _ in counts.most_common():
        if can_learn(DOMAINS[name]):
            return name
    raise CannotLearn("the job solved no task of functional, sygus or a language of your own")
