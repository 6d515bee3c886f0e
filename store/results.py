"""Reads a job's results, and the tasks that have none, a bounded page at a time."""

from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Table,
    and_,
    bindparam,
    func,
    literal_column,
    select,
)

from synthmill.search.pipeline.finished import PastTask
from synthmill.store.database import Database
from synthmill.store.tables import State, jobs, results, tasks

_MOST_ROWS_A_PAGE = 1000
PAGE_BYTES = 1_000_000  # A page is larger only if it is a single result or task.


def _in_range(table: Table, *columns: ColumnElement[Any]) -> Any:
    places = table.c.place >= bindparam("start"), table.c.place < bindparam("stop")
    query = select(*columns).where(table.c.job_id == bindparam("job"), *places)
    return query.order_by(table.c.place)


TASKS = _in_range(tasks, tasks.c.line, tasks.c.body)
_TASK_SIZES = _in_range(tasks, tasks.c.place, func.length(tasks.c.body))
_RESULTS = _in_range(results, results.c.body)
_RESULT_SIZES = _in_range(results, results.c.place, results.c.size)
_ROW_ID = _in_range(results, literal_column("rowid"))
_SLICE = _in_range(
    results,
    func.substr(func.convert_to(results.c.body, "UTF8"), bindparam("at") + 1, bindparam("length")),
)
# A deletion hides the job before it removes any row, so this never finds only some of them.
_PAST = (
    select(tasks.c.body, results.c.body)
    .select_from(
        jobs.join(tasks).join(
            results, and_(results.c.job_id == tasks.c.job_id, results.c.place == tasks.c.place)
        )
    )
    .where(jobs.c.id == bindparam("job"), jobs.c.state != State.HIDDEN)
)


def result_sizes(database: Database, job_id: str, start: int) -> list[int]:
    """The size in bytes of each result in the page that starts at this task.

    The page ends before the first task that has no result.
    """
    with database.read() as connection:
        return _page_sizes(connection, _RESULT_SIZES, job_id, start, start + _MOST_ROWS_A_PAGE)


def next_finished(database: Database, job_id: str, start: int, stop: int) -> int | None:
    """The index of the first task in this range that has a result."""
    span = {"job": job_id, "start": start, "stop": stop}
    with database.read() as connection:
        place: int | None = connection.scalar(_RESULT_SIZES.limit(1), span)
    return place


def read_results(database: Database, job_id: str, start: int, stop: int) -> list[str]:
    with database.read() as connection:
        return list(connection.scalars(_RESULTS, {"job": job_id, "start": start, "stop": stop}))


def read_result_slice(database: Database, job_id: str, place: int, at: int, length: int) -> bytes:
    """Part of a result's line, without the rest of it in memory. Empty if the result is gone."""
    this = {"job": job_id, "start": place, "stop": place + 1}
    with database.read() as connection:
        if database.is_postgres:
            found = connection.scalar(_SLICE, this | {"at": at, "length": length})
        else:
            found = _read_blob(connection, this, at, length)
    # A result's size includes its newline, which isn't stored.
    return b"" if found is None else bytes(found).ljust(length, b"\n")


def _read_blob(connection: Connection, this: dict[str, Any], at: int, length: int) -> bytes | None:
    """Reads through SQLite's blob interface, since its `substr` would load the whole value."""
    with connection.begin():
        # Without a transaction, the row's id might be reused for another result.
        connection.exec_driver_sql("BEGIN")
        if (row := connection.scalar(_ROW_ID, this)) is None:
            return None
        driver: Any = connection.connection.driver_connection
        with driver.blobopen(results.name, "body", row, readonly=True) as blob:
            blob.seek(at)
            return bytes(blob.read(length))


def read_unfinished(database: Database, job_id: str, start: int) -> list[tuple[int, bytes]]:
    """A page of tasks from `start` on, with their line numbers, up to one that has a result."""
    page = {"job": job_id, "start": start, "stop": start + _MOST_ROWS_A_PAGE}
    with database.read() as connection:
        finished = connection.scalar(_RESULT_SIZES, page)
        stop = start + _MOST_ROWS_A_PAGE if finished is None else finished
        stop = start + len(_page_sizes(connection, _TASK_SIZES, job_id, start, stop))
        return list(map(tuple, connection.execute(TASKS, page | {"stop": stop})))


def past_size(database: Database, job_id: str) -> int:
    """The size in bytes of what `read_past` gives."""
    size = func.sum(func.length(tasks.c.body) + results.c.size)
    with database.read() as connection:
        return connection.scalar(_PAST.with_only_columns(size), {"job": job_id}) or 0


def read_past(connection: Connection, job_id: str) -> list[PastTask]:
    """All the job's tasks that have a result, in order. It is empty if the job was deleted."""
    return [
        PastTask(*row) for row in connection.execute(_PAST.order_by(tasks.c.place), {"job": job_id})
    ]


def _page_sizes(
    connection: Connection, query: Any, job_id: str, start: int, stop: int
) -> list[int]:
    sizes: list[int] = []
    room = PAGE_BYTES
    span = {"job": job_id, "start": start, "stop": stop}
    for place, size in connection.execute(query, span).all():
        if place != start + len(sizes) or (sizes and size > room):
            break
        sizes.append(size)
        room -= size
    return sizes
