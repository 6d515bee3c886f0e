"""Picks the few rows that a search looks at, however many the task has."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from synthmill.search.expression import NO_OUTPUT, Row
from synthmill.search.language import Language
from synthmill.search.task import Example

PROBES = 8
_PROBE_CHARACTERS = 50_000
_ROWS_SAMPLED = 1000


def first_examples(examples: Sequence[Example], language: Language) -> list[int]:
    """The indexes of a few examples, of different shapes where there are such.

    Those that no output would meet say little, and are left until a program fails them.
    """
    indexes: Sequence[int] = range(0, len(examples), len(examples) // _ROWS_SAMPLED + 1)
    indexes = [i for i in indexes if not language.meets(NO_OUTPUT, examples[i].output)] or indexes
    if len(indexes) <= language.first_examples:
        return list(indexes)
    groups = _by_shape([examples[index].inputs for index in indexes], language)
    return [indexes[place] for place, _ in _spread(groups, language.first_examples)]


def pick_probes(
    examples: Sequence[Example], inputs: Sequence[Row], language: Language
) -> tuple[tuple[Row, ...], tuple[float, ...]]:
    """Rows that tell programs apart, and for each the share of the task's rows that it stands for.

    They come from the unlabelled inputs, or are invented if there are none.
    """
    shown = {repr(example.inputs) for example in examples[:_ROWS_SAMPLED]}
    sample = {repr(row): row for row in inputs[:: len(inputs) // _ROWS_SAMPLED + 1]}
    rows = [row for text, row in sample.items() if text not in shown]
    # Every candidate runs on every probe, so long rows make for few probes.
    count = max(1, min(PROBES, _PROBE_CHARACTERS // max(map(len, [*shown, *sample]))))
    if not rows:
        invented = language.invent_rows([example.inputs for example in examples[:count]])[:count]
        return tuple(invented), (0.0,) * len(invented)

    groups = _by_shape(rows, language)
    picked = _spread(groups, count)
    places = [group for _, group in picked]
    shares = [len(groups[group]) / places.count(group) for group in places]
    return tuple(rows[index] for index, _ in picked), tuple(s / sum(shares) for s in shares)


def _by_shape(rows: Sequence[Row], language: Language) -> list[list[int]]:
    """Indexes of the rows, grouped by shape, with the commonest shape first."""
    groups: dict[Hashable, list[int]] = defaultdict(list)
    for index, row in enumerate(rows):
        groups[language.shape(row)].append(index)
    return sorted(groups.values(), key=len, reverse=True)


def _spread(groups: list[list[int]], count: int) -> list[tuple[int, int]]:
    """A member of each group, then a second of each, and so on: (the member, its group)."""
    return [
        (members[turn], group)
        for turn in range(count)
        for group, members in enumerate(groups[:count])
        if turn < len(members)
    ][:count]
