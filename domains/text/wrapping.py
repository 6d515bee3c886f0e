"""What it takes to put a solver around the one that a task asks for."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any

from synthmill.search.core.instance import Instance, Verdict
from synthmill.search.core.result import Answer, Result
from synthmill.search.core.solver import Outcome, Run, Solver
from synthmill.search.program.expression import Expr


def all_of(search: Generator[Expr, None, Outcome | None]) -> tuple[list[Expr], Outcome | None]:
    """A solver's programs, and why it stopped."""
    found = []
    try:
        while True:
            found.append(next(search))
    except StopIteration as end:
        return found, end.value


@dataclass
class Solving(Instance):
    """An instance that is solved in its own way, and is otherwise like the inner one."""

    inner: Instance
    own: Callable[[Solver, Run], Result]

    def solve(self, solver: Solver, run: Run) -> Result:
        return self.own(solver, run)

    def verify(self, candidate: Any, run: Run) -> Verdict:
        return self.inner.verify(candidate, run)

    def describe(self, candidate: Any) -> Answer:
        return self.inner.describe(candidate)

    def close(self) -> None:
        self.inner.close()
