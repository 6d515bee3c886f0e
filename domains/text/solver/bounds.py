"""Lower bounds on the cost of each suffix of an output, which are the heuristic for A*."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import regex

from synthmill.domains.text.operators.costs import (
    COLUMN_COST,
    CONSTANT_COST,
    JOIN_COST,
    LETTER_COST,
    WORD_COST,
    character_costs,
)
from synthmill.domains.text.operators.graphemes import fold, folded_offsets, occurrences
from synthmill.search.core.budget import Budget
from synthmill.search.core.space import INFINITY

# The least extra cost for a copy to start, or to end, where no token does.
_CUT_IN_WORD_COST = 11
_UNBROKEN = regex.compile(r"(?s)\p{Ll}+|\p{Nd}+|\p{Lu}+(?!\p{Ll})|.")
_RUN = regex.compile(r"\p{L}+|\p{Nd}+")
_INSIDE_WORD = regex.compile(r"\p{L}(?=\p{Ll})")
_WORD = regex.compile(r"\p{Lu}?\p{Ll}{2,}|\p{Lu}{4,}(?!\p{Ll})")
_LONG = 4000  # For a longer copy, finding the best end for every start would take too long.
_NONE: dict[int, int] = {}


class Shared(NamedTuple):
    """What all the examples have in common."""

    characters: Collection[str]  # These are in every output. No others can be in a constant.
    # These are in every output. Where a row lacks one, it must be a constant.
    words: Collection[str]
    # True if each output's words are in its row or in all the outputs. No piece then cuts one of a
    # row's words in two.
    keeps_words: bool

    @classmethod
    def by(cls, outputs: Sequence[str], folded_rows: Sequence[Sequence[str]]) -> "Shared":
        words = _in_all(map(_WORD.findall, outputs)) if len(outputs) > 1 else set()
        runs = [set(_RUN.findall(fold(output))) for output in outputs]
        own = (some - _in_all(runs) for some in runs)
        keeps_words = all(some <= _runs(row) for some, row in zip(own, folded_rows, strict=True))
        return cls(_in_all(outputs), words, keeps_words)


def _in_all(collections: Iterable[Iterable[str]]) -> set[str]:
    return set.intersection(*map(set, collections))


def _runs(cells: Sequence[str]) -> set[str]:
    return set(_RUN.findall("\0".join(cells)))


class OutputBounds:
    """Bounds on cost for one example's output, by dynamic programming in a relaxed language.

    There a copy pays only for reading a column and for cutting a word. The lists are indexed by an
    offset in the output. `rest` bounds the cost of the suffix from there, with a join for every
    piece.
    """

    def __init__(
        self,
        output: str,
        row: Sequence[str],
        folded_row: Sequence[str],
        shared: Shared,
        made: Mapping[str, int],
        by_pieces: Mapping[str, int],
        budget: Budget,
    ) -> None:
        """`made` maps the substrings that a piece may give without copying to cost bounds.

        `by_pieces` is the same without the loops that may make the whole middle of each output.
        """
        self.length = length = len(output)
        self._folded = fold(output)
        self._copy_end = _copy_ends(output, self._folded, folded_row, budget)
        for word in _WORD.finditer(output) if shared.words else ():
            if word[0] in shared.words and not any(fold(word[0]) in cell for cell in folded_row):
                self._forbid_copies(*word.span())
        self._heads: set[str] | None = None
        self._tails: set[str] | None = None
        # The edges of words can only be used if folding case moves no offset. It never shortens a
        # text, so comparing lengths shows that.
        if len(self._folded) == length and sum(map(len, folded_row)) == sum(map(len, row)):
            self._heads, self._tails = _word_edges(row, folded_row)
        self._inside_words = {found.end() for found in _INSIDE_WORD.finditer(output)}
        self._uncut: set[int] = set()
        whole = _runs(folded_row) if shared.keeps_words else ()
        for run in _RUN.finditer(output):
            if fold(run[0]) in whole:
                self._uncut.update(range(run.start() + 1, run.end()))
        self._output, self._shared, self._budget = output, shared.characters, budget
        self._by_pieces, self._made = by_pieces, _by_start(output, made, budget)
        self.rest = self._rest(self._made)

    @cached_property
    def rest_by_pieces(self) -> list[int]:
        """Like `rest`, without the loop for the middle, whose low cost hides that of all else."""
        return self._rest(_by_start(self._output, self._by_pieces, self._budget))

    def _forbid_copies(self, start: int, stop: int) -> None:
        self._copy_end[start:stop] = range(start, stop)
        while (start := start - 1) >= 0 and self._copy_end[start] > self._copy_end[start + 1]:
            self._copy_end[start] = self._copy_end[start + 1]

    def _rest(self, made: Mapping[int, Mapping[int, int]]) -> list[int]:
        """It works from the end of the output backwards."""
        output, shared, budget = self._output, self._shared, self._budget
        rest, costs = [0] * (self.length + 1), character_costs(output)
        # Each list has, by offset, the cost of ending a copy of two or more characters there, plus
        # the rest. They are for a copy that starts where a word of the input does, where only a
        # word of the output does, and where neither does.
        after_head, after_start, after_cut = ([INFINITY] * (self.length + 1) for _ in range(3))
        going_on = INFINITY  # The cost from the next offset on, if a constant continues there.
        for offset in reversed(range(self.length)):
            budget.check()
            best = INFINITY
            if output[offset] in shared:
                going_on = costs[offset] + min(going_on, rest[offset + 1])
                best = CONSTANT_COST + going_on + WORD_COST * (costs[offset] == LETTER_COST)
            else:
                going_on = INFINITY
            end = self._copy_end[offset]
            if end > offset:
                best = min(best, self.copy_cost(offset, 1) + rest[offset + 1])
            if end >= (stop := offset + 2):
                cut = self._cut_cost(self._tails, offset, 2)
                after_head[stop] = rest[stop] + cut
                after_start[stop] = (
                    INFINITY if cut and stop in self._inside_words else rest[stop] + cut
                )
                after_cut[stop] = INFINITY if cut else rest[stop]
                cut = self._cut_cost(self._heads, offset, 2)
                after = after_cut if offset in self._inside_words else after_start
                least = (
                    min((after if cut else after_head)[stop : end + 1])
                    if end - offset < _LONG
                    else 0
                )
                best = min(best, COLUMN_COST + cut + least)
            for size, cost in made.get(offset, _NONE).items():
                best = min(best, cost + rest[offset + size])
            rest[offset] = INFINITY if offset in self._uncut else min(JOIN_COST + best, INFINITY)
        return rest

    def longest_piece(self, offset: int) -> int:
        """The greatest length of a piece that starts at the offset and is no constant."""
        return max([self._copy_end[offset] - offset, *self._made.get(offset, _NONE)])

    def piece_cost(self, offset: int, length: int) -> int:
        """A bound on the cost of any piece for this substring, other than a constant."""
        made = self._made.get(offset, _NONE).get(length, INFINITY)
        return min(made, self.copy_cost(offset, length))

    def copy_cost(self, offset: int, length: int) -> int:
        """A bound on the cost of copying this substring of the output from the row."""
        if length > self._copy_end[offset] - offset:
            return INFINITY
        size = min(length, 2)
        start = self._cut_cost(self._heads, offset, size)
        stop = self._cut_cost(self._tails, offset + length - size, size)
        # Such copies are ruled out, since letters from inside the input's words could spell
        # anything.
        if start and stop and not self._inside_words.isdisjoint((offset, offset + length)):
            return INFINITY
        return COLUMN_COST + start + stop

    def _cut_cost(self, edges: set[str] | None, offset: int, size: int) -> int:
        is_edge = edges is None or self._folded[offset : offset + size] in edges
        return 0 if is_edge else _CUT_IN_WORD_COST


def _by_start(output: str, made: Mapping[str, int], budget: Budget) -> dict[int, dict[int, int]]:
    """The cost of each occurrence of the substrings, by its offset and then by its length."""
    found: dict[int, dict[int, int]] = {}
    for text, cost in made.items():
        for start in occurrences(output, text):
            budget.check()
            found.setdefault(start, {})[len(text)] = cost
    return found


def _word_edges(row: Sequence[str], folded_row: Sequence[str]) -> tuple[set[str], set[str]]:
    """The one or two characters after each possible start of a token, and before each end."""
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
        while step:  # A galloping search, so that a long copy takes few steps.
            if end + step <= len(output) and folded[at[start] : at[end + step]] in row:
                end, step = end + step, step * 2
            else:
                step //= 2
        ends.append(end)
    return ends
