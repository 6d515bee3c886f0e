"""Finds the positions that land on an offset of one example, and groups them by behaviour."""

from collections.abc import Container, Sequence
from operator import itemgetter
from typing import Any

from synthmill.domains.text.clues import Clues
from synthmill.domains.text.fields import literals_in
from synthmill.domains.text.positions import END, Position, locate, positions_at
from synthmill.search.deducer import Deducer
from synthmill.search.expression import NO_OUTPUT, Term

# Where some positions land on the examples, and the cheapest of them, each with its cost.
Group = tuple[tuple[int, ...], list[tuple[int, Position]]]

_NOWHERE = -1


def position_groups(
    deducer: Deducer[Clues], source: Term, example: int, offset: int, is_start: bool, ceiling: int
) -> list[Group]:
    key = source.values, example, offset, is_start
    groups: list[Group]
    reach, groups = deducer.context.landings.get(key, (0, []))
    if reach < ceiling:
        groups = _find(deducer, source, example, offset, is_start, ceiling)
        deducer.context.landings[key] = ceiling, groups
    return groups


def _find(
    deducer: Deducer[Clues], source: Term, example: int, offset: int, is_start: bool, ceiling: int
) -> list[Group]:
    """A group keeps a few of each sort, as counts and patterns don't combine in the same ways."""
    texts, examples = source.values, len(deducer.problem.inputs)
    longest = max(map(len, texts[:examples]))
    found = positions_at(
        texts[example], offset, is_start, literals_in(source, deducer), longest, ceiling
    )
    groups: dict[tuple[int, ...], list[tuple[int, Position]]] = {}
    seen: dict[tuple[object, ...], set[tuple[int, ...]]] = {}
    for cost, position in sorted(found, key=itemgetter(0)):
        if cost >= ceiling:
            break
        landings = (offset,) if len(texts) == 1 else _landings(position, texts, deducer.needed_rows)
        if landings is None:
            continue
        on_examples = landings[:examples]
        sort = (int, position >= 0) if isinstance(position, int) else (None, position == END)
        members = seen.setdefault((sort, _NOWHERE in landings, on_examples), set())
        if len(members) < deducer.problem.keep and landings not in members:
            members.add(landings)
            groups.setdefault(on_examples, []).append((cost, position))
    return list(groups.items())


def _landings(
    position: Position, texts: Sequence[Any], needed: Container[int]
) -> tuple[int, ...] | None:
    landings = []
    for row, text in enumerate(texts):
        offset = None if text is NO_OUTPUT else locate(text, position)
        if offset is None and row in needed:
            return None
        landings.append(_NOWHERE if offset is None else offset)
    return tuple(landings)
