"""The type checker for saved programs and for sketches, in every language.

Types are inferred by unification. Operators may be polymorphic, as in ML, but variables are not,
and a lambda can only be an operator's argument. Each hole starts as a type variable. Overloaded
calls are then resolved, and a hole whose type is still open gets a default.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple, TypeVar

from synthmill.search.program.expression import (
    Call,
    Const,
    Expr,
    Fault,
    Hole,
    Input,
    Lambda,
    Let,
    Var,
    with_leaves,
)
from synthmill.search.program.operators import Operator
from synthmill.search.program.types import (
    Type,
    function_parts,
    is_variable,
    members,
    resolved,
    signature_of,
    subterms,
    undo,
    unify,
    variables_of,
)

_LARGEST_TYPE = 200  # Without a limit, pairs of pairs would double a type's size at each call.
# Backtracking over overloads could take exponential time. A step is one argument of one call.
_MOST_OVERLOAD_STEPS = 100_000

Scope = Mapping[str, Any]  # The type of each variable.
# It names a lambda's parameters, given the operator, their number and the names that are in use.
ParameterNames = Callable[[str, int, frozenset[str]], tuple[str, ...]]


class Place(NamedTuple):
    """The type and the surroundings of a hole."""

    type: Any
    scope: Scope
    # The first operator that takes the hole's value as an argument, and that argument's position.
    operator: str = ""
    position: int = 0
    # If the hole stood for a whole lambda, it is now the body of one with these parameters.
    params: tuple[str, ...] = ()


class Signature(NamedTuple):
    parameters: Sequence[Any]
    result: Any
    # For what variables can't express, such as a sum of bit widths. It takes the arguments' types,
    # and returns the result's, or None if the operator doesn't take those.
    overload: Callable[[tuple[Any, ...]], Any] | None = None


class TypeChecker:
    """Checks one expression, and raises Fault at the part that is wrong.

    It reads the types that operators declare. A language may override the public methods.
    """

    shows_types = False  # Messages leave annotations out, since users don't know those names.
    wrong_output = "this doesn't have the type of the examples' outputs"

    def __init__(
        self,
        operators: Mapping[str, Operator],
        inputs: Sequence[Any],
        parameter_names: ParameterNames | None = None,
    ) -> None:
        """`parameter_names` is needed if a hole may stand for a lambda."""
        self._operators, self._inputs, self._parameter_names = operators, inputs, parameter_names
        # A hole with an open type takes the first that fits of its variables' types and then these.
        self.defaults = list(inputs)
        self.calls: list[tuple[Call, Signature]] = []  # Arguments come before their call.
        self._bindings: dict[str, Any] = {}
        self._numbers, self._steps = count(), 0
        self._places: dict[Hole, Place] | None = None  # It is None where holes aren't allowed.
        self._first_uses: dict[Any, tuple[str, int]] = {}

    def signature(self, call: Call) -> Signature:
        if call.operator not in self._operators:
            raise Fault(call, f"there is no operator {call.operator!r}")
        return Signature(*signature_of(self._operators[call.operator], len(call.args)))

    def constant(self, expr: Const) -> Any:
        return type(expr.value)

    def must_be_lambda(self, arg: Expr, type: Any) -> bool:
        """Whether an argument of a function type is checked as a lambda, and not as a value."""
        return bool(self._parameter_names) or isinstance(arg, Lambda)

    def written(self, type: Any) -> str:
        """Writes a type, with `??` for the parts that are open."""
        return str(resolved(type, dict.fromkeys(variables_of(type), Type("??"))))

    def check(self, expr: Expr, output: Any = None) -> Any:
        """Returns the expression's type, which must be `output` if that is given."""
        output = output or self._variable()
        self._expect(expr, output, {})
        self.settle()
        return self.resolved(output)

    def check_sketch(self, sketch: Expr, output: Any) -> tuple[Expr, dict[Hole, Place]]:
        """Returns the sketch with a lambda around each hole that stood for one, and the places."""
        places: dict[Hole, Place] = {}
        self._places = places
        self.check(sketch, output)
        for hole, (type, scope, _, _, params) in places.items():
            use = self._first_uses.get(type, ("", 0))
            scope = {name: self._closed(own) for name, own in scope.items()}
            places[hole] = Place(self._closed(type), scope, *use, params)

        def with_lambda(leaf: Expr) -> Expr:
            params = places[leaf].params if isinstance(leaf, Hole) else ()
            return Lambda(params, leaf) if params else leaf

        return with_leaves(sketch, with_lambda), places

    def settle(self) -> None:
        """Decides the types that unification has left open."""
        if failure := self._resolve([each for each in self.calls if each[1].overload], 0):
            raise failure[1]
        for place in (self._places or {}).values():
            others = *reversed([*place.scope.values()]), *self.defaults
            any(unify(place.type, other, self._bindings) for other in others)

    def resolved(self, type: Any) -> Any:
        return resolved(type, self._bindings)

    def _closed(self, type: Any) -> Any:
        """Replaces the variables that are left with the last default."""
        type = self.resolved(type)
        return resolved(type, dict.fromkeys(variables_of(type), self.defaults[-1]))

    def _variable(self) -> Type:
        return Type(str(next(self._numbers)))

    def _expect(
        self, expr: Expr, expected: Any, scope: Scope, use: tuple[str, int] = ("", 0)
    ) -> None:
        """`use` is the operator that takes the expression's value, and the argument's position."""
        while isinstance(expr, Let):
            self._expect(expr.value, own := self._variable(), scope)
            scope, expr = {**scope, expr.name: own}, expr.body
        match expr:
            case Call():
                found = self._call(expr, expected, scope)
            case Const(value) if type(value) is int and self.resolved(expected) is float:
                found = float  # Some JSON writers turn 2.0 into 2.
            case Const():
                found = self.constant(expr)
            case Input(index) if 0 <= index < len(self._inputs):
                found = self._inputs[index]
            case Var(name) if name in scope:
                found = scope[name]
            case Hole() if self._places is not None:
                found = expected if is_variable(expected) else self._variable()
                self._places[expr] = Place(found, scope)
            case _:
                raise Fault(expr, f"this {type(expr).__name__.lower()} is out of place")
        if use[0] and self._places is not None:
            self._first_uses.setdefault(found, use)
        if not any(unify(found, each, self._bindings) for each in members(expected)):
            cause = f"argument {use[1] + 1} of {use[0]} has the wrong type"
            shown = f": it is {self._shown([found])}, not {self._shown([expected])}"
            raise Fault(expr, (cause if use[0] else self.wrong_output) + shown * self.shows_types)

    def _call(self, call: Call, expected: Any, scope: Scope) -> Any:
        name, args, signature = call.operator, call.args, self._instance(self.signature(call))
        if len(signature.parameters) != len(args):
            raise Fault(
                call, f"{name} takes {len(signature.parameters)} arguments, not {len(args)}"
            )
        if name in self._operators and self._operators[name].lazy:
            # A conditional's branches are checked against the type that its context expects.
            any(unify(each, signature.result, self._bindings) for each in members(expected))
        lambdas = []  # These come last, so that the other arguments tell their parameters' types.
        for position, (arg, type) in enumerate(zip(args, signature.parameters, strict=True)):
            if (parts := function_parts(type)) and self.must_be_lambda(arg, type):
                lambdas.append((arg, parts, position))
            else:
                self._expect(arg, type, scope, (name, position))
        for arg, parts, position in lambdas:
            self._lambda(arg, parts, scope, (name, position))
        result = self.resolved(signature.result)
        if isinstance(result, Type) and sum(1 for _ in subterms(result)) > _LARGEST_TYPE:
            raise Fault(call, f"the type of a call of {name} is too large")
        self.calls.append((call, signature))
        return result

    def _instance(self, signature: Signature) -> Signature:
        """Gives a call its own copy of each type variable."""
        fresh: dict[str, Type] = defaultdict(self._variable)

        def copy(type: Any) -> Any:
            if isinstance(type, TypeVar):
                return fresh[type.__name__]
            if is_variable(type):
                return fresh[type.kind]
            return Type(type.kind, tuple(map(copy, type.args))) if isinstance(type, Type) else type

        parameters, result, overload = signature
        return Signature(list(map(copy, parameters)), copy(result), overload)

    def _lambda(self, expr: Expr, types: Sequence[Any], scope: Scope, use: tuple[str, int]) -> None:
        (name, position), arity = use, len(types) - 1
        match expr:
            case Hole() if self._parameter_names:
                params, body = self._parameter_names(name, arity, frozenset(scope)), expr
            case Lambda(params, body) if len(params) == len(set(params)) == arity:
                pass
            case _:
                what = f"a lambda of {arity} parameter{'s' * (arity != 1)}"
                raise Fault(expr, f"{name} takes {what} as argument {position + 1}")
        self._expect(body, types[-1], {**scope, **dict(zip(params, types, strict=False))}, use)
        if self._places and isinstance(expr, Hole):
            self._places[expr] = self._places[expr]._replace(params=params)

    def _resolve(
        self, calls: Sequence[tuple[Call, Signature]], start: int
    ) -> tuple[int, Fault] | None:
        """Resolves the overloaded calls from `start` on, and backtracks over open arguments' types.

        If that fails, it returns the failure of the attempt that got furthest, and how far.
        """
        for index in range(start, len(calls)):
            call, (parameters, result, overload) = calls[index]
            assert overload
            self._steps += len(parameters)
            args = tuple(map(self.resolved, parameters))
            refusal = f"{call.operator} doesn't take ({self._shown(args)})"
            furthest = 2 * index, Fault(call, refusal)
            if variable := next(filter(is_variable, args), None):
                bound, known = len(self._bindings), [arg for arg in args if not is_variable(arg)]
                for guess in dict.fromkeys([*known, *self.defaults]):
                    self._bindings[variable.kind] = guess
                    if not (failure := self._resolve(calls, index)):
                        return None
                    undo(self._bindings, bound)
                    furthest = failure if failure[0] > furthest[0] else furthest
                    if self._steps > _MOST_OVERLOAD_STEPS:
                        break
                return furthest
            if not (found := overload(args)):
                return furthest
            if not unify(result, found, self._bindings):
                cause = f"{call.operator} gives {found}, not {self._shown([result])}"
                return 2 * index + 1, Fault(call, cause)
        return None

    def _shown(self, types: Iterable[Any]) -> str:
        """Writes types for a message."""
        text = " ".join(self.written(self.resolved(type)) for type in types)
        return text if len(text) <= 60 else text[:60] + "…"
