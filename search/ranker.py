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


def rank(problem: Problem, pool: Iterable[Term], ranker: Ranker) -> list[Term]:
    """The best `problem.keep` programs that behave differently, best first."""
    terms = list({term.expr: term for term in pool}.values())
    if len(terms) > 1:
        terms.sort(key=lambda term: (ranker.score(problem, term), canonical(term)))
    return distinct(terms)[: problem.keep]
