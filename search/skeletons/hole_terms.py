"""The terms for one hole of a user's sketch."""

from collections.abc import Callable, Iterator
from itertools import chain

from synthmill.search.core.space import INFINITY, Problem
from synthmill.search.core.work import WorkCounter
from synthmill.search.deduction.spec import ANYTHING, UNASKED, Spec
from synthmill.search.enumeration.grammar import Grammar
from synthmill.search.enumeration.productions import Leaf
from synthmill.search.program.expression import NO_OUTPUT, Expr, Hole, Row
from synthmill.search.skeletons.constants import atoms_of_type
from synthmill.search.skeletons.constraints import among, guesses_of
from synthmill.search.skeletons.hole_banks import (
    LEAST_FOR_A_BANK,
    MOST_ROWS,
    HoleBank,
    HoleBanks,
    RowConstraints,
    most_terms,
    sample_calls,
)
from synthmill.search.skeletons.sketch import Sketch

Search = Callable[[float], list[Expr]]  # The domain's own search, with so much work.

_MOST_NUMBERS = 100
# With this much work the domain's search runs even if the bank has a term, since it has a ranker.
_LEAST_TO_OUTDO = 10_000
_MOST_FOR_GUESSES = 3
_SHARE_IF_BLIND = 0.4


class HoleTerms:
    def __init__(self, sketch: Sketch, hole: Hole, problem: Problem, counter: WorkCounter) -> None:
        self._slot, self._language, self._hole = sketch.slots[hole], sketch.sketcher.language, hole
        self._problem = problem
        self._banks = HoleBanks(self._language, self._grammar, problem, counter)
        # Since they were reset: whether more work might have given more terms, and whether any
        # may be missing for another cause.
        self.was_cut = self.has_gaps = False

    def terms(
        self, constraints: RowConstraints, work: float, search: Search | None
    ) -> Iterator[Expr]:
        """Those that may meet the constraints. Any that give the likeliest values come first."""
        # This comes first, since a grammar that is not complete may also have no term at all.
        self.has_gaps |= not self._slot.is_complete
        if not constraints:
            yield from self._any_term()
            return
        bank = self._bank(constraints, work)
        grammar, is_covered = bank.grammar, bank.covers(constraints)
        self.has_gaps |= bool(grammar.literals or grammar.function_types)
        self.has_gaps |= not self._hole.is_constant and grammar.cheapest_unsearched < INFINITY
        if grammar.start not in (by_type := bank.round.lookup.bank.by_type):
            return
        # If any term will do, each costs a run of the sketch, and few are worth building.
        is_blind = not _informative(constraints)
        work *= _SHARE_IF_BLIND if is_blind else 1
        if not is_blind or by_type[grammar.start].size < most_terms(work):
            bank.grow(work)
        self._note_gaps(bank, constraints, work)
        spec = bank.spec(grammar.start, constraints)
        guessed = Spec(spec.type, tuple(among(guesses_of(own)) or own for own in spec.constraints))
        index = bank.round.lookup
        if any(map(guesses_of, spec.constraints)) and (grammar.productions or grammar.literals):
            banked = [term.expr for term in index.listing(guessed, _MOST_FOR_GUESSES)]
            is_met = banked and is_covered and guessed.is_exact
            if search and (work >= _LEAST_TO_OUTDO or not is_met):
                yield from search(work)
            if guessed != spec:
                yield from banked
                if not (is_met or search):
                    yield from (term.expr for term in bank.deduce(guessed, work, _no_ceiling))
        # If the bank has only some of the calls, terms that agree on those may still differ.
        listed = (
            index.listing(spec, most_terms(work))
            if is_covered
            else bank.listing(spec, work, _no_ceiling)
        )
        deduced = () if search else bank.deduce(spec, work, _no_ceiling)
        yield from (term.expr for term in chain(listed, deduced))

    def _bank(self, constraints: RowConstraints, work: float) -> HoleBank:
        """A hole's rows vary with the other holes' terms, so a bank on other rows may do."""
        banks = self._banks
        if found := banks.find(constraints, 0):
            return found
        rows = [row for row, _ in sample_calls(constraints.items())]
        if not any(map(guesses_of, constraints.values())):
            # Terms will only be tested, so a bank that has grown is worth more than one that fits.
            asked = _informative(constraints)
            for bank in banks.banks:
                is_wide = len(bank.places) > MOST_ROWS / 3 and not bank.round.lookup.bank.has_ended
                if is_wide and 2 * len(bank.places.keys() & asked) >= len(asked):
                    return bank
        if banks.banks and work < LEAST_FOR_A_BANK:
            return banks.banks[0]
        wider = list(dict.fromkeys([*(banks.banks[-1].places if banks.banks else ()), *rows]))
        return banks.add(wider if len(wider) <= MOST_ROWS else rows)

    def _note_gaps(self, bank: HoleBank, constraints: RowConstraints, work: float) -> None:
        has_calls = bool(bank.grammar.productions)
        lacks_rows = len(constraints) <= MOST_ROWS and not constraints.keys() <= bank.places.keys()
        self.was_cut |= not bank.is_exhausted(work) or (has_calls and lacks_rows)
        self.has_gaps |= has_calls and not bank.covers(constraints)

    def _grammar(self, own: Problem) -> Grammar:
        grammar = self._slot.grammar(own, self._problem)
        if not self._hole.is_constant:
            return grammar
        leaves: dict[Expr, Leaf] = {}
        for leaf in *grammar.leaves, *self._numbers(grammar.start):
            if leaf.type == grammar.start:
                leaves.setdefault(leaf.term.expr, leaf)
        return grammar._replace(leaves=[*leaves.values()], productions=(), rules=(), skeletons=None)

    def _numbers(self, type: str) -> Iterator[Leaf]:
        """For a constant that Z3 can't solve for yet, such as a test's before its branches."""
        if number := self._slot.number:
            seen = sorted(set(atoms_of_type(self._problem.inputs, int)))
            count = min(len(seen), _MOST_NUMBERS)
            seen = [seen[place * len(seen) // count] for place in range(count)]
            for place, value in enumerate([*seen, *range(_MOST_NUMBERS)]):
                term = self._language.term(number(value), [()])
                yield Leaf(type, term.at_cost(4 + (place >= len(seen))))

    def _any_term(self) -> Iterator[Expr]:
        """One well-typed term, for a hole that no example reaches."""
        row = (NO_OUTPUT,) * len(self._slot.variables)
        grammar = self._grammar(Problem((row,), (), self._problem.budget))
        known = {type: term.expr for type, term in reversed(grammar.leaves)}
        while new := {
            each.type: each.operator.call(*(known[arg] for arg in each.args))
            for each in reversed(grammar.productions)
            if each.type not in known and known.keys() >= set(each.args)
        }:
            known |= new
        if grammar.start in known:
            yield known[grammar.start]


def _informative(constraints: RowConstraints) -> list[Row]:
    return [row for row, own in constraints.items() if own is not ANYTHING and own is not UNASKED]


def _no_ceiling() -> int:
    return INFINITY
