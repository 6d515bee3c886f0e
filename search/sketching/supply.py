"""The terms for one hole: first from a bank, and then from a search that works back."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from synthmill.search.enumeration.deducer import Turn
from synthmill.search.enumeration.meter import Meter
from synthmill.search.enumeration.vocabulary import Leaf, Vocabulary
from synthmill.search.enumeration.workshop import Workshop
from synthmill.search.expression import NO_OUTPUT, Expr, Hole, Row
from synthmill.search.goal import ANYTHING, UNASKED, Goal, Want
from synthmill.search.sketching.seen import atoms_of_type
from synthmill.search.sketching.sketch import Sketch
from synthmill.search.sketching.wants import among, guesses_of
from synthmill.search.space import INFINITY, Problem

Wants = Mapping[Row, Want]
Search = Callable[[float], list[Expr]]  # The language's own, with so much work.

_MOST_ROWS, _MOST_BANKS, _MOST_NUMBERS = 64, 4, 100
_LEAST_FOR_A_BANK, _LEAST_TO_DEDUCE = 6000, 1500
_WORK_FOR_A_TEST, _WORK_FOR_A_RUN = 40, 100
_LEAST_TO_OUTDO = 10_000  # The language's search has a ranker, and so gives better terms.
_LIKELIEST = 3
_DEAREST = 500  # For a deduced term, unless its vocabulary says.


@dataclass
class _Stock:
    rows: dict[Row, None]
    vocabulary: Vocabulary
    shop: Workshop
    turn: Turn
    work: float = 0


class Supply:
    def __init__(self, sketch: Sketch, hole: Hole, problem: Problem, meter: Meter) -> None:
        self._slot, self._sketcher, self._hole = sketch.slots[hole], sketch.sketcher, hole
        self._problem, self._meter = problem, meter
        self._stocks: list[_Stock] = []
        # Since they were reset: whether more work might have given more terms, and whether any
        # may be missing for another cause.
        self.was_cut = self.has_gaps = False

    def terms(self, wants: Wants, work: float, search: Search | None) -> Iterator[Expr]:
        """Those that may meet the wants: first any that give the likeliest values."""
        if not wants:
            yield from self._any_term()
            return
        is_blind = not any(map(_is_telling, wants.values()))
        most = int(work / (_WORK_FOR_A_RUN if is_blind else _WORK_FOR_A_TEST)) + 1
        stock = self._stock(wants, work, most if is_blind else INFINITY)
        goal = Goal(stock.vocabulary.start, tuple(wants.get(row, UNASKED) for row in stock.rows))
        if goal.type not in stock.shop.bank.shelves:
            self.has_gaps |= bool(stock.vocabulary.literals)
            return
        is_covered = all(row in stock.rows and want is not UNASKED for row, want in wants.items())
        self._note_gaps(stock, wants, most, is_covered)
        lookup, literals = stock.turn.lookup, stock.vocabulary.literals
        guessed = Goal(goal.type, tuple(among(guesses_of(want)) or want for want in goal.wants))
        is_guided = any(map(guesses_of, goal.wants))
        if is_guided and (stock.vocabulary.productions or literals):
            banked = [term.expr for term in lookup.listing(guessed, _LIKELIEST)]
            is_met = banked and is_covered and guessed.is_exact
            if search and (work >= _LEAST_TO_OUTDO or not is_met):
                yield from search(work)
            if guessed != goal:
                yield from banked
            if not (is_met or search):
                yield from self._deduce(stock, guessed, work)
        # Where the rows are only some of those that it is called on, terms must stay apart.
        terms = lookup.listing(goal, most) if is_covered else lookup.every(goal, most, _no_ceiling)
        yield from (term.expr for term in terms)
        is_new = not is_blind and (guessed != goal or not is_guided)
        if is_new and stock.vocabulary.productions and not search:
            yield from self._deduce(stock, goal, work)

    def _note_gaps(self, stock: _Stock, wants: Wants, most: int, is_covered: bool) -> None:
        bank, vocabulary = stock.shop.bank, stock.vocabulary
        has_all = bank.has_ended and bank.shelves[vocabulary.start].size <= most
        may_widen = len(wants) <= _MOST_ROWS and not wants.keys() <= stock.rows.keys()
        self.was_cut |= not has_all or (may_widen and bool(vocabulary.productions))
        self.has_gaps |= bool(vocabulary.literals) or not self._slot.is_complete
        self.has_gaps |= bool(vocabulary.productions) and not is_covered

    def _vocabulary(self, rows: Sequence[Row]) -> tuple[Vocabulary, Problem]:
        # A term that fails on some of the rows may yet serve, once the hole is called on fewer.
        own = Problem(tuple(rows), (), self._problem.budget, disabled=frozenset(["totality"]))
        vocabulary = self._slot.vocabulary(own, self._problem)
        if self._hole.is_constant:
            leaves = [*vocabulary.leaves, *self._numbers(vocabulary.start)]
            unique = {
                leaf.term.expr: leaf for leaf in reversed(leaves) if leaf.type == vocabulary.start
            }
            leaves = list(unique.values())[::-1]
            vocabulary = vocabulary._replace(leaves=leaves, productions=(), rules=(), plan=None)
        if not vocabulary.productions:  # Then one bank serves for all rows.
            own = replace(own, disabled=own.disabled | {"equivalence"})
        return vocabulary, own

    def _numbers(self, type: str) -> Iterator[Leaf]:
        """For a constant that other holes wait for, as branches do for a threshold."""
        if number := self._slot.number:
            seen = _spread(sorted(set(atoms_of_type(self._problem.inputs, int))), _MOST_NUMBERS)
            for place, value in enumerate([*seen, *range(_MOST_NUMBERS)]):
                term = self._sketcher.language.term(number(value), [()])
                yield Leaf(type, term.at_cost(4 + (place >= len(seen))))

    def _stock(self, wants: Wants, work: float, size: int) -> _Stock:
        """A bank on the rows, that need have no more than so many terms.

        With little work to spend, one on other rows must do.
        """
        telling = [row for row, want in wants.items() if _is_telling(want)]
        rows = _spread(telling, _MOST_ROWS * 3 // 4) if len(wants) > _MOST_ROWS else telling
        rows += _spread([r for r in wants if not _is_telling(wants[r])], _MOST_ROWS - len(rows))
        stock = next((s for s in self._stocks if all(row in s.rows for row in rows)), None)
        if stock is None and not any(map(guesses_of, wants.values())):
            # Terms will only be tested, so a bank that has grown is worth more than one that fits.
            growing = (s for s in self._stocks if not s.shop.bank.has_ended)
            wide = (s for s in growing if len(s.rows) > _MOST_ROWS / 3)
            stock = next(
                (s for s in wide if 2 * len(s.rows.keys() & telling) >= len(telling)), None
            )
        if stock is None and self._stocks and work < _LEAST_FOR_A_BANK:
            stock = self._stocks[0]
        if stock is None:
            wider = dict.fromkeys([*(self._stocks[-1].rows if self._stocks else ()), *rows])
            chosen = wider if len(wider) <= _MOST_ROWS else dict.fromkeys(rows)
            vocabulary, problem = self._vocabulary(list(chosen))
            shop = Workshop(self._sketcher.language, vocabulary, problem, self._meter)
            stock = _Stock(chosen, vocabulary, shop, shop.turn())
            self._stocks = [*self._stocks[:1], *self._stocks[1:][2 - _MOST_BANKS :], stock]
            self._meter.spend(1000)
        shelf = stock.shop.bank.shelves.get(stock.vocabulary.start)
        if shelf and shelf.size < size and stock.work < work / 2 and not stock.shop.bank.has_ended:
            start = self._meter.work - stock.work
            while self._meter.work - start < work and shelf.size < size and stock.shop.grow():
                pass
            stock.work, stock.turn = self._meter.work - start, stock.shop.turn()
        return stock

    def _deduce(self, stock: _Stock, goal: Goal, work: float) -> list[Expr]:
        if work < _LEAST_TO_DEDUCE:
            self.was_cut = True
            return []
        found: list[Expr] = []
        ceilings = [stock.vocabulary.dearest or _DEAREST]
        with self._meter.interlude():
            for term in stock.shop.deduce(stock.turn, goal, work, lambda: min(ceilings)):
                ceilings.append(term.cost)
                found = [term.expr]
        return found

    def _any_term(self) -> Iterator[Expr]:
        """For a hole that no example reaches."""
        vocabulary, _ = self._vocabulary([(NO_OUTPUT,) * len(self._slot.variables)])
        known = {type: term.expr for type, term in reversed(vocabulary.leaves)}
        while new := {
            each.type: each.operator.call(*(known[arg] for arg in each.args))
            for each in reversed(vocabulary.productions)
            if each.type not in known and known.keys() >= set(each.args)
        }:
            known |= new
        if vocabulary.start in known:
            yield known[vocabulary.start]


def _is_telling(want: Want) -> bool:
    return want is not ANYTHING and want is not UNASKED


def _spread(rows: list[Any], most: int) -> list[Any]:
    return rows if len(rows) <= most else [rows[n * len(rows) // most] for n in range(most)]


def _no_ceiling() -> int:
    return INFINITY
