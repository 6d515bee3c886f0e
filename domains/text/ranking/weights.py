"""The weight of each of the written ranker's penalties, in the units of cost."""

from collections.abc import Callable, Iterable
from typing import Any

from synthmill.search.program.expression import Row

WEIGHTS = {
    # For a piece, on the examples.
    "fits by chance": 50,
    "ragged edge": 25,  # A copy takes a separator along, or stops inside a fraction or a phrase.
    "converts nothing": 20,
    "a range that the row spells out": 120,
    # For a piece's value on another row.
    "no output": 40,
    "cuts another form of date": 36,
    "other kind": 16,  # It has letters in place of digits, or another length than was counted.
    "cuts an item": 16,  # A loop splits an item of the list, or leaves out a part of one.
    "malformed": 12,
    "untidy": 10,  # It keeps spaces at its ends, or marks that a rewrite or a loop should remove.
    "fails on an invented row": 8,
    "loses digits": 5,
    "other shape": 2,
    # For either edge of a copy on another row.
    "misses its key": 30,
    "splits a word": 12,
    "lacks its punctuation": 10,
    "other punctuation": 4,
    # For a conditional or a lookup.
    "misrouted": 80,  # In full if a row is just like another branch's examples and unlike its own.
    "unlike every output": 30,
    "a branch for one example": 20,
    "no branch": 10,
    # For the pieces together.
    "odd division": 30,
    "copies twice": 24,
}

# A single row is already evidence against a piece. So a penalty's weight is multiplied by this plus
# the share of the rows that incur it.
FIRST_ROW = 0.6

Rows = tuple[Row, ...]
Penalty = tuple[str, int]  # A name from WEIGHTS, and an edge: -1 for left, 1 for right, or 0.
PenaltyRule = Callable[[Row, Any], Iterable[Penalty]]  # It takes a row, and a piece's value on it.


def weigh(penalties: Iterable[Penalty]) -> int:
    return sum([WEIGHTS[name] for name, _ in penalties])
