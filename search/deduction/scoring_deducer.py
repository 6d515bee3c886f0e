"""A deducer whose terms are priced by a ranker, so that a search over them finds the best score."""

from synthmill.search.core.ranker import Ranker
from synthmill.search.deduction.deducer import Context, Deducer
from synthmill.search.program.expression import Term


class ScoringDeducer(Deducer[Context]):
    """No score is below the cost, so the grammar's bounds on cost hold for scores too."""

    def __init__(self, plain: Deducer[Context], ranker: Ranker, wanted: int) -> None:
        """It scores `problem.keep` terms of each rule, and passes on the best `wanted`.

        It shares the plain deducer's memoized terms, which have no scores.
        """
        vars(self).update(vars(plain))
        self._ceilings = {}
        self._ranker = ranker
        self._wanted = wanted

    def _price(self, terms: list[Term], ceiling: int) -> list[Term]:
        scored = []
        for term in terms:
            if term.cost < ceiling:
                score = round(self._ranker.score(self.problem, term))
                scored.append(Term(term.expr, score, term.values))
        return self._select(scored, self._wanted)
