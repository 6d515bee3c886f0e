"""Rewrites a program with a library's functions, which is the inverse of inlining them.

A body is a higher-order pattern (Miller 1991): its parameters are applied only to variables that
it binds. So matching one is cheap, and dynamic programming finds the smallest form of a program.
"""

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence

from synthmill.search.enumeration.language import Enumerated
from synthmill.search.library.functions import Function, flattened
from synthmill.search.library.trees import Forest, Head, Tree, expression, is_within
from synthmill.search.program.expression import Expr, free_variables

_LARGEST = 100_000
_Bindings = tuple[Tree | None, ...]


def rewrite(expr: Expr, functions: Iterable[Function], language: Enumerated | None = None) -> Expr:
    """The form of an inlined program that has the fewest calls and leaves.

    Given its language, a function also matches where an operator's arguments are swapped.
    """
    return rewrite_all([expr], functions, language)[0]


def rewrite_all(
    programs: Iterable[Expr], functions: Iterable[Function], language: Enumerated | None = None
) -> list[Expr]:
    """Like `rewrite`, but it prepares the functions once. A huge program stays as it is."""
    forest = Forest(language.swapped if language else lambda _: None)
    rewriter = Rewriter(forest, [Pattern(forest, each) for each in flattened(functions)])
    return [
        expression(rewriter.smallest(forest.add(expr)), sorted(free_variables(expr)))
        if is_within(expr, _LARGEST)
        else expr
        for expr in programs
    ]


class Pattern:
    """A function whose body calls no others."""

    def __init__(self, forest: Forest, function: Function) -> None:
        self.name, self.arities, self._forest = function.name, function.arities, forest
        self.head = forest.call(function.name, len(function.arities))
        self.body = forest.add(function.body)
        self._found: dict[Tree, list[tuple[Tree, ...]]] = {}

    def arguments(self, tree: Tree) -> list[tuple[Tree, ...]]:
        """The arguments of each call of the function that inlines to the tree."""
        if (found := self._found.get(tree)) is None:
            ways = self._match(self.body, tree, 0, [(None,) * len(self.arities)])
            found = [tuple(filter(None, way)) for way in ways if all(way)]
            self._found[tree] = found
        return found

    def _match(self, own: Tree, tree: Tree, depth: int, ways: list[_Bindings]) -> list[_Bindings]:
        """Extends each way of binding the parameters, so that this part of the body is the tree."""
        head = own.head
        if own.can_be_shared:  # It has no parameters.
            return ways if own is tree else []
        if (index := head.parameter) is not None:
            variables = tuple(p.head.variable for p in own.parts if p.head.variable is not None)
            arg = self._forest.abstracted(tree, depth, variables)
            if arg is None or len(variables) < head.arity:
                return []
            return [(*w[:index], arg, *w[index + 1 :]) for w in ways if w[index] in (None, arg)]
        if head is not tree.head:
            return []
        found: list[_Bindings] = []
        for parts in (tree.parts, tree.parts[::-1]) if head.commutes else (tree.parts,):
            left = ways
            for pair in zip(own.parts, parts, strict=True):
                if not (left := self._match(*pair, depth + head.binds, left)):
                    break
            found += left
        return list(dict.fromkeys(found)) if head.commutes else found


class Rewriter:
    def __init__(self, forest: Forest, patterns: Sequence[Pattern]) -> None:
        self._forest = forest
        self._by_root: dict[Head, list[Pattern]] = defaultdict(list)
        for pattern in patterns:
            if pattern.body.size > 1:  # A call is no smaller than that.
                self._by_root[pattern.body.head].append(pattern)
        self._smallest: dict[Tree, Tree] = {}

    def smallest(self, tree: Tree) -> Tree:
        if not tree.parts:
            return tree
        if (form := self._smallest.get(tree)) is None:
            form = self._smallest[tree] = self.smallest_without(tree, ())
        return form

    def smallest_without(self, tree: Tree, barred: Container[Pattern]) -> Tree:
        """The smallest form that has none of the barred functions at its root."""
        head, parts = tree.head, tuple(map(self.smallest, tree.parts))
        best = tree if parts == tree.parts else self._forest.tree(head, parts)
        for pattern in self._by_root.get(head, ()):
            for args in () if pattern in barred else pattern.arguments(tree):
                parts = tuple(map(self.smallest, args))
                if 1 + sum([part.size for part in parts]) < best.size:
                    best = self._forest.tree(pattern.head, parts)
        return best
