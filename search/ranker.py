"""A ranker reorders a small pool of finished programs, and may look at their behaviour."""

from collections.abc import Iterable
from typing import Protocol

from synthmill.search.expression import Term
from synthmill.search.space import Problem


class Ranker(Protocol):
    def score(self, problem: Problem, term: Term) -> float:
        """The lower, the likelier the term is right on unseen rows."""


class ByCost:
    def score(self, problem: Problem, term: Term) -> float:
        return term.cost


def canonical(term: Term) -> tuple[int, str]:
    """Cheapest first, with ties broken in a way that no order of discovery can change."""
    return term.cost, repr(term.expr)


def distinct(terms: Iterable[Term]) -> list[Term]:
    """The first term of each behaviour. Values may not be hashable, so their text is compared."""
    first: dict[str, Term] = {}
    for term in terms:
        first.setdefault(repr(term.values), term)
    return list(first.values())


def rank(problem: Problem, pool: Iterable[Term], ranker: Ranker) -> list[tuple[Term, float]]:
    """The programs that behave differently, best first, with their scores."""
    terms = {term.expr: term for term in pool}
    scores = {expr: ranker.score(problem, term) for expr, term in terms.items()}
    ranked = sorted(terms.values(), key=lambda term: (scores[term.expr], canonical(term)))
    return [(term, scores[term.expr]) for term in distinct(ranked)]
