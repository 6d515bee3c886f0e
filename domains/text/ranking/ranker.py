"""The written ranker: on other rows, a piece should look and be placed as in the examples."""

from collections.abc import Sequence
from itertools import combinations, pairwise

from synthmill.domains.text.operators.caches import cached
from synthmill.domains.text.operators.choices.branching import is_choice
from synthmill.domains.text.operators.concat import concat, constant_text
from synthmill.domains.text.operators.origins import Origin, is_copy, origin
from synthmill.domains.text.ranking.choices import choice_penalty
from synthmill.domains.text.ranking.conversions import division_penalty
from synthmill.domains.text.ranking.pieces import piece_penalty
from synthmill.domains.text.ranking.weights import WEIGHTS
from synthmill.search.core.ranker import Ranker
from synthmill.search.core.space import Problem
from synthmill.search.program.expression import Call, Expr, Lambda, Row, Term
from synthmill.search.program.language import Language

# The penalty for copying out of order, or for a copy that touches a constant word.
_TIE_BREAK = 0.01
_SHORT = 3

# The rough time that a call takes to run. It only breaks the ties that everything else leaves.
_WORK = {"constant": 0, "concat": 1, "split": 1, "read_number": 8, "read_date": 20, "join": 10}
_USUAL_WORK = 2
_WORK_COST = 0.00001


class WrittenRanker(Ranker):
    """A program's score is its cost, and a penalty for each piece that behaves oddly."""

    def __init__(self, language: Language) -> None:
        self._language = language

    def score(self, problem: Problem, term: Term) -> float:
        if is_choice(term.expr):
            penalty = choice_penalty(self._language, problem, term, self._text_penalty)
        else:
            penalty = self._text_penalty(problem, term)
        return term.cost + penalty + _WORK_COST * _work(term.expr)

    def _text_penalty(self, problem: Problem, term: Term) -> float:
        parts = concat.parts(term.expr)
        if len(parts) == 1:
            return piece_penalty(self._language, problem, term)
        pieces = [self._language.term(part, problem.rows) for part in parts]
        penalties = [piece_penalty(self._language, problem, piece) for piece in pieces]
        return sum(penalties) + self._reuse_penalty(problem, pieces) + division_penalty(parts)

    def _reuse_penalty(self, problem: Problem, pieces: Sequence[Term]) -> float:
        """Penalises copying the same characters twice."""
        row, shown = problem.inputs[0], len(problem.inputs)
        copies = {
            place: origin(self._language, piece.expr, row)
            for place, piece in enumerate(pieces)
            if is_copy(piece.expr)
        }
        penalty = _TIE_BREAK * sum(a > b for a, b in pairwise(copies.values()))
        pairs = [(a, b) for a, b in combinations(copies, 2) if copies[a].overlaps(copies[b])]
        for a, b in pairs:
            # A name and its initial often come together.
            if _is_initial(pieces[a]) == _is_initial(pieces[b]):
                penalty += WEIGHTS["copies twice"]
        reused = {place for pair in pairs for place in pair}
        constants = ["", *(constant_text(piece.expr) or "" for piece in pieces), ""]
        for place, here in copies.items():
            before, after = constants[place], constants[place + 2]
            if _is_glued(before, after):
                penalty += _TIE_BREAK
            is_unvarying = len(set(pieces[place].values[:shown])) == 1
            is_suspect = place in reused and is_unvarying
            if is_suspect and _looks_like_chance(pieces[place].values[0], here, row, before, after):
                penalty += WEIGHTS["fits by chance"]
        return penalty


def _is_initial(piece: Term) -> bool:
    text: str = piece.values[0]
    return len(text) == 1 and text.isalpha()


def _is_glued(before: str, after: str) -> bool:
    """Whether a letter or a digit touches what lies between these two texts."""
    return before[-1:].isalnum() or after[:1].isalnum()


def _looks_like_chance(text: str, here: Origin, row: Row, before: str, after: str) -> bool:
    """Whether a copy looks accidental, as `a` in "Ada is a member", or `1` in "/v1/users/1"."""
    cell = row[here.column]
    is_part_of_a_word = _is_glued(cell[: here.start], cell[here.stop :])
    if is_part_of_a_word and any(map(str.isalnum, before + after)):
        return len(text) <= _SHORT
    return len(text) <= int(_is_glued(before, after))


@cached(1024)
def _work(expr: Expr) -> int:
    if isinstance(expr, Call):
        return _WORK.get(expr.operator, _USUAL_WORK) + sum(map(_work, expr.args))
    return _work(expr.body) if isinstance(expr, Lambda) else 0
