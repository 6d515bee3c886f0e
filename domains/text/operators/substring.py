"""The substring between two positions, as in FlashFill's `SubStr`, and its witness function."""

from collections.abc import Iterator, Sequence
from itertools import product

from synthmill.domains.text.operators.caches import cached
from synthmill.domains.text.operators.fields import sources
from synthmill.domains.text.operators.graphemes import fold, occurrences
from synthmill.domains.text.operators.positions import (
    END,
    Position,
    count_cost,
    locate,
    position_expr,
)
from synthmill.domains.text.solver.context import TextDeducer
from synthmill.domains.text.solver.position_classes import PositionClass, position_classes
from synthmill.domains.text.solver.specs import COLUMN, TAIL, Around, Padded, pivot
from synthmill.search.deduction.deducer import Case
from synthmill.search.deduction.spec import Constraint, OneOf, Prefix, Preimage, Spec
from synthmill.search.program.expression import NO_OUTPUT, Const, Expr, NoOutput, Term
from synthmill.search.program.operators import operator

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


def substring_witness(
    source_type: str, deducer: TextDeducer, spec: Spec, ceiling: int
) -> Iterator[Case]:
    """Finds the text in the pivot example, and pairs the positions of its start and of its end.

    Positions come in classes that agree on the examples, so each pair of classes is checked once.
    """
    index, text = pivot(spec)
    is_padded = isinstance(spec.constraints[index], Padded)
    initials = list(map(_initial, spec.constraints))
    for source in sources(source_type, deducer, spec, ceiling - SUBSTRING_COST):
        room = ceiling - SUBSTRING_COST - source.cost
        for firsts, lasts in _extents(source.values[index], text, is_padded):
            if source_type != TAIL:
                starts = position_classes(deducer, source, index, firsts, True, room)
            elif 0 in firsts:  # A tail already starts where the substring does.
                starts = [PositionClass(deducer, source, (0,) * len(initials), [(0, 0)])]
            else:
                break
            starts = [each for each in starts if _may_start(source, each.offsets, initials)]
            stops = position_classes(deducer, source, index, lasts, False, room) if starts else []
            for begins, ends in product(starts, stops):
                deducer.problem.budget.check()
                if not _fits(source, begins.offsets, ends.offsets, spec):
                    continue
                empties = _empties(source, begins.offsets, ends.offsets, deducer.problem.outputs)
                for (a, start), (b, stop) in product(begins.cheapest, ends.cheapest):
                    if a + b < room and _is_searched(start, stop, empties):
                        yield _case(deducer, source, start, stop)


def _extents(cell: str, text: str, is_padded: bool) -> Iterator[tuple[range, range]]:
    """For each occurrence of the text, the offsets at which a substring may start and stop."""
    for start in occurrences(cell, text):
        first, last = start, (stop := start + len(text))
        while is_padded and first and cell[first - 1].isspace():
            first -= 1
        while is_padded and last < len(cell) and cell[last].isspace():
            last += 1
        if not is_padded or (first, last) != (start, stop):
            yield range(first, start + 1), range(stop, last + 1)


def tail_witness(deducer: TextDeducer, spec: Spec, ceiling: int) -> Iterator[Case]:
    """Yields the suffixes of a column that start at a pattern, right where the text does.

    In a substring of such a tail, the end is counted from the start and not from the cell's edge.
    """
    index, text = pivot(spec)
    constraint = spec.constraints[index]
    assert isinstance(constraint, Around)
    for column in sources(COLUMN, deducer, spec, ceiling):
        room = ceiling - SUBSTRING_COST - column.cost
        for firsts, _ in _extents(column.values[index], text, constraint.is_padded):
            for starts in position_classes(deducer, column, index, firsts, True, room):
                for _, start in starts.cheapest:
                    if not isinstance(start, int):
                        yield _case(deducer, column, start, END)


def _case(deducer: TextDeducer, source: Term, start: Position, stop: Position) -> Case:
    return source, deducer.fixed(position_expr(start)), deducer.fixed(position_expr(stop))


@cached(256)
def _initial(constraint: Constraint) -> str:
    """The folded first character of any accepted value, after its padding. Empty if unknown."""
    match constraint:
        case Preimage(image=image):
            return _initial(image)
        case Prefix(text) | OneOf((text,)):
            return fold(text[:1])[:1]
    return ""


def _may_start(source: Term, firsts: Sequence[int], initials: list[str]) -> bool:
    """A quick check of the first character on each example, before any end is looked for."""
    for initial, text, first in zip(initials, source.values, firsts, strict=False):
        character = text[first : first + 1]
        if initial and character and not character.isspace() and fold(character)[:1] != initial:
            return False
    return True


def _fits(source: Term, firsts: Sequence[int], lasts: Sequence[int], spec: Spec) -> bool:
    for constraint, text, first, last in zip(
        spec.constraints, source.values, firsts, lasts, strict=False
    ):
        if first > last or not constraint.accepts(text[first:last]):
            return False
    return True


def _empties(
    source: Term, firsts: Sequence[int], lasts: Sequence[int], outputs: Sequence[str]
) -> list[tuple[str, str]]:
    """The source and the output of each example on which a substring of some text is empty."""
    rows = zip(source.values, firsts, lasts, outputs, strict=False)
    return [(text, output) for text, first, last, output in rows if first == last and text]


def _is_searched(start: Position, stop: Position, empties: list[tuple[str, str]]) -> bool:
    """False for the pairs of positions that no user is likely to mean."""
    # Substrings that each serve one example, and are empty on the others, could memorise any
    # outputs.
    for text, output in empties:
        is_past_the_edge = any(isinstance(at, int) and abs(at) > len(text) for at in (start, stop))
        if is_past_the_edge or (output and stop != END):
            return False
    # An end that is counted from the left needs a start that is too.
    return not isinstance(stop, int) or stop < 0 or (isinstance(start, int) and start >= 0)
