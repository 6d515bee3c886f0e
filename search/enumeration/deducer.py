"""Top-down deduction whose subspecs are looked up in a bank.

Recursive witness functions give specs without end, so a deducer has an effort. The later an
argument comes among its options, the less effort its subspecs get. Below 1 they are only looked up.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice, repeat
from operator import attrgetter
from typing import Any

from synthmill.search.core.ranker import distinct
from synthmill.search.core.space import INFINITY, Problem
from synthmill.search.deduction.deducer import Deducer, Rules
from synthmill.search.deduction.spec import Near, OneOf, Spec
from synthmill.search.enumeration.bank_index import BankIndex
from synthmill.search.program.expression import Term
from synthmill.search.program.language import Language

_DEEPEST = 50
_MOST_AT_HAND = 2


@dataclass
class Round:
    """What the deducers of one round share. It is valid until the bank grows."""

    language: Language
    problem: Problem
    rules: "Rules[Round]"
    lookup: BankIndex
    # Terms that were deduced for some of a spec's examples. These outlast the round.
    pieces: dict[Spec, list[Term]]
    literals: Mapping[str, Callable[[Any], Term]]
    floor: int  # A lower bound on the cost of any term that the bank lacks.
    notes: dict[Any, Any] = field(default_factory=dict)  # A cache for rules to use.
    # By type, the arguments chosen so far. Later ones often reuse them, as a length its start.
    at_hand: dict[str, list[Term]] = field(default_factory=lambda: defaultdict(list))
    depth: int = 0
    _deducers: "dict[tuple[int, bool, bool], BankDeducer]" = field(default_factory=dict)

    def deducer(self, effort: float, branches: bool, guesses: bool = True) -> "BankDeducer":
        """Efforts are rounded down to a power of two, so that more specs hit a deducer's cache."""
        key = 1 << int(effort).bit_length() >> 1, branches, guesses
        if key not in self._deducers:
            self._deducers[key] = BankDeducer(self, *key)
        return self._deducers[key]


class BankDeducer(Deducer[Round]):
    def __init__(self, round_: Round, effort: int, branches: bool, guesses: bool) -> None:
        super().__init__(round_.language, round_.rules, round_, round_.problem)
        self.effort, self.branches = effort, branches  # Whether it may build conditionals.
        self.guesses = guesses  # Whether it uses witnesses that start from an arbitrary term.
        self.lookup, self.counter = round_.lookup, round_.lookup.counter
        self.needed_rows = ()

    def terms(self, spec: Spec, ceiling: int = INFINITY) -> list[Term]:
        round_, keep = self.context, self.problem.keep
        found = self.lookup.cheapest(spec, ceiling)
        if not found and (known := self.at_hand(spec)):
            found = [term for term in known if term.cost < ceiling][:1]
        if spec.type in round_.literals:
            found = self._select([*found, *self._literals(spec, ceiling)], keep)
        if not self.effort or len(found) == keep or ceiling <= round_.floor:
            return found
        if self.counter.is_over or round_.depth == _DEEPEST:
            return found
        round_.depth += 1
        deduced = super().terms(spec, ceiling)
        round_.depth -= 1
        return self._select([*found, *(term for term in deduced if term.cost < ceiling)], keep)

    def with_effort(self, effort: float, guesses: bool = True) -> "BankDeducer":
        return self.context.deducer(effort, self.branches, guesses)

    def at_hand(self, spec: Spec) -> list[Term]:
        """The most recently chosen arguments that meet a spec."""
        latest = self.context.at_hand[spec.type][: -_MOST_AT_HAND - 1 : -1]
        return [term for term in latest if spec.accepts(term.values)]

    def _literals(self, spec: Spec, ceiling: int) -> list[Term]:
        listed = [each for each in spec.constraints if isinstance(each, OneOf)]
        # Where outputs are approximate, any example may be the one that gives enough digits.
        listed = listed if listed and isinstance(listed[0], Near) else listed[:1]
        options = (option for each in listed for option in each.options)
        values = islice((value for value in options if spec.accepts(repeat(value))), 1)
        terms = map(self.context.literals[spec.type], values)
        return [term for term in terms if term.cost < ceiling]

    def _full_at(self, spec: Spec, found: list[Term], keep: int) -> int:
        return found[keep - 1].cost if len(found) >= keep else INFINITY

    def _select(self, terms: Iterable[Term], keep: int) -> list[Term]:
        """Keeps the cheapest, since any term that meets a spec serves as well as another."""
        cheapest = sorted(terms, key=attrgetter("cost"))
        return (distinct(cheapest) if keep > 1 else cheapest)[:keep]


def beyond_the_bank(round_: Round, spec: Spec) -> int:
    """The lower bound for every rule, since a cheaper term would have been found in the bank."""
    return round_.floor
