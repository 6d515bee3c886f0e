"""The `synthmill` command."""

import sys
from pathlib import Path
from typing import Annotated, Any, NoReturn

import msgspec
import typer

from synthmill.search import VERSION
from synthmill.search.task import InvalidTask, Settings, Timeout
from synthmill.services.batch import BadCall, run_batch
from synthmill.services.task_file import STANDARD_STREAM
from synthmill.workers.capacity import default_concurrency
from synthmill.workers.runner import check_names

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
_DEFAULT = Settings()


def _setting(name: str, help: str, **options: Any) -> Any:
    """A flag, and the variable that stands in for it."""
    variable = f"SYNTHMILL_{name.upper().replace('-', '_')}"
    return typer.Option(f"--{name}", envvar=variable, help=help, **options)


def _show_version(asked: bool) -> None:
    if asked:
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
        Path, typer.Option("--output", "-o", help="Where the results go.", show_default="stdout")
    ] = STANDARD_STREAM,
    resume: Annotated[
        bool, typer.Option("--resume", help="Keep the results that the output already has.")
    ] = False,
    jobs: Annotated[
        int | None, _setting("jobs", "Processes to run.", min=1, show_default="all cores")
    ] = None,
    timeout: Annotated[float, _setting("timeout", "Seconds for each task.")] = _DEFAULT.timeout,
    max_timeout: Annotated[
        float | None, _setting("max-timeout", "A cap on the timeouts that tasks ask for.")
    ] = None,
    memory: Annotated[int, _setting("memory", "Megabytes for each task.")] = _DEFAULT.memory,
    domain: Annotated[
        str | None, _setting("domain", "text or intlists.", show_default="by the examples")
    ] = None,
    top_k: Annotated[
        int, _setting("top-k", "How many programs that behave differently.")
    ] = _DEFAULT.top_k,
    stop: Annotated[
        str | None, _setting("stop", "first or optimal.", show_default="the language's")
    ] = None,
    strategy: Annotated[str, _setting("strategy", "astar or bnb.")] = _DEFAULT.strategy,
    policy: Annotated[str, _setting("policy", "What orders the search.")] = _DEFAULT.policy,
    ranker: Annotated[str, _setting("ranker", "What orders the programs.")] = _DEFAULT.ranker,
) -> None:
    """Find a program for each task, and write one result a line, in order."""
    chosen: dict[str, Any] = {
        "domain": domain,
        "stop": stop,
        "timeout": timeout,
        "top_k": top_k,
        "strategy": strategy,
        "policy": policy,
        "ranker": ranker,
        "memory": memory,
    }
    settings = Settings(**chosen)
    try:
        check_names(settings)
        for name in "timeout", "top_k", "memory":
            _check(name, chosen[name], Settings.__annotations__[name])
        _check("max_timeout", max_timeout, Timeout | None)
        jobs = jobs or default_concurrency(memory)
        status = run_batch(
            tasks, output, settings, jobs=jobs, resume=resume, max_timeout=max_timeout
        )
    except BrokenPipeError:  # As under `| head`. Typer ends quietly.
        raise
    except (BadCall, InvalidTask, OSError) as error:
        _refuse(str(error))
    raise typer.Exit(status)


def _check(name: str, value: Any, type: Any) -> None:
    """Flags are held to the same limits as a task's fields."""
    try:
        msgspec.convert(value, type)
    except msgspec.ValidationError as error:
        _refuse(f"--{name.replace('_', '-')} or SYNTHMILL_{name.upper()}: {error}")


def _refuse(message: str) -> NoReturn:
    print(f"synthmill: {message}", file=sys.stderr)
    raise typer.Exit(2)
