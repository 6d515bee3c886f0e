"""Solves a file of tasks, and writes a file of results."""

import os
import signal
import stat
import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO, TextIO

from synthmill.search.pipeline.defaults import Defaults
from synthmill.search.pipeline.finished import Finished
from synthmill.services.cli.progress import Progress
from synthmill.services.cli.readable import write_results
from synthmill.services.cli.resume import CannotResume, earlier_results
from synthmill.services.files import compression, permissions
from synthmill.services.files.task_file import (
    STANDARD_STREAM,
    count_tasks,
    numbered_lines,
    open_tasks,
)
from synthmill.workers.runner import prepare

# Takes numbered task lines, and yields their results in order, several at a time.
SolveAll = Callable[[Iterator[tuple[int, str]], Defaults], Generator[list[Finished], None, None]]


class UsageError(Exception):
    """The command's arguments or files don't allow the batch to run."""


def run_batch(
    tasks: Path, output: Path | None, defaults: Defaults, solver: SolveAll, resume: bool
) -> int:
    """Returns the exit status. Raises OSError if a file can't be read or written.

    With no `output`, the results go to standard output, in words if that is a terminal.
    """
    is_readable = output is None and os.isatty(1)
    output = output or STANDARD_STREAM
    # This file is never closed, since the pool's reader may be blocked in it.
    source = open_tasks(tasks)
    lines = numbered_lines(source)
    interrupts = Interrupts()
    with (
        _open_output(output, tasks, source, resume) as sink,
        closing(Progress(partial(count_tasks, tasks))) as progress,
    ):
        try:
            cancelled: list[tuple[int, str]] = []
            if resume:
                progress.add(
                    earlier_results(sink, lines, partial(prepare, defaults=defaults), cancelled)
                )
            with closing(solver(chain(cancelled, lines), defaults)) as groups:
                # The old output is kept until now, since a server may refuse the job.
                first = next(groups, [])
                if not resume and output != STANDARD_STREAM and output.is_file():
                    sink.truncate(0)
                for results in chain([first], groups):
                    with interrupts.deferred():
                        if results and sink.isatty():
                            progress.clear()
                        write_results(sink, results, is_readable)
                        progress.add(results)
        except CannotResume as error:
            advice = "Leave out --resume to start again, or write to another file"
            raise UsageError(f"can't resume {output}: {error}. {advice}") from None
        except KeyboardInterrupt:
            pass
    if interrupts.caught:
        advice = "" if output == STANDARD_STREAM else ". Add --resume to go on"
        print(f"Stopped after {progress.summary()}{advice}", file=sys.stderr)
        return 128 + interrupts.caught
    print(progress.summary(), file=sys.stderr)
    return 0


def _open_output(output: Path, tasks: Path, source: TextIO, resume: bool) -> BinaryIO:
    if output == STANDARD_STREAM:
        if resume:
            raise UsageError("--resume needs an output file: name one with -o")
        return open(1, "wb", closefd=False)
    read = os.fstat(source.fileno())
    if stat.S_ISREG(read.st_mode) and output.exists() and os.path.samestat(read, output.stat()):
        raise UsageError(f"{output} is the task file: write the results to another")
    if output.suffix.lower() in (*compression.SUFFIXES, *compression.UNSUPPORTED_SUFFIXES):
        raise UsageError(f"{output} would hold plain text: pipe the results to a compressor")
    if not output.exists():
        os.close(permissions.create(output.resolve(), tasks))
    elif output.is_file():
        permissions.narrow(output, tasks)
    return output.open("a+b") if resume else output.open("ab")


class Interrupts:
    """Turns the first stop signal into KeyboardInterrupt, but never during a write."""

    def __init__(self) -> None:
        self.caught = 0
        self._deferring = False
        self._signals = [signal.SIGINT, signal.SIGTERM]
        if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # nohup ignores SIGHUP.
            self._signals.append(signal.SIGHUP)
        for number in self._signals:
            signal.signal(number, self._handle)

    def _handle(self, number: int, _frame: object) -> None:
        self.caught = number
        # A second signal ends the process outright, even in a write that a full pipe has blocked.
        for each in self._signals:
            signal.signal(each, signal.SIG_DFL)
        if not self._deferring:
            raise KeyboardInterrupt

    @contextmanager
    def deferred(self) -> Iterator[None]:
        self._deferring = True
        try:
            yield
        finally:
            self._deferring = False
        if self.caught:
            raise KeyboardInterrupt
