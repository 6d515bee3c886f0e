"""A search process in which a task's id can make it crash, hang, wait or raise."""

import os
import signal
import time
from pathlib import Path

from synthmill.domains.intlists.space import PrefixSpace
from synthmill.search.core.clock import Clock
from synthmill.search.program.expression import Term
from synthmill.workers.pool import child
from synthmill.workers.pool.interleaving import give_way
from synthmill.workers.runner import Prepared

run, expand = Prepared.run, PrefixSpace.expand
owned = []


def kill_worker():
    os.kill(os.getppid(), signal.SIGKILL)
    os._exit(1)


class Answer:
    is_ready = False

    def __init__(self, seconds=0):
        self.seconds = seconds

    def wait(self):
        time.sleep(self.seconds)


def park_if_asked():
    if "SYNTHMILL_TASKS_PARK" in os.environ:
        give_way(Answer(), Clock(60, 0))


def run_or_fail(task, workers, library):
    fault, _, path = task.id.partition(":")
    park_if_asked()
    if fault == "slow answer":
        give_way(Answer(float(path)), Clock(60, 0))
    if fault == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    if fault == "crash worker":
        kill_worker()
    if fault == "hang":
        os.kill(os.getpid(), signal.SIGSTOP)
    if fault == "raise":
        raise ZeroDivisionError(task.task)
    if fault == "crash once" and not Path(path).exists():
        Path(path).touch()
        os._exit(1)
    while fault == "wait" and not Path(path).exists():
        time.sleep(0.01)
        park_if_asked()
    owned.append(task)
    return run(task, workers, library)


def expand_or_die(space, nodes, limit):
    """Searches dawdle until a file exists. Or helpers hurry, and die with the first program."""
    children = list(expand(space, nodes, limit))
    marker = Path(os.environ["SYNTHMILL_DAWDLE_UNTIL"])
    if not marker.exists():
        if owned or "SYNTHMILL_HELPER_DIES" not in os.environ:
            time.sleep(1 if owned else 0.3)
        elif any(isinstance(child, Term) for child in children):
            marker.touch()
            kill_worker()
    return children


Prepared.run = run_or_fail
if "SYNTHMILL_DAWDLE_UNTIL" in os.environ:
    PrefixSpace.expand = expand_or_die
child.grace_seconds = lambda characters: 0
child.main()
