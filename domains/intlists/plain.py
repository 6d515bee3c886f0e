"""Extends prefixes with the plain evaluator, which is exact for numbers of any size."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from synthmill.domains.intlists.operators import OPERATORS
from synthmill.domains.intlists.statements import KINDS, Catalogue, Kind, Statement
from synthmill.search.core.space import Problem
from synthmill.search.program.evaluate import compiled
from synthmill.search.program.expression import NO_OUTPUT


def _function(kind: Kind) -> Callable[..., Any]:
    if kind.function is None:
        return kind.operator.function
    return partial(kind.operator.function, compiled(kind.function, OPERATORS, pays=False)(()))


FUNCTIONS = [_function(kind) for kind in KINDS]


def next_statements(
    problem: Problem, catalogue: Catalogue, prefix: Sequence[int], length: int
) -> Iterator[int]:
    """The places of the statements that may follow a prefix in a program of this length.

    For the last statement, these are only the ones that give the outputs.
    """
    variables = [list(column) for column in zip(*problem.inputs, strict=True)]
    unused: set[int] = set()
    for place in prefix:
        statement = catalogue.statements[place]
        unused = unused.difference(statement.args) | {len(variables)}
        variables.append(list(_results(statement, variables)))
        if NO_OUTPUT in variables[-1]:  # The kernel passes on prefixes that it could not evaluate.
            return

    left = length - len(prefix) - 1
    is_list = [isinstance(values[0], list) for values in variables]
    first = prefix[-1] + 1 if prefix and "order" not in problem.disabled else 0
    work = 2 + sum(len(value) for value in problem.inputs[0] if isinstance(value, list)) / 2
    for place in range(first, catalogue.ends[len(variables)]):
        kind, args = statement = catalogue.statements[place]
        if tuple([is_list[arg] for arg in args]) != KINDS[kind].takes_lists:
            continue
        # Each later statement can use up at most one more variable than it makes.
        if len(unused.difference(args)) > left and "unused" not in problem.disabled:
            continue
        problem.budget.spend(work)
        problem.budget.candidates += 1
        results = _results(statement, variables)
        if not left:
            if all(a == b for a, b in zip(results, problem.outputs, strict=True)):
                yield place
            continue
        values = list(results)
        if NO_OUTPUT not in values and (values not in variables or keeps_equal_values(problem)):
            yield place


def keeps_equal_values(problem: Problem) -> bool:
    """Whether to keep a statement that is observationally equivalent to an earlier variable.

    When several programs are wanted, it may still differ on the probe rows.
    """
    return problem.keep > 1 or "equal-values" in problem.disabled


def _results(statement: Statement, variables: Sequence[Sequence[Any]]) -> Iterator[Any]:
    return map(FUNCTIONS[statement.kind], *[variables[arg] for arg in statement.args])
