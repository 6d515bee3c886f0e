"""A policy orders the frontier. It never prunes, so a wrong one costs time and not answers."""

from collections.abc import Sequence
from typing import Any, Protocol

from synthmill.search.space import Node, Space


class Policy(Protocol):
    batch: int  # How many nodes to expand before it is asked about their children.
    calls: int  # How often a model was asked.

    def priorities(self, space: Space[Any], nodes: Sequence[Node[Any]]) -> Sequence[float]:
        """A number for each node: the lower, the sooner."""


class Unguided:
    """Goes by the admissible bound."""

    batch = 1
    calls = 0

    def priorities(self, space: Space[Any], nodes: Sequence[Node[Any]]) -> Sequence[float]:
        return [node.bound + node.delay for node in nodes]
