"""The terms for one hole: first from a bank, and then from a search that works back."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from synthmill.search.budget import Reason, Spent
from synthmill.search.enumeration.deducer import Turn
from synthmill.search.enumeration.meter import Meter
from synthmill.search.enumeration.vocabulary import Vocabulary
from synthmill.search.enumeration.workshop import Workshop
from synthmill.search.expression import NO_OUTPUT, Expr, Hole, Row
from synthmill.search.frontier import LocalFrontier
from synthmill.search.goal import ANYTHING, UNASKED, Goal, OneOf, Want
from synthmill.search.policy import Policy
from synthmill.search.sketching.sketch import Sketch
from synthmill.search.sketching.wants import guesses_of, is_exact
from synthmill.search.space import INFINITY, Problem
from synthmill.search.strategy import astar, search

Wants = Mapping[Row, Want]

_MOST_ROWS, _MOST_BANKS = 64, 4
_LEAST_FOR_A_BANK, _LEAST_TO_DEDUCE = 6000, 1500
_WORK_FOR_A_TEST, _WORK_FOR_A_RUN = 40, 100
_NODES_TO_FINISH = 2000  # Once there is a term, since the first is seldom the cheapest.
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
        self._searched: dict[tuple[tuple[Row, Want], ...], tuple[float, list[Expr]]] = {}
        # Since they were reset: whether more work might have given more terms, and whether any
        # may be missing for another cause.
        self.was_cut = self.has_gaps = False

    def terms(self, wants: Wants, work: float) -> Iterator[Expr]:
        """Those that may meet the wants, cheapest first as far as the bank's go."""
        if not wants:
            yield from self._any_term()
            return
        is_blind = all(want is ANYTHING or want is UNASKED for want in wants.values())
        most = int(work / (_WORK_FOR_A_RUN if is_blind else _WORK_FOR_A_TEST)) + 1
        stock = self._stock(wants, work, most if is_blind else INFINITY)
        goal = Goal(stock.vocabulary.start, tuple(wants.get(row, UNASKED) for row in stock.rows))
        if goal.type not in stock.shop.bank.shelves:
            return
        is_covered = all(row in stock.rows and want is not UNASKED for row, want in wants.items())
        lookup = stock.turn.lookup
        has_all = stock.shop.bank.has_ended and lookup.bank.shelves[goal.type].size <= most
        is_small = len(wants) <= _MOST_ROWS
        is_menu = not stock.vocabulary.productions
        lacks_rows = is_small and not is_menu and not wants.keys() <= stock.rows.keys()
        self.was_cut |= not has_all or lacks_rows
        self.has_gaps |= bool(stock.vocabulary.literals) or not self._slot.is_complete
        self.has_gaps |= not (is_covered or is_menu)
        # Where the rows are only some of those that it is called on, terms must stay apart.
        terms = lookup.listing(goal, most) if is_covered else lookup.every(goal, most, _no_ceiling)
        is_met = False
        for term in terms:
            is_met = is_covered and goal.is_exact
            yield term.expr
        if is_met or is_blind or (is_menu and not stock.vocabulary.literals):
            return
        if is_menu and not any(map(guesses_of, goal.wants)):
            return
        if work < _LEAST_TO_DEDUCE:
            self.was_cut = True
        elif self._sketcher.node_work and self._slot.language:
            yield from self._search(wants, work)
        else:
            guessed = [OneOf(own) if (own := guesses_of(want)) else want for want in goal.wants]
            for each in dict.fromkeys([Goal(goal.type, tuple(guessed)), goal]):
                yield from self._deduce(stock, each, work)

    def _vocabulary(self, rows: Sequence[Row]) -> tuple[Vocabulary, Problem]:
        # A term that fails on some of the rows may yet serve, once the hole is called on fewer.
        own = Problem(tuple(rows), (), self._problem.budget, disabled=frozenset(["totality"]))
        vocabulary = self._slot.vocabulary(own, self._problem)
        if self._hole.is_constant:
            vocabulary = vocabulary._replace(productions=(), rules=(), plan=None)
        if not vocabulary.productions:  # Then one bank serves for all rows.
            own = replace(own, disabled=own.disabled | {"equivalence"})
        return vocabulary, own

    def _stock(self, wants: Wants, work: float, size: int) -> _Stock:
        """A bank on the rows, that need have no more than so many terms.

        With little work to spend, one on other rows must do.
        """
        rows = list(wants)
        if len(rows) > _MOST_ROWS:
            listed = [row for row in rows if isinstance(wants[row], OneOf)]
            others = [row for row in rows if not isinstance(wants[row], OneOf)]
            rows = [*_spread(listed), *_spread(others)]
        stock = next((s for s in self._stocks if all(row in s.rows for row in rows)), None)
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
        found: list[Expr] = []
        ceilings = [stock.vocabulary.dearest or _DEAREST]
        with self._meter.interlude():
            for term in stock.shop.deduce(stock.turn, goal, work, lambda: min(ceilings)):
                ceilings.append(term.cost)
                found = [term.expr]
        return found

    def _search(self, wants: Wants, work: float) -> list[Expr]:
        """By the language's own search, which needs one output for each row."""
        self.was_cut = True
        asked = [(row, want) for row, want in wants.items() if want is not UNASKED]
        if not asked or not all(guesses_of(want) for _, want in asked):
            return []
        key = tuple((row, w if is_exact(w) else OneOf(guesses_of(w)[:1])) for row, w in asked)
        reach, found = self._searched.get(key, (0, []))
        if found or work < 2 * reach:
            return found
        language, budget = self._slot.language, self._problem.budget
        assert language
        rows, outputs = zip(*((row, guesses_of(want)[0]) for row, want in key), strict=True)
        problem = replace(Problem(rows, outputs, budget), sample=rows)
        nodes, node_work, space = budget.nodes, self._sketcher.node_work, language.space(problem)
        for most in work / node_work, max(work / node_work, _NODES_TO_FINISH):
            frontier = LocalFrontier(problem)
            reason = search(space, frontier, astar, Policy(), budget, language.stop, most)
            if reason in (Reason.TIME, Reason.MEMORY):
                raise Spent(reason)
            if reason is Reason.EXHAUSTED or not frontier.programs or language.stop == "first":
                break
        self._meter.spend(_LEAST_TO_DEDUCE + node_work * (budget.nodes - nodes))
        found = [term.expr for term in frontier.programs]
        self._searched[key] = INFINITY if reason is Reason.EXHAUSTED else work, found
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


def _spread(rows: list[Row]) -> list[Row]:
    return rows[:: 2 * len(rows) // _MOST_ROWS + 1]


def _no_ceiling() -> int:
    return INFINITY
