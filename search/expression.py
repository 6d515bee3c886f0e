"""The tree that every language's programs are made of."""

from collections.abc import Iterator, Sequence
from enum import Enum
from typing import Any

from msgspec import Struct


class NoOutput(Enum):
    """What a program gives on a row that it doesn't fit. JSON's null is an ordinary value."""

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


Expr = Const | Input | Var | Call | Let | Lambda
Row = tuple[Any, ...]


class Term(Struct, frozen=True, gc=False):
    """An expression, its cost, and its value on each of a problem's rows."""

    expr: Expr
    cost: int
    values: tuple[Any, ...]


def parts_of(expr: Expr) -> tuple[Expr, ...]:
    match expr:
        case Call(_, args):
            return args
        case Let(_, value, body):
            return value, body
        case Lambda(_, body):
            return (body,)
    return ()


def walk(expr: Expr) -> Iterator[Expr]:
    """The expression, and everything in it."""
    yield expr
    for part in parts_of(expr):
        yield from walk(part)


def inputs_of(expr: Expr) -> list[int]:
    return sorted({part.index for part in walk(expr) if isinstance(part, Input)})


def with_inputs(expr: Expr, indexes: Sequence[int]) -> Expr:
    """For rows that have only these of the inputs."""
    match expr:
        case Input(index):
            return Input(indexes.index(index))
        case Call(name, args):
            return Call(name, tuple(with_inputs(arg, indexes) for arg in args))
        case Let(name, value, body):
            return Let(name, with_inputs(value, indexes), with_inputs(body, indexes))
        case Lambda(params, body):
            return Lambda(params, with_inputs(body, indexes))
    return expr
