"""Sketches in a user's language."""

from collections.abc import Sequence
from functools import partial

from synthmill.domains.custom.kinds import BOOLEAN, INTEGER, Kind
from synthmill.domains.custom.language import CustomLanguage
from synthmill.domains.custom.typecheck import CustomTypeChecker
from synthmill.search.core.space import Problem
from synthmill.search.enumeration.grammar import Grammar
from synthmill.search.enumeration.productions import Leaf
from synthmill.search.program.expression import Const, Expr, Hole
from synthmill.search.skeletons.constants import atoms_of_type, substrings
from synthmill.search.skeletons.sketch import Sketch, Sketcher, Slot, in_scope

_MOST_WHOLE = 101  # The whole numbers below this are tried for a float constant.


class CustomSketcher(Sketcher):
    def __init__(self, language: CustomLanguage) -> None:
        super().__init__(language)
        self._custom = language

    def typed(self, expr: Expr, types: Sequence[str]) -> Sketch:
        *inputs, output = map(self._custom.kind_called, types)
        checker, slots = CustomTypeChecker(self._custom, inputs), {}
        expr, places = checker.check_sketch(expr, output.type)
        for hole, place in places.items():
            scope = {name: checker.kind(type) for name, type in place.scope.items()}
            slots[hole] = self._slot(hole, checker.kind(place.type), in_scope(hole, inputs, scope))
        return Sketch(expr, slots, self)

    def _slot(self, hole: Hole, kind: Kind, variables: dict[Expr, Kind]) -> Slot:
        own = self._custom.with_signature([*variables.values()], kind, hole.is_constant)
        return Slot(
            tuple(variables),
            partial(_grammar, own, kind, hole.is_constant),
            own,
            Const if kind.base is INTEGER and own.has_every(kind) else None,
            is_boolean=kind is BOOLEAN,
            is_complete=True,
        )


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
