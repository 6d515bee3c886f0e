"""An instance that does something of its own around another's `solve`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from synthmill.search.core.instance import Instance, Verdict
from synthmill.search.core.result import Answer, Result
from synthmill.search.core.solver import Run, Solver


@dataclass
class Solving(Instance):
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
