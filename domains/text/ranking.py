"""The written ranker: a piece should look, and sit in its row, as it does in the examples."""

from functools import lru_cache

from synthmill.domains.text.casing import CASES
from synthmill.domains.text.concat import concat, constant_text
from synthmill.domains.text.expectation import WEIGHTS, Expectation, Oddity
from synthmill.search.expression import NO_OUTPUT, Call, Term
from synthmill.search.language import Language
from synthmill.search.space import Problem

# One odd row already speaks against a piece. An oddity counts this much for being there at
# all, and on top of that by the share of rows that have it.
_FIRST_ROW = 0.6

_CASE_NAMES = {case.name for case in CASES}
_expectation = lru_cache(maxsize=64)(Expectation)


class WrittenRanker:
    """A program's score is its cost, and a penalty for each copied piece that behaves oddly."""

    def __init__(self, language: Language) -> None:
        self._language = language

    def score(self, problem: Problem, term: Term) -> float:
        parts = concat.parts(term.expr)
        copies = [
            term if len(parts) == 1 else self._language.term(part, problem.rows)
            for part in parts
            if constant_text(part) is None
        ]
        return term.cost + sum(_penalty(problem, copy) for copy in copies)


def _penalty(problem: Problem, piece: Term) -> int:
    shown, values = len(problem.inputs), piece.values
    changes_case = isinstance(piece.expr, Call) and piece.expr.operator in _CASE_NAMES
    if not any(problem.weights):  # Invented rows show how brittle a piece is, and no more.
        prior = _expectation(problem.inputs, values[:shown], (), changes_case).prior
        return prior + WEIGHTS["fails on an invented row"] * (NO_OUTPUT in values)
    expected = _expectation(problem.inputs, values[:shown], problem.probes, changes_case)
    shares: dict[Oddity, float] = {}
    for row, value, weight in zip(problem.probes, values[shown:], problem.weights, strict=True):
        for oddity in expected.oddities(row, value):
            shares[oddity] = shares.get(oddity, _FIRST_ROW) + weight
    return round(
        expected.prior + sum([WEIGHTS[name] * share for (name, _), share in shares.items()])
    )
