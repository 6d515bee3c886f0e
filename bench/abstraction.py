"""Library learning's abstraction step, on generated programs with and without planted motifs."""

from collections.abc import Iterator, Sequence
from itertools import product
from random import Random
from runpy import run_path
from time import process_time
from typing import Any, NamedTuple, TypeVar

from synthmill.search.enumeration.language import Enumerated
from synthmill.search.library.compression import compress
from synthmill.search.library.functions import (
    Function,
    flattened,
    inline,
    parameter,
    parameter_index,
)
from synthmill.search.library.rewriting import rewrite
from synthmill.search.program.expression import Call, Const, Expr, Input, Lambda, Var, walk
from synthmill.search.program.types import (
    FUNCTION,
    Type,
    function_parts,
    signature_of,
)
from tests.helpers import ROOT

LIST = Type("list", (int,))
TYPES = int, bool, LIST
INPUTS = LIST, int
_CASES = (20, 0), (200, 0), (10_000, 0), (20, 4), (200, 8), (10_000, 16)


def load_lisp() -> Any:
    return run_path(str(ROOT / "examples/lisp/lisp.py"))["lisp"]


class Rule(NamedTuple):
    name: str
    args: tuple[Any, ...]
    result: Any


class Motif(NamedTuple):
    function: Function
    rule: Rule


class Sampler:
    """Draws well-typed programs of `lisp`, in which no choice depends on another but by type."""

    def __init__(self, lisp: Enumerated, random: Random) -> None:
        self._random = random
        self._rules: dict[Any, dict[str, list[Rule]]] = {type: {} for type in TYPES}
        for name, operator in lisp.operators.items():
            args, result = signature_of(operator, 0)
            variables = dict.fromkeys(v for type in (*args, result) for v in _variables(type))
            for types in product(TYPES, repeat=len(variables)):
                bindings = dict(zip(variables, types, strict=True))
                *own, made = (_bound(type, bindings) for type in (*args, result))
                parts = [part for type in (*own, made) for part in function_parts(type) or [type]]
                if set(parts) <= set(TYPES):
                    self._rules[made].setdefault(name, []).append(Rule(name, tuple(own), made))

    def program(self, motifs: Sequence[Motif] = ()) -> tuple[Expr, set[str]]:
        """An inlined program of 10 to 40 parts, and the names of the motifs that it has."""
        while True:
            if drawn := self._attempt(self._random.choice([int, LIST]), motifs, 40, None):
                expr = inline(drawn, [motif.function for motif in motifs])
                if 10 <= _size(expr) <= 40:
                    return expr, {part.operator for part in walk(drawn) if type(part) is Call}

    def motif(self, name: str, is_higher_order: bool) -> Motif:
        """A body of 6 to 10 parts, with up to 3 parameters."""
        while True:
            result, types = self._random.choice([int, LIST]), list[Any]()
            body = self._attempt(result, (), 10, types)
            arities = tuple(len(function_parts(type)[:-1]) for type in types)
            if body and _size(body) >= 6 and any(arities) == is_higher_order and len(types) <= 3:
                return Motif(Function(name, arities, body), Rule(name, tuple(types), result))

    def _attempt(
        self, type: Any, motifs: Sequence[Motif], most: int, parameters: list[Any] | None
    ) -> Expr | None:
        """With a list of `parameters`, it draws those in place of inputs, and adds their types."""
        random, budget = self._random, iter(range(most))

        def draw(type: Any, scope: dict[str, Any]) -> Expr:
            next(budget)
            if parts := function_parts(type):
                names = random.sample("abc", len(parts) - 1)  # They may hide others.
                inner = scope | dict(zip(names, parts, strict=False))
                return Lambda(tuple(names), draw(parts[-1], inner))
            leaves: list[Expr] = [Var(name) for name, own in scope.items() if own == type] * 3
            leaves += [Input(index) for index, own in enumerate(INPUTS) if own == type]
            leaves += [Const(0), Const(1)] if type is int else []
            if leaves and random.random() < 0.6:
                leaf = random.choice(leaves)
                if parameters is None or not isinstance(leaf, Input):
                    return leaf
                names = [name for name in scope if random.random() < 0.5]
                own = Type(FUNCTION, (*map(scope.__getitem__, names), type)) if names else type
                parameters.extend([own] * (own not in parameters or random.random() < 0.5))
                index = max(place for place, each in enumerate(parameters) if each == own)
                return parameter(index, *map(Var, names))
            planted = [[motif.rule] for motif in motifs if motif.rule.result == type]
            name, args, _ = random.choice(random.choice([*self._rules[type].values(), *planted]))
            return Call(name, tuple([draw(arg, scope) for arg in args]))

        try:
            return draw(type, {})
        except StopIteration:
            return None


def _variables(type: Any) -> list[Any]:
    if isinstance(type, Type):
        return [variable for arg in type.args for variable in _variables(arg)]
    return [type] if isinstance(type, TypeVar) else []


def _bound(type: Any, bindings: dict[Any, Any]) -> Any:
    if isinstance(type, Type):
        return Type(type.kind, tuple(_bound(arg, bindings) for arg in type.args))
    return bindings.get(type, type)


def _size(expr: Expr) -> int:
    return sum(1 for _ in walk(expr))


def is_recovered(lisp: Enumerated, motif: Function, learned: Sequence[Function]) -> bool:
    """True if a learned function has the motif's body.

    A parameter may take fewer of the variables, since the calls need not have used them all.
    """

    def symbols(body: Expr) -> int:
        return sum(type(p) in (Call, Const) and parameter_index(p) is None for p in walk(body))

    alike = (each for each in flattened(learned) if symbols(each.body) == symbols(motif.body))
    forms = (rewrite(each.body, [motif], lisp) for each in alike)
    return any(isinstance(form, Call) and form.operator == motif.name for form in forms)


class Corpus(NamedTuple):
    programs: list[list[Expr]]
    motifs: list[Function]  # Those that three tasks or more have.


def corpus(lisp: Enumerated, tasks: int, motifs: int, seed: int) -> Corpus:
    """Every other motif is of higher order."""
    sampler = Sampler(lisp, Random(seed))
    planted = [sampler.motif(f"motif{number}", number % 2 == 1) for number in range(motifs)]
    drawn = [sampler.program(planted) for _ in range(tasks)]
    shared = [m.function for m in planted if sum(m.rule.name in names for _, names in drawn) >= 3]
    return Corpus([[expr] for expr, _ in drawn], shared)


def recovery() -> Iterator[str]:
    """Planted motifs that are recovered, and other functions that are learned."""
    lisp = load_lisp()
    for tasks, motifs in _CASES:
        found: dict[bool, list[bool]] = {False: [], True: []}
        others, seconds, own = 0, 0.0, range(2000, 2001 if tasks > 1000 else 2010)
        for seed in own:
            programs, planted = corpus(lisp, tasks, motifs, seed)
            start = process_time()
            learned = compress(lisp, programs)
            seconds += process_time() - start
            others += len(learned)
            for motif in planted:
                found[any(motif.arities)].append(is_recovered(lisp, motif, learned))
                others -= found[any(motif.arities)][-1]
        first, higher = (f"{sum(each)} of {len(each)}" for each in found.values())
        yield (
            f"{tasks} tasks, {motifs} motifs: {first} first-order and {higher} higher-order; "
            f"{others / len(own):.1f} other functions and {seconds / len(own):.2f} s a corpus"
        )
