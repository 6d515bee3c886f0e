"""Solves for bit-vector constants from the lowest bit up, where no bit depends on a higher one.

A SAT solver doesn't know that order, and takes seconds to undo a multiplication.
"""

from collections.abc import Sequence
from itertools import product

from synthmill.domains.sygus.terms import Symbols
from synthmill.search.evaluate import Evaluator
from synthmill.search.expression import Call, Expr, Hole, Row, walk

_MOST_HOLES, _MOST_TRIES, _WORK_FOR_A_TRY = 5, 3000, 10
_ALL = slice(None)
# By operator, the arguments whose bits only move up.
_UPWARD = {
    **dict.fromkeys(["bvadd", "bvsub", "bvmul", "bvneg", "bvnot", "bvand", "bvor", "bvxor"], _ALL),
    **dict.fromkeys(["bvnand", "bvnor", "bvxnor"], _ALL),
    "bvshl": slice(1),
    "ite": slice(1, None),
}


def moves_up(expr: Expr, symbols: Symbols) -> bool:
    """Whether each bit of its value depends on no higher bit of a hole."""
    if not isinstance(expr, Call):
        return True
    upward = range(len(expr.args))[_UPWARD.get(symbols.by_operator[expr.operator].name, slice(0))]
    return all(
        moves_up(arg, symbols) if place in upward else Hole not in map(type, walk(arg))
        for place, arg in enumerate(expr.args)
    )


def lift(
    run: Evaluator, holes: int, width: int, examples: Sequence[tuple[Row, int]], work: float
) -> Sequence[int] | bool:
    """`run` takes the constants after the inputs. Gives them, or whether there may yet be some."""
    waiting = [(0, (0,) * holes)]
    tries = min(work / _WORK_FOR_A_TRY, _MOST_TRIES) * (holes <= _MOST_HOLES)
    while waiting and tries > 0:
        place, low = waiting.pop()
        if place == width:
            return low
        for bits in product((1, 0), repeat=holes):
            tries, mask = tries - 1, (2 << place) - 1
            values = tuple(value | bit << place for value, bit in zip(low, bits, strict=True))
            results = ((run(row + values), output) for row, output in examples)
            if all(isinstance(own, int) and not (own ^ output) & mask for own, output in results):
                waiting.append((place + 1, values))
    return bool(waiting)
