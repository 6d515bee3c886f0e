"""Stores a new job. No worker or user sees it until all its tasks are in."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from secrets import token_hex
from time import time_ns

import msgspec
from sqlalchemy import Connection, bindparam, func, select

from synthmill.search.pipeline.defaults import Defaults
from synthmill.store.database import Database, DiskFull, Unavailable
from synthmill.store.jobs import TRANSIENT, fold, load_job, purge
from synthmill.store.libraries import (
    NoSuchLibrary,
    check_room_for_library,
    find_library,
    owners_lock,
)
from synthmill.store.tables import Job, State, chunks, is_active, jobs, tasks
from synthmill.store.tally import Tally

# A lease covers at most one chunk, so these limits bound what a worker holds in memory.
_MOST_TASKS_A_CHUNK = 1000
_MOST_BYTES_A_CHUNK = 1_000_000

_BACKLOG = select(func.count(), func.coalesce(func.sum(jobs.c.total - jobs.c.finished), 0)).where(
    is_active, jobs.c.owner == bindparam("owner"), jobs.c.interactive == bindparam("interactive")
)


class Overloaded(Exception):
    """The owner has too much unfinished work."""


class KeyReused(Exception):
    """An idempotency key was used again, with different tasks, settings or name."""


@dataclass(frozen=True, kw_only=True)
class Submission:
    owner: str
    most_jobs: int  # The owner's limit on unfinished jobs of this kind, this one included.
    most_tasks: int  # The owner's limit on unfinished tasks in those jobs.
    interactive: bool = False
    transient: bool = False  # The caller deletes the job once it has the result.
    idempotency_key: str | None = None
    name: str | None = None
    library: str | None = None  # The id of one that the owner must have.
    learns_from: str | None = None  # The job that this one learns a library from.
    most_libraries: int = 0  # The owner's limit, which only such a job needs.


def check_room(database: Database, submission: Submission, total: int) -> Job | None:
    """Raises Overloaded if the owner has no room for `total` more tasks.

    If the idempotency key was used before, it returns the earlier job instead.
    """
    with database.read() as connection:
        return _check_room(connection, submission, total)


def submit(
    database: Database,
    submission: Submission,
    defaults: Defaults,
    lines: Iterable[tuple[int, bytes]],
    total: int,
    digest: str,
) -> Job:
    """Stores a job, or returns the earlier one that has its idempotency key.

    Each chunk has a transaction of its own, so that a large job holds up no other writer.
    """
    job = _new_job(submission, defaults, total, digest)
    earlier = check_room(database, submission, total) if total > 1 else None
    start = 0
    try:
        for page in () if earlier else _pages(lines):
            is_last = start + len(page) == total
            with database.write(lock=owners_lock(job.owner) if is_last else None) as connection:
                if is_last:
                    if earlier := _check_room(connection, submission, total):
                        break
                    job.state = State.QUEUED if total else State.DONE
                    job.idempotency_key = submission.idempotency_key
                _store(database, connection, job, start, page)
            start += len(page)
    except (Overloaded, DiskFull, NoSuchLibrary):
        if start:
            purge(database, job.id)
        raise
    if not earlier:
        return job
    if start:
        purge(database, job.id)
    # A job of an earlier release has fewer settings, and the others take their defaults.
    settings = msgspec.json.decode(earlier.settings, type=Defaults)
    if (earlier.digest, settings, earlier.name) != (digest, defaults, job.name):
        raise KeyReused
    return earlier


def _new_job(submission: Submission, defaults: Defaults, total: int, digest: str) -> Job:
    now, prefix = datetime.now(UTC), TRANSIENT if submission.transient else ""
    return Job(
        id=f"{prefix}{time_ns() // 1000:014x}{token_hex(5)}",
        owner=submission.owner,
        state=State.HIDDEN,
        interactive=submission.interactive,
        settings=msgspec.json.encode(defaults).decode(),
        idempotency_key=None,
        digest=digest,
        total=total,
        finished=0,
        tally=Tally().dump(),
        created_at=now,
        changed_at=now,
        name=submission.name,
        folded_name=submission.name and fold(submission.name),
        learns_from=submission.learns_from,
    )


def _check_room(connection: Connection, submission: Submission, total: int) -> Job | None:
    if (key := submission.idempotency_key) is not None:
        same = jobs.c.owner == submission.owner, jobs.c.idempotency_key == key
        if row := connection.execute(select(jobs).where(*same)).first():
            return load_job(row)
    if submission.library is not None:
        find_library(connection, submission.owner, submission.library)
    if submission.learns_from:
        check_room_for_library(connection, submission.owner, submission.most_libraries)
    params = {"owner": submission.owner, "interactive": submission.interactive}
    open_jobs, backlog = connection.execute(_BACKLOG, params).one()
    if open_jobs >= submission.most_jobs:
        kind = "requests to /v1/solve" if submission.interactive else "jobs"
        raise Overloaded(f"you have {open_jobs:,} unfinished {kind}, which is the limit")
    if backlog + total > submission.most_tasks:
        limit = submission.most_tasks
        raise Overloaded(f"you have {backlog:,} unfinished tasks, and the limit is {limit:,}")
    return None


def _store(
    database: Database, connection: Connection, job: Job, start: int, page: list[tuple[int, bytes]]
) -> None:
    job.changed_at = datetime.now(UTC)
    if start == 0:
        connection.execute(jobs.insert(), job.model_dump())
    else:
        still_there = jobs.update().where(jobs.c.id == job.id, jobs.c.finished == 0)
        if not connection.execute(still_there, job.model_dump(exclude={"id"})).rowcount:
            raise Unavailable("storing the job took so long that it was taken for abandoned")
    if page:
        rows = ((job.id, place, *line) for place, line in enumerate(page, start))
        database.insert(connection, tasks, rows)
        chunk = {"job_id": job.id, "start": start, "stop": start + len(page), "crashes": 0}
        connection.execute(chunks.insert(), chunk)


def _pages(lines: Iterable[tuple[int, bytes]]) -> Iterator[list[tuple[int, bytes]]]:
    """Splits the lines into chunks. With no lines, it yields one empty chunk."""
    page: list[tuple[int, bytes]] = []
    size = 0
    for line in lines:
        if len(page) == _MOST_TASKS_A_CHUNK or size > _MOST_BYTES_A_CHUNK:
            yield page
            page, size = [], 0
        page.append(line)
        size += len(line[1])
    yield page
