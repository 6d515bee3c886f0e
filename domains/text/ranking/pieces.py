"""The penalty for one piece, from how it behaves on the examples and on the probes."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import regex

from synthmill.domains.text.operators.caches import cached
from synthmill.domains.text.operators.casing import CASES
from synthmill.domains.text.operators.concat import concat, constant_text
from synthmill.domains.text.operators.dates.forms import moments
from synthmill.domains.text.operators.dates.names import ENGLISH
from synthmill.domains.text.operators.loops.bodies import as_program
from synthmill.domains.text.operators.loops.in_place import rewrite
from synthmill.domains.text.operators.loops.joining import join
from synthmill.domains.text.operators.origins import column_of, is_copy, is_cut, takes_a_part
from synthmill.domains.text.ranking.conversions import conversion_penalties
from synthmill.domains.text.ranking.expectation import Expectation
from synthmill.domains.text.ranking.loops import LoopExpectation
from synthmill.domains.text.ranking.weights import FIRST_ROW, WEIGHTS, Penalty, PenaltyRule, Rows
from synthmill.domains.text.shapes import outline
from synthmill.search.core.space import Problem
from synthmill.search.program.evaluate import Evaluator, evaluator
from synthmill.search.program.expression import NO_OUTPUT, Call, Expr, Input, Lambda, Row, Term
from synthmill.search.program.language import Language

_CASE_NAMES = {case.name for case in CASES}
_GAP = regex.compile(r"[^\p{L}\p{N}\p{M}]+")
_ITEMS_SCORED = 4
_LONGEST_DATE = 20
_expectation = cached(64)(Expectation)


def piece_penalty(language: Language, problem: Problem, piece: Term) -> int:
    """Each kind of penalty on the probes counts once, and more the more rows have it."""
    known = _known(language, problem.inputs, problem.outputs, problem.probes, problem.weights)
    if (penalty := known.get(piece.expr)) is None:
        is_constant = constant_text(piece.expr) is not None
        penalty = known[piece.expr] = 0 if is_constant else _penalty(language, problem, piece)
    return penalty


@cached(64)
def _known(*_: Hashable) -> dict[Expr, int]:
    """The penalties for one problem. Its programs have most of their pieces in common."""
    return {}


def _penalty(language: Language, problem: Problem, piece: Term) -> int:
    shown, is_real = len(problem.inputs), any(problem.weights)
    values, others = piece.values[:shown], piece.values[shown:]
    prior, rule = _penalties(language, problem, piece.expr, values)
    vanishes = any(output and not v for output, v in zip(problem.outputs, values, strict=True))
    prior += WEIGHTS["fits by chance"] * (vanishes and is_cut(piece.expr))
    if not is_real:  # Invented rows only show how brittle a copy or a loop is.
        is_loop = isinstance(piece.expr, Call) and piece.expr.operator == join.name
        is_brittle = "" in others if is_loop else NO_OUTPUT in others and is_copy(piece.expr)
        return prior + WEIGHTS["fails on an invented row"] * is_brittle
    shares: dict[Penalty, float] = {}
    for row, value, weight in zip(problem.probes, others, problem.weights, strict=True):
        for penalty in dict.fromkeys(rule(row, value)):
            shares[penalty] = shares.get(penalty, FIRST_ROW) + weight
    return prior + round(sum([WEIGHTS[name] * share for (name, _), share in shares.items()]))


def _penalties(
    language: Language, problem: Problem, piece: Expr, values: tuple[str, ...]
) -> tuple[int, PenaltyRule]:
    """The piece's penalty on the examples, and a rule for its penalties on any other row."""
    rows, probes = problem.inputs, problem.probes if any(problem.weights) else ()
    if is_copy(piece):
        return _copy_penalties(language, piece, rows, values, probes)
    assert isinstance(piece, Call)
    if piece.operator == rewrite.name:
        return 0, lambda row, value: [("no output", 0)] * (value is NO_OUTPUT)
    if piece.operator != join.name:
        return conversion_penalties(language, piece, rows, values)
    expected = LoopExpectation(language, piece, rows, values)
    items = tuple((item,) for row in rows for item in expected.items(row))[:_ITEMS_SCORED]
    return _body_penalty(language, problem, piece, items), expected.penalties


def _copy_penalties(
    language: Language, piece: Expr, rows: Rows, values: tuple[str, ...], probes: Rows
) -> tuple[int, PenaltyRule]:
    changes_case = isinstance(piece, Call) and piece.operator in _CASE_NAMES
    if not isinstance(column := column_of(piece), Input):
        view = evaluator(column, language.operators)
        return _view_penalties(view, rows, values, probes, changes_case)
    expected = _expectation(rows, values, probes, changes_case)
    if not takes_a_part(piece) or not (forms := _date_forms(rows, column.index)):
        return expected.prior, expected.penalties

    def rule(row: Row, value: Any) -> list[Penalty]:
        is_other_form = not forms >= _date_forms((row,), column.index)
        return expected.penalties(row, value) + [("cuts another form of date", 0)] * is_other_form

    return expected.prior, rule


def _view_penalties(
    view: Evaluator, rows: Rows, values: tuple[str, ...], probes: Rows, changes_case: bool
) -> tuple[int, PenaltyRule]:
    """A rewrite is meant to tidy a text, so it should leave only the examples' punctuation."""
    viewed_rows, viewed_probes = (tuple((view(row),) for row in some) for some in (rows, probes))
    expected = _expectation(viewed_rows, values, viewed_probes, changes_case)
    gaps = set().union(*map(_gaps, values))
    if any(map(str.isalpha, "".join(values))):
        gaps.add(" ")

    def rule(row: Row, value: Any) -> list[Penalty]:
        is_untidy = value is not NO_OUTPUT and not gaps >= _gaps(value)
        return expected.penalties((view(row),), value) + [("untidy", 0)] * is_untidy

    return expected.prior, rule


def _gaps(value: str) -> set[str]:
    """The texts between a value's words, and at its ends."""
    return set(_GAP.findall(f"\0{value}\0"))


@cached(64)
def _date_forms(rows: Rows, column: int) -> frozenset[str]:
    """The outlines of a column's cells, if each is a whole date and little else."""
    cells = [row[column] for row in rows]
    return frozenset(map(outline, cells) if all(map(_is_a_date, cells)) else ())


def _is_a_date(cell: str) -> bool:
    orders = ("mdy", "dmy") if len(cell) <= _LONGEST_DATE else ()
    found = (moment for order in orders for moment in moments(cell, order, ENGLISH))
    return any(moment and moment.known.startswith("ymd") for moment in found)


def _body_penalty(language: Language, problem: Problem, loop: Call, items: Rows) -> int:
    """The penalty for a loop's body, with the items as its examples."""
    function = loop.args[2]
    assert isinstance(function, Lambda)
    body = as_program(function.body)
    if not items or isinstance(body, Input):
        return 0
    outputs = language.term(body, items).values
    inner = replace(problem, inputs=items, outputs=outputs, probes=(), weights=())
    pieces = [language.term(part, items) for part in concat.parts(body)]
    return sum(piece_penalty(language, inner, piece) for piece in pieces)
