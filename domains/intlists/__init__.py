"""DeepCoder's language: straight-line programs over integers and flat lists of them."""

from functools import partial
from importlib import import_module

from synthmill.domains.intlists.guidance.factories import POLICIES
from synthmill.domains.intlists.language import IntLists
from synthmill.domains.intlists.space import PrefixSpace
from synthmill.search.core.best_first import BestFirst, astar, branch_and_bound, search
from synthmill.search.core.budget import Budget
from synthmill.search.core.domain import Domain
from synthmill.search.core.frontier import LocalFrontier
from synthmill.search.core.solver import Run
from synthmill.search.core.space import Problem
from synthmill.search.core.task import Task
from synthmill.search.pipeline.examples import ExampleOptions
from synthmill.search.pipeline.loading import example_loader
from synthmill.search.program.program import Program

INTLISTS = IntLists()
_COMPILING_WORK = 80_000  # Enough for each of the searches to have a turn.


def _to_python(program: Program) -> str:
    from synthmill.domains.intlists.export import to_comprehensions

    return to_comprehensions(program)


def _detect(task: Task) -> bool:
    return any(all(map(INTLISTS.type_name, (*e.inputs, e.output))) for e in task.examples[:1])


def _warm_up(_: Run) -> None:
    for module in "psutil", f"{__name__}.compiled":
        import_module(module)


def _compile(run: Run) -> None:
    """A few steps on a hard problem compile, or load, all that a search runs."""
    budget = Budget(3600, 1024, work=_COMPILING_WORK)
    problem = Problem((([3, 1, 2, 8, 5, 4],),), ([1009, -997, 991, 17, -601, 263],), budget)
    space = run.policy.steer(PrefixSpace(INTLISTS, problem), problem)
    search(space, LocalFrontier(problem), astar, run.policy, budget, "first")


DOMAIN = Domain(
    INTLISTS.name,
    example_loader(INTLISTS, ExampleOptions(first_examples=5), f"{__name__}.sketches:ListSketcher"),
    solvers={
        "astar": BestFirst(PrefixSpace),
        "bnb": BestFirst(PrefixSpace, branch_and_bound),
        "sort-and-add": BestFirst(PrefixSpace),
    },
    stops=("first", "optimal"),
    policies=POLICIES,
    exporters={"python": _to_python},
    restore=partial(Program.from_json, INTLISTS),
    detect=_detect,
    warm_up=_warm_up,
    compile=_compile,
    rules=("order", "commutative", "unused", "equal-values", "screen", "kernel", "bidirectional"),
)
