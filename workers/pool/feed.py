"""Feeds a stream of task lines to a pool, and gives the results back in order."""

from collections import deque
from collections.abc import Generator, Iterable
from contextlib import closing
from threading import Condition, Thread
from typing import TYPE_CHECKING

from synthmill.search.pipeline.defaults import Defaults
from synthmill.search.pipeline.finished import Finished
from synthmill.workers.pool.pool import Pool
from synthmill.workers.pool.process import Line, Source

if TYPE_CHECKING:
    from synthmill.models.library.files import Library

# How far reading may run ahead of the first unwritten result, in characters. It bounds memory,
# and lets the other workers go on for some seconds while one task is slow.
_WINDOW = 8_000_000
_OVERHEAD = 800  # What a line's result and bookkeeping add to it.
_POLL_SECONDS = 0.005
_TICK_SECONDS = 0.25


def solve_in_order(
    lines: Iterable[tuple[int, str]],
    defaults: Defaults,
    processes: int,
    library: "Library | None" = None,
) -> Generator[list[Finished], None, None]:
    """Solves numbered lines, and yields lists of consecutive results.

    It yields at regular intervals, even if the list is empty. Closing it ends the processes.
    """
    with closing(Pool(processes)) as pool:
        feed = _Feed(lines, Source(defaults, library), pool.waiting, least_ahead=processes)
        results: dict[int, Finished] = {}
        written = 0
        while not feed.is_finished:
            pool.hand_out()
            ready: list[Finished] = []
            while written + len(ready) in results:
                ready.append(results.pop(written + len(ready)))
            yield ready
            written += len(ready)
            feed.release(len(ready))
            if not ready:
                # If a process is idle, poll often, since the reader may bring it a line at any
                # moment.
                done = pool.collect(_POLL_SECONDS if pool.idle else _TICK_SECONDS)
                results.update((line.index, result) for line, result in done)


class _Feed:
    """Reads lines ahead on a thread, up to a limit, so that a slow pipe doesn't block the pool."""

    def __init__(
        self,
        lines: Iterable[tuple[int, str]],
        source: Source,
        waiting: deque[Line],
        least_ahead: int,
    ) -> None:
        self._source = source
        self._waiting = waiting
        self._least_ahead = least_ahead
        self._held: deque[int] = deque()  # The size of each line that has no written result.
        self._held_size = 0
        self._room = Condition()
        self._error: Exception | None = None
        self._reader = Thread(target=self._read, args=(lines,), daemon=True)
        self._reader.start()

    @property
    def is_finished(self) -> bool:
        """Whether every line has been read and released. Raises what the reading raised."""
        finished = not self._reader.is_alive() and not self._held
        if finished and self._error:
            raise self._error
        return finished

    def release(self, count: int) -> None:
        """Makes room for more lines, once the results of the first `count` have been written."""
        with self._room:
            for _ in range(count):
                self._held_size -= self._held.popleft()
            self._room.notify()

    def _read(self, lines: Iterable[tuple[int, str]]) -> None:
        try:
            for index, (number, text) in enumerate(lines):
                with self._room:
                    self._held.append(len(text) + _OVERHEAD)
                    self._held_size += len(text) + _OVERHEAD
                    self._waiting.append(Line(self._source, index, number, text))
                    while self._held_size > _WINDOW and len(self._held) > self._least_ahead:
                        self._room.wait()
        except Exception as error:
            self._error = error
