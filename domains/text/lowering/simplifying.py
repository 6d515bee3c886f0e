"""Simplifies a program before it is lowered."""

from collections.abc import Mapping
from functools import cache

from synthmill.search.core.domain import CannotExport
from synthmill.search.program.expression import Call, Expr, Lambda, Let, Var, parts_of, with_parts

_MOST_PARTS, _DEEPEST = 20_000, 60


def simplified(program: Expr) -> Expr:
    """Puts each variable's value in its place, and names the items of loops by their depth.

    Raises CannotExport if that makes the program too large.
    """

    @cache
    def extent(expr: Expr) -> tuple[int, int]:
        sizes, depths = zip((0, 0), *map(extent, parts_of(expr)), strict=True)
        return sum(sizes) + 1, max(depths) + 1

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
        size, depth = extent(result)
        if size > _MOST_PARTS or depth > _DEEPEST:
            raise CannotExport(
                f"the program has over {_MOST_PARTS:,} parts, or is over {_DEEPEST} calls deep"
            )
        return result

    return inlined(program, {}, 0)
