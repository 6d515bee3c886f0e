"""What the ranker adds to one piece, for how it behaves on the examples and on the probes."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import regex

from synthmill.domains.text.caches import cached
from synthmill.domains.text.casing import CASES
from synthmill.domains.text.concat import constant_text
from synthmill.domains.text.dates.writing import format_date
from synthmill.domains.text.expectation import WEIGHTS, Expectation, Oddity
from synthmill.domains.text.loops.joining import join
from synthmill.domains.text.numbers.arithmetic import quotient, remainder
from synthmill.domains.text.numbers.exact import tidy
from synthmill.domains.text.numbers.numerals import numerals
from synthmill.domains.text.numbers.writing import format_number
from synthmill.domains.text.origins import column_of, is_copy, is_cut
from synthmill.domains.text.shapes import layout
from synthmill.search.evaluate import evaluator
from synthmill.search.expression import NO_OUTPUT, Call, Input, Row, Term
from synthmill.search.language import Language
from synthmill.search.space import Problem

# One odd row already speaks against a piece. An oddity counts this much for being there at
# all, and on top of that by the share of rows that have it.
FIRST_ROW = 0.6

_CASE_NAMES = {case.name for case in CASES}
_LEADING_ZERO = regex.compile(r"(?<![\d.,])0\d")
_expectation = cached(64)(Expectation)

# How a piece's value on a row is odd.
Judge = Callable[[Row, Any], Iterable[Oddity]]


def piece_penalty(language: Language, problem: Problem, piece: Term) -> int:
    if constant_text(piece.expr) is not None:
        return 0
    shown, is_real = len(problem.inputs), any(problem.weights)
    prior, judge = judge_of(language, problem.inputs, problem.probes * is_real, piece)
    if is_cut(piece.expr) and any(
        o and not v for o, v in zip(problem.outputs, piece.values, strict=False)
    ):
        prior += WEIGHTS["vanishes on an example"]
    if not is_real:  # Invented rows show how brittle a copy is, and no more.
        is_brittle = NO_OUTPUT in piece.values and is_copy(piece.expr)
        return prior + WEIGHTS["fails on an invented row"] * is_brittle
    shares: dict[Oddity, float] = {}
    for row, value, weight in zip(
        problem.probes, piece.values[shown:], problem.weights, strict=True
    ):
        for oddity in judge(row, value):
            shares[oddity] = shares.get(oddity, FIRST_ROW) + weight
    return prior + round(sum([WEIGHTS[name] * share for (name, _), share in shares.items()]))


def judge_of(
    language: Language, rows: tuple[Row, ...], probes: tuple[Row, ...], piece: Term
) -> tuple[int, Judge]:
    """A penalty for what the examples show, and a judge of other rows. The piece is no constant."""
    expr, values = piece.expr, piece.values[: len(rows)]
    if is_copy(expr):
        changes_case = isinstance(expr, Call) and expr.operator in _CASE_NAMES
        if isinstance(column := column_of(expr), Input):
            expected = _expectation(rows, values, probes, changes_case)
            return expected.prior, expected.oddities
        view = evaluator(column, language.operators)
        rows, probes = (tuple((view(row),) for row in some) for some in (rows, probes))
        expected = _expectation(rows, values, probes, changes_case)
        new_marks = partial(_new_marks, _marks(values))
        return expected.prior, lambda r, v: [*expected.oddities((view(r),), v), *new_marks(v)]
    assert isinstance(expr, Call)
    if expr.operator == join.name:
        items = evaluator(expr.args[0], language.operators)
        prior = WEIGHTS["two items at most"] * (max(len(items(row)) for row in rows) <= 2)
        is_pair = {len(items(row)) for row in (*rows, *probes)} == {2} and bool(probes)
        return prior + WEIGHTS["always two items"] * is_pair, partial(
            _loop_oddities, items, rows, values
        )
    prior = sum(WEIGHTS[name] for name in _conversion_priors(expr, rows, values))
    if expr.operator == format_number.name:
        number = evaluator(expr.args[0], language.operators)
        usual = {odd for pair in zip(rows, values, strict=True) for odd in _losses(number, *pair)}
        return prior, lambda row, value: set(_losses(number, row, value)) - usual
    return prior, lambda row, value: [("can't be converted", 0)] * (value is NO_OUTPUT)


def _conversion_priors(
    piece: Call, rows: tuple[Row, ...], values: tuple[str, ...]
) -> Iterator[str]:
    if all(map(_stands_alone_in, rows, values)):
        yield "converts nothing"
    source = piece.args[0]
    assert isinstance(source, Call)
    is_computed = not source.operator.startswith("read")
    # Some sum or field comes to any short constant.
    if len(set(values)) == 1 and len(values[0].lstrip("0")) <= 2 + is_computed:
        is_division = source.operator in (quotient.name, remainder.name)
        is_zero = not values[0].strip("0.,")
        if is_zero or (len(values) > 1 and not is_division):
            yield "computes a constant"
        elif len(values[0]) == 1:
            yield "one digit of a date" if piece.operator == format_date.name else "short result"


def _stands_alone_in(row: Row, value: str) -> bool:
    for cell in row:
        start = cell.find(value)
        if (
            start >= 0
            and not (cell[:start][-1:] + cell[start + len(value) :][:1]).strip(" $€£").isalnum()
        ):
            return True
    return False


def _losses(number: Callable[[Row], Any], row: Row, value: Any) -> Iterator[Oddity]:
    if value is NO_OUTPUT:
        yield "can't be converted", 0
        return
    if all(tidy(numeral.near.value) != number(row) for numeral in numerals(value)):
        yield "loses digits", 0
    if not _LEADING_ZERO.search(value) and any(map(_LEADING_ZERO.match, row)):
        yield "loses leading zeros", 0


def _loop_oddities(
    items: Callable[[Row], Any],
    rows: tuple[Row, ...],
    values: tuple[str, ...],
    row: Row,
    value: Any,
) -> Iterator[Oddity]:
    if value is NO_OUTPUT:
        yield "no output", 0
    elif not value and all(values):
        yield "empty", 0
    else:
        yield from _new_marks(_marks(values), value)
        if not _keeps_all(row, value) and all(map(_keeps_all, rows, values)):
            yield "drops a word", 0
        if len(items(row)) not in (len(items(example)) for example in rows):
            yield "other number of items", 0


def _keeps_all(row: Row, value: str) -> bool:
    return sum(map(str.isalnum, value)) >= sum(map(str.isalnum, max(row, key=len)))


def _marks(values: Iterable[str]) -> set[str]:
    return set("Aa0").union(*map(layout, values))


def _new_marks(known: set[str], value: Any) -> list[Oddity]:
    """A rewrite or a loop is there to tidy, so what it leaves should look like the examples."""
    return [("leaves other marks", 0)] * (
        value is not NO_OUTPUT and not known >= set(layout(value))
    )
