"""The messages between a pool and its search processes."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from msgspec import Struct

from synthmill.search.core.clock import seconds_for_rows
from synthmill.search.pipeline.defaults import Defaults
from synthmill.search.pipeline.finished import Finished, PastTask

if TYPE_CHECKING:
    from synthmill.models.library.files import Library

_SECONDS_FOR_A_LAST_ROW = 10

ServerFault = Literal["slow", "down", "mismatched"]  # What can be wrong with the policy server.


class Config(NamedTuple):
    """A worker's first message to a search process. A local batch sends None instead."""

    log_level: str
    memory: int
    niceness: int
    most_result_bytes: int
    redis_url: str | None
    # The descriptor of a `Flag`. While it is up, no process helps with others' searches.
    tasks_waiting: int


class Chunk(NamedTuple):
    """Tells a process to solve these numbered lines, or as many as fit in a time slice."""

    defaults: Defaults
    lines: list[tuple[int, str]]
    # The one that the defaults name, unless it is the last that this process was sent.
    library: "Library | None" = None
    # If given, the one line is a `LearningTask`, and these are what it learns from.
    past: Sequence[PastTask] | None = None


class LearningTask(Struct):
    """The one task of a job that learns a library."""

    most_bytes: int  # In the library.
    id: str = "library"


class Help(NamedTuple):
    """Tells a process to work on another process's search, and then to send an empty report."""

    search: str


class Deadline(NamedTuple):
    """Tells the pool to take the process for hung if it sends nothing for this long."""

    seconds: float


class Report(NamedTuple):
    """What became of a chunk's lines, by their places in it. The others go back to the pool."""

    results: dict[int, Finished]
    kept: Collection[int] = ()  # The lines that the process is still working on.


class ModelCall(NamedTuple):
    """One call of a network, for the metrics. A process sends these in lists."""

    model: str
    questions: int  # The size of the request's batch.
    seconds: float
    server_batch: int | None  # The size of the server's batch, or None if it ran in the process.
    fallback: ServerFault | None = None  # Why the policy server wasn't used.


class CostPrediction(NamedTuple):
    """The predicted and the actual cost of a search's best program. It is sent with the calls."""

    model: str
    predicted: float
    reached: int


class ModelProbe(NamedTuple):
    """A copy of a call that was timed where the call didn't go. It is sent with the calls."""

    model: str
    on_server: bool
    seconds: float


ModelEvent = ModelCall | CostPrediction | ModelProbe


class SearchStatus(NamedTuple):
    """The status of a search that is open to helpers. Its owner sends it at intervals."""

    search: str
    wanted: int = 0  # How many more helpers it could use.
    nodes: int = 0  # How many nodes the shared frontier has.
    taken_back: int = 0  # How many expired leases were taken back since the last status.
    is_over: bool = False
    extension: float = 0  # Seconds that a failure of Redis has just added to the task's time.


def grace_seconds(characters: int) -> float:
    """How long past its timeout a task may take to be read, run on its rows, and written."""
    # The time limit on rows is checked only between rows, and the result is written after that.
    return 2 * seconds_for_rows(characters) + _SECONDS_FOR_A_LAST_ROW
