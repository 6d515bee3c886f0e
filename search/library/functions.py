"""A library's functions. A call of one means its body with the arguments put in."""

from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct

from synthmill.search.program.expression import (
    Call,
    Expr,
    Lambda,
    Var,
    free_variables,
    fresh_names,
    with_parts,
)


class Function(Struct, frozen=True, forbid_unknown_fields=True):
    """The body has no input and no free variable. It may call the functions that come earlier."""

    name: str
    # For each parameter, how many arguments it takes. Callers pass a lambda unless that is 0.
    arities: tuple[int, ...]
    body: Expr


def parameter(index: int, *args: Expr) -> Call:
    """A use of a parameter in a body. No operator has such a name."""
    return Call(f"#{index}", args)


def parameter_index(expr: Expr) -> int | None:
    """Which parameter this is a use of, if it is one."""
    is_use = type(expr) is Call and expr.operator[:1] == "#" and expr.operator[1:].isdecimal()
    return int(expr.operator[1:]) if is_use else None  # type: ignore[union-attr]


def inline(expr: Expr, functions: Iterable[Function]) -> Expr:
    """The same program in the language's own operators."""
    return _inlined(expr, {function.name: function.body for function in flattened(functions)})


def flattened(functions: Iterable[Function]) -> list[Function]:
    """The same functions, with bodies that call none of the others."""
    bodies: dict[str, Expr] = {}
    flat = []
    for function in functions:
        bodies[function.name] = _inlined(function.body, bodies)
        flat.append(Function(function.name, function.arities, bodies[function.name]))
    return flat


def applied(body: Expr, args: Sequence[Expr]) -> Expr:
    """A body with these arguments in place of its parameters."""
    free = frozenset[str]().union(*map(free_variables, args))

    def fill(expr: Expr) -> Expr:
        if (index := parameter_index(expr)) is None:
            return with_parts(_avoiding(expr, free), fill)
        assert isinstance(expr, Call)
        if isinstance(arg := args[index], Lambda) and expr.args:
            return _substituted(arg.body, dict(zip(arg.params, map(fill, expr.args), strict=True)))
        return arg

    return fill(body)


def _inlined(expr: Expr, bodies: Mapping[str, Expr]) -> Expr:
    expr = with_parts(expr, lambda part: _inlined(part, bodies))
    if isinstance(expr, Call) and expr.operator in bodies:
        return applied(bodies[expr.operator], expr.args)
    return expr


def _substituted(expr: Expr, values: Mapping[str, Expr]) -> Expr:
    if isinstance(expr, Var):
        return values.get(expr.name, expr)
    if isinstance(expr, Lambda):
        values = {name: value for name, value in values.items() if name not in expr.params}
        # A new name must not be one that is being replaced, either.
        expr = _avoiding(expr, frozenset(values).union(*map(free_variables, values.values())))
    return with_parts(expr, lambda part: _substituted(part, values)) if values else expr


def _avoiding(expr: Expr, names: frozenset[str]) -> Expr:
    """Renames a lambda's parameters if they would capture one of these variables."""
    if not isinstance(expr, Lambda) or names.isdisjoint(expr.params):
        return expr
    params = fresh_names(expr.params, names | free_variables(expr))
    renaming = dict(zip(expr.params, map(Var, params), strict=True))
    return Lambda(params, _substituted(expr.body, renaming))
