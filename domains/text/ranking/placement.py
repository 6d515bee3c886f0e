"""Where a piece's text occurs in its row, and what lies on either side of it."""

from typing import NamedTuple

import regex

from synthmill.domains.text.operators.caches import cached
from synthmill.domains.text.shapes import layout
from synthmill.search.program.expression import Row

_REACH = 24  # How many characters are read on each side.
_MOST_PLACEMENTS = 6
# Scripts without case may have no spaces, so the next letter of one counts as punctuation.
_NEIGHBOURS = regex.compile(r"(\p{Lo}|[^\p{L}\p{N}]*)(\p{L}*)")


class Edge(NamedTuple):
    """What lies beyond one end of a piece."""

    touches: bool  # A letter or a digit is right next to the piece.
    in_word: bool  # The cut runs between two letters or between two digits.
    in_compound: bool  # Only a hyphen or an apostrophe separates it from the next word.
    marks: str  # The punctuation between the piece and the next word, nearest first.
    at_end: bool  # There is no next word.
    key: str  # The next word with what separates it from the piece, as in `user=`.


class Placement(NamedTuple):
    column: int
    left: Edge
    right: Edge


def placements(row: Row, value: str, any_case: bool) -> list[Placement]:
    """The first few occurrences of the value in the row."""
    found: list[Placement] = []
    value = value.strip() or value
    for column, cell in enumerate(row if value else ()):
        folded = cell.casefold()
        cell = cell if len(folded) == len(cell) else folded
        text, sought = (folded, value.casefold()) if any_case or cell is folded else (cell, value)
        start = text.find(sought)
        while start >= 0 and len(found) < _MOST_PLACEMENTS:
            stop = start + len(sought)
            before, after = folded[max(start - _REACH, 0) : start], folded[stop : stop + _REACH]
            left = _edge(before, -1, cell[max(start - 1, 0) : start + 1])
            right = _edge(after, 1, cell[stop - 1 : stop + 1])
            found.append(Placement(column, left, right))
            start = text.find(sought, start + 1)
    return found


@cached(1024)
def _edge(beyond: str, direction: int, across: str) -> Edge:
    neighbours = _NEIGHBOURS.match(beyond[::direction])
    assert neighbours
    gap, word = neighbours.groups()
    return Edge(
        touches=bool(beyond) and not gap,
        in_word=not gap and layout(across) in ("aa", "AA", "Aa", "00"),
        in_compound=gap in ("-", "'", "’") and bool(word),
        marks=gap.strip(" \xa0"),
        at_end=len(gap) == len(beyond),
        key=(gap + word)[::direction] if gap and word else "",
    )
