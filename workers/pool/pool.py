"""Solves task lines on several processes.

A task that crashes or hangs its process costs that task alone: the lines of the lost chunk run
again one at a time, and only one that fails by itself is given up.
"""

from collections import deque
from collections.abc import Callable
from multiprocessing.connection import wait
from time import monotonic

from synthmill.search.pipeline.finished import Finished
from synthmill.workers.pool.messages import Config, Deadline, ModelEvent, Report, SearchStatus
from synthmill.workers.pool.process import Line, SearchProcess, Source

_MOST_LINES_A_CHUNK = 512
_MOST_CHARACTERS_A_CHUNK = 100_000
_CRASHES_ALLOWED = 3
_HUNG = "its process hung and was stopped: please report this task as a bug"
_CRASHED = "its process kept dying: if the machine is short of memory, run fewer at once"

Done = list[tuple[Line, Finished]]


class Pool:
    def __init__(
        self,
        size: int,
        config: Config | None = None,
        on_status: Callable[[SearchStatus], None] = lambda status: None,
        on_model_events: Callable[[list[ModelEvent]], None] = lambda events: None,
    ) -> None:
        self.size = size
        self.waiting: deque[Line] = deque()
        self._config = config
        self._on_status, self._on_model_events = on_status, on_model_events
        self._processes: list[SearchProcess] = []

    @property
    def idle(self) -> int:
        return self.size - sum(process.is_busy for process in self._processes)

    @property
    def running(self) -> list[Source]:
        """The source of each busy process's lines."""
        return [process.source for process in self._processes if process.source]

    def start(self) -> None:
        """Starts all processes now. Otherwise each starts when there is work for it."""
        while len(self._processes) < self.size:
            self._processes.append(SearchProcess(self._config))

    def hand_out(self) -> None:
        """Gives a chunk of waiting lines to each idle process."""
        while self.waiting and self.idle:
            process = self._idle_process()
            # Near the end, chunks shrink so that every process has something to do.
            most = min(process.chunk_size, len(self.waiting) // self.size)
            chunk = [first := self.waiting.popleft()]
            size = len(first.text)
            while len(chunk) < most and size < _MOST_CHARACTERS_A_CHUNK:
                line = self.waiting[0]
                if first.runs_alone or line.runs_alone or line.source is not first.source:
                    break
                chunk.append(self.waiting.popleft())
                size += len(line.text)
            process.give(chunk)

    def help(self, search: str, most: int) -> int:
        """Sends up to `most` idle processes to a shared search, and returns how many went."""
        helpers = min(most, self.idle)
        for _ in range(helpers):
            self._idle_process().help(search)
        return helpers

    def collect(self, timeout: float, *also: int) -> Done:
        """Waits for a message, or for a descriptor in `also`, and returns the finished lines.

        It also replaces any process that has crashed or hung.
        """
        ready = wait([*(process.connection for process in self._processes), *also], timeout)
        done: Done = []
        for process in self._processes.copy():
            if process.connection in ready:
                done += self._receive(process)
            elif process.is_busy and monotonic() > process.deadline:
                done += [] if process.connection.poll() else self._replace(process, hung=True)
        return done

    def withdraw(self, unwanted: Callable[[Line], bool]) -> list[Line]:
        """Removes and returns the waiting lines that match.

        Each line is tested only once, since the predicate may depend on the time.
        """
        withdrawn: list[Line] = []
        for _ in range(len(self.waiting)):
            line = self.waiting.popleft()
            (withdrawn if unwanted(line) else self.waiting).append(line)
        return withdrawn

    def drop(self, source: Source) -> None:
        """Discards a source's waiting lines, and kills the processes that are running any."""
        self.withdraw(lambda line: line.source is source)
        for process in self._processes.copy():
            if process.source is source:
                self._stop(process)

    def close(self) -> None:
        for process in self._processes.copy():
            self._stop(process)

    def _idle_process(self) -> SearchProcess:
        if all(process.is_busy for process in self._processes):
            self._processes.append(SearchProcess(self._config))
        return next(process for process in self._processes if not process.is_busy)

    def _receive(self, process: SearchProcess) -> Done:
        try:
            message = process.connection.recv()
        except (EOFError, OSError):
            return self._replace(process, hung=False)
        match message:
            case list():
                self._on_model_events(message)
            case Deadline():
                process.deadline = monotonic() + message.seconds
            case SearchStatus():
                process.search = None if message.is_over else message.search
                process.deadline += message.extension
                self._on_status(message)
            case Report():
                if process.source and process.source.past is not None:
                    self._stop(process)  # Learning that met a limit is still running there.
                return self._settle(process, message)
        return []

    def _settle(self, process: SearchProcess, report: Report) -> Done:
        lines = process.chunk
        done = [(lines.pop(place), result) for place, result in report.results.items()]
        process.chunk = {place: lines.pop(place) for place in sorted(report.kept)}
        for line in reversed(lines.values()):
            line.was_abandoned |= process.has_reported
            self.waiting.appendleft(line)
        earlier = process.chunk_size if process.has_reported else 0
        process.chunk_size = min(earlier + 2 * len(done), _MOST_LINES_A_CHUNK)
        process.is_busy, process.has_reported = bool(report.kept), True
        return done

    def _replace(self, process: SearchProcess, hung: bool) -> Done:
        """Stops a dead or hung process. Each of its lines is retried alone, or is given up."""
        self._stop(process)
        done: Done = []
        for line in reversed(process.chunk.values()):
            line.last_crash = monotonic()
            line.crashes += len(process.chunk) == 1
            seconds = monotonic() - process.started
            if hung and line.crashes:
                done.append((line, line.give_up("timeout", _HUNG, seconds)))
            elif line.crashes >= _CRASHES_ALLOWED:
                done.append((line, line.give_up("failed", _CRASHED, seconds)))
            else:
                self.waiting.appendleft(line)
        return done

    def _stop(self, process: SearchProcess) -> None:
        process.stop()
        self._processes.remove(process)
        if process.search:
            self._on_status(SearchStatus(process.search, is_over=True))
