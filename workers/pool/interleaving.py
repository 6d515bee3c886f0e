"""Runs several tasks in one thread, so that one that waits for an answer gives way to another.

Each task in flight has a greenlet. Only one runs at a time, and it stops only in `give_way`, so
searches need no locks. Tasks that never wait run one after another, on a single greenlet.
"""

from collections import deque
from collections.abc import Callable
from time import perf_counter
from typing import Any, Generic, Protocol, TypeVar

from greenlet import getcurrent, greenlet

from synthmill.search.core.clock import Clock

_Result = TypeVar("_Result")
_MOST_IN_FLIGHT = 32  # Enough to fill one bundle of requests while another is on its way.


class Pending(Protocol):
    """What a task waits for."""

    @property
    def is_ready(self) -> bool: ...

    def wait(self) -> object: ...


class _Coroutine(greenlet):  # type: ignore[misc]
    """It runs tasks in turn, and holds the stack of one that is parked."""

    owner: "Interleaving[Any]"
    task: int | None = None


class Interleaving(Generic[_Result]):
    def __init__(self, run: Callable[[int], _Result], tasks: int, seconds: float) -> None:
        """Tasks are numbered from 0. After so many seconds, no further one is started."""
        self._run, self._tasks, self._last_start = run, tasks, perf_counter() + seconds
        self._started = 0
        self._parked: deque[tuple[_Coroutine, Pending]] = deque()
        self.awaited: int | None = None  # The task whose answer the process is idle for.
        self.in_flight: set[int] = set()
        self.results: dict[int, _Result] = {}

    def run(self) -> None:
        """Returns once every task that was started has finished or was abandoned."""
        while self._parked or self._may_start():
            if self._parked and self._parked[0][0].task not in self.in_flight:
                coroutine, _ = self._parked.popleft()
                coroutine.task = None
                coroutine.throw()
                continue
            if self._parked and (self._parked[0][1].is_ready or not self._may_start()):
                coroutine, pending = self._parked.popleft()
                self.awaited = coroutine.task
                pending.wait()
                self.awaited = None
            else:
                coroutine = _Coroutine(self._run_tasks)
                coroutine.owner = self
            if pending := coroutine.switch():
                self._parked.append((coroutine, pending))

    @property
    def running(self) -> int | None:
        """The task that runs, or is about to. Only while there is one may a signal handler act."""
        current = getcurrent()
        return current.task if isinstance(current, _Coroutine) else self.awaited

    @property
    def has_parked(self) -> bool:
        return bool(self._parked)

    @property
    def has_other_work(self) -> bool:
        return self.has_parked or self._may_start()

    def stop_starting(self) -> None:
        self._tasks = self._started

    def abandon_parked(self) -> None:
        """They never go on. Each is unwound when its turn comes."""
        self.in_flight &= {self.running}

    def _may_start(self) -> bool:
        is_early = not self._started or perf_counter() < self._last_start
        return is_early and self._started < self._tasks and len(self.in_flight) < _MOST_IN_FLIGHT

    def _run_tasks(self) -> None:
        current = getcurrent()
        while self._may_start():
            task, self._started = self._started, self._started + 1
            self.in_flight.add(task)
            current.task = task
            result = self._run(task)
            current.task = None
            self.results[task] = result
            self.in_flight.remove(task)


def give_way(pending: Pending, clock: Clock) -> None:
    """Parks the calling task, with its clock stopped, if there are others to run meanwhile."""
    current = getcurrent()
    if isinstance(current, _Coroutine) and current.owner.has_other_work and not pending.is_ready:
        with clock.parked():
            current.parent.switch(pending)
