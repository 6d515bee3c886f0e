"""The abstract syntax tree that every language's programs are made of."""

from collections.abc import Callable, Collection, Iterator, Sequence
from enum import Enum
from itertools import chain, count
from typing import Any

from msgspec import Struct


class NoOutput(Enum):
    """The result of a program on a row where it is undefined. JSON's null is an ordinary value."""

    NO_OUTPUT = "no output"


NO_OUTPUT = NoOutput.NO_OUTPUT


class _Tree(
    Struct,
    frozen=True,
    cache_hash=True,
    gc=False,
    forbid_unknown_fields=True,
    tag_field="is",
    tag=str.lower,
):
    pass


class Const(_Tree, frozen=True):
    value: Any


class Input(_Tree, frozen=True):
    index: int


class Var(_Tree, frozen=True):
    name: str


class Call(_Tree, frozen=True):
    operator: str
    args: "tuple[Expr, ...]" = ()


class Let(_Tree, frozen=True):
    name: str
    value: "Expr"
    body: "Expr"


class Lambda(_Tree, frozen=True):
    params: tuple[str, ...]
    body: "Expr"


class Hole(_Tree, frozen=True):
    """A part of a sketch that the search must fill in. No finished program has one."""

    number: int
    is_constant: bool = False


Expr = Const | Input | Var | Call | Let | Lambda | Hole
Row = tuple[Any, ...]


class Fault(ValueError):
    """A part of a sketch or of a saved program is not well formed. `expr` is that part."""

    def __init__(self, expr: Expr, cause: str) -> None:
        super().__init__(cause)
        self.expr = expr


class Term(Struct, frozen=True, gc=False):
    """An expression, its cost, and its value on each of a problem's rows."""

    expr: Expr
    cost: int
    values: tuple[Any, ...]

    def at_cost(self, cost: int) -> "Term":
        return Term(self.expr, cost, self.values)


def parts_of(expr: Expr) -> tuple[Expr, ...]:
    if type(expr) is Call:
        return expr.args
    if type(expr) is Let:
        return expr.value, expr.body
    return (expr.body,) if type(expr) is Lambda else ()


def with_parts(expr: Expr, change: Callable[[Expr], Expr]) -> Expr:
    """Returns the expression with `change` applied to each of its direct subexpressions."""
    match expr:
        case Call(name, args):
            return Call(name, tuple(map(change, args)))
        case Let(name, value, body):
            return Let(name, change(value), change(body))
        case Lambda(params, body):
            return Lambda(params, change(body))
    return expr


def walk(expr: Expr) -> Iterator[Expr]:
    """Yields the expression and all its subexpressions, each before its parts."""
    stack = [expr]
    while stack:
        yield (part := stack.pop())
        stack += parts_of(part)[::-1]


def parts_at_depth(expr: Expr, depth: int) -> list[Expr]:
    """Returns the subexpressions that are this many levels down, without recursion."""
    level = [expr]
    for _ in range(depth):
        level = [part for each in level for part in parts_of(each)]
    return level


def free_variables(expr: Expr) -> frozenset[str]:
    match expr:
        case Var(name):
            return frozenset([name])
        case Let(name, value, body):
            return free_variables(value) | (free_variables(body) - {name})
    inner = frozenset[str]().union(*map(free_variables, parts_of(expr)))
    return inner.difference(expr.params) if isinstance(expr, Lambda) else inner


def fresh_names(names: Sequence[str], taken: Collection[str]) -> tuple[str, ...]:
    """Returns the names, with a similar name in place of each that is taken."""
    fresh: list[str] = []
    for name in names:
        choices = chain([name], "abcdefg" * (len(name) == 1), (f"{name}{n}" for n in count(2)))
        fresh.append(next(each for each in choices if each not in taken and each not in fresh))
    return tuple(fresh)


def inputs_of(expr: Expr) -> list[int]:
    return sorted({part.index for part in walk(expr) if isinstance(part, Input)})


def with_inputs(expr: Expr, indexes: Sequence[int]) -> Expr:
    """Renumbers the expression's inputs, for rows that have only the inputs at these indexes."""
    return with_leaves(expr, lambda it: Input(indexes.index(it.index)) if type(it) is Input else it)


def with_leaves(expr: Expr, change: Callable[[Expr], Expr]) -> Expr:
    """Returns the expression with `change` applied to each constant, input, variable and hole."""
    match expr:  # This takes fewer stack frames than `with_parts` would.
        case Call(name, args):
            return Call(name, tuple([with_leaves(arg, change) for arg in args]))
        case Let(name, value, body):
            return Let(name, with_leaves(value, change), with_leaves(body, change))
        case Lambda(params, body):
            return Lambda(params, with_leaves(body, change))
    return change(expr)
