"""Infers the type of a program from outside, by unification."""

from collections.abc import Mapping, Sequence
from itertools import count

from synthmill.domains.functional.evaluation import PRIMITIVES
from synthmill.domains.functional.types import INTEGER, STRING, Type, parse, unify
from synthmill.domains.functional.values import from_json
from synthmill.search.expression import Call, Const, Expr, Input, Lambda, Var, parts_of, walk

MAX_TERMS, MAX_DEPTH = 2000, 80
_LARGEST_TYPE = 200  # Pairs of pairs double it at each step.


def type_of(expr: Expr, inputs: Sequence[Type]) -> Type:
    """Raises ValueError if it has none."""
    if sum(1 for _ in walk(expr)) > MAX_TERMS or _depth(expr) > MAX_DEPTH:
        raise ValueError(f"a program may have {MAX_TERMS:,} terms, nested {MAX_DEPTH} deep")
    bindings: dict[str, Type] = {}
    numbers, sorted_lists = count(), []

    def infer(expr: Expr, scope: Mapping[str, Type]) -> Type:
        match expr:
            case Const(value) if type(value) in (int, str):
                return STRING if isinstance(from_json(value), str) else INTEGER
            case Input(index) if 0 <= index < len(inputs):
                return inputs[index]
            case Var(name) if name in scope:
                return scope[name]
            case Call(name, args) if name in PRIMITIVES:
                return call(name, args, scope)
            case Call(name, _):
                raise ValueError(f"there is no operator {name!r}")
        raise ValueError(f"{expr!r:.100} is out of place")

    def call(name: str, args: Sequence[Expr], scope: Mapping[str, Type]) -> Type:
        primitive = PRIMITIVES[name]
        fresh = {variable: Type(str(next(numbers))) for variable in "abc"}
        *wanted, result = (type.bound(fresh) for type in parse(primitive.signature))
        step = [type.bound(fresh) for type in parse(primitive.step)]
        if len(args) != (arity := len(wanted) + bool(step)):
            raise ValueError(f"{name} takes {arity} arguments, not {len(args)}")
        for arg, type in zip(args[bool(step) :], wanted, strict=True):
            demand(name, infer(arg, scope), type)
        match args[:1] if step else ():
            case [Lambda(params, body)] if len(params) == len(set(params)) == len(step) - 1:
                demand(
                    name, infer(body, {**scope, **dict(zip(params, step, strict=False))}), step[-1]
                )
            case [_]:
                raise ValueError(f"{name} takes a lambda of {len(step) - 1} parameters first")
        if sum(1 for _ in result.resolved(bindings).parts()) > _LARGEST_TYPE:
            raise ValueError(f"the type of a call of {name} is too large")
        sorted_lists.extend([result] * (name == "sort"))
        return result

    def demand(name: str, found: Type, wanted: Type) -> None:
        if not unify(found, wanted, bindings):
            raise ValueError(f"an argument of {name} has the wrong type")

    result = infer(expr, {}).resolved(bindings)
    if any(
        part.kind == "tree" for each in sorted_lists for part in each.resolved(bindings).parts()
    ):
        raise ValueError("trees have no order to sort by")
    return result


def _depth(expr: Expr) -> int:
    return 1 + max(map(_depth, parts_of(expr)), default=0)
