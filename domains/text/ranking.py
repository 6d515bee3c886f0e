"""The written ranker: a piece should look, and sit in its row, as it does in the examples."""

from collections.abc import Sequence
from itertools import combinations, pairwise

from synthmill.domains.text.choices.branching import branches, is_choice, routes
from synthmill.domains.text.concat import concat, constant_text
from synthmill.domains.text.numbers.arithmetic import quotient, remainder
from synthmill.domains.text.origins import Origin, is_copy, origin
from synthmill.domains.text.penalties import FIRST_ROW, piece_penalty
from synthmill.domains.text.shapes import likeness, outline
from synthmill.domains.text.subsearch import narrowed
from synthmill.search.expression import NO_OUTPUT, Call, Const, Expr, Lambda, Row, Term
from synthmill.search.language import Language
from synthmill.search.space import Problem

# Of the pieces together.
_REUSE = 24
_CHANCE_REUSE = 70
_TIE_BREAK = 0.01  # For going back in the input, or for running into a constant word.
_SHORT = 3
_LONE_DIVISION = 40

# Of a choice.
_MISROUTED = 40  # For a row that is wholly like another branch's examples, and not its own.
_NO_BRANCH = 20
_OTHER_OUTLINE = 12  # For an output unlike those of the examples, if they are all alike.
_LONE_EXAMPLE = 20

# What a call takes to run, roughly. It only breaks ties that all else leaves.
_WORK = {"constant": 0, "concat": 1, "split": 1, "read_number": 8, "read_date": 20, "join": 10}
_USUAL_WORK = 2
_WORK_COST = 0.00001


class WrittenRanker:
    """A program's score is its cost, and a penalty for each piece that behaves oddly."""

    def __init__(self, language: Language) -> None:
        self._language = language

    def score(self, problem: Problem, term: Term) -> float:
        penalty = self._choice_penalty if is_choice(term.expr) else self._text_penalty
        return term.cost + penalty(problem, term) + _WORK_COST * _work(term.expr)

    def _choice_penalty(self, problem: Problem, term: Term) -> float:
        """Each branch is judged on the rows that take it, and they should be like its examples."""
        language, shown = self._language, len(problem.inputs)
        paths = routes(language, term.expr, problem.rows)
        penalty = 0.0
        for path, branch in branches(term.expr):
            examples = [index for index in range(shown) if paths[index] == path]
            probes = [index for index, taken in enumerate(paths[shown:]) if taken == path]
            if examples:
                part = narrowed(problem, examples, probes)
                penalty += self._text_penalty(part, language.term(branch, part.rows))
                penalty += _LONE_EXAMPLE * (len(examples) == 1)
        outlines = {outline(output) for output in problem.outputs}
        odd = [
            w
            for w, v in zip(problem.weights, term.values[shown:], strict=True)
            if w and v is not NO_OUTPUT and outline(v) not in outlines
        ]
        penalty += _OTHER_OUTLINE * (FIRST_ROW + sum(odd)) * (len(outlines) == 1 and bool(odd))
        for row, way, weight in zip(problem.probes, paths[shown:], problem.weights, strict=True):
            alike = [likeness(row, example) for example in problem.inputs]
            own = [share for share, taken in zip(alike, paths, strict=False) if taken == way]
            miss = _MISROUTED * (max(alike) - max(own)) if own else _NO_BRANCH
            penalty += miss * (FIRST_ROW + weight) * bool(weight)
        return penalty

    def _text_penalty(self, problem: Problem, term: Term) -> float:
        parts = concat.parts(term.expr)
        if len(parts) == 1:
            return piece_penalty(self._language, problem, term)
        pieces = [self._language.term(part, problem.rows) for part in parts]
        penalties = [piece_penalty(self._language, problem, piece) for piece in pieces]
        return sum(penalties) + self._reuse_penalty(problem, pieces) + _division_penalty(parts)

    def _reuse_penalty(self, problem: Problem, pieces: Sequence[Term]) -> float:
        """An output seldom has the same characters of the input twice."""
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


def _division_penalty(pieces: Sequence[Expr]) -> int:
    """A quotient and a remainder that stand together are mostly of one division."""
    divisors: dict[str, set[Expr]] = {quotient.name: set(), remainder.name: set()}
    for piece in pieces:
        number = piece.args[0] if isinstance(piece, Call) and piece.args else None
        if isinstance(number, Call) and number.operator in divisors:
            is_plain = isinstance(number.args[0], Call) and number.args[0].operator not in divisors
            divisors[number.operator].add(number.args[1] if is_plain else Const(None))
    wholes, rests = divisors.values()
    is_paired = wholes & rests or (wholes and Const(None) in rests)
    return _LONE_DIVISION * (0 if is_paired else len(wholes) + len(rests))


def _work(expr: Expr) -> int:
    if isinstance(expr, Call):
        return _WORK.get(expr.operator, _USUAL_WORK) + sum(map(_work, expr.args))
    return _work(expr.body) if isinstance(expr, Lambda) else 0
