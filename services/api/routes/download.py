"""Sends results: those of a job as a stream, and that of a single task as soon as it is stored.

A download reads its next page only when the client has taken the last one, and a result that is
larger than a page is sent in slices. A semaphore bounds the pages in memory across all downloads.
"""

import asyncio
import logging
from collections.abc import AsyncGenerator, Callable
from contextlib import AsyncExitStack, aclosing
from datetime import UTC, datetime
from functools import partial
from time import monotonic

import anyio
import msgspec
from fastapi import HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from synthmill.search.pipeline.defaults import Defaults
from synthmill.services.api.context import Context
from synthmill.store.database import Database, Unavailable
from synthmill.store.jobs import NoSuchJob, find_job
from synthmill.store.results import (
    PAGE_BYTES,
    next_finished,
    read_result_slice,
    read_results,
    read_unfinished,
    result_sizes,
)
from synthmill.store.tables import Job, State
from synthmill.workers.runner import prepare

_log = logging.getLogger(__name__)

Blocks = AsyncGenerator[bytes, None]

_SECONDS_WITH_NO_WORKER = 30
_LONGEST_PAUSE_SECONDS = 0.25
# A connection buffers this much anyway, so a smaller page doesn't wait for the semaphore.
_SMALL_BYTES = 65_536
_MAX_SLICES = 32  # Slices are kept few, since Postgres decompresses the whole result for each.
_PAGES_IN_MEMORY = asyncio.Semaphore(64)
_PAGES_BEING_READ = anyio.CapacityLimiter(2)


def are_downloads_full() -> bool:
    """True if a further download would have to wait for memory."""
    return _PAGES_IN_MEMORY.locked()


class Download(StreamingResponse):
    """A streamed response that closes `cleanup` before its last byte, or when it is broken off."""

    def __init__(
        self, blocks: Blocks, media_type: str, cleanup: AsyncExitStack | None = None
    ) -> None:
        super().__init__(blocks, media_type=media_type)
        self._blocks, self._cleanup = blocks, cleanup or AsyncExitStack()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with self._cleanup:
            await super().__call__(scope, receive, send)

    async def stream_response(self, send: Send) -> None:
        await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        try:
            async with self._cleanup, aclosing(self._blocks):
                async for block in self._blocks:
                    await send({"type": "http.response.body", "body": block, "more_body": True})
        except (NoSuchJob, Unavailable) as error:
            cause = str(error) or "its job was deleted"
            _log.warning("a download was broken off", extra={"cause": cause})
        else:
            await send({"type": "http.response.body"})


async def results_within(
    seconds: float, server: Context, job: Job, start: int, gaps: bool = False
) -> Blocks | None:
    """Waits for the result at index `start`, and returns the stream of results from there on.

    Returns None if that result doesn't come within `seconds`. With `gaps`, the tasks that are
    unfinished are passed over.
    """
    began = refreshed = monotonic()
    age = (datetime.now(UTC) - job.created_at).total_seconds() if job.interactive else 0
    while start < job.total:
        start, sizes = await run_in_threadpool(_next_page, server.database, job, start, gaps)
        if sizes or job.state == State.CANCELLED:
            return _blocks(server.database, job, start, sizes, gaps)
        waited = monotonic() - began
        if waited >= seconds or server.is_out_of_time():
            break
        # Polls are frequent at first. Later, a pause adds at most a fifth to the time so far.
        least = 0.003 if job.interactive else 0.04
        await asyncio.sleep(min(max(least, (age + waited) / 5), _LONGEST_PAUSE_SECONDS))
        if monotonic() - refreshed > _LONGEST_PAUSE_SECONDS:  # The job may have been cancelled.
            job = await run_in_threadpool(find_job, server.database, job.owner, job.id)
            refreshed = monotonic()
    return None


async def wait_for_result(request: Request, server: Context, job: Job) -> Blocks:
    """Waits for a single task's result. Raises HTTPException once waiting is pointless."""
    last_leased = monotonic()
    while not (result := await results_within(1, server, job, 0)):
        if await run_in_threadpool(server.queue.is_held, job.id):
            last_leased = monotonic()
        if monotonic() - last_leased > _SECONDS_WITH_NO_WORKER:
            raise HTTPException(503, "no worker took the task: they are all busy, or none runs")
        if await request.is_disconnected():
            raise HTTPException(400, "the client left")
        if server.is_out_of_time():
            raise HTTPException(503, "the server is stopping")
    return result


def _next_page(database: Database, job: Job, start: int, gaps: bool) -> tuple[int, list[int]]:
    """The index at which the next page starts, and the sizes of its results."""
    if gaps and job.state != State.CANCELLED:
        start = next_finished(database, job.id, start, job.total) or start
    return start, result_sizes(database, job.id, start)


async def _blocks(database: Database, job: Job, start: int, sizes: list[int], gaps: bool) -> Blocks:
    """Yields JSON Lines up to the first unfinished task, or with `gaps` to the last finished one.

    `sizes` are the sizes of the results on the first page.
    """
    while sizes or job.state == State.CANCELLED:
        for read in _readers(database, job, start, sizes):
            is_small = 0 < sum(sizes) <= _SMALL_BYTES
            async with AsyncExitStack() if is_small else _PAGES_IN_MEMORY:
                limiter = None if is_small else _PAGES_BEING_READ
                if not (block := await anyio.to_thread.run_sync(read, limiter=limiter)):
                    raise NoSuchJob
                start += block.count(b"\n")
                yield block
                # The connection has its own copy now. Sending an empty block waits until that copy
                # has left, so the semaphore covers it too.
                del block
                yield b""
        if start >= job.total:
            return
        start, sizes = await run_in_threadpool(_next_page, database, job, start, gaps)
    # The results also run out when their job is deleted, and that stream must not end as if whole.
    await run_in_threadpool(find_job, database, job.owner, job.id)


def _readers(
    database: Database, job: Job, start: int, sizes: list[int]
) -> list[Callable[[], bytes]]:
    """Returns a function to read each block of a page. It reads no bytes if the job is deleted."""
    if not sizes:
        return [partial(_cancelled_lines, database, job, start)]
    if sizes[0] <= PAGE_BYTES:
        return [partial(_stored_lines, database, job, start, start + len(sizes))]
    step = max(PAGE_BYTES, sizes[0] // _MAX_SLICES + 1)
    read = partial(read_result_slice, database, job.id, start)
    return [partial(read, at, min(step, sizes[0] - at)) for at in range(0, sizes[0], step)]


def _stored_lines(database: Database, job: Job, start: int, stop: int) -> bytes:
    lines = read_results(database, job.id, start, stop)
    return "\n".join([*lines, ""]).encode() if len(lines) == stop - start else b""


def _cancelled_lines(database: Database, job: Job, start: int) -> bytes:
    """Makes cancelled tasks' results on demand, so that cancelling a large job takes no time."""
    defaults = msgspec.json.decode(job.settings, type=Defaults)
    tasks = (
        prepare(body.decode(errors="surrogateescape"), number, defaults)
        for number, body in read_unfinished(database, job.id, start)
    )
    cause = "the job was cancelled before this task ended: send it again to solve it"
    return b"".join(msgspec.json.encode(task.give_up("cancelled", cause)) + b"\n" for task in tasks)
