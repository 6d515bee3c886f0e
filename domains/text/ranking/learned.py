"""The learned ranker: a network reorders the programs that the searches found."""

from math import isfinite

from synthmill.domains.text.operators.origins import calls_in
from synthmill.domains.text.ranking.features import describe
from synthmill.domains.text.ranking.ranker import WrittenRanker
from synthmill.search.core.networks import ModelClient
from synthmill.search.core.ranker import Ranked
from synthmill.search.core.space import Problem
from synthmill.search.program.language import Language

_COMPUTING = (
    "add",
    "subtract",
    "convert",
    "significant",
    "shift_date",
    "time_between",
    "to_zone",
    "below",
)
_MOST_PROGRAMS = 200  # The network sees only the best so many.
COST_PER_NAT = 12  # It converts log-odds to the units of the written ranker's scores.


class LearnedRanker(WrittenRanker):
    def __init__(self, language: Language, client: ModelClient) -> None:
        super().__init__(language)
        self._client = client
        # The network learned from no computed columns, so it has no view of a program for one.
        self._unseen = {*getattr(language, "functions", ()), *_COMPUTING}

    def needs_variety(self, problem: Problem) -> bool:
        return any(problem.weights)

    def rerank(self, problem: Problem, ranked: Ranked) -> Ranked:
        """Each score is how far the program's log-odds are behind the best, in units of cost."""
        # The features describe behaviour on the task's other rows, so they need one at least.
        if len(ranked) < 2 or not any(problem.weights):
            return ranked
        if any(call.operator in self._unseen for call in calls_in(ranked[0][0].expr)):
            return ranked
        problem.budget.policy_calls += 1
        request = describe(problem, ranked[:_MOST_PROGRAMS])
        odds = [
            each if isfinite(each) else 0 for each in self._client.ask(request)()[:, 0].tolist()
        ]
        best = max(odds)
        gaps = [(best - each) * COST_PER_NAT for each in odds]
        scored = [(term, gap) for (term, _), gap in zip(ranked, gaps, strict=False)]
        return sorted(scored, key=lambda pair: pair[1])
