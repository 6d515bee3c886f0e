"""Finds examples that contradict each other, and outliers that look like typos.

An example is only called a typo if it is a near miss of a program that the others support well.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from synthmill.search.core.budget import Budget
from synthmill.search.diagnostics.checks import Fit, OutlierDetector, RowChecker
from synthmill.search.diagnostics.evidence import Support
from synthmill.search.diagnostics.questions import confidence
from synthmill.search.diagnostics.survey import Survey
from synthmill.search.program.errors import excerpt
from synthmill.search.program.expression import NO_OUTPUT, Row
from synthmill.search.program.language import Example

_FEWEST_FOR_A_TYPO = 4
_WELL_EVIDENCED = 0.8  # The least confidence in what the other examples imply.
_AS_CHEAP = 20

# Fits some examples, starting from those at these indexes.
FitOthers = Callable[[list[Example], Sequence[int]], Support | None]


class Conflict(NamedTuple):
    suspects: list[int]
    implied: list[Any]  # What the others imply for each suspect. None if they don't agree.
    message: str


class _Prediction(NamedTuple):
    cost: int  # The cost of the program that fits the other examples.
    implied: Any


def find_conflict(examples: Sequence[Example]) -> Conflict | None:
    """Equal inputs with unequal outputs. The minority is suspect; in a tie, all of them are."""
    by_inputs = defaultdict(list)
    for index, example in enumerate(examples):
        by_inputs[repr(example.inputs)].append(index)

    implied: dict[int, Any] = {}
    message = ""
    for group in by_inputs.values():
        outputs = {index: repr(examples[index].output) for index in group}
        if len(set(outputs.values())) == 1:
            continue
        (commonest, votes), (_, next_votes) = Counter(outputs.values()).most_common(2)
        winner = next(examples[i].output for i in group if outputs[i] == commonest)
        is_tie = votes == next_votes
        implied |= {
            i: None if is_tie else winner for i in group if is_tie or outputs[i] != commonest
        }
        other = next(i for i in group if outputs[i] != outputs[group[0]])
        message = message or (
            f"examples[{group[0]}] and examples[{other}] have the same inputs but different "
            "outputs: correct or remove one of them"
        )
    suspects = sorted(implied)
    return Conflict(suspects, [implied[i] for i in suspects], message) if suspects else None


def find_typo(
    checker: RowChecker,
    detector: OutlierDetector,
    examples: Sequence[Example],
    fit: Fit,
    support: Support | None,
    fit_others: FitOthers,
    budget: Budget,
) -> Conflict | None:
    """`support` is for the program that fits all the examples, if there is one."""
    is_enough = len({example.inputs for example in examples}) >= _FEWEST_FOR_A_TYPO
    if not is_enough or not fit.outcome.is_complete:
        return None
    found = {}
    # If the searched examples have no program, a lone typo must be among them.
    for index in sorted(detector.suspects(support) if support else fit.shown):
        row, typed = examples[index].inputs, examples[index].output
        kept = [i for i, example in enumerate(examples) if example.inputs != row]
        first = [kept.index(i) for i in fit.shown if i in kept]
        others = fit_others([examples[i] for i in kept], first if len(first) > 1 else ())
        if others is None or (support and others.program.cost + _AS_CHEAP > support.program.cost):
            continue
        (implied,) = others.language.term(others.program.expr, [row]).values
        is_near = implied is not NO_OUTPUT and detector.is_slip(typed, implied)
        if is_near and _is_well_evidenced(checker, others, row, implied, budget):
            found[index] = _Prediction(others.program.cost, implied)
    return _blame(found, examples) if found else None


def _is_well_evidenced(
    checker: RowChecker, support: Support, row: Row, output: Any, budget: Budget
) -> bool:
    """Whether the program would be trusted on this row, had the row not been an example."""
    with budget.paused():
        survey = Survey(support, checker.traits(support.program.expr), {row: output}, budget)
    return confidence(checker.hazards(survey)) >= _WELL_EVIDENCED


def _blame(found: Mapping[int, _Prediction], examples: Sequence[Example]) -> Conflict:
    """The suspect is the one whose absence leaves the simplest program."""
    least = min(cost for cost, _ in found.values())
    implied = {index: value for index, (cost, value) in found.items() if cost <= least + _AS_CHEAP}
    message = "; or else ".join(
        f"examples[{index}] has {excerpt(examples[index].output)}, "
        f"but the others imply {excerpt(value)}"
        for index, value in implied.items()
    )
    return Conflict(
        list(implied),
        list(implied.values()),
        f"{message}: correct it, or add another like it if it is right",
    )
