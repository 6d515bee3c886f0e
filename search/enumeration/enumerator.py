"""A bottom-up bank, with the top-down methods that meet a spec from its terms.

The two meet in the middle, as in Duet (Lee 2021).
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from synthmill.search.core.space import INFINITY, Problem
from synthmill.search.core.work import WorkCounter
from synthmill.search.deduction.deducer import Rule
from synthmill.search.deduction.spec import Spec
from synthmill.search.enumeration.bank import Pruning
from synthmill.search.enumeration.bank_index import BankIndex
from synthmill.search.enumeration.deducer import Round
from synthmill.search.enumeration.grammar import Ceiling, Grammar
from synthmill.search.enumeration.lambdas.angelic import AngelicSearch
from synthmill.search.enumeration.lambdas.banks import make_bank
from synthmill.search.enumeration.lookahead import Lookahead
from synthmill.search.enumeration.scheduler import Unit, schedule
from synthmill.search.enumeration.trees import conditional_rule, learn_tree
from synthmill.search.enumeration.witness_rules import witness_rules
from synthmill.search.parallel.portions import WHOLE, Portion
from synthmill.search.program.expression import Term
from synthmill.search.program.language import Language

_BANK_SHARE_OF_MEMORY = 0.4  # The rest is for deduction, and for copying an array as it grows.
# The count misses what a value holds inside it, so the process's own growth is watched too.
_MEASURED_SHARE_OF_MEMORY = 0.8


class Method(NamedTuple):
    """A top-down way to meet a spec."""

    kind: Literal["skeletons", "witnesses", "tree", "lookahead", "angelic"]
    conditional: int = 0  # For a decision tree, the index of its conditional.


class Enumerator:
    def __init__(
        self,
        language: Language,
        grammar: Grammar,
        problem: Problem,
        counter: WorkCounter,
        pruning: Pruning = Pruning(),  # noqa: B008
    ) -> None:
        self._language, self._grammar, self._problem = language, grammar, problem
        productions = grammar.productions
        self.bank = make_bank(grammar, problem, counter, pruning)
        self.is_full = False  # The search's banks have used their share of the memory.
        self.lookahead = Lookahead(self.bank, self._has_room)
        self.was_cut = False  # The last deduction ran out of work, and so more might find a term.
        self._trees = [p for p in productions if p.is_tree and "trees" not in problem.disabled]
        self._rules: dict[str, list[Rule[Round]]] = defaultdict(list)
        rules = [(p.type, rule) for p in productions if p.rules for rule in p.rules(p)]
        rules += [*grammar.rules, *witness_rules(productions)]
        for type, rule in rules if "inverses" not in problem.disabled else ():
            self._rules[type].append(rule)
        for each in self._trees:
            self._rules[each.type].append(conditional_rule(each))
        self._cheapest_left_out = grammar.cheapest_left_out or (1 if grammar.literals else INFINITY)
        self._angelic: dict[Spec, AngelicSearch] = {}
        self._pieces: dict[Spec, list[Term]] = {}

    @property
    def floor(self) -> int:
        """A lower bound on the cost of any term that the bank lacks."""
        return min(self.bank.floor, self._cheapest_left_out)

    @property
    def proof(self) -> tuple[Portion, int]:
        """A portion of the calls, and the cost below which the last lookahead tested them all."""
        portion, cost = self.lookahead.proof
        return portion, min(cost, self._cheapest_left_out)

    def grow(self) -> bool:
        """Adds a block of terms. Returns False if there are no more, or there is no room."""
        return self._has_room() and self.bank.grow()

    def _has_room(self) -> bool:
        budget = self._problem.budget
        self.is_full |= (
            self.bank.counter.bytes > _BANK_SHARE_OF_MEMORY * budget.bytes
            or budget.memory_used > _MEASURED_SHARE_OF_MEMORY * budget.bytes
        )
        return not self.is_full

    def round_(self) -> Round:
        """Starts a round of deduction, which is valid until the bank next grows."""
        lookup, literals = BankIndex(self.bank, self._problem), self._grammar.literals
        parts = self._rules, lookup, self._pieces, literals, self.floor
        return Round(self._language, self._problem, *parts)

    def deduce(
        self, round_: Round, spec: Spec, work: float, ceiling: Ceiling, portion: Portion = WHOLE
    ) -> Iterator[Term]:
        """Shares the work among the methods. The caller lowers the ceiling as it takes terms."""
        shares, self.was_cut = self._grammar.shares, False
        units = [
            Unit(Method("skeletons"), shares.skeletons),
            Unit(Method("witnesses"), shares.witnesses),
        ]
        for index, tree in enumerate(self._trees):
            if tree.type == spec.type:
                units.append(Unit(Method("tree", index), shares.trees))
        if (ahead := shares.lookahead + shares.bank * self.is_full) and not self.bank.has_ended:
            units.append(Unit(Method("lookahead"), ahead))
        if self.bank.lambdas and self._trees and shares.angelic:
            units.append(Unit(Method("angelic"), shares.angelic))
        for method, share in schedule(units, work, self.bank.counter):
            if method.kind == "lookahead":
                yield from self.lookahead.terms(spec, ceiling, portion)
                self.was_cut |= self.bank.counter.is_over or portion != WHOLE
            elif method.kind == "angelic":
                if spec not in self._angelic:
                    self._angelic[spec] = AngelicSearch(self.bank, spec, self._grammar.lambda_cost)
                yield from self._angelic[spec].terms(share, ceiling)
            elif method.kind != "skeletons":
                yield from self._deepen(method, round_, spec, work, ceiling)
            elif self._grammar.skeletons:
                yield from self._grammar.skeletons(round_, spec, share, ceiling)

    def opaque_share(self, spec: Spec) -> float:
        """The share of the operators for a spec that deduction can't pass through."""
        own = [p for p in self._grammar.productions if p.type == spec.type and not p.is_tree]
        return sum(not (p.rules or p.operator.witnesses) for p in own) / max(len(own), 1)

    def can_test_below(self, spec: Spec, cost: int) -> bool:
        """Whether the lookahead reaches every cheaper term. It is quicker than growing the bank."""
        return cost < INFINITY and cost <= min(self.bank.reach(spec.type), self.bank.costliest_call)

    def _deepen(
        self, method: Method, round_: Round, spec: Spec, most_effort: float, ceiling: Ceiling
    ) -> Iterator[Term]:
        """Iterative deepening: it doubles the deducer's effort until the work is used up."""
        counter, effort = self.bank.counter, 1
        while not counter.is_over and ceiling() > self.floor and effort < most_effort:
            deducer = round_.deducer(effort, branches=True)
            if method.kind == "tree":
                yield from learn_tree(deducer, self._trees[method.conditional], spec, ceiling())
            else:
                yield from deducer.terms(spec, ceiling())
            effort *= 2
        self.was_cut |= counter.is_over
