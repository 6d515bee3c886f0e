"""The command that learns a library. It imports the loop only when called."""

import shlex
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Annotated, Any

import typer

from synthmill.search.core.task import Timeout, Work
from synthmill.search.pipeline.defaults import Defaults, with_timeout
from synthmill.search.program.errors import InvalidTask
from synthmill.services.cli.batch import Interrupts
from synthmill.services.cli.flags import MaxWork, check, exit_quickly, notify, refuse, setting
from synthmill.services.cli.progress import Progress
from synthmill.services.files.messages import counted
from synthmill.services.files.task_file import STANDARD_STREAM, numbered_lines, open_tasks
from synthmill.services.learning import ROUNDS
from synthmill.workers.pool.capacity import default_concurrency
from synthmill.workers.runner import check_names

if TYPE_CHECKING:
    from synthmill.services.learning.waking import Results, Wake, Waker

app = typer.Typer()


@app.command()
def learn(
    tasks: Annotated[Path, typer.Argument(help="A JSON Lines file of tasks, or - for stdin.")],
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", metavar="DIR", help="The library's folder. A run resumes from it."
        ),
    ],
    rounds: Annotated[int, typer.Option(help="The most rounds, in all.", min=1)] = ROUNDS,
    timeout: Annotated[
        float | None,
        setting("timeout", "Seconds for each search.", show_default="5, or ample with --max-work"),
    ] = None,
    max_work: MaxWork = None,
    domain: Annotated[
        str | None,
        setting("domain", "functional, sygus or a plug-in.", show_default="that of the tasks"),
    ] = None,
    server: Annotated[
        str | None, setting("server", "Run the searches as jobs on the server at this URL.")
    ] = None,
    jobs: Annotated[
        int | None, setting("jobs", "Search processes to run.", min=1, show_default="all cores")
    ] = None,
    memory: Annotated[
        int, setting("memory", "Megabytes for each search.", min=1)
    ] = Defaults().memory,
    functions: Annotated[bool, typer.Option(help="Learn functions.")] = True,
    network: Annotated[bool, typer.Option(help="Train a recognition network.")] = True,
    seed: Annotated[int, typer.Option(help="Seeds what is sampled.", min=0, max=2**32 - 1)] = 0,
) -> None:
    """Learn a library from tasks, with which `solve --library` solves more of their kind."""
    from synthmill.services.learning.loop import Learner, NothingSolved, Options
    from synthmill.services.learning.remote import on_server
    from synthmill.services.learning.waking import in_pool
    from synthmill.services.python.client import Client, ServerError

    exit_quickly()
    if output == STANDARD_STREAM:
        refuse("a library can't go to standard output: name a folder with -o")
    check("timeout", timeout, Timeout | None)
    check("max_work", max_work, Work | None)
    chosen = {"domain": domain, "timeout": timeout, "max_work": max_work, "memory": memory}
    given: dict[str, Any] = {name: value for name, value in chosen.items() if value is not None}
    defaults, interrupts = Defaults(**with_timeout(given)), Interrupts()
    try:
        client = Client(server, notify=notify) if server else None
    except ValueError as error:
        refuse(str(error))
    waker: Waker = partial(in_pool, jobs or default_concurrency(memory))
    try:
        with ExitStack() as afterwards:
            waker = partial(on_server, afterwards.enter_context(client)) if client else waker
            check_names(defaults.opened())
            lines = numbered_lines(afterwards.enter_context(open_tasks(tasks)))
            learner = Learner(lines, output, defaults, Options(functions, network, seed), notify)
            for each in learner.run(rounds, partial(_with_progress, waker), tasks):
                print(each, flush=True)
    except KeyboardInterrupt:
        notify("stopped: run the same command to go on")
        raise typer.Exit(128 + interrupts.caught) from None
    except BrokenPipeError:  # The reader has left, as under `| head`. Typer then ends quietly.
        raise
    except NothingSolved as error:
        notify(str(error))
        raise typer.Exit(1) from None
    except (InvalidTask, ServerError, OSError) as error:
        refuse(str(error))
    if learner.rounds_done < rounds:
        notify("the last searches found no new program, so more rounds would change nothing")
    solved, done = counted(learner.solved, "solved task"), counted(learner.rounds_done, "round")
    notify(f"{solved} after {done}: to use the library, add --library {shlex.quote(str(output))}")


def _with_progress(waker: "Waker", wake: "Wake") -> "Results":
    """Solved tasks get little work, so a tally of this round's statuses would mislead."""
    start = perf_counter()
    with closing(Progress(lambda: len(wake.lines))) as progress, closing(waker(wake)) as groups:
        for results in groups:
            progress.add(results)
            yield results
    notify(f"searched {counted(progress.count, 'task')} in {perf_counter() - start:.1f} s")
