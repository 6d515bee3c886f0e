"""The base class of networks, with what training and serving need of them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from synthmill.search.core.networks import Request

# The limit for one request. The scores take far more memory than the request does.
_MOST_QUESTIONS = 1024
_LEAST_SPREAD = 16


class Servable:
    """The form of a network's requests, by which a server checks them and merges them."""

    questions: str  # The array that has a row for each question.
    # The type and shape of each of a request's arrays. None stands for any length.
    arrays: ClassVar[dict[str, tuple[type, tuple[int | None, ...]]]]

    def blank_request(self) -> Request:
        return {
            name: np.zeros([size or 2 for size in shape], dtype)
            for name, (dtype, shape) in self.arrays.items()
        }

    def check(self, request: Request) -> None:
        """Raises ValueError for a request that would fail a whole batch."""
        if set(request) != set(self.arrays):
            raise ValueError(f"its arrays must be {', '.join(self.arrays)}")
        for name, (dtype, shape) in self.arrays.items():
            array = request[name]
            expected = tuple(fixed or size for fixed, size in zip(shape, array.shape, strict=False))
            if (array.dtype, array.ndim, array.shape) != (dtype, len(shape), expected):
                raise ValueError(f"{name} must be {np.dtype(dtype)}, of the shape {shape}")
            if not array.size:
                raise ValueError(f"{name} is empty")
        if len(request[self.questions]) > _MOST_QUESTIONS:
            raise ValueError(f"it may have {_MOST_QUESTIONS:,} questions")

    def merge(self, requests: Sequence[Request]) -> Request:
        """One request with all these questions. Their arrays differ only in the first axis."""
        return {name: np.concatenate([r[name] for r in requests]) for name in requests[0]}


class Network(nn.Module, Servable, ABC):
    """`forward` takes a request's arrays by name, and returns a row of scores for each question.

    A *question* is one item of a batch, such as one prefix to score. A subclass's docstring goes on
    the model's card.
    """

    # The default number of training steps, which take at most about half an hour on two cores.
    steps: int

    def gather(self, seed: int, steps: int) -> None:
        """Builds the corpus that `draw` samples from, if it doesn't generate fresh data."""

    @abstractmethod
    def draw(self, seed: int) -> Any:
        """A batch of training data. It runs on a thread, during the previous training step."""

    @abstractmethod
    def assess(self, batch: Any) -> dict[str, Tensor]:
        """The batch's `loss`, and other figures for the card."""

    @abstractmethod
    def sample_request(self, seed: int) -> Request:
        """A request like those that a search makes."""

    def tensor(self, array: Any) -> Tensor:
        return torch.tensor(array, device=next(self.parameters()).device)

    def answer(self, request: Request) -> Any:
        with torch.inference_mode():
            return self(**{name: self.tensor(a) for name, a in request.items()}).cpu().numpy()


def layers(*widths: int) -> nn.Sequential:
    """Linear layers, each followed by a ReLU."""
    pairs = pairwise(widths)
    return nn.Sequential(*(part for a, b in pairs for part in (nn.Linear(a, b), nn.ReLU(True))))


class Standardised(nn.Module):
    """Scales bytes to a mean of 0 and a standard deviation of about 1, by the first batch seen."""

    mean: Tensor
    scale: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("scale", torch.zeros(width))

    def forward(self, features: Tensor) -> Tensor:
        numbers = features.float()
        if self.training and not self.scale.any():
            rows = numbers.flatten(0, -2)
            self.mean, self.scale = rows.mean(0), 1 / (rows.std(0) + _LEAST_SPREAD)
        return numbers.sub_(self.mean).mul_(self.scale)


def best_device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"
