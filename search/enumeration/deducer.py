"""The deducer, for a grammar whose goals are closed from a bank.

Recursive inverses give goals without end, so a deducer has an effort. The further down its list an
argument comes, the less effort the goals that follow from it get. Below 1 they are only looked up.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import repeat
from operator import attrgetter
from typing import Any

from synthmill.search.deducer import Deducer
from synthmill.search.enumeration.lookup import Lookup
from synthmill.search.expression import Term
from synthmill.search.goal import Goal, OneOf
from synthmill.search.language import Language
from synthmill.search.ranker import distinct
from synthmill.search.rule import Grammar
from synthmill.search.space import INFINITY, Problem

_DEEPEST = 50
_MOST_AT_HAND = 2


@dataclass
class Turn:
    """What the deducers share while the bank stays as it is."""

    language: Language
    problem: Problem
    rules: "Grammar[Turn]"
    lookup: Lookup
    # Terms that were deduced for some of a goal's examples. These outlast the turn.
    pieces: dict[Goal, list[Term]]
    literals: Mapping[str, Callable[[Any], Term]]
    floor: int  # No term costs less that the bank lacks.
    notes: dict[Any, Any] = field(default_factory=dict)  # For rules to remember things in.
    # By type, the arguments chosen so far. A later one often needs them: a length, its start.
    at_hand: dict[str, list[Term]] = field(default_factory=lambda: defaultdict(list))
    depth: int = 0
    _deducers: "dict[tuple[int, bool, bool], BankDeducer]" = field(default_factory=dict)

    def deducer(self, effort: float, branches: bool, guesses: bool = True) -> "BankDeducer":
        """Efforts are rounded down to a power of two, so that more goals are remembered."""
        key = 1 << int(effort).bit_length() >> 1, branches, guesses
        if key not in self._deducers:
            self._deducers[key] = BankDeducer(self, *key)
        return self._deducers[key]


class BankDeducer(Deducer[Turn]):
    def __init__(self, turn: Turn, effort: int, branches: bool, guesses: bool) -> None:
        super().__init__(turn.language, turn.rules, turn, turn.problem)
        self.effort, self.branches = effort, branches  # Whether it may build conditionals.
        self.guesses = guesses  # Whether it uses the inverses that start with any term.
        self.lookup, self.meter = turn.lookup, turn.lookup.meter
        self.needed_rows = ()

    def terms(self, goal: Goal, ceiling: int = INFINITY) -> list[Term]:
        turn, keep = self.context, self.problem.keep
        found = self.lookup.cheapest(goal, ceiling)
        if not found and (known := self.at_hand(goal)):
            found = [term for term in known if term.cost < ceiling][:1]
        if goal.type in turn.literals:
            found = self._select([*found, *self._literals(goal, ceiling)], keep)
        if not self.effort or len(found) == keep or ceiling <= turn.floor:
            return found
        if self.meter.is_over or turn.depth == _DEEPEST:
            return found
        turn.depth += 1
        deduced = super().terms(goal, ceiling)
        turn.depth -= 1
        return self._select([*found, *(term for term in deduced if term.cost < ceiling)], keep)

    def with_effort(self, effort: float, guesses: bool = True) -> "BankDeducer":
        return self.context.deducer(effort, self.branches, guesses)

    def at_hand(self, goal: Goal) -> list[Term]:
        """The latest arguments that meet a goal."""
        latest = self.context.at_hand[goal.type][: -_MOST_AT_HAND - 1 : -1]
        return [term for term in latest if goal.accepts(term.values)]

    def _literals(self, goal: Goal, ceiling: int) -> list[Term]:
        options = next((want.options for want in goal.wants if isinstance(want, OneOf)), ())
        values = [value for value in options if goal.accepts(repeat(value))][:1]
        terms = map(self.context.literals[goal.type], values)
        return [term for term in terms if term.cost < ceiling]

    def _full_at(self, goal: Goal, found: list[Term], keep: int) -> int:
        return found[keep - 1].cost if len(found) >= keep else INFINITY

    def _select(self, terms: Iterable[Term], keep: int) -> list[Term]:
        """Any term that meets a goal serves as well as another."""
        cheapest = sorted(terms, key=attrgetter("cost"))
        return (distinct(cheapest) if keep > 1 else cheapest)[:keep]


def beyond_the_bank(turn: Turn, goal: Goal) -> int:
    """The bound of every rule: the bank has been asked first."""
    return turn.floor
