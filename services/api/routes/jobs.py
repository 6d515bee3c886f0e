"""The routes for jobs and single tasks."""

import logging
from contextlib import AsyncExitStack
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from synthmill.services.api import openapi
from synthmill.services.api.access import Owner
from synthmill.services.api.context import Context, Server
from synthmill.services.api.models import (
    Account,
    FinishedTask,
    FinishedTasks,
    IdempotencyKey,
    Job,
    JobList,
    JobOptions,
    JobPage,
    Limits,
    ResultPage,
    SolvedWithin,
    SolveOptions,
    TaskPage,
    Times,
)
from synthmill.services.api.routes.download import Download, results_within, wait_for_result
from synthmill.services.api.routes.transient import deleting_after
from synthmill.services.api.routes.upload import JSON, JSON_LINES, receive_job, receive_task
from synthmill.store import jobs, overview, tables
from synthmill.workers.telemetry import metrics

_log = logging.getLogger(__name__)

router = APIRouter(prefix="/v1", responses=openapi.errors(401, 403, 422, 503))
_NOT_FOUND = openapi.errors(404)


@router.post(
    "/jobs",
    status_code=202,
    responses=openapi.errors(400, 404, 409, 413, 415, 429, 507),
    openapi_extra=openapi.JOB_BODY,
)
async def create_job(
    request: Request,
    response: Response,
    server: Server,
    owner: Owner,
    options: Annotated[JobOptions, Query()],
    idempotency_key: IdempotencyKey = None,
) -> Job:
    """Store tasks as a job. A malformed task gets an `invalid` result, and harms no other."""
    job = await receive_job(request, server, owner, options, idempotency_key)
    _log.info("job accepted", extra={"job": job.id, "owner": owner, "tasks": job.total})
    response.headers["Location"] = f"/v1/jobs/{job.id}"
    return Job.of(job)


@router.get("/jobs")
def list_jobs(server: Server, owner: Owner, page: Annotated[JobPage, Query()]) -> JobList:
    """Your jobs, newest first."""
    found = jobs.list_jobs(
        server.database, owner, page.interactive, page.before, page.limit + 1, page.search
    )
    last = found[-2].id if len(found) > page.limit else None
    return JobList(jobs=list(map(Job.of, found[: page.limit])), next=last)


@router.get("/jobs/{id}", responses=_NOT_FOUND)
def get_job(server: Server, owner: Owner, id: str) -> Job:
    """A job's state and scores."""
    return Job.of(jobs.find_job(server.database, owner, id))


@router.get(
    "/jobs/{id}/results", response_class=StreamingResponse, responses=openapi.RESULTS | _NOT_FOUND
)
async def get_results(
    server: Server, owner: Owner, id: str, page: Annotated[ResultPage, Query()]
) -> Response:
    """The results in the tasks' order, up to the first unfinished task unless `gaps` is set."""
    job = await run_in_threadpool(jobs.find_job, server.database, owner, id)
    results = await results_within(page.wait, server, job, page.offset, page.gaps)
    return Download(results, JSON_LINES) if results else Response(media_type=JSON_LINES)


@router.get("/jobs/{id}/tasks", responses=_NOT_FOUND)
def list_tasks(
    server: Server, owner: Owner, id: str, page: Annotated[TaskPage, Query()]
) -> FinishedTasks:
    """The tasks that have run, in brief and in their order, though earlier ones are unfinished."""
    job = jobs.find_job(server.database, owner, id)
    wanted = overview.TaskFilter(page.status, page.failed_tests)
    found, count = overview.finished_tasks(server.database, job, wanted, page.offset, page.limit)
    return FinishedTasks(tasks=[FinishedTask(**task) for task in found], count=count)


@router.get("/jobs/{id}/times", responses=_NOT_FOUND)
def get_times(server: Server, owner: Owner, id: str) -> Times:
    """How many tasks were solved within each time."""
    job = jobs.find_job(server.database, owner, id)
    solved, tasks = overview.solved_times(server.database, job.id)
    return Times(points=[SolvedWithin(seconds=s, solved=n) for s, n in solved.items()], tasks=tasks)


@router.post("/jobs/{id}/cancel", responses=_NOT_FOUND)
def cancel_job(server: Server, owner: Owner, id: str) -> Job:
    """Stop a job. The results that it has stay, and the other tasks are `cancelled`."""
    return Job.of(_cancel(server, owner, id))


@router.delete("/jobs/{id}", status_code=204, responses=_NOT_FOUND)
def delete_job(server: Server, owner: Owner, id: str) -> None:
    """Stop a job, and delete its tasks and results."""
    jobs.purge(server.database, _cancel(server, owner, id).id)
    _log.info("job deleted", extra={"job": id})


@router.post(
    "/solve",
    response_class=Response,
    responses=openapi.RESULT | openapi.errors(404, 413, 415, 429, 507),
    openapi_extra=openapi.TASK_BODY,
)
async def solve(
    request: Request, server: Server, owner: Owner, options: Annotated[SolveOptions, Query()]
) -> Response:
    """Solve one task, ahead of batch work. Its job, if it is kept, is named in Content-Location."""
    job = await receive_task(request, server, owner, options)
    async with AsyncExitStack() as cleanup:
        if not options.keep:
            await cleanup.enter_async_context(deleting_after(server.database, job.id))
        try:
            result = await wait_for_result(request, server, job)
        except HTTPException:
            await run_in_threadpool(_cancel, server, owner, job.id)
            raise
        response = Download(result, JSON, cleanup.pop_all())
    if options.keep:
        response.headers["Content-Location"] = f"/v1/jobs/{job.id}/results"
    return response


@router.get("/limits")
async def get_limits(server: Server, _: Owner) -> Limits:
    """This server's limits."""
    return server.limits


@router.get("/account")
async def get_account(request: Request, owner: Owner) -> Account:
    """Whose jobs this key or token reaches."""
    has_key = hasattr(request.state, "owner")
    return Account(owner=owner, signed_in_with="key" if has_key else "token")


def _cancel(server: Context, owner: str, job_id: str) -> tables.Job:
    job, cancelled = jobs.cancel_job(server.database, owner, job_id)
    if cancelled:
        metrics.TASKS.labels(metrics.NO_DOMAIN, "cancelled").inc(cancelled)
        _log.info("job cancelled", extra={"job": job.id, "tasks": cancelled})
    return job
