"""Finds the computed values that the outputs of one problem seem to hold."""

from collections.abc import Iterable

from synthmill.domains.text.computed.applying import Applier
from synthmill.domains.text.computed.formulas import find_formulas
from synthmill.domains.text.computed.functions import Function
from synthmill.domains.text.computed.offsets import find_ages, find_dates
from synthmill.domains.text.computed.sources import sources_of
from synthmill.domains.text.computed.targets import Targets
from synthmill.domains.text.operators.caches import cached
from synthmill.domains.text.solver.context import Computed
from synthmill.search.core.budget import Budget
from synthmill.search.core.space import Problem
from synthmill.search.program.expression import Row
from synthmill.search.program.language import Language

_LONGEST_OUTPUT = 2000


def find_computed(
    language: Language, functions: Iterable[Function], problem: Problem, is_part: bool
) -> Computed:
    # Something can be computed for any one example, so it would get a branch of its own.
    if is_part and len(set(problem.outputs)) == 1:
        return Computed()
    if not any(problem.outputs) or max(map(len, problem.outputs)) > _LONGEST_OUTPUT:
        return Computed()
    examples = problem.inputs, problem.outputs
    return _find(language, tuple(functions), *examples, problem.sample, is_part, problem.budget)


@cached(256)
def _find(
    language: Language,
    functions: tuple[Function, ...],
    rows: tuple[Row, ...],
    outputs: tuple[str, ...],
    sample: tuple[Row, ...],
    is_part: bool,
    budget: Budget,
) -> Computed:
    """Each kind of value is only worked out if an output has something that its row lacks."""
    sources, targets = sources_of(language, rows, sample, budget), Targets(rows, outputs, is_part)
    applier = Applier(functions, sources, targets)
    numbers = find_formulas(sources, applier.numbers, targets) if targets.numbers else []
    numbers += find_ages(sources, targets) if targets.numbers else ()
    dates = find_dates(sources, applier, targets) if targets.has_new_digits else []
    return Computed(*([term.expr for term in some] for some in (applier.texts(), numbers, dates)))
