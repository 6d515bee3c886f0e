"""Learning a library from Python."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec

from synthmill.models.library.files import Library
from synthmill.search.pipeline.defaults import Defaults, with_timeout
from synthmill.search.program.errors import InvalidTask
from synthmill.services.files.task_file import numbered_lines, open_tasks
from synthmill.services.learning import ROUNDS
from synthmill.services.learning.loop import Learner, Options, Round
from synthmill.services.learning.remote import on_server
from synthmill.services.learning.waking import Waker, in_pool, in_process
from synthmill.services.python.client import Client
from synthmill.services.python.library import domain_name, task_line
from synthmill.workers.runner import check_names


def learn(
    tasks: Iterable[Mapping[str, Any]] | str | os.PathLike[str],
    folder: str | os.PathLike[str] | None = None,
    *,
    rounds: int = ROUNDS,
    domain: Any = None,
    timeout: float | None = None,
    max_work: int | None = None,
    memory: int | None = None,
    jobs: int | None = None,
    server: Client | None = None,
    functions: bool = True,
    network: bool = True,
    seed: int = 0,
    on_round: Callable[[Round], object] = lambda _: None,
) -> Library:
    """Learn a library, as `synthmill learn` does. Pass it to `solve` as `library`.

    `tasks` are dicts, or the path of a file of them. With a `folder`, the library is saved there,
    and a call that was stopped resumes. The searches run in this process, or in `jobs` others,
    which need the language to be installed, or on a `server`. `on_round=print` shows each round.

    It warns of each invalid task. Raises InvalidTask if nothing can be learned from the others.
    """
    chosen = {"timeout": timeout, "max_work": max_work, "memory": memory}
    given = {name: value for name, value in chosen.items() if value is not None}
    try:
        msgspec.convert(given, Defaults)
    except msgspec.ValidationError as error:
        raise InvalidTask(str(error)) from None
    if rounds < 1 or seed < 0 or (jobs is not None and jobs < 1):
        raise InvalidTask("rounds and jobs must be at least 1, and seed at least 0")
    if not isinstance(server, Client | None):
        raise InvalidTask("server must be a client: pass synthmill.Client(URL)")
    defaults = Defaults(domain=domain_name(domain), **with_timeout(given))
    check_names(defaults.opened())
    waker: Waker = partial(in_pool, jobs) if jobs else in_process
    waker = partial(on_server, server) if server else waker
    with ExitStack() as afterwards:
        if isinstance(tasks, str | os.PathLike):
            lines = numbered_lines(afterwards.enter_context(open_tasks(source := Path(tasks))))
        else:
            lines = _lines(tasks, defaults.domain)
            source = Path(os.devnull)  # With no file to take its permissions from, it is private.
        own = Path(afterwards.enter_context(TemporaryDirectory()) if folder is None else folder)
        learner = Learner(lines, own, defaults, Options(functions, network, seed), warnings.warn)
        for each in learner.run(rounds, waker, source):
            on_round(each)
    assert learner.library
    return learner.library


def _lines(tasks: Iterable[Mapping[str, Any]], domain: str | None) -> Iterator[tuple[int, str]]:
    """A task's domain says how values of the user's own classes are written."""
    for number, task in enumerate(tasks, 1):
        own = {"domain": domain, **task} if isinstance(task, Mapping) else task
        try:
            line = task_line(own)
        except InvalidTask as error:
            raise InvalidTask(f"task {number}: {error}") from None
        domain_name(task.get("domain"))
        yield number, line
