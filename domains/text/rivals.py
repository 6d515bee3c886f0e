"""Gives the ranker a choice: a second, narrower search, in which each piece costs its score."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate

from synthmill.domains.text.clues import Clues, runs_of
from synthmill.domains.text.concat import concat, constant, constant_text, join
from synthmill.domains.text.goals import TEXT
from synthmill.domains.text.grammar import GRAMMAR
from synthmill.search.deductive_space import DeductiveSpace
from synthmill.search.expression import NO_OUTPUT, Const, Expr, Term
from synthmill.search.frontier import LocalFrontier
from synthmill.search.goal import Goal
from synthmill.search.language import Language
from synthmill.search.policy import Unguided
from synthmill.search.ranker import Ranker
from synthmill.search.scoring_deducer import ScoringDeducer
from synthmill.search.space import Problem
from synthmill.search.strategy import astar, search

# Rivals are a help and not a promise, so the search for them is cut short. A count of nodes,
# unlike a time, keeps the answer the same on every machine.
_NODES_A_SEAM = 100
_RIVALS_A_RULE = 6
_RIVALS_OF_A_CLASH = 12


def find_rivals(
    language: Language, problem: Problem, cheapest: list[Term], ranker: Ranker
) -> Iterator[Expr]:
    scores = [round(ranker.score(problem, term)) for term in cheapest]
    if len(cheapest) == problem.keep and max(scores) == cheapest[-1].cost:
        return  # The ranker finds no fault, and every other program costs as much or more.

    def by_pieces(term: Term) -> Term:
        parts = [language.term(part, problem.rows) for part in concat.parts(term.expr)]
        penalty = sum(round(ranker.score(problem, part)) - part.cost for part in parts)
        return Term(term.expr, term.cost + penalty, term.values)

    best = _search(language, problem, ranker, list(map(by_pieces, cheapest)))
    yield from (term.expr for term in best)
    # Pieces that are good one by one may clash. Only then is it worth looking at many programs.
    first = language.term(best[0].expr, problem.rows)
    score = round(ranker.score(problem, first))
    if score > best[0].cost:
        yield _with_constants(language, problem, first.expr, ranker)
        many = replace(problem, keep=max(problem.keep, _RIVALS_OF_A_CLASH))
        yield from (term.expr for term in _search(language, many, ranker, best, ceiling=score))


def _search(
    language: Language, problem: Problem, ranker: Ranker, known: list[Term], ceiling: int = 0
) -> list[Term]:
    """The programs whose pieces score best, with that score in place of their cost."""
    frontier = LocalFrontier(problem)
    for term in known:
        frontier.record(term)
    frontier.limit = ceiling or frontier.limit
    seams = _seams(language, problem, known[0])
    clues = Clues(problem, seams, problem.probes if any(problem.weights) else ())
    # Failing on a row that the known program fits would hardly ever make a better rival.
    needed = [row for row, value in enumerate(known[0].values) if value is not NO_OUTPUT]
    wide = replace(problem, keep=max(_RIVALS_A_RULE, problem.keep))
    deducer = ScoringDeducer(language, GRAMMAR, clues, wide, ranker, problem.keep, needed)
    space = DeductiveSpace(deducer, Goal.exactly(TEXT, problem.outputs))
    search(
        space, frontier, astar, Unguided(), problem.budget, "optimal", _NODES_A_SEAM * len(seams)
    )
    return frontier.programs


def _seams(language: Language, problem: Problem, program: Term) -> set[int]:
    """Rivals cut the output between its words, and inside one only where this program does."""
    pieces = [language.term(p, problem.inputs[:1]).values[0] for p in concat.parts(program.expr)]
    return {*accumulate(map(len, pieces)), *accumulate(map(len, runs_of(problem.outputs[0])))}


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
