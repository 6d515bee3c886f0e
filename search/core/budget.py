"""Work, time and memory for one task, shared by everything that works on it."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum
from math import inf
from time import perf_counter
from typing import NoReturn

from synthmill.search.core.clock import Clock
from synthmill.search.parallel.team import Team

WORK_A_SECOND = 1_000_000  # A unit of work takes about a microsecond.
_WORK_A_CHECK = 30
_MEMORY_CHECK_SECONDS = 0.02
# The rest is for the interpreter, and for what a search allocates between two checks.
_SEARCH_SHARE_OF_MEMORY = 0.7
# Outputs are copied on their way into a result's line, and so is that line.
_OUTPUTS_SHARE_OF_MEMORY = 0.2


class Reason(Enum):
    """Why a search ended."""

    ENOUGH = "enough"  # It had as many programs, or expanded as many nodes, as were asked for.
    EXHAUSTED = "exhausted"  # No open node could improve on what it had.
    TIME = "time"
    MEMORY = "memory"
    WORK = "work"  # It has done as much counted work as it was allowed.
    STALLED = "stalled"  # It has nothing left to try, but has not tried every program.


class Spent(Exception):
    """Unwinds a search whose budget has run out."""

    def __init__(self, reason: Reason) -> None:
        self.reason = reason


class Budget(Clock):
    """With a limit on `work`, a search repeats exactly, unless time or memory runs out first."""

    def __init__(
        self, seconds: float, megabytes: float, characters: int = 0, work: float = inf
    ) -> None:
        """The task's line has so many `characters`."""
        super().__init__(seconds, characters)
        self.is_counted = work < inf
        self.total_work = work if self.is_counted else seconds * WORK_A_SECOND
        self.work, self._last_work = 0.0, work
        self.bytes = megabytes * 2**20 * _SEARCH_SHARE_OF_MEMORY
        self.output_bytes = megabytes * 2**20 * _OUTPUTS_SHARE_OF_MEMORY
        self.cut_short: Reason | None = None  # Why it ended a search, if it has.
        self._next_check = self._start + min(_MEMORY_CHECK_SECONDS, seconds)
        self.memory_used = 0  # In bytes, at the last check. A search that must repeat sees none.
        self.nodes, self.last_node = 0, inf
        self.candidates = self.policy_calls = 0
        self.workers, self.team = 1, Team()

    def spend(self, work: float = _WORK_A_CHECK) -> None:
        """Counts work, and raises Spent if the search must end. Cheap enough for inner loops."""
        self.work += work
        if self.work > self._last_work:
            self.end(Reason.WORK)
        if perf_counter() >= self._next_check:
            if self.seconds_left <= 0:
                self.end(Reason.TIME)
            if (growth := self._memory_growth()) > self.bytes:
                self.end(Reason.MEMORY)
            self.memory_used = 0 if self.is_counted else growth
            self._next_check = min(perf_counter() + _MEMORY_CHECK_SECONDS, self._deadline)
            self.team.poll()

    check = spend  # For a loop that has no measure of its work. Each call counts the same.

    def end(self, reason: Reason) -> NoReturn:
        if reason is not Reason.WORK or not self.cut_short:  # What was measured must not be hidden.
            self.cut_short = reason
        raise Spent(reason)

    @property
    def work_left(self) -> float:
        """Without a limit on work, it is what the time that is left would allow."""
        seconds = self.seconds_left
        is_counted = self.is_counted and seconds > 0
        return self.total_work - self.work if is_counted else seconds * WORK_A_SECOND

    @property
    def share_used(self) -> float:
        return 1 - self.work_left / self.total_work if self.total_work < inf else 0

    @contextmanager
    def limited(self, nodes: float = inf, work: float = inf) -> Iterator[None]:
        """Within this block, searches end after so many more nodes, or so much more work."""
        outer = self.last_node, self._last_work
        self.last_node, self._last_work = self.nodes + nodes, min(self.work + work, outer[1])
        try:
            yield
        finally:
            self.last_node, self._last_work = outer
            if self.cut_short is Reason.WORK and self.work <= self._last_work:
                self.cut_short = None
