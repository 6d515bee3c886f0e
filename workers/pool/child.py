"""A search process. It solves the chunks of task lines that it gets, or helps with a search."""

import gc
import logging
import os
import signal
import sys
from contextlib import suppress
from functools import partial
from math import inf
from multiprocessing.connection import Connection
from threading import Thread
from time import perf_counter
from typing import TYPE_CHECKING

import msgspec

from synthmill.search.core.clock import ON_LOADING
from synthmill.search.core.task import Settings
from synthmill.search.pipeline.finished import Finished
from synthmill.workers.policies.model_clients import CALLS
from synthmill.workers.pool.flag import is_up
from synthmill.workers.pool.interleaving import Interleaving
from synthmill.workers.pool.messages import (
    Chunk,
    Config,
    Deadline,
    Help,
    LearningTask,
    Report,
    SearchStatus,
    grace_seconds,
)
from synthmill.workers.runner import Prepared, Workers, prepare
from synthmill.workers.runs import warm_up
from synthmill.workers.telemetry.logs import start_logging

if TYPE_CHECKING:
    from synthmill.models.library.files import Library

# After this long a process hands back the rest of its chunk, so that others can take it.
_SLICE_SECONDS = 0.05
# After this long it keeps only the task that is running, and hands back any that are parked. So
# slow tasks are spread over the processes, and only one in each grows large.
_INTERLEAVING_SECONDS = 0.5
_WARM_UP_SECONDS = 300


def main() -> None:
    # A service manager may signal every process. Only the parent reacts, by returning their tasks
    # to the queue.
    for stop in signal.SIGINT, signal.SIGTERM:
        signal.signal(stop, signal.SIG_IGN)
    Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        _Child(Connection(int(sys.argv[1]))).serve()


class _Child:
    def __init__(self, parent: Connection) -> None:
        self._parent = parent
        self._warm: set[tuple[str | None, ...]] = set()
        self._deadline = 0.0  # The parent won't take this process for hung before this time.
        self._needed = 0.0  # The most seconds that any task in flight may take.
        self._tasks: Interleaving[Finished] | None = None
        self._start = 0.0
        self._kept: set[int] | None = None  # The lines that the parent was last told of.
        self._sharing = None
        self._library: Library | None = None  # The last that it was sent.
        config: Config | None = parent.recv()
        self._is_of_worker = bool(config)
        self._most_result_bytes = config.most_result_bytes if config else inf
        if config:
            os.nice(config.niceness)
            start_logging(config.log_level)
        if config and config.redis_url:
            from synthmill.workers.sharing.searches import Sharing  # Redis is an extra.

            tasks_waiting = partial(self._are_tasks_waiting, config.tasks_waiting)
            self._sharing = Sharing(config.redis_url, config.memory, tasks_waiting, self._on_status)
        signal.signal(signal.SIGALRM, self._hand_back)
        ON_LOADING.append(self._allow_loading)

    def serve(self) -> None:
        # Searches allocate many small objects, so the garbage collector is made to run less often.
        gc.freeze()
        gc.set_threshold(20_000)
        while True:
            command: Chunk | Help = self._parent.recv()
            self._deadline = 0
            results = {}
            if isinstance(command, Chunk):
                self._library = command.library or self._library
                results = self._solve(command) if command.past is None else self._learn(command)
            elif self._sharing:
                self._sharing.help(command.search, self._load)
            if CALLS and self._is_of_worker:
                self._parent.send(list(CALLS))
            CALLS.clear()
            self._parent.send(Report(results))

    def _solve(self, chunk: Chunk) -> dict[int, Finished]:
        def run(place: int) -> Finished:
            number, line = chunk.lines[place]
            return self._run(prepare(line, number, chunk.defaults))

        self._tasks = tasks = Interleaving(run, len(chunk.lines), _SLICE_SECONDS)
        self._start, self._kept = perf_counter(), None
        if len(chunk.lines) > 1:
            signal.setitimer(signal.ITIMER_REAL, 2 * _SLICE_SECONDS, _SLICE_SECONDS)
        tasks.run()
        signal.setitimer(signal.ITIMER_REAL, 0)
        self._tasks = None
        return tasks.results

    def _learn(self, chunk: Chunk) -> dict[int, Finished]:
        defaults = chunk.defaults
        self._needed = defaults.max_timeout or defaults.timeout
        self._allow_loading()
        from synthmill.workers.pool.learning import learn  # Most processes never need it.

        task = msgspec.json.decode(chunk.lines[0][1], type=LearningTask)
        # If the job's library couldn't be read, the last one that was sent may be another owner's.
        is_own = self._library and self._library.version == defaults.library
        return {0: learn(task, chunk.past or (), defaults, self._library if is_own else None)}

    def _hand_back(self, *_: object) -> None:
        """On a timer signal, reports the finished results and returns the unstarted lines.

        A slow task thus holds up neither the results before it nor the lines after it.
        """
        if not (tasks := self._tasks) or tasks.running is None:
            return
        tasks.stop_starting()
        if perf_counter() - self._start > _INTERLEAVING_SECONDS:
            tasks.abandon_parked()
        if tasks.awaited is not None:  # Its clock stands still, and so the deadline must move.
            self._ask_for_time()
        if tasks.in_flight != self._kept:
            self._kept, results, tasks.results = set(tasks.in_flight), tasks.results, {}
            self._parent.send(Report(results, self._kept))

    def _are_tasks_waiting(self, flag: int) -> bool:
        return is_up(flag) or bool(self._tasks and self._tasks.has_parked)

    def _on_status(self, status: SearchStatus) -> None:
        """A search that is open to helpers has its process to itself, or its leases would lapse."""
        if self._tasks:
            self._tasks.stop_starting()
        self._parent.send(status)

    def _run(self, task: Prepared) -> Finished:
        start = perf_counter()
        try:
            for settings in task.searches:
                self._load(settings, task.characters)
            if not task.searches:
                self._extend_deadline(task.asked, task.characters)
            result = Finished.of(task.run(self._sharing or Workers(), self._library))
        except Exception as error:
            logging.getLogger(__name__).exception("the engine raised an error")
            cause = f"the engine raised {type(error).__name__}: please report this task as a bug"
            result = Finished.of(task.give_up("failed", cause, perf_counter() - start))
        if len(result.line) > self._most_result_bytes:
            cause = f"a result may have {self._most_result_bytes:,} bytes: split the task's rows"
            result = Finished.of(task.give_up("invalid", cause, result.seconds))
        return result

    def _load(self, settings: Settings, characters: int = 0) -> None:
        """Loads the search's domain and models, and asks the parent for enough time to run it."""
        parts = settings.domain, settings.policy, settings.strategy, settings.ranker
        if parts not in self._warm:
            self._parent.send(Deadline(_WARM_UP_SECONDS))
            # A worker lives long, and its helpers must not stop to load code.
            warm_up(settings, compiles=self._is_of_worker)
            self._warm.add(parts)
            self._deadline = 0
        self._extend_deadline(settings, characters)

    def _allow_loading(self) -> None:
        """A search has stopped its clock. The next task brings the deadline forward again."""
        self._parent.send(Deadline(_WARM_UP_SECONDS + self._needed))
        self._deadline = 0

    def _extend_deadline(self, settings: Settings, characters: int) -> None:
        """Moves the parent's deadline for this process, unless it is late enough already."""
        needed = settings.timeout * 1.1 + grace_seconds(characters)
        if self._tasks and self._tasks.has_parked:  # They share the deadline.
            needed = max(needed, self._needed)
        self._needed = needed
        self._ask_for_time()

    def _ask_for_time(self) -> None:
        if perf_counter() + self._needed > self._deadline:
            self._parent.send(Deadline(self._needed + 1))
            self._deadline = perf_counter() + self._needed + 1


def _end_with_parent() -> None:
    """Standard input is a pipe from the parent, which closes no matter how the parent ends."""
    os.read(0, 1)
    os._exit(0)
