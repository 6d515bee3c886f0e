"""Instantiates the polymorphic operators at a task's types, as productions for the enumerator.

A combinator whose lambda is one call is a production too, such as `map(a -> a + K, L)` with the
arguments L and K. So the bank holds pipelines, and deduction is spent on the larger lambdas.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import product
from math import log2
from typing import Any, NamedTuple

from synthmill.domains.functional.operators.combinators import COMBINATORS
from synthmill.domains.functional.operators.evaluation import FUEL, PRIMITIVES
from synthmill.domains.functional.operators.library import FIRST_ORDER
from synthmill.domains.functional.operators.primitive import Primitive
from synthmill.domains.functional.operators.types import BOOLEAN, INTEGER, parse
from synthmill.domains.functional.operators.values import size
from synthmill.domains.functional.solver.lifting import lifted_function, lifted_witnesses
from synthmill.search.enumeration.productions import FunctionType, Production
from synthmill.search.program.expression import NO_OUTPUT, Call, Expr, Lambda, Var
from synthmill.search.program.operators import Operator, Template
from synthmill.search.program.types import Type

Function = Callable[..., Any]
_STRICT: dict[str, Function] = {"and": bool.__and__, "or": bool.__or__}
# The combinators that are lifted, with how many of a call's arguments become parameters.
_LIFTS = dict.fromkeys(["map", "filter", "any", "all", "sort_by", "flat_map", "map_tree"], 1)
_LIFTS |= {"zip_with": 2, "scan": 2}


class Limits(NamedTuple):
    """A search drops values that are far larger than the examples'."""

    size: int
    number: int

    @property
    def fuel(self) -> int:
        return min(self.size**2, FUEL)


class Instance(NamedTuple):
    """An operator at some types. A lifted one lists the combinators around it, innermost first."""

    operator: Operator
    args: tuple[Type, ...]
    result: Type
    primitive: Primitive
    lifts: tuple[tuple[str, tuple[int, ...]], ...] = ()  # Each has its parameters' positions.


@lru_cache(4096)
def instances(primitive: Primitive, types: tuple[Type, ...]) -> list[dict[str, Type]]:
    """The bindings with which its arguments and result are all among the types."""
    found: list[dict[str, Type]] = [{}]
    for pattern in parse(primitive.signature):
        options = [own for type in types if _matches(pattern, type, own := dict[str, Type]())]
        found = [
            known | own
            for known, own in product(found, options)
            if all(known.get(name, type) == type for name, type in own.items())
        ]
    return found


def _matches(pattern: Type, type: Type, bindings: dict[str, Type]) -> bool:
    """Like `unify`, and quicker, where only the pattern has variables."""
    if pattern.is_variable:
        return bindings.setdefault(pattern.kind, type) == type
    parts = zip(pattern.args, type.args, strict=True)
    return pattern.kind == type.kind and all(_matches(*pair, bindings) for pair in parts)


@lru_cache(24)  # Each has thousands of objects for the garbage collector to go over.
def productions(
    types: tuple[Type, ...], made: tuple[Type, ...] | None, limits: Limits, deduces: bool
) -> list[Production]:
    """If `made` is given, only the productions with those result types are kept."""
    if made:
        names = set(map(str, made))
        return [each for each in productions(types, None, limits, deduces) if each.type in names]
    plain = [
        each for primitive in FIRST_ORDER.values() for each in _plain(primitive, types, limits)
    ]
    once = [each for inner in plain for each in _lifted(inner, types, limits)]
    twice = [each for inner in once for each in _lifted(inner, types, limits)]
    return [_production(each, deduces) for each in (*plain, *once, *twice)]


@lru_cache(24)
def rules(types: tuple[Type, ...]) -> list[tuple[str, tuple[str, ...], str]]:
    """Every operator at these types, with the combinators' lambdas as arguments."""
    found = []
    for each in PRIMITIVES.values():
        for bindings in instances(each, types):
            *args, result = (str(type.bound(bindings)) for type in parse(each.signature))
            if each.step:
                *params, body = (str(type.bound(bindings)) for type in parse(each.step))
                args.insert(0, FunctionType(params, body))
            found.append((each.name, tuple(args), result))
    return found


def _production(instance: Instance, deduces: bool) -> Production:
    operator, args, result, primitive, lifts = instance
    is_commutative = primitive.is_commutative and all(name == "zip_with" for name, _ in lifts)
    if not deduces:
        operator = replace(operator, witnesses=())
    test = bool if operator.lazy else None
    return Production(str(result), operator, tuple(map(str, args)), is_commutative, test)


def _plain(primitive: Primitive, types: tuple[Type, ...], limits: Limits) -> Iterator[Instance]:
    name, is_lazy = primitive.name, primitive.name == "if"
    for bindings in instances(primitive, types):
        if _is_worth_it(name, bindings.get("a", INTEGER)):
            *args, result = (type.bound(bindings) for type in parse(primitive.signature))
            function = _STRICT.get(name, primitive.function)
            if primitive.may_grow:
                function = _limited(name, function, result, limits)
            operator = Operator(
                name, function, primitive.cost, lazy=is_lazy, witnesses=primitive.witnesses
            )
            yield Instance(operator, tuple(args), result, primitive)


def _is_worth_it(name: str, item: Type) -> bool:
    if name == "sort":
        return all(part.kind != "tree" for part in item.parts())  # JSON's objects have no order.
    return not (name in ("if", "unequal") and item == BOOLEAN)


def _limited(name: str, function: Function, result: Type, limits: Limits) -> Function:
    most, highest = limits
    if name == "range":
        return lambda n: function(n) if n <= most else NO_OUTPUT
    if name == "repeat":
        return lambda xs, n: function(xs, n) if n * size(xs) <= most else NO_OUTPUT
    if name == "power":
        bits = log2(highest)
        return lambda a, n: function(a, n) if n <= bits / log2(max(abs(a), 2)) else NO_OUTPUT
    if name == "multiply":
        return lambda a, b: n if -highest <= (n := a * b) <= highest else NO_OUTPUT
    if result == INTEGER:
        return lambda a: n if (n := function(a)) is NO_OUTPUT or abs(n) <= highest else NO_OUTPUT
    measure = len if result.kind == "list" and result.args[0].is_atom else size
    return lambda *args: (
        v if (v := function(*args)) is NO_OUTPUT or measure(v) <= most else NO_OUTPUT
    )


def _lifted(inner: Instance, types: tuple[Type, ...], limits: Limits) -> Iterator[Instance]:
    if inner.operator.lazy or inner.primitive.name in _STRICT:
        return
    is_symmetric = inner.primitive.is_commutative and not inner.lifts
    singles = [(place,) for place in range(1 if is_symmetric else len(inner.args))]
    pairs = [(0, 1), (1, 0)][: 2 - is_symmetric] * (len(inner.args) == 2)
    for name, count in _LIFTS.items():
        for places in singles if count == 1 else pairs[: 1 if name == "zip_with" else 2]:
            if found := _lift(inner, COMBINATORS[name], places, types, limits):
                yield found


def _lift(
    inner: Instance,
    combinator: Primitive,
    places: tuple[int, ...],
    types: tuple[Type, ...],
    limits: Limits,
) -> Instance | None:
    """The combinator's lists come first among its arguments, and then the call's other one."""
    bindings: dict[str, Type] = {}
    given = [*(inner.args[place] for place in places), inner.result]
    if not all(map(_matches, parse(combinator.step), given, [bindings] * 3)):
        return None
    *sources, result = (type.bound(bindings) for type in parse(combinator.signature))
    if not all(type in types for type in (*sources, result)):
        return None
    # In a flat task these would mostly pair each item with the whole of its own list.
    is_nested = any(type.args and type.args[0].args for type in (*sources, result))
    if inner.lifts and not is_nested:
        return None
    others = [place for place in range(len(inner.args)) if place not in places]
    params = tuple(f"{len(inner.lifts)} {place}" for place in places)

    def build(*args: Expr) -> Call:
        placed = zip((*places, *others), (*map(Var, params), *args[len(sources) :]), strict=True)
        body = inner.operator.call(*dict(sorted(placed)).values())
        return Call(combinator.name, (Lambda(params, body), *args[: len(sources)]))

    function = lifted_function(combinator, inner.operator.function, places, bool(others))
    if combinator.name == "flat_map" or (is_nested and result != BOOLEAN):
        function = _limited(combinator.name, function, result, limits)
    assert isinstance(inner.operator.cost, int)
    cost = combinator.cost + inner.operator.cost + len(places)
    chains = () if inner.lifts else lifted_witnesses(combinator, inner.primitive, places)
    operator = Template(combinator.name, function, cost, witnesses=chains, build=build)
    args = (*sources, *(inner.args[place] for place in others))
    return Instance(
        operator, args, result, inner.primitive, (*inner.lifts, (combinator.name, places))
    )
