"""Typed, higher-order programs over nested lists and trees, after λ² (Feser et al. 2015)."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from importlib import import_module

from synthmill.domains.functional.language import Functional
from synthmill.domains.functional.ranking import (
    FunctionalChecker,
    FunctionalRanker,
    improvement_budget,
)
from synthmill.search.core.domain import WRITTEN_RANKER, Domain, RankerFactory
from synthmill.search.core.solver import Run
from synthmill.search.core.space import Problem
from synthmill.search.pipeline import enumerated
from synthmill.search.pipeline.loading import example_loader
from synthmill.search.program.expression import Expr, Term
from synthmill.search.program.program import Program

FUNCTIONAL = Functional()  # It has no types of a task, and so serves saved programs.
_OPTIONS = replace(enumerated.OPTIONS, first_examples=12, checker=FunctionalChecker())
_ALTERNATIVES, _ALTERNATIVES_EXTRA_COST = 4, 4
_LEAST_WORK_FOR_ALTERNATIVES, _MOST_WORK_FOR_ALTERNATIVES = 15_000, 500_000


def _alternatives(
    language: Functional, problem: Problem, found: list[Term], _: Run
) -> Iterable[Expr]:
    """A second search, which tells terms apart on the task's other rows too."""
    from synthmill.search.enumeration.space import EnumerativeSpace  # NumPy is slow to import.

    if not any(problem.weights):
        return ()
    space = EnumerativeSpace(language, replace(problem, keep=max(problem.keep, _ALTERNATIVES)))
    work = improvement_budget(problem, found[0]) / 2 + _LEAST_WORK_FOR_ALTERNATIVES
    ceiling = found[0].cost + _ALTERNATIVES_EXTRA_COST + 1
    return (term.expr for term in space.browse(ceiling, min(work, _MOST_WORK_FOR_ALTERNATIVES)))


def _to_python(program: Program) -> str:
    from synthmill.domains.functional.export.comprehensions import to_comprehensions

    return to_comprehensions(program)


def _warm_up(run: Run) -> None:
    enumerated.warm_up(run)
    import_module("synthmill.domains.functional.solver.grammar")


DOMAIN = Domain(
    Functional.name,
    example_loader(
        FUNCTIONAL, _OPTIONS, f"{__name__}.solver.sketches:FunctionalSketcher", Functional.for_task
    ),
    solvers={"enumerate": replace(enumerated.ENUMERATE, alternatives=_alternatives)},
    stops=enumerated.STOPS,
    rankers={WRITTEN_RANKER: RankerFactory(lambda *_: FunctionalRanker())},
    exporters={"python": _to_python},
    restore=partial(Program.from_json, FUNCTIONAL),
    detect=lambda task: bool(task.examples),
    warm_up=_warm_up,
    rules=(*enumerated.RULES, "deduction"),
)
