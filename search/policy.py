"""A policy orders the frontier. It never prunes, so a wrong one costs time and not answers."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from synthmill.search.networks import Model, Oracle
from synthmill.search.space import Node, Problem, Space


class Policy:
    """This one is unguided: it goes by the admissible bound."""

    batch = 1  # How many nodes to expand at once.
    # With `stop` at `first`, spare nodes go on for so much more priority once there are programs.
    encore = 0.0

    def steer(self, space: Space[Any], problem: Problem) -> Space[Any]:
        """A space with the same programs, which may ask a network as it expands its nodes."""
        return space

    def wants_spares(self, space: Space[Any]) -> bool:
        """Whether spare nodes go next. They have an order of their own, apart from the others."""
        return False

    def priorities(self, space: Space[Any], nodes: Sequence[Node[Any]]) -> Sequence[float]:
        """A number for each node: the lower, the sooner."""
        return [node.bound + node.delay for node in nodes]


class Guide(NamedTuple):
    """A learned policy that a language offers."""

    name: str
    model: Model
    policy: Callable[[Oracle], Policy]
