"""Sketches in a user's language."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

from synthmill.domains.defined.functions import Function
from synthmill.search.enumeration.vocabulary import Leaf, Vocabulary
from synthmill.search.expression import Const, Expr, Fault, Hole, Lambda, walk
from synthmill.search.goal import ANYTHING, Want
from synthmill.search.sketching.seen import atoms_of_type, substrings
from synthmill.search.sketching.sketch import Sketch, Sketcher, Slot, in_scope
from synthmill.search.sketching.wants import UNKNOWN, guessing
from synthmill.search.space import Problem
from synthmill.search.typecheck import Place, places_of

if TYPE_CHECKING:
    from synthmill.domains.defined.language import Defined

_MOST_GUESSES, _MOST_WHOLE = 8, 101


class DefinedSketcher(Sketcher):
    def __init__(self, language: "Defined", functions: dict[str, Function]) -> None:
        super().__init__(language)
        self._defined = language
        self.inverses = {name: partial(_guesses, each) for name, each in functions.items()}

    def typed(self, expr: Expr, types: Sequence[str]) -> Sketch:
        if function := next((part for part in walk(expr) if isinstance(part, Lambda)), None):
            raise Fault(function, f"{self.language.name} has no lambdas")
        *inputs, output = map(self.language.types.__getitem__, types)
        places = places_of(expr, self.language.operators, inputs, output)
        slots = {hole: self._slot(hole, place, inputs) for hole, place in places.items()}
        return Sketch(expr, slots, self)

    def _slot(self, hole: Hole, place: Place, inputs: Sequence[Any]) -> Slot:
        variables = in_scope(hole, inputs, place.scope)
        own = self._defined.with_signature([*variables.values()], place.type, hole.is_constant)
        return Slot(
            tuple(variables),
            partial(_vocabulary, own, place.type, hole.is_constant),
            own,
            Const if place.type is int and own.has_every(int) else None,
            is_boolean=place.type is bool,
            is_complete=True,
        )


def _vocabulary(
    own: "Defined", type: Any, is_constant: bool, problem: Problem, whole: Problem
) -> Vocabulary:
    """Where any string or float may stand, those of the examples are tried."""
    vocabulary = own.vocabulary(problem)
    if type not in (str, float) or not own.has_every(type):
        return vocabulary
    sides = [atoms_of_type(side, type) for side in (whole.outputs, whole.inputs)]
    seen = substrings(*sides) if type is str else [*sides[0], *sides[1], *range(_MOST_WHOLE)]
    values = dict.fromkeys([type(), *(map(type, seen) if is_constant else ())])
    leaves = [Leaf(vocabulary.start, own.term(Const(value), problem.rows)) for value in values]
    return vocabulary._replace(leaves=[*vocabulary.leaves, *leaves])


def _guesses(function: Function, output: Any, args: Sequence[Any], position: int) -> Want:
    """A user's inverse may leave values out, so it only suggests some."""
    values = []
    for inverse in function.inverses:
        known = [args[place] for place in inverse.known]
        if position in inverse.unknown and not any(value is UNKNOWN for value in known):
            with suppress(Exception):
                cases = islice(inverse.cases(output, *known), _MOST_GUESSES)
                values += [case[inverse.unknown.index(position)] for case in cases]
    return guessing(value for value in values if value is not ANYTHING)
