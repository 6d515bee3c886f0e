"""How a search asks a network, wherever that runs."""

from collections.abc import Callable, Mapping
from hashlib import blake2b
from typing import Any, NamedTuple, Protocol

Request = Mapping[str, Any]  # NumPy arrays, by the names of the network's inputs.
Answer = Callable[[], Any]  # Waits for the scores: a row for each question.


class Model(NamedTuple):
    """A network that a domain's policy or ranker uses."""

    name: str
    fingerprint: str  # A hash of the language and its encoding, so that stale weights are refused.


# This model is no network, but the counts of a PCFG, which users learn for each domain.
LEARNED_GRAMMAR = Model("grammar", "")


class ModelClient(Protocol):
    """A model's network, as one search sees it."""

    def ask(self, request: Request) -> Answer:
        """The caller may ask more before it waits, or never wait. Other tasks may run meanwhile."""

    def compare(self, predicted: float, reached: int) -> None:
        """Note what the network said that a search's best program would cost, and what it did."""


def fingerprint(*facts: object) -> str:
    return blake2b(repr(facts).encode(), digest_size=8).hexdigest()
