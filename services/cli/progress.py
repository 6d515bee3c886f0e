"""Tells the user, on standard error, how a batch is going and how it went."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable
from time import perf_counter

from synthmill.search.pipeline.finished import Finished
from synthmill.services.files.messages import counted


class Progress:
    def __init__(self, count_tasks: Callable[[], int | None]) -> None:
        self._start = perf_counter()
        self._statuses: Counter[str] = Counter()
        self._passed = self._tests = 0
        self._bar = None
        if sys.stderr.isatty():
            from tqdm import tqdm  # tqdm takes longer to import than most tasks take to solve.

            self._bar = tqdm(total=count_tasks(), unit=" tasks", leave=False, miniters=0)

    def add(self, results: Iterable[Finished]) -> None:
        for result in results:
            self._statuses[result.status] += 1
            self._passed += result.passed
            self._tests += result.tests
        if self._bar is not None:
            self._bar.set_postfix_str(self._tally(), refresh=False)
            self._bar.update(self.count - self._bar.n)

    def clear(self) -> None:
        """Clears the bar, so that results can be written to the same terminal."""
        if self._bar is not None:
            self._bar.clear()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    @property
    def count(self) -> int:
        return self._statuses.total()

    def summary(self, is_timed: bool = True) -> str:
        text = counted(self.count, "task")
        if is_timed:
            text += f" in {perf_counter() - self._start:.1f} s"
        if self.count:
            text += f": {self._tally()}"
        if self._tests:
            text += f"; {self._passed:,} of {self._tests:,} tests passed"
        return text

    def _tally(self) -> str:
        return ", ".join(f"{count:,} {status}" for status, count in self._statuses.most_common())
