"""The leaves and productions of a grammar. A type is the name of a non-terminal."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from synthmill.search.deduction.deducer import Rule
from synthmill.search.program.expression import NO_OUTPUT, Expr, Term
from synthmill.search.program.operators import Operator


class FunctionType(str):
    """The type of an argument that is a lambda. No production makes one: the bank builds them.

    The operator is given a function, which returns NO_OUTPUT where the lambda has no output.
    """

    params: tuple[str, ...]
    result: str

    def __new__(cls, params: Sequence[str], result: str) -> "FunctionType":
        own = super().__new__(cls, f"({', '.join(params)}) -> {result}")
        own.params, own.result = tuple(params), result
        return own


class Leaf(NamedTuple):
    type: str
    term: Term


class ContextCosts(NamedTuple):
    """What a PCFG adds to the cost of each argument, given its parent and its left sibling."""

    number: Callable[[Expr], int]  # Numbers the symbol at an expression's root.
    tables: Sequence[Any]  # For each position, an array with a column for each symbol.
    rows: Sequence[Any]  # For each position, the table's row for each left sibling.

    def total(self, args: Sequence[Term]) -> int:
        total, sibling = 0, -1
        for table, rows, arg in zip(self.tables, self.rows, args, strict=True):
            own = self.number(arg.expr)
            total, sibling = total + table.item(rows.item(sibling), own), own
        return total


@dataclass(frozen=True, eq=False)
class Production:
    type: str
    operator: Operator
    args: tuple[str, ...]
    is_commutative: bool = False
    # For a conditional, this says from the first argument whether the second is chosen.
    test: Callable[[Any], Any] | None = None
    # Gives rules that work on whole specs, in place of its operator's witness functions.
    rules: "Callable[[Production], Iterable[Rule[Any]]] | None" = None
    context_costs: ContextCosts | None = None

    @cached_property
    def cost(self) -> int:
        assert isinstance(self.operator.cost, int)
        return self.operator.cost

    @property
    def is_symmetric(self) -> bool:
        """Whether swapping its arguments gives an equivalent term of the same grammar."""
        return self.is_commutative and len(set(self.args)) == 1

    @cached_property
    def takes_a_function(self) -> bool:
        return any(isinstance(arg, FunctionType) for arg in self.args)

    @property
    def is_tree(self) -> bool:
        """Whether it is a conditional that can be nested, to form a decision tree."""
        return self.test is not None and self.args[1:] == (self.type, self.type)

    def value(self, *args: Any) -> Any:
        """The call's value, as the plain evaluator gives it. Any argument may be NO_OUTPUT."""
        if self.operator.lazy and self.test and args[0] is not NO_OUTPUT:
            return args[1] if self.test(args[0]) else args[2]
        return NO_OUTPUT if NO_OUTPUT in args else self.operator.function(*args)

    def price(self, args: Sequence[Term]) -> int:
        """The cost of a call, with that of its arguments."""
        cost = self.cost + sum([arg.cost for arg in args])
        return cost + self.context_costs.total(args) if self.context_costs else cost

    def call(self, args: Sequence[Term]) -> Term:
        return Term(
            self.operator.call(*[arg.expr for arg in args]),
            self.price(args),
            tuple(map(self.value, *[arg.values for arg in args])),
        )
