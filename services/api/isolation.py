"""Calls a function in a process of its own, which is ended if it passes a limit."""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from time import monotonic
from typing import Any, TypeVar

import psutil

_Result = TypeVar("_Result")
MAX_SECONDS, MAX_MEGABYTES = 30, 1024
_SECONDS_BETWEEN_CHECKS = 0.05
# -P keeps the working directory off the import path.
_COMMAND = sys.executable, "-P", "-m", __name__


def call_isolated(function: Callable[[Any], _Result], argument: object, subject: str) -> _Result:
    """Returns `function(argument)`, computed in a child process.

    A ValueError from the function is raised again here. A crash or a passed limit raises a
    ValueError whose message starts with `subject`.
    """
    deadline = monotonic() + MAX_SECONDS
    with _started(function, argument) as child:
        while (output := _output(child)) is None:
            if monotonic() > deadline:
                raise ValueError(f"{subject} took more than {MAX_SECONDS} s")
            if _megabytes(child) > MAX_MEGABYTES:
                raise ValueError(f"{subject} took more than {MAX_MEGABYTES} MB")
    if not output:
        raise ValueError(f"{subject} crashed: `synthmill export` shows how")
    result: _Result | ValueError = pickle.loads(output)
    if isinstance(result, ValueError):
        raise result
    return result


@contextmanager
def _started(
    function: Callable[[Any], object], argument: object
) -> Iterator["subprocess.Popen[bytes]"]:
    """A killed child can't clean up, so its processes and temporary files are removed here."""
    with (
        TemporaryDirectory(prefix="synthmill-", ignore_cleanup_errors=True) as folder,
        TemporaryFile() as call,
    ):
        Path(folder).chmod(0o711)  # Under root, Postgres checks an export as another user.
        pickle.dump((function, argument), call)
        call.seek(0)
        with subprocess.Popen(
            _COMMAND,
            stdin=call,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"TMPDIR": folder},
            process_group=0,
        ) as child:
            try:
                yield child
            finally:
                with suppress(ProcessLookupError, PermissionError):  # The group has ended.
                    os.killpg(child.pid, signal.SIGKILL)


def _output(child: "subprocess.Popen[bytes]") -> bytes | None:
    """Waits briefly for the child's output. Returns None if the child is still running."""
    with suppress(subprocess.TimeoutExpired):
        return child.communicate(timeout=_SECONDS_BETWEEN_CHECKS)[0]
    return None


def _megabytes(child: "subprocess.Popen[bytes]") -> float:
    with suppress(psutil.Error):
        return psutil.Process(child.pid).memory_info().rss / 2**20
    return 0


def _main() -> None:
    signal.alarm(2 * MAX_SECONDS)  # This ends the process even if its parent was killed.
    with os.fdopen(os.dup(1), "wb") as answer:
        os.dup2(2, 1)  # What the function prints must not get into its answer.
        function, argument = pickle.load(sys.stdin.buffer)
        try:
            result = function(argument)
        except ValueError as error:
            result = ValueError(str(error))
        answer.write(pickle.dumps(result))


if __name__ == "__main__":
    _main()
