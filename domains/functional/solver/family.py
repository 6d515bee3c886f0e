"""What the skeletons of itemwise combinators and of folds have in common."""

from collections.abc import Iterator
from itertools import chain, repeat
from typing import NamedTuple

from synthmill.domains.functional.solver.hypotheses import Hypothesis
from synthmill.domains.functional.solver.scope import Scope, Variables
from synthmill.search.deduction.spec import UNASKED, Spec
from synthmill.search.enumeration.deducer import Round
from synthmill.search.enumeration.grammar import Ceiling
from synthmill.search.program.expression import Call, Expr, Hole, Lambda, Row, Term, with_leaves
from synthmill.search.skeletons.hole_banks import HoleBank, RowConstraints
from synthmill.search.skeletons.solver import Family, Skeleton

BODY, START = Hole(0), Hole(1)  # A lambda's body, and a fold's initial value.
_FOR_DEDUCING = 0.35  # As a share of a skeleton's work.


class View(NamedTuple):
    """What a lambda may use. A smaller bank reaches costlier terms."""

    variables: Variables  # Those of the enclosing scope.
    is_wide: bool = False  # It may make values of other types than it takes or gives.


class Combination(Skeleton, frozen=True):
    """A hypothesis on particular lists or trees."""

    hypothesis: Hypothesis
    sources: tuple[Expr, ...]
    view: View


class CombinatorFamily(Family[Combination]):
    def __init__(self, scope: Scope, round_: Round, spec: Spec) -> None:
        self._scope, self._round, self._spec = scope, round_, spec
        self._counter = round_.lookup.counter
        self._known_values: dict[Expr, Row] = {}

    def check(self, skeleton: Combination) -> Term | None:
        terms, scope = dict[Expr, Expr](skeleton.terms), self._scope
        expr = with_leaves(skeleton.expr, lambda leaf: terms.get(leaf, leaf))
        run, values = scope.evaluator(expr), []
        constraints = chain(self._spec.constraints, repeat(UNASKED))
        for row, constraint in zip(scope.rows, constraints, strict=False):
            values.append(run(row))
            self._counter.spend(5 + 1.5 * skeleton.cost * scope.bulk)
            if not Spec(self._spec.type, (constraint,)).accepts(values[-1:]):
                return None
        return Term(expr, skeleton.cost, tuple(values))

    def _skeleton(
        self, hypothesis: Hypothesis, sources: tuple[Term, ...], view: View, *others: Hole
    ) -> Combination:
        """`others` are the holes for the arguments between the lambda and the sources."""
        self._known_values.update((term.expr, term.values) for term in sources)
        exprs = tuple([term.expr for term in sources])
        function = Lambda(self._scope.parameters(len(hypothesis.params)), BODY)
        call = Call(hypothesis.combinator, (function, *others, *exprs))
        return Combination(
            hypothesis,
            exprs,
            view,
            expr=Call(hypothesis.outer, (call,)) if hypothesis.outer else call,
            open_holes=1 + len(others),
            cost=hypothesis.cost + sum(term.cost for term in sources),
        )

    def _values(self, expr: Expr) -> Row:
        """The value of a part of a skeleton on each row of the scope."""
        if expr not in self._known_values:
            self._known_values[expr] = tuple(map(self._scope.evaluator(expr), self._scope.rows))
        return self._known_values[expr]

    def _bank(
        self, skeleton: Combination, constraints: RowConstraints, work: float
    ) -> HoleBank | None:
        """The bank for the lambda's body."""
        hypothesis, (variables, is_wide) = skeleton.hypothesis, skeleton.view
        banks = self._scope.banks(
            self._round, variables + hypothesis.params, hypothesis.body, is_wide
        )
        return banks.find(constraints, work)


def bodies(bank: HoleBank, spec: Spec, work: float, room: Ceiling) -> Iterator[Term]:
    """The bank's terms that meet a lambda's spec, and then some that are deduced."""
    return chain(bank.listing(spec, work, room), bank.deduce(spec, work * _FOR_DEDUCING, room))
