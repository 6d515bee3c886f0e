"""Reads a job's results, and the tasks that have none, a bounded page at a time."""

from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, bindparam, func, select

from synthmill.store.database import Database
from synthmill.store.tables import results, tasks

_MOST_ROWS_A_PAGE = 1000
_MOST_BYTES_A_PAGE = 1_000_000


def _in_range(table: Table, *columns: ColumnElement[Any]) -> Any:
    places = table.c.place >= bindparam("start"), table.c.place < bindparam("stop")
    query = select(*columns).where(table.c.job_id == bindparam("job"), *places)
    return query.order_by(table.c.place)


TASKS = _in_range(tasks, tasks.c.line, tasks.c.body)
_TASK_SIZES = _in_range(tasks, tasks.c.place, func.length(tasks.c.body))
_RESULTS = _in_range(results, results.c.body)
_RESULT_SIZES = _in_range(results, results.c.place, results.c.size)


def read_results(database: Database, job_id: str, start: int) -> list[str]:
    """The first few from this place on, up to a task that has none."""
    with database.read() as connection:
        stop = _end_of_page(connection, _RESULT_SIZES, job_id, start, start + _MOST_ROWS_A_PAGE)
        page = {"job": job_id, "start": start, "stop": stop}
        return list(connection.scalars(_RESULTS, page)) if stop > start else []


def read_unfinished(database: Database, job_id: str, start: int) -> list[tuple[int, bytes]]:
    """The first few tasks from this place on, with their line numbers, up to one with a result."""
    near = {"job": job_id, "start": start, "stop": start + _MOST_ROWS_A_PAGE}
    with database.read() as connection:
        finished = connection.scalar(_RESULT_SIZES, near)
        stop = start + _MOST_ROWS_A_PAGE if finished is None else finished
        stop = _end_of_page(connection, _TASK_SIZES, job_id, start, stop)
        return list(map(tuple, connection.execute(TASKS, near | {"stop": stop})))


def _end_of_page(connection: Connection, sizes: Any, job_id: str, start: int, stop: int) -> int:
    end, room = start, _MOST_BYTES_A_PAGE
    for place, size in connection.execute(
        sizes, {"job": job_id, "start": start, "stop": stop}
    ).all():
        if place != end or room < 0:
            break
        end, room = end + 1, room - size
    return end
