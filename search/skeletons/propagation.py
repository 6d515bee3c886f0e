"""Propagates a spec from the outputs, through a sketch's fixed parts, to a spec for each hole.

It requires only what complete witness functions do, so a sketch that it refutes has no solution.
What incomplete ones list is passed on as guesses.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

from synthmill.search.core.work import WorkCounter
from synthmill.search.deduction.chains import lambda_calls
from synthmill.search.deduction.combinators import Calls
from synthmill.search.deduction.spec import ANYTHING, UNASKED, UNKNOWN, Constraint, OneOf
from synthmill.search.program.expression import (
    NO_OUTPUT,
    Call,
    Expr,
    Hole,
    Lambda,
    Let,
    Row,
    Var,
    free_variables,
    walk,
)
from synthmill.search.skeletons.constraints import (
    Passes,
    all_of,
    allows,
    among,
    guesses_of,
    guessing,
    is_exact,
    of_argument,
)
from synthmill.search.skeletons.sketch import Sketch, Use

Scope = tuple[str, ...]
_CACHED = 4096
_MOST_OUTPUTS = 20  # With more outputs to choose from, values are tested and not listed.


class HoleSpecs(NamedTuple):
    # For each unfilled hole, a constraint for each row of its variables' values.
    constraints: dict[Hole, dict[Row, Constraint]]
    waiting: set[Hole]  # These holes may be run on further rows once others are filled.
    uses: dict[Hole, list[Use]]  # Only for the holes whose slots propose constants.


class _Refuted(Exception):
    pass


class _Needs(Exception):
    """A lazy operator asked for an argument that is unknown."""


def _one_of(values: Iterable[Any]) -> OneOf:
    if (constraint := among(values)) is None:
        raise _Refuted
    return constraint


class SpecPropagator:
    def __init__(self, sketch: Sketch, counter: WorkCounter) -> None:
        self._slots, self._sketcher, self._counter = sketch.slots, sketch.sketcher, counter
        self._evaluator = lru_cache(_CACHED)(self._sketcher.evaluator)
        self._free = lru_cache(_CACHED)(free_variables)
        self.holes = lru_cache(_CACHED)(lambda expr: [e for e in walk(expr) if type(e) is Hole])
        # Whether it deduces a fold's steps from examples that differ by one item, as λ² does. That
        # rules out a lambda that reads the whole list, so a refutation is then no proof.
        self.compares_examples = False
        self._calls: dict[Hole, dict[Row, list[Constraint]]] = {}
        self._waiting: set[Hole] = set()
        self._uses: dict[Hole, list[Use]] = {}
        self._output: Any = None  # That of the example in hand.
        # For each fold and its other inputs, this maps its list or tree to the row and the output.
        self._folds: dict[tuple[Call, Scope, Row], dict[Any, tuple[Row, Any]]] = {}

    def hole_specs(self, expr: Expr, rows: Iterable[tuple[Row, Constraint]]) -> HoleSpecs | None:
        """Gives None if no way of filling the holes can meet the constraints."""
        self._calls, self._waiting = {hole: defaultdict(list) for hole in self.holes(expr)}, set()
        self._folds, self._uses = {}, {}
        try:
            for row, constraint in rows:
                self._output = guesses_of(constraint)[0] if is_exact(constraint) else None
                self._demand(expr, (), row, constraint)
            if self.compares_examples:
                self._demand_last_steps()
            constraints = {
                hole: {row: self._merged(hole, own) for row, own in calls.items()}
                for hole, calls in self._calls.items()
            }
        except _Refuted:
            return None
        return HoleSpecs(constraints, self._waiting, self._uses)

    def _demand_last_steps(self) -> None:
        for (call, scope, (start, *_)), seen in list(self._folds.items()):
            step, last_step = call.args[0], self._sketcher.last_steps[call.operator]
            assert isinstance(step, Lambda)
            outputs = defaultdict(list, {(): [start]} | {k: [out] for k, (_, out) in seen.items()})
            for source, (row, output) in list(seen.items()):
                if source and (args := last_step(source, outputs.__getitem__)):
                    self._demand(step.body, scope + step.params, row + args, OneOf((output,)))

    def _merged(self, hole: Hole, constraints: list[Constraint]) -> Constraint:
        constraint = all_of(constraints)
        if self._slots[hole].is_boolean and isinstance(constraint, Passes):
            truths = list(filter(constraint.accepts, (False, True)))
            constraint = ANYTHING if len(truths) == 2 else among(truths)
        if constraint is None:
            raise _Refuted
        return constraint

    def _demand(self, expr: Expr, scope: Scope, row: Row, constraint: Constraint) -> None:
        self._counter.spend(8)
        if (value := self._value(expr, scope, row)) is not UNKNOWN:
            if not allows(constraint, value):
                raise _Refuted
            return
        match expr:
            case Hole():
                slot, calls = self._slots[expr], self._calls[expr]
                hashable = self._sketcher.hashable
                own = tuple([hashable(self._value(each, scope, row)) for each in slot.variables])
                if not any(value is UNKNOWN for value in own):
                    calls[own].append(constraint)
                    return
                self._waiting.add(expr)
                if slot.guess:
                    calls[slot.guess(own, len(calls))].append(UNASKED)
            case Let(name, bound, body):
                inner = (*scope, name)
                if (value := self._value(bound, scope, row)) is UNKNOWN:
                    result = lambda value: self._value(body, inner, (*row, value))  # noqa: E731
                    self._demand(bound, scope, row, self._giving(result, constraint))
                self._demand(body, inner, (*row, value), constraint)
            case Call(name, _) if self._sketcher.language.operators[name].lazy:
                self._demand_of_lazy(expr, scope, row, constraint)
            case Call():
                self._demand_of_strict(expr, scope, row, constraint)

    def _demand_of_lazy(self, call: Call, scope: Scope, row: Row, constraint: Constraint) -> None:
        function = self._sketcher.language.operators[call.operator].function
        needed: list[int] = []

        def result(position: int, given: Any) -> Any:
            def argument(place: int) -> Any:
                value = given if place == position else self._value(call.args[place], scope, row)
                if value is UNKNOWN:
                    needed[:] = needed or [place]
                    raise _Needs
                return value

            try:
                return function(*(partial(argument, place) for place in range(len(call.args))))
            except _Needs:
                return UNKNOWN

        if not allows(constraint, result(-1, None)):
            raise _Refuted
        for position in needed:
            # A first argument is a test, even where some of its values are passed on.
            is_passed_on = position > 0 and result(position, token := object()) is token
            own = (
                constraint if is_passed_on else self._giving(partial(result, position), constraint)
            )
            self._demand(call.args[position], scope, row, own)
            for later in call.args[position + 1 :] if not is_passed_on else ():
                self._waiting.update(self.holes(later))

    def _demand_of_strict(self, call: Call, scope: Scope, row: Row, constraint: Constraint) -> None:
        values = [self._value(arg, scope, row) for arg in call.args]
        unknown = [place for place, value in enumerate(values) if value is UNKNOWN]
        if any(value is NO_OUTPUT for value in values):
            if constraint is not UNASKED:
                raise _Refuted
            return
        for position in unknown:
            arg = call.args[position]
            if type(arg) is Hole and self._slots[arg].propose and constraint is not UNASKED:
                self._uses.setdefault(arg, []).append(Use(tuple(values), constraint, self._output))
            if not isinstance(arg, Lambda):
                own = self._witnessed(call, values, position, constraint)
                if len(unknown) == 1 and constraint is not UNASKED and not is_exact(own):
                    # The other arguments are known, so running the call tells which values work.
                    result = self._completion(call, scope, row, values, position)
                    exact = self._giving(result, constraint, guesses_of(own))
                    own = _one_of(guesses_of(exact)) if isinstance(own, OneOf) else exact
                self._demand(arg, scope, row, own)
            elif not all(isinstance(call.args[place], Lambda) for place in unknown):
                self._waiting.update(self.holes(arg))
            else:
                output = guesses_of(constraint)[0] if is_exact(constraint) else UNKNOWN
                others = values[:position] + values[position + 1 :]
                args = [
                    self._evaluator(own, scope)(row)
                    if type(own) is Lambda and value is None
                    else value
                    for own, value in zip(call.args, values, strict=True)
                ]
                calls = lambda_calls(self._sketcher.witnesses(call), output, args, position)
                if calls is None:
                    raise _Refuted
                if call.operator in self._sketcher.last_steps and output is not UNKNOWN:
                    given = others[0], *(value for value in row if value != others[-1])
                    self._folds.setdefault((call, scope, given), {})[others[-1]] = row, output
                if len(unknown) > 1:
                    self._waiting.update(self.holes(arg))
                elif len(calls) < 2 and output is UNKNOWN and constraint is not UNASKED:
                    calls = self._lone_call(call, scope, row, values, position, calls, constraint)
                self._counter.work += 10 * len(calls)
                for params, own in calls:
                    asked = UNASKED if constraint is UNASKED else own
                    self._demand(arg.body, scope + arg.params, row + params, asked)

    def _lone_call(
        self,
        call: Call,
        scope: Scope,
        row: Row,
        values: list[Any],
        at: int,
        calls: Calls,
        constraint: Constraint,
    ) -> Calls:
        """Treats the result of a lambda that is called at most once as an ordinary argument."""
        step = call.args[at]
        assert isinstance(step, Lambda)
        args = *call.args[:at], Lambda(step.params, Var(f"?{at}")), *call.args[at + 1 :]
        result = self._completion(Call(call.operator, args), scope, row, values, at)
        if not calls and not allows(constraint, result(NO_OUTPUT)):
            raise _Refuted
        return [(params, self._giving(result, constraint)) for params, _ in calls]

    def _witnessed(
        self, call: Call, values: Sequence[Any], position: int, constraint: Constraint
    ) -> Constraint:
        """What the operator's witness functions require of one argument."""
        chains, outputs = self._sketcher.witnesses(call), guesses_of(constraint)
        if not chains or not 0 < len(outputs) <= _MOST_OUTPUTS:
            return UNASKED if constraint is UNASKED else ANYTHING
        answers = [of_argument(chains, output, values, position) for output in outputs]
        self._counter.work += sum(10 + len(a) if isinstance(a, list) else 10 for a in answers)
        if is_exact(constraint) and isinstance(answers[0], Constraint):
            return answers[0]
        lists = [guesses_of(each) if isinstance(each, Constraint) else each for each in answers]
        options = [self._sketcher.hashable(option) for each in lists for option in each]
        is_complete = isinstance(constraint, OneOf) and all(isinstance(a, list) for a in answers)
        return _one_of(options) if is_complete else guessing(options)

    def _completion(
        self, call: Call, scope: Scope, row: Row, values: list[Any], position: int
    ) -> Callable[[Any], Any]:
        """The call's value as a function of one argument's value."""
        names = tuple(f"?{place}" for place in range(len(values)))
        args = (a if type(a) is Lambda else Var(n) for a, n in zip(call.args, names, strict=True))
        run = self._evaluator(Call(call.operator, tuple(args)), scope + names)
        before, after = (*row, *values[:position]), values[position + 1 :]
        return lambda value: run((*before, value, *after))

    def _giving(
        self, result: Callable[[Any], Any], constraint: Constraint, hints: Iterable[Any] = ()
    ) -> Constraint:
        """The constraint that a function's result meets another constraint."""
        if allows(constraint, result(NO_OUTPUT)):
            return UNASKED

        def test(value: Any) -> Any:
            self._counter.work += 4
            return allows(constraint, result(value))

        return Passes(test, tuple(filter(test, hints)))

    def _value(self, expr: Expr, scope: Scope, row: Row) -> Any:
        if self.holes(expr):
            return UNKNOWN
        for name in self._free(expr) if scope else ():
            if row[-1 - scope[::-1].index(name)] is UNKNOWN:
                return UNKNOWN
        self._counter.work += 4
        return None if type(expr) is Lambda else self._evaluator(expr, scope)(row)
