"""The search for a sketch's holes.

A hole whose values all follow from the outputs is a task of its own, for the language's search.
The others are tried in turn, and each choice tells more of those that are left.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from math import inf

from synthmill.search.budget import Reason, Spent
from synthmill.search.enumeration.meter import Meter
from synthmill.search.expression import Call, Expr, Hole, Lambda, Let, Row, walk
from synthmill.search.fitting import Fitter
from synthmill.search.frontier import local_frontier
from synthmill.search.goal import UNASKED, OneOf, Want
from synthmill.search.sampling import Evidence
from synthmill.search.sketching.demands import Analyst, Demands
from synthmill.search.sketching.sketch import LEAST_FOR_Z3, Sketch, filled
from synthmill.search.sketching.supply import Supply
from synthmill.search.sketching.wants import guesses_of, is_exact
from synthmill.search.smt import Z3
from synthmill.search.space import Problem
from synthmill.search.task import Example

Terms = Mapping[Hole, Expr]

_FIRST_TURN = 4000
_LEAST_FOR_A_HOLE = 200
_FOR_CONSTANTS_ALONE = 1_000_000
_WORK_FOR_A_SIZE = 1500


class Filler:
    """The problem's examples are the rows that `wants` is for. Only `fits` has the last word."""

    def __init__(
        self,
        sketch: Sketch,
        problem: Problem,
        wants: Sequence[Want],
        fits: Callable[[Expr], bool],
        fitter: Fitter,
        z3: Z3,
    ) -> None:
        self._sketch, self._problem, self._fits = sketch, problem, fits
        self._fitter, self._z3, self._language = fitter, z3, sketch.sketcher.language
        self._rows = list(zip(problem.inputs, wants, strict=True))
        self._meter = meter = Meter(problem.budget)
        meter.allow(inf)
        self._analyst = Analyst(sketch, meter)
        self._supplies = {hole: Supply(sketch, hole, problem, meter) for hole in sketch.slots}
        self._solved: dict[Expr, float] = {}  # The work that solving for constants has had.
        self._no_constants: set[Expr] = set()
        self._was_cut = False
        self._most_work, self._last_work = 0.0, inf
        # By their values on the probes, with their places in the order: the lower, the better.
        self._found: dict[str, tuple[float, Expr]] = {}

    def search(self) -> tuple[list[Expr], Reason]:
        """The programs, best first, and why it ended."""
        try:
            reason = self._search()
        except Spent as spent:
            reason = spent.reason
        return [expr for _, expr in sorted(self._found.values(), key=lambda it: it[0])], reason

    def _search(self) -> Reason:
        terms, is_forced = self._forced()
        if self._found:
            return Reason.ENOUGH
        if not self._sketch.slots:
            return Reason.EXHAUSTED
        terms, work = terms if is_forced else {}, float(_FIRST_TURN)
        if self._problem.keep > 1:
            self._rows += [(row, UNASKED) for row in self._problem.probes]
        expr, folds = self._placed(self._sketch.expr, terms), self._sketch.sketcher.last_steps
        has_fold = any(type(part) is Call and part.operator in folds for part in walk(expr))
        while True:
            self._most_work = self._meter.work + _FIRST_TURN
            if has_fold:
                self._analyst.compares_examples = True
                self._fill(expr, terms, work)
            self._analyst.compares_examples = self._was_cut = False
            for supply in self._supplies.values():
                supply.was_cut = supply.has_gaps = False
            self._fill(expr, terms, work / (1 + 3 * has_fold))
            is_cut = self._was_cut or any(each.was_cut for each in self._supplies.values())
            if self._meter.work > self._last_work or (self._found and not is_cut):
                return Reason.ENOUGH
            if not is_cut:
                has_gaps = any(each.has_gaps for each in self._supplies.values())
                return Reason.STALLED if has_gaps else Reason.EXHAUSTED
            # A turn should take as long as all before it. Few holes use all that they are given.
            self._meter.spend(self._most_work / 16)
            spent = self._meter.work + _FIRST_TURN - self._most_work
            work = min(work * min(max(2 * self._most_work / spent, 1.3), 6), 1e100)

    def _forced(self) -> tuple[Terms, bool]:
        """Terms for the holes that are tasks of their own, and whether any others would do."""
        choices: dict[Hole, list[Expr]] = {}
        is_forced = True
        while True:
            terms = {hole: own[0] for hole, own in choices.items()}
            expr = self._placed(self._sketch.expr, terms)
            if not (demands := self._analyst.demands(expr, self._rows)):
                return terms, is_forced
            if not (hole := next((h for h in demands.wants if self._is_task(h, demands)), None)):
                break
            is_forced &= UNASKED not in demands.wants[hole].values()
            if not (own := self._answers(hole, expr, demands.wants[hole])):
                return terms, is_forced
            choices[hole] = own
        if not demands.wants and self._offer(expr, terms, 0):
            for hole, own in choices.items():
                for rank, term in enumerate(own[1:], 1):
                    other = {**terms, hole: term}
                    self._offer(self._placed(self._sketch.expr, other), other, rank)
        return terms, is_forced

    def _is_task(self, hole: Hole, demands: Demands) -> bool:
        asked = [want for want in demands.wants[hole].values() if want is not UNASKED]
        is_free = hole.is_constant or hole in demands.waiting or not asked
        return not is_free and bool(self._sketch.slots[hole].language) and all(map(is_exact, asked))

    def _answers(self, hole: Hole, expr: Expr, wants: Mapping[Row, Want]) -> list[Expr]:
        """Best first. Raises Spent if there is none, and that settles it."""
        slot, problem, fitter = self._sketch.slots[hole], self._problem, self._fitter
        examples = [Example(r, guesses_of(w)[0]) for r, w in wants.items() if w is not UNASKED]
        if slot.number and len(examples) > 1 and len({each.output for each in examples}) == 1:
            return [slot.number(examples[0].output)]
        assert slot.language
        shares = [
            (own, weight / len(rows))
            for row, weight in zip(problem.probes, problem.weights, strict=True)
            for rows in [self._calls(hole, expr, [row])]
            for own in rows[:2]
            if own not in wants
        ]
        probes, weights = zip(*shares, strict=True) if shares else ((), ())
        sample = tuple(self._calls(hole, expr, problem.sample))[: max(len(problem.sample), 50)]
        settings = fitter.settings.with_stop(None)  # A proof would leave no time for other holes.
        # Helpers in a cluster would know only the whole task.
        parts = replace(fitter.parts, language=slot.language, frontier=local_frontier)
        own = Fitter(settings, parts, problem.budget)
        outcome = own.fit(examples, Evidence(probes, weights, sample or tuple(wants)))
        if not outcome.programs and (slot.is_complete or not outcome.is_complete):
            raise Spent(outcome.reason)
        return [term.expr for term in outcome.programs]

    def _calls(self, hole: Hole, expr: Expr, rows: Sequence[Row]) -> list[Row]:
        demands = self._analyst.demands(expr, [(row, UNASKED) for row in rows])
        return list(demands.wants[hole]) if demands else []

    def _fill(self, expr: Expr, terms: Terms, work: float) -> bool:
        """Returns whether the terms so far left anything to try."""
        if len(terms) == len(self._sketch.slots):
            return self._offer(expr, terms)
        if not (demands := self._analyst.demands(expr, self._rows)):
            return False
        if not self._solve(expr, terms, list(demands.wants), work):
            return False
        hole = min(demands.wants, key=lambda hole: _order(hole, demands))
        self._supplies[hole].has_gaps |= hole in demands.waiting
        own_work, rank = min(work, self._most_work), 1
        spent, end = self._cost(terms), self._meter.work + (work if len(demands.wants) > 1 else inf)
        for term in self._supplies[hole].terms(demands.wants[hole], own_work):
            is_last = len(demands.wants) == 1
            is_spent = self._meter.work > min(end + own_work, self._last_work)
            if is_spent or (work / rank < _LEAST_FOR_A_HOLE and not is_last):
                self._was_cut = True
                break
            if self._ceiling < inf and spent + self._language.cost(term) >= self._ceiling:
                continue
            more = {hole: term}
            rank += self._fill(self._placed(expr, more), {**terms, **more}, work / (rank + 1))
        return True

    def _solve(self, expr: Expr, terms: Terms, holes: list[Hole], work: float) -> bool:
        """Try numbers in all the holes. Returns whether other terms are worth trying."""
        numbers = [number for hole in holes if (number := self._sketch.slots[hole].number)]
        are_constant = all(hole.is_constant for hole in holes)
        if len(numbers) < len(holes) or (isinstance(expr, Hole) and not are_constant):
            return True
        least = self._cost(terms) + len(holes) * self._language.cost(numbers[0](0))
        # Constants are the likeliest filling, and other terms might fit by chance before them.
        work = min(work, self._most_work) + (0 if terms else _FOR_CONSTANTS_ALONE)
        is_due = work >= 4 * self._solved.get(expr, 0)
        if is_due and least < self._ceiling:
            answer = self._sketch.sketcher.constants(expr, holes, self._rows, self._z3, work)
            self._meter.spend(min(work, self._most_work if answer is True else LEAST_FOR_Z3) / 2)
            self._solved[expr] = work if answer is True else inf
            if answer is False:
                self._no_constants.add(expr)
            elif answer is not True:
                more = {hole: own(n) for hole, own, n in zip(holes, numbers, answer, strict=True)}
                self._offer(self._placed(expr, more), {**terms, **more})
        self._was_cut |= self._solved.get(expr, 0) < inf and least < self._ceiling
        return not (are_constant and expr in self._no_constants)

    def _offer(self, expr: Expr, terms: Terms, place: float | None = None) -> bool:
        """Keep a finished program if it fits."""
        self._problem.budget.candidates += 1
        self._meter.spend(80)
        if not self._fits(expr):
            return False
        tidy = self._sketch.sketcher.tidy
        program = self._placed(self._sketch.expr, {h: tidy(term) for h, term in terms.items()})
        program = self._flattened(program)
        values = repr(self._language.term(program, self._problem.probes).values)
        entry = self._cost(terms) if place is None else place, program
        self._found[values] = min(self._found.get(values, entry), entry, key=lambda it: it[0])
        # The larger the terms, the likelier that they fit by chance, and can be bettered.
        size = sum(1 for term in terms.values() for _ in walk(term))
        patience = max(2 * self._meter.work, _WORK_FOR_A_SIZE * size**1.5)
        is_hasty = "patience" in self._fitter.parts.disabled
        self._last_work = min(self._last_work, 0 if is_hasty else patience)
        return True

    def _flattened(self, expr: Expr) -> Expr:
        """A join in a join is one call."""
        match expr:
            case Call(name, args):
                return self._language.operators[name].call(*map(self._flattened, args))
            case Let(name, value, body):
                return Let(name, self._flattened(value), self._flattened(body))
            case Lambda(params, body):
                return Lambda(params, self._flattened(body))
        return expr

    @property
    def _ceiling(self) -> float:
        if len(self._found) < self._problem.keep:
            return inf
        return sorted(cost for cost, _ in self._found.values())[self._problem.keep - 1]

    def _cost(self, terms: Terms) -> int:
        return sum(map(self._language.cost, terms.values()))

    def _placed(self, expr: Expr, terms: Terms) -> Expr:
        return filled(expr, {h: self._sketch.slots[h].placed(term) for h, term in terms.items()})


def _order(hole: Hole, demands: Demands) -> tuple[bool, ...]:
    """First a hole that much is known of. Constants come last, to be solved for together."""
    wants = demands.wants[hole].values()
    is_listed = any(isinstance(want, OneOf) for want in wants)
    is_waiting, is_known = hole in demands.waiting, all(map(is_exact, wants))
    return is_waiting and not wants, is_waiting, hole.is_constant, not is_known, not is_listed
