"""The torch network of each model."""

from safetensors.torch import load

from synthmill.models.intlists.branches import BranchScorer
from synthmill.models.intlists.priors import Priors
from synthmill.models.network import Network
from synthmill.models.text.branches import TextBranchScorer
from synthmill.models.text.ranker import PoolRanker

ARCHITECTURES: dict[str, type[Network]] = {
    "intlists-branches": BranchScorer,
    "intlists-priors": Priors,
    "text-branches": TextBranchScorer,
    "text-ranker": PoolRanker,
}


def restore(name: str, weights: bytes) -> Network:
    network = ARCHITECTURES[name]()
    network.load_state_dict(load(weights))
    return network.eval()
