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


def behaviour(term: Term) -> str:
    """Equal for terms that agree on every row. Unlike the values, it can always be hashed."""
    return repr(term.values)


def canonical(term: Term) -> tuple[int, str]:
    """Cheapest first, with ties broken in a way that no order of discovery can change."""
    return term.cost, repr(term.expr)


def rank(problem: Problem, pool: Iterable[Term], ranker: Ranker) -> list[Term]:
    """Programs that behave differently, best first."""
    terms = list({term.expr: term for term in pool}.values())
    if len(terms) > 1:
        terms.sort(key=lambda term: (ranker.score(problem, term), canonical(term)))
    best: dict[str, Term] = {}
    for term in terms:
        best.setdefault(behaviour(term), term)
    return list(best.values())
