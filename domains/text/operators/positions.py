"""Positions in a text: a count of characters from either end, or the nth match of a pattern.

These are FlashFill's `CPos` and `Pos`, with at most one token or literal on each side.
"""

from array import array
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from synthmill.domains.text.operators.caches import cached
from synthmill.domains.text.operators.graphemes import bases, cuts
from synthmill.domains.text.operators.patterns import (
    Pattern,
    literal_cost,
    locator_price,
    nth_cost,
    pattern_expr,
    spans,
    tokens_around,
)
from synthmill.search.program.expression import Const, Expr
from synthmill.search.program.operators import operator

ONE_SIDE_COST = 2
_BOTH_SIDES_COST = 4


class Boundary(NamedTuple):
    """The nth offset where a match of `left` ends and one of `right` starts.

    A pattern that is None asks for nothing. If both are None, this is the end of the text.
    """

    left: Pattern | None
    right: Pattern | None
    n: int


# An integer counts graphemes as a Python slice does: it stops at the edge of a short text.
Position = int | Boundary
END = Boundary(None, None, 1)


@operator(0)
def end() -> Boundary:
    return END


@operator(lambda *args: ONE_SIDE_COST + locator_price(*args))
def after(left: Pattern, n: int) -> Boundary:
    return Boundary(left, None, n)


@operator(lambda *args: ONE_SIDE_COST + locator_price(*args))
def before(right: Pattern, n: int) -> Boundary:
    return Boundary(None, right, n)


@operator(lambda *args: _BOTH_SIDES_COST + locator_price(*args))
def between(left: Pattern, right: Pattern, n: int) -> Boundary:
    return Boundary(left, right, n)


def locate(text: str, position: Position) -> int | None:
    """The offset of a position in a text, or None if the text has no such position."""
    if isinstance(position, int):
        offsets = cuts(text)
        if position >= 0:
            return offsets[position if position < len(offsets) else -1]
        return offsets[position - 1 if -position < len(offsets) else 0]
    left, right, n = position
    offsets = _boundaries(text, left, right)
    # No function is called more often than this one, so it has its own copy of `nth_index`.
    if n > 0:
        return offsets[n - 1] if n <= len(offsets) else None
    return offsets[n] if 0 < -n <= len(offsets) else None


@cached(1024)
def _boundaries(text: str, left: Pattern | None, right: Pattern | None) -> Sequence[int]:
    if left is None:
        return (len(text),) if right is None else spans(text, right)[0]
    ends = spans(text, left)[1]
    return ends if right is None else array("i", sorted({*ends} & {*spans(text, right)[0]}))


def count_cost(count: int, is_start: bool) -> int:
    """The cost of an absolute position. The first or last few characters are the usual ones."""
    if count == 0:
        return 0
    from_own_edge = (count < 0) == is_start
    return (4 + is_start if from_own_edge else 12) + min(abs(count), 2) + abs(count).bit_length()


def positions_at(
    text: str, offset: int, is_start: bool, literals: Sequence[str], longest: int, ceiling: int
) -> Iterator[tuple[int, Position]]:
    """The witness function for positions: each that evaluates to the offset, with its cost.

    `longest` is the length of the longest example's text, past which all counts behave alike.
    """
    offsets = cuts(text)
    count, length = bisect_left(offsets, offset), len(offsets) - 1
    if offsets[count] != offset:
        return
    counts = [count, count - length] if count < length else range(length, longest + 1)
    for absolute in [*counts, *(range(-length - 1, -longest - 1, -1) if count == 0 else ())]:
        yield count_cost(absolute, is_start), absolute
    if offset == len(text):
        yield 0, END

    lefts: list[tuple[int, Pattern | None]] = [(0, None)]
    rights = lefts.copy()
    firsts = bases(text)
    for token in tokens_around(firsts[max(count - 1, 0) : count]):
        if token.cost < ceiling and offset in spans(text, token)[1]:
            lefts.append((token.cost, token))
    for token in tokens_around(firsts[count : count + 1]):
        if token.cost < ceiling and offset in spans(text, token)[0]:
            rights.append((token.cost, token))
    lefts += [(literal_cost(s), s) for s in literals if text.endswith(s, 0, offset)]
    rights += [(literal_cost(s), s) for s in literals if text.startswith(s, offset)]
    for left_cost, left in lefts:
        for right_cost, right in rights if left else rights[1:]:
            cost = left_cost + right_cost + (_BOTH_SIDES_COST if left and right else ONE_SIDE_COST)
            found = _boundaries(text, left, right) if cost < ceiling else ()
            index = bisect_left(found, offset)
            if index < len(found) and found[index] == offset:
                for n in index + 1, index - len(found):
                    yield cost + nth_cost(n), Boundary(left, right, n)


@cached(1024)
def position_expr(position: Position) -> Expr:
    if isinstance(position, int):
        return Const(position)
    left, right, n = position
    if left is None:
        return end.call() if right is None else before.call(pattern_expr(right), Const(n))
    if right is None:
        return after.call(pattern_expr(left), Const(n))
    return between.call(pattern_expr(left), pattern_expr(right), Const(n))
