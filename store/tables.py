"""The schema. A change to it needs a migration in `migrations/versions`."""

from datetime import datetime
from enum import StrEnum

from sqlalchemy import BigInteger, Index, UniqueConstraint, literal_column, text
from sqlmodel import Field, SQLModel


class State(StrEnum):
    HIDDEN = "hidden"  # Its tasks are still being stored, or it is being deleted.
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    CANCELLED = "cancelled"


class Job(SQLModel, table=True):
    __tablename__ = "jobs"
    __table_args__ = (
        UniqueConstraint("owner", "idempotency_key", name="jobs_idempotency"),
        Index("jobs_by_state", "state", "owner"),
        Index("jobs_by_owner", "owner", "interactive", "id"),
    )

    id: str = Field(primary_key=True)  # Later jobs have greater ids, but see jobs.TRANSIENT.
    owner: str
    state: str
    interactive: bool
    settings: str  # JSON.
    idempotency_key: str | None
    digest: str  # A hash of the tasks.
    total: int
    finished: int
    tally: str  # A `Tally` as JSON, so that a summary needs to read no result.
    created_at: datetime
    # When the state last changed, a hidden job was last added to, or a transient one was renewed.
    changed_at: datetime
    name: str | None = None
    # The name as searches compare it. SQLite, and Postgres in some locales, fold only ASCII's case.
    folded_name: str | None = None
    # If set, the job's one task is to learn a library from the job with this id.
    learns_from: str | None = None


class Task(SQLModel, table=True):
    __tablename__ = "tasks"

    job_id: str = Field(primary_key=True, foreign_key="jobs.id")
    place: int = Field(primary_key=True)  # Its index among the job's tasks, from 0.
    line: int = Field(sa_type=BigInteger)
    body: bytes  # The line as it was sent. A text column would refuse some of what users send.


class Result(SQLModel, table=True):
    __tablename__ = "results"

    job_id: str = Field(primary_key=True, foreign_key="jobs.id")
    place: int = Field(primary_key=True)
    task_id: str
    status: str
    domain: str | None
    program: str | None
    cost: int | None = Field(sa_type=BigInteger)
    optimal: bool
    seconds: float
    nodes: int = Field(sa_type=BigInteger)
    workers: int
    tests_passed: int
    tests_total: int
    engine: str
    size: int  # The size of the result's line in bytes, with its newline.
    body: str  # JSON, as text, since Postgres's JSON types refuse \u0000.


class Chunk(SQLModel, table=True):
    """A range of a job's tasks that have no result yet. If it has a token, it is leased."""

    __tablename__ = "chunks"
    __table_args__ = (
        Index(
            "chunks_waiting",
            "job_id",
            "start",
            postgresql_where=text("token IS NULL"),
            sqlite_where=text("token IS NULL"),
        ),
        Index("chunks_by_token", "token"),
        Index("chunks_by_expiry", "expires"),
    )

    job_id: str = Field(primary_key=True, foreign_key="jobs.id")
    start: int = Field(primary_key=True)
    stop: int
    crashes: int  # How often a lease on these tasks has expired.
    token: str | None
    expires: float | None  # In seconds on the database's clock.


class Key(SQLModel, table=True):
    __tablename__ = "api_keys"

    id: str = Field(primary_key=True)
    owner: str
    digest: str = Field(unique=True)
    created_at: datetime
    revoked_at: datetime | None


class Library(SQLModel, table=True):
    """Owners who have the same library each have a row, so that neither can tell."""

    __tablename__ = "libraries"

    owner: str = Field(primary_key=True)
    id: str = Field(primary_key=True)  # The library's version, which is a hash of its content.
    name: str | None
    domain: str
    functions: int  # How many it has.
    size: int  # Of the body, in bytes.
    created_at: datetime
    body: bytes  # The JSON document.


metadata = SQLModel.metadata
jobs, tasks, results, chunks, api_keys, libraries = (
    metadata.tables[name]
    for name in ("jobs", "tasks", "results", "chunks", "api_keys", "libraries")
)
# The states are literals, so that Postgres plans a prepared query for these rare values.
is_active = jobs.c.state.in_([literal_column("'queued'"), literal_column("'running'")])
