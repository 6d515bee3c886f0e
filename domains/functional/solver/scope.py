"""The variables at one place in a program, and the grammar of the terms that can stand there."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple

from synthmill.domains.functional.operators.evaluation import OPERATORS, prices
from synthmill.domains.functional.operators.library import (
    CHEAPEST_LEFT_OUT,
    CONSTANTS,
    constant_cost,
)
from synthmill.domains.functional.operators.types import BOOLEAN, INTEGER, infer, list_of
from synthmill.domains.functional.operators.values import TOO_LARGE, size
from synthmill.domains.functional.solver.coding import Numeric
from synthmill.domains.functional.solver.constants import comparisons_with_constants
from synthmill.domains.functional.solver.productions import Limits, instances, productions
from synthmill.domains.functional.solver.sources import exact
from synthmill.search.core.ranker import canonical, distinct
from synthmill.search.deduction.deducer import Case, Rule
from synthmill.search.deduction.spec import Spec
from synthmill.search.enumeration.deducer import Round, beyond_the_bank
from synthmill.search.enumeration.grammar import Ceiling, Grammar, Shares
from synthmill.search.enumeration.productions import Leaf
from synthmill.search.program.evaluate import Evaluator, evaluator
from synthmill.search.program.expression import Call, Const, Expr, Input, Row, Term, Var
from synthmill.search.program.types import Type
from synthmill.search.skeletons.hole_banks import HoleBanks
from synthmill.search.skeletons.solver import Family, SkeletonSolver

Variables = tuple[Type | None, ...]  # None for one that is hidden.

_DEEPEST = 3  # How deeply skeletons nest. The bank's own terms may add further lambdas.
_MAX_COST = 60  # A program that costs more is a table of special cases.
_OUTERMOST = Shares(bank=0.15, witnesses=4, trees=1, skeletons=30)
_IN_A_LAMBDA = Shares(witnesses=1, trees=1, skeletons=2.5)
_LEAST_FOR_SKELETONS, _WORK_FOR_AN_EFFORT = 6000, 2500
_LEAST_WEIGHT = 0.5  # Skeletons that weigh less in all leave some of the work undone.


class Setting(NamedTuple):
    """What all the scopes of a search share."""

    constants: Sequence[Any]
    limits: Limits
    deduces: bool
    families: "Sequence[Callable[[Scope, Round, Spec], Family[Any]]]"


@dataclass(eq=False)
class Scope:
    """A row has a value for each variable: the inputs, and then the lambdas' parameters."""

    setting: Setting
    variables: Variables
    names: tuple[str, ...]  # Of the parameters.
    result: Type
    rows: Sequence[Row]
    depth: int = 0
    made: tuple[Type, ...] | None = None  # The types of its bank's terms, or None for all.
    _banks: dict[Any, HoleBanks] = field(default_factory=dict)

    @property
    def exprs(self) -> list[Expr]:
        return [*map(Input, range(len(self.variables) - len(self.names))), *map(Var, self.names)]

    @cached_property
    def types(self) -> tuple[Type, ...]:
        return types_around((*filter(None, self.variables), self.result, list_of(INTEGER)))

    def parameters(self, count: int) -> tuple[str, ...]:
        """The names for the parameters of a lambda here."""
        return tuple(f"v{len(self.variables) + place}" for place in range(count))

    def grammar(self) -> Grammar:
        _, limits, deduces, _ = self.setting
        rules = [(BOOLEAN, comparisons_with_constants)] * deduces + [
            (type, self._cases) for type in self.types
        ]
        shares = _IN_A_LAMBDA if self.depth else _OUTERMOST
        return Grammar(
            str(self.result),
            list(self._leaves()),
            productions(self.types, self.made, limits, deduces),
            {str(INTEGER): self._literal},
            [(str(type), Rule(None, cases, beyond_the_bank)) for type, cases in rules],
            coding=partial(Numeric, highest=limits.number, work_of_a_call=0.6 * self.bulk),
            cheapest_left_out=CHEAPEST_LEFT_OUT,
            skeletons=self._by_skeletons,
            # The work counter charges a witness function the same for a value of any size.
            shares=shares._replace(
                witnesses=shares.witnesses / self.bulk, trees=shares.trees / self.bulk
            ),
            max_cost=_MAX_COST,
        )

    def evaluator(self, expr: Expr, params: tuple[str, ...] = ()) -> Evaluator:
        """It takes a row of the scope, and then a value for each further parameter."""
        return evaluator(expr, OPERATORS, self.names + params, prices(self.setting.limits.fuel))

    def banks(self, round_: Round, variables: Variables, result: Type, is_wide: bool) -> HoleBanks:
        """The banks for a lambda here. Lambdas with the same variables and types share them."""
        params = variables[len(self.variables) :]
        made = None if is_wide else types_around((*filter(None, params), result))
        names = self.names + self.parameters(len(params))

        def inner(rows: Sequence[Row]) -> Scope:
            return Scope(self.setting, variables, names, result, rows, self.depth + 1, made)

        types = inner(()).types
        if (key := (variables, types, made or types)) not in self._banks:
            self._banks[key] = HoleBanks(
                round_.language,
                lambda own: inner(own.rows).grammar(),
                round_.problem,
                round_.lookup.counter,
            )
        return self._banks[key]

    @cached_property
    def bulk(self) -> float:
        """How much longer a call takes on these rows than on short lists."""
        return max(1, max(map(size, self.rows)) / 25)

    def _leaves(self) -> Iterator[Leaf]:
        columns = zip(self.variables, self.exprs, zip(*self.rows, strict=True), strict=True)
        yield from (
            Leaf(str(type), Term(expr, 1, values)) for type, expr, values in columns if type
        )
        yield from (Leaf(str(infer([c])), self._literal(c)) for c in self.setting.constants)
        for each in CONSTANTS:
            term = Term(Call(each.name), each.cost, (each.function(),) * len(self.rows))
            yield from (Leaf(str(each.result.bound(b)), term) for b in instances(each, self.types))

    def _literal(self, value: Any) -> Term:
        is_too_large = type(value) is int and abs(value) >= TOO_LARGE  # A witness may ask for any.
        cost = _MAX_COST if is_too_large else constant_cost(value)
        return Term(Const(value), cost, (value,) * len(self.rows))

    def _by_skeletons(
        self, round_: Round, spec: Spec, work: float, ceiling: Ceiling
    ) -> Iterator[Term]:
        """Meets a spec with combinators. Deduction needs at least one exact output."""
        if (
            self.depth < _DEEPEST
            and work >= _LEAST_FOR_SKELETONS
            and any(map(exact, spec.constraints))
        ):
            families = [family(self, round_, spec) for family in self.setting.families]
            solver = SkeletonSolver(families, round_.lookup.counter, ceiling)
            yield from solver.solve(work, _LEAST_WEIGHT)

    def _cases(self, deducer: Any, spec: Spec, ceiling: int) -> list[Case]:
        """Meets a subspec with combinators. The whole spec has its own unit of work for that."""
        round_, keep, found = deducer.context, deducer.problem.keep, list[Term]()
        if round_.depth == 1 or deducer.counter.is_over:
            return []

        def lowest() -> int:
            return found[keep - 1].cost if len(found) >= keep else ceiling

        for term in self._by_skeletons(round_, spec, deducer.effort * _WORK_FOR_AN_EFFORT, lowest):
            found = distinct(sorted([*found, term], key=canonical))
        return [(term,) for term in found]


@lru_cache(1024)
def types_around(given: tuple[Type, ...]) -> tuple[Type, ...]:
    """These types with their parts, and the others that operators on them need."""
    parts = {part for type in (*given, BOOLEAN, INTEGER) for part in type.parts()}
    trees = [part for part in parts if part.kind == "tree"]
    return tuple(sorted(parts.union(map(list_of, [*trees, *(tree.args[0] for tree in trees)]))))


def masked(row: Row, variables: Sequence[object]) -> Row:
    """The row, with None for each variable that is hidden."""
    return tuple([value if shown else None for value, shown in zip(row, variables, strict=True)])
