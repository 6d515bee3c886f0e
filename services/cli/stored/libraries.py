"""The commands for the libraries on a server."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from synthmill.search.program.printing import visible
from synthmill.services.cli import readable
from synthmill.services.cli.flags import check_line, notify
from synthmill.services.cli.stored.connection import (
    Server,
    connected,
    find_job,
    find_library,
    print_json,
)

app = typer.Typer(
    no_args_is_help=True, help="List, upload, learn, download and delete libraries on a server."
)

LibraryId = Annotated[
    str, typer.Argument(metavar="ID", help="The library's id, or a name that only one library has.")
]
Name = Annotated[str, typer.Option(help="A name to find the library by.", metavar="TEXT")]


@app.command("list")
def list_(server: Server) -> None:
    """List your libraries, newest first."""
    with connected(server) as client:
        libraries = client.libraries()
        if not sys.stdout.isatty():
            print_json(libraries)
        elif libraries:
            print(*readable.library_table(libraries), sep="\n")
        else:
            notify("you have no libraries")


@app.command()
def upload(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="From `synthmill learn`.")],
    server: Server,
    name: Name = "",
) -> None:
    """Store a library, and print its id."""
    from synthmill.models.library import files  # NumPy is slow to import.

    check_line("--name", name)
    with connected(server) as client:
        stored = client.upload_library(files.load(folder), name or None)
        print(stored["id"])
    _note_earlier_name(stored["name"], name)


@app.command()
def learn(
    job_id: Annotated[str, typer.Argument(metavar="JOB", help="A finished job's id or name.")],
    server: Server,
    name: Name = "",
) -> None:
    """Have the server learn a library from a job, and print its id. Ctrl-C leaves it learning."""
    check_line("--name", name)
    with connected(server, is_patient=True) as client:
        job = client.learn_library(find_job(client, job_id)["id"], name or None)
        notify(f"job {job['id']}")
        (result,) = client.results(job["id"])
        notify(visible(result["message"]))
        if result["status"] != "solved":
            raise typer.Exit(1)
        stored = client.library(result["outputs"][0])
        print(stored["id"])
    _note_earlier_name(stored["name"], name)


@app.command()
def download(
    library_id: LibraryId,
    server: Server,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The folder to write it to.", metavar="DIR")
    ],
) -> None:
    """Write a library to a folder that has no other."""
    from synthmill.models.library import files

    with connected(server) as client:
        library = client.download_library(find_library(client, library_id)["id"])
        if (output / files.FILE).exists() and files.load(output).version != library.version:
            raise FileExistsError(f"{output} has another library: name a new folder")
        files.save(library, output)


@app.command()
def delete(library_id: LibraryId, server: Server) -> None:
    """Delete a library for good. No unfinished job may name it."""
    with connected(server) as client:
        library = find_library(client, library_id)
        client.delete_library(library["id"])
    notify(f"library {library['id']} is deleted")


def _note_earlier_name(stored: str | None, asked: str) -> None:
    if asked.strip() not in ("", stored):
        notify("you already had this library, and its name is unchanged")
