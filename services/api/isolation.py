"""Calls a function in another process, which is ended if it passes a limit."""

import os
import pickle
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Timer
from time import monotonic
from typing import Any, TypeVar

import psutil

_Result = TypeVar("_Result")
MAX_SECONDS, MAX_MEGABYTES = 30, 1024
IDLE_SECONDS = 60  # A process that is kept waits so long for another call.
_SECONDS_BETWEEN_CHECKS = 0.05
# -P keeps the working directory off the import path.
_COMMAND = sys.executable, "-P", "-m", __name__

_idle: dict["_Child", Timer] = {}  # Whoever removes a child from here is its only user.


def call_isolated(
    function: Callable[[Any], _Result], argument: object, subject: str, may_share: bool = False
) -> _Result:
    """Returns `function(argument)`, computed in a child process.

    A ValueError from the function is raised again here. A crash or a passed limit raises a
    ValueError whose message starts with `subject`. Calls that `may_share` a process take turns in
    one that is kept, since its imports take far longer than most calls.
    """
    child = (may_share and _take_idle()) or _Child()
    with ExitStack() as afterwards:
        afterwards.callback(child.close)
        result: _Result | ValueError = child.call(function, argument, subject)
        # What a large call leaves in memory must not count against the next.
        if may_share and not _idle and child.megabytes < MAX_MEGABYTES / 3:
            afterwards.pop_all()
            _idle[child] = timer = Timer(IDLE_SECONDS, close_idle)
            timer.daemon = True
            timer.start()
    if isinstance(result, ValueError):
        raise result
    return result


def close_idle() -> None:
    while child := _take_idle():
        child.close()


def _take_idle() -> "_Child | None":
    with suppress(KeyError):
        while True:
            child, timer = _idle.popitem()
            timer.cancel()
            if not child.connection.poll():
                return child
            child.close()  # Its connection reads as closed, so it has died.
    return None


class _Child:
    def __init__(self) -> None:
        self._folder = TemporaryDirectory(prefix="synthmill-", ignore_cleanup_errors=True)
        # Under root, Postgres checks an export as another user.
        Path(self._folder.name).chmod(0o711)
        self.connection, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [*_COMMAND, str(theirs.fileno()), self._folder.name],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ | {"TMPDIR": self._folder.name},
                process_group=0,
            )

    def call(self, function: Callable[[Any], object], argument: object, subject: str) -> Any:
        deadline = monotonic() + MAX_SECONDS
        try:
            self.connection.send((function, argument))
            while not self.connection.poll(_SECONDS_BETWEEN_CHECKS):
                if monotonic() > deadline:
                    raise ValueError(f"{subject} took more than {MAX_SECONDS} s")
                if self.megabytes > MAX_MEGABYTES:
                    raise ValueError(f"{subject} took more than {MAX_MEGABYTES} MB")
            return self.connection.recv()
        except (EOFError, OSError):
            raise ValueError(f"{subject} crashed: `synthmill export` shows how") from None

    @property
    def megabytes(self) -> float:
        with suppress(psutil.Error):
            return psutil.Process(self._process.pid).memory_info().rss / 2**20
        return 0

    def close(self) -> None:
        """A killed child can't clean up, so its processes and temporary files are removed here."""
        with suppress(ProcessLookupError, PermissionError):  # The group has ended.
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self.connection.close()
        self._folder.cleanup()


def _serve(parent: Connection, folder: str) -> None:
    os.set_inheritable(parent.fileno(), False)
    while True:
        try:
            call = parent.recv_bytes()
        except (EOFError, ConnectionError):  # The parent has ended, perhaps with no clean-up.
            shutil.rmtree(folder, ignore_errors=True)
            return
        signal.alarm(2 * MAX_SECONDS)  # This ends the process even if its parent was killed.
        parent.send(_result_of(*pickle.loads(call)))
        signal.alarm(0)


def _result_of(function: Callable[[Any], object], argument: object) -> object:
    try:
        return function(argument)
    except ValueError as error:
        return ValueError(str(error))


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])), sys.argv[2])
