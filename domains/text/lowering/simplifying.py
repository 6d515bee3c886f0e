"""Simplifies a program before it is lowered."""

from collections.abc import Mapping
from functools import cache

from synthmill.search.core.domain import CannotExport
from synthmill.search.program.expression import (
    Call,
    Const,
    Expr,
    Lambda,
    Let,
    Var,
    parts_of,
    with_parts,
)

_MOST_PARTS, _DEEPEST = 20_000, 60
MOST_CHARACTERS = 2_000_000  # In all of an export's constants, each copy counted.
TOO_LARGE = f"its constants are too large, with over {MOST_CHARACTERS:,} characters in all"


def simplified(program: Expr) -> Expr:
    """Puts each variable's value in its place, and names the items of loops by their depth.

    Raises CannotExport if that makes the program too large.
    """

    @cache
    def extent(expr: Expr) -> tuple[int, int, int]:
        sizes, depths, lengths = zip((0, 0, 0), *map(extent, parts_of(expr)), strict=True)
        own = len(str(expr.value)) if isinstance(expr, Const) else 0
        return sum(sizes) + 1, max(depths) + 1, sum(lengths) + own

    def inlined(expr: Expr, scope: Mapping[str, Expr], loops: int) -> Expr:
        while isinstance(expr, Let):
            scope, expr = {**scope, expr.name: inlined(expr.value, scope, loops)}, expr.body
        match expr:
            case Var(name):
                return scope[name]
            case Call("constant", (text,)):
                return inlined(text, scope, loops)
            case Lambda((name,), body):
                own = f"item{loops + 1}" if loops else "item"
                return Lambda((own,), inlined(body, {**scope, name: Var(own)}, loops + 1))
        result = with_parts(expr, lambda part: inlined(part, scope, loops))
        size, depth, length = extent(result)
        if length > MOST_CHARACTERS:
            raise CannotExport(TOO_LARGE)
        if size > _MOST_PARTS or depth > _DEEPEST:
            raise CannotExport(
                f"the program has over {_MOST_PARTS:,} parts, or is over {_DEEPEST} calls deep"
            )
        return result

    return inlined(program, {}, 0)
