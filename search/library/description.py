"""The description length of programs, in bits, under a grammar whose weights are fitted to them.

Enumeration by cost reaches a program of n bits after about 2^n others, so this stands for the work
of a search. A new function takes its share of the weight from all other symbols of its type.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from math import lgamma, log, log2
from typing import Any, TypeVar

from synthmill.search.library.rewriting import Pattern
from synthmill.search.library.trees import Head, Tree
from synthmill.search.program.expression import Call
from synthmill.search.program.language import Language
from synthmill.search.program.types import Type, function_parts, is_variable, signature_of

# A search builds a call of a function and also its inlined form, so a call must save this much.
BITS_FOR_A_CALL = 1.0
_PRIOR = 0.5  # Each symbol's count before any is seen, as in the Krichevsky-Trofimov estimator.
ANY, _SAME = "any type", "the type of the call"

# How often each symbol fills a place of each type. The key None has bits that need no weights.
Counts = dict[tuple[Hashable, Head | None] | None, float]


class Code:
    """Knows the type of each place in a tree, as far as the operators' signatures tell it."""

    def __init__(self, language: Language, symbols: int) -> None:
        self._operators, self._prior = language.operators, _PRIOR * symbols
        self._places: dict[Head, list[Hashable]] = {}
        self._calls: set[Head] = set()

    def define(self, pattern: Pattern) -> None:
        """A parameter has the type of the place where the body first uses it."""
        uses = [(tree.head.parameter, type) for tree, type, _ in self._walk(pattern.body, _SAME)]
        first = dict(reversed(uses))
        self._places[pattern.head] = [first.get(i, ANY) for i in range(len(pattern.arities))]
        self._calls.add(pattern.head)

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
        # It is of another task's language. This guess finds no function where there is none.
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

    def _symbol(self, head: Head, scope: int) -> tuple[Head | None, float]:
        """Inputs and variables share the symbol None, and further bits say which one is meant."""
        if head.variable is not None or not head.can_be_shared:
            return None, log2(1 + scope)
        return head, BITS_FOR_A_CALL * (head in self._calls)

    def counts(self, tree: Tree, weight: float = 1) -> Counts:
        counts: Counts = {None: 0}
        for part, type, scope in self._walk(tree, ANY):
            if not part.head.binds:
                symbol, bits = self._symbol(part.head, scope)
                counts[type, symbol] = counts.get((type, symbol), 0) + weight
                counts[None] += bits * weight
        return counts

    def length(self, counts: Counts) -> float:
        """The bits of an adaptive code, which pays for learning the weights as it goes."""
        nats = sum(lgamma(n + self._prior) - lgamma(self._prior) for n in totals(counts).values())
        nats -= sum(lgamma(n + _PRIOR) - lgamma(_PRIOR) for key, n in counts.items() if key)
        return nats / log(2) + counts.get(None, 0)

    def pricer(self, counts: Counts) -> Callable[[Head, Hashable, int], tuple[float, float]]:
        """For a head, a type and a scope, it gives the head's bits and those of a count of 1."""
        sums = totals(counts)

        def price(head: Head, type: Hashable, scope: int) -> tuple[float, float]:
            symbol, bits = self._symbol(head, scope)
            once = log2(sums.get(type, 0) + self._prior)
            bits += once - log2(counts.get((type, symbol), 0) + _PRIOR)
            return 0 if head.binds else bits, once

        return price


def totals(counts: Counts) -> dict[Hashable, float]:
    found: dict[Hashable, float] = {}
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
