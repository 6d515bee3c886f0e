"""A process of the local pool. It solves the chunks of lines that it is sent."""

import gc
import os
import sys
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from threading import Thread
from time import perf_counter

from synthmill.search.result import Result
from synthmill.workers.finished import Finished
from synthmill.workers.runner import Job, read_job

# After this long a worker hands back the rest of its chunk, so that others can take it.
SLICE_SECONDS = 0.05
_WARM_UP_SECONDS = 300


def patience(characters: int) -> float:
    """How long past its timeout a task may take to be read, run on its rows, and written."""
    return 3 + characters / 50_000


def main() -> None:
    Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        _serve(Connection(int(sys.argv[1])))


def _serve(parent: Connection) -> None:
    """Replies to a chunk with the results of its first lines, after any requests for more time."""
    defaults, max_timeout = parent.recv()
    warm = set()
    gc.freeze()
    gc.set_threshold(20_000)
    while True:
        chunk: list[tuple[int, str]] = parent.recv()
        start = granted_until = perf_counter()
        results = []
        for number, line in chunk:
            job = read_job(line, number, defaults, max_timeout)
            if job.language and job.language not in warm:
                parent.send(_WARM_UP_SECONDS)
                job.language.warm_up()
                warm.add(job.language)
                granted_until = 0
            needed = job.settings.timeout * 1.1 + patience(len(line))
            if perf_counter() + needed > granted_until:
                parent.send(needed + 1)
                granted_until = perf_counter() + needed + 1
            results.append(Finished.of(_run(job)))
            if perf_counter() - start > SLICE_SECONDS:
                break
        parent.send(results)


def _run(job: Job) -> Result:
    start = perf_counter()
    try:
        return job.run()
    except Exception as error:
        traceback.print_exc()
        cause = f"the engine raised {type(error).__name__}: please report this task as a bug"
        return job.give_up("failed", cause, perf_counter() - start)


def _end_with_parent() -> None:
    """Standard input is a pipe from the parent, which closes however the parent ends."""
    os.read(0, 1)
    os._exit(0)
