"""The written ranker: a piece should look, and sit in its row, as it does in the examples."""

from collections.abc import Sequence
from itertools import combinations, pairwise

from synthmill.domains.text.caches import cached
from synthmill.domains.text.casing import CASES
from synthmill.domains.text.concat import concat, constant_text
from synthmill.domains.text.expectation import WEIGHTS, Expectation, Oddity
from synthmill.domains.text.origins import Origin, origin
from synthmill.search.expression import NO_OUTPUT, Call, Row, Term
from synthmill.search.language import Language
from synthmill.search.space import Problem

# One odd row already speaks against a piece. An oddity counts this much for being there at
# all, and on top of that by the share of rows that have it.
_FIRST_ROW = 0.6

# Of the pieces together.
_REUSE = 24
_CHANCE_REUSE = 70
_TIE_BREAK = 0.01  # For going back in the input, or for running into a constant word.
_SHORT = 3

_CASE_NAMES = {case.name for case in CASES}
_expectation = cached(64)(Expectation)


class WrittenRanker:
    """A program's score is its cost, and a penalty for each copied piece that behaves oddly."""

    def __init__(self, language: Language) -> None:
        self._language = language

    def score(self, problem: Problem, term: Term) -> float:
        parts = concat.parts(term.expr)
        if len(parts) == 1:
            return term.cost + _penalty(problem, term)
        pieces = [self._language.term(part, problem.rows) for part in parts]
        penalties = [_penalty(problem, piece) for piece in pieces]
        return term.cost + sum(penalties) + self._reuse_penalty(problem, pieces)

    def _reuse_penalty(self, problem: Problem, pieces: Sequence[Term]) -> float:
        """An output seldom has the same characters of the input twice."""
        row, shown = problem.inputs[0], len(problem.inputs)
        copies = {
            place: origin(self._language, piece.expr, row)
            for place, piece in enumerate(pieces)
            if constant_text(piece.expr) is None
        }
        penalty = _TIE_BREAK * sum(a > b for a, b in pairwise(copies.values()))
        pairs = [(a, b) for a, b in combinations(copies, 2) if copies[a].overlaps(copies[b])]
        for a, b in pairs:
            # A name and its initial often come together.
            if _is_initial(pieces[a]) == _is_initial(pieces[b]):
                penalty += _REUSE
        reused = {place for pair in pairs for place in pair}
        constants = ["", *(constant_text(piece.expr) or "" for piece in pieces), ""]
        for place, here in copies.items():
            before, after = constants[place], constants[place + 2]
            if _is_glued(before, after):
                penalty += _TIE_BREAK
            is_unvarying = len(set(pieces[place].values[:shown])) == 1
            is_suspect = place in reused and is_unvarying
            if is_suspect and _looks_like_chance(pieces[place].values[0], here, row, before, after):
                penalty += _CHANCE_REUSE
        return penalty


def _is_initial(piece: Term) -> bool:
    text: str = piece.values[0]
    return len(text) == 1 and text.isalpha()


def _is_glued(before: str, after: str) -> bool:
    """Whether a letter or a digit touches what lies between these two texts."""
    return before[-1:].isalnum() or after[:1].isalnum()


def _looks_like_chance(text: str, here: Origin, row: Row, before: str, after: str) -> bool:
    """Like the `a` in "Ada is a member", or the first `1` in "/v1/users/1"."""
    cell = row[here.column]
    is_part_of_a_word = _is_glued(cell[: here.start], cell[here.stop :])
    if is_part_of_a_word and any(map(str.isalnum, before + after)):
        return len(text) <= _SHORT
    return len(text) <= int(_is_glued(before, after))


def _penalty(problem: Problem, piece: Term) -> int:
    if constant_text(piece.expr) is not None:
        return 0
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
    odd = sum([WEIGHTS[name] * share for (name, _), share in shares.items()])
    return expected.prior + round(odd)
