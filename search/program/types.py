"""Type terms and their unification (Robinson 1965), and the types that operators declare.

A language's types may be any values, such as Python annotations or SMT-LIB sorts, and are compared
by equality. Only a type that is a variable, or that may contain one, has to be a `Type`. The
functions here also allow such values among a `Type`'s arguments, which its own methods don't.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from inspect import Parameter, signature
from types import UnionType
from typing import Any, NamedTuple, get_args, get_origin

from synthmill.search.program.expression import NoOutput
from synthmill.search.program.operators import Operator

FUNCTION = "->"  # The arguments of this kind are the types of the parameters and then the result.


class Type(NamedTuple):
    """A type constructor with its arguments, or a variable if `kind` is a letter or a number."""

    kind: str
    args: tuple["Type", ...] = ()

    def __str__(self) -> str:
        return _name(self)

    @property
    def is_variable(self) -> bool:
        return len(self.kind) == 1 or self.kind.isdigit()

    @property
    def is_atom(self) -> bool:
        return not (self.args or self.is_variable)

    def parts(self) -> Iterator["Type"]:
        """Yields this type and every type in it."""
        yield self
        for arg in self.args:
            yield from arg.parts()

    def bound(self, bindings: Mapping[str, "Type"]) -> "Type":
        """Replaces each variable that has a binding, once."""
        if self.kind in bindings:
            return bindings[self.kind]
        return Type(self.kind, tuple([arg.bound(bindings) for arg in self.args]))


@lru_cache(1024)
def _name(type: Type) -> str:
    """Writes a type as ML does, such as "(integer, a) pair list"."""
    args = ", ".join(map(_name, type.args))
    return " ".join(filter(None, [f"({args})" if len(type.args) > 1 else args, type.kind]))


def is_variable(type: Any) -> bool:
    return isinstance(type, Type) and type.is_variable


def variables_of(type: Any) -> list[str]:
    return [part.kind for part in subterms(type) if is_variable(part)]


def subterms(type: Any) -> Iterator[Any]:
    """Yields a type and every type in it."""
    yield type
    for arg in type.args if isinstance(type, Type) else ():
        yield from subterms(arg)


def resolved(type: Any, bindings: Mapping[str, Any]) -> Any:
    """Replaces each variable that has a binding, and the variables in those bindings too."""
    while isinstance(type, Type) and type.kind in bindings:
        type = bindings[type.kind]
    if isinstance(type, Type) and type.args:
        return Type(type.kind, tuple([resolved(arg, bindings) for arg in type.args]))
    return type


def unify(one: Any, other: Any, bindings: dict[str, Any]) -> bool:
    """Adds the bindings that make two types equal. If there are none, it adds nothing."""
    one, other, count = resolved(one, bindings), resolved(other, bindings), len(bindings)
    if one == other:
        return True
    if is_variable(one) or is_variable(other):
        variable, value = (one, other) if is_variable(one) else (other, one)
        if variable.kind not in variables_of(value):
            bindings[variable.kind] = value
        return variable.kind in bindings
    if not (isinstance(one, Type) and isinstance(other, Type) and one.kind == other.kind):
        return False
    pairs = zip(one.args, other.args, strict=True)
    if len(one.args) == len(other.args) and all(unify(*pair, bindings) for pair in pairs):
        return True
    undo(bindings, count)
    return False


def undo(bindings: dict[str, Any], count: int) -> None:
    """Removes the bindings that were added after the first `count`."""
    while len(bindings) > count:
        bindings.popitem()


def signature_of(operator: Operator, count: int) -> tuple[list[Any], Any]:
    """Returns the types of the arguments and of the result, for a call with `count` arguments."""
    if operator.signature:
        return list(operator.signature[0]), operator.signature[1]
    found = signature(operator.function)
    parameters: list[Any] = []
    for parameter in found.parameters.values():
        repeats = count if parameter.kind is Parameter.VAR_POSITIONAL else 1
        type = get_args(parameter.annotation)[1] if operator.lazy else parameter.annotation
        parameters += [type] * repeats
    (result,) = members(found.return_annotation)
    return parameters, result


def members(type: Any) -> tuple[Any, ...]:
    """Returns the alternatives of a union, or else the type alone. NoOutput is left out."""
    every = get_args(type) if isinstance(type, UnionType) else (type,)
    return tuple(each for each in every if each is not NoOutput)


def function_parts(type: Any) -> tuple[Any, ...]:
    """Returns the types of a function's parameters and result, or nothing for another type."""
    if get_origin(type) is Callable and isinstance(params := (*get_args(type), None)[0], list):
        return (*params, get_args(type)[1])
    return type.args if isinstance(type, Type) and type.kind == FUNCTION else ()
