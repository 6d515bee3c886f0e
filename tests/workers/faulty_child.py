"""A pool process in which a task's id can make it crash, hang or raise."""

import os
import signal
from pathlib import Path

from synthmill.workers import child
from synthmill.workers.runner import Job

run = Job.run


def run_or_fail(job):
    if job.id == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    if job.id == "hang":
        os.kill(os.getpid(), signal.SIGSTOP)
    if job.id == "raise":
        raise ZeroDivisionError
    if job.id.startswith("/") and not Path(job.id).exists():
        Path(job.id).touch()
        os._exit(1)
    return run(job)


Job.run = run_or_fail
child.patience = lambda characters: 0
child.main()
