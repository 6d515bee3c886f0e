"""The space: enumeration and deduction take turns, each twice as long as the last."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count
from typing import TYPE_CHECKING

from synthmill.search.budget import Reason, Spent
from synthmill.search.enumeration.likelihood import Symbol
from synthmill.search.enumeration.lookup import Lookup
from synthmill.search.enumeration.meter import Meter
from synthmill.search.enumeration.vocabulary import Vocabulary
from synthmill.search.enumeration.workshop import Workshop
from synthmill.search.expression import Term
from synthmill.search.frontier import LocalFrontier
from synthmill.search.goal import Goal
from synthmill.search.space import INFINITY, Node, Problem

if TYPE_CHECKING:
    from synthmill.search.enumeration.language import Enumerated

_FIRST_TURN = 3000
_WORK_FOR_A_SIZE = 1500
_MOST_FOR_A_SWEEP = 200_000
_DEAREST = 2000  # For a deduced program, in units of the dearest production.


def patience_for(size: float) -> float:
    """The larger a program, the likelier that it fits by chance, and can be bettered."""
    return float(_WORK_FOR_A_SIZE * size**1.5)


class EnumerativeSpace:
    """There is one open node at a time, whose bound is the cost that the bank has reached."""

    state_type = None  # All its state is the bank, which stays in the process.

    def __init__(
        self, language: "Enumerated", problem: Problem, vocabulary: Vocabulary | None = None
    ) -> None:
        self._language, self._problem, self._meter = language, problem, Meter(problem.budget)
        self._vocabulary = vocabulary = vocabulary or language.vocabulary(problem)
        self._shop = Workshop(language, vocabulary, problem, self._meter)
        self._goal = Goal.exactly(vocabulary.start, problem.outputs)
        self._work_for_the_bank = vocabulary.shares.bank
        dearest_call = max((each.cost for each in vocabulary.productions), default=1)
        self._ceiling = vocabulary.dearest or _DEAREST * dearest_call
        self._cheapest_call = min((each.cost for each in vocabulary.productions), default=1)
        self._patience, self._enough_work = vocabulary.patience or self._usual_patience, 0.0
        if "patience" in problem.disabled:
            self._patience = lambda _: 0
        self._always_swept = vocabulary.always_swept
        self._found = LocalFrontier(problem)
        self._is_asked_for_more = self._is_browsing = False

    def reweighed(self, weigh: Callable[[Symbol, Vocabulary], Vocabulary]) -> "EnumerativeSpace":
        """The same programs, in the order of other costs. It proves none the cheapest."""
        vocabulary = weigh(
            self._language.symbol, self._vocabulary._replace(patience=self._patience)
        )
        return EnumerativeSpace(self._language, self._problem, vocabulary)

    def roots(self) -> Iterable[Node[int]]:
        return [Node(0, 0, 0)] if self._goal.type in self._shop.bank.shelves else []

    def expand(self, nodes: Sequence[Node[int]], limit: int) -> Iterator[Node[int] | Term]:
        """Deduction's first programs are seldom small, so it goes on until one is good enough."""
        turns = nodes[0].state
        self._is_asked_for_more = self._found.has_enough
        while True:
            yield from self._take_turn(turns)
            turns += 1
            if self._may_rest or self._is_asked_for_more or not self._found.has_enough:
                break
        is_bound = not self._vocabulary.at_the_root or self._shop.floor == INFINITY
        yield Node(turns, 0, self._shop.floor if is_bound else 0, turns)

    def key(self, node: Node[int]) -> None:
        return None

    def browse(self, ceiling: int, work: float) -> Iterator[Term]:
        """The programs below a cost that turn up within about so much work."""
        self._found.limit, self._enough_work, self._patience = ceiling, work, lambda _: work
        self._is_browsing = True
        for turns in count():
            if self._may_rest:
                break
            yield from self._take_turn(turns)

    @property
    def _has_waited(self) -> bool:
        is_content = self._is_browsing or (self._found.has_enough and not self._is_asked_for_more)
        return is_content and self._meter.work > self._enough_work

    @property
    def _may_rest(self) -> bool:
        shop, limit = self._shop, self._found.limit
        is_swept = shop.bank.floor >= min(limit, self._always_swept) or shop.is_full
        is_overdue = self._meter.work > self._enough_work + _MOST_FOR_A_SWEEP
        return shop.floor >= limit or (self._has_waited and (is_swept or is_overdue))

    def _usual_patience(self, program: Term) -> float:
        return patience_for(program.cost / self._cheapest_call)

    def _take_turn(self, number: int) -> Iterator[Term]:
        work = _FIRST_TURN * 2**number
        yield from self._enumerate(work * self._work_for_the_bank)
        yield from self._deduce(work)

    def _enumerate(self, work: float) -> Iterator[Term]:
        bank, meter = self._shop.bank, self._meter
        meter.allow(work)
        floor, next_look, has_more = bank.floor, 0.0, not self._shop.is_full
        while has_more and not self._may_rest and bank.floor < self._found.limit:
            has_more = self._shop.grow() and not meter.is_over
            if bank.floor > floor or meter.work > next_look or not has_more:
                floor, next_look = bank.floor, meter.work * 1.1
                yield from self._checked(Lookup(bank, self._problem).cheapest(self._goal, INFINITY))

    def _deduce(self, work: float) -> Iterator[Term]:
        shop = self._shop

        def ceiling() -> int:
            return 0 if self._has_waited else min(self._found.limit, self._ceiling)

        yield from self._checked(shop.deduce(shop.turn(), self._goal, work, ceiling))
        has_stalled = shop.is_full or (shop.bank.has_ended and shop.floor < INFINITY)
        if has_stalled and not shop.was_cut and not self._may_rest:
            raise Spent(Reason.MEMORY if shop.is_full else Reason.STALLED)

    def _checked(self, terms: Iterable[Term]) -> Iterator[Term]:
        """The bank takes values that are equal for the same, and a user's may differ slightly."""
        language, problem = self._language, self._problem
        for term in terms:
            if term.cost < self._found.limit:
                plain = language.term(language.tidy(term.expr), problem.rows)
                if all(map(language.meets, plain.values, problem.outputs)):
                    root = self._vocabulary.at_the_root
                    own = plain.at_cost(term.cost + root.total([term])) if root else plain
                    self._found.record(own)
                    last = self._found.programs[-1]
                    self._enough_work = self._patience(last.at_cost(language.cost(last.expr)))
                    yield plain
