"""Sketches in a user's language."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from random import Random
from typing import Any

from synthmill.domains.custom.calls import guarded
from synthmill.domains.custom.kinds import BOOLEAN, INTEGER, Kind
from synthmill.domains.custom.lambda_calls import lambda_calls
from synthmill.domains.custom.language import CustomLanguage
from synthmill.domains.custom.typecheck import CustomTypeChecker
from synthmill.search.core.space import Problem
from synthmill.search.deduction.combinators import of_lambda
from synthmill.search.deduction.spec import UNKNOWN, Constraint
from synthmill.search.enumeration.grammar import Grammar
from synthmill.search.enumeration.productions import Leaf
from synthmill.search.program.evaluate import Evaluator, evaluator
from synthmill.search.program.expression import NO_OUTPUT, Call, Const, Expr, Hole, Input, Row, Var
from synthmill.search.program.witness import Chains
from synthmill.search.skeletons.constants import atoms_of_type, substrings
from synthmill.search.skeletons.constraints import Passes, Rows
from synthmill.search.skeletons.sketch import Sketch, Sketcher, Slot, filled, in_scope

_CACHED = 4096
_MOST_WHOLE = 101  # The whole numbers below this are tried for a float constant.


class CustomSketcher(Sketcher):
    def __init__(self, language: CustomLanguage) -> None:
        super().__init__(language)
        self._custom = language
        self._of_lambdas: dict[str, Chains] = {}
        for name, function in language.functions.items():
            for position, kind in enumerate(function.parameters.values()):
                if kind.origin is Callable:
                    calls = lru_cache(_CACHED)(
                        partial(lambda_calls, function, language.formats, position)
                    )
                    chains = of_lambda(calls, len(function.parameters), position)
                    self._of_lambdas[name] = self._of_lambdas.get(name, ()) + chains

    def typed(self, expr: Expr, types: Sequence[str]) -> Sketch:
        *inputs, output = map(self._custom.kind_called, types)
        checker = CustomTypeChecker(self.language.operators, self._custom.functions, inputs, output)
        slots = {}
        expr, places = checker.check_sketch(expr, output.type)
        for hole, place in places.items():
            scope = {name: checker.kind(type) for name, type in place.scope.items()}
            slots[hole] = self._slot(hole, checker.kind(place.type), in_scope(hole, inputs, scope))
        return Sketch(expr, slots, self)

    def witnesses(self, call: Call) -> Chains:
        return super().witnesses(call) + self._of_lambdas.get(call.operator, ())

    def constraint(self, output: Any) -> Constraint:
        if tolerance := self._custom.tolerance:
            return Passes(partial(tolerance.allows, output), (output,))
        return super().constraint(output)

    def with_constants_last(self, expr: Expr, holes: Sequence[Hole], rows: Rows) -> Evaluator:
        """A generic operator's result is checked by hashing it, which would fix a traced number."""
        operators = dict(self.language.operators)
        for name, function in self._custom.functions.items():
            if function.result.variables:
                run = guarded(function.own, function.signature[:-1], _unchecked)
                operators[name] = replace(operators[name], function=run)
        inputs = {hole: Input(len(rows[0][0]) + place) for place, hole in enumerate(holes)}
        return evaluator(filled(expr, inputs), operators)

    def _slot(self, hole: Hole, kind: Kind, variables: dict[Expr, Kind]) -> Slot:
        own = self._custom.with_signature([*variables.values()], kind, hole.is_constant)
        return Slot(
            tuple(variables),
            partial(_grammar, own, kind, hole.is_constant),
            own,
            Const if kind.base is INTEGER and own.has_every(kind) else None,
            is_boolean=kind is BOOLEAN,
            is_complete=True,
            hidden=frozenset(each.name for each in variables if isinstance(each, Var)),
            guess=partial(self._guessed, [*variables.values()]),
        )

    def _guessed(self, kinds: Sequence[Kind], row: Row, seed: int) -> Row:
        """Replaces each UNKNOWN, such as a fold's accumulator, with a random value of its type."""
        random, pairs = Random(seed), list(zip(kinds, row, strict=True))
        known = {kind: value for kind, value in pairs if value is not UNKNOWN}
        draw = partial(
            self._custom.formats.draw, random=random, other=lambda kind: known.get(kind, NO_OUTPUT)
        )
        return tuple(draw(kind) if value is UNKNOWN else value for kind, value in pairs)


def _unchecked(value: Any) -> Any:
    if value is None:
        raise TypeError("None is no value")
    return tuple(map(_unchecked, value)) if type(value) in (list, tuple) else value


def _grammar(
    own: CustomLanguage, kind: Kind, is_constant: bool, problem: Problem, whole: Problem
) -> Grammar:
    """Where any string or float may stand, those of the examples are tried."""
    grammar, type = own.grammar(problem), kind.base.type
    if type not in (str, float) or not own.has_every(kind):
        return grammar
    sides = [atoms_of_type(side, type) for side in (whole.outputs, whole.inputs)]
    seen = substrings(*sides) if type is str else [*sides[0], *sides[1], *range(_MOST_WHOLE)]
    values = dict.fromkeys([type(), *(map(type, seen) if is_constant else ())])
    leaves = [Leaf(grammar.start, own.term(Const(value), problem.rows)) for value in values]
    return grammar._replace(leaves=[*grammar.leaves, *leaves])
