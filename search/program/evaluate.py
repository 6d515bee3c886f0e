"""The plain evaluator, which defines what a program means and what burns fuel.

Work on small values is free wherever the program's size bounds it. A call pays for each large
argument, a `let` for a large value, and a lambda for a large result. A long or nested lambda also
pays for each call. An operator that may do far more work than that pays `Operator.fuel` first.
A language may replace these prices with `OwnPrices`.
"""

from collections.abc import Callable, Mapping
from functools import partial
from math import inf
from operator import itemgetter
from typing import Any, NamedTuple

from synthmill.search.program.expression import (
    NO_OUTPUT,
    Call,
    Const,
    Expr,
    Input,
    Lambda,
    Let,
    Row,
    Var,
    walk,
)
from synthmill.search.program.fuel import FUEL, TANK, OutOfFuel, burn, extra_fuel, pay_for
from synthmill.search.program.operators import Operator

# An evaluator takes a row's inputs, followed by the values of the variables in scope.
Evaluator = Callable[[Row], Any]

_SIZED = frozenset([str, list, tuple])
_FREE_LENGTH = 100
_FREE_LAMBDA_PARTS, _FUEL_PER_LAMBDA_PART = 16, 10


class OwnPrices(NamedTuple):
    """The fuel of a language whose operators burn it themselves.

    Running out is then part of a program's meaning: the row has no output.
    """

    fuel: int  # For one row, whatever its size.
    pay_for_output: Callable[[Any], Any]  # It returns the output, or NO_OUTPUT to refuse it.


def evaluator(
    expr: Expr,
    operators: Mapping[str, Operator],
    scope: tuple[str, ...] = (),
    prices: OwnPrices | None = None,
) -> Evaluator:
    """Returns a function that runs the expression on a row, with a full tank of fuel each time.

    Without `prices`, that function raises OutOfFuel past the limit. So may this one, because it
    evaluates the calls on constants at once.
    """
    fuel, pay_for_output = prices or (FUEL, None)
    TANK.left = fuel
    try:
        run = compiled(expr, operators, scope, pays=not prices)
    except OutOfFuel:
        if prices:
            return lambda _: NO_OUTPUT
        raise

    def with_fuel(row: Row) -> Any:
        TANK.left = fuel
        try:
            return pay_for_output(run(row)) if pay_for_output else run(row)
        except OutOfFuel:
            if prices:
                return NO_OUTPUT
            # Hardly any row needs its extra fuel, so its size is only measured now.
            extra = extra_fuel(row[: len(row) - len(scope)])
            if extra < FUEL // 100:
                raise
        TANK.left = FUEL + extra
        return run(row)

    return with_fuel


def compiled(
    expr: Expr, operators: Mapping[str, Operator], scope: tuple[str, ...] = (), pays: bool = True
) -> Evaluator:
    """Like `evaluator`, but the function burns from the tank that its caller has filled.

    If `pays` is false, only the operators themselves burn fuel.
    """
    free = _FREE_LENGTH if pays else inf

    def build(expr: Expr, scope: tuple[str, ...], in_loop: bool) -> Evaluator:
        # Most parts are of these two kinds, for which `match` would take several times as long.
        if type(expr) is Const:
            value = expr.value
            return lambda _: value
        if type(expr) is Call:
            operator, args = operators[expr.operator], expr.args
            parts = [build(arg, scope, in_loop) for arg in args]
            function = _prepaid(operator.function, operator.fuel if pays else None)
            if operator.lazy:
                return _lazy_call(function, parts)
            if pays and len(args) == 1 and type(args[0]) is Const:
                value = _call(function, parts, free)(())
                return lambda _: value
            if parts and all(map(_is_literal, args[1:])):
                literals = [part(()) for part in parts[1:]]
                if NO_OUTPUT not in literals:
                    return _call_with_literals(function, parts[0], literals, free)
            return _call(function, parts, free)
        match expr:
            case Input(index):
                return itemgetter(index)
            case Var(name):
                return itemgetter(-1 - scope[::-1].index(name))
            case Let(name, value, body):
                bound = build(value, scope, in_loop)
                return _let(bound, build(body, (*scope, name), in_loop), free)
            case Lambda(params, body):
                inner, size = build(body, scope + params, True), sum(1 for _ in walk(body))
                is_free = not pays or (not in_loop and size <= _FREE_LAMBDA_PARTS)
                return _lambda(inner, 0 if is_free else _FUEL_PER_LAMBDA_PART * size, free)
        raise AssertionError("a hole has no value")

    return build(expr, scope, False)


def call_of(operator: Operator, args: list[Evaluator]) -> Evaluator:
    """A call on arguments that are compiled already. Only the operator itself burns fuel."""
    function = operator.function
    return _lazy_call(function, args) if operator.lazy else _call(function, args, inf)


def _is_literal(expr: Expr) -> bool:
    return type(expr) is Const or (type(expr) is Call and all(map(_is_literal, expr.args)))


def _prepaid(function: Callable[..., Any], fuel: Callable[..., int] | None) -> Callable[..., Any]:
    if fuel is None:
        return function

    def call(*args: Any) -> Any:
        if (amount := fuel(*args)) > _FREE_LENGTH:
            burn(amount)
        return function(*args)

    return call


# The functions below run for every row, so each has its own copy of the test for a large value.


def _call_with_literals(
    function: Callable[..., Any], first: Evaluator, rest: list[Any], free: float
) -> Evaluator:
    """Most calls have only literals after the first argument, which are evaluated just once."""
    count = len(rest)
    a, b, *_ = *rest, None, None

    def call(row: Row) -> Any:
        if (value := first(row)) is NO_OUTPUT:
            return value
        if type(value) in _SIZED and len(value) > free:
            pay_for(value)
        # Unpacking `rest` would take longer than these tests do.
        if count == 2:
            return function(value, a, b)
        if count == 1:
            return function(value, a)
        return function(value, *rest) if count else function(value)

    return call


def _call(function: Callable[..., Any], args: list[Evaluator], free: float) -> Evaluator:
    def call(row: Row) -> Any:
        values = []
        for arg in args:
            if (value := arg(row)) is NO_OUTPUT:
                return value
            if type(value) in _SIZED and len(value) > free:
                pay_for(value)
            values.append(value)
        return function(*values)

    def call_on_two(row: Row) -> Any:
        if (a := first(row)) is NO_OUTPUT:
            return a
        if type(a) in _SIZED and len(a) > free:
            pay_for(a)
        if (b := second(row)) is NO_OUTPUT:
            return b
        if type(b) in _SIZED and len(b) > free:
            pay_for(b)
        return function(a, b)

    if len(args) != 2:
        return call
    first, second = args
    return call_on_two


def _let(bound: Evaluator, body: Evaluator, free: float) -> Evaluator:
    def run(row: Row) -> Any:
        if type(value := bound(row)) in _SIZED and len(value) > free:
            pay_for(value)
        return body((*row, value))

    return run


def _lambda(body: Evaluator, fuel: int, free: float) -> Evaluator:
    def closure(row: Row) -> Callable[..., Any]:
        def call(*values: Any) -> Any:
            if fuel:
                burn(fuel)
            if type(value := body(row + values)) is str and len(value) > free:
                pay_for(value)
            return value

        return call

    return closure


def _lazy_call(function: Callable[..., Any], args: list[Evaluator]) -> Evaluator:
    return lambda row: function(*[partial(arg, row) for arg in args])
