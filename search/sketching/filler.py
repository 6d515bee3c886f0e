"""The search for a sketch's holes.

A hole whose values all follow from the outputs is a task of its own, for the language's search.
The others are tried in turn, and each choice tells more of those that are left.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from math import inf

from synthmill.search.budget import Reason, Spent
from synthmill.search.enumeration.meter import Meter
from synthmill.search.enumeration.space import patience_for
from synthmill.search.expression import (
    NO_OUTPUT,
    Call,
    Expr,
    Hole,
    Lambda,
    Let,
    Var,
    inputs_of,
    walk,
)
from synthmill.search.fitting import Fitter
from synthmill.search.goal import UNASKED, OneOf, Want
from synthmill.search.sketching.demands import Analyst, Demands
from synthmill.search.sketching.inverses import of_idempotent
from synthmill.search.sketching.sketch import LEAST_FOR_Z3, Sketch, Slot, filled
from synthmill.search.sketching.subtasks import Subtasks
from synthmill.search.sketching.supply import Supply
from synthmill.search.sketching.wants import is_exact
from synthmill.search.smt import Z3
from synthmill.search.space import Problem

Terms = dict[Hole, Expr]

_FIRST_TURN = 4000
_LEAST_WORK = 200  # For the holes that are left after a choice.
_MOST_OVER = 3  # Even a choice that is given little has a cost.
_IDLE_SHARE = 0.1
_STEEPNESS = 1.5  # Above 1, the shares of all the choices have a sum.
_FOR_CONSTANTS_ALONE = 200_000
_FOR_MORE_PROGRAMS = 5
_SMALL = 10  # Symbols. Larger terms may fit by chance, where constants are meant.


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
        self._subtasks = Subtasks(sketch, problem, fitter, self._analyst, meter)
        self._supplies = {hole: Supply(sketch, hole, problem, meter) for hole in sketch.slots}
        lambdas = (part for part in walk(sketch.expr) if isinstance(part, Lambda))
        self._bodies = {each.body: set(map(Var, each.params)) for each in lambdas}
        self._idempotent = {
            part
            for part in walk(sketch.expr)
            if type(part) is Call and sketch.sketcher.inverses.get(part.operator) is of_idempotent
        }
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
                self._insist_on_constants(expr, terms)
                return Reason.ENOUGH
            if not is_cut:
                has_gaps = any(each.has_gaps for each in self._supplies.values())
                return Reason.STALLED if has_gaps else Reason.EXHAUSTED
            # A turn should take as long as all before it. Few holes use all that they are given.
            self._meter.spend(self._most_work / 16)
            spent = self._meter.work + _FIRST_TURN - self._most_work
            work = min(work * min(max(2 * self._most_work / spent, 1.3), 6), 1e100)

    def _insist_on_constants(self, expr: Expr, terms: Terms) -> None:
        fixed = _size([expr])
        if all(_size([program]) > fixed + _SMALL for _, program in self._found.values()):
            most_of_the_time = 900_000 * self._problem.budget.seconds_left
            if self._solved.get(expr, inf) < inf:
                del self._solved[expr]
            self._solve(expr, terms, self._analyst.holes(expr), most_of_the_time)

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
            if not (own := self._subtasks.solve(hole, expr, demands.wants[hole])):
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

    def _fill(self, expr: Expr, terms: Terms, work: float) -> bool:
        """Returns whether the terms so far left anything to try."""
        if len(terms) == len(self._sketch.slots):
            return self._offer(expr, terms)
        if not (demands := self._analyst.demands(expr, self._rows)):
            return False
        for_constants = min(work, self._most_work)
        if not terms:  # They are the likeliest filling.
            for_constants = _FOR_CONSTANTS_ALONE + 2 * self._most_work
        if not self._solve(expr, terms, list(demands.wants), for_constants):
            return False
        hole = min(demands.wants, key=lambda hole: _order(hole, self._sketch.slots[hole], demands))
        slot, supply, wants = self._sketch.slots[hole], self._supplies[hole], demands.wants[hole]
        supply.has_gaps |= hole in demands.waiting
        has_search = self._sketch.sketcher.node_work and slot.language
        search = partial(self._subtasks.attempt, hole, expr, wants) if has_search else None
        is_last, spent, rank = len(demands.wants) == 1, self._cost(terms), 1.5
        end = inf if is_last else self._meter.work + _MOST_OVER * work
        for term in supply.terms(wants, min(work, self._most_work), search):
            own = work / rank**_STEEPNESS
            if self._meter.work > min(end, self._last_work) or not (is_last or own >= _LEAST_WORK):
                self._was_cut = True
                break
            if self._ceiling < inf and spent + self._language.cost(term) >= self._ceiling:
                continue
            share = 1.0 if is_last or self._uses_a_parameter(hole, term) else _IDLE_SHARE
            if is_last or own * share >= _LEAST_WORK:
                more = {hole: term}
                is_viable = self._fill(self._placed(expr, more), terms | more, own * share)
                rank += share * (1 if is_viable else _IDLE_SHARE)
            else:
                self._was_cut = True
        return True

    def _uses_a_parameter(self, hole: Hole, term: Expr) -> bool:
        """Of the lambda whose whole body it is, if any. One that ignores them is seldom meant."""
        variables, params = self._sketch.slots[hole].variables, self._bodies.get(hole)
        return not params or any(variables[index] in params for index in inputs_of(term))

    def _solve(self, expr: Expr, terms: Terms, holes: list[Hole], work: float) -> bool:
        """Try numbers in all the holes. Returns whether other terms are worth trying."""
        numbers = [number for hole in holes if (number := self._sketch.slots[hole].number)]
        are_constant = all(hole.is_constant for hole in holes)
        if len(numbers) < len(holes) or (isinstance(expr, Hole) and not are_constant):
            return True
        least = self._cost(terms) + len(holes) * self._language.cost(numbers[0](0))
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
        terms = {hole: self._tidied(hole, term) for hole, term in terms.items()}
        program = self._flattened(self._placed(self._sketch.expr, terms))
        values = repr(self._language.term(program, self._problem.probes).values)
        entry = self._cost(terms) if place is None else place, program
        self._found[values] = min(self._found.get(values, entry), entry, key=lambda it: it[0])
        patience = max(2 * self._meter.work, patience_for(_size(terms.values())))
        patience *= 1 if len(self._found) >= self._problem.keep else _FOR_MORE_PROGRAMS
        is_hasty = "patience" in self._fitter.parts.disabled
        self._last_work = min(self._last_work, 0 if is_hasty else patience)
        return True

    def _tidied(self, hole: Hole, term: Expr) -> Expr:
        """`3 + 10` is 13, where the hole takes any number. `sort` needs no `sort` inside it."""
        if isinstance(term, Call) and Call(term.operator, (hole,)) in self._idempotent:
            term = term.args[0]
        number = self._sketch.slots[hole].number
        if number and isinstance(term, Call) and term.args and not inputs_of(term):
            value = self._language.evaluator(term)(())
            term = term if value is NO_OUTPUT else number(value)
        return self._sketch.sketcher.tidy(term)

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


def _size(exprs: Iterable[Expr]) -> int:
    return sum(1 for expr in exprs for _ in walk(expr))


def _order(hole: Hole, slot: Slot, demands: Demands) -> tuple[bool, ...]:
    """First a hole that much is known of. Numbers come last, to be solved for together."""
    wants = demands.wants[hole].values()
    is_listed = any(isinstance(want, OneOf) for want in wants)
    is_waiting, is_known = hole in demands.waiting, all(map(is_exact, wants))
    is_number = hole.is_constant and bool(slot.number)
    is_open = not (slot.is_small or hole.is_constant)
    return is_waiting and not wants, is_waiting, is_number, not is_known, is_open, not is_listed
