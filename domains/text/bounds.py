"""The prices of an output's pieces, and a lower bound on what the rest of an output costs."""

from collections.abc import Collection, Sequence

import regex

from synthmill.domains.text.graphemes import fold, folded_offsets
from synthmill.domains.text.shapes import is_symbol
from synthmill.search.budget import Budget
from synthmill.search.space import INFINITY

JOIN_COST = 20
COLUMN_COST = 6  # Also the least that any copy from the input costs.

# A constant word costs more than an initial copied from the input. Each further letter costs
# less than one, so a letter that a constant shares with the input by chance is left in it.
CONSTANT_COST = 4
_WORD_COST = 75
_LETTER_COST = 20
_SEPARATOR_COST = 1

# The least that it adds to a copy to start, or to end, where no token does.
_CUT_IN_WORD_COST = 11
_UNBROKEN = regex.compile(r"(?s)\p{Ll}+|\p{Nd}+|\p{Lu}+(?!\p{Ll})|.")
_LONG = 4000  # Past this, finding the best end for every start would take too long.


def character_costs(text: str) -> list[int]:
    """What each character adds to a constant that starts where the text does."""
    costs = []
    before = " "
    for character in text:
        if not character.isalnum():
            costs.append(_WORD_COST if is_symbol(character) else _SEPARATOR_COST)
        elif _continues_word(before, character):
            costs.append(_LETTER_COST)
        else:
            costs.append(_WORD_COST + _LETTER_COST)
        before = character
    return costs


def _continues_word(before: str, character: str) -> bool:
    """`15T` and `getName` are two words each."""
    if not character.isalpha():
        return before.isalnum() and not before.isalpha()
    return before.isalpha() and not (before.islower() and character.isupper())


class OutputBounds:
    """Prices one example's output in a looser language, where a copy pays only for cutting words.

    The lists are indexed by an offset in the output. `rest` counts a join for every piece.
    """

    def __init__(
        self,
        output: str,
        row: Sequence[str],
        folded_row: Sequence[str],
        shared: Collection[str],
        budget: Budget,
    ) -> None:
        """`shared` has the characters that are in every output: only they can be constant."""
        self.length = length = len(output)
        self._folded = fold(output)
        self._copy_end = _copy_ends(output, self._folded, folded_row, budget)
        self._heads: set[str] | None = None
        self._tails: set[str] | None = None
        # Folding never shortens a text, and the edges are of use only where it moves no offset.
        if len(self._folded) == length and sum(map(len, folded_row)) == sum(map(len, row)):
            self._heads, self._tails = _word_edges(row, folded_row)
        self.rest = rest = [0] * (length + 1)
        # The cost from each offset on, with that of ending a copy of two or more characters there.
        after_copy = [0] * (length + 1)
        costs = character_costs(output)
        going_on = INFINITY  # The cost from the next offset, if a constant runs on into it.
        for offset in reversed(range(length)):
            budget.check()
            best = INFINITY
            if output[offset] in shared:
                going_on = costs[offset] + min(going_on, rest[offset + 1])
                best = CONSTANT_COST + going_on + _WORD_COST * (costs[offset] == _LETTER_COST)
            else:
                going_on = INFINITY
            end = self._copy_end[offset]
            if end > offset:
                best = min(best, self.copy_cost(offset, 1) + rest[offset + 1])
            if end > offset + 1:
                after_copy[offset + 2] = rest[offset + 2] + self._cut_cost(self._tails, offset, 2)
                least = min(after_copy[offset + 2 : end + 1]) if end - offset < _LONG else 0
                best = min(best, COLUMN_COST + self._cut_cost(self._heads, offset, 2) + least)
            elif offset + 2 <= length:
                after_copy[offset + 2] = INFINITY
            rest[offset] = min(JOIN_COST + best, INFINITY)

    def longest_copy(self, offset: int) -> int:
        return self._copy_end[offset] - offset

    def copy_cost(self, offset: int, length: int) -> int:
        """A bound on the cost of copying this stretch of the output from the row."""
        if length > self._copy_end[offset] - offset:
            return INFINITY
        size = min(length, 2)
        start = self._cut_cost(self._heads, offset, size)
        return COLUMN_COST + start + self._cut_cost(self._tails, offset + length - size, size)

    def _cut_cost(self, edges: set[str] | None, offset: int, size: int) -> int:
        is_edge = edges is None or self._folded[offset : offset + size] in edges
        return 0 if is_edge else _CUT_IN_WORD_COST


def _word_edges(row: Sequence[str], folded_row: Sequence[str]) -> tuple[set[str], set[str]]:
    """The one or two characters after, and before, each place where a token can start or end."""
    heads: set[str] = set()
    tails: set[str] = set()
    for cell, folded in zip(row, folded_row, strict=True):
        for start, end in map(regex.Match.span, _UNBROKEN.finditer(cell)):
            heads.update((folded[start], folded[start : start + 2]))
            tails.update((folded[end - 1], folded[max(end - 2, 0) : end]))
    return heads, tails


def _copy_ends(output: str, folded: str, folded_row: Sequence[str], budget: Budget) -> list[int]:
    """For each offset, the end of the longest text from there that the row has, in any case."""
    if any(folded in cell for cell in folded_row):
        return [len(output)] * len(output)
    at = folded_offsets(output, folded)
    row = "\0".join(folded_row)  # A match across two cells only loosens the bound.
    ends = []
    end = 0
    for start in range(len(output)):
        budget.check()
        end, step = max(end, start), 1
        while step:  # Gallop, so that a long copy takes few searches.
            if end + step <= len(output) and folded[at[start] : at[end + step]] in row:
                end, step = end + step, step * 2
            else:
                step //= 2
        ends.append(end)
    return ends
