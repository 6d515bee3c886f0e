"""How a search asks a network, wherever that runs."""

from collections.abc import Callable, Mapping
from hashlib import blake2b
from pathlib import Path
from typing import Any, NamedTuple, Protocol

Request = Mapping[str, Any]  # NumPy arrays, by the names of the network's inputs.
Answer = Callable[[], Any]  # Waits for the scores: a row for each question.


class Model(NamedTuple):
    """A network that a domain's policy or ranker uses."""

    name: str
    fingerprint: str  # A hash of the language and its encoding, so that stale weights are refused.
    generates: str | None = None  # For a generator, the domain whose programs it writes.
    home: Path | None = None  # The folder under which a plug-in ships its weights.


# This model is no network, but the counts of a PCFG, which users learn for each domain.
LEARNED_GRAMMAR = Model("grammar", "")
GENERATOR, BEAM = "generator", "beam"  # The policy that writes programs, and its strategy.


class ModelClient(Protocol):
    """A model's network, as one search sees it."""

    def ask(self, request: Request) -> Answer:
        """The caller may ask more before it waits, or never wait. Other tasks may run meanwhile."""

    def compare(self, predicted: float, reached: int) -> None:
        """Note what the network said that a search's best program would cost, and what it did."""


def fingerprint(*facts: object) -> str:
    return blake2b(repr(facts).encode(), digest_size=8).hexdigest()


def generator_model(domain: str, home: Path | None = None) -> Model:
    """The network that writes a domain's programs. A test ties the number to its encoding."""
    return Model(f"{domain}-{GENERATOR}", fingerprint(GENERATOR, 1), domain, home)
