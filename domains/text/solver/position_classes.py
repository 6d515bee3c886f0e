"""Finds the positions that evaluate to an offset in one example, in equivalence classes."""

from collections.abc import Sequence
from functools import cached_property
from operator import itemgetter

from synthmill.domains.text.operators.fields import literals_in
from synthmill.domains.text.operators.positions import END, Position, locate, positions_at
from synthmill.domains.text.solver.context import TextDeducer
from synthmill.search.program.expression import NO_OUTPUT, Term


class PositionClass:
    """Positions that are observationally equivalent: they give the same offset on each example."""

    def __init__(
        self,
        deducer: TextDeducer,
        source: Term,
        offsets: Sequence[int],
        members: list[tuple[int, Position]],
    ) -> None:
        self.offsets = offsets
        self._members = members  # Each position follows its cost, and the cheapest comes first.
        self._keep = deducer.problem.keep
        self._needed_rows = deducer.needed_rows
        self._texts = source.values

    @cached_property
    def cheapest(self) -> list[tuple[int, Position]]:
        """The cheapest few members that differ on the probes.

        This is lazy because the examples refute most classes. Counts from the left, counts from the
        right, the end and patterns each have their own quota, since they combine in different ways.
        """
        kept = []
        seen: dict[tuple[object, ...], set[tuple[int | None, ...]]] = {}
        for cost, position in self._members:
            offsets = self._on_probes(position)
            if offsets is not None:
                sort = (int, position >= 0) if isinstance(position, int) else (position == END,)
                others = seen.setdefault((*sort, None in offsets), set())
                if len(others) < self._keep and offsets not in others:
                    others.add(offsets)
                    kept.append((cost, position))
        return kept

    def _on_probes(self, position: Position) -> tuple[int | None, ...] | None:
        """The position's offsets on the probes, or None if it fails on one that needs an output."""
        offsets = []
        for row in range(len(self.offsets), len(self._texts)):
            text = self._texts[row]
            offset = None if text is NO_OUTPUT else locate(text, position)
            if offset is None and row in self._needed_rows:
                return None
            offsets.append(offset)
        return tuple(offsets)


def position_classes(
    deducer: TextDeducer,
    source: Term,
    example: int,
    offsets: range,
    is_start: bool,
    ceiling: int,
) -> list[PositionClass]:
    """The classes of the positions that give one of these offsets in the example's source text."""
    memo, classes = deducer.context.memo, []
    for offset in offsets:
        deducer.problem.budget.check()
        key = source.values, example, offset, is_start, deducer.needed_rows, deducer.problem.keep
        complete_below, found = memo.get(key, (0, []))
        if complete_below < ceiling:
            found = _find(deducer, source, example, offset, is_start, ceiling)
            memo[key] = ceiling, found
        classes += found
    return classes


def _find(
    deducer: TextDeducer, source: Term, example: int, offset: int, is_start: bool, ceiling: int
) -> list[PositionClass]:
    texts = source.values[: len(deducer.problem.inputs)]
    literals, longest = literals_in(source, deducer), max(map(len, texts))
    found = positions_at(texts[example], offset, is_start, literals, longest, ceiling)
    members: dict[tuple[int, ...], list[tuple[int, Position]]] = {}
    for cost, position in sorted(found, key=itemgetter(0)):
        if cost >= ceiling:
            break
        offsets = []
        for text in texts:
            if (at := offset if text is texts[example] else locate(text, position)) is None:
                break
            offsets.append(at)
        else:
            members.setdefault(tuple(offsets), []).append((cost, position))
    return [PositionClass(deducer, source, *each) for each in members.items()]
