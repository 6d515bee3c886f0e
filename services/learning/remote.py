"""Runs a round's searches as a job on a server, and leaves nothing behind there."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import BytesIO

import msgspec
from msgspec.structs import asdict

from synthmill.search.core.result import Result
from synthmill.search.pipeline.finished import Finished
from synthmill.services.learning.progress import Progress, Upload
from synthmill.services.learning.waking import Results, Wake
from synthmill.services.python.client import Client, ServerError

_JOB_NAME = "synthmill learn"
_SECONDS_TO_CANCEL = 2


def on_server(client: Client, wake: Wake) -> Results:
    """A run that was killed, or that lost its server, takes up its job again."""
    progress = wake.progress
    try:
        left = progress.upload
        job = left.job if left.wake == wake.key and _exists(client.job, left.job) else None
        for lines in client.result_lines(job or _submit(client, wake)):
            yield [Finished.of(msgspec.json.decode(line, type=Result), line) for line in lines]
    except (KeyboardInterrupt, GeneratorExit):
        patience, client.patience = client.patience, _SECONDS_TO_CANCEL
        with suppress(ServerError):
            _withdraw(client, progress)
        client.patience = patience
        raise
    _withdraw(client, progress)


def _submit(client: Client, wake: Wake) -> str:
    _withdraw(client, wake.progress)
    own = None
    if wake.library and not _exists(client.library, wake.library.version):
        wake.progress.add(Upload(library=(own := wake.library.version)))
        client.upload_library(wake.library, _JOB_NAME)
    text = "".join(f"{line}\n" for _, line in wake.lines)
    job: str = client.submit_file(BytesIO(text.encode()), _JOB_NAME, **asdict(wake.defaults))["id"]
    wake.progress.add(Upload(wake=wake.key, job=job, library=own))
    return job


def _withdraw(client: Client, progress: Progress) -> None:
    """Deletes what the run has put on the server."""
    left = progress.upload
    if left.job:
        with _ignoring(404):
            client.delete(left.job)
    if left.library:
        with _ignoring(404, 409):  # Another job of the owner's may have come to use it.
            client.delete_library(left.library)
    if left != Upload():
        progress.add(Upload())


def _exists(get: Callable[[str], object], id: str | None) -> bool:
    with _ignoring(404):
        return bool(id and get(id))
    return False


@contextmanager
def _ignoring(*statuses: int) -> Iterator[None]:
    try:
        yield
    except ServerError as error:
        if error.status not in statuses:
            raise
