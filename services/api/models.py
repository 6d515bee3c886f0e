"""The models of the API's parameters and responses, other than tasks and results."""

from datetime import datetime
from typing import Annotated, Any, Literal

import msgspec
from fastapi import Header
from pydantic import BaseModel, ConfigDict, Field

from synthmill.search.core.result import Status
from synthmill.search.core.task import MAX_TIMEOUT, MAX_TOP_K, MAX_WORK, Stop
from synthmill.store import tables
from synthmill.store.jobs import JOB_ID
from synthmill.store.overview import MOST_CHARACTERS, MOST_TIMED_TASKS
from synthmill.store.tally import Tally

Seconds = Annotated[float, Field(gt=0, le=MAX_TIMEOUT, allow_inf_nan=False)]
# Postgres refuses NUL, and the other control characters have no place in a list of names.
_Line = Annotated[str, Field(max_length=200, pattern=r"^[^\x00-\x1f\x7f-\x9f]*$")]
IdempotencyKey = Annotated[
    str | None,
    Header(
        pattern="^[ -~]{1,255}$",
        description="A repeat of a request with the same key gets the first one's job.",
    ),
]


class Error(BaseModel):
    detail: str


class Account(BaseModel):
    owner: str
    signed_in_with: Literal["key", "token"]


class Limits(BaseModel):
    """This server's limits. Sizes are in megabytes of 2**20 bytes."""

    max_body: int = Field(description="The largest size of an upload.")
    max_task: int = Field(description="The largest size of a task.")
    max_job: int = Field(description="The most tasks in a job.")
    max_backlog: int = Field(description="The most unfinished tasks of one owner.")
    max_open_jobs: int = Field(description="The most unfinished jobs of one owner.")
    max_open_solves: int = Field(description="The most open /v1/solve requests of one owner.")
    max_library: int = Field(description="The largest size of a library.")
    max_libraries: int = Field(description="The most libraries of one owner.")
    max_stall: int = Field(description="Seconds that a client may send or read nothing.")
    max_timeout: float = Field(description="The cap on a task's timeout, in seconds.")
    memory: int = Field(description="The cap on a task's memory.")


class _Query(BaseModel):
    # A misspelt parameter is refused, since ignoring it would silently give the default.
    model_config = ConfigDict(extra="forbid")


class JobPage(_Query):
    limit: int = Field(100, ge=1, le=1000)
    before: str | None = Field(None, pattern=f"^{JOB_ID}$")
    interactive: bool = Field(False, description="List the jobs of /v1/solve instead.")
    search: _Line = Field("", description="Words that must all be in the name or the id.")


class ResultPage(_Query):
    offset: int = Field(0, ge=0, description="How many results to skip.")
    wait: float = Field(0, ge=0, le=30, description="Seconds to wait for the first result.")
    gaps: bool = Field(False, description="Go on past the unfinished tasks, leaving them out.")


class TaskPage(_Query):
    status: tuple[Status, ...] = Field((), max_length=100, description="Any of these statuses.")
    failed_tests: bool = Field(False, description="Only the tasks that failed a test.")
    offset: int = Field(0, ge=0, description="How many of the matching tasks to skip.")
    limit: int = Field(100, ge=1, le=1000)


class Options(_Query):
    """Defaults for a job's tasks, as the flags of `synthmill solve` are."""

    domain: str | None = None
    stop: Stop | None = None
    timeout: Seconds | None = None
    top_k: Annotated[int, Field(ge=1, le=MAX_TOP_K)] | None = None
    strategy: str | None = None
    policy: str | None = None
    ranker: str | None = None
    accept: bool | None = Field(None, description="Count unconvincing programs as solved.")
    memory: Annotated[int, Field(ge=1)] | None = None
    max_timeout: Seconds | None = None
    max_work: Annotated[int, Field(ge=1, le=MAX_WORK)] | None = None
    disable: tuple[str, ...] = Field((), max_length=100, description="Rules to switch off.")
    library: str | None = Field(None, description="The id of one of your libraries.")


class Named(_Query):
    name: _Line = Field("", description="A name to find it by. It need not be unique.")


class JobOptions(Named, Options):
    pass


class SolveOptions(Options):
    keep: bool = Field(True, description="If false, the job is deleted when the request ends.")


class Percentiles(BaseModel):
    """The running times of the tasks that ran, to two significant digits."""

    p50: float | None
    p90: float | None
    p95: float | None
    p99: float | None
    max: float | None


class Scores(BaseModel):
    solve_rate: float | None = Field(description="Solved tasks over finished, uncancelled ones.")
    test_accuracy: float | None
    tests_passed: int
    tests_total: int
    seconds: Percentiles


class Job(BaseModel):
    id: str
    name: str | None
    state: Literal["queued", "running", "done", "cancelled"]
    total: int
    finished: int
    counts: dict[Status, int]
    scores: Scores
    settings: dict[str, Any]
    owner: str
    created_at: datetime
    ended_at: datetime | None
    learns_from: str | None = Field(description="The job that this one learns a library from.")

    @classmethod
    def of(cls, job: tables.Job) -> "Job":
        tally = Tally.load(job.tally)
        ran = job.finished - tally.counts.get("cancelled", 0)
        percents = {"p50": 50, "p90": 90, "p95": 95, "p99": 99, "max": 100}
        scores = Scores(
            solve_rate=tally.counts.get("solved", 0) / ran if ran else None,
            test_accuracy=tally.tests_passed / tally.tests_total if tally.tests_total else None,
            tests_passed=tally.tests_passed,
            tests_total=tally.tests_total,
            seconds=Percentiles(**{name: tally.percentile(p) for name, p in percents.items()}),
        )
        return cls(
            **job.model_dump(include={"id", "state", "total", "finished", "owner", "created_at"}),
            name=job.name,
            learns_from=job.learns_from,
            counts=tally.counts,
            scores=scores,
            settings=msgspec.json.decode(job.settings),
            ended_at=job.changed_at if job.finished == job.total else None,
        )


class JobList(BaseModel):
    jobs: list[Job]
    next: str | None = Field(description="Pass it as `before` to get the next page of older jobs.")


class Library(BaseModel):
    id: str = Field(description="A hash of its content. Jobs name the library by it.")
    name: str | None
    domain: str
    functions: int = Field(description="How many it has.")
    size: int = Field(description="In bytes.")
    created_at: datetime


class LibraryList(BaseModel):
    libraries: list[Library]


class FinishedTask(BaseModel):
    """A result in brief."""

    place: int = Field(description="The task's index in its job, from 0.")
    id: str
    status: Status
    seconds: float
    tests_passed: int
    tests_total: int
    program: str | None = Field(description="The text of the best program.")
    message: str | None = Field(description="It is left out for a result of over 1 MB.")


class FinishedTasks(BaseModel):
    tasks: list[FinishedTask] = Field(
        description=f"Their texts are cut after {MOST_CHARACTERS:,} characters."
    )
    count: int = Field(description="How many finished tasks match, on all pages.")


class SolvedWithin(BaseModel):
    seconds: float = Field(description="To two significant digits.")
    solved: int = Field(description="How many tasks were solved in at most this time.")


class Times(BaseModel):
    """The points of a cactus plot."""

    points: list[SolvedWithin]
    tasks: int = Field(description=f"The finished tasks counted: the first {MOST_TIMED_TASKS:,}.")
