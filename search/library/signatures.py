"""The types of a library's functions: the ways in which a problem's grammar derives their bodies.

So a polymorphic function has several, and one that a SyGuS grammar doesn't allow has none.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from synthmill.search.enumeration.grammar import Grammar
from synthmill.search.enumeration.language import Enumerated
from synthmill.search.enumeration.productions import FunctionType
from synthmill.search.library.functions import Function, parameter_index
from synthmill.search.program.expression import Call, Const, Expr, Lambda, Var

# Only a contrived body has more. The limit keeps the time linear in the size of a body.
_MOST_TYPINGS = 256

Scope = tuple[tuple[str, str], ...]  # Each variable with its type, the innermost last.
Typing = tuple[str | None, ...]  # The type of each parameter, or None if it is still open.


class Signature(NamedTuple):
    args: tuple[str, ...]
    result: str


class Derivations:
    def __init__(self, language: Enumerated, grammar: Grammar) -> None:
        self._language, self._grammar = language, grammar
        self._rules: dict[tuple[str, str], dict[tuple[str, ...], None]] = defaultdict(dict)
        for name, args, result in language.rules_of(grammar):
            self._rules[name, result][args] = None
        types = (type for own in self._rules.values() for args in own for type in args)
        self._has_lambdas = any(isinstance(type, FunctionType) for type in types)
        self._leaves = {(type, term.expr) for type, term in grammar.leaves}
        self._known: dict[tuple[Expr, str, Scope, int], list[Typing]] = {}

    def signatures(self, function: Function) -> list[Signature]:
        """The function's body must call no other function."""
        count = len(function.arities)
        if any(function.arities) and not self._has_lambdas:
            return []
        return [
            Signature(tuple(filter(None, typing)), result)
            for result in self._types
            for typing in self._typings(function.body, result, (), count)
            if None not in typing
        ]

    @cached_property
    def _types(self) -> list[str]:
        made = [type for type, _ in self._grammar.leaves] + [type for _, type in self._rules]
        return list(dict.fromkeys(made))

    def _typings(self, expr: Expr, type: str, scope: Scope, count: int) -> list[Typing]:
        if (key := (expr, type, scope, count)) not in self._known:
            found = islice(self._derive(expr, type, scope, count), _MOST_TYPINGS)
            self._known[key] = list(dict.fromkeys(found))
        return self._known[key]

    def _derive(self, expr: Expr, type: str, scope: Scope, count: int) -> Iterator[Typing]:
        nothing: Typing = (None,) * count
        if isinstance(type, FunctionType):
            if isinstance(expr, Lambda) and len(expr.params) == len(type.params):
                inner = (*scope, *zip(expr.params, type.params, strict=True))
                yield from self._typings(expr.body, type.result, inner, count)
        elif isinstance(expr, Var):
            yield from [nothing] * (dict(scope).get(expr.name) == type)
        elif (type, expr) in self._leaves or self._is_literal(expr, type):
            yield nothing
        elif isinstance(expr, Call) and (index := parameter_index(expr)) is not None:
            for args in self._argument_types(expr.args, scope, count):
                own = FunctionType(args, type) if args else type
                known = (*nothing[:index], own, *nothing[index + 1 :])
                yield from self._joined(known, expr.args, args, scope)
        elif isinstance(expr, Call):
            for args in self._rules.get((expr.operator, type), ()):
                if len(args) == len(expr.args):
                    yield from self._joined(nothing, expr.args, args, scope)

    def _argument_types(
        self, args: Sequence[Expr], scope: Scope, count: int
    ) -> list[tuple[str, ...]]:
        found: list[tuple[str, ...]] = [()]
        for arg in args:
            own = [type for type in self._types if self._typings(arg, type, scope, count)]
            found = [(*before, type) for before in found for type in own][:_MOST_TYPINGS]
        return found

    def _joined(
        self, known: Typing, args: Sequence[Expr], types: Sequence[str], scope: Scope
    ) -> list[Typing]:
        """The typings on which all the arguments agree."""
        found = [known]
        for arg, type in zip(args, types, strict=True):
            options = self._typings(arg, type, scope, len(known)) if found else []
            merged = (_merged(one, other) for one in found for other in options)
            found = list(dict.fromkeys(each for each in merged if each is not None))
            del found[_MOST_TYPINGS:]
        return found

    def _is_literal(self, expr: Expr, type: str) -> bool:
        """Whether it is a constant, of a type that allows any."""
        literals: Mapping[str, object] = self._grammar.literals
        is_atom = isinstance(expr, Const) or (isinstance(expr, Call) and not expr.args)
        return is_atom and type in literals and self._language.is_literal(expr, type)


def _merged(one: Typing, other: Typing) -> Typing | None:
    if any(a and b and a != b for a, b in zip(one, other, strict=True)):
        return None
    return tuple(a or b for a, b in zip(one, other, strict=True))
