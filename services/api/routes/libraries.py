"""The routes for libraries. Each owner reaches only their own."""

import logging
from typing import Annotated
from urllib.parse import quote

import msgspec
from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from synthmill.search.pipeline.defaults import Defaults
from synthmill.search.pipeline.finished import LibraryDocument
from synthmill.services.api import openapi
from synthmill.services.api.access import Owner
from synthmill.services.api.context import Context, Server
from synthmill.services.api.models import IdempotencyKey, Job, Library, LibraryList, Named
from synthmill.services.api.routes.upload import JSON, MEGABYTE, receive_json
from synthmill.store import jobs, libraries, tables
from synthmill.store.database import Database
from synthmill.store.intake import Submission, submit
from synthmill.store.results import past_size
from synthmill.store.tally import Tally
from synthmill.workers.pool.messages import LearningTask
from synthmill.workers.queue.signals import Wake

_log = logging.getLogger(__name__)

router = APIRouter(prefix="/v1", responses=openapi.errors(401, 403, 422, 503))
_NOT_FOUND = openapi.errors(404)
# A worker reads a job that it learns from between two heartbeats, and holds all of it in memory.
_MOST_PAST_TASKS, _MOST_PAST_MEGABYTES = 20_000, 64


@router.post(
    "/libraries",
    status_code=201,
    responses={200: {"model": Library, "description": "You already have this library."}}
    | openapi.errors(409, 413, 415, 507),
    openapi_extra=openapi.LIBRARY_BODY,
)
async def upload_library(
    request: Request,
    response: Response,
    server: Server,
    owner: Owner,
    options: Annotated[Named, Query()],
) -> Library:
    """Store a library. Its id is a hash of its content, so a repeated upload stores nothing."""
    limits = server.limits
    body = await receive_json(request, limits.max_library, "a library", advice="")
    document = await run_in_threadpool(_checked, body)
    if len(document.body) > limits.max_library * MEGABYTE:  # It is stored in its usual layout.
        raise HTTPException(413, f"a library may have at most {limits.max_library:,} MB")
    name, most = options.name.strip() or None, limits.max_libraries
    found, is_new = await run_in_threadpool(
        libraries.add_library, server.database, owner, document, name, most
    )
    if is_new:
        _log.info("library stored", extra={"owner": owner, "bytes": found.size})
    response.status_code = 201 if is_new else 200
    response.headers["Location"] = f"/v1/libraries/{quote(found.id)}"
    return Library(**found._mapping)


@router.post(
    "/jobs/{id}/library", status_code=202, responses=openapi.errors(404, 409, 413, 429, 507)
)
def learn_library(
    response: Response,
    server: Server,
    owner: Owner,
    id: str,
    options: Annotated[Named, Query()],
    idempotency_key: IdempotencyKey = None,
) -> Job:
    """Start a job that learns a library from this one. Its one result gives the library's id."""
    database, limits = server.database, server.limits
    source = jobs.find_job(database, owner, id)
    _check_source(database, source)
    defaults = _learning_defaults(server, source)
    submission = Submission(
        owner=owner,
        most_jobs=limits.max_open_jobs,
        most_tasks=limits.max_backlog,
        most_libraries=limits.max_libraries,
        idempotency_key=idempotency_key,
        name=options.name.strip() or None,
        library=defaults.library,
        learns_from=source.id,
    )
    line = msgspec.json.encode(LearningTask(most_bytes=limits.max_library * MEGABYTE))
    job = submit(database, submission, defaults, [(0, line)], 1, digest=source.id)
    server.wake(Wake())
    _log.info("job accepted", extra={"job": job.id, "owner": owner, "learns_from": source.id})
    response.headers["Location"] = f"/v1/jobs/{job.id}"
    return Job.of(job)


@router.get("/libraries")
def list_libraries(server: Server, owner: Owner) -> LibraryList:
    """Your libraries, newest first."""
    found = libraries.list_libraries(server.database, owner)
    return LibraryList(libraries=[Library(**row._mapping) for row in found])


@router.get("/libraries/{id}", responses=_NOT_FOUND)
def get_library(server: Server, owner: Owner, id: str) -> Library:
    """A library's name, domain and size."""
    with server.database.read() as connection:
        return Library(**libraries.find_library(connection, owner, id)._mapping)


@router.get(
    "/libraries/{id}/document", response_class=Response, responses=openapi.LIBRARY | _NOT_FOUND
)
def download_library(server: Server, owner: Owner, id: str) -> Response:
    """The library itself."""
    with server.database.read() as connection:
        return Response(libraries.read_library(connection, owner, id), media_type=JSON)


@router.delete("/libraries/{id}", status_code=204, responses=openapi.errors(404, 409))
def delete_library(server: Server, owner: Owner, id: str) -> None:
    """Delete a library that no unfinished job names. The results that were found with it stay."""
    libraries.delete_library(server.database, owner, id)
    _log.info("library deleted", extra={"owner": owner})


def _check_source(database: Database, job: tables.Job) -> None:
    if job.finished < job.total:
        raise HTTPException(409, "the job is unfinished: wait for its end, or cancel it")
    if job.learns_from or not Tally.load(job.tally).counts.get("solved"):
        raise HTTPException(422, "the job found no program, so there is nothing to learn from")
    if (
        job.total > _MOST_PAST_TASKS
        or past_size(database, job.id) > _MOST_PAST_MEGABYTES * MEGABYTE
    ):
        raise HTTPException(
            413,
            f"a job to learn from may have {_MOST_PAST_TASKS:,} tasks, which with their results "
            f"may take {_MOST_PAST_MEGABYTES} MB: submit a part of it, or use `synthmill learn`",
        )


def _learning_defaults(server: Context, source: tables.Job) -> Defaults:
    """Learning gets the most time and memory. It builds on the job's library, unless deleted."""
    stored = {each.id for each in libraries.list_libraries(server.database, source.owner)}
    earlier = msgspec.json.decode(source.settings, type=Defaults).library
    limits = server.limits
    return Defaults(
        timeout=limits.max_timeout,
        max_timeout=limits.max_timeout,
        memory=limits.memory,
        library=earlier if earlier in stored else None,
    )


def _checked(body: bytes) -> LibraryDocument:
    """It needs no plug-in. So only a search can tell that the language lacks an operator."""
    from synthmill.models.library import files  # A server that gets no library stays small.

    try:
        return files.as_document(files.decode(body))
    except files.BadLibrary as error:
        raise HTTPException(422, str(error)) from None
