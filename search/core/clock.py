"""One task's clock: the time that it has used and has left, and the memory that it has taken."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import perf_counter, thread_time

_OUTAGE_SECONDS = 2
_SOLVING: ContextVar["Clock | None"] = ContextVar("solving", default=None)
# Called whenever `loading` stops a clock, for whoever would else take the search for hung.
ON_LOADING: list[Callable[[], object]] = []


def seconds_for_rows(characters: int) -> float:
    """How long past its timeout a task with a line of this length may run a program on its rows."""
    return 3 + characters / 20_000


class Clock:
    """The part of a `Budget` that is measured, and so differs from one run to the next.

    A search that steers by any of it doesn't repeat. It should ask the budget for its
    `share_used` or its `work_left`.
    """

    def __init__(self, seconds: float, characters: int) -> None:
        self.seconds, self._start, self._cpu_start = seconds, perf_counter(), thread_time()
        self._deadline = self._start + seconds
        self._next_check = self._start  # When the budget next compares its limits with these.
        self._most_extension = seconds + _OUTAGE_SECONDS
        self._most_pause = seconds_for_rows(characters)
        self._baseline_bytes: int | None = None
        self.cpu_seconds_elsewhere = 0.0  # What other processes have spent on the task.
        self.first_seconds: float | None = None  # When it had the first program that passed.
        self._found_at: list[float | None] = []  # For the search, and for each one inside it.

    @property
    def seconds_used(self) -> float:
        return perf_counter() - self._start

    @property
    def seconds_left(self) -> float:
        return self._deadline - perf_counter()

    @property
    def seconds_left_for_rows(self) -> float:
        return self._deadline + self._most_pause - perf_counter()

    @property
    def cpu_seconds(self) -> float:
        """It counts this thread alone, since the process may be a caller's and have others."""
        return thread_time() - self._cpu_start + self.cpu_seconds_elsewhere

    def extend(self, seconds: float) -> float:
        """Give back time that a fault took, up to a limit in all. Returns how much."""
        seconds = min(seconds, self._most_extension)
        self._most_extension -= seconds
        self._deadline += seconds
        return seconds

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Stops the clock, up to a limit, for work on a task's rows that is no search."""
        start = perf_counter()
        yield
        seconds = min(perf_counter() - start, self._most_pause)
        self._most_pause -= seconds
        self._deadline += seconds
        self._baseline_bytes = None

    @contextmanager
    def parked(self) -> Iterator[None]:
        """While other tasks run on this thread, the time and memory that they take are theirs."""
        start, cpu_start = perf_counter(), thread_time()
        growth = None if self._baseline_bytes is None else self._memory_growth()
        yield
        if growth is not None and self._baseline_bytes is not None:
            self._baseline_bytes += self._memory_growth() - growth
        self._cpu_start += thread_time() - cpu_start
        seconds = perf_counter() - start
        self._start += seconds
        self._deadline += seconds
        self._next_check += seconds

    @contextmanager
    def solving(self) -> Iterator[None]:
        """Encloses one run of a solver, and the verification of its candidates."""
        self._found_at.append(None)
        outer = _SOLVING.set(self)
        try:
            yield
        finally:
            _SOLVING.reset(outer)
            self._found_at.pop()

    def note_candidate(self) -> None:
        """A solver that holds its candidates back, to improve on them, calls this for each."""
        if self._found_at and self._found_at[-1] is None:
            self._found_at[-1] = self.seconds_used

    def note_passed(self) -> None:
        """Only the outermost search counts, since one inside it finds a part of a program."""
        if self.first_seconds is None and len(self._found_at) == 1:
            self.first_seconds = self._found_at[0]

    def _memory_growth(self) -> int:
        """It measures growth and not size, since the process may be a caller's and hold more."""
        import psutil  # Most tasks end before the first check, and never pay for the import.

        resident: int = psutil.Process().memory_info().rss
        if self._baseline_bytes is None:
            self._baseline_bytes = resident
        return resident - self._baseline_bytes


@contextmanager
def loading() -> Iterator[None]:
    """Stops the running solver's clock, for work that a warm process would not have to do."""
    if (clock := _SOLVING.get()) is None:
        yield
        return
    for listener in ON_LOADING:
        listener()
    with clock.parked():
        yield
