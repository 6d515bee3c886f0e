"""Says which part of a shared search is one process's own."""

from typing import NamedTuple

_GOLDEN_RATIO = (5**0.5 - 1) / 2


class Portion(NamedTuple):
    """Each process has an equal stretch of the line from 0 to 1, and the owner's comes first."""

    start: float = 0
    end: float = 1

    @classmethod
    def of(cls, place: int, processes: int) -> "Portion":
        return cls(place / processes, (place + 1) / processes)

    def has(self, index: int) -> bool:
        """Whether a numbered unit is its own. Any run of indexes is spread evenly over the line."""
        return self.start <= index * _GOLDEN_RATIO % 1 < self.end

    def among_helpers(self) -> "Portion | None":
        """For a process's portion of a whole search, that of the work that only helpers do."""
        processes = round(1 / (self.end - self.start))
        return Portion.of(round(self.start * processes) - 1, processes - 1) if self.start else None


WHOLE = Portion()
