"""The language's models. NumPy is slow to import, so their users are imported when needed."""

from synthmill.domains.text.goals import PROGRAM
from synthmill.domains.text.grammar import GRAMMAR
from synthmill.search.language import Language
from synthmill.search.networks import Model, Oracle, fingerprint
from synthmill.search.policy import Guide, Policy
from synthmill.search.ranker import Ranker

# Raise these with any change to what a network sees, or to its shape.
_BRANCH_ENCODING, _RANKER_ENCODING = 1, 1

RULES = [rule.operator.name if rule.operator else "" for rule in GRAMMAR[PROGRAM]]

BRANCHES = Model("text-branches", fingerprint(_BRANCH_ENCODING, RULES))
RANKER = Model("text-ranker", fingerprint(_RANKER_ENCODING, RULES))


def _threshold(oracle: Oracle) -> Policy:
    from synthmill.domains.text.guidance.controllers import Threshold

    return Threshold(oracle)


def _ordering(oracle: Oracle) -> Policy:
    from synthmill.domains.text.guidance.controllers import Ordering

    return Ordering(oracle)


def learned_ranker(language: Language, oracle: Oracle) -> Ranker:
    from synthmill.domains.text.ranking.learned import LearnedRanker

    return LearnedRanker(language, oracle)


_ORDERING = Guide("neural", BRANCHES, _ordering)
GUIDES = {"threshold": Guide("neural", BRANCHES, _threshold), "astar": _ORDERING, "bnb": _ORDERING}
