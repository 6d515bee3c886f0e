"""The backward half's compiled loops.

A *spec* has the lowest and the highest number that a list may have at each point. A *step* undoes a
statement: it turns the spec of its result into that of an argument, as a witness function does. If
the statement has two arguments, the other one is a term of the bank.
"""

from math import exp, inf, log

import numpy as np

from synthmill.domains.intlists.jit import Array, Bytes, Floats, Singles, compiled, inlined
from synthmill.domains.intlists.kernel import MAP, REVERSE, SCAN, ZIP

# The joins, in the order of `statements.KINDS`, and then subtraction from the unknown argument.
ADD, SUBTRACT, MULTIPLY, MIN, MAX, SUBTRACTED, JOINS = range(7)
# The maps, in that order too.
PLUS_ONE, MINUS_ONE, TIMES_2, TIMES_3, TIMES_4, NEGATE, SQUARE, BY_2, BY_3, BY_4 = range(MAP, SCAN)
BLOCK = 512  # Terms are scanned so many at a time, which keeps their sums in the processor's cache.
_SMALL = 3.0  # Numbers up to about this size are equally likely.


@inlined
def _unjoined(join: int, a: float, low: float, high: float) -> tuple[float, float]:
    """The range of b, if joining a and b gives a number in this range. It may be empty."""
    if join == ADD:
        return low - a, high - a
    if join == SUBTRACT:
        return a - high, a - low
    if join == SUBTRACTED:
        return low + a, high + a
    if join == MULTIPLY:
        p, q = low / a, high / a
        free = inf if (low <= 0) & (high >= 0) else -inf
        return (np.ceil(min(p, q)) if a else -free), (np.floor(max(p, q)) if a else free)
    if join == MIN:
        return low, (-inf if a < low else inf if a <= high else high)
    return (inf if a > high else -inf if a >= low else low), high


@inlined
def _unmapped(kind: int, low: float, high: float) -> tuple[float, float]:
    """The range of a number, if mapping it gives one in this range."""
    if kind <= MINUS_ONE:
        return _unjoined(ADD, 1.0 if kind == PLUS_ONE else -1.0, low, high)
    if kind <= NEGATE:
        return _unjoined(MULTIPLY, -1.0 if kind == NEGATE else 2.0 + kind - TIMES_2, low, high)
    if kind == SQUARE:  # Of the two roots, it takes the positive one.
        return np.ceil(np.sqrt(max(low, 0.0))), np.floor(np.sqrt(high)) if high >= 0 else -inf
    divisor = 2 + kind - BY_2
    return low * divisor, (high + 1) * divisor - 1


@inlined
def _odds(low: float, high: float) -> float:
    """The odds against a number in this range by chance. Small numbers are the likelier."""
    odds = max((_SMALL + max(max(low, -high), 0.0)) / (high - low + 1), 1.0)
    return odds if (low <= high) & (low < inf) & (high > -inf) else inf


@compiled
def undo(kind: int, term: int, spec: Floats, points: Array, columns: Singles, out: Floats) -> float:
    """Writes the argument's spec, and returns its surprisal, which is infinite if none fits."""
    odds, start = 1.0, 0
    for p in range(len(points)):
        low, high, is_first = spec[0, p], spec[1, p], points[p, 1] == 0
        if kind >= ZIP:
            low, high = _unjoined(kind - ZIP, float(columns[p, term]), low, high)
        elif kind >= SCAN and not is_first:
            if spec[0, p - 1] != spec[1, p - 1]:  # The result so far must be known.
                return inf
            low, high = _unjoined(kind - SCAN, spec[0, p - 1], low, high)
        elif MAP <= kind < SCAN:
            low, high = _unmapped(kind, low, high)
        elif kind == REVERSE:
            start, end = p if is_first else start, p
            while end + 1 < len(points) and points[end + 1, 1]:
                end += 1
            low, high = spec[0, start + end - p], spec[1, start + end - p]
        out[0, p], out[1, p] = low, high
        odds *= _odds(low, high)
    return log(odds)


@inlined
def _weigh(join: int, low: float, high: float, numbers: Singles, odds: Floats) -> None:
    """Multiplies each term's odds by those of the range that this join leaves at one point."""
    for i in range(len(numbers)):
        below, above = _unjoined(join, np.float64(numbers[i]), low, high)
        odds[i] *= _odds(below, above)


@compiled
def best_joins(
    spec: Floats, columns: Singles, start: int, stop: int, weight: float, odds: Floats, best: Floats
) -> None:
    """Finds the joins with the terms from `start` to `stop` that leave the likeliest specs.

    A row of `best` is a score, a join and a term, the lowest score first. The score is the log of
    the term's rank, plus `weight` times the surprisal. Only those that beat a row are written.
    """
    for first in range(start, stop, BLOCK):
        count = min(BLOCK, stop - first)
        for join in range(JOINS):
            for i in range(count):
                odds[join, i] = 1.0
        for p in range(spec.shape[1]):
            low, high, numbers = spec[0, p], spec[1, p], columns[p][first : first + count]
            if low == -inf and high == inf:
                continue
            # With a constant join, each loop compiles to vector instructions.
            _weigh(ADD, low, high, numbers, odds[ADD])
            _weigh(SUBTRACT, low, high, numbers, odds[SUBTRACT])
            _weigh(MULTIPLY, low, high, numbers, odds[MULTIPLY])
            _weigh(MIN, low, high, numbers, odds[MIN])
            _weigh(MAX, low, high, numbers, odds[MAX])
            _weigh(SUBTRACTED, low, high, numbers, odds[SUBTRACTED])
        for join in range(JOINS):
            most = exp((best[-1, 0] - log(first + 2)) / weight)
            for i in range(count):
                if odds[join, i] < most:
                    _insert(best, log(first + i + 2) + weight * log(odds[join, i]), join, first + i)


@inlined
def _insert(best: Floats, score: float, join: int, term: int) -> None:
    """Keeps the rows in order, and drops the last."""
    row = len(best)
    while row and best[row - 1, 0] > score:
        row -= 1
        for i in range(3 if row + 1 < len(best) else 0):
            best[row + 1, i] = best[row, i]
        best[row, 0], best[row, 1], best[row, 2] = score, join, term


@compiled
def meeting(spec: Floats, columns: Singles, stop: int, alive: Bytes, found: Array) -> int:
    """Writes the first terms that meet the spec, and returns how many.

    The point that the fewest numbers meet is tested first, which rules out most blocks at once.
    """
    count, rarest = 0, 0
    for p in range(spec.shape[1]):
        if _odds(spec[0, p], spec[1, p]) > _odds(spec[0, rarest], spec[1, rarest]):
            rarest = p
    for first in range(0, stop, BLOCK):
        size, p, tested = min(BLOCK, stop - first), rarest, 0
        for i in range(size):
            alive[i] = 1
        while tested < spec.shape[1]:
            low, high = np.float32(spec[0, p]), np.float32(spec[1, p])
            numbers, left = columns[p][first : first + size], np.uint8(0)
            for i in range(size):
                alive[i] &= (low <= numbers[i]) & (numbers[i] <= high)
                left |= alive[i]
            if not left:
                break
            p, tested = (p + 1) % spec.shape[1], tested + 1
        for i in range(size if tested == spec.shape[1] else 0):
            if alive[i] and count < len(found):
                found[count], count = first + i, count + 1
        if count == len(found):
            break
    return count
