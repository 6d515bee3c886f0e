"""Checks an expression from outside against its operators' annotations."""

from collections.abc import Mapping, Sequence
from inspect import Parameter, signature
from types import UnionType
from typing import Any, TypeVar, get_args

from synthmill.search.expression import Call, Const, Expr, Input, Lambda, Let, NoOutput, Var
from synthmill.search.operators import Operator


def type_of(expr: Expr, operators: Mapping[str, Operator], inputs: Sequence[Any]) -> Any:
    """Raises ValueError if the expression is not well formed."""

    def infer(expr: Expr, scope: dict[str, Any]) -> Any:
        match expr:
            case Const(value):
                return type(value)
            case Input(index) if 0 <= index < len(inputs):
                return inputs[index]
            case Var(name) if name in scope:
                return scope[name]
            case Let(name, value, body):
                return infer(body, scope | {name: infer(value, scope)})
            case Call(name, args) if name in operators:
                parameters, result = _signature(operators[name], len(args))
                if len(parameters) != len(args):
                    raise ValueError(f"{name} takes {len(parameters)} arguments, not {len(args)}")
                bound: dict[TypeVar, Any] = {}
                for arg, wanted in zip(args, parameters, strict=True):
                    if isinstance(wanted, TypeVar) and wanted not in bound:
                        bound[wanted] = infer(arg, scope)
                    elif not fits(arg, bound.get(wanted, wanted), scope):
                        raise ValueError(f"an argument of {name} has the wrong type")
                return bound.get(result, result)
            case Call(name, _):
                raise ValueError(f"there is no operator {name!r}")
        raise ValueError(f"{expr} is out of place")

    def fits(expr: Expr, wanted: Any, scope: dict[str, Any]) -> bool:
        match expr, get_args(wanted):
            case Lambda(params, body), (list(types), result) if len(types) == len(params):
                return fits(body, result, scope | dict(zip(params, types, strict=True)))
            case Const(value), _ if type(value) is int and wanted is float:
                return True  # Some tools write 2.0 as 2.
        return infer(expr, scope) in _members(wanted)

    return infer(expr, {})


def _signature(operator: Operator, count: int) -> tuple[list[Any], Any]:
    if operator.signature:
        return list(operator.signature[0]), operator.signature[1]
    found = signature(operator.function)
    parameters: list[Any] = []
    for parameter in found.parameters.values():
        repeats = count if parameter.kind is Parameter.VAR_POSITIONAL else 1
        wanted = get_args(parameter.annotation)[1] if operator.lazy else parameter.annotation
        parameters += [wanted] * repeats
    (result,) = (t for t in _members(found.return_annotation) if t is not NoOutput)
    return parameters, result


def _members(annotation: Any) -> tuple[Any, ...]:
    return get_args(annotation) if isinstance(annotation, UnionType) else (annotation,)
