"""Counts work, so that the way a search divides its effort doesn't depend on a clock."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import inf
from typing import Any

from synthmill.search.core.budget import Budget
from synthmill.search.parallel.team import Member


class WorkCounter:
    """A unit of work is roughly a microsecond."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.work = 0.0
        self.bytes = 0.0  # About how many the search's banks hold.
        self.repeated = 0.0  # The part of the work that the search's owner does too.
        self._limit = inf
        self.join(Member())

    def join(self, member: Member[Any]) -> None:
        """From now on it counts for this member of a search, who may interrupt it."""
        self.member, member.work = member, lambda: self.work - self.repeated

    def spend(self, work: float) -> None:
        """Raises Spent if the task's budget has run out."""
        self.work += work
        self.budget.spend(work)
        while self.member.pending:
            self.member.pending.pop(0)()

    @property
    def team_work(self) -> float:
        """With that of the other processes in a shared search."""
        return self.work + self.member.others_work

    @contextmanager
    def limited(self, work: float) -> Iterator[None]:
        """Inside the block, `is_over` becomes true after this much more work."""
        outer, self._limit = self._limit, self.work + work
        yield
        self._limit = outer

    @property
    def is_over(self) -> bool:
        return self.work >= self._limit
