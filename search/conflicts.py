"""Finds the examples that the others speak against."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from synthmill.search.evaluate import evaluator
from synthmill.search.expression import NO_OUTPUT
from synthmill.search.fitting import Fitter, Outcome
from synthmill.search.sampling import Evidence
from synthmill.search.table import excerpt
from synthmill.search.task import Example

_FEWEST_FOR_A_TYPO = 4
_MOST_COMPARED = 1000  # Rows that a suspect is held against.
_CLEARLY_CHEAPER = 1.5


class Conflict(NamedTuple):
    suspects: list[int]
    implied: list[Any]  # What the others imply for each suspect. None if they don't agree.
    message: str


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
        implied |= {i: None if is_tie else winner for i in group if is_tie or outputs[i] != commonest}
        other = next(i for i in group if outputs[i] != outputs[group[0]])
        message = message or (
            f"examples[{group[0]}] and examples[{other}] have the same inputs but different "
            "outputs: correct or remove one of them"
        )
    suspects = sorted(implied)
    return Conflict(suspects, [implied[i] for i in suspects], message) if suspects else None


def find_typo(
    examples: Sequence[Example], evidence: Evidence, outcome: Outcome, fitter: Fitter
) -> Conflict | None:
    """An example that is like the others, but which a simpler program for all of those fails."""
    language = fitter.parts.language
    cases = language.count_cases(outcome.programs[0].expr) if outcome.programs else None
    if not language.has_typos or len(examples) < _FEWEST_FOR_A_TYPO or cases == 1:
        return None
    found: list[tuple[int, int, Any]] = []
    # The searched examples have no simple program, so a lone typo must be among them.
    for index in outcome.searched if outcome.is_complete else ():
        suspect, others = examples[index], [*examples[:index], *examples[index + 1 :]]
        if language.stands_out(suspect.inputs, [other.inputs for other in others[:_MOST_COMPARED]]):
            continue
        rest = [i - (i > index) for i in outcome.searched if i != index]
        for term in fitter.fit(others, evidence, rest if len(rest) > 1 else ()).programs[:1]:
            value = evaluator(term.expr, language.operators)(suspect.inputs)
            # Each of its cases needs two examples to be believed.
            is_simpler = language.count_cases(term.expr) <= (1 if cases else len(others) // 2)
            if is_simpler and value is not NO_OUTPUT and not language.meets(value, suspect.output):
                found.append((term.cost, index, value))
    if not found:
        return None
    least = min(cost for cost, _, _ in found)
    implied = {i: v for cost, i, v in sorted(found, key=lambda f: f[1]) if cost <= least * _CLEARLY_CHEAPER}
    message = "; or else ".join(
        f"examples[{index}] has {excerpt(examples[index].output)}, but the others imply {excerpt(value)}"
        for index, value in implied.items()
    )
    return Conflict(list(implied), list(implied.values()), f"{message}: correct or remove it")
