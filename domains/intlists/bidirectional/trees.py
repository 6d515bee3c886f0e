"""Programs as trees, in which the two halves of the search are joined."""

from typing import Any

from synthmill.domains.intlists.statements import KINDS, Statement

# The index of an input, or else a kind of statement and then a tree for each argument.
Tree = int | tuple[Any, ...]


def statements_of(tree: Tree, inputs: int) -> list[Statement]:
    """A subtree that occurs twice is computed once."""
    variables: dict[Statement, int] = {}

    def variable(tree: Tree) -> int:
        if isinstance(tree, int):
            return tree
        kind, *args = tree
        args = list(map(variable, args))
        statement = Statement(kind, tuple(sorted(args) if KINDS[kind].commutes else args))
        return variables.setdefault(statement, inputs + len(variables))

    variable(tree)
    return list(variables)
