"""Gives results out: a job's as a stream, and a single task's when it comes."""

import asyncio
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import chain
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
_LONGEST_PAUSE_SECONDS = 0.25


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


async def pages_within(
    seconds: float, server: Context, job: Job, start: int
) -> Iterator[str] | None:
    """The results from this place on, once there is one. None if that takes too long.

    The first page is read here, while an outage can still be answered with its status.
    """
    began = refreshed = monotonic()
    age = (datetime.now(UTC) - job.created_at).total_seconds() if job.interactive else 0
    while True:
        pages = result_pages(server.database, job, start)
        if first := await run_in_threadpool(next, pages, ""):
            return chain([first], pages)
        waited = monotonic() - began
        if waited >= seconds or start >= job.total or server.is_out_of_time():
            return None
        # Often at first. After that, the wait adds at most a fifth to the time.
        least = 0.003 if job.interactive else 0.04
        await asyncio.sleep(min(max(least, (age + waited) / 5), _LONGEST_PAUSE_SECONDS))
        if monotonic() - refreshed > _LONGEST_PAUSE_SECONDS:  # It may have been cancelled.
            job = await run_in_threadpool(find_job, server.database, job.owner, job.id)
            refreshed = monotonic()


async def wait_for_result(request: Request, server: Context, job: Job) -> str:
    """Raises HTTPException if there is no point in waiting."""
    last_held = monotonic()
    while not (pages := await pages_within(1, server, job, 0)):
        if await run_in_threadpool(server.queue.is_held, job.id):
            last_held = monotonic()
        if monotonic() - last_held > _SECONDS_WITH_NO_WORKER:
            raise HTTPException(503, "no worker took the task: they are all busy, or none runs")
        if await request.is_disconnected():
            raise HTTPException(400, "the client left")
        if server.is_out_of_time():
            raise HTTPException(503, "the server is stopping")
    return next(pages)
