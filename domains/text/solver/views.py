"""The witness function for the rewrites: finds those that bring a column closer to the outputs.

A rewritten column, or *view*, is then a source like any column, so all other operators apply to it.
"""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from synthmill.domains.text.operators.caches import cached
from synthmill.domains.text.operators.graphemes import cuts, fold
from synthmill.domains.text.operators.patterns import (
    NON_DIGITS,
    PUNCTUATION,
    TOKEN,
    Token,
    matched,
    pattern_expr,
)
from synthmill.domains.text.operators.rewrites import (
    NORMAL_FORMS,
    normalize,
    replace,
    squeeze,
    unaccent,
    unescape,
    without_marks,
    zero_pad,
)
from synthmill.domains.text.shapes import layout
from synthmill.domains.text.solver.replacements import Step, find_replacements
from synthmill.search.core.space import Problem
from synthmill.search.program.expression import Const, Expr, Input, Row
from synthmill.search.program.operators import Operator

_MOST_VIEWS = 6  # This many are kept for each column.
LONGEST_CODE = 60  # No longer cell is stripped of its separators.
_WORD = TOKEN["alphanumeric"]
_SEPARATORS: list[tuple[Token, ...]] = [
    (NON_DIGITS,),
    (TOKEN["spaces"],),
    (PUNCTUATION,),
    (PUNCTUATION, TOKEN["spaces"]),
]
_RESPELLINGS: list[tuple[Operator, tuple[str, ...]]] = [
    (unaccent, ()),
    (without_marks, ()),
    *((normalize, (form,)) for form in NORMAL_FORMS),
]


class _View(NamedTuple):
    expr: Expr
    cells: tuple[str, ...]


def find_views(problem: Problem) -> list[Expr]:
    views: list[Expr] = []
    for index, cells in enumerate(zip(*problem.inputs, strict=True)):
        problem.budget.check()
        views += _views(index, cells, problem.outputs, problem.sample)
    return views


@cached(256)
def _views(
    index: int, cells: tuple[str, ...], outputs: tuple[str, ...], sample: tuple[Row, ...]
) -> list[Expr]:
    column = _View(Input(index), cells)
    respelt = [*_unescaped(column, outputs), *_respelt(column, outputs)]
    views = [column, *_padded(column, outputs), *respelt]
    for view in (*respelt[:1], column):
        views += _replaced(view, outputs, [row[index] for row in sample])
    if all(output == " ".join(output.split()) for output in outputs):
        views += [squeezed for view in views if (squeezed := _squeezed(view))]
    kept = [view.expr for view in views[1 : 1 + _MOST_VIEWS]]
    return list(dict.fromkeys([*kept, *islice(_stripped(column, outputs), 1)]))


def _stripped(column: _View, outputs: Sequence[str]) -> Iterator[Expr]:
    """The column without its separators, if cells of several layouts have to be regrouped.

    That is so if some word of an output is no word of its cell, and all such words are in the view.
    """
    if len(set(map(layout, column.cells))) == 1 or max(map(len, column.cells)) > LONGEST_CODE:
        return
    words = [set(matched(fold(output), _WORD)) for output in outputs]
    shared = set.intersection(*words)
    wanted = [own - shared for own in words]
    pairs = list(zip(map(fold, column.cells), wanted, strict=True))
    if all(own.issubset(matched(cell, _WORD)) for cell, own in pairs):
        return
    for tokens in _SEPARATORS:
        view = _with_steps(column, [(token, "") for token in tokens])
        cells = list(map(fold, view.cells))
        # A word may start or end with constants, so half of it is enough.
        has_all = all(
            word[: len(word) // 2 + 1] in cell or word[len(word) // 2 :] in cell
            for cell, own in zip(cells, wanted, strict=True)
            for word in own
        )
        if has_all and all(map(str.isalnum, cells)) and view.cells != column.cells:
            yield view.expr


def _padded(column: _View, outputs: Sequence[str]) -> Iterator[_View]:
    """The column with the leading zeros that some cells have lost, if the outputs cut it up."""
    codes = tuple(replace.function(output, NON_DIGITS, "") for output in outputs)
    width = len(codes[0])
    if len(set(map(len, column.cells))) > 1 and width <= LONGEST_CODE:
        cells = tuple(zero_pad.function(cell, width) for cell in column.cells)
        if cells == codes and not any(map(str.__contains__, outputs, cells)):
            yield _View(zero_pad.call(column.expr, Const(width)), cells)


def _unescaped(column: _View, outputs: Sequence[str]) -> Iterator[_View]:
    """The column with its HTML entities decoded, if it has some and the outputs have none."""
    cells = tuple(map(unescape.function, column.cells))
    if cells != column.cells and all(unescape.function(output) == output for output in outputs):
        yield _View(unescape.call(column.expr), cells)


def _respelt(column: _View, outputs: Sequence[str]) -> Iterator[_View]:
    """The views that turn a character which an output lacks into one that the output has."""
    lost: set[tuple[str, str]] = set()
    for cell, output in zip(column.cells, map(fold, outputs), strict=True):
        characters = set() if cell.isascii() else {cell[a:b] for a, b in pairwise(cuts(cell))}
        # Folding case already turns a sharp s into `ss`, so that letter needs a test of its own.
        lost |= {
            (c, output) for c in characters if c in "ßẞ" or not (c.isascii() or fold(c) in output)
        }
    for operator, args in _RESPELLINGS:
        if any(fold(operator.function(old, *args)) in output for old, output in lost):
            cells = tuple(operator.function(cell, *args) for cell in column.cells)
            if cells != column.cells:
                yield _View(operator.call(column.expr, *map(Const, args)), cells)


def _replaced(view: _View, outputs: Sequence[str], sample: Sequence[str]) -> Iterator[_View]:
    for steps in find_replacements(view.cells, outputs, sample):
        yield _with_steps(view, steps)


def _with_steps(view: _View, steps: Sequence[Step]) -> _View:
    expr, cells = view
    for old, new in steps:
        expr = replace.call(expr, pattern_expr(old), Const(new))
        cells = tuple(replace.function(cell, old, new) for cell in cells)
    return _View(expr, cells)


def _squeezed(view: _View) -> _View | None:
    cells = tuple(map(squeeze.function, view.cells))
    is_more_than_a_trim = cells != tuple(map(str.strip, view.cells))
    return _View(squeeze.call(view.expr), cells) if is_more_than_a_trim else None
