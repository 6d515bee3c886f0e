"""Asks Z3 questions in SMT-LIB.

Z3 runs as a process of its own, because some of its procedures ignore time limits.
"""

import os
import resource
import selectors
import subprocess
from collections.abc import Sequence
from functools import cache
from math import inf
from typing import NamedTuple

from synthmill.search.core.budget import WORK_A_SECOND, Budget, Reason

# The shell ends Z3 when its standard error closes, as it does even if this process is killed.
_WATCHED = 'exec 3<&0; "$@" <&3 2>/dev/null & exec <&- >&- 3<&-; read _ <&2; kill -9 $!; wait'
# These options make Z3 print each value on one line.
_ONE_LINE = "pp.single_line=true", "pp.min_alias_size=1000000", "pp.max_depth=1000"
_END = b"-- end --\n"
_SECONDS_A_POLL = 0.1
_LARGEST_LIMIT = 2**32 - 2
_STEPS_A_UNIT = 4  # What Z3 counts towards its `rlimit`, for each unit of work.
_WORK_A_QUERY, _WORK_A_HARD_QUERY = 300, 3000  # For what it doesn't count.
# Z3's default tactic tries some methods for a fixed time, so its answers don't repeat.
_UNTIMED_TACTIC = (
    "(then simplify (if is-qfbv qfbv"
    " (then propagate-values ctx-simplify solve-eqs elim-uncnstr smt)))"
)


class Verdict(NamedTuple):
    is_satisfiable: bool | None  # None if Z3 gave up.
    values: Sequence[str] = ()


class Z3:
    """The process starts at the first query. A query raises Spent if the budget runs out."""

    def __init__(self, budget: Budget | None = None) -> None:
        self.budget = budget or Budget(inf, inf)
        self._process: subprocess.Popen[bytes] | None = None
        self._lifeline, self._steps = -1, 0
        self._unsent: list[str] = []

    def tell(self, *commands: str) -> None:
        """Queues commands, which are sent with the next query."""
        self._unsent += commands

    def check(
        self, commands: str, names: Sequence[str], work: float = inf, hard: bool = False
    ) -> Verdict:
        """Checks the assertions, evaluates `names` if they are satisfiable, and retracts them.

        It gives up after so much `work`. A `hard` query uses a tactic, whose preprocessing takes
        milliseconds, in place of the incremental solver.
        """
        self.tell("(push)", commands, *self._query(work, hard), "(get-info :rlimit)")
        *answer, steps = self._exchange()  # After an error, Z3 goes on without that command.
        verdict = Verdict({"sat": True, "unsat": False}.get("".join(answer)))
        if verdict.is_satisfiable and names:
            self.tell(*(f"(eval {name} :completion true)" for name in names))
            values = self._exchange()
            verdict = Verdict(True, values) if len(values) == len(names) else Verdict(None)
        self.tell("(pop)")
        before, self._steps = self._steps, int(steps.removeprefix("(:rlimit")[:-1])
        self.budget.work += (self._steps - before) % 2**32 / _STEPS_A_UNIT
        self.budget.work += _WORK_A_HARD_QUERY if hard else _WORK_A_QUERY
        if verdict.is_satisfiable is None:
            self.budget.check()
        return verdict

    def _query(self, work: float, hard: bool) -> list[str]:
        """Some procedures count few steps, so work is timed unless the search must repeat."""
        if self.budget.is_counted:
            option, limit = "rlimit", min(work, self.budget.work_left) * _STEPS_A_UNIT
        else:
            option, limit = "timeout", work / WORK_A_SECOND * 1000
        tactic = _UNTIMED_TACTIC if self.budget.is_counted else "default"
        return [
            f"(set-option :{option} {int(min(max(limit, 0) + 1, _LARGEST_LIMIT))})",
            f"(check-sat-using {tactic})" if hard else "(check-sat)",
            "(set-option :rlimit 0)",  # The limit would hold for other commands too.
        ]

    def close(self) -> None:
        if process := self._process:
            self._process = None
            os.close(self._lifeline)
            before = _children_cpu_seconds()
            process.communicate()
            self.budget.cpu_seconds_elsewhere += _children_cpu_seconds() - before

    def _exchange(self) -> list[str]:
        process = self._process or self._start()
        assert process.stdin
        assert process.stdout
        unsent = "\n".join([*self._unsent, f'(echo "{_END.decode().strip()}")\n']).encode()
        self._unsent, answer = [], b""
        with selectors.DefaultSelector() as selector:
            selector.register(process.stdin, selectors.EVENT_WRITE)
            selector.register(process.stdout, selectors.EVENT_READ)
            while not answer.endswith(_END):
                if (seconds := self.budget.seconds_left) <= 0:
                    self.budget.end(Reason.TIME)
                if not (ready := selector.select(min(seconds, _SECONDS_A_POLL))):
                    self.budget.team.poll()
                for key, _ in ready:
                    try:
                        if key.fileobj is process.stdout:
                            answer += os.read(key.fd, 1 << 16) or self._has_ended()
                        elif not (unsent := unsent[os.write(key.fd, unsent) :]):
                            selector.unregister(process.stdin)
                    except BrokenPipeError:
                        self._has_ended()
        return answer.removesuffix(_END).decode(errors="replace").splitlines()

    def _start(self) -> "subprocess.Popen[bytes]":
        watched, self._lifeline = os.pipe()
        memory = f"-memory:{max(int(self.budget.bytes) >> 20, 50)}"
        command = ["/bin/sh", "-c", _WATCHED, "sh", _executable(), "-in", memory, *_ONE_LINE]
        pipe = subprocess.PIPE
        self._process = process = subprocess.Popen(
            command, bufsize=0, stdin=pipe, stdout=pipe, stderr=watched, start_new_session=True
        )
        os.close(watched)
        assert process.stdin
        os.set_blocking(process.stdin.fileno(), False)
        return process

    def _has_ended(self) -> bytes:
        """Z3 exits at its memory limit."""
        self.budget.end(Reason.MEMORY)


def _children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@cache
def _executable() -> str:
    from importlib.metadata import files  # It is slow to import, and few tasks need Z3.

    return next(str(file.locate()) for file in files("z3-solver") or () if file.name == "z3")
