"""Fills the holes of a user's sketch.

A hole whose values all follow from the outputs is a task of its own, for the domain's solver. What
is left is a skeleton for the skeleton solver. Z3 solves for holes that may all be numbers.
"""

from collections.abc import Callable, Generator, Hashable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from math import inf

from msgspec import structs

from synthmill.search.core.budget import Reason, Spent
from synthmill.search.core.solver import Outcome
from synthmill.search.core.space import INFINITY, Problem
from synthmill.search.core.work import WorkCounter
from synthmill.search.deduction.spec import UNASKED, Constraint, OneOf
from synthmill.search.deduction.witnesses import IDEMPOTENT
from synthmill.search.enumeration.grammar import Ceiling
from synthmill.search.enumeration.language import adopt
from synthmill.search.enumeration.scheduler import Unit, next_round, work_of_round
from synthmill.search.enumeration.space import improvement_budget_for
from synthmill.search.parallel.team import Finished, Member, SharedSearch
from synthmill.search.program.expression import (
    NO_OUTPUT,
    Call,
    Expr,
    Hole,
    Lambda,
    Let,
    Term,
    Var,
    inputs_of,
    walk,
)
from synthmill.search.program.values import key_of
from synthmill.search.skeletons.constraints import is_exact
from synthmill.search.skeletons.hole_terms import HoleTerms
from synthmill.search.skeletons.propagation import HoleSpecs, SpecPropagator
from synthmill.search.skeletons.sketch import LEAST_FOR_Z3, Sketch, Slot, filled
from synthmill.search.skeletons.solver import Family, OpenHole, Skeleton, SkeletonSolver
from synthmill.search.skeletons.subtasks import FitHole, Subtasks
from synthmill.search.smt.z3 import Z3

_WEIGHT_IF_COMPARING = 4
_WEIGHT_IF_PARAMETERS_UNUSED = 0.1
_FOR_CONSTANTS_ALONE = 200_000  # Extra work for Z3 on the whole sketch, the likeliest filling.
_FOR_MORE_PROGRAMS = 5  # It multiplies the improvement budget while there are too few programs.
_SMALL = 10  # Symbols. Larger terms may fit by chance, where constants are meant.


class SketchSkeleton(Skeleton, frozen=True):
    compares_examples: bool = False  # See `SpecPropagator.compares_examples`.


class SketchSolver(Family[SketchSkeleton]):
    """The problem's examples each have a constraint, but only `fits` accepts a program."""

    def __init__(
        self,
        sketch: Sketch,
        problem: Problem,
        constraints: Sequence[Constraint],
        fits: Callable[[Expr], bool],
        fit_hole: FitHole,
        z3: Z3,
    ) -> None:
        self._sketch, self._problem, self._fits = sketch, problem, fits
        self._z3, self._language = z3, sketch.sketcher.language
        self._rows = list(zip(problem.inputs, constraints, strict=True))
        self._counter = counter = WorkCounter(problem.budget)
        self._propagator = SpecPropagator(sketch, counter)
        self._subtasks = Subtasks(sketch, problem, fit_hole, self._propagator, counter)
        self._hole_terms = {
            hole: HoleTerms(sketch, hole, problem, counter) for hole in sketch.slots
        }
        self._root = SketchSkeleton(expr=sketch.expr, open_holes=len(sketch.slots))
        lambdas = (part for part in walk(sketch.expr) if isinstance(part, Lambda))
        self._bodies = {each.body: set(map(Var, each.params)) for each in lambdas}
        self._calls = [part for part in walk(sketch.expr) if isinstance(part, Call)]
        self._z3_work: dict[
            Expr, float
        ] = {}  # What Z3 has had. It is infinite once Z3 has decided.
        self._no_constants: set[Expr] = set()
        self._z3_was_cut = False
        self._enough_work = inf  # The search for cheaper programs ends here.
        # The programs by their values on the probes, each with its place. The lowest comes first.
        self._found: dict[Hashable, tuple[int, Expr]] = {}

    def search(self) -> tuple[list[Expr], Reason]:
        """The programs, best first, and why the search ended."""
        problem = self._problem
        try:
            self._solve_subtasks()
        except Spent as spent:
            return self._programs, spent.reason
        if self._found:
            return self._programs, Reason.ENOUGH
        key = self._root, problem.inputs, problem.outputs, problem.improves
        about = SharedSearch(key, Expr, partial(adopt, self._language))
        found, programs = problem.budget.team.run(about, self._fill), []
        try:
            while True:
                programs.append(next(found))
        except StopIteration as end:
            return programs, end.value.reason

    @property
    def _programs(self) -> list[Expr]:
        return [expr for _, expr in sorted(self._found.values(), key=lambda it: it[0])]

    def _fill(self, member: Member[Expr]) -> Generator[Expr, None, Outcome]:
        self._counter.join(member)
        member.receive = self._receive
        try:
            reason = self._run_rounds()
        except Spent as spent:
            reason = spent.reason
        yield from self._programs
        return Outcome(reason)

    def propose(self, work: float) -> Iterator[Unit[SketchSkeleton]]:
        if any(call.operator in self._sketch.sketcher.last_steps for call in self._calls):
            yield Unit(structs.replace(self._root, compares_examples=True), _WEIGHT_IF_COMPARING)
        yield Unit(self._root, 1)

    def open_hole(self, skeleton: SketchSkeleton, work: float, room: Ceiling) -> OpenHole | None:
        expr, slots = self._expr(skeleton), self._sketch.slots
        self._propagator.compares_examples = skeleton.compares_examples
        specs = self._propagator.hole_specs(expr, self._rows)
        if not specs or not self._solve_constants(
            skeleton, expr, work, _FOR_CONSTANTS_ALONE * (not skeleton.terms)
        ):
            return None
        hole = min(specs.constraints, key=lambda hole: _order(hole, slots[hole], specs))
        hole_terms, constraints = self._hole_terms[hole], specs.constraints[hole]
        hole_terms.has_gaps |= hole in specs.waiting
        has_search = self._sketch.sketcher.node_work and slots[hole].language
        search = partial(self._subtasks.attempt, hole, expr, constraints) if has_search else None
        terms = hole_terms.terms(constraints, work, search)
        if (propose := slots[hole].propose) and hole in specs.uses:
            terms = chain(propose(specs.uses[hole], self._counter), terms)
        return OpenHole(hole, map(self._priced, terms), partial(self._weight, hole))

    def check(self, skeleton: SketchSkeleton) -> Term | None:
        self._counter.spend(80)
        return self._program(skeleton)

    def _program(self, skeleton: SketchSkeleton) -> Term | None:
        self._problem.budget.candidates += 1
        if not self._fits(self._expr(skeleton)):
            return None
        terms = tuple((hole, self._tidied(hole, term)) for hole, term in skeleton.terms)
        program = self._flattened(self._expr(structs.replace(skeleton, terms=terms)))
        cost = sum(self._language.cost(term) for _, term in terms)
        return self._language.term(program, self._problem.probes).at_cost(cost)

    def _run_rounds(self) -> Reason:
        if not self._sketch.slots:
            return Reason.EXHAUSTED
        if self._problem.keep > 1:
            self._rows += [(row, UNASKED) for row in self._problem.probes]
        holes, number = self._hole_terms.values(), 0.0
        with suppress(Finished):
            while True:
                self._z3_was_cut = False
                for each in holes:
                    each.was_cut = each.has_gaps = False
                solver = SkeletonSolver([self], self._counter, self._ceiling)
                for program in solver.solve(work_of_round(number)):
                    self._keep(program)
                is_cut = solver.was_cut or self._z3_was_cut or any(each.was_cut for each in holes)
                if not is_cut or self._has_done_enough:
                    break
                number = next_round(number, self._counter.member.portion)
        self._counter.join(Member())
        if not self._found:
            return Reason.STALLED if any(each.has_gaps for each in holes) else Reason.EXHAUSTED
        self._insist_on_constants()
        return Reason.ENOUGH

    def _solve_subtasks(self) -> None:
        """Fills each hole that is a task of its own. It stays filled if no other term fits.

        The search for a hole's further terms may use up the budget, so each hole first gets one.
        """
        skeleton, is_forced = self._root, True
        keep = self._problem.keep if skeleton.open_holes == 1 else 1
        searches: dict[Hole, Callable[[int], list[Expr]]] = {}
        terms: list[Expr] = []
        while skeleton.open_holes and (
            specs := self._propagator.hole_specs(expr := self._expr(skeleton), self._rows)
        ):
            hole = next((each for each in specs.constraints if self._is_task(each, specs)), None)
            if not hole:
                break
            is_forced &= UNASKED not in specs.constraints[hole].values()
            searches[hole] = partial(self._subtasks.solve, hole, expr, specs.constraints[hole])
            if not (terms := searches[hole](keep)):
                break
            skeleton = skeleton.with_term(hole, self._priced(terms[0]))
        if not skeleton.open_holes and (program := self._program(skeleton)):
            self._keep(program.at_cost(0))
            budget, most = self._problem.budget, self._problem.keep
            for done, (hole, search) in enumerate(searches.items()):
                if keep < most:
                    share = budget.work_left / (len(searches) - done)
                    terms = []
                    with suppress(Spent), budget.limited(work=share):
                        terms = search(most)
                self._keep_others(skeleton, hole, terms)
        self._root = skeleton if is_forced else self._root

    def _keep_others(self, best: SketchSkeleton, hole: Hole, terms: list[Expr]) -> None:
        """The programs that differ from the best in this hole, in the order of its ranker."""
        chosen = dict(best.terms)
        for place, term in enumerate((each for each in terms if each != chosen[hole]), 1):
            other = structs.replace(best, terms=tuple((chosen | {hole: term}).items()))
            if program := self._program(other):
                self._keep(program.at_cost(place))

    def _is_task(self, hole: Hole, specs: HoleSpecs) -> bool:
        asked = [each for each in specs.constraints[hole].values() if each is not UNASKED]
        is_free = hole.is_constant or hole in specs.waiting or not asked
        return not is_free and bool(self._sketch.slots[hole].language) and all(map(is_exact, asked))

    def _weight(self, hole: Hole, term: Term) -> float:
        """A lambda's whole body seldom ignores its parameters."""
        variables, params = self._sketch.slots[hole].variables, self._bodies.get(hole)
        is_likely = not params or any(variables[index] in params for index in inputs_of(term.expr))
        return 1 if is_likely else _WEIGHT_IF_PARAMETERS_UNUSED

    def _solve_constants(
        self, skeleton: SketchSkeleton, expr: Expr, work: float, extra: float
    ) -> bool:
        """Asks Z3 for numbers in all the open holes. Returns whether other terms may fit."""
        holes = list(dict.fromkeys(self._propagator.holes(expr)))
        numbers = [number for hole in holes if (number := self._sketch.slots[hole].number)]
        are_constant = all(hole.is_constant for hole in holes)
        if len(numbers) < len(holes) or (isinstance(expr, Hole) and not are_constant):
            return True
        is_useful = skeleton.cost + len(holes) * self._language.cost(numbers[0](0)) < self._limit
        if is_useful and work + extra >= 4 * self._z3_work.get(expr, 0):
            answer = self._sketch.sketcher.constants(
                expr, holes, self._rows, self._z3, work + extra
            )
            self._counter.spend((work if answer is True else min(work, LEAST_FOR_Z3)) / 2)
            self._z3_work[expr] = work + extra if answer is True else inf
            if answer is False:
                self._no_constants.add(expr)
            elif answer is not True:
                found = zip(holes, numbers, answer, strict=True)
                self._offer(skeleton, {hole: number(value) for hole, number, value in found})
        self._z3_was_cut |= is_useful and self._z3_work.get(expr, 0) < inf
        return not (are_constant and expr in self._no_constants)

    def _insist_on_constants(self) -> None:
        """Gives Z3 most of the budget that is left, if only large terms have been found."""
        expr = self._expr(self._root)
        is_chance = all(_size(found) > _size(expr) + _SMALL for _, found in self._found.values())
        if is_chance and self._z3_work.get(expr) != inf:
            self._z3_work.pop(expr, None)
            self._solve_constants(self._root, expr, 0, 0.9 * self._problem.budget.work_left)

    def _offer(self, skeleton: SketchSkeleton, terms: dict[Hole, Expr]) -> None:
        """Keeps the program with these terms in the open holes, if it fits."""
        if program := self.check(
            structs.replace(skeleton, terms=(*skeleton.terms, *terms.items()))
        ):
            self._keep(program)

    def _receive(self, programs: list[tuple[float, Expr]]) -> None:
        for cost, expr in programs:
            if self._fits(expr):
                self._record(self._language.term(expr, self._problem.probes).at_cost(int(cost)))
        if self._has_done_enough:
            raise Finished

    def _keep(self, program: Term) -> None:
        self._counter.member.offers.append((program.cost, program.expr))
        self._record(program)

    def _record(self, program: Term) -> None:
        self._problem.budget.note_candidate()
        values, entry = key_of(program.values), (program.cost, program.expr)
        self._found[values] = min(self._found.get(values, entry), entry, key=lambda it: it[0])
        size = _size(program.expr) - _size(self._sketch.expr) + len(self._sketch.slots)
        enough = max(2 * self._counter.team_work, improvement_budget_for(max(size, 0)))
        enough *= 1 if len(self._found) >= self._problem.keep else _FOR_MORE_PROGRAMS
        self._enough_work = min(self._enough_work, enough if self._problem.improves else 0)

    @property
    def _limit(self) -> int:
        """A filling that costs this much is no better than those that have been found."""
        if len(self._found) < self._problem.keep:
            return INFINITY
        return sorted(cost for cost, _ in self._found.values())[self._problem.keep - 1]

    @property
    def _has_done_enough(self) -> bool:
        return self._counter.team_work > self._enough_work

    def _ceiling(self) -> int:
        return 0 if self._has_done_enough else self._limit

    def _tidied(self, hole: Hole, term: Expr) -> Expr:
        """`3 + 10` becomes 13 where the hole takes any number, and `sort` loses an inner `sort`."""
        sketcher, number = self._sketch.sketcher, self._sketch.slots[hole].number
        if isinstance(term, Call):
            outer = Call(term.operator, (hole,))
            if outer in self._calls and sketcher.witnesses(outer) is IDEMPOTENT:
                term = term.args[0]
        if number and isinstance(term, Call) and term.args and not inputs_of(term):
            value = self._language.evaluator(term)(())
            term = term if value is NO_OUTPUT else number(value)
        return sketcher.tidy(term)

    def _flattened(self, expr: Expr) -> Expr:
        """Merges nested calls of an operator that takes any number of arguments."""
        match expr:
            case Call(name, args):
                return self._language.operators[name].call(*map(self._flattened, args))
            case Let(name, value, body):
                return Let(name, self._flattened(value), self._flattened(body))
            case Lambda(params, body):
                return Lambda(params, self._flattened(body))
        return expr

    def _priced(self, term: Expr) -> Term:
        return Term(term, self._language.cost(term), ())

    def _expr(self, skeleton: Skeleton) -> Expr:
        slots = self._sketch.slots
        return filled(skeleton.expr, {hole: slots[hole].placed(t) for hole, t in skeleton.terms})


def _size(expr: Expr) -> int:
    return sum(1 for _ in walk(expr))


def _order(hole: Hole, slot: Slot, specs: HoleSpecs) -> tuple[bool, ...]:
    """The most constrained hole comes first. Numbers come last, so that Z3 gets them together."""
    constraints = specs.constraints[hole].values()
    is_listed = any(isinstance(constraint, OneOf) for constraint in constraints)
    is_waiting, is_known = hole in specs.waiting, all(map(is_exact, constraints))
    is_number = hole.is_constant and bool(slot.number)
    is_open = not (slot.is_small or hole.is_constant)
    return (
        is_waiting and not constraints,
        is_waiting,
        is_number or not slot.needs.isdisjoint(specs.constraints),
        not is_known,
        is_open,
        not is_listed,
    )
