"""The task queue. A worker leases a range of tasks, renews the lease, and settles it.

To settle a lease is to store its results and return its other tasks, in one transaction. Claiming
and settling take a shared lock that is named after the job. Cancelling takes it exclusively.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import groupby
from secrets import token_hex
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import Connection, bindparam, func, select, tuple_

from synthmill.search import VERSION
from synthmill.search.pipeline.defaults import Defaults
from synthmill.search.pipeline.finished import Finished, PastTask
from synthmill.store.database import Database, Now
from synthmill.store.libraries import NoSuchLibrary, keep_library, read_library
from synthmill.store.results import TASKS, read_past
from synthmill.store.tables import State, chunks, is_active, jobs, results
from synthmill.store.tally import Tally

LEASE_SECONDS = 3.0
# A lease that expires counts as a crash for its tasks, though a task is seldom the cause, and then
# only one of them. So as their crashes reach these three counts, tasks are leased one at a time,
# then run on a worker that has no other, and only then failed.
_SPLIT_CRASHES, ALONE_CRASHES, FATAL_CRASHES = 2, 3, 5
_LOCK_SECONDS = 1  # A worker that waited longer might not renew its leases in time.

_THIS_JOB = jobs.c.id == bindparam("job")
_WAITS = chunks.c.token.is_(None)
_EXPIRY = Now() + LEASE_SECONDS
_WAITING_JOBS = select(
    jobs.c.id, jobs.c.owner, jobs.c.interactive, jobs.c.state == State.QUEUED
).where(
    is_active,
    jobs.c.interactive >= bindparam("interactive"),
    select(chunks.c.start).where(chunks.c.job_id == jobs.c.id, _WAITS).limit(1).exists(),
)
_JOB_TO_CLAIM = select(jobs.c.state, jobs.c.settings, jobs.c.created_at, jobs.c.learns_from).where(
    _THIS_JOB, is_active
)
_FIRST_WAITING = (
    select(chunks.c.start, chunks.c.stop, chunks.c.crashes)
    .where(chunks.c.job_id == bindparam("job"), _WAITS)
    .order_by(chunks.c.start)
    .limit(1)
)
_FIRST_FREE = _FIRST_WAITING.with_for_update(skip_locked=True)
_FIRST_BLOCKING = _FIRST_WAITING.with_for_update()
_THIS_CHUNK = chunks.c.job_id == bindparam("job"), chunks.c.start == bindparam("first")
_SHORTEN, _REMOVE = chunks.update().where(*_THIS_CHUNK), chunks.delete().where(*_THIS_CHUNK)
_START_JOB = jobs.update().where(_THIS_JOB, jobs.c.state == State.QUEUED)
_RENEW = (
    chunks.update()
    .where(chunks.c.token.in_(bindparam("tokens", expanding=True)))
    .values(expires=_EXPIRY)
    .returning(chunks.c.token)
)
_JOB_TO_SETTLE = (
    select(jobs.c.total, jobs.c.finished, jobs.c.tally, jobs.c.owner, jobs.c.name)
    .where(_THIS_JOB)
    .with_for_update(key_share=True)
)
_RELEASE = (
    chunks.delete()
    .where(chunks.c.token == bindparam("token"))
    .returning(chunks.c.start, chunks.c.stop)
)
_HOLD = chunks.insert().values(expires=_EXPIRY)
_COUNT = jobs.update().where(_THIS_JOB)
_OVERDUE = select(chunks.c.job_id, chunks.c.start).where(chunks.c.expires < Now())
_TAKE_BACK = (
    chunks.update()
    .where(tuple_(chunks.c.job_id, chunks.c.start).in_(_OVERDUE.with_for_update(skip_locked=True)))
    .values(token=None, expires=None, crashes=chunks.c.crashes + 1)
    .returning(chunks.c.job_id, chunks.c.start, chunks.c.stop)
)
_DEPTH = (
    select(
        jobs.c.interactive, func.sum(chunks.c.stop - chunks.c.start), func.min(jobs.c.created_at)
    )
    .join_from(jobs, chunks)
    .where(is_active, _WAITS)
    .group_by(jobs.c.interactive)
)


class WaitingJob(NamedTuple):
    id: str
    owner: str
    interactive: bool
    is_new: bool = True  # True if no worker has leased any of its tasks yet.


@dataclass(frozen=True)
class Lease:
    job: WaitingJob
    token: str
    start: int
    crashes: int


class MustRunAlone(Exception):
    """The job's next task may have crashed workers, so it needs a worker that holds no other."""


class Claim(NamedTuple):
    lease: Lease
    defaults: Defaults
    lines: list[tuple[int, bytes]]
    seconds_waited: float
    is_last: bool  # True if no more of the job's tasks are waiting.
    library: bytes | None  # The document of the one that the defaults name, if it was asked for.
    past: list[PastTask] | None  # What the job learns from, if its task is to learn a library.


class Settled(NamedTuple):
    stored: list[Finished]
    ends_job: bool


class Queue:
    def __init__(self, database: Database) -> None:
        self._database = database

    def waiting(self, only_interactive: bool) -> list[WaitingJob]:
        """The jobs that have tasks to claim, oldest first."""
        with self._database.read() as connection:
            rows = connection.execute(_WAITING_JOBS, {"interactive": only_interactive})
            return sorted(WaitingJob(*row) for row in rows)

    def claim(
        self, job: WaitingJob, most: int, is_alone: bool = True, needs_library: bool = True
    ) -> Claim | None:
        """Leases the job's first waiting tasks. `is_alone` says that the worker has no others."""
        which, library = {"job": job.id}, None
        with self._database.write(job.id, shared=True, timeout=_LOCK_SECONDS) as connection:
            if not (found := connection.execute(_JOB_TO_CLAIM, which).first()):
                return None
            # If other workers have locked every chunk to split it, wait for what they leave.
            chunk = connection.execute(_FIRST_FREE, which).first()
            if not (chunk := chunk or connection.execute(_FIRST_BLOCKING, which).first()):
                return None
            if ALONE_CRASHES <= chunk.crashes < FATAL_CRASHES and not is_alone:
                raise MustRunAlone
            lease = Lease(job, token_hex(16), chunk.start, chunk.crashes)
            stop = min(chunk.stop, chunk.start + (most if chunk.crashes < _SPLIT_CRASHES else 1))
            if stop < chunk.stop:
                connection.execute(_SHORTEN, which | {"first": chunk.start, "start": stop})
            else:
                connection.execute(_REMOVE, which | {"first": chunk.start})
            connection.execute(_HOLD, _chunks(lease, [(chunk.start, stop)], lease.token))
            lines = connection.execute(TASKS, which | {"start": chunk.start, "stop": stop}).all()
            is_last = stop == chunk.stop and not connection.execute(_FIRST_WAITING, which).first()
            if found.state == State.QUEUED:
                connection.execute(_START_JOB, _change(job.id, State.RUNNING))
            defaults = msgspec.json.decode(found.settings, type=Defaults)
            if defaults.library and needs_library:
                with suppress(NoSuchLibrary):  # Only SQL can remove it. Each task then says so.
                    library = read_library(connection, job.owner, defaults.library)
            past = read_past(connection, found.learns_from) if found.learns_from else None
        waited = (datetime.now(UTC) - found.created_at).total_seconds()
        return Claim(lease, defaults, list(map(tuple, lines)), waited, is_last, library, past)

    def renew(self, tokens: Collection[str]) -> set[str]:
        """Returns the tokens that are still valid. The others were taken back or cancelled."""
        with self._database.write(timeout=_LOCK_SECONDS) as connection:
            return set(connection.scalars(_RENEW, {"tokens": list(tokens)}))

    def settle(self, lease: Lease, done: Mapping[int, Finished], keep: Collection[int]) -> Settled:
        """Stores results by task index, and returns the other tasks, except those in `keep`.

        Only what the lease still covers is stored. So a late worker stores nothing, and a call
        whose answer was lost can be made again.
        """
        with self._database.write(lease.job.id, shared=True, timeout=_LOCK_SECONDS) as connection:
            spans = connection.execute(_RELEASE, {"token": lease.token}).all()
            held = sorted(place for span in spans for place in range(*span))
            left = [place for place in held if place not in done]
            if kept := _chunks(lease, _ranges(p for p in left if p in keep), lease.token):
                connection.execute(_HOLD, kept)
            if returned := _chunks(lease, _ranges(p for p in left if p not in keep)):
                connection.execute(chunks.insert(), returned)
            stored = {place: done[place] for place in held if place in done}
            ends_job = bool(stored) and self._store(connection, lease.job.id, stored)
        return Settled(list(stored.values()), ends_job)

    def take_back(self) -> list[tuple[str, int, int]]:
        """Puts expired leases' tasks back in the queue.

        Returns each range's job, start and stop.
        """
        with self._database.read() as connection:
            if not connection.execute(_OVERDUE.limit(1)).first():
                return []
        # A chunk that a frozen client has locked would be skipped.
        self._database.end_frozen_clients()
        with self._database.write() as connection:
            return list(map(tuple, connection.execute(_TAKE_BACK)))

    def is_held(self, job_id: str) -> bool:
        """Whether any worker holds a lease on the job."""
        held = chunks.c.job_id == job_id, chunks.c.expires > Now()
        with self._database.read() as connection:
            return connection.scalar(select(chunks.c.start).where(*held).limit(1)) is not None

    def depth(self) -> dict[bool, tuple[int, datetime]]:
        """How many tasks are waiting and since when, keyed by whether they are interactive."""
        with self._database.read() as connection:
            return {kind: (count, since) for kind, count, since in connection.execute(_DEPTH)}

    def _store(self, connection: Connection, job_id: str, done: Mapping[int, Finished]) -> bool:
        """Inserts results and updates the job's counts. Returns whether the job is now done."""
        rows = ((job_id, place, *_columns(result)) for place, result in done.items())
        self._database.insert(connection, results, rows)
        # All of a job's workers contend for its row, so it is locked as late as possible.
        job = connection.execute(_JOB_TO_SETTLE, {"job": job_id}).one()
        for library in filter(None, (result.library for result in done.values())):
            keep_library(self._database, connection, job.owner, library, job.name)
        tally, finished = Tally.load(job.tally), job.finished + len(done)
        tally.add(done.values())
        change = _change(job_id, State.DONE) if finished == job.total else {"job": job_id}
        connection.execute(_COUNT, change | {"finished": finished, "tally": tally.dump()})
        return bool(finished == job.total)


def _change(job_id: str, state: State) -> dict[str, Any]:
    return {"job": job_id, "state": state, "changed_at": datetime.now(UTC)}


def _ranges(places: Iterable[int]) -> Iterator[tuple[int, int]]:
    """The start and stop of each range of consecutive numbers."""
    for _, pairs in groupby(enumerate(places), lambda pair: pair[1] - pair[0]):
        run = [place for _, place in pairs]
        yield run[0], run[-1] + 1


def _chunks(
    lease: Lease, ranges: Iterable[tuple[int, int]], token: str | None = None
) -> list[dict[str, Any]]:
    common = {"job_id": lease.job.id, "crashes": lease.crashes, "token": token}
    return [common | {"start": start, "stop": stop} for start, stop in ranges]


def _columns(result: Finished) -> tuple[Any, ...]:
    """A result's columns, in the table's order.

    Postgres's text can't hold NUL, so it is replaced. The JSON body has it as an escape.
    """
    return (
        result.id.replace("\0", "\ufffd"),
        result.status,
        result.domain,
        result.program and result.program.replace("\0", "\ufffd"),
        result.cost,
        result.optimal,
        result.seconds,
        result.nodes,
        result.workers,
        result.passed,
        result.tests,
        VERSION,
        len(result.line),
        result.line[:-1].decode(),
    )
