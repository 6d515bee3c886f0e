"""Reads a job's finished tasks in brief, for people to look through. It skips unfinished ones."""

from collections import Counter
from collections.abc import Collection
from itertools import accumulate
from typing import Any, NamedTuple

from pydantic_core import from_json
from sqlalchemy import ColumnElement, case, func, select

from synthmill.search.core.result import Status
from synthmill.store.database import Database
from synthmill.store.results import PAGE_BYTES
from synthmill.store.tables import Job, results
from synthmill.store.tally import Tally

MOST_CHARACTERS = 1000
MOST_TIMED_TASKS = 20_000

# A result starts with its id, status and message. The database would load all of a large one to
# give that start, so those are left out.
_START = case((results.c.size <= PAGE_BYTES, func.substr(results.c.body, 1, 4 * MOST_CHARACTERS)))
_BRIEFS = select(
    results.c.place,
    func.substr(results.c.task_id, 1, MOST_CHARACTERS + 1).label("id"),
    results.c.status,
    results.c.seconds,
    results.c.tests_passed,
    results.c.tests_total,
    func.substr(results.c.program, 1, MOST_CHARACTERS + 1).label("program"),
    _START.label("start"),
).order_by(results.c.place)


class TaskFilter(NamedTuple):
    statuses: Collection[Status] = ()  # With none, any status matches.
    failed_tests: bool = False


def finished_tasks(
    database: Database, job: Job, wanted: TaskFilter, offset: int, limit: int
) -> tuple[list[dict[str, Any]], int]:
    """A page of the finished tasks that match, in the job's order, and how many match in all."""
    tally = Tally.load(job.tally)
    tally.counts.pop("cancelled", None)  # A cancelled task has no stored result.
    count = sum(n for status, n in tally.counts.items() if status in (wanted.statuses or [status]))
    if wanted.failed_tests and tally.tests_passed == tally.tests_total:
        count = 0
    where: list[ColumnElement[bool]] = [results.c.job_id == job.id]
    if wanted.statuses:
        where.append(results.c.status.in_(wanted.statuses))
    with database.read() as connection:
        if wanted.failed_tests and count:
            where.append(results.c.tests_passed < results.c.tests_total)
            count = connection.scalars(select(func.count()).where(*where)).one()
        if offset >= count:
            return [], count
        # The limit is exact, so that the database stops reading at the last match.
        page = _BRIEFS.where(*where).offset(offset).limit(min(limit, count - offset))
        return [_brief(**row._mapping) for row in connection.execute(page)], count


def solved_times(database: Database, job_id: str) -> tuple[dict[float, int], int]:
    """How many tasks were solved within each time, and how many finished tasks were read."""
    query = select(results.c.status, results.c.seconds).where(results.c.job_id == job_id)
    with database.read() as connection:
        rows = connection.execute(query.order_by(results.c.place).limit(MOST_TIMED_TASKS)).all()
    times = Counter(float(f"{seconds:.2g}") for status, seconds in rows if status == "solved")
    rising = sorted(times)
    return dict(zip(rising, accumulate(times[time] for time in rising), strict=True)), len(rows)


def _brief(id: str, program: str | None, start: str | None, **others: Any) -> dict[str, Any]:
    message = start and from_json(start, allow_partial="trailing-strings").get("message")
    return others | {"id": _cut(id), "program": _cut(program), "message": _cut(message)}


def _cut(text: str | None) -> str | None:
    return f"{text[:MOST_CHARACTERS]}…" if text and len(text) > MOST_CHARACTERS else text
