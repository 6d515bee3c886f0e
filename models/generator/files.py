"""The files of a generator's folder, besides its card."""

import os
from pathlib import Path

from synthmill.models.weights import FOR_TORCH, BadWeights, Weights, find
from synthmill.search.core.networks import Model

ENCODER, DECODER, TOKENS = "encoder.onnx", "decoder.onnx", "tokens.json"
VERSIONED = FOR_TORCH, ENCODER, DECODER, TOKENS  # The card's version is a hash of these.
CURVE, OPTIMIZERS = "curve.csv", "optimizers.pt"  # Only training reads these.


def find_generator(model: Model) -> Weights:
    """The user's own, or else the one that its plug-in ships. Raises BadWeights."""
    own = os.environ.get("SYNTHMILL_MODELS")
    if not (model.home or (own and (Path(own) / model.name).is_dir())):
        raise BadWeights(
            f"there is no generator for {model.generates}{f' in {own}' * bool(own)}: run "
            f"`synthmill train generator --domain {model.generates}`, and name its folder with "
            "--models or SYNTHMILL_MODELS"
        )
    return find(model, VERSIONED)
