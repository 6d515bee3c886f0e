"""A pool process in which a task's id can make it crash, hang or raise."""

import os
import signal
from pathlib import Path

from synthmill.workers import child
from synthmill.workers.runner import Prepared

run = Prepared.run


def run_or_fail(prepared, frontier):
    if prepared.id == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    if prepared.id == "hang":
        os.kill(os.getpid(), signal.SIGSTOP)
    if prepared.id == "raise":
        raise ZeroDivisionError
    if prepared.id.startswith("/") and not Path(prepared.id).exists():
        Path(prepared.id).touch()
        os._exit(1)
    return run(prepared, frontier)


Prepared.run = run_or_fail
child.patience = lambda characters: 0
child.main()
