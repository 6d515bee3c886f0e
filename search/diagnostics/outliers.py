"""Finds examples that contradict each other, and outliers that look like typos.

An example is only called a typo if it is a near miss of a program that the others support well.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from math import inf
from typing import Any, NamedTuple

from synthmill.search.core.budget import Budget
from synthmill.search.diagnostics.checks import Fit, OutlierDetector, RowChecker
from synthmill.search.diagnostics.questions import SURE, confidence
from synthmill.search.diagnostics.rows import Outputs
from synthmill.search.diagnostics.survey import Survey
from synthmill.search.program.errors import excerpt
from synthmill.search.program.expression import NO_OUTPUT
from synthmill.search.program.language import Example, Language
from synthmill.search.program.values import key_of

_FEWEST_FOR_A_TYPO = 4
_AS_CHEAP = 20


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
        by_inputs[key_of(example.inputs)].append(index)

    implied: dict[int, Any] = {}
    message = ""
    for group in by_inputs.values():
        outputs = {index: key_of(examples[index].output) for index in group}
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


class TypoSearch(NamedTuple):
    """Leaves out each suspect in turn, and sees what the other examples imply for it."""

    language: Language
    checker: RowChecker
    detector: OutlierDetector
    # Fits some examples, starting from those at these indexes.
    fit_others: Callable[[list[Example], Sequence[int]], Fit]

    def find(self, examples: Sequence[Example], fit: Fit) -> Conflict | None:
        is_enough = len({example.inputs for example in examples}) >= _FEWEST_FOR_A_TYPO
        if not is_enough or not fit.outcome.is_complete:
            return None
        # If the searched examples have no program, a lone typo must be among them.
        suspects, most_cost = fit.shown, inf
        if fit.programs:
            suspects = [*self.detector.suspects(fit.support(self.language, examples))]
            most_cost = fit.programs[0].cost - _AS_CHEAP
        found = {index: self._without(index, examples, fit.shown) for index in sorted(suspects)}
        near = {index: each for index, each in found.items() if each and each.cost <= most_cost}
        return _blame(near, examples) if near else None

    def _without(
        self, index: int, examples: Sequence[Example], shown: Sequence[int]
    ) -> _Prediction | None:
        """What the others imply for an example, if they are sure of it and it is a near miss."""
        row = examples[index].inputs
        kept = [i for i, example in enumerate(examples) if example.inputs != row]
        others, first = [examples[i] for i in kept], [kept.index(i) for i in shown if i in kept]
        fit = self.fit_others(others, first if len(first) > 1 else ())
        for program in fit.programs[:1]:
            (implied,) = self.language.term(program.expr, [row]).values
            if implied is not NO_OUTPUT and self.detector.is_slip(examples[index].output, implied):
                support, traits = (
                    fit.support(self.language, others),
                    self.checker.traits(program.expr),
                )
                survey = Survey(support, traits, Outputs({row: implied}), Budget(inf, inf))
                if confidence(self.checker.hazards(survey)) >= SURE:
                    return _Prediction(program.cost, implied)
        return None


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
