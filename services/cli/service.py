"""The commands that run the service. They import it only when called, so `solve` starts quickly."""

from typing import Annotated
from urllib.parse import urlsplit

import typer

from synthmill.search.core.task import Timeout
from synthmill.search.pipeline.defaults import Defaults
from synthmill.services.cli.database import MAX_DAYS, open_database, refusing
from synthmill.services.cli.flags import LOOPBACK, DatabaseUrl, LogLevel, check, refuse, setting
from synthmill.services.cli.models import (
    Models,
    PolicyPatience,
    PolicyRouting,
    PolicyUrl,
    choose_networks,
)
from synthmill.workers.policies.model_clients import PATIENCE
from synthmill.workers.pool.capacity import Capacity, default_concurrency

app = typer.Typer()

_MEMORY = Defaults().memory
_MAX_TIMEOUT = 600.0
_A_DAY = 86_400

RedisUrl = Annotated[str | None, setting("redis-url", "The workers' Redis, as redis://…")]
Concurrency = Annotated[
    int | None, setting("concurrency", "Search processes.", min=1, show_default="all cores")
]
Reserve = Annotated[int, setting("reserve", "Extra processes for /v1/solve only.", min=0)]
Memory = Annotated[int, setting("memory", "The most megabytes for a task.", min=1)]


@app.command()
def serve(
    context: typer.Context,
    host: Annotated[str, setting("host", "Other than loopback, it needs API keys.")] = LOOPBACK,
    port: Annotated[int, setting("port", "0 picks a free port.", min=0, max=65535)] = 8000,
    database_url: DatabaseUrl = None,
    redis_url: RedisUrl = None,
    concurrency: Concurrency = None,
    reserve: Reserve = 1,
    memory: Memory = _MEMORY,
    max_timeout: Annotated[float, setting("max-timeout", "The longest timeout.")] = _MAX_TIMEOUT,
    max_body: Annotated[int, setting("max-body", "An upload's limit, in MB.", min=1)] = 2048,
    max_task: Annotated[int, setting("max-task", "A task's limit, in MB.", min=1, max=190)] = 16,
    max_job: Annotated[int, setting("max-job", "Tasks in a job.", min=1, max=10**9)] = 5_000_000,
    max_backlog: Annotated[
        int, setting("max-backlog", "The most unfinished tasks of one owner.", min=1)
    ] = 10_000_000,
    max_open_jobs: Annotated[
        int, setting("max-open-jobs", "The most unfinished jobs of one owner.", min=1)
    ] = 1000,
    max_open_solves: Annotated[
        int, setting("max-open-solves", "The most open /v1/solve requests of one owner.", min=1)
    ] = 100,
    max_library: Annotated[
        int, setting("max-library", "A library's limit, in MB.", min=1, max=16)
    ] = 8,
    max_libraries: Annotated[
        int, setting("max-libraries", "The most libraries of one owner.", min=0, max=10_000)
    ] = 100,
    max_stall: Annotated[
        int, setting("max-stall", "Seconds that a client may send or read nothing.", min=1)
    ] = 30,
    keep_days: Annotated[
        float | None, setting("keep-days", "Days to keep a job after it ends.", min=0, max=MAX_DAYS)
    ] = None,
    drain: Annotated[
        int, setting("drain", "Seconds to take requests after SIGTERM.", min=0, max=_A_DAY)
    ] = 0,
    grace: Annotated[
        int, setting("grace", "Further seconds to finish open requests.", min=2, max=_A_DAY)
    ] = 10,
    models: Models = None,
    policy_url: PolicyUrl = None,
    policy_patience: PolicyPatience = PATIENCE,
    policy_routing: PolicyRouting = "quicker",
    log_level: LogLevel = "info",
) -> None:
    """Serve the API and the web page. Without Redis, it also runs the searches."""
    from synthmill.services.api.models import Limits
    from synthmill.services.api.server import Stopping, run_server

    check("max_timeout", max_timeout, Timeout)
    limits = Limits.model_validate(context.params)  # Each limit has the name of its flag.
    choose_networks(models, policy_url, policy_patience, policy_routing)
    capacity = _capacity(concurrency, reserve, memory, max_timeout)
    with refusing():
        database = open_database(database_url, may_be_down=True)
        searchers, stopping = redis_url or capacity, Stopping(drain, grace)
        status = run_server(
            (host, port), database, limits, searchers, keep_days, stopping, log_level
        )
    raise typer.Exit(status)


@app.command()
def token(
    server: Annotated[str, setting("server", "The server's URL.")] = f"http://{LOOPBACK}:8000",
    link: Annotated[bool, typer.Option("--link", help="Print the web page's link.")] = False,
) -> None:
    """Print the token of a server that you run on this machine, for curl or a browser."""
    from synthmill.services.files.tokens import find_token

    try:
        url = urlsplit(server)
        found = find_token(url.hostname or "", url.port or 80)
    except ValueError:
        found = None
    if not found:
        refuse(
            "you run no server at this loopback address: start `synthmill serve`, or give its "
            "URL, as in --server http://127.0.0.1:8000"
        )
    print(found.link if link else found.secret)


@app.command()
def worker(
    database_url: DatabaseUrl = None,
    redis_url: RedisUrl = None,
    concurrency: Concurrency = None,
    reserve: Reserve = 1,
    memory: Memory = _MEMORY,
    max_timeout: Annotated[
        float | None, setting("max-timeout", "The longest timeout.", show_default="the API's")
    ] = None,
    metrics_host: Annotated[str, setting("metrics-host", "For /metrics and probes.")] = LOOPBACK,
    metrics_port: Annotated[
        int | None,
        setting(
            "metrics-port", "Their port.", min=0, max=65535, show_default="the first free from 9640"
        ),
    ] = None,
    models: Models = None,
    policy_url: PolicyUrl = None,
    policy_patience: PolicyPatience = PATIENCE,
    policy_routing: PolicyRouting = "quicker",
    log_level: LogLevel = "info",
) -> None:
    """Run a Celery worker that searches for the API's jobs."""
    check("max_timeout", max_timeout, Timeout | None)
    if not redis_url:
        refuse("a worker needs SYNTHMILL_REDIS_URL. Without Redis, use `synthmill serve`")
    choose_networks(models, policy_url, policy_patience, policy_routing)
    capacity = _capacity(concurrency, reserve, memory, max_timeout)
    with refusing():
        from synthmill.workers.queue.worker import run_worker

        database = open_database(database_url, may_be_down=True)
        status = run_worker(database, redis_url, capacity, (metrics_host, metrics_port), log_level)
    raise typer.Exit(status)


def _capacity(
    concurrency: int | None, reserve: int, memory: int, max_timeout: float | None
) -> Capacity:
    concurrency = concurrency or default_concurrency(memory, reserve=reserve)
    return Capacity(concurrency, reserve, memory, max_timeout)
