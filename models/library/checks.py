"""A library may come from anyone, so its functions are checked before any search sees them."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from synthmill.search.library.functions import Function, parameter_index
from synthmill.search.program.errors import excerpt
from synthmill.search.program.expression import (
    Call,
    Const,
    Expr,
    Hole,
    Input,
    Lambda,
    Let,
    Var,
    free_variables,
    parts_of,
    walk,
)

MAX_FUNCTIONS = 200
MAX_PARAMETERS = 10  # Of a function, of a lambda, and of a parameter that is a function.
MAX_SIZE, MAX_DEPTH = 1000, 60  # Of a body, with the functions that it calls inlined.
MAX_TEXT = 1000  # Characters in a constant, or in the name of an operator or a variable.
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")


def check_functions(functions: Sequence[Function]) -> None:
    """Raises ValueError, and says which function is malformed or past a limit, and how."""
    if len(functions) > MAX_FUNCTIONS:
        raise ValueError(f"it has {len(functions):,} functions, and may have {MAX_FUNCTIONS}")
    names = {function.name for function in functions}
    earlier: dict[str, Function] = {}
    for function in functions:
        try:
            _check(function, earlier, names)
        except ValueError as error:
            raise ValueError(f"the function {excerpt(function.name)} {error}") from None
        earlier[function.name] = function


def within_limits(functions: Sequence[Function]) -> list[Function]:
    """Leaves out those that `check_functions` would refuse, and those that call them."""
    names = {function.name for function in functions}
    kept: dict[str, Function] = {}
    for function in functions[:MAX_FUNCTIONS]:
        with suppress(ValueError):
            _check(function, kept, names)
            kept[function.name] = function
    return list(kept.values())


def operator_calls(functions: Sequence[Function]) -> list[Call]:
    """The calls of the language's own operators, in all the bodies."""
    names = {function.name for function in functions}
    calls = (part for each in functions for part in walk(each.body) if isinstance(part, Call))
    return [call for call in calls if call.operator not in names and not _is_parameter(call)]


def _check(function: Function, earlier: Mapping[str, Function], names: Collection[str]) -> None:
    if not _NAME.fullmatch(function.name):
        raise ValueError("must have a name of up to 64 ASCII letters, digits and underscores")
    if function.name in earlier:
        raise ValueError("is defined twice")
    arities = {f"#{place}": arity for place, arity in enumerate(function.arities)}
    if not all(0 <= count <= MAX_PARAMETERS for count in (len(arities), *arities.values())):
        raise ValueError(f"may have {MAX_PARAMETERS} parameters, with arities from 0 to as many")
    body, used = function.body, set()
    if isinstance(body, Lambda):
        raise ValueError("has a lambda for its body")
    for part in walk(body):
        _check_part(part)
        if not isinstance(part, Call):
            continue
        name = part.operator
        if _is_parameter(part):
            if name not in arities:
                raise ValueError(f"has no parameter {excerpt(name)}")
            _check_arguments(part, (0,) * arities[name])
            used.add(name)
        elif name in earlier:
            _check_arguments(part, earlier[name].arities)
        elif name in names:
            raise ValueError(f"calls {excerpt(name)}, and may only call earlier functions")
    _Inlining(earlier).measure(body, {}, 0)
    if unused := [name for name in arities if name not in used]:
        raise ValueError(f"never uses its parameter {unused[0]}")
    if free := free_variables(body):
        raise ValueError(f"has the free variable {excerpt(min(free))}")


def _check_part(part: Expr) -> None:
    texts: Sequence[Any] = ()
    match part:
        case Input() | Hole() | Let():
            raise ValueError("has an input, a hole or a `let`, which no function may have")
        case Const(value):
            if not isinstance(value, bool | int | float | str | None):
                raise ValueError(f"has the constant {excerpt(value)}, which is no number or text")
            texts = [value]
        case Lambda(params):
            if not 0 < len(set(params)) == len(params) <= MAX_PARAMETERS:
                raise ValueError(f"has a lambda without 1 to {MAX_PARAMETERS} different variables")
            texts = params
        case Call(name) | Var(name):
            texts = [name]
    if not isinstance(part, Call) and any(isinstance(each, Lambda) for each in parts_of(part)):
        raise ValueError("has a lambda that is no call's argument")
    if any(len(str(text)) > MAX_TEXT for text in texts):
        raise ValueError(f"has a constant or a name of over {MAX_TEXT:,} characters")


def _check_arguments(call: Call, arities: Sequence[int]) -> None:
    given = [len(arg.params) if isinstance(arg, Lambda) else 0 for arg in call.args]
    if given != [*arities]:
        raise ValueError(
            f"calls {excerpt(call.operator)} with arguments of the arities {excerpt(given)}, "
            f"where it takes {excerpt(arities)}"
        )


def _is_parameter(call: Call) -> bool:
    return parameter_index(call) is not None


class _Extent(NamedTuple):
    size: int = 1
    depth: int = 1


class _Closure(NamedTuple):
    function: Lambda
    scope: "_Scope"


# By a variable, or by a parameter's name.
_Scope = Mapping[Var | str, _Extent | _Closure]


class _Inlining:
    """Measures an inlined body without building it, since each function may square the size."""

    def __init__(self, functions: Mapping[str, Function]) -> None:
        self._functions = functions
        self._steps = 10 * MAX_SIZE  # A lambda that ignores its argument takes steps and no room.

    def measure(self, expr: Expr, scope: _Scope, level: int) -> _Extent:
        self._steps -= 1
        if self._steps >= 0 and level <= 3 * MAX_DEPTH:
            extent = self._measure(expr, scope, level + 1)
            if extent.size <= MAX_SIZE and extent.depth <= MAX_DEPTH:
                return extent
        raise ValueError(
            f"is too large: inlined, it may have {MAX_SIZE:,} parts, nested {MAX_DEPTH} deep"
        )

    def _measure(self, expr: Expr, scope: _Scope, level: int) -> _Extent:
        if isinstance(expr, Lambda):
            scope = {**scope, **dict.fromkeys(map(Var, expr.params), _Extent())}
        parts = [self.measure(part, scope, level) for part in parts_of(expr)]
        key = expr.operator if isinstance(expr, Call) else expr if isinstance(expr, Var) else ""
        match scope.get(key):
            case _Extent() as known:
                return known
            case _Closure(function, outer):
                given = zip(map(Var, function.params), parts, strict=True)
                return self.measure(function.body, {**outer, **dict(given)}, level)
        if isinstance(expr, Call) and expr.operator in self._functions:
            own: _Scope = {
                f"#{place}": _Closure(arg, scope) if isinstance(arg, Lambda) else parts[place]
                for place, arg in enumerate(expr.args)
            }
            return self.measure(self._functions[expr.operator].body, own, level)
        return _Extent(1 + sum(p.size for p in parts), 1 + max((p.depth for p in parts), default=0))
