"""The space: enumeration and deduction take turns, each twice as long as the last."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from synthmill.search.budget import Reason, Spent
from synthmill.search.enumeration.bank import Bank
from synthmill.search.enumeration.coding import Interned, Words
from synthmill.search.enumeration.deducer import Turn
from synthmill.search.enumeration.inverses import inverse_rule
from synthmill.search.enumeration.lookup import Lookup
from synthmill.search.enumeration.meter import Meter
from synthmill.search.enumeration.trees import conditional_rule, plant
from synthmill.search.enumeration.vocabulary import Vocabulary
from synthmill.search.expression import Term
from synthmill.search.frontier import LocalFrontier
from synthmill.search.goal import Goal
from synthmill.search.language import Language
from synthmill.search.rule import Rule
from synthmill.search.space import INFINITY, Node, Problem

_FIRST_TURN = 3000
_DEAREST = 2000  # For a deduced program, in units of the dearest production.
_BANK_SHARE_OF_MEMORY = 0.5  # The rest is for deduction, and for copying an array as it grows.
_WORK_FOR_A_SIZE = 1500


class EnumerativeSpace:
    """There is one open node at a time, whose bound is the cost that the bank has reached."""

    state_type = None  # All its state is the bank, which stays in the process.

    def __init__(self, language: Language, vocabulary: Vocabulary, problem: Problem) -> None:
        self._language, self._problem = language, problem
        self._meter = meter = Meter(problem.budget)
        start, leaves, productions, self._literals, rules, in_words, work_of_a_call = vocabulary
        coding = Words() if in_words else Interned(meter, work_of_a_call)
        self._bank = Bank(leaves, productions, coding, problem, meter)
        self._goal = Goal.exactly(start, problem.outputs)
        self._rules: dict[str, list[Rule[Turn]]] = defaultdict(list)
        # One that loses no effort can spell out nearly anything, and needs a ceiling from others.
        inverses = [(each, inverse) for each in productions for inverse in each.inverses]
        inverses.sort(key=lambda pair: pair[1].rarity == 1)
        rules = [*rules, *((each.type, inverse_rule(each, inverse)) for each, inverse in inverses)]
        for type, rule in rules if "inverses" not in problem.disabled else ():
            self._rules[type].append(rule)
        trees = [each for each in productions if each.is_tree and "trees" not in problem.disabled]
        for each in trees:
            self._rules[each.type].append(conditional_rule(each))
        self._trees = [each for each in trees if each.type == start]
        self._ceiling = _DEAREST * max((each.cost for each in productions), default=1)
        self._cheapest_call = min((each.cost for each in productions), default=1)
        self._pieces: dict[Goal, list[Term]] = {}
        self._found = LocalFrontier(problem)
        self._is_full = self._is_asked_for_more = False

    def roots(self) -> Iterable[Node[int]]:
        return [Node(0, 0, 0)] if self._goal.type in self._bank.shelves else []

    def expand(self, nodes: Sequence[Node[int]], limit: int) -> Iterator[Node[int] | Term]:
        """Deduction's first programs are seldom small, so it goes on until one is good enough."""
        turns = nodes[0].state
        self._is_asked_for_more = self._found.has_enough
        while True:
            work = _FIRST_TURN * 2**turns
            yield from self._enumerate(work)
            yield from self._deduce(work)
            turns += 1
            if self._may_rest or self._is_asked_for_more or not self._found.has_enough:
                break
        yield Node(turns, 0, self._floor, turns)

    def key(self, node: Node[int]) -> None:
        return None

    @property
    def _floor(self) -> int:
        """No program that is yet to be found costs less."""
        return min(self._bank.floor, 1) if self._literals else self._bank.floor

    @property
    def _may_rest(self) -> bool:
        """The dearer a program, the likelier that it fits by chance, and can be bettered."""
        found = self._found
        if not found.has_enough or self._is_asked_for_more:
            return self._floor >= found.limit
        size = found.limit / self._cheapest_call
        return self._floor >= found.limit or self._meter.work > _WORK_FOR_A_SIZE * size**1.5

    def _enumerate(self, work: float) -> Iterator[Term]:
        bank, meter, budget = self._bank, self._meter, self._problem.budget
        meter.allow(work)
        floor, next_look, has_more = bank.floor, 0.0, not self._is_full
        while has_more and not self._may_rest:
            has_more = bank.grow() and not meter.is_over
            self._is_full = budget.memory_used > _BANK_SHARE_OF_MEMORY * budget.bytes
            has_more &= not self._is_full
            if bank.floor > floor or meter.work > next_look or not has_more:
                floor, next_look = bank.floor, meter.work * 1.1
                yield from self._checked(Lookup(bank, self._problem).cheapest(self._goal, INFINITY))

    def _deduce(self, work: float) -> Iterator[Term]:
        meter, goal, lookup = self._meter, self._goal, Lookup(self._bank, self._problem)
        parts = self._rules, lookup, self._pieces, self._literals, self._floor
        turn, was_cut = Turn(self._language, self._problem, *parts), False
        for tree in None, *self._trees:
            meter.allow(work / (1 + len(self._trees)))
            effort = 1
            while not (meter.is_over or self._may_rest) and effort < work:
                deducer = turn.deducer(effort, branches=True)
                ceiling = min(self._found.limit, self._ceiling)
                yield from self._checked(
                    plant(deducer, tree, goal, ceiling) if tree else deducer.terms(goal, ceiling)
                )
                effort *= 2
            was_cut |= meter.is_over
        has_stalled = self._is_full or (self._literals and self._bank.floor == INFINITY)
        if has_stalled and not was_cut and not self._may_rest:
            raise Spent(Reason.MEMORY if self._is_full else Reason.TIME)

    def _checked(self, terms: Iterable[Term]) -> Iterator[Term]:
        """The bank takes values that are equal for the same, and a user's may differ slightly."""
        language, problem = self._language, self._problem
        for term in terms:
            if term.cost < self._found.limit:
                plain = language.term(term.expr, problem.rows)
                if all(map(language.meets, plain.values, problem.outputs)):
                    self._found.record(plain)
                    yield plain
