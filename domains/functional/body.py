"""Where a lambda's terms are made: a bank on the rows that it is called with."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from synthmill.search.enumeration.deducer import Turn
from synthmill.search.enumeration.vocabulary import Ceiling, Vocabulary
from synthmill.search.enumeration.workshop import Workshop
from synthmill.search.expression import Row, Term
from synthmill.search.goal import UNASKED, Goal, OneOf, Want
from synthmill.search.space import INFINITY

LEAST_FOR_A_BODY = 6000  # With less work, a job only looks in one that is there.
# The shares of a job's work.
_FOR_THE_BANK, _FOR_TRYING, _FOR_DEDUCING = 0.6, 0.2, 0.35
_LEAST_TO_DEDUCE = 5000


class Body:
    def __init__(self, vocabulary: Vocabulary, rows: Sequence[Row], outer: Turn) -> None:
        self.places = {row: place for place, row in enumerate(rows)}
        self._meter = outer.lookup.meter
        problem = replace(outer.problem, inputs=tuple(rows), outputs=(), probes=(), keep=1)
        self._shop = Workshop(outer.language, vocabulary, problem, self._meter)
        self._work = 0.0
        self._meter.spend(600)

    def goal(self, type: str, wants: Mapping[Row, Want]) -> Goal:
        return Goal(type, tuple([wants.get(row, UNASKED) for row in self.places]))

    def turn(self, work: float, ceiling: int) -> Turn:
        """The bank first grows until it has had its share of so much work, from any job."""
        while self._work < work * _FOR_THE_BANK and self._shop.bank.floor < ceiling:
            before = self._meter.work
            if not self._shop.grow():
                break
            self._work += self._meter.work - before
        return self._shop.turn()

    def terms(self, turn: Turn, goal: Goal, work: float, ceiling: Ceiling) -> Iterator[Term]:
        """Those of the bank that meet a goal, and then some that are deduced."""
        self._meter.allow(work * _FOR_TRYING + 200)
        yield from turn.lookup.every(goal, int(work) + 10, ceiling)
        if work >= _LEAST_TO_DEDUCE and any(isinstance(want, OneOf) for want in goal.wants):
            costs = [INFINITY]  # One that the caller turns down would only be found again.

            def lowest() -> int:
                return min(ceiling(), *costs)

            for term in self._shop.deduce(turn, goal, work * _FOR_DEDUCING, lowest):
                costs.append(term.cost)
                yield term
