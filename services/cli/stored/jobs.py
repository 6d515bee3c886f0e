"""The commands for the jobs on a server."""

import sys
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from synthmill.search.core.result import Status
from synthmill.services.cli import readable
from synthmill.services.cli.flags import check_line, notify
from synthmill.services.cli.progress import Progress
from synthmill.services.cli.stored.connection import Server, connected, find_job, print_json
from synthmill.services.files.outputs import Outputs
from synthmill.services.files.task_file import STANDARD_STREAM

app = typer.Typer(
    no_args_is_help=True, help="List, show, download, cancel and delete the jobs on a server."
)

JobId = Annotated[
    str, typer.Argument(metavar="ID", help="The job's id, or a name that only one job has.")
]

_ROWS_ON_A_TERMINAL = 20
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
    with connected(server) as client:
        jobs = client.jobs(search)
        if not sys.stdout.isatty():
            print_json(islice(jobs, limit))
        elif shown := list(islice(jobs, limit or _ROWS_ON_A_TERMINAL)):
            print(*readable.job_table(shown), sep="\n")
            if next(jobs, None):
                notify("there are older jobs: raise --limit, or narrow the list with --search")
        else:
            notify("no job of yours matches" if search else "you have no jobs")


@app.command()
def show(job_id: JobId, server: Server) -> None:
    """Show a job's progress and scores, and the first tasks that need a look."""
    with connected(server) as client:
        job = find_job(client, job_id)
        if not sys.stdout.isatty():
            print_json([job])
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
    with connected(server, is_patient=not no_wait) as client, Outputs(STANDARD_STREAM) as outputs:
        job = find_job(client, job_id)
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
    with connected(server) as client:
        job = client.cancel(find_job(client, job_id)["id"])
    state = "is cancelled" if job["state"] == "cancelled" else "had already ended"
    notify(f"job {job['id']} {state}: {readable.progress_of(job)}")


@app.command()
def delete(job_id: JobId, server: Server) -> None:
    """Stop a job, and delete it with its tasks and results, for good."""
    with connected(server) as client:
        job = find_job(client, job_id)
        client.delete(job["id"])
    notify(f"job {job['id']} is deleted")


def _print_tasks(heading: str, tasks: Iterator[dict[str, Any]]) -> None:
    if shown := list(islice(tasks, _ROWS_ON_A_TERMINAL // 2)):
        print(f"\n{heading}", *map(readable.task_line, shown), sep="\n")
    if next(tasks, None):
        print("… and more, which `synthmill jobs results` has")
