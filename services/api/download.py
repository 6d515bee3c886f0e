"""Gives results out: a job's as a stream, and a single task's when it comes."""

import asyncio
from collections.abc import Iterator
from time import monotonic

import msgspec
from fastapi import HTTPException, Request
from fastapi.concurrency import run_in_threadpool

from synthmill.search.task import Defaults
from synthmill.services.api.context import Context
from synthmill.store.database import Database
from synthmill.store.jobs import find_job
from synthmill.store.results import read_results, read_unfinished
from synthmill.store.tables import Job, State
from synthmill.workers.runner import prepare

_SECONDS_WITH_NO_WORKER = 30


def result_pages(database: Database, job: Job, start: int) -> Iterator[str]:
    """JSON Lines, up to the first unfinished task."""
    while start < job.total:
        lines = read_results(database, job.id, start)
        if not lines and job.state == State.CANCELLED:
            lines = _cancelled_results(database, job, start)
        if not lines:
            return
        yield "\n".join(lines) + "\n"
        start += len(lines)


def _cancelled_results(database: Database, job: Job, start: int) -> list[str]:
    """They are made when they are asked for, so that cancelling a large job takes no time."""
    defaults = msgspec.json.decode(job.settings, type=Defaults)
    tasks = (
        prepare(body.decode(errors="surrogateescape"), number, defaults)
        for number, body in read_unfinished(database, job.id, start)
    )
    cause = "the job was cancelled before this task ended: send it again to solve it"
    return [msgspec.json.encode(task.give_up("cancelled", cause)).decode() for task in tasks]


async def wait_for_result(request: Request, server: Context, job: Job) -> str:
    """Raises HTTPException if there is no point in waiting."""
    database, start = server.database, monotonic()
    next_check, last_held = start + 0.25, start
    while True:
        # Often at first. After that, the wait adds at most a fifth to the time.
        await asyncio.sleep(min(max(0.003, (monotonic() - start) / 5), 0.25))
        if page := await run_in_threadpool(next, result_pages(database, job, 0), ""):
            return page
        if monotonic() < next_check:
            continue
        next_check = monotonic() + 0.25
        job = await run_in_threadpool(find_job, database, job.owner, job.id)
        if await run_in_threadpool(server.queue.is_held, job.id):
            last_held = monotonic()
        if monotonic() - last_held > _SECONDS_WITH_NO_WORKER:
            raise HTTPException(503, "no worker took the task: check that workers are running")
        if server.is_stopping() or await request.is_disconnected():
            raise HTTPException(503, "the server is stopping")
