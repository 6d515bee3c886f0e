"""The processes that work on one task. Each runs the same searches, on its own portion of each."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

from synthmill.search.parallel.portions import WHOLE, Portion

P = TypeVar("P")
R = TypeVar("R")


class Finished(Exception):
    """Unwinds a search that the other processes have left nothing to do."""


@dataclass
class Member(Generic[P]):
    """What one process knows of one search. The team updates it whenever the budget is checked."""

    portion: Portion = WHOLE
    others_work: float = 0  # It is less than 0 if they have neglected their portions.
    is_divided: bool = False  # Whether the owner leaves out the helpers' portions.
    offers: list[tuple[float, P]] = field(default_factory=list)  # Its own, each with its cost.
    # For some portions, a cost below which the search of that portion is complete.
    proofs: dict[Portion, float] = field(default_factory=dict)
    floor: float = 0  # The cost below which those proofs cover the whole search.
    work: Callable[[], float] = float  # Its own. The search's work counter sets this.
    # The solver sets this. It is called after every exchange, with the others' new programs, and
    # may raise Finished.
    receive: Callable[[list[tuple[float, P]]], None] = lambda programs: None
    # The search's work counter makes these calls, so that news never interrupts a query of Z3.
    pending: list[Callable[[], None]] = field(default_factory=list)

    def prove(self, portion: Portion, cost: float) -> None:
        if cost > self.proofs.get(portion, 0):
            self.proofs[portion] = cost
            # A stretch that no proof covers starts at 0, or where some portion ends.
            self.floor = min(map(self._proved_at, {0, *(own.end for own in self.proofs)} - {1}))

    def close(self) -> None:
        """Lets go of the solver, whose banks may take much memory."""
        work = self.work()
        self.work, self.receive, self.pending = lambda: work, lambda programs: None, []

    def _proved_at(self, point: float) -> float:
        costs = (cost for own, cost in self.proofs.items() if own.start <= point < own.end)
        return max(costs, default=0)


class SharedSearch(NamedTuple):
    """Describes a search to the team."""

    key: Any  # Plain data that tells it from other searches for the same task.
    type: Any  # That of its programs, which must survive JSON.
    adopt: Callable[[Any], Any] = lambda program: program  # Makes another process's one usable.


class Team:
    """This one has a single process."""

    def run(
        self, search: SharedSearch, solve: Callable[[Member[P]], Generator[P, None, R]]
    ) -> Generator[P, None, R]:
        """Runs a search that yields programs and returns its outcome."""
        with closing(Member[P]()) as member:
            return (yield from solve(member))

    def poll(self) -> None:
        """Exchanges news with the other processes, if that is due."""
