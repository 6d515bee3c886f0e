"""Solves a stream of task lines on several processes, and gives the results back in order.

A task that crashes or hangs its process costs that task alone: the lines of the lost chunk run
again one at a time, and only one that fails by itself is given up.
"""

import os
import socket
import subprocess
import sys
from collections.abc import Generator, Iterable
from multiprocessing.connection import Connection, wait
from time import monotonic

from synthmill.search.task import Settings
from synthmill.workers.child import patience
from synthmill.workers.feed import Feed, Line
from synthmill.workers.finished import Finished
from synthmill.workers.runner import read_job

# -P keeps the user's working directory off the import path.
CHILD_COMMAND = [sys.executable, "-P", "-c", "from synthmill.workers.child import main; main()"]

_MOST_LINES_A_CHUNK = 512
_MOST_CHARACTERS_A_CHUNK = 100_000
_CRASHES_ALLOWED = 2
_START_SECONDS = 60
_POLL_SECONDS = 0.005
_TICK_SECONDS = 0.25


class _Worker:
    def __init__(self, defaults: Settings, max_timeout: float | None) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            # In a process group of its own, Ctrl-C reaches the parent only.
            self._process = subprocess.Popen(
                [*CHILD_COMMAND, str(theirs.fileno())],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                process_group=0,
                env={"OPENBLAS_NUM_THREADS": "1"} | dict(os.environ),
            )
        self.connection = Connection(ours.detach())
        self.connection.send((defaults, max_timeout))
        self.chunk: list[Line] = []
        self.appetite = 1  # How many lines its next chunk has.
        self.started = self.deadline = monotonic()
        self._start_seconds = _START_SECONDS

    def give(self, chunk: list[Line]) -> None:
        self.chunk, self.started = chunk, monotonic()
        size = sum(len(line.text) for line in chunk)
        self.deadline = self.started + self._start_seconds + patience(size)
        self._start_seconds = 0
        try:
            self.connection.send([(line.number, line.text) for line in chunk])
        except OSError:
            self._process.kill()  # Its connection then reads as closed, like any other crash.

    def stop(self) -> None:
        self._process.kill()
        self._process.communicate()
        self.connection.close()


class Pool:
    def __init__(self, size: int, defaults: Settings, max_timeout: float | None = None) -> None:
        self._size = size
        self._settings = defaults, max_timeout
        self._workers: list[_Worker] = []
        self._results: dict[int, Finished] = {}

    def solve(self, lines: Iterable[tuple[int, str]]) -> Generator[list[Finished], None, None]:
        """Takes numbered lines, and yields runs of results, if only an empty one, every so often.

        Closing it ends the processes.
        """
        feed = Feed(lines, least_ahead=self._size)
        written = 0
        try:
            while not feed.is_finished:
                self._hand_out(feed)
                ready: list[Finished] = []
                while written + len(ready) in self._results:
                    ready.append(self._results.pop(written + len(ready)))
                yield ready
                written += len(ready)
                feed.release(len(ready))
                if not ready:
                    self._collect(feed)
        finally:
            for worker in self._workers:
                worker.stop()

    def _hand_out(self, feed: Feed) -> None:
        idle = [worker for worker in self._workers if not worker.chunk]
        while feed.waiting and (idle or len(self._workers) < self._size):
            if not idle:
                self._workers.append(_Worker(*self._settings))
            worker = idle.pop() if idle else self._workers[-1]
            # Near the end, chunks shrink so that every worker has something to do.
            most = min(worker.appetite, len(feed.waiting) // self._size)
            chunk = [feed.waiting.popleft()]
            size = len(chunk[0].text)
            while len(chunk) < most and size < _MOST_CHARACTERS_A_CHUNK:
                if chunk[0].alone or feed.waiting[0].alone:
                    break
                chunk.append(feed.waiting.popleft())
                size += len(chunk[-1].text)
            worker.give(chunk)

    def _collect(self, feed: Feed) -> None:
        busy = [worker for worker in self._workers if worker.chunk]
        # An idle worker may have a line to take at any moment.
        timeout = _TICK_SECONDS if len(busy) == self._size else _POLL_SECONDS
        ready = wait([worker.connection for worker in busy], timeout)
        for worker in busy:
            if worker.connection in ready:
                self._receive(worker, feed)
            elif monotonic() > worker.deadline and not worker.connection.poll():
                self._replace(worker, feed, hung=True)

    def _receive(self, worker: _Worker, feed: Feed) -> None:
        try:
            message: float | list[Finished] = worker.connection.recv()
        except (EOFError, OSError):
            self._replace(worker, feed, hung=False)
            return
        if not isinstance(message, list):
            worker.deadline = monotonic() + message
            return
        self._results.update(zip([line.index for line in worker.chunk], message, strict=False))
        feed.waiting.extendleft(reversed(worker.chunk[len(message) :]))
        worker.chunk = []
        worker.appetite = min(2 * len(message), _MOST_LINES_A_CHUNK)

    def _replace(self, worker: _Worker, feed: Feed, hung: bool) -> None:
        worker.stop()
        self._workers.remove(worker)
        for line in reversed(worker.chunk):
            line.alone = True
            line.crashes += len(worker.chunk) == 1
            if line.crashes < (1 if hung else _CRASHES_ALLOWED):
                feed.waiting.appendleft(line)
                continue
            job = read_job(line.text, line.number, *self._settings)
            seconds = monotonic() - worker.started
            if hung:
                cause = "its process hung and was stopped: please report this task as a bug"
            else:
                cause = "its process kept dying: if the machine is short of memory, lower --jobs"
            result = job.give_up("timeout" if hung else "failed", cause, seconds)
            self._results[line.index] = Finished.of(result)
