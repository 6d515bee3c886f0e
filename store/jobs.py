"""Finds, cancels and deletes jobs. Each owner can reach only their own."""

import re
from datetime import UTC, datetime, timedelta
from time import sleep
from typing import Any
from unicodedata import normalize

from sqlalchemy import ColumnElement, Connection, Row, bindparam, select

from synthmill.store.database import Database, DiskFull
from synthmill.store.sqlite_erasure import zero_rows
from synthmill.store.tables import Job, State, chunks, jobs, results, tasks
from synthmill.store.tally import Tally

JOB_ID = "[0-9a-f]{24}"
# A transient job exists only while a request waits for its result. Its id starts with this, and so
# sorts before all others, which lets the primary key's index find these jobs.
TRANSIENT = "00-transient-"
_IS_TRANSIENT = jobs.c.id < "01"

# A shorter run of digits, such as a year in a name, would be in many ids by chance.
_PART_OF_ID = re.compile("[0-9a-f]{7,24}")

_ROWS_A_DELETE = 5000
_ABANDONED_AFTER = timedelta(minutes=10)
_TRANSIENT_ABANDONED_AFTER = timedelta(minutes=1)
_LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)
_VISIBLE = select(jobs).where(jobs.c.owner == bindparam("owner"), jobs.c.state != State.HIDDEN)
_ONE = _VISIBLE.where(jobs.c.id == bindparam("id"))


class NoSuchJob(Exception):
    pass


def load_job(row: Row[Any]) -> Job:
    return Job(**row._mapping)


def fold(text: str) -> str:
    """The same text for all that differ only in case, or in how their characters are composed."""
    return normalize("NFKC", text).casefold()


def find_job(database: Database, owner: str, job_id: str) -> Job:
    with database.read() as connection:
        return _find(connection, owner, job_id)


def list_jobs(
    database: Database,
    owner: str,
    interactive: bool,
    before: str | None,
    limit: int,
    search: str = "",
) -> list[Job]:
    """The owner's jobs, newest first, without the transient ones.

    Each word of `search` must be in a job's name or id.
    """
    query = _VISIBLE.where(jobs.c.interactive == interactive, ~_IS_TRANSIENT)
    query = query.order_by(jobs.c.id.desc())
    for word in fold(search).split():
        matches = jobs.c.folded_name.contains(word, autoescape=True)
        if _PART_OF_ID.fullmatch(word):
            matches |= jobs.c.id.contains(word)
        query = query.where(matches)
    if before:
        query = query.where(jobs.c.id < before)
    with database.read() as connection:
        return list(map(load_job, connection.execute(query.limit(limit), {"owner": owner})))


def cancel_job(database: Database, owner: str, job_id: str) -> tuple[Job, int]:
    """Returns the job, and how many tasks this call cancelled.

    The job's workers stop when they find that their leases are gone.
    """
    # Checked first, so that only its owner can take the job's lock.
    find_job(database, owner, job_id)
    with database.write(lock=job_id) as connection:
        job = _find(connection, owner, job_id)
        unfinished = job.total - job.finished
        if unfinished:
            tally = Tally.load(job.tally)
            tally.counts["cancelled"] = unfinished
            job.finished, job.tally = job.total, tally.dump()
            job.state, job.changed_at = State.CANCELLED, datetime.now(UTC)
            connection.execute(chunks.delete().where(chunks.c.job_id == job_id))
            changes = job.model_dump(exclude={"id"})
            connection.execute(jobs.update().where(jobs.c.id == job_id), changes)
    return job, unfinished


def purge(database: Database, job_id: str) -> None:
    """Deletes a job and its data, in short transactions. `tidy` finishes what a crash leaves."""
    # An upload that is still adding to the job sees that `finished` is not 0, and stops.
    hidden = {"state": State.HIDDEN, "changed_at": _LONG_AGO, "finished": -1}
    with database.write(lock=job_id) as connection:
        this = jobs.c.id == job_id
        total = connection.scalar(select(jobs.c.total).where(this).with_for_update())
        users_text = dict.fromkeys(["idempotency_key", "name", "folded_name"])
        connection.execute(jobs.update().where(this), hidden | users_text)
        connection.execute(chunks.delete().where(chunks.c.job_id == job_id))
    start, rows = 0, _ROWS_A_DELETE
    while True:
        is_last = start + rows >= (total or 0)
        try:
            with database.erasing() as connection:
                for table in tasks, results:
                    places = table.c.place.between(start, start + rows - 1)
                    these = table.c.job_id == job_id, places
                    if not database.is_postgres:
                        connection.execute(zero_rows(table, *these))
                    connection.execute(table.delete().where(*these))
                if is_last:
                    connection.execute(jobs.delete().where(this))
        except DiskFull:  # SQLite overwrites the rows with zeros, which go to its log first.
            if rows == 1:
                raise
            rows = max(1, rows // 8)
            continue
        if is_last:
            return database.reserve_room()
        start, rows = start + rows, min(2 * rows, _ROWS_A_DELETE)
        sleep(0.01)  # SQLite's other writers poll for the lock, so they need a gap.


def renew_transient(database: Database, job_id: str) -> None:
    """Records that a request still waits for the job, so that `tidy` leaves it alone."""
    this = jobs.update().where(jobs.c.id == job_id, jobs.c.state != State.HIDDEN)
    with database.write() as connection:
        connection.execute(this, {"changed_at": datetime.now(UTC)})


def tidy(database: Database) -> int:
    """Deletes what is left of interrupted uploads, deletions and transient jobs."""
    database.finish_erasing()
    transient = _purge_older(database, _IS_TRANSIENT, _TRANSIENT_ABANDONED_AFTER)
    return transient + _purge_older(database, jobs.c.state == State.HIDDEN, _ABANDONED_AFTER)


def expire(database: Database, days: float) -> int:
    """Deletes the jobs that ended more than `days` ago, and returns how many."""
    has_ended = jobs.c.state.in_([State.DONE, State.CANCELLED])
    return _purge_older(database, has_ended & ~_IS_TRANSIENT, timedelta(days))


def _purge_older(database: Database, which: ColumnElement[bool], age: timedelta) -> int:
    old = which, jobs.c.changed_at < datetime.now(UTC) - age
    count = 0
    while True:
        with database.read() as connection:
            found = connection.scalars(select(jobs.c.id).where(*old).limit(1000)).all()
        if not found:
            return count
        for job_id in found:
            purge(database, job_id)
        count += len(found)


def _find(connection: Connection, owner: str, job_id: str) -> Job:
    if re.fullmatch(JOB_ID, job_id.removeprefix(TRANSIENT)):
        row = connection.execute(_ONE, {"owner": owner, "id": job_id}).first()
        if row:
            return load_job(row)
    raise NoSuchJob
