"""Programs as tokens in preorder. A token is a leaf or a production."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from synthmill.search.enumeration.grammar import Grammar
from synthmill.search.enumeration.productions import Leaf, Production
from synthmill.search.program.expression import Call, Const, Expr, Input

Tokens = tuple[int, ...]
HISTORY, PLACES = 10, 16  # The network sees so many earlier tokens, and tells so many places apart.
LONGEST_PIECE = 24  # In tokens.


class Syntax(NamedTuple):
    """A grammar as arrays, which is all that a beam needs of it.

    A slot is one argument of one production. Slot 0 is the program's root.
    """

    allowed: Any  # For each slot and token, whether the token has the slot's type.
    slots: Any  # For each token, the slots of its arguments, the last first, and then padding.
    arities: Any
    origins: Any  # For each slot, its production's token and its place, as a context ends.


def token_names(grammar: Grammar) -> dict[str, Leaf | Production]:
    """A network knows tokens by these names, so it outlives additions to its language."""
    named: dict[str, Leaf | Production] = {}
    for leaf in grammar.leaves:
        expr = leaf.term.expr
        own = repr(expr.value) if isinstance(expr, Const) else repr(expr)
        named[f"{own}: {leaf.type}"] = leaf
    for each in grammar.productions:
        if not each.takes_a_function:
            named[f"{each.operator.name}({', '.join(each.args)}): {each.type}"] = each
    return named


class Vocabulary:
    """Those of a network's tokens that one grammar has, by the network's numbers for them."""

    def __init__(self, names: Sequence[str], grammar: Grammar) -> None:
        named, self.start = token_names(grammar), grammar.start
        self.rules = [named.get(name) for name in names]
        self._leaves: dict[tuple[str, Expr], int] = {}
        self._calls: dict[tuple[str, str], list[int]] = defaultdict(list)
        self._slots: list[range] = []
        types, origins = [self.start], [(len(names), len(names))]
        for token, rule in enumerate(self.rules):
            args = rule.args if isinstance(rule, Production) else ()
            self._slots.append(range(len(types), len(types) + len(args)))
            types += args
            origins += [(token, len(names) + 1 + place % PLACES) for place in range(len(args))]
            if isinstance(rule, Production):
                self._calls[rule.type, rule.operator.name].append(token)
            elif rule:
                self._leaves[rule.type, rule.term.expr] = token
        self._types = types
        arities = np.array([len(slots) for slots in self._slots])
        slots = np.zeros((len(names), arities.max(initial=1)), np.int32)
        for token, own in enumerate(self._slots):
            slots[token, : len(own)] = own[::-1]
        of_type = {t: [bool(rule and rule.type == t) for rule in self.rules] for t in set(types)}
        self.syntax = Syntax(
            np.array([of_type[t] for t in types]), slots, arities, np.array(origins)
        )

    def write(self, expr: Expr, slot: int = 0) -> list[tuple[int, int]] | None:
        """Each token of the expression with its slot, or None if the grammar doesn't derive it."""
        type = self._types[slot]
        if not (isinstance(expr, Call) and expr.args):
            token = self._leaves.get((type, expr))
            return None if token is None else [(token, slot)]
        for token in self._calls.get((type, expr.operator), ()):
            written = [(token, slot)]
            if len(self._slots[token]) == len(expr.args):
                for arg, own in zip(expr.args, self._slots[token], strict=True):
                    if not (part := self.write(arg, own)):
                        break
                    written += part
                else:
                    return written
        return None

    def is_typed(self, tokens: Tokens) -> bool:
        slots = [0]
        for token in tokens:
            if not self.syntax.allowed[slots.pop(), token]:
                return False
            slots += self._slots[token][::-1]
        return True

    def read(self, tokens: Tokens) -> Expr:
        def read(rest: Iterator[int]) -> Expr:
            rule = self.rules[next(rest)]
            assert rule
            if isinstance(rule, Leaf):
                return rule.term.expr
            return rule.operator.call(*[read(rest) for _ in rule.args])

        return read(iter(tokens))

    def value(self, tokens: Sequence[int], row: Sequence[Any]) -> Any:
        """Runs a program without building its expression, which most never need."""
        stack: list[Any] = []
        for token in reversed(tokens):
            rule: Any = self.rules[token]
            if type(rule) is Leaf:
                expr = rule.term.expr
                stack.append(row[expr.index] if type(expr) is Input else rule.term.values[0])
            else:
                count = len(rule.args)
                stack[-count:] = [rule.value(*stack[: -count - 1 : -1])]
        return stack[0]


def contexts(syntax: Syntax, history: Any, slots: Any) -> Any:
    """What a network is told for each next token: the last tokens, and the slot to be filled.

    `history` has HISTORY columns, the latest last. The number of tokens stands for none.
    """
    return np.concatenate([history, syntax.origins[slots]], -1)
