"""A bank, and the rules that work back from goals to its terms."""

from collections import defaultdict
from collections.abc import Iterator

from synthmill.search.enumeration.bank import Bank
from synthmill.search.enumeration.coding import Interned
from synthmill.search.enumeration.deducer import Turn
from synthmill.search.enumeration.inverses import inverse_rule
from synthmill.search.enumeration.likely_bank import LikelyBank
from synthmill.search.enumeration.lookup import Lookup
from synthmill.search.enumeration.meter import Meter
from synthmill.search.enumeration.trees import conditional_rule, plant
from synthmill.search.enumeration.vocabulary import Ceiling, Vocabulary
from synthmill.search.expression import Term
from synthmill.search.goal import Goal
from synthmill.search.language import Language
from synthmill.search.rule import Rule
from synthmill.search.space import INFINITY, Problem

_BANK_SHARE_OF_MEMORY = 0.5  # The rest is for deduction, and for copying an array as it grows.


class Workshop:
    def __init__(
        self, language: Language, vocabulary: Vocabulary, problem: Problem, meter: Meter
    ) -> None:
        self._language, self._vocabulary, self._problem = language, vocabulary, problem
        productions = vocabulary.productions
        coding = (vocabulary.coding or Interned)(meter)
        kind = LikelyBank if vocabulary.at_the_root and productions else Bank
        self.bank = kind(vocabulary.leaves, productions, coding, problem, meter)
        self.is_full = self.was_cut = False
        self._trees = [p for p in productions if p.is_tree and "trees" not in problem.disabled]
        self._rules: dict[str, list[Rule[Turn]]] = defaultdict(list)
        # One that loses no effort can spell out nearly anything, and needs a ceiling from others.
        inverses = [(each, inverse) for each in productions for inverse in each.inverses]
        inverses.sort(key=lambda pair: pair[1].rarity == 1)
        rules = [(p.type, rule) for p in productions if p.rules for rule in p.rules(p)]
        rules += [*vocabulary.rules, *((p.type, inverse_rule(p, back)) for p, back in inverses)]
        for type, rule in rules if "inverses" not in problem.disabled else ():
            self._rules[type].append(rule)
        for each in self._trees:
            self._rules[each.type].append(conditional_rule(each))
        self._pieces: dict[Goal, list[Term]] = {}

    @property
    def floor(self) -> int:
        """No term that the bank lacks costs less."""
        literal = 1 if self._vocabulary.literals else INFINITY
        return min(self.bank.floor, self._vocabulary.cheapest_left_out or literal)

    def grow(self) -> bool:
        """Add a block of terms. False if there are no more, or there is no room."""
        budget = self._problem.budget
        self.is_full |= budget.memory_used > _BANK_SHARE_OF_MEMORY * budget.bytes
        return not self.is_full and self.bank.grow()

    def turn(self) -> Turn:
        """It holds until the bank next grows."""
        lookup, literals = Lookup(self.bank, self._problem), self._vocabulary.literals
        parts = self._rules, lookup, self._pieces, literals, self.floor
        return Turn(self._language, self._problem, *parts)

    def deduce(self, turn: Turn, goal: Goal, work: float, ceiling: Ceiling) -> Iterator[Term]:
        """Each way has its share of the work. The caller lowers the ceiling as it takes terms."""
        meter, (_, by_inverses, by_trees, by_plan) = self.bank.meter, self._vocabulary.shares
        trees = [tree for tree in self._trees if tree.type == goal.type]
        whole, self.was_cut = by_inverses + by_trees * len(trees) + by_plan, False
        if plan := self._vocabulary.plan:
            meter.allow(work * by_plan / whole)
            yield from plan(turn, goal, work * by_plan / whole, ceiling)
        for tree in None, *trees:
            meter.allow(work * (by_trees if tree else by_inverses) / whole)
            effort = 1
            while not meter.is_over and ceiling() > self.floor and effort < work:
                deducer = turn.deducer(effort, branches=True)
                top = ceiling()
                yield from plant(deducer, tree, goal, top) if tree else deducer.terms(goal, top)
                effort *= 2
            self.was_cut |= meter.is_over
