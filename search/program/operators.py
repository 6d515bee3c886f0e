"""An operator is a plain, type-annotated function with a cost and a way to print."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from synthmill.search.program.expression import Call, Const, Expr
from synthmill.search.program.witness import Chains

# A number, or a function of the argument expressions where a literal sets the price.
Cost = int | Callable[..., int]


@dataclass(frozen=True, slots=True, eq=False)
class Operator:
    """Its function returns NO_OUTPUT where it doesn't apply, and is never given NO_OUTPUT."""

    name: str
    function: Callable[..., Any]
    cost: Cost
    # It is printed between the arguments, in place of `name(a, b)`. A lone argument prints bare.
    infix: str | None = None
    # Nested calls merge into one that has all their arguments, and each join is paid for.
    associative: bool = False
    # A lazy operator is given a function for each argument, and calls those that it needs.
    lazy: bool = False
    form: str | None = None  # A format string that prints the call, such as `{}[{}]`.
    # The types of its arguments and of its result, where the function's annotations don't say.
    signature: tuple[Sequence[Any], Any] | None = None
    # Estimates the size of its result or its work, where that may far exceed its arguments' size.
    fuel: Callable[..., int] | None = None
    witnesses: Chains = ()

    def call(self, *args: Expr) -> Call:
        if not self.associative:
            return Call(self.name, args)
        return Call(self.name, tuple(part for arg in args for part in self.parts(arg)))

    def parts(self, expr: Expr) -> tuple[Expr, ...]:
        """The arguments if this is a call of the operator, or else the expression alone."""
        return expr.args if type(expr) is Call and expr.operator == self.name else (expr,)

    def price(self, args: Sequence[Expr]) -> int:
        """The cost of one call, without that of its arguments."""
        cost = self.cost if isinstance(self.cost, int) else self.cost(*args)
        return cost * (len(args) - 1) if self.associative else cost


@dataclass(frozen=True, slots=True, eq=False)
class Template(Operator):
    """Several calls and lambdas, which a bank treats as one operator."""

    build: Callable[..., Any] = Call

    def call(self, *args: Expr) -> Call:
        built: Call = self.build(*args)
        return built


def operator(
    cost: Cost,
    *,
    name: str | None = None,
    infix: str | None = None,
    associative: bool = False,
    lazy: bool = False,
    fuel: Callable[..., int] | None = None,
    witnesses: Chains = (),
) -> Callable[[Callable[..., Any]], Operator]:
    """Turns a function into an operator."""
    return lambda f: Operator(
        name or f.__name__, f, cost, infix, associative, lazy, fuel=fuel, witnesses=witnesses
    )


def priced_by_literals(price: Callable[..., int]) -> Cost:
    """A cost from the values of the arguments after the first, which a search makes literals."""

    def cost(_: Expr, *args: Expr) -> int:
        values = [arg.value for arg in args if type(arg) is Const]
        return price(*values) if len(values) == len(args) else 0

    return cost
