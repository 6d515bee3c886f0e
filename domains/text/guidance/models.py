"""The text domain's networks. Their code is imported late, since NumPy loads slowly."""

from synthmill.domains.text.solver.grammar import GRAMMAR
from synthmill.domains.text.solver.specs import PROGRAM
from synthmill.search.core.networks import Model, ModelClient, fingerprint
from synthmill.search.core.policy import Policy
from synthmill.search.core.ranker import Ranker
from synthmill.search.core.task import Settings
from synthmill.search.program.language import Language

# Raise a version with any change to that network's inputs or architecture.
_BRANCH_ENCODING, _RANKER_ENCODING = 1, 2

RULES = [rule.operator.name if rule.operator else "" for rule in GRAMMAR[PROGRAM]]

BRANCHES = Model("text-branches", fingerprint(_BRANCH_ENCODING, RULES))
RANKER = Model("text-ranker", fingerprint(_RANKER_ENCODING, RULES))


def policy(settings: Settings, client: ModelClient) -> Policy:
    from synthmill.domains.text.guidance.controllers import Ordering, Threshold

    return Threshold(client) if settings.strategy == "threshold" else Ordering(client)


def learned_ranker(language: Language, _: Settings, client: ModelClient) -> Ranker:
    from synthmill.domains.text.ranking.learned import LearnedRanker

    return LearnedRanker(language, client)
