"""The small learned models behind `confidence`. `models/text/calibration/` fits their weights.

They are part of every text task's result, whatever its ranker and policy. So they run in the
search's own process, and their weights are a file of this package.
"""

from collections.abc import Sequence
from functools import cache
from itertools import accumulate, chain, repeat
from pathlib import Path

import msgspec

Features = dict[str, float]
WEIGHTS = Path(__file__).with_name("weights.json")


class Weights(msgspec.Struct):
    """A linear model, plus one hidden layer of ReLUs. An unknown feature counts for nothing."""

    # For each feature: its weight in the linear model, and then in each hidden unit.
    features: dict[str, list[float]]
    output: list[float]  # The weight of each hidden unit.


class Model:
    def __init__(self, weights: Weights) -> None:
        import numpy as np  # It loads slowly, and commands that solve nothing don't need it.

        self._rows = {name: row for row, name in enumerate(weights.features)}
        self._first = np.array([*weights.features.values(), [0] * (1 + len(weights.output))])
        self._output = np.array(weights.output)

    def __call__(self, batch: Sequence[Features]) -> list[float]:
        """The log-odds for each set of features, none of which is empty."""
        import numpy as np

        # The last row of weights, for unknown features, is zero.
        rows = list(map(self._rows.get, chain(*batch), repeat(-1)))
        values = np.fromiter(chain(*map(dict.values, batch)), float, len(rows))
        starts = [0, *accumulate(map(len, batch[:-1]))]
        terms = self._first.take(rows, axis=0)
        terms *= values[:, None]
        units = np.add.reduceat(terms, starts)
        units += self._first[self._rows["bias"]]
        hidden = np.maximum(units[:, 1:], 0) * self._output
        odds: list[float] = (units[:, 0] + hidden.sum(1)).tolist()
        return odds


@cache
def models() -> dict[str, Model]:
    weights = msgspec.json.decode(WEIGHTS.read_bytes(), type=dict[str, Weights])
    return {name: Model(each) for name, each in weights.items()}
