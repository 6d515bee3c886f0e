"""The terms for a hole come from a bank on the rows that the hole is called with.

A row has a value for each variable that the hole may use. Terms that agree on those rows are
observationally equivalent there, so the bank keeps only one of them.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import chain, islice, zip_longest

from synthmill.search.core.space import INFINITY, Problem
from synthmill.search.core.work import WorkCounter
from synthmill.search.deduction.spec import UNASKED, Constraint, OneOf, Spec
from synthmill.search.enumeration.bank import Pruning
from synthmill.search.enumeration.enumerator import Enumerator
from synthmill.search.enumeration.grammar import Ceiling, Grammar
from synthmill.search.program.expression import Row, Term
from synthmill.search.program.language import Language

RowConstraints = Mapping[Row, Constraint]

MOST_ROWS = 64  # A bank for more calls has a sample of them. Programs are checked on all.
LEAST_FOR_A_BANK = 6000  # With less work, a hole only uses a bank that is there already.
_WORK_FOR_A_TERM, _FEWEST_TERMS = 40, 25
_LEAST_TO_DEDUCE = 1500
_MAX_COST = 500  # For a deduced term, unless its grammar has a limit.


class HoleBank:
    def __init__(
        self, language: Language, grammar: Grammar, problem: Problem, counter: WorkCounter
    ) -> None:
        self.grammar, self._counter = grammar, counter
        self.places = {row: place for place, row in enumerate(problem.rows)}
        # A term that fails on some rows may serve once the hole is called on fewer. A grammar with
        # only leaves keeps them all, so that one bank serves for any rows.
        pruning = Pruning(equivalent=bool(grammar.productions), partial=False)
        self._enumerator = Enumerator(language, grammar, problem, counter, pruning)
        self.round = self._enumerator.round_()
        self._work = 0.0  # That growing has taken so far.
        counter.spend(600)

    def spec(self, type: str, constraints: RowConstraints) -> Spec:
        return Spec(type, tuple([constraints.get(row, UNASKED) for row in self.places]))

    def grow(self, work: float, ceiling: int = INFINITY) -> None:
        """Grows until it has had so much work in all, or holds every term below the ceiling."""
        before = self._work
        start = self._counter.work - before
        while self._work < work and self._enumerator.bank.floor < ceiling:
            if not self._enumerator.grow():
                break
            self._work = self._counter.work - start
        if self._work > before:
            self.round = self._enumerator.round_()

    def is_exhausted(self, work: float) -> bool:
        """Whether more work than this would give no further term of the grammar's start type."""
        bank, grammar = self._enumerator.bank, self.grammar
        lists_all = bank.has_ended and bank.by_type[grammar.start].size <= most_terms(work)
        return lists_all and (work >= _LEAST_TO_DEDUCE or not grammar.literals)

    def covers(self, constraints: RowConstraints) -> bool:
        """Whether terms that agree on the bank's spec are sure to agree on all the calls."""
        return all(row in self.places and own is not UNASKED for row, own in constraints.items())

    def listing(self, spec: Spec, work: float, ceiling: Ceiling) -> Iterator[Term]:
        """The bank's terms that meet a spec, cheapest first, and as many as the work can try."""
        return self.round.lookup.every(spec, most_terms(work), ceiling)

    def deduce(self, spec: Spec, work: float, ceiling: Ceiling) -> Iterator[Term]:
        """Each term is cheaper than the last. One that the caller rejects would only come again."""
        if work < _LEAST_TO_DEDUCE or not any(isinstance(c, OneOf) for c in spec.constraints):
            return
        costs = [self.grammar.max_cost or _MAX_COST]
        for term in self._enumerator.deduce(self.round, spec, work, lambda: min(ceiling(), *costs)):
            costs.append(term.cost)
            yield term


class HoleBanks:
    """The banks for holes with one grammar. A bank serves any hole whose rows it has."""

    def __init__(
        self,
        language: Language,
        grammar: Callable[[Problem], Grammar],
        problem: Problem,
        counter: WorkCounter,
    ) -> None:
        self._language, self._grammar, self._problem = language, grammar, problem
        self._counter = counter
        self.banks: list[HoleBank] = []

    def find(self, constraints: RowConstraints, work: float) -> HoleBank | None:
        """None if no bank has the rows, and the work is too little to start one."""
        rows = [row for row, _ in sample_calls(constraints.items())]
        found = next((b for b in self.banks if all(map(b.places.__contains__, rows))), None)
        return self.add(rows) if not found and rows and work >= LEAST_FOR_A_BANK else found

    def add(self, rows: Sequence[Row]) -> HoleBank:
        own = Problem(tuple(rows), (), self._problem.budget, disabled=self._problem.disabled)
        self.banks.append(HoleBank(self._language, self._grammar(own), own, self._counter))
        return self.banks[-1]


def sample_calls(calls: Collection[tuple[Row, Constraint]]) -> list[tuple[Row, Constraint]]:
    """As many as a bank has rows, with some for each constraint so that a rare one is kept."""
    if len(calls) <= MOST_ROWS:
        return list(calls)
    groups: dict[Constraint, list[tuple[Row, Constraint]]] = {}
    for call in calls:
        groups.setdefault(call[1], []).append(call)
    spread = [group[:: len(group) // MOST_ROWS + 1] for group in groups.values()]
    layers = zip_longest(*spread[:: len(spread) // MOST_ROWS + 1])
    return list(islice(filter(None, chain.from_iterable(layers)), MOST_ROWS))


def most_terms(work: float) -> int:
    return int(work / _WORK_FOR_A_TERM) + _FEWEST_TERMS
