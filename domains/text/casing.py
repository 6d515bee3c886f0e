"""Operators that tidy a part: lower, upper and title case, and trimming."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator

import regex

from synthmill.domains.text.clues import Clues
from synthmill.domains.text.goals import PART, Padded, pivot
from synthmill.domains.text.graphemes import cuts, fold, folded_offsets, is_plain
from synthmill.search.deducer import Deducer
from synthmill.search.goal import Goal, OneOf, Prefix, Preimage, Want
from synthmill.search.operators import Operator, operator
from synthmill.search.rule import Case

CASE_COST = 6
TRIM_COST = 2

# An apostrophe stays inside the word in "they're" and "John's", but not in "O'Neil".
_WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*(?:['’]\p{L}{1,2}(?![\p{L}\p{M}]))?")


@operator(CASE_COST)
def lower(text: str) -> str:
    return text.lower()


@operator(CASE_COST + 1)
def upper(text: str) -> str:
    return text.upper()


@operator(CASE_COST)
def title(text: str) -> str:
    return _WORD.sub(lambda word: word[0].capitalize(), text)


CASES = lower, title, upper


def case_inverse(
    case: Operator, deducer: Deducer[Clues], goal: Goal, ceiling: int
) -> Iterator[Case]:
    index, text = pivot(goal)
    spellings = (s for cell in deducer.rows[index] for s in _spellings(cell, fold(text)))
    # The other examples ask for their text in any case, so that all three operators share a goal.
    wants = [_caseless(want) for want in goal.wants]
    for spelling in dict.fromkeys(spellings):
        deducer.problem.budget.check()
        if case.function(spelling) == text and (spelling != text or len(wants) > 1):
            wants[index] = OneOf((spelling,))
            yield (Goal(PART, tuple(wants)),)


def _caseless(want: Want) -> Want:
    if isinstance(want, Prefix):
        return Preimage(fold, Prefix(fold(want.whole)))
    assert isinstance(want, OneOf)
    return Preimage(fold, OneOf(tuple(map(fold, want.options))))


def _spellings(cell: str, folded: str) -> Iterator[str]:
    """The stretches of a cell that fold to the given text."""
    folded_cell = fold(cell)
    offsets = folded_offsets(cell, folded_cell)
    at = folded_cell.find(folded)
    while at >= 0:
        start, stop = bisect_left(offsets, at), bisect_left(offsets, at + len(folded))
        if offsets[start] == at and offsets[stop] == at + len(folded):
            yield cell[start:stop]
        at = folded_cell.find(folded, at + 1)


@operator(TRIM_COST)
def trim(text: str) -> str:
    if is_plain(text):
        return text.strip()
    offsets = cuts(text)
    start = offsets[bisect_right(offsets, len(text) - len(text.lstrip())) - 1]
    return text[start : offsets[bisect_left(offsets, len(text.rstrip()))]]


def trim_inverse(
    source_type: str, deducer: Deducer[Clues], goal: Goal, ceiling: int
) -> Iterator[Case]:
    index, text = pivot(goal)
    if trim.function(text) != text:
        return
    wants: list[Want] = [Preimage(trim.function, want) for want in goal.wants]
    # With no padding on this row, trimming can only matter on another.
    for want in [Padded(text)] + [goal.wants[index]] * (len(deducer.rows) > 1):
        wants[index] = want
        yield (Goal(source_type, tuple(wants)),)
