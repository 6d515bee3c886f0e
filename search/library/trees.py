"""Programs as hash-consed trees, in which two that mean the same by their form are one object.

That covers the names of lambdas' parameters, since a variable is a de Bruijn index, and the order
of a commutative operator's arguments.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

from synthmill.search.enumeration.language import is_too_large
from synthmill.search.library.functions import parameter_index
from synthmill.search.program.expression import (
    Call,
    Const,
    Expr,
    Lambda,
    Let,
    Var,
    fresh_names,
    parts_at_depth,
)

_DEEPEST = 150  # The functions here are recursive. A search nests calls at most 100 deep.
_LET = Let("", Var(""), Var(""))


@dataclass(slots=True, eq=False)
class Head:
    """A tree's root without its parts."""

    number: int
    expr: Expr | None = None  # A leaf, a call without its arguments, or _LET.
    arity: int = 0
    binds: int = 0  # The number of a lambda's parameters.
    variable: int | None = None  # 0 stands for the parameter that was bound last.
    parameter: int | None = None
    commutes: bool = False
    can_be_shared: bool = True  # False if a new function's body can't have it.


@dataclass(slots=True, eq=False)
class Tree:
    number: int
    head: Head
    parts: "tuple[Tree, ...]"  # A commutative call keeps the order that was seen first.
    size: int  # Its calls and leaves. A use of a parameter counts as one leaf.
    free: int  # A bit for each variable that it uses and doesn't bind.
    can_be_shared: bool


def is_within(expr: Expr, size: int) -> bool:
    """True if it has at most this many parts, and is shallow enough to become a tree."""
    return not (is_too_large(expr, size) or parts_at_depth(expr, _DEEPEST))


class Forest:
    def __init__(self, swapped: Callable[[str], str | None]) -> None:
        """`swapped` is a language's method of that name."""
        self._swapped = swapped
        self.heads: dict[Hashable, Head] = {}
        self._trees: dict[tuple[Head, tuple[Tree, ...]], Tree] = {}
        self._abstracted: dict[tuple[Tree, int, tuple[int, ...]], Tree] = {}

    def call(self, name: str, arity: int) -> Head:
        if (head := self.heads.get((name, arity))) is None:
            head = self.heads[name, arity] = Head(len(self.heads), Call(name), arity)
            head.parameter = parameter_index(Call(name))
            head.can_be_shared = head.parameter is None
            head.commutes = arity == 2 and head.can_be_shared and self._swapped(name) == name
        return head

    def variable(self, index: int) -> Tree:
        return self.tree(self._head((Var, index), Head(0, variable=index)), ())

    def _lambda(self, count: int, body: Tree) -> Tree:
        return self.tree(self._head((Lambda, count), Head(0, arity=1, binds=count)), (body,))

    def _head(self, key: Hashable, new: Head) -> Head:
        new.number = len(self.heads)
        return self.heads.setdefault(key, new)

    def tree(self, head: Head, parts: tuple[Tree, ...]) -> Tree:
        is_reversed = head.commutes and parts[0].number > parts[1].number
        key = head, parts[::-1] if is_reversed else parts
        if (tree := self._trees.get(key)) is None:
            size, can_be_shared = int(head.expr is not None or not parts), head.can_be_shared
            free = 0 if head.variable is None else 1 << head.variable
            for part in parts:
                size += part.size if head.parameter is None else 0
                free |= part.free >> head.binds
                can_be_shared &= part.can_be_shared
            tree = self._trees[key] = Tree(len(self._trees), head, parts, size, free, can_be_shared)
        return tree

    def add(self, expr: Expr, scope: tuple[str, ...] = ()) -> Tree:
        """The expression's tree. `scope` names the bound variables, in order of their indexes."""
        if type(expr) is Call:
            name, parts = expr.operator, tuple([self.add(arg, scope) for arg in expr.args])
            if len(parts) == 2 and (other := self._swapped(name)) not in (name, None):
                name, parts = other or name, parts[::-1]
            return self.tree(self.call(name, len(parts)), parts)
        if type(expr) is Var and expr.name in scope:
            return self.variable(scope.index(expr.name))
        if type(expr) is Lambda:
            return self._lambda(len(expr.params), self.add(expr.body, expr.params[::-1] + scope))
        if type(expr) is Let:  # No grammar derives one, so it stays out of functions.
            parts = self.add(expr.value, scope), self.add(Lambda((expr.name,), expr.body), scope)
            return self.tree(self._head(Let, Head(0, _LET, 2, can_be_shared=False)), parts)
        key = repr(expr) if type(expr) is Const else expr  # In Python, 1 equals 1.0 and True.
        head = self.heads.get(key) or self._head(
            key, Head(0, expr, can_be_shared=type(expr) is Const)
        )
        return self.tree(head, ())

    def abstracted(self, tree: Tree, depth: int, variables: tuple[int, ...]) -> Tree | None:
        """Moves a tree out from under `depth` variables, as a lambda of those that are listed.

        With none listed, it is no lambda. Returns None if the tree uses one that isn't listed.
        """
        if not (variables or (depth and tree.free)):
            return tree
        if (found := self._abstracted.get((tree, depth, variables))) is None:
            if tree.free % (1 << depth) & ~sum({1 << index for index in variables}):
                return None
            found = self._moved(tree, 0, depth, variables[::-1])
            found = self._lambda(len(variables), found) if variables else found
            self._abstracted[tree, depth, variables] = found
        return found

    def _moved(self, tree: Tree, inner: int, depth: int, kept: tuple[int, ...]) -> Tree:
        if not tree.free >> inner:
            return tree
        if tree.head.variable is None:
            inner += tree.head.binds
            parts = [self._moved(part, inner, depth, kept) for part in tree.parts]
            return self.tree(tree.head, tuple(parts))
        index = tree.head.variable - inner
        return self.variable(
            inner + (kept.index(index) if index < depth else index - depth + len(kept))
        )


def expression(tree: Tree, taken: Sequence[str] = (), scope: tuple[str, ...] = ()) -> Expr:
    """The inverse of `Forest.add`. No lambda's parameter gets a name that is taken."""
    head = tree.head
    if head.variable is not None:
        return Var(scope[head.variable])
    if head.expr is None:
        params = fresh_names("a" * head.binds, {*taken, *scope})
        return Lambda(params, expression(tree.parts[0], taken, params[::-1] + scope))
    parts = [expression(part, taken, scope) for part in tree.parts]
    if head.expr is _LET:
        assert isinstance(parts[1], Lambda)
        return Let(parts[1].params[0], parts[0], parts[1].body)
    return Call(head.expr.operator, tuple(parts)) if isinstance(head.expr, Call) else head.expr
