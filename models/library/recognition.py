"""Trains the recognition network, on solved tasks and on dreams."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from synthmill.models.library import perceptron
from synthmill.models.library.dreams import MOST_TASKS, Dream, Tasks, dreams
from synthmill.models.library.features import ENCODING, KEYS
from synthmill.models.library.network import Network, dense
from synthmill.search.library.functions import Function

__all__ = ["Network", "train"]

# A handful of tasks is a trial, which should be quick, and has few inputs to dream on.
_MOST_DREAMS, _DREAMS_A_TASK = 20_000, 400
_MOST_FEATURES, _MOST_SYMBOLS = 1000, 200


def train(
    solved: Tasks,
    functions: Sequence[Function],
    weights: Mapping[str, float],
    seed: int = 0,
    count: int | None = None,
) -> Network | None:
    """`solved` has all the tasks, each with any programs. `count` is the number of dreams.

    Returns None unless dreams outnumber the solved tasks, on which alone a network overfits.
    """
    count = min(_MOST_DREAMS, _DREAMS_A_TASK * len(solved)) if count is None else count
    found = dreams(solved, functions, weights, seed, count)
    real = min(sum(bool(programs) for _, programs in solved), MOST_TASKS)
    return fit(found, seed) if len(found) > 2 * real else None


def fit(found: Sequence[Dream], seed: int) -> Network:
    keys = _most_varied(found)
    offers = Counter(name for dream in found for name in dream.offered)
    columns = {name: place for place, (name, _) in enumerate(offers.most_common(_MOST_SYMBOLS))}
    counts, is_known = np.zeros((2, len(found), len(columns)), np.float32)
    inputs = np.empty((len(found), len(keys)), np.float32)
    for row, dream in enumerate(found):
        inputs[row] = dense(keys, dream.features)
        is_known[row, [columns[name] for name in dream.offered if name in columns]] = 1
        for name in filter(columns.__contains__, dream.used):
            counts[row, columns[name]] += 1
    layers = perceptron.fit(inputs, counts, is_known, seed)
    halves = tuple(layer.astype("<f2").tobytes() for layer in layers)
    return Network(ENCODING, tuple(keys.tolist()), tuple(columns), halves)


def _most_varied(found: Sequence[Dream]) -> perceptron.Array:
    """The keys of the features with the greatest variance, in rising order."""
    sums, squares = np.zeros((2, KEYS))
    for keys, values in (dream.features for dream in found):
        sums[keys] += values
        squares[keys] += values**2
    seen = sums.nonzero()[0]
    variances = squares[seen] - sums[seen] ** 2 / len(found)
    return np.sort(seen[np.argsort(-variances, kind="stable")[:_MOST_FEATURES]]).astype(np.uint32)
