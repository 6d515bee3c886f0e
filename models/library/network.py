"""The recognition network, which reads a task's examples and predicts each symbol's uses."""

from collections.abc import Callable
from functools import cached_property
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from synthmill.models.library import perceptron
from synthmill.models.library.features import ENCODING, Encoder, Features
from synthmill.search.core.networks import Answer, Request
from synthmill.search.core.space import Problem
from synthmill.search.enumeration.grammar import Grammar
from synthmill.search.enumeration.language import Enumerated

MOST_WIDTH = 4096  # Of any layer that is read.
_Width = Meta(min_length=1, max_length=MOST_WIDTH)


class Network(Struct, frozen=True, forbid_unknown_fields=True, dict=True):
    encoding: Annotated[str, Meta(max_length=64)]  # The fingerprint of its features.
    keys: Annotated[tuple[int, ...], _Width]  # The features that it reads, in rising order.
    symbols: Annotated[tuple[str, ...], _Width]
    # Each is a matrix of little-endian half floats, with a row for each input and one for the bias.
    layers: Annotated[tuple[bytes, ...], Meta(min_length=1, max_length=4)]

    def __post_init__(self) -> None:
        if (
            list(self.keys) != sorted(set(self.keys))
            or not 0 <= self.keys[0] <= self.keys[-1] < 2**32
        ):
            raise ValueError("a network's keys are 32-bit numbers in rising order")
        if self.matrices[-1].shape[1] != len(self.symbols):
            raise ValueError("a network's last layer has a column for each symbol")

    @property
    def is_stale(self) -> bool:
        """Whether it was trained on features that this version doesn't make."""
        return self.encoding != ENCODING

    @cached_property
    def matrices(self) -> list[perceptron.Array]:
        found, rows = [], len(self.keys) + 1
        for layer in self.layers:
            columns, rest = divmod(len(layer), 2 * rows)
            if rest or not 0 < columns <= MOST_WIDTH:
                raise ValueError("a network's layers don't fit together")
            found.append(np.frombuffer(layer, "<f2").reshape(rows, columns).astype(np.float32))
            if not np.isfinite(found[-1]).all():
                raise ValueError("a network's numbers are all finite")
            rows = columns + 1
        return found

    @cached_property
    def _keys(self) -> perceptron.Array:
        return np.array(self.keys, np.uint32)

    def answer(self, request: Request) -> perceptron.Array:
        """For each row of `features`, the log of each symbol's expected uses."""
        return perceptron.forward(self.matrices, request["features"])[-1]

    def predict(
        self,
        language: Enumerated,
        problem: Problem,
        grammar: Grammar,
        ask: Callable[[Request], Answer] | None = None,
    ) -> dict[str, float]:
        """How often the task's program is expected to use each symbol."""
        encoder = Encoder(language, grammar, problem.inputs)
        request = {"features": dense(self._keys, encoder.encode(problem.outputs))[None]}
        problem.budget.policy_calls += 1
        problem.budget.spend(encoder.work)
        logs = ask(request)() if ask else self.answer(request)
        return dict(zip(self.symbols, np.exp(logs[0]).tolist(), strict=True))


def dense(keys: perceptron.Array, features: Features) -> perceptron.Array:
    """The value of each of these keys."""
    places = keys.searchsorted(features.keys).clip(max=len(keys) - 1)
    is_read, row = keys[places] == features.keys, np.zeros(len(keys), np.float32)
    row[places[is_read]] = features.values[is_read]
    return row
