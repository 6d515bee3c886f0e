"""Runs a target's program so that none of its processes outlives an interruption."""

import subprocess
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import psutil


def run_whole(
    command: Sequence[str], script: str = "", timeout: float | None = None, **options: Any
) -> tuple[int, str]:
    """Gives a program `script` as its input, and returns its exit status and its log.

    `subprocess.run` would end only the launcher. The real program would go on, and write to a
    temporary folder that was just removed.
    """
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, **options) as launcher:
        try:
            _, log = launcher.communicate(script.encode(), timeout)
        except BaseException:
            with suppress(psutil.Error):
                _end(psutil.Process(launcher.pid))
            raise
    return launcher.returncode, log.decode(errors="replace").strip()


def _end(launcher: psutil.Process) -> None:
    for process in [*launcher.children(recursive=True), launcher]:
        with suppress(psutil.Error):
            process.kill()
