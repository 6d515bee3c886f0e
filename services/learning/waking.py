"""The searches of one round, and the two ways to run them on this machine."""

from collections.abc import Callable, Generator, Sequence
from typing import NamedTuple

from synthmill.models.library.files import Library
from synthmill.search.pipeline.defaults import Defaults
from synthmill.search.pipeline.finished import Finished
from synthmill.services.learning.progress import Progress
from synthmill.workers.pool.feed import solve_in_order
from synthmill.workers.runner import prepare
from synthmill.workers.runs import warm_up


class Wake(NamedTuple):
    """The searches that a round still needs."""

    lines: Sequence[tuple[int, str]]
    defaults: Defaults
    library: Library | None
    key: str  # It stays the same when a stopped round is resumed, with fewer lines.
    progress: Progress


Results = Generator[list[Finished], None, None]  # It is closed early if the run is stopped.
Waker = Callable[[Wake], Results]


def in_process(wake: Wake) -> Results:
    """Only this process has a language that is not installed as a plug-in."""
    for number, line in wake.lines:
        task = prepare(line, number, wake.defaults)
        warm_up(task.asked)
        yield [Finished.of(task.run(library=wake.library))]


def in_pool(processes: int, wake: Wake) -> Results:
    return solve_in_order(wake.lines, wake.defaults, processes, wake.library)
