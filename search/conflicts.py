"""Finds examples that no program could fit together."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from synthmill.search.task import Example


class Conflict(NamedTuple):
    suspects: list[int]
    message: str


def find_conflict(examples: Sequence[Example]) -> Conflict | None:
    """Equal inputs with unequal outputs. The minority is suspect; in a tie, all of them are."""
    by_inputs = defaultdict(list)
    for index, example in enumerate(examples):
        by_inputs[repr(example.inputs)].append(index)

    suspects: list[int] = []
    message = ""
    for group in by_inputs.values():
        outputs = {index: repr(examples[index].output) for index in group}
        if len(set(outputs.values())) == 1:
            continue
        (commonest, votes), (_, next_votes) = Counter(outputs.values()).most_common(2)
        suspects += [i for i in group if votes == next_votes or outputs[i] != commonest]
        other = next(i for i in group if outputs[i] != outputs[group[0]])
        message = message or (
            f"examples[{group[0]}] and examples[{other}] have the same inputs but different "
            "outputs: correct or remove one of them"
        )
    return Conflict(sorted(suspects), message) if suspects else None
