"""Operators that change a text's case, or trim the white space at its ends."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator

import regex

from synthmill.domains.text.operators.caches import cached
from synthmill.domains.text.operators.graphemes import (
    common_start,
    cuts,
    fold,
    folded_offsets,
    is_plain,
)
from synthmill.domains.text.solver.context import TextDeducer
from synthmill.domains.text.solver.specs import CUT, PART, Padded, pivot, required_texts
from synthmill.search.deduction.deducer import Case
from synthmill.search.deduction.spec import Constraint, OneOf, Prefix, Preimage, Spec
from synthmill.search.program.expression import Row
from synthmill.search.program.operators import Operator, operator

CASE_COST = 6
TRIM_COST = 2
_LONGEST_SCANNED = 2000  # A longer cell is assumed to have any text in another case.

# An apostrophe stays inside the word in "they're" and "John's", but not in "O'Neil".
WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*(?:['’]\p{L}{1,2}(?![\p{L}\p{M}]))?")
_PADDING = regex.compile(r"\s*[^\s\p{L}\p{N}]\s+|\s+[^\s\p{L}\p{N}]?")
_SENTENCE_START = regex.compile(r"(^[^\p{L}\p{N}]*|[.!?]\s+)(\p{L})")
MINOR_WORDS = frozenset(
    "a an and as at but by for from in into nor of on or over the to vs with".split()  # noqa: SIM905
)


@operator(CASE_COST)
def lower(text: str) -> str:
    return text.lower()


@operator(CASE_COST + 1)
def upper(text: str) -> str:
    return text.upper()


@operator(CASE_COST)
def title(text: str) -> str:
    return WORD.sub(lambda word: word[0].capitalize(), text)


@operator(CASE_COST + 10)
def sentence(text: str) -> str:
    return _SENTENCE_START.sub(lambda start: start[1] + start[2].title(), text.lower())


@operator(CASE_COST + 12)
def headline(text: str) -> str:
    def cased(word: regex.Match[str]) -> str:
        gap = word.start()
        while gap and text[gap - 1].isspace():
            gap -= 1
        is_inside = text[gap - 1 : gap] not in ":.!?" and word.end() < last
        is_minor = word[0].lower() in MINOR_WORDS and is_inside
        return word[0].lower() if is_minor else word[0].capitalize()

    last = max((word.end() for word in WORD.finditer(text)), default=0)
    return WORD.sub(cased, text)


CASES = lower, title, upper, sentence, headline


def case_witness(case: Operator, deducer: TextDeducer, spec: Spec, ceiling: int) -> Iterator[Case]:
    """Finds the spellings in the pivot example's row that `case` turns into the required text."""
    index, text = pivot(spec)
    cells = deducer.context.rows[index]
    spellings = (s for cell in cells for s in _spellings(cell, fold(text)))
    # On the other examples the argument may have any case, so all the case operators share one
    # subspec. A call that changes nothing on the pivot is only tried if a later example may need
    # it.
    constraints = [_caseless(constraint) for constraint in spec.constraints]
    others = list(zip(deducer.context.rows, required_texts(spec), strict=True))[index + 1 :]
    matters_later = any(_has_in_other_case(row, expected) for row, (expected, _) in others)
    for spelling in dict.fromkeys(spellings):
        deducer.problem.budget.check()
        if case.function(spelling) == text and (spelling != text or matters_later):
            constraints[index] = OneOf((spelling,))
            yield (Spec(PART, tuple(constraints)),)


@cached(256)
def _has_in_other_case(row: Row, text: str) -> bool:
    """Whether the row contains some prefix of the text with different capitalisation."""
    initial = fold(text[:1])
    for cell in row:
        if (
            len(fold(cell)) != len(cell)
            or len(fold(text)) != len(text)
            or len(cell) > _LONGEST_SCANNED
        ):
            return True
        for start in (at for at, c in enumerate(fold(cell)) if c == initial):
            same = len(common_start([cell[start : start + len(text)], text]))
            if fold(cell[start + same : start + same + 1]) == fold(text[same : same + 1]) != "":
                return True
    return False


def _caseless(constraint: Constraint) -> Constraint:
    """Relaxes a constraint so that it accepts its texts in any case."""
    if isinstance(constraint, Prefix):
        return Preimage(fold, Prefix(fold(constraint.whole)))
    assert isinstance(constraint, OneOf)
    return Preimage(fold, OneOf(tuple(map(fold, constraint.options))))


def _spellings(cell: str, folded: str) -> Iterator[str]:
    """The substrings of a cell that equal the given text once their case is folded."""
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


def trim_witness(
    source_type: str, deducer: TextDeducer, spec: Spec, ceiling: int
) -> Iterator[Case]:
    """Asks for the required text with white space around it, or without if another row has some."""
    index, text = pivot(spec)
    if trim.function(text) != text:
        return
    if source_type == CUT and deducer.context.has_long_rows and not _spacing_varies(deducer.rows):
        return
    constraints: list[Constraint] = [
        Preimage(trim.function, constraint) for constraint in spec.constraints
    ]
    # If the pivot example has no padding, trimming can only matter on another row.
    matters = len(deducer.rows) > 1 and (
        deducer.context.cut_points is None or _spacing_varies(deducer.rows)
    )
    for constraint in [Padded(text)] + [spec.constraints[index]] * matters:
        constraints[index] = constraint
        yield (Spec(source_type, tuple(constraints)),)


@cached(16)
def _spacing_varies(rows: tuple[Row, ...]) -> bool:
    """Whether another row has white space at an end or beside punctuation, unlike the first."""
    first, *others = ("\0" + "\0".join(row) + "\0" for row in rows)
    gaps = {gap for row in others for gap in _PADDING.findall(row) if gap not in first}
    return any(gap.strip() in first for gap in gaps)
