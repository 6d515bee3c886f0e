"""The penalties for a piece that formats a date or a number."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise, starmap
from typing import Any

import regex

from synthmill.domains.text.operators.concat import constant_text
from synthmill.domains.text.operators.dates.arithmetic import shift_date
from synthmill.domains.text.operators.dates.forms import moments
from synthmill.domains.text.operators.dates.names import ENGLISH
from synthmill.domains.text.operators.dates.ranges import date_range
from synthmill.domains.text.operators.dates.writing import format_date
from synthmill.domains.text.operators.numbers.arithmetic import quotient, remainder
from synthmill.domains.text.operators.numbers.numerals import numerals
from synthmill.domains.text.operators.numbers.ranges import number_range
from synthmill.domains.text.operators.numbers.reading import numbers
from synthmill.domains.text.operators.numbers.writing import format_number
from synthmill.domains.text.ranking.weights import WEIGHTS, Penalty, PenaltyRule, Rows
from synthmill.search.program.evaluate import evaluator
from synthmill.search.program.expression import NO_OUTPUT, Call, Const, Expr, Row
from synthmill.search.program.language import Language

LEADING_ZERO = regex.compile(r"(?<![\d.,])0\d")
_YEAR = regex.compile(r"\b(?:19|20)\d\d\b")
_DIGITS = regex.compile(r"\d+")
_SHORT = 2
_OF_A_DATE = format_date.name, date_range.name


def conversion_penalties(
    language: Language, piece: Call, rows: Rows, values: tuple[str, ...]
) -> tuple[int, PenaltyRule]:
    """The piece's penalty on the examples, and a rule for its penalties on any other row."""
    if piece.operator not in (format_number.name, *_OF_A_DATE, number_range.name):
        return 0, lambda row, value: [("no output", 0)] * (value is NO_OUTPUT)
    prior = sum(WEIGHTS[name] for name in _priors(language, piece, rows, values))
    if piece.operator != format_number.name:
        # Without a four-digit year, the examples may not be dates at all.
        return prior, partial(_failures, all(_YEAR.search(" ".join(row)) for row in rows))
    number = evaluator(piece.args[0], language.operators)
    usual = {loss for pair in zip(rows, values, strict=True) for loss in _losses(number, *pair)}
    return prior, lambda row, value: set(_losses(number, row, value)) - usual


def _failures(are_dates: bool, row: Row, value: Any) -> Iterator[Penalty]:
    """A failure counts for less on a row that looks like a date but is invalid in some order."""
    if value is NO_OUTPUT:
        found = (moments(cell, order, ENGLISH) for cell in row for order in ("mdy", "dmy"))
        is_malformed = are_dates and any(None in some for some in found)
        yield "malformed" if is_malformed else "no output", 0


def _priors(language: Language, piece: Call, rows: Rows, values: tuple[str, ...]) -> Iterator[str]:
    """The names of the penalties that the examples alone show."""
    parts = _DIGITS.findall if piece.operator == number_range.name else lambda value: [value]
    pairs = [(row, part) for row, value in zip(rows, values, strict=True) for part in parts(value)]
    if all(starmap(_stands_alone_in, pairs)):
        yield "converts nothing"
    if _is_spelt_out(language, piece, rows, values):
        yield "a range that the row spells out"
    source = piece.args[0]
    assert isinstance(source, Call)
    is_computed = not source.operator.startswith("read")
    # Some arithmetic or some field of a date gives any short constant, so that may be chance.
    if len(set(values)) == 1 and len(values[0].lstrip("0")) <= _SHORT + is_computed:
        is_division = source.operator in (quotient.name, remainder.name)
        if not values[0].strip("0.,") or (len(values) > 1 and not is_division):
            yield "fits by chance"


def _is_spelt_out(language: Language, piece: Call, rows: Rows, values: tuple[str, ...]) -> bool:
    """Whether the piece's range starts or ends at the very value read, in rows with several.

    Such rows probably hold both ends of the range already.
    """
    if piece.operator == number_range.name:
        own = format_number.call(piece.args[0], piece.args[4])
        counts = [sum(len(numbers(cell, ".")) for cell in row) for row in rows]
    elif piece.operator == date_range.name:
        own = format_date.call(piece.args[0], piece.args[4], Const(ENGLISH))
        counts = [sum(len(moments(cell, "mdy", ENGLISH)) for cell in row) for row in rows]
    else:
        return False
    pairs = zip(values, map(str, language.term(own, rows).values), strict=True)
    return min(counts) > 1 and all(
        text.startswith(end) or text.endswith(end) for text, end in pairs
    )


def _stands_alone_in(row: Row, value: str) -> bool:
    parts = (cell.partition(value) for cell in row)
    return any(
        found and not (left[-1:] + right[:1]).strip().isalnum() for left, found, right in parts
    )


def _losses(number: Callable[[Row], Any], row: Row, value: Any) -> Iterator[Penalty]:
    """The penalties for what formatting a number loses on one row."""
    if value is NO_OUTPUT:
        is_malformed = any(
            found.value is None for cell in row for s in ".," for found in numbers(cell, s)
        )
        yield "malformed" if is_malformed else "no output", 0
        return
    is_rounded = number(row) not in [numeral.near.value for numeral in numerals(value)]
    if is_rounded or (not LEADING_ZERO.search(value) and any(map(LEADING_ZERO.match, row))):
        yield "loses digits", 0


def division_penalty(pieces: tuple[Expr, ...]) -> int:
    """Penalises a quotient with no matching remainder, or the reverse, and unpadded minutes.

    A fiscal year and its quarter are such a pair too, so their years must start in the same month.
    """
    starts: set[int] = set()
    wholes: set[int] = set()
    rests: set[int] = set()
    has_middle = False
    for piece in pieces:
        match piece:
            case Call(_, (Call(remainder.name, (Call(quotient.name, _), _)), *_)):
                has_middle = True
            case Call(_, (Call(quotient.name | remainder.name as name, (_, Const(divisor))), *_)):
                (wholes if name == quotient.name else rests).add(divisor)
            case Call(_, (Call(shift_date.name, (_, Const(count), Const("month"))), *_)):
                starts.add(count % 12)
    is_paired = wholes & rests or (wholes and has_middle)
    faults = 0 if is_paired else len(wholes) + len(rests) + has_middle
    faults += len(starts) > 1
    for before, piece in pairwise(pieces):
        match constant_text(before), piece:
            case ":" | ".", Call(_, (Call(remainder.name, _), Const("0" | "0.*"))):
                faults += 1
    return WEIGHTS["odd division"] * faults
