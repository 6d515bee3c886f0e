"""Gives the ranker a choice: a second, narrower search, in which each piece costs its score."""

from dataclasses import replace
from itertools import accumulate
from math import ceil

from synthmill.domains.text.clues import Clues, runs_of
from synthmill.domains.text.concat import concat
from synthmill.domains.text.goals import TEXT
from synthmill.domains.text.grammar import GRAMMAR
from synthmill.search.deductive_space import DeductiveSpace
from synthmill.search.expression import NO_OUTPUT, Expr, Term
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


def find_rivals(
    language: Language, problem: Problem, cheapest: list[Term], ranker: Ranker
) -> list[Expr]:
    frontier = LocalFrontier(problem)
    for term in cheapest:
        frontier.record(Term(term.expr, ceil(ranker.score(problem, term)), term.values))
    if frontier.limit == cheapest[-1].cost:
        return []  # The ranker finds no fault, and every other program costs as much or more.

    wide = replace(problem, keep=max(_RIVALS_A_RULE, problem.keep))
    seams = _seams(language, problem, cheapest[0])
    deducer = ScoringDeducer(language, GRAMMAR, Clues(problem, seams), wide, ranker, problem.keep)
    # Failing on a row that the cheapest program fits would hardly ever make a better rival.
    deducer.needed_rows = [i for i, v in enumerate(cheapest[0].values) if v is not NO_OUTPUT]
    space = DeductiveSpace(deducer, Goal.exactly(TEXT, problem.outputs))
    search(
        space, frontier, astar, Unguided(), problem.budget, "optimal", _NODES_A_SEAM * len(seams)
    )
    return [term.expr for term in frontier.programs]


def _seams(language: Language, problem: Problem, program: Term) -> set[int]:
    """Rivals cut the output between its words, and inside one only where this program does."""
    pieces = [language.term(p, problem.inputs[:1]).values[0] for p in concat.parts(program.expr)]
    return {*accumulate(map(len, pieces)), *accumulate(map(len, runs_of(problem.outputs[0])))}
