"""The language's learned policies. Numba is slow to import, so a scout is imported when needed."""

from synthmill.domains.intlists.statements import KINDS
from synthmill.search.networks import Model, Oracle, fingerprint
from synthmill.search.policy import Guide, Policy

ENCODING = 1  # Raise it with any change to the features, the layout or a network's shape.

_KINDS = [(kind.operator.name, kind.function, kind.takes_lists) for kind in KINDS]
_FINGERPRINT = fingerprint(ENCODING, _KINDS)

BRANCHES = Model("intlists-branches", _FINGERPRINT)
PRIORS = Model("intlists-priors", _FINGERPRINT)


def _branches(oracle: Oracle) -> Policy:
    from synthmill.domains.intlists.guidance.branches import BranchScout
    from synthmill.domains.intlists.guidance.steering import Steering

    return Steering(BranchScout, oracle)


def _priors(oracle: Oracle) -> Policy:
    from synthmill.domains.intlists.guidance.priors import PriorScout
    from synthmill.domains.intlists.guidance.steering import Steering

    return Steering(PriorScout, oracle)


def _sort_and_add(oracle: Oracle) -> Policy:
    from synthmill.domains.intlists.guidance.priors import SortAndAdd
    from synthmill.domains.intlists.guidance.steering import Steering

    return Steering(SortAndAdd, oracle)


_GUIDES = {
    "neural": Guide("neural", BRANCHES, _branches),
    "priors": Guide("priors", PRIORS, _priors),
}
_SORT_AND_ADD = Guide("priors", PRIORS, _sort_and_add)


def guide(policy: str, strategy: str) -> Guide | None:
    if strategy == "sort-and-add" and policy in _GUIDES:
        return _SORT_AND_ADD
    return _GUIDES.get(policy)
