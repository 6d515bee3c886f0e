"""The parts that the domains which search by bottom-up enumeration have in common."""

from importlib import import_module
from typing import Any

from synthmill.search.core.best_first import BestFirst
from synthmill.search.core.domain import NO_POLICY, UNGUIDED, PolicyFactory
from synthmill.search.core.networks import LEARNED_GRAMMAR
from synthmill.search.core.solver import Run
from synthmill.search.core.space import Problem, Space
from synthmill.search.core.task import Stop
from synthmill.search.enumeration.language import Enumerated
from synthmill.search.pipeline.examples import ExampleOptions


def _space(language: Enumerated, problem: Problem) -> Space[Any]:
    from synthmill.search.enumeration.space import EnumerativeSpace  # NumPy is slow to import.

    return EnumerativeSpace(language, problem)


def warm_up(run: Run) -> None:
    for module in "numpy.random", "psutil", "synthmill.search.enumeration.space":
        import_module(module)


ENUMERATE = BestFirst(_space)
STOPS: tuple[Stop, ...] = "improve", "first", "optimal"
RULES = "equivalence", "inverses", "trees"
# A decision tree fits a few examples by chance, so many that fail must join at once.
OPTIONS = ExampleOptions(first_examples=8, growth=0.5, hole_stop="improve")
# A proof that a program is the cheapest must go by cost, and a PCFG goes by likelihood.
POLICIES = {
    NO_POLICY: UNGUIDED,
    LEARNED_GRAMMAR.name: PolicyFactory(
        lambda _, pcfg: pcfg, LEARNED_GRAMMAR, keeps_optimality=False
    ),
}
