"""Programs of concatenated pieces are written one piece at a time, as in ExeDec (Shi et al. 2024).

Each piece takes its value off the start of the output, and the next is written for what is left.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from synthmill.search.enumeration.grammar import Grammar
from synthmill.search.enumeration.productions import Production
from synthmill.search.program.expression import Call, Expr


def concatenation(grammar: Grammar, outputs: Sequence[Any]) -> Production | None:
    """The production that joins two strings or lists into an output, if the grammar has one.

    It is found by trying each on every cut of these outputs, so a language declares nothing.
    """
    if not all(isinstance(output, str | tuple) for output in outputs):
        return None
    short = [output[:20] for output in outputs]
    cuts = [(each[:at], each[at:]) for each in short for at in range(len(each) + 1)]
    # Without these, `max` would pass for it on outputs of one item.
    cuts += [(start, end) for start in short for end in short]
    for each in grammar.productions if any(short) else ():
        is_binary = (each.type, *each.args) == (grammar.start,) * 3
        if is_binary and all(each.value(start, end) == start + end for start, end in cuts):
            return each
    return None


def pieces_of(program: Expr, join: Production | None) -> Iterable[Expr]:
    if join and isinstance(program, Call) and program.operator == join.operator.name:
        return [piece for arg in program.args for piece in pieces_of(arg, join)]
    return [program]
