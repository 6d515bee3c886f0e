"""The `synthmill` command."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from synthmill.search import VERSION
from synthmill.search.core.task import Settings, Timeout
from synthmill.search.pipeline.defaults import Defaults, with_timeout
from synthmill.search.program.errors import InvalidTask
from synthmill.services.cli import compare, database, learn, models, service, sygus
from synthmill.services.cli.audiences import CommandsByAudience
from synthmill.services.cli.batch import UsageError, run_batch
from synthmill.services.cli.flags import (
    Disable,
    MaxWork,
    check,
    check_line,
    exit_quickly,
    refuse,
    setting,
)
from synthmill.services.cli.models import (
    LibraryFolder,
    Models,
    PolicyPatience,
    PolicyRouting,
    PolicyUrl,
    choose_networks,
    read_library,
)
from synthmill.services.cli.stored.jobs import app as jobs_app
from synthmill.services.cli.stored.libraries import app as libraries_app
from synthmill.services.cli.tables import export, filling, reshaping
from synthmill.workers.policies.model_clients import PATIENCE
from synthmill.workers.pool.capacity import default_concurrency
from synthmill.workers.pool.feed import solve_in_order
from synthmill.workers.runner import check_names
from synthmill.workers.runs import warm_up_all

app = typer.Typer(
    cls=CommandsByAudience,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
app.add_typer(filling.app)
app.add_typer(reshaping.app)
app.add_typer(export.app)
app.add_typer(jobs_app, name="jobs")
app.add_typer(libraries_app, name="libraries")
app.add_typer(learn.app)
app.add_typer(sygus.app)
app.add_typer(compare.app)
app.add_typer(service.app)
app.add_typer(database.app)
app.add_typer(models.app)
_DEFAULT = Defaults()


def _show_version(asked: bool) -> None:
    if asked:
        exit_quickly()
        print(VERSION)
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Program synthesis: examples in, programs out."""


@app.command()
def solve(
    tasks: Annotated[Path, typer.Argument(help="A JSON Lines file of tasks, or - for stdin.")],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="Where the results go, as JSON Lines.",
            show_default="stdout, in words on a terminal",
        ),
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Keep the results that the output already has.")
    ] = False,
    server: Annotated[
        str | None, setting("server", "Solve the tasks on the server at this URL.")
    ] = None,
    name: Annotated[
        str, typer.Option(help="With --server, a name to find the job by.", metavar="TEXT")
    ] = "",
    jobs: Annotated[
        int | None, setting("jobs", "Search processes to run.", min=1, show_default="all cores")
    ] = None,
    timeout: Annotated[
        float | None,
        setting("timeout", "Seconds for each task.", show_default="5, or ample with --max-work"),
    ] = None,
    max_work: MaxWork = None,
    max_timeout: Annotated[
        float | None, setting("max-timeout", "A cap on the timeouts that tasks ask for.")
    ] = None,
    memory: Annotated[
        int | None, setting("memory", "Megabytes for each task.", min=1, show_default="1024")
    ] = None,
    domain: Annotated[
        str | None,
        setting(
            "domain",
            "text, tables, intlists, functional, sygus or a plug-in.",
            show_default="detected from the task",
        ),
    ] = None,
    top_k: Annotated[
        int, setting("top-k", "The most programs to give. Each behaves differently.")
    ] = _DEFAULT.top_k,
    stop: Annotated[
        str | None, setting("stop", "first, improve or optimal.", show_default="the domain's")
    ] = None,
    strategy: Annotated[
        str | None,
        setting("strategy", "The search, such as astar or threshold.", show_default="the domain's"),
    ] = _DEFAULT.strategy,
    policy: Annotated[
        str | None,
        setting("policy", "The guidance, such as neural or none.", show_default="the domain's"),
    ] = None,
    ranker: Annotated[
        str | None, setting("ranker", "learned or written.", show_default="the domain's")
    ] = None,
    accept: Annotated[bool, setting("accept", "Count unconvincing programs as solved.")] = False,
    disable: Disable = None,
    library: LibraryFolder = None,
    models: Models = None,
    policy_url: PolicyUrl = None,
    policy_patience: PolicyPatience = PATIENCE,
    policy_routing: PolicyRouting = "quicker",
) -> None:
    """Find a program for each task, and write one result a line, in order."""
    exit_quickly()
    check_line("--name", name)
    if name and not server:
        refuse("--name is for a job on a server: add --server URL, or leave --name out")
    stored = str(library) if server and library and not library.exists() else None
    learned = None if stored else read_library(library, domain, stop, policy, is_local=not server)
    chosen: dict[str, Any] = {
        "domain": domain,
        "stop": stop,
        "timeout": timeout,
        "top_k": top_k,
        "strategy": strategy,
        "policy": policy or _DEFAULT.policy,
        "ranker": ranker or _DEFAULT.ranker,
        "accept": accept,
        "memory": memory,
        "max_timeout": max_timeout,
        "max_work": max_work,
        "disable": tuple(disable or ()),
        "library": learned and learned.version,
    }
    given = {field: value for field, value in chosen.items() if value is not None}
    defaults = Defaults(**with_timeout(given))
    choose_networks(models, policy_url, policy_patience, policy_routing)
    try:
        check_names(defaults.opened())
        for field in "max_work", "timeout", "top_k":
            check(field, getattr(defaults, field), Settings.__annotations__[field])
        check("max_timeout", max_timeout, Timeout | None)
        if server:
            from synthmill.services.cli.remote import run_batch_remotely  # httpx is slow to import.

            status = run_batch_remotely(
                server, tasks, output, defaults, memory, resume, name, stored or learned
            )
        else:
            processes = jobs or default_concurrency(defaults.memory)
            solver = partial(solve_in_order, processes=processes, library=learned)
            status = run_batch(tasks, output, defaults, solver, resume)
    except BrokenPipeError:  # The reader has left, as under `| head`. Typer then ends quietly.
        raise
    except (UsageError, InvalidTask, OSError) as error:
        refuse(str(error))
    raise typer.Exit(status)


@app.command()
def warm() -> None:
    """Compile the search kernels now, so that no task waits for the compiler."""
    warm_up_all()
