"""Picks the few rows that a search looks at, however many the task has."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import accumulate

from synthmill.search.core.space import Evidence
from synthmill.search.program.expression import NO_OUTPUT, Row
from synthmill.search.program.language import Example, Language
from synthmill.search.program.values import key_of

PROBES = 8
_PROBE_CHARACTERS = 50_000
_ROWS_SAMPLED = 1000
_SAMPLE = 200
_MOST_MISFITS = 3
# The weights of probes that are added: one that tells two programs apart, and any other.
_TELLING, _RARE = 0.25, 0.001
_MOST_MORE_PROBES = 24


def first_examples(examples: Sequence[Example], language: Language, count: int) -> list[int]:
    """The indexes of a few examples, of different shapes where there are such.

    Those that no output would meet say little, and are left until a program fails them.
    """
    indexes: Sequence[int] = range(0, len(examples), len(examples) // _ROWS_SAMPLED + 1)
    indexes = [i for i in indexes if not language.meets(NO_OUTPUT, examples[i].output)] or indexes
    if len(indexes) <= count:
        return list(indexes)
    groups = _by_shape([examples[index].inputs for index in indexes], language)
    return [indexes[place] for place, _ in _spread(groups, count)]


def gather_evidence(
    examples: Sequence[Example], inputs: Sequence[Row], language: Language
) -> Evidence:
    inputs = [
        row for row in inputs[:: len(inputs) // _ROWS_SAMPLED + 1] if not language.is_blank(row)
    ]
    listed = set(map(repr, inputs))
    shown = [example.inputs for example in examples[:: len(examples) // _ROWS_SAMPLED + 1]]
    rows = [*{repr(row): row for row in shown if repr(row) not in listed}.values(), *inputs]
    size = max(1, min(_SAMPLE, _PROBE_CHARACTERS // max(len(repr(row)) for row in rows)))
    sample = tuple(rows[:: -(-len(rows) // size)])
    return Evidence(*_pick_probes(examples, inputs, language), sample)


def with_misfits(
    evidence: Evidence,
    misfits: Sequence[Row],
    saved: Sequence[Row],
    known: Iterable[Row],
    language: Language,
) -> Evidence | None:
    """More probes, from the `misfits`: the rows on which the best program gives no output.

    It takes one of the `saved` rows, which another program fits, and a few of new shapes. `known`
    has the probes and the examples that are misfits too.
    """
    unseen = [row for row in saved if row not in evidence.probes][:1]
    shapes = [row for row in _new_shapes(misfits, known, language) if row not in unseen]
    wider = _with_probes(evidence, unseen, _TELLING) or evidence
    wider = _with_probes(wider, shapes[:_MOST_MISFITS], _RARE) or wider
    return None if wider is evidence else wider


def with_kinds(evidence: Evidence, rows: Sequence[Row]) -> Evidence | None:
    """More probes, so that alternatives have the chance to differ on each kind of row."""
    return _with_probes(evidence, rows[:_MOST_MORE_PROBES], _RARE)


def _with_probes(evidence: Evidence, more: Sequence[Row], weight: float) -> Evidence | None:
    sizes = accumulate(len(repr(row)) for row in more)
    more = [row for row, size in zip(more, sizes, strict=True) if size <= _PROBE_CHARACTERS]
    if not more:
        return None
    probes, weights, sample = evidence if any(evidence.weights) else ((), (), evidence.sample)
    return Evidence((*probes, *more), weights + (weight,) * len(more), sample)


def _new_shapes(rows: Sequence[Row], known: Iterable[Row], language: Language) -> list[Row]:
    """A row of each shape that the known rows lack, the commonest first."""
    shapes = set(map(language.shape, known)) if rows else set()
    firsts = (rows[group[0]] for group in _by_shape(rows, language))
    return [row for row in firsts if language.shape(row) not in shapes]


def _pick_probes(
    examples: Sequence[Example], inputs: Sequence[Row], language: Language
) -> tuple[tuple[Row, ...], tuple[float, ...]]:
    """They come from the unlabelled inputs, or are invented if there are none."""
    shown = {key_of(example.inputs): example.inputs for example in examples[:_ROWS_SAMPLED]}
    sample = {key_of(row): row for row in inputs}
    rows = [row for key, row in sample.items() if key not in shown]
    # Every candidate runs on every probe, so long rows make for few probes.
    longest = max(len(repr(row)) for row in (shown | sample).values())
    count = max(1, min(PROBES, _PROBE_CHARACTERS // longest))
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
    """A member of each group, then a second of each, and so on: (the member, its group).

    They are far apart, since neighbours in a sorted column are alike.
    """
    return [
        (members[turn * (len(members) // count or 1)], group)
        for turn in range(count)
        for group, members in enumerate(groups[:count])
        if turn < len(members)
    ][:count]
