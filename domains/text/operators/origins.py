"""Traces a piece back to the characters of the input that it copies."""

from collections.abc import Iterator
from typing import NamedTuple

from synthmill.domains.text.operators.caches import cached
from synthmill.domains.text.operators.casing import CASES, trim
from synthmill.domains.text.operators.fields import match, split
from synthmill.domains.text.operators.patterns import spans
from synthmill.domains.text.operators.positions import locate
from synthmill.domains.text.operators.rewrites import REWRITES, SOURCE_FUNCTIONS
from synthmill.domains.text.operators.substring import substring
from synthmill.search.program.evaluate import evaluator
from synthmill.search.program.expression import Call, Const, Expr, Input, Row
from synthmill.search.program.language import Language

_COPIERS = {operator.name for operator in (split, match, substring, trim, *CASES)}
_VIEWS = {*REWRITES, *SOURCE_FUNCTIONS}


class Origin(NamedTuple):
    """A span of one input cell."""

    column: int
    start: int
    stop: int

    def overlaps(self, other: "Origin") -> bool:
        return self.column == other.column and self.start < other.stop and other.start < self.stop


def column_of(piece: Expr) -> Expr:
    """The expression that a piece is cut from: a column, a view of one, or else a non-copy."""
    while isinstance(piece, Call) and piece.operator in _COPIERS:
        piece = piece.args[0]
    return piece


def is_copy(piece: Expr) -> bool:
    """Whether a piece takes its text from the input, and is no constant, conversion or loop."""
    column = column_of(piece)
    return isinstance(column, Input) or (isinstance(column, Call) and column.operator in _VIEWS)


def is_cut(piece: Expr) -> bool:
    """Whether a copy uses `substring`, and not only whole fields."""
    if not isinstance(piece, Call) or piece.operator not in _COPIERS:
        return False
    return piece.operator == substring.name or is_cut(piece.args[0])


@cached(256)
def takes_a_part(piece: Expr) -> bool:
    """Whether a piece depends on positions in a cell. Reading the first date or number doesn't."""
    match piece:
        case Call(split.name | match.name | substring.name, _):
            return True
        case Call("read_date" | "read_number", args) if args[-1] != Const(1):
            return True
    return isinstance(piece, Call) and any(map(takes_a_part, piece.args))


def calls_in(expr: Expr) -> Iterator[Call]:
    """The calls in an expression, except those in the bodies of loops."""
    if isinstance(expr, Call):
        yield expr
        for arg in expr.args:
            yield from calls_in(arg)


@cached(256)
def origin(language: Language, piece: Expr, row: Row) -> Origin:
    """The span that a copy takes from a row, on which it must have an output.

    Offsets in a view are treated as offsets in the view's column.
    """
    if isinstance(piece, Input):
        return Origin(piece.index, 0, len(row[piece.index]))
    assert isinstance(piece, Call)
    text = evaluator(piece.args[0], language.operators)(row)
    column, start, _ = source = origin(language, piece.args[0], row)
    args = [evaluator(arg, language.operators)(row) for arg in piece.args[1:]]
    match piece.operator, args:
        case split.name, [delimiter, n]:
            offset = [0, *spans(text, delimiter)[1]][n - (n > 0)]
        case match.name, [token, n]:
            offset = spans(text, token)[0][n - (n > 0)]
        case substring.name, [position, _]:
            offset = locate(text, position) or 0
        case trim.name, _:
            offset = text.index(trim.function(text))
        case _:
            return source
    length = len(language.operators[piece.operator].function(text, *args))
    return Origin(column, start + offset, start + offset + length)
