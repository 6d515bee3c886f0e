"""The description length of programs, in bits, under a grammar whose weights are fitted to them.

Enumeration by cost reaches a program of n bits after about 2^n others, so this stands for the work
of a search. A new function takes its share of the weight from all other symbols of its type.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cache
from math import lgamma, log, log2
from typing import Any, TypeVar

from synthmill.search.library.rewriting import Pattern
from synthmill.search.library.trees import Head, Tree
from synthmill.search.program.expression import Call
from synthmill.search.program.language import Language
from synthmill.search.program.types import Type, function_parts, is_variable, signature_of

_FOR_A_FURTHER_PARAMETER = 1.0
_PRIOR = 1.0  # Each symbol's count before any is seen, as in Laplace's rule.
ANY, _SAME = "any type", "the type of the call"

# A type, and the number of variables to choose from, or else 0 to choose among the other symbols.
Context = tuple[Hashable, int]
Choice = tuple[Context, Head | int | None]  # None is for no variable, or else for an input.
Counts = dict[Choice | None, float]  # The key None has the bits that need no weights.


class Code:
    """Knows the type of each place in a tree, as far as the operators' signatures tell it."""

    def __init__(self, language: Language, symbols: int) -> None:
        self._operators, self._symbols = language.operators, symbols
        self._places: dict[Head, list[Hashable]] = {}
        self._surcharges: dict[Head, float] = {}

    def define(self, pattern: Pattern) -> None:
        """A parameter has the type of the place where the body first uses it."""
        uses = [(tree.head.parameter, type) for tree, type, _ in self._walk(pattern.body, _SAME)]
        first = dict(reversed(uses))
        self._places[pattern.head] = [first.get(i, ANY) for i in range(len(pattern.arities))]
        self._surcharges[pattern.head] = surcharge(len(pattern.arities))

    def places(self, head: Head, type: Hashable) -> list[Hashable]:
        """The types of the parts of a tree that has this head and this type."""
        if (places := self._places.get(head)) is None:
            places = self._places[head] = self._declared(head)
        return [type if place is _SAME else place for place in places]

    def _declared(self, head: Head) -> list[Hashable]:
        if not isinstance(head.expr, Call):
            return [_SAME] * head.arity
        if head.parameter is not None:
            return []
        if operator := self._operators.get(head.expr.operator):
            args, result = signature_of(operator, head.arity)
            if len(args) == head.arity:
                return [_outermost((arg, *function_parts(arg))[-1], result) for arg in args]
        # Without a signature each place is its own type, which errs toward learning less.
        return [(head, place) for place in range(head.arity)]

    def _walk(self, tree: Tree, type: Hashable) -> Iterator[tuple[Tree, Hashable, int]]:
        """Yields each part with its type and the number of variables in its scope."""
        stack = [(tree, type, 0)]
        while stack:
            yield (top := stack.pop())
            tree, type, scope = top
            if tree.parts:
                pairs = zip(tree.parts, self.places(tree.head, type), strict=False)
                stack += [(part, own, scope + tree.head.binds) for part, own in pairs][::-1]

    def _choices(self, tree: Tree, type: Hashable, scope: int) -> tuple[list[Choice], float]:
        """What is chosen to make a tree's root, and the bits that the root takes besides."""
        head = tree.head
        if head.binds:
            return [], 0
        # Under a lambda, the first choice is among its variables, or none of them.
        choices: list[Choice] = [((type, scope), head.variable)] if scope else []
        if head.variable is None:
            choices.append(((type, 0), head if head.can_be_shared else None))
        if head.commutes:  # A search builds only one order of the arguments, which saves a bit.
            return choices, -(tree.parts[0] is not tree.parts[1])
        return choices, self._surcharges.get(head, 0)

    def _prior(self, context: Context) -> float:
        return _PRIOR * (context[1] + 1 if context[1] else self._symbols)

    def counts(self, tree: Tree, weight: float = 1) -> Counts:
        counts: Counts = {None: 0}
        for place in self._walk(tree, ANY):
            choices, bits = self._choices(*place)
            counts[None] += bits * weight
            for choice in choices:
                counts[choice] = counts.get(choice, 0) + weight
        return counts

    def length(self, counts: Counts) -> float:
        """The bits of an adaptive code, which pays for learning the weights as it goes."""
        nats = 0.0
        for context, total in totals(counts).items():
            nats += lgamma(total + self._prior(context)) - lgamma(self._prior(context))
        nats -= sum(lgamma(n + _PRIOR) - lgamma(_PRIOR) for key, n in counts.items() if key)
        return nats / log(2) + counts.get(None, 0)

    def pricer(self, counts: Counts) -> Callable[[Tree, Hashable, int], tuple[float, float]]:
        """For a tree, a type and a scope, it gives the bits of the root and of a call in its place.

        The latter are for a function that has one use.
        """
        sums = totals(counts)

        @cache
        def once(context: Context) -> float:
            return log2(sums.get(context, 0) + self._prior(context))

        @cache
        def bits_of(choice: Choice) -> float:
            return once(choice[0]) - log2(counts.get(choice, 0) + _PRIOR)

        def price(tree: Tree, type: Hashable, scope: int) -> tuple[float, float]:
            choices, bits = self._choices(tree, type, scope)
            call = once((type, 0)) + (bits_of(((type, scope), None)) if scope else 0)
            return bits + sum(map(bits_of, choices)), call

        return price


def surcharge(parameters: int) -> float:
    """The bits added to a call, since each further parameter widens every level of a search."""
    return _FOR_A_FURTHER_PARAMETER * max(parameters - 1, 0)


def totals(counts: Counts) -> dict[Context, float]:
    found: dict[Context, float] = {}
    for key, count in counts.items():
        if key:
            found[key[0]] = found.get(key[0], 0) + count
    return found


def summed(added: Iterable[Counts], removed: Iterable[Counts] = ()) -> Counts:
    found: Counts = {}
    for sign, each in (1, added), (-1, removed):
        for counts in each:
            for key, count in counts.items():
                found[key] = found.get(key, 0) + sign * count
    return found


def _outermost(type: Any, result: Any) -> Hashable:
    if is_variable(type) or isinstance(type, TypeVar):
        return _SAME if type == result else ANY
    return type.kind if isinstance(type, Type) else str(type)
