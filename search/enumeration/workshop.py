"""A bank, and the rules that work back from goals to its terms."""

from collections import defaultdict

from synthmill.search.enumeration.bank import Bank
from synthmill.search.enumeration.coding import Interned, Words
from synthmill.search.enumeration.deducer import Turn
from synthmill.search.enumeration.inverses import inverse_rule
from synthmill.search.enumeration.lookup import Lookup
from synthmill.search.enumeration.meter import Meter
from synthmill.search.enumeration.trees import conditional_rule
from synthmill.search.enumeration.vocabulary import Vocabulary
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
        coding = Words() if vocabulary.in_words else Interned(meter, vocabulary.work_of_a_call)
        self.bank = Bank(vocabulary.leaves, productions, coding, problem, meter)
        self.is_full = False
        self.trees = [p for p in productions if p.is_tree and "trees" not in problem.disabled]
        self._rules: dict[str, list[Rule[Turn]]] = defaultdict(list)
        # One that loses no effort can spell out nearly anything, and needs a ceiling from others.
        inverses = [(each, inverse) for each in productions for inverse in each.inverses]
        inverses.sort(key=lambda pair: pair[1].rarity == 1)
        rules = [*vocabulary.rules, *((p.type, inverse_rule(p, back)) for p, back in inverses)]
        for type, rule in rules if "inverses" not in problem.disabled else ():
            self._rules[type].append(rule)
        for each in self.trees:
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
