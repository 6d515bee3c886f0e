"""Reads the tasks that a library is to be learned from."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from hashlib import blake2b

import msgspec
from msgspec.structs import replace

from synthmill.models.library.learning import CannotLearn, Frontier, check_domain, load_frontier
from synthmill.search.core.task import Task
from synthmill.search.pipeline.defaults import Defaults
from synthmill.search.program.errors import InvalidTask
from synthmill.services.files.messages import counted
from synthmill.workers.runner import prepare

_MOST_NOTICES = 10


@dataclass
class Entry:
    number: int  # Its line in the file.
    id: str  # As the user knows it.
    task: Task  # As it is searched. Its id is its digest, which its results then have too.
    timeout: float
    frontier: Frontier

    def line(self, max_work: int | None, disable: tuple[str, ...] = ()) -> tuple[int, str]:
        task = replace(self.task, disable=(*(self.task.disable or ()), *disable) or None)
        if max_work:  # Without a timeout of its own, a work budget would bring a longer one.
            task = replace(task, max_work=max_work, timeout=self.timeout)
        return self.number, msgspec.json.encode(task).decode()


def digest(content: object) -> str:
    return blake2b(msgspec.json.encode(content, order="sorted"), digest_size=12).hexdigest()


def read_tasks(
    lines: Iterable[tuple[int, str]], defaults: Defaults, notify: Callable[[str], None]
) -> dict[str, Entry]:
    """The valid tasks of one domain, by their digests. Raises CannotLearn if there are none."""
    prepared = [prepare(line, number, defaults) for number, line in lines]
    counts = Counter(str(each.asked.domain) for each in prepared if isinstance(each.task, Task))
    if len(counts) > 1 and not defaults.domain:
        tally = ", ".join(f"{count:,} {name}" for name, count in counts.most_common())
        raise CannotLearn(
            f"a library is for one domain, and the tasks are of several ({tally}): choose one "
            "with --domain, which also serves the tasks that name none"
        )
    if domain := defaults.domain or next(iter(counts), ""):
        check_domain(domain)
    entries: dict[str, Entry] = {}
    faults = []
    for each in prepared:
        try:
            if isinstance(each.task, InvalidTask):
                raise each.task
            if each.asked.domain != domain:
                raise InvalidTask(f"its domain is {each.asked.domain}, not {domain}")
            task = _for_learning(each.task, domain)
            entry = Entry(
                each.number, each.id, task, each.asked.timeout, load_frontier(domain, task)
            )
            entries.setdefault(str(task.id), entry)
        except InvalidTask as error:
            faults.append(f"line {each.number} is left out: {error}")
    notify_of(faults, notify)
    if not entries:
        raise CannotLearn("there is no valid task to learn from")
    return entries


def notify_of(faults: list[str], notify: Callable[[str], None]) -> None:
    for fault in faults[:_MOST_NOTICES]:
        notify(fault)
    if rest := faults[_MOST_NOTICES:]:
        notify(f"and {counted(len(rest), 'more line')} like these")


def _for_learning(task: Task, domain: str) -> Task:
    """Drops the fields under which a search would do without the library."""
    own = replace(task, id=None, domain=domain, policy=None, strategy=None)
    if own.stop == "optimal":
        own.stop = None
    if own.tests:  # They tell a coincidence better than the search's own doubts do.
        own.accept = True
    own.id = digest(own)
    return own
