"""The type checker for saved programs and sketches in a user's language."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal, TypeVar

from synthmill.domains.custom.functions import Function
from synthmill.domains.custom.kinds import NUMBER, SCALARS, Kind, applied, kind_of
from synthmill.search.program.expression import Const, Expr, Fault, Hole, Lambda, fresh_names
from synthmill.search.program.operators import Operator
from synthmill.search.program.typecheck import TypeChecker
from synthmill.search.program.types import Type, is_variable, resolved, unify, variables_of

_OPEN = TypeVar("??")  # type: ignore[misc]


class CustomTypeChecker(TypeChecker):
    shows_types = True

    def __init__(
        self,
        operators: Mapping[str, Operator],
        functions: Mapping[str, Function],
        inputs: Sequence[Kind],
        output: Kind | None,
    ) -> None:
        super().__init__(operators, [kind.type for kind in inputs], self._names)
        self._functions = functions
        self._constants: list[tuple[Const, Type]] = []
        named = [kind for function in functions.values() for kind in function.signature]
        kinds = [part for kind in (*inputs, *named, output) if kind for part in kind.parts()]
        self._origins = {kind.type.kind: kind.origin for kind in kinds if kind.args}
        # What is still open at the end gets the last of these, which should be simple.
        self.defaults += [kind.type for kind in inputs[0].parts()] if inputs else [int]

    def kind(self, type: Any) -> Kind:
        """The kind of a type that has no variable."""
        if isinstance(type, Type):
            return applied(self._origins[type.kind], *map(self.kind, type.args))
        return kind_of(type)

    def constant(self, expr: Const) -> Any:
        """3 may be an integer, a number, a literal or a NewType, so its context must tell."""
        if type(expr.value) not in SCALARS:
            raise Fault(expr, "a constant is a boolean, a number or a string")
        self._constants.append((expr, own := self._variable()))
        return own

    def written(self, type: Any) -> str:
        return self.kind(resolved(type, dict.fromkeys(variables_of(type), _OPEN))).name

    def must_be_lambda(self, arg: Expr, type: Any) -> bool:
        """Where an operator returns such a function, a hole stands for its value."""
        results = [function.result for function in self._functions.values()]
        values = [part for kind in results for part in kind.parts() if part.origin is Callable]
        if isinstance(arg, Hole):
            return not any(unify(type, kind.type, dict(self._bindings)) for kind in values)
        return isinstance(arg, Lambda) or not values

    def settle(self) -> None:
        for expr, own in sorted(self._constants, key=lambda it: type(it[0].value) is not float):
            if is_variable(self.resolved(own)):
                unify(own, type(expr.value), self._bindings)
            found = self.resolved(own)
            if isinstance(found, Type) or not _may_be(expr.value, kind_of(found)):
                raise Fault(
                    expr, f"this constant has the wrong type: it is no {self._shown([found])}"
                )
        for call, signature in self.calls:
            if function := self._functions.get(call.operator):
                types = *signature.parameters, signature.result
                for kind, given in zip(function.signature, types, strict=True):
                    for variable, own in _limited_variables(kind, given):
                        options = [option.type for option in variable.options]
                        likeliest = sorted(options, key=lambda it: it not in self.defaults)
                        if not any(unify(own, it, self._bindings) for it in likeliest):
                            raise Fault(call, f"{call.operator} takes no {self._shown([own])}")
        super().settle()

    def output_of(self, program: Expr) -> Kind:
        """An open type is that of the items of a list that is always empty, so any will do."""
        return self.kind(self._closed(self.check(program)))

    def _names(self, operator: str, count: int, taken: frozenset[str]) -> tuple[str, ...]:
        return fresh_names("a" * count, taken.union(self._operators))


def _may_be(value: Any, kind: Kind) -> bool:
    kind = kind.base
    if kind.origin is Literal:
        return any(type(option) is type(value) and option == value for option in kind.options)
    # Some JSON writers turn 2.0 into 2.
    return kind is SCALARS[type(value)] or (kind is NUMBER and type(value) is int)


def _limited_variables(kind: Kind, type: Any) -> Iterator[tuple[Kind, Any]]:
    """Pairs each variable that allows only some types with what a call has in its place."""
    if kind.origin is TypeVar and kind.options:
        yield kind, type
    for arg, own in zip(kind.args, type.args if kind.args else (), strict=True):
        yield from _limited_variables(arg, own)
