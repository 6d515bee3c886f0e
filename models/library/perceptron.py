"""A multilayer perceptron in NumPy that predicts counts, by Poisson regression."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_HIDDEN = 80, 80
_EPOCHS, _BATCH = 30, 128
_RATE, _DECAY, _DROPOUT = 3e-3, 0.1, 0.2
_MOST_LOG = 12.0


def forward(layers: Sequence[Array], inputs: Array) -> list[Array]:
    """Each layer's values. A layer's last row is its bias, and the last gives logs of counts."""
    values = [inputs]
    for layer in layers[:-1]:
        values.append(np.maximum(values[-1] @ layer[:-1] + layer[-1], 0))
    logs = values[-1] @ layers[-1][:-1] + layers[-1][-1]
    return [*values, logs.clip(-_MOST_LOG, _MOST_LOG / 2)]


def fit(inputs: Array, counts: Array, is_known: Array, seed: int) -> list[Array]:
    """Trains with AdamW on the counts that are known."""
    random = np.random.default_rng(seed)
    centre = inputs.mean(axis=0)
    sizes = inputs.shape[1], *_HIDDEN, counts.shape[1]
    layers = [random.standard_normal((a + 1, b), np.float32) / a**0.5 for a, b in pairwise(sizes)]
    layers[-1] *= 0
    layers[-1][-1] = np.log((counts.sum(axis=0) + 0.5) / (is_known.sum(axis=0) + 1))
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    steps = _EPOCHS * -(-len(inputs) // _BATCH)
    for step in range(1, steps + 1):
        batch = random.integers(len(inputs), size=_BATCH)
        is_kept = random.random((_BATCH, sizes[0]), np.float32) > _DROPOUT
        *values, logs = forward(layers, (inputs[batch] - centre) * is_kept / (1 - _DROPOUT))
        error = (np.exp(logs) - counts[batch]) * is_known[batch] / _BATCH
        rate = _RATE * min(step / 50, 1 - step / (steps + 1))
        for layer, below, mean, square in reversed(
            [*zip(layers, values, means, squares, strict=True)]
        ):
            gradient = np.vstack([below.T @ error, error.sum(axis=0)])
            if layer is not layers[0]:
                error = error @ layer[:-1].T * (below > 0)
            mean += 0.1 * (gradient - mean)
            square += max(0.01, 1 / step) * (gradient * gradient - square)
            layer[:-1] *= 1 - rate * _DECAY
            layer -= rate * mean / (np.sqrt(square) + 1e-6)
    layers[0][-1] -= centre @ layers[0][:-1]
    return layers
