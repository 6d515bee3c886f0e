"""What a solver is given, and what it gives back."""

from collections.abc import Callable, Generator
from dataclasses import dataclass, field, replace
from math import inf
from typing import Any, NamedTuple

from msgspec import structs

from synthmill.search.core.budget import Budget, Reason
from synthmill.search.core.frontier import FrontierMaker, local_frontier
from synthmill.search.core.policy import Policy
from synthmill.search.core.ranker import Ranker
from synthmill.search.core.task import Settings, Stop
from synthmill.search.program.expression import Expr


@dataclass(frozen=True)
class Run:
    """One task's resolved settings, its budget, and the parts that those settings name."""

    settings: Settings
    budget: Budget
    # A domain with a solver of its own may make any object here that the solver understands.
    policy: Any = field(default_factory=Policy)
    ranker: Any = field(default_factory=Ranker)
    frontier: FrontierMaker = local_frontier
    disabled: frozenset[str] = frozenset()  # Pruning rules that an ablation has switched off.
    trace: dict[Expr, Any] | None = None  # Collects training data. See `Problem.trace`.

    @classmethod
    def start(cls, settings: Settings, characters: int = 0, **parts: Any) -> "Run":
        """Starts the clock, for a task whose line has so many `characters`."""
        budget = Budget(settings.timeout, settings.memory, characters, settings.max_work or inf)
        parts = {"budget": budget, "disabled": frozenset(settings.disable), **parts}
        return cls(settings, **parts)

    def with_stop(self, stop: Stop) -> "Run":
        return replace(self, settings=structs.replace(self.settings, stop=stop))


class Outcome(NamedTuple):
    """Why a solver stopped, and what it has proved."""

    reason: Reason
    bound: float = -inf  # No program costs less than this. A program that costs no more is optimal.

    @property
    def is_complete(self) -> bool:
        """Whether it ended by itself, and not for lack of time, memory, work or ideas."""
        return self.reason in (Reason.ENOUGH, Reason.EXHAUSTED)


# A solver takes an instance and a run, and yields candidates, the cheapest first. A candidate is
# whatever the instance can verify. A solver that returns None claims no proof.
Solver = Callable[[Any, Run], Generator[Any, None, Outcome | None]]
