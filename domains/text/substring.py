"""The stretch of a text between two positions."""

from collections.abc import Iterator, Sequence
from itertools import product

from synthmill.domains.text.clues import Clues
from synthmill.domains.text.fields import sources
from synthmill.domains.text.goals import COLUMN, TAIL, pivot
from synthmill.domains.text.graphemes import occurrences
from synthmill.domains.text.landings import Groups, position_groups
from synthmill.domains.text.positions import END, Position, count_cost, locate, position_expr
from synthmill.search.deducer import Deducer
from synthmill.search.expression import NO_OUTPUT, Const, Expr, NoOutput, Term
from synthmill.search.goal import Goal, OneOf, Prefix
from synthmill.search.operator import operator
from synthmill.search.rule import Case

SUBSTRING_COST = 5


def _price(_: Expr, start: Expr, stop: Expr) -> int:
    cost = SUBSTRING_COST
    if isinstance(start, Const):
        cost += count_cost(start.value, is_start=True)
    if isinstance(stop, Const):
        cost += count_cost(stop.value, is_start=False)
    return cost


@operator(_price)
def substring(text: str, start: Position, stop: Position) -> str | NoOutput:
    first, last = locate(text, start), locate(text, stop)
    return NO_OUTPUT if first is None or last is None or first > last else text[first:last]


def substring_inverse(
    source_type: str, deducer: Deducer[Clues], goal: Goal, ceiling: int
) -> Iterator[Case]:
    index, _ = pivot(goal)
    want = goal.wants[index]
    assert isinstance(want, OneOf)
    for source in sources(source_type, deducer, goal, ceiling - SUBSTRING_COST):
        room = ceiling - SUBSTRING_COST - source.cost
        cell = source.values[index]
        for text in want.options:
            for offset in occurrences(cell, text, anchored=source_type == TAIL):
                deducer.problem.budget.check()
                if source_type == TAIL:
                    starts: Groups = {(0,) * len(goal.wants): [(0, 0)]}
                else:
                    starts = position_groups(deducer, source, index, offset, True, room)
                starts = {at: v for at, v in starts.items() if _may_start(source, at, goal)}
                if not starts:
                    continue
                stops = position_groups(deducer, source, index, offset + len(text), False, room)
                for firsts, lasts in product(starts, stops):
                    if _fits(source, firsts, lasts, goal, deducer.problem.outputs):
                        for (a, start), (b, stop) in product(starts[firsts], stops[lasts]):
                            if a + b < room and _go_together(start, stop):
                                yield _case(deducer, source, start, stop)


def tail_inverse(deducer: Deducer[Clues], goal: Goal, ceiling: int) -> Iterator[Case]:
    """A column from a pattern on, so that the end of a cut can be counted from its start."""
    index, text = pivot(goal)
    for column in sources(COLUMN, deducer, goal, ceiling):
        room = ceiling - SUBSTRING_COST - column.cost
        for offset in occurrences(column.values[index], text):
            deducer.problem.budget.check()
            for members in position_groups(deducer, column, index, offset, True, room).values():
                for _, start in members:
                    if not isinstance(start, int):
                        yield _case(deducer, column, start, END)


def _case(deducer: Deducer[Clues], source: Term, start: Position, stop: Position) -> Case:
    return source, deducer.fixed(position_expr(start)), deducer.fixed(position_expr(stop))


def _may_start(source: Term, firsts: tuple[int, ...], goal: Goal) -> bool:
    """A quick test on the first character, before any end is looked for."""
    for want, text, first in zip(goal.wants, source.values, firsts, strict=False):
        if isinstance(want, Prefix) and want.whole and not want.accepts(text[first : first + 1]):
            return False
    return True


def _fits(
    source: Term,
    firsts: tuple[int, ...],
    lasts: tuple[int, ...],
    goal: Goal,
    outputs: Sequence[str],
) -> bool:
    """A cut may be empty on an example only if its source or the whole output is.

    Cuts that each serve one example and vanish on the others could memorise any outputs.
    """
    for want, text, first, last, output in zip(
        goal.wants, source.values, firsts, lasts, outputs, strict=False
    ):
        if first > last or (first == last and text and output):
            return False
        if not want.accepts(text[first:last]):
            return False
    return True


def _go_together(start: Position, stop: Position) -> bool:
    """An end that is counted from the left needs a start that is too."""
    return not isinstance(stop, int) or stop < 0 or (isinstance(start, int) and start >= 0)
