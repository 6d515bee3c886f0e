"""Aligns the examples' outputs, to find the parts that they share and those that some lack.

This is progressive multiple alignment: each output's tokens are aligned with the columns so far by
Needleman and Wunsch's algorithm. The result is only a guess, which the search then has to fit.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby, product
from typing import NamedTuple

from synthmill.domains.text.operators.caches import cached
from synthmill.domains.text.operators.graphemes import fold
from synthmill.domains.text.shapes import shape
from synthmill.domains.text.solver.context import runs_of
from synthmill.search.program.expression import Row

Texts = tuple[str, ...]  # One part of each example's output. It is empty where an output lacks it.
Segment = tuple[Texts, ...]  # A run of aligned tokens that the same examples have.
_MOST_TOKENS = 60


class _Token(NamedTuple):
    text: str
    # Two tokens are as alike as they share features. Those that share none can't be aligned.
    features: frozenset[tuple[object, ...]]


_Column = dict[int, _Token]  # The aligned tokens, by their examples.


@cached(64)
def segmentations(rows: tuple[Row, ...], outputs: Texts) -> list[tuple[Segment, ...]]:
    """The ways to cut the outputs into the fewest segments.

    A token is a phrase that the row has, or else a word. An optional part takes the separator
    before it along, or else the one after it.
    """
    found = []
    for has_phrases, step in product((True, False), (1, -1)):
        tokens = [list(_tokens(*pair, has_phrases)) for pair in zip(rows, outputs, strict=True)]
        if max(map(len, tokens)) > _MOST_TOKENS:
            continue
        columns: list[_Column] = []
        for example in sorted(range(len(rows)), key=lambda example: -len(tokens[example])):
            columns = _aligned(columns, example, tokens[example][::step])
        runs = (run for _, run in groupby(columns[::step], key=set))
        found.append(tuple(tuple(_texts(column, len(rows)) for column in run) for run in runs))
    fewest = min(map(len, found), default=0)
    best: dict[tuple[Texts, ...], tuple[Segment, ...]] = {}
    for segments in (each for each in found if len(each) == fewest):
        best.setdefault(tuple(map(joined, segments)), segments)
    return list(best.values())


def joined(segment: Sequence[Texts]) -> Texts:
    return tuple(map("".join, zip(*segment, strict=True)))


def _texts(column: _Column, count: int) -> Texts:
    return tuple(column[example].text if example in column else "" for example in range(count))


def _tokens(row: Row, output: str, has_phrases: bool) -> Iterator[_Token]:
    """A word or phrase is known by its text, its shape, its column and the word before it there."""
    cells = [runs_of(fold(cell)) for cell in row]
    runs, start = runs_of(output), 0
    while start < len(runs):
        if not runs[start][0].isalnum():
            yield from (_Token(mark, frozenset([(mark,)])) for mark in runs[start])
            start += 1
            continue
        places = [(c, at) for c, cell in enumerate(cells) for at in range(len(cell))]
        size, stop = 1, len(runs) if has_phrases else start + 1
        for length in range(1, stop - start + 1, 2):
            wanted = list(map(fold, runs[start : start + length]))
            found = [(c, at) for c, at in places if cells[c][at : at + length] == wanted]
            if length > 1 and not found:
                break
            size, places = length, found
        text = "".join(runs[start : start + size])
        features: list[tuple[object, ...]] = [(), ("text", text), ("shape", shape(text))]
        for column, at in places:
            features += [("column", column), ("key", column, *cells[column][max(at - 2, 0) : at])]
        yield _Token(text, frozenset(features))
        start += size


def _aligned(columns: list[_Column], example: int, tokens: Sequence[_Token]) -> list[_Column]:
    """Adds an example's tokens to the columns. Of equal alignments it takes the earliest gaps."""

    def gain(column: _Column, token: _Token) -> int:
        return max(len(token.features & other.features) for other in column.values())

    gains = [[gain(column, token) for token in tokens] for column in columns]
    best = [[0] * (len(tokens) + 1) for _ in range(len(columns) + 1)]
    for i, j in product(range(len(columns)), range(len(tokens))):
        best[i + 1][j + 1] = max(best[i][j + 1], best[i + 1][j], best[i][j] + gains[i][j])
    merged: list[_Column] = []
    i, j = len(columns), len(tokens)
    while i or j:
        if (
            i
            and j
            and gains[i - 1][j - 1]
            and best[i][j] == best[i - 1][j - 1] + gains[i - 1][j - 1]
        ):
            i, j = i - 1, j - 1
            merged.append(columns[i] | {example: tokens[j]})
        elif i and best[i][j] == best[i - 1][j]:
            merged.append(columns[i := i - 1])
        else:
            merged.append({example: tokens[j := j - 1]})
    return merged[::-1]
