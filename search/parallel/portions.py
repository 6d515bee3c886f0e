"""Divides a tree of weighted units among processes, by proportional mapping.

The units lie side by side on the line from 0 to 1, each as long as its weight, and each process
has an equal stretch of that line. A unit that lies in several stretches is divided again. So a
process keeps the same units from round to round, along with the banks that it has built for them.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

# A process gives the others' units this much of their usual work. So no unit is ever dropped,
# whatever becomes of the other processes, and one that is quick to solve never waits for them.
FOR_OTHERS = 1 / 8
_GOLDEN_RATIO = (5**0.5 - 1) / 2


class Portion(NamedTuple):
    """The stretch of a unit that is one process's own."""

    start: float = 0
    end: float = 1
    # Processes that share a unit each build its banks. So an end moves by up to this much, which
    # is half of a stretch, if it then falls between two units.
    slack: float = 0

    @classmethod
    def of(cls, place: int, processes: int) -> "Portion":
        if processes == 1:
            return WHOLE
        return cls(place / processes, (place + 1) / processes, 0.5 / processes)

    def divide(self, weights: Sequence[float]) -> "list[tuple[float, Portion]]":
        """For each inner unit, a factor for its work, and the portion of it."""
        if self == WHOLE or not (total := sum(weights)):
            return [(1, WHOLE)] * len(weights)
        edges = [edge / total for edge in accumulate(weights, initial=0)]
        start, end = self._moved(self.start, edges), self._moved(self.end, edges)
        parts: list[tuple[float, Portion]] = []
        for low, high in pairwise(edges):
            if start <= low and high <= end:
                parts.append((1, WHOLE))
            elif end <= low or high <= start:
                parts.append((FOR_OTHERS, WHOLE))
            else:
                inner = max(start, low) - low, min(end, high) - low, self.slack
                parts.append((1, Portion(*(each / (high - low) for each in inner))))
        return parts

    def has(self, index: int) -> bool:
        """For units with no known end. Any run of indexes is spread evenly over the line."""
        return self.start <= index * _GOLDEN_RATIO % 1 < self.end

    def among_helpers(self) -> "Portion | None":
        """For a process's portion of a whole search, that of the work that only helpers do."""
        processes = round(1 / (self.end - self.start))
        return Portion.of(round(self.start * processes) - 1, processes - 1) if self.start else None

    def _moved(self, end: float, edges: Sequence[float]) -> float:
        nearest = min(edges, key=lambda edge: abs(edge - end))
        return nearest if abs(nearest - end) < self.slack else end


WHOLE = Portion()
