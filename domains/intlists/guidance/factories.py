"""The learned policies. Each imports its search only when it is used, as NumPy is slow to load."""

from synthmill.domains.intlists.statements import KINDS
from synthmill.search.core.domain import PolicyFactory
from synthmill.search.core.networks import Model, ModelClient, fingerprint
from synthmill.search.core.policy import Policy
from synthmill.search.core.task import Settings

ENCODING = 1  # Raise it with any change to the features, the layout or a network's shape.

_KINDS = [(kind.operator.name, kind.function, kind.takes_lists) for kind in KINDS]
_FINGERPRINT = fingerprint(ENCODING, _KINDS)

BRANCHES = Model("intlists-branches", _FINGERPRINT)
PRIORS = Model("intlists-priors", _FINGERPRINT)


def _branches(_: Settings, client: ModelClient) -> Policy:
    from synthmill.domains.intlists.guidance.combined import CombinedSearch
    from synthmill.domains.intlists.guidance.steering import GuidedPolicy

    return GuidedPolicy(CombinedSearch, client)


def _priors(settings: Settings, client: ModelClient) -> Policy:
    from synthmill.domains.intlists.guidance.priors import PriorSearch, SortAndAdd
    from synthmill.domains.intlists.guidance.steering import GuidedPolicy

    return GuidedPolicy(SortAndAdd if settings.strategy == "sort-and-add" else PriorSearch, client)


POLICIES = {
    "neural": PolicyFactory(_branches, BRANCHES),
    "priors": PolicyFactory(_priors, PRIORS, strategies=["sort-and-add"]),
}
