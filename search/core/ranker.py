"""A ranker reorders a small pool of finished programs, and may look at their behaviour."""

from collections.abc import Hashable, Iterable

from synthmill.search.core.space import Problem
from synthmill.search.program.expression import Term
from synthmill.search.program.values import key_of

Ranked = list[tuple[Term, float]]  # Programs that behave differently, best first, with scores.


class Ranker:
    """Scores the programs that fit. The base class takes their cost as their score."""

    def score(self, problem: Problem, term: Term) -> float:
        """The lower, the likelier the term is right on unseen rows. Searches ask this often."""
        return term.cost

    def needs_variety(self, problem: Problem) -> bool:
        """Whether `rerank` may prefer a program that scores far behind."""
        return False

    def rerank(self, problem: Problem, ranked: Ranked) -> Ranked:
        """Gives the final order of the whole pool. A learned ranker asks its network here."""
        return ranked


def canonical(term: Term) -> tuple[int, str]:
    """Cheapest first, with ties broken in a way that no order of discovery can change."""
    return term.cost, repr(term.expr)


def distinct(terms: Iterable[Term]) -> list[Term]:
    """The first term of each behaviour."""
    first: dict[Hashable, Term] = {}
    for term in terms:
        first.setdefault(key_of(term.values), term)
    return list(first.values())


def rank(problem: Problem, pool: Iterable[Term], ranker: Ranker) -> Ranked:
    terms = {term.expr: term for term in pool}
    scores = {expr: ranker.score(problem, term) for expr, term in terms.items()}
    ranked = sorted(terms.values(), key=lambda term: (scores[term.expr], canonical(term)))
    return [(term, scores[term.expr]) for term in distinct(ranked)]
