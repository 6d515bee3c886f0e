"""The parts that the domains which search by bottom-up enumeration have in common."""

import gc
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

from synthmill.search.core.best_first import BestFirst, ByExample
from synthmill.search.core.domain import NO_POLICY, UNGUIDED, PolicyFactory
from synthmill.search.core.networks import LEARNED_GRAMMAR
from synthmill.search.core.solver import Outcome, Run
from synthmill.search.core.space import Problem
from synthmill.search.core.task import Stop
from synthmill.search.core.work import WorkCounter
from synthmill.search.enumeration.language import adopt
from synthmill.search.parallel.team import Member, SharedSearch
from synthmill.search.pipeline.examples import ExampleOptions
from synthmill.search.program.expression import Expr, Term

_LARGE_BANK = 0.1  # As a share of the task's memory.


@dataclass(frozen=True)
class Enumerate:
    """A solver for examples in an enumerated language. `alternatives` is as for `BestFirst`."""

    alternatives: Callable[[Any, Problem, list[Term], Run], Iterable[Expr]] | None = None

    def __call__(self, instance: ByExample, run: Run) -> Generator[Expr, None, Outcome]:
        from synthmill.search.enumeration.space import EnumerativeSpace  # NumPy is slow to import.

        def solve(member: Member[Expr]) -> Generator[Expr, None, Outcome]:
            counter.join(member)
            space = partial(EnumerativeSpace, counter=counter, proves=stop == "optimal")
            return BestFirst(space, alternatives=self.alternatives)(instance, run)

        problem, stop = instance.problem(run), run.settings.stop
        key = problem.inputs, problem.outputs, problem.probes, stop
        counter, about = (
            WorkCounter(run.budget),
            SharedSearch(key, Expr, partial(adopt, instance.language)),
        )
        outcome = yield from run.budget.team.run(about, solve)
        # A bank is in reference cycles, and would leave no room for that of the task's next search.
        if counter.bytes > _LARGE_BANK * run.budget.bytes:
            gc.collect()
        return outcome


def warm_up(run: Run) -> None:
    for module in "numpy.random", "psutil", "synthmill.search.enumeration.space":
        import_module(module)


ENUMERATE = Enumerate()
STOPS: tuple[Stop, ...] = "improve", "first", "optimal"
RULES = "equivalence", "inverses", "trees", "cutoff"
# A decision tree fits a few examples by chance, so many that fail must join at once.
OPTIONS = ExampleOptions(first_examples=8, growth=0.5, hole_stop="improve")
# A proof that a program is the cheapest must go by cost, and a PCFG goes by likelihood.
POLICIES = {
    NO_POLICY: UNGUIDED,
    LEARNED_GRAMMAR.name: PolicyFactory(
        lambda _, pcfg: pcfg, LEARNED_GRAMMAR, keeps_optimality=False
    ),
}
