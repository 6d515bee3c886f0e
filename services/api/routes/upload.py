"""Receives a request's tasks, checks them against the server's limits, and stores them as a job."""

from collections.abc import AsyncIterator, Iterator
from hashlib import blake2b
from io import TextIOWrapper
from tempfile import SpooledTemporaryFile

from fastapi import HTTPException, Request
from fastapi.concurrency import run_in_threadpool

from synthmill.search.pipeline.defaults import Defaults, with_timeout
from synthmill.search.program.errors import InvalidTask
from synthmill.services.api.context import Context
from synthmill.services.api.models import JobOptions, Limits, Options, SolveOptions
from synthmill.services.api.routes.task_array import BadArray, numbered_items
from synthmill.services.files.task_file import numbered_lines
from synthmill.store.intake import Submission, check_room, submit
from synthmill.store.tables import Job
from synthmill.workers.queue.signals import Wake
from synthmill.workers.runner import check_names

JSON, JSON_LINES = "application/json", "application/x-ndjson"
MEGABYTE = 2**20
_SPLIT = ": split it"
_SPOOL_BYTES = 65_536  # A body that is larger than this waits in a file, and not in memory.


async def receive_job(
    request: Request, server: Context, owner: str, options: JobOptions, idempotency_key: str | None
) -> Job:
    """Spools the body first, so that a slow client holds no transaction open in the database."""
    limits, defaults = server.limits, _defaults(options, server.limits)
    is_array = _media_type(request, JSON_LINES, "application/jsonl", JSON) == JSON
    blocks = _blocks(request, limits.max_body, "an upload")
    submission = Submission(
        owner=owner,
        most_jobs=limits.max_open_jobs,
        most_tasks=limits.max_backlog,
        idempotency_key=idempotency_key,
        name=options.name.strip() or None,
        library=options.library,
    )
    await run_in_threadpool(check_room, server.database, submission, 1)
    with SpooledTemporaryFile(_SPOOL_BYTES) as spool:
        async for block in blocks:
            spool.write(block)
        text = TextIOWrapper(spool, encoding="utf-8", errors="surrogateescape")

        def store() -> Job:
            total, digest = _count_and_hash(_tasks(text, is_array, limits), limits)
            lines = _tasks(text, is_array, limits)
            return submit(server.database, submission, defaults, lines, total, digest)

        job = await run_in_threadpool(store)
    server.wake(Wake())
    return job


async def receive_task(request: Request, server: Context, owner: str, options: SolveOptions) -> Job:
    limits, defaults = server.limits, _defaults(options, server.limits)
    body = await receive_json(request, limits.max_task, "a task")
    limit = limits.max_open_solves
    submission = Submission(
        owner=owner,
        most_jobs=limit,
        most_tasks=limit,
        interactive=True,
        transient=not options.keep,
        library=options.library,
    )
    lines = [(1, body.removeprefix("\ufeff".encode()))]
    job = await run_in_threadpool(submit, server.database, submission, defaults, lines, 1, "")
    server.wake(Wake(interactive=True))
    return job


async def receive_json(request: Request, megabytes: int, what: str, advice: str = _SPLIT) -> bytes:
    _media_type(request, JSON)
    with SpooledTemporaryFile(_SPOOL_BYTES) as spool:
        async for block in _blocks(request, megabytes, what, advice):
            spool.write(block)
        spool.seek(0)
        return spool.read()


def _defaults(options: Options, limits: Limits) -> Defaults:
    chosen = options.model_dump(exclude_none=True, exclude={"keep", "name"})
    chosen.setdefault("memory", limits.memory)
    defaults = Defaults(**with_timeout(chosen)).within(limits.memory, limits.max_timeout)
    try:
        check_names(defaults.opened())
    except InvalidTask as error:
        raise HTTPException(422, str(error)) from None
    return defaults


def _media_type(request: Request, *accepted: str) -> str:
    found = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if found not in accepted:
        raise HTTPException(415, f"the Content-Type must be {' or '.join(accepted)}")
    if request.headers.get("content-encoding", "identity") != "identity":
        raise HTTPException(415, "the body must not be compressed")
    return found


def _blocks(
    request: Request, megabytes: int, what: str, advice: str = _SPLIT
) -> AsyncIterator[bytes]:
    """Streams the body. One whose Content-Length is too large is refused before it is read."""

    def check(size: int) -> None:
        if size > megabytes * MEGABYTE:
            raise HTTPException(413, f"{what} may have at most {megabytes:,} MB{advice}")

    async def read() -> AsyncIterator[bytes]:
        size = 0
        async for block in request.stream():
            check(size := size + len(block))
            yield block

    check(int(request.headers.get("content-length", 0)))
    return read()


def _tasks(text: TextIOWrapper, is_array: bool, limits: Limits) -> Iterator[tuple[int, bytes]]:
    longest = limits.max_task * MEGABYTE
    text.seek(0)
    try:
        for number, line in (numbered_items if is_array else numbered_lines)(text, longest):
            body = line.encode(errors="surrogateescape")
            if len(body) > longest:
                where = f"task {number}" if is_array else f"line {number}"
                raise HTTPException(413, f"{where}: a task may have at most {limits.max_task:,} MB")
            yield number, body
    except BadArray as error:
        raise HTTPException(400, str(error)) from None


def _count_and_hash(tasks: Iterator[tuple[int, bytes]], limits: Limits) -> tuple[int, str]:
    """Counts the tasks, and hashes them so that a repeated request can be recognised."""
    limit = min(limits.max_job, limits.max_backlog)
    total, digest = 0, blake2b(digest_size=16)
    for total, (number, body) in enumerate(tasks, 1):
        if total > limit:
            raise HTTPException(413, f"a job may have at most {limit:,} tasks: split it")
        digest.update(b"%d %d %b" % (number, len(body), body))
    return total, digest.hexdigest()
