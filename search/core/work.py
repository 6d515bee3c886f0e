"""Counts work, so that the way a search divides its effort doesn't depend on a clock."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import inf

from synthmill.search.core.budget import Budget


class WorkCounter:
    """A unit of work is roughly a microsecond."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.work = 0.0
        self.bytes = 0.0  # About how many the search's banks hold.
        self._limit = inf

    def spend(self, work: float) -> None:
        """Raises Spent if the task's budget has run out."""
        self.work += work
        self.budget.spend(work)

    @contextmanager
    def limited(self, work: float) -> Iterator[None]:
        """Inside the block, `is_over` becomes true after this much more work."""
        outer, self._limit = self._limit, self.work + work
        yield
        self._limit = outer

    @property
    def is_over(self) -> bool:
        return self.work >= self._limit
