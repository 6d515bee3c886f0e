"""Runs a batch on a server, in place of a local process pool."""

from collections.abc import Generator, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import asdict, replace

from synthmill.search.core.result import Result
from synthmill.search.pipeline.defaults import Defaults
from synthmill.search.pipeline.finished import Finished
from synthmill.services.cli.batch import UsageError, run_batch
from synthmill.services.cli.flags import notify
from synthmill.services.cli.stored.connection import find_library
from synthmill.services.python.client import Client, ServerError

if TYPE_CHECKING:
    from synthmill.models.library.files import Library

_RESULT = msgspec.json.Decoder(Result)
_SECONDS_TO_CANCEL = 2


def run_batch_remotely(
    url: str,
    tasks: Path,
    output: Path | None,
    defaults: Defaults,
    memory: int | None,
    resume: bool,
    name: str,
    library: "Library | str | None" = None,
) -> int:
    """Like `run_batch`. With no `memory`, a task gets what the server allows.

    `library` is one to upload, or the id or the name of a stored one.
    """
    try:
        client = Client(url, notify=notify)
    except ValueError as error:
        raise UsageError(error) from None
    try:
        with client:
            defaults = _within_limits(client, defaults, memory)
            if library:
                defaults = replace(defaults, library=_stored_id(client, library))
            return run_batch(tasks, output, defaults, partial(_solve, client, name), resume)
    except ServerError as error:
        raise UsageError(error) from None


def finished_results(lines: list[bytes]) -> list[Finished]:
    return [Finished.of(_RESULT.decode(line), line) for line in lines]


def _stored_id(client: Client, library: "Library | str") -> str:
    if isinstance(library, str):
        return str(find_library(client, library, "--library is no folder here, and ")["id"])
    return str(client.upload_library(library)["id"])


def _within_limits(client: Client, defaults: Defaults, memory: int | None) -> Defaults:
    """Returns the settings that the server will really use, which `--resume` has to know."""
    limits = client.limits()
    if defaults.timeout > limits["max_timeout"]:
        notify(f"the server allows a task {limits['max_timeout']:g} s, and no more")
    if memory and memory > limits["memory"]:
        notify(f"the server allows a task {limits['memory']:,} MB, and no more")
    asked = replace(defaults, memory=memory or limits["memory"])
    return asked.within(limits["memory"], limits["max_timeout"])


def _solve(
    client: Client, name: str, lines: Iterable[tuple[int, str]], defaults: Defaults
) -> Generator[list[Finished], None, None]:
    """Like `solve_in_order`. Closing it early cancels the job."""
    with TemporaryFile() as file:  # The upload may have to be sent again.
        written = 0
        for number, line in lines:
            # Blank lines preserve the line numbers, which are the tasks' default ids.
            file.write(b"\n" * (number - written - 1))
            file.write(line.encode(errors="surrogateescape") + b"\n")
            written = number
        if not written:
            return
        job = client.submit_file(file, name or None, **asdict(defaults))
    try:
        notify(f"job {job['id']}")
        yield []
        yield from map(finished_results, client.result_lines(job["id"]))
    except (KeyboardInterrupt, GeneratorExit):
        client.patience = _SECONDS_TO_CANCEL
        with suppress(ServerError):
            client.cancel(job["id"])
        raise
