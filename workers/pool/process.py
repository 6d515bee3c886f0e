"""A search process, as its pool sees it."""

import os
import socket
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection
from time import monotonic
from typing import TYPE_CHECKING

from synthmill.search.core.result import Status
from synthmill.search.pipeline.defaults import Defaults
from synthmill.search.pipeline.finished import Finished, PastTask
from synthmill.workers.pool.messages import Chunk, Config, Help, grace_seconds
from synthmill.workers.runner import prepare

if TYPE_CHECKING:
    from synthmill.models.library.files import Library

# -P keeps the user's working directory off the import path.
CHILD_COMMAND = [
    sys.executable,
    "-P",
    "-c",
    "from synthmill.workers.pool.child import main; main()",
]

_START_SECONDS = 60


@dataclass(eq=False)
class Source:
    """A batch or a lease that lines belong to. A chunk has lines of only one source."""

    defaults: Defaults
    library: "Library | None" = None  # The one whose version the defaults have.
    # If given, its one line is to learn a library from these.
    past: Sequence[PastTask] | None = None


@dataclass(slots=True)
class Line:
    source: Source
    index: int  # Its position among the tasks.
    number: int  # Its line number in the file.
    text: str
    last_crash: float | None = None  # When its process last died.
    crashes: int = 0  # How often its process died while it ran alone.
    was_abandoned: bool = (
        False  # True if it was handed back half done, as one of several slow ones.
    )

    @property
    def runs_alone(self) -> bool:
        return bool(self.last_crash or self.was_abandoned)

    def give_up(self, status: Status, cause: str, seconds: float = 0.0) -> Finished:
        """The result for a line whose process crashed or hung."""
        task = prepare(self.text, self.number, self.source.defaults)
        return Finished.of(task.give_up(status, cause, seconds))


class SearchProcess:
    def __init__(self, config: Config | None) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            # In a process group of its own, Ctrl-C reaches the parent only.
            self._process = subprocess.Popen(
                [*CHILD_COMMAND, str(theirs.fileno())],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno(), *([config.tasks_waiting] if config else [])],
                process_group=0,
                env={"OPENBLAS_NUM_THREADS": "1"} | dict(os.environ),
            )
        self.connection = Connection(ours.detach())
        self.chunk: dict[int, Line] = {}  # The lines that it still has, by their places.
        self.has_reported = False  # On this chunk.
        self.is_busy = False  # True while it has a chunk, or helps with a search.
        self.search: str | None = None  # The name of the shared search that it owns.
        self.chunk_size = 1  # How many lines its next chunk has.
        self.started = self.deadline = monotonic()
        self._start_seconds = _START_SECONDS
        self._library: str | None = None  # The version of the last one that it was sent.
        self._send(config)

    @property
    def source(self) -> Source | None:
        return next((line.source for line in self.chunk.values()), None)

    def give(self, chunk: list[Line]) -> None:
        self.chunk, self.has_reported = dict(enumerate(chunk)), False
        source, lines = chunk[0].source, [(line.number, line.text) for line in chunk]
        command = Chunk(source.defaults, lines, past=source.past)
        if (library := source.library) and library.version != self._library:
            command, self._library = command._replace(library=library), library.version
        self._start(command, sum(len(line.text) for line in chunk))

    def help(self, search: str) -> None:
        self._start(Help(search), 0)

    def stop(self) -> None:
        self._process.kill()
        self._process.communicate()
        self.connection.close()

    def _start(self, command: Chunk | Help, characters: int) -> None:
        self.is_busy, self.started = True, monotonic()
        self.deadline = self.started + self._start_seconds + grace_seconds(characters)
        self._start_seconds = 0
        self._send(command)

    def _send(self, message: object) -> None:
        try:
            self.connection.send(message)
        except OSError:
            self._process.kill()  # Its connection then reads as closed, like any other crash.
