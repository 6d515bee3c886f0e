"""Searches for programs by filling the holes of skeletons.

Users' sketches (Solar-Lezama 2008) and λ²'s hypotheses (Feser et al. 2015) are both skeletons. A
family proposes skeletons with weights, and the solver shares its work among them. For each one, the
family propagates the spec to a hole, which either refutes the skeleton or narrows the hole's terms.
Every term then gives a skeleton with one hole fewer, until a program is left to check.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import Any, Generic, NamedTuple, Self, TypeVar

from msgspec import Struct, structs

from synthmill.search.core.work import WorkCounter
from synthmill.search.enumeration.grammar import Ceiling
from synthmill.search.enumeration.scheduler import RankedShares, Unit, schedule
from synthmill.search.program.expression import Expr, Hole, Term

_WEIGHT_IF_REFUTED = 0.1  # A refuted skeleton uses little of its share.


class Skeleton(Struct, frozen=True, kw_only=True, gc=False):
    """A program with holes. A family's subclass may add fields, which must be plain data too."""

    expr: Expr
    open_holes: int
    cost: int = 0  # It grows by the cost of each term that is chosen.
    terms: tuple[tuple[Hole, Expr], ...] = ()  # Those chosen so far. `expr` still has their holes.

    def with_term(self, hole: Hole, term: Term) -> Self:
        terms, cost = (*self.terms, (hole, term.expr)), self.cost + term.cost
        return structs.replace(self, open_holes=self.open_holes - 1, cost=cost, terms=terms)


S = TypeVar("S", bound=Skeleton)


class OpenHole(NamedTuple):
    """The hole to fill next."""

    hole: Hole
    terms: Iterable[Term]  # Those that may meet its spec, likeliest first.
    weight: Callable[[Term], float] = lambda _: 1  # It scales a term's share, and 0 rules it out.


class Family(ABC, Generic[S]):
    """What is particular to one kind of skeleton. An instance serves one spec."""

    @abstractmethod
    def propose(self, work: float) -> Iterable[Unit[S]]:
        """The skeletons that are worth trying with so much work in all."""

    @abstractmethod
    def open_hole(self, skeleton: S, work: float, room: Ceiling) -> OpenHole | None:
        """None if the skeleton is refuted. No term that costs `room()` or more is needed."""

    @abstractmethod
    def check(self, skeleton: S) -> Term | None:
        """The program of a skeleton with no open hole, if it meets the spec."""


class SkeletonSolver:
    """It yields the programs that cost less than the ceiling, which the caller may lower."""

    def __init__(
        self, families: Sequence[Family[Any]], counter: WorkCounter, ceiling: Ceiling
    ) -> None:
        self._families, self._counter, self._ceiling = families, counter, ceiling
        self.was_cut = False  # Some term was left untried for lack of work.

    def solve(self, work: float, least_total: float = 0) -> Iterator[Term]:
        """Runs one round. `least_total` is as for `schedule`."""
        for job, share in schedule(self.units(work), work, self._counter, least_total):
            yield from self.fill(*job, share)

    def units(self, work: float) -> list[Unit[tuple[int, Skeleton]]]:
        """Each skeleton with the index of its family, likeliest first."""
        units = [
            Unit((index, unit.job), unit.weight)
            for index, family in enumerate(self._families)
            for unit in family.propose(work)
        ]
        return sorted(units, key=lambda unit: -unit.weight)

    def fill(self, family: int, skeleton: Skeleton, work: float) -> Generator[Term, None, bool]:
        """Runs one unit. Returns False if the skeleton is refuted."""
        if not skeleton.open_holes:
            if program := self._families[family].check(skeleton):
                yield program
            return program is not None

        def room() -> int:
            return self._ceiling() - skeleton.cost

        if not (opened := self._families[family].open_hole(skeleton, work, room)):
            return False
        # A last hole's terms need no share, since they are only checked.
        shares, is_last = RankedShares(work, self._counter), skeleton.open_holes == 1
        for term in opened.terms:
            if (left := room()) <= 0:
                break
            if not (is_last or shares.share()):
                self.was_cut = True
                break
            if term.cost >= left or not (weight := opened.weight(term)):
                continue
            if is_last or shares.share(weight):
                child = skeleton.with_term(opened.hole, term)
                is_viable = yield from self.fill(family, child, shares.share(weight))
                shares.advance(weight if is_viable else weight * _WEIGHT_IF_REFUTED)
            else:
                self.was_cut = True
        return True
