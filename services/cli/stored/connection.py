"""Connects to a server, and finds a job or a library there by its id or its name."""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any

import msgspec

from synthmill.search.program.errors import InvalidTask
from synthmill.search.program.printing import visible
from synthmill.services.cli.flags import check_line, notify, refuse, setting

if TYPE_CHECKING:
    from synthmill.services.python.client import Client

Server = Annotated[str, setting("server", "The server's URL.", metavar="URL")]

_SECONDS_TO_RETRY = 5  # Someone is waiting at a prompt, so most commands ride out no long outage.


@contextmanager
def connected(url: str, is_patient: bool = False) -> Iterator["Client"]:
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
    except (ServerError, InvalidTask, OSError) as error:
        refuse(visible(str(error)))


def find_job(client: "Client", id_or_name: str) -> dict[str, Any]:
    check_line("ID", id_or_name)
    if re.fullmatch("[0-9a-f]{24}", id_or_name):
        return client.job(id_or_name)
    named = (job for job in client.jobs(id_or_name) if job["name"] == id_or_name)
    return _only(named, "job", "jobs")


def find_library(client: "Client", id_or_name: str, lead: str = "") -> dict[str, Any]:
    """`lead` starts the message for when there is none."""
    stored = client.libraries()
    found = [each for each in stored if each["id"] == id_or_name]
    named = (each for each in stored if each["name"] == id_or_name)
    return _only(found or named, "library", "libraries", lead)


def print_json(records: Iterable[dict[str, Any]]) -> None:
    sys.stdout.buffer.writelines(msgspec.json.encode(record) + b"\n" for record in records)
    sys.stdout.buffer.flush()


def _only(matches: Iterable[dict[str, Any]], one: str, many: str, lead: str = "") -> dict[str, Any]:
    found = list(islice(matches, 2))
    if len(found) != 1:
        missing = f"{lead}you have no {one} with that id or name"
        cause = f"several {many} have that name" if found else missing
        refuse(f"{cause}: `synthmill {many} list` shows the ids")
    return found[0]
