"""The small learned models behind `confidence`. `models/text/calibration.py` fits their weights.

They are part of every text task's result, whatever its ranker and policy. So they run in the
search's own process, and their weights are a file of this package.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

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

        self._index = {name: row for row, name in enumerate(weights.features)}
        self._first = np.array(list(weights.features.values()))
        self._output = np.array(weights.output)
        self._zeros = np.zeros

    def __call__(self, batch: Sequence[Mapping[str, float]]) -> list[float]:
        """The log-odds for each set of features."""
        index, width = self._index, len(self._index)
        pairs = [
            (row * width + index[name], value)
            for row, features in enumerate(batch)
            for name, value in features.items()
            if name in index
        ]
        inputs: Any = self._zeros((len(batch), width))
        inputs.put(*zip(*pairs, strict=True)) if pairs else None
        units = inputs @ self._first[:, 1:] + self._first[index["bias"], 1:]
        linear = inputs @ self._first[:, 0] + self._first[index["bias"], 0]
        odds: list[float] = (linear + units.clip(0) @ self._output).tolist()
        return odds


@cache
def models() -> dict[str, Model]:
    weights = msgspec.json.decode(WEIGHTS.read_bytes(), type=dict[str, Weights])
    return {name: Model(each) for name, each in weights.items()}
