"""The commands for the jobs on a server. A terminal gets words, and a pipe gets JSON Lines."""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args

import msgspec
import typer

from synthmill.search.core.result import Status
from synthmill.search.program.printing import visible
from synthmill.services.cli import readable
from synthmill.services.cli.flags import check_line, notify, refuse, setting
from synthmill.services.cli.progress import Progress
from synthmill.services.files.outputs import Outputs
from synthmill.services.files.task_file import STANDARD_STREAM

if TYPE_CHECKING:
    from synthmill.services.python.client import Client

app = typer.Typer(
    no_args_is_help=True, help="List, show, download, cancel and delete the jobs on a server."
)

Server = Annotated[str, setting("server", "The server's URL.", metavar="URL")]
JobId = Annotated[
    str, typer.Argument(metavar="ID", help="The job's id, or a name that only one job has.")
]

_ROWS_ON_A_TERMINAL = 20
_SECONDS_TO_RETRY = 5  # Someone is waiting at a prompt. Only `results` rides out a long outage.
_UNSOLVED = [status for status in get_args(Status) if status != "solved"]


@app.command("list")
def list_(
    server: Server,
    search: Annotated[
        str, typer.Option(help="Words that must all be in the name or the id.", metavar="TEXT")
    ] = "",
    limit: Annotated[
        int | None,
        typer.Option(
            help="The most jobs to list.",
            min=1,
            max=sys.maxsize - 1,
            metavar="N",
            show_default=f"{_ROWS_ON_A_TERMINAL} on a terminal, or else all",
        ),
    ] = None,
) -> None:
    """List your jobs, newest first."""
    check_line("--search", search)
    with _connected(server) as client:
        jobs = client.jobs(search)
        if not sys.stdout.isatty():
            _print_json(islice(jobs, limit))
        elif shown := list(islice(jobs, limit or _ROWS_ON_A_TERMINAL)):
            print(*readable.job_table(shown), sep="\n")
            if next(jobs, None):
                notify("there are older jobs: raise --limit, or narrow the list with --search")
        else:
            notify("no job of yours matches" if search else "you have no jobs")


@app.command()
def show(job_id: JobId, server: Server) -> None:
    """Show a job's progress and scores, and the first tasks that need a look."""
    with _connected(server) as client:
        job = _find(client, job_id)
        if not sys.stdout.isatty():
            _print_json([job])
            return
        print(*readable.job_summary(job), sep="\n")
        _print_tasks("Unsolved", client.tasks(job["id"], _UNSOLVED))
        _print_tasks("Solved, but failed a test", client.tasks(job["id"], "solved", True))


@app.command()
def results(
    job_id: JobId,
    server: Server,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Where the results go.", show_default="stdout"),
    ] = None,
    no_wait: Annotated[
        bool, typer.Option("--no-wait", help="Leave out the tasks that are unfinished.")
    ] = False,
) -> None:
    """Write a job's results in order, as they come. Ctrl-C leaves the job running."""
    from synthmill.services.cli.remote import finished_results  # httpx is slow to import.

    # With standard input as their source, the outputs can be read by their owner alone.
    with _connected(server, is_patient=not no_wait) as client, Outputs(STANDARD_STREAM) as outputs:
        job = _find(client, job_id)
        sink = outputs.file(output or STANDARD_STREAM)
        is_readable = output is None and sys.stdout.isatty()
        groups = (client.finished_lines if no_wait else client.result_lines)(job["id"])
        with closing(Progress(lambda: job["total"])) as progress:
            for group in map(finished_results, groups):
                if group and output in (None, STANDARD_STREAM):
                    progress.clear()
                readable.write_results(sink, group, is_readable)
                progress.add(group)
    left_out = job["total"] - progress.count
    note = f"; {left_out:,} unfinished left out" if left_out else ""
    print(f"{progress.summary(is_timed=False)}{note}", file=sys.stderr)


@app.command()
def cancel(job_id: JobId, server: Server) -> None:
    """Stop a job. The results that it has stay."""
    with _connected(server) as client:
        job = client.cancel(_find(client, job_id)["id"])
    state = "is cancelled" if job["state"] == "cancelled" else "had already ended"
    notify(f"job {job['id']} {state}: {readable.progress_of(job)}")


@app.command()
def delete(job_id: JobId, server: Server) -> None:
    """Stop a job, and delete it with its tasks and results, for good."""
    with _connected(server) as client:
        job = _find(client, job_id)
        client.delete(job["id"])
    notify(f"job {job['id']} is deleted")


@contextmanager
def _connected(url: str, is_patient: bool = False) -> Iterator["Client"]:
    """Gives a client, and turns the errors that the user can fix into a message and status 2."""
    from synthmill.services.python.client import Client, ServerError  # httpx is slow to import.

    try:
        client = Client(url, notify=notify)
    except ValueError as error:
        refuse(str(error))
    if not is_patient:
        client.patience = _SECONDS_TO_RETRY
    try:
        with client:
            yield client
    except BrokenPipeError:  # The reader has left, as under `| head`. Typer then ends quietly.
        raise
    except (ServerError, OSError) as error:
        refuse(visible(str(error)))


def _find(client: "Client", id_or_name: str) -> dict[str, Any]:
    check_line("ID", id_or_name)
    if re.fullmatch("[0-9a-f]{24}", id_or_name):
        return client.job(id_or_name)
    named = (job for job in client.jobs(id_or_name) if job["name"] == id_or_name)
    found = list(islice(named, 2))
    if len(found) != 1:
        cause = "several jobs have that name" if found else "you have no job with that id or name"
        refuse(f"{cause}: `synthmill jobs list` shows the ids")
    return found[0]


def _print_json(jobs: Iterable[dict[str, Any]]) -> None:
    sys.stdout.buffer.writelines(msgspec.json.encode(job) + b"\n" for job in jobs)
    sys.stdout.buffer.flush()


def _print_tasks(heading: str, tasks: Iterator[dict[str, Any]]) -> None:
    if shown := list(islice(tasks, _ROWS_ON_A_TERMINAL // 2)):
        print(f"\n{heading}", *map(readable.task_line, shown), sep="\n")
    if next(tasks, None):
        print("… and more, which `synthmill jobs results` has")
