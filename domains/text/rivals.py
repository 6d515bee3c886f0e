"""Gives the ranker a choice: a second, narrower search, in which each piece costs its score."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate

from synthmill.domains.text.choices.branching import Path, branches, is_choice, with_branch
from synthmill.domains.text.clues import Clues, word_seams
from synthmill.domains.text.concat import concat, constant, constant_text, join
from synthmill.domains.text.dates.writing import format_date
from synthmill.domains.text.goals import PIECE, PROGRAM, TEXT
from synthmill.domains.text.grammar import CONVERSIONS, GRAMMAR
from synthmill.domains.text.graphemes import fold
from synthmill.domains.text.origins import is_copy, is_cut, takes_a_part
from synthmill.domains.text.subsearch import branch_problems
from synthmill.search.budget import Reason, Spent
from synthmill.search.checkers import AS_PLAIN
from synthmill.search.deducer import Deducer
from synthmill.search.deductive_space import DeductiveSpace
from synthmill.search.expression import NO_OUTPUT, Call, Const, Expr, Term
from synthmill.search.frontier import LocalFrontier
from synthmill.search.goal import Goal
from synthmill.search.language import Language
from synthmill.search.policy import Policy
from synthmill.search.ranker import Ranker, rank
from synthmill.search.scoring_deducer import ScoringDeducer
from synthmill.search.space import Problem
from synthmill.search.strategy import astar, search

# Rivals are a help and not a promise, so the search for them is cut short. A count of nodes,
# unlike a time, keeps the answer the same on every machine.
_NODES_A_SEAM = 100
_RIVALS_A_RULE = 6
_RIVALS_IN_DOUBT = 5
_RIVALS_OF_A_CLASH = 12
_DEAREST_FIELD = 12  # The first or the last, by a plain delimiter or token.
_BAD = 12  # A penalty below which giving no output could not score better.


class _NearBest(LocalFrontier):
    """Keeps the best few programs, and beyond those only the ones within a margin of the best."""

    def __init__(self, problem: Problem, least: int, margin: int) -> None:
        super().__init__(problem)
        self._least, self._margin = least, margin
        self.choices: list[Term] = []  # Whatever they score.

    def record(self, program: Term) -> None:
        super().record(program)
        if is_choice(program.expr):
            self.choices.append(program)
        if len(self.programs) >= self._least:
            near = self.programs[0].cost + self._margin + bool(self._margin)
            self.limit = min(self.limit, max(near, self.programs[self._least - 1].cost))


def find_rivals(
    language: Language, problem: Problem, cheapest: list[Term], ranker: Ranker
) -> Iterator[Expr]:
    found = [*cheapest]
    for expr in _whole_rivals(language, problem, cheapest, ranker, PROGRAM):
        found.append(language.term(expr, problem.rows))
        yield expr
    if choices := [term for term in found if is_choice(term.expr)]:
        ranked = [term.expr for term, _ in rank(problem, choices, ranker)]
        yield from _branch_rivals(language, problem, ranked, ranker)


def _whole_rivals(
    language: Language, problem: Problem, cheapest: list[Term], ranker: Ranker, type: str
) -> Iterator[Expr]:
    # Only real rows can be in doubt.
    margin = language.doubter.margin // 2 if language.doubter and any(problem.weights) else 0
    scores = [round(ranker.score(problem, term)) for term in cheapest]
    if margin and scores[0] == cheapest[0].cost and _is_settled(language, problem, cheapest[0]):
        margin = 0
    if not margin and len(cheapest) == problem.keep and max(scores) == cheapest[-1].cost:
        return  # The ranker finds no fault, and every other program costs as much or more.

    def by_pieces(term: Term) -> Term:
        parts = [language.term(part, problem.rows) for part in concat.parts(term.expr)]
        penalty = sum(round(ranker.score(problem, part)) - part.cost for part in parts)
        return Term(term.expr, term.cost + penalty, term.values)

    few = replace(problem, keep=max(problem.keep, _RIVALS_IN_DOUBT if margin else 1))
    frontier = _NearBest(few, problem.keep, margin)
    known = list(map(by_pieces, cheapest))
    deducer = _deducer(language, few, ranker, known[0])
    best = _search(deducer, type, frontier, known)
    yield from (term.expr for term in best + frontier.choices)
    if margin and not is_choice(best[0].expr):
        yield from _as_plain(deducer, best[0].expr)
    # Pieces that are good one by one may clash. Only then is it worth looking at many programs.
    first = language.term(best[0].expr, problem.rows)
    score = round(ranker.score(problem, first))
    if score > best[0].cost:
        yield _with_constants(language, problem, first.expr, ranker)
        many = replace(problem, keep=max(problem.keep, _RIVALS_OF_A_CLASH))
        clash = LocalFrontier(many)
        clash.limit = score + margin
        deducer = _deducer(language, many, ranker, best[0])
        yield from (term.expr for term in _search(deducer, type, clash, best))


def _is_settled(language: Language, problem: Problem, program: Term) -> bool:
    """Whether the probes have the examples' shapes, and each piece is a field with one place there.

    Any other way to name those fields gives the same on such rows, and counting costs far more.
    """
    if not set(map(language.shape, problem.inputs)).issuperset(map(language.shape, problem.probes)):
        return False
    rows = [fold("\0".join(row)) for row in problem.inputs]
    for piece in concat.parts(program.expr):
        if constant_text(piece) is None:
            if not is_copy(piece) or is_cut(piece) or language.cost(piece) > _DEAREST_FIELD:
                return False
            texts = language.term(piece, problem.inputs).values
            if any(row.count(fold(text)) != 1 for row, text in zip(rows, texts, strict=True)):
                return False
    return True


def _as_plain(deducer: Deducer[Clues], program: Expr) -> Iterator[Expr]:
    """The program with a copy or a date changed for one that costs as little, at any score."""
    pieces = concat.parts(program)
    for place, piece in enumerate(pieces):
        term = deducer.language.term(piece, deducer.problem.inputs)
        is_date = isinstance(piece, Call) and piece.operator == format_date.name
        if (is_date or (takes_a_part(piece) and is_copy(piece))) and all(term.values):
            ceiling = term.cost + AS_PLAIN + 1
            for other in deducer.terms(Goal.exactly(PIECE, term.values), ceiling):
                if other.cost < ceiling and other.expr != piece:
                    yield join([*pieces[:place], other.expr, *pieces[place + 1 :]])


def _branch_rivals(
    language: Language, problem: Problem, programs: list[Expr], ranker: Ranker
) -> Iterator[Expr]:
    """Ranks each branch of the first choice on the rows that take it."""
    changes: dict[Path, tuple[Expr, list[Expr]]] = {}
    for path, branch, part in branch_problems(language, problem, programs[0]):
        if constant_text(branch) is None:
            known = [language.term(branch, part.rows)]
            rivals = _whole_rivals(language, part, known, ranker, TEXT)
            ranked = rank(part, [*known, *(language.term(e, part.rows) for e in rivals)], ranker)
            changes[path] = branch, [term.expr for term, _ in ranked]

    def improved(program: Expr) -> Expr:
        better = {old: ranked[0] for old, ranked in changes.values()}
        for path, branch in branches(program):
            program = with_branch(program, path, better.get(branch, branch))
        return program

    best, *variants = map(improved, programs)
    variants += [with_branch(best, path, e) for path, (_, some) in changes.items() for e in some]
    # Which branch of an `or` a row takes depends on the branch itself.
    for program in best, *variants:
        if language.term(program, problem.inputs).values == problem.outputs:
            yield program


def _search(
    deducer: Deducer[Clues], type: str, frontier: LocalFrontier, known: list[Term]
) -> list[Term]:
    """The programs whose pieces score best, with that score in place of their cost."""
    for term in known:
        frontier.record(term)
    space = DeductiveSpace(deducer, Goal.exactly(type, deducer.problem.outputs))
    nodes = _NODES_A_SEAM * len(deducer.context.seams or ())
    reason = search(space, frontier, astar, Policy(), deducer.problem.budget, "optimal", nodes)
    if reason in (Reason.TIME, Reason.MEMORY):
        raise Spent(reason)
    return frontier.programs


def _deducer(language: Language, problem: Problem, ranker: Ranker, known: Term) -> Deducer[Clues]:
    seams = _seams(language, problem, known)
    others = problem.probes if any(problem.weights) else ()
    clues = Clues(language, CONVERSIONS, problem, seams, others)
    # No good rival fails on a row that the known program fits, unless that row is unlike the
    # examples and the program looks bad.
    penalty = known.cost - language.cost(known.expr)
    looks_bad = others and (penalty > _BAD or NO_OUTPUT in known.values)
    shapes = set(map(language.shape, problem.inputs))
    needed = [
        index
        for index, (row, value) in enumerate(zip(problem.rows, known.values, strict=True))
        if value is not NO_OUTPUT and (not looks_bad or language.shape(row) in shapes)
    ]
    wide = replace(problem, keep=max(_RIVALS_A_RULE, problem.keep))
    return ScoringDeducer(language, GRAMMAR, clues, wide, ranker, problem.keep, needed)


def _seams(language: Language, problem: Problem, program: Term) -> set[int]:
    """Rivals cut the output between its words, and inside one only where this program does."""
    pieces = [language.term(p, problem.inputs[:1]).values[0] for p in concat.parts(program.expr)]
    return {*accumulate(map(len, pieces)), *word_seams(problem.outputs[0])}


def _with_constants(language: Language, problem: Problem, program: Expr, ranker: Ranker) -> Expr:
    """Turn each piece into a constant, where the examples allow it and the score gains."""

    def score(pieces: list[Expr]) -> float:
        problem.budget.check()
        return ranker.score(problem, language.term(join(pieces), problem.rows))

    def freeze(pieces: list[Expr], place: int) -> list[Expr]:
        return [*pieces[:place], constant.call(Const(texts[place][0])), *pieces[place + 1 :]]

    pieces = list(concat.parts(program))
    texts = [language.term(piece, problem.inputs).values for piece in pieces]
    copies = [place for place, piece in enumerate(pieces) if constant_text(piece) is None]
    places = [place for place in copies if len(set(texts[place])) == 1]
    for place in sorted(places, key=lambda place: score(freeze(pieces, place))):
        pieces = min(pieces, freeze(pieces, place), key=score)
    return join(pieces)
