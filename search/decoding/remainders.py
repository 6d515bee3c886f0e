"""The graph of partial programs. A node is what they leave of the outputs, and an edge a piece."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from heapq import nlargest
from math import log
from typing import Any, NamedTuple

import numpy as np

from synthmill.search.decoding.beam import Spend
from synthmill.search.decoding.vocabulary import Tokens
from synthmill.search.program.expression import NO_OUTPUT

_FIRST_WIDTH, _WIDEST, _GROWTH = 16, 65_536, 4
_OVERHEAD = 32  # A beam takes as long as if it were so much wider.
_MOST_PIECES = 64
_ALIKE = 200  # Of the pieces that agree on the examples, so many are run on other rows.
_BEHAVIOURS = 16  # So many, or more if more programs are wanted, are kept for each remainder.
_WORK_AN_EDGE = 0.5
# A piece that fits is evidence, so the probability of the unexplored ones counts for only so much.
_UNEXPLORED = 0.03


class Position(NamedTuple):
    """How far a partial program has got. These sort so that every edge leads to a later one."""

    done: tuple[int, ...]  # How many items of each output it gives.
    is_wrong: bool = False  # Only with the rule `execution` disabled is such a program kept.


@dataclass
class Remainder:
    width: int = 0  # Of its widest beam so far.
    unexplored: float = 1  # The probability of the pieces that were not in that beam.
    # For each position that it leads to, the pieces that do so, and their probabilities.
    pieces: dict[Position, dict[Tokens, float]] = field(default_factory=dict)
    masses: dict[Position, float] = field(default_factory=dict)  # Their sums.

    @property
    def next_width(self) -> int:
        return self.width * _GROWTH or _FIRST_WIDTH


class _Paths(NamedTuple):
    """Partial programs that behave alike. Probabilities are logarithms here."""

    total: float
    best: float
    pieces: tuple[Tokens, ...]  # Those of the likeliest.


class Remainders:
    def __init__(self, start: Position, goal: Position, spend: Spend) -> None:
        self._start, self._goal, self._spend = start, goal, spend
        self.nodes: dict[Position, Remainder] = {start: Remainder()}

    @property
    def has_program(self) -> bool:
        return self._goal in self.nodes

    def add(self, source: Position, piece: Tokens, chance: float, target: Position) -> None:
        own = self.nodes[source]
        if piece not in (pieces := own.pieces.setdefault(target, {})):
            pieces[piece] = chance
            own.masses[target] = own.masses.get(target, 0) + chance
            self.nodes.setdefault(target, Remainder())

    def most_promising(self) -> Position | None:
        """Where a wider beam is likeliest to find a missing piece, for what it would cost.

        The chance of being on the wanted program's path flows from the start. At each remainder it
        is shared between the pieces that fit and those that are unexplored.
        """
        flow: dict[Position, float] = defaultdict(float, {self._start: 1})
        best, highest = None, 0.0
        for position in sorted(self.nodes):
            own = self.nodes[position]
            self._spend(_WORK_AN_EDGE * (4 + len(own.masses)))
            if position.done == self._goal.done:
                continue
            unexplored = _UNEXPLORED * own.unexplored
            share = flow[position] / (sum(own.masses.values()) + unexplored)
            for target, mass in own.masses.items():
                flow[target] += share * mass
            promise = share * unexplored / (own.next_width + _OVERHEAD)
            if promise > highest and own.width < _WIDEST:
                best, highest = position, promise
        return best

    def programs(
        self, count: int, probe: Callable[[Tokens], tuple[tuple[Hashable, ...], float]]
    ) -> Iterator[tuple[Tokens, ...]]:
        """The likeliest program of each of the likeliest behaviours.

        `probe` gives a piece's values on rows with no known output, and a factor for its chance.
        """
        useful = {self._goal}
        for position in sorted(self.nodes, reverse=True):
            useful |= {position} if useful & self.nodes[position].pieces.keys() else set()
        paths: dict[Position, dict[tuple[Hashable, ...], _Paths]] = defaultdict(dict)
        paths[self._start][()] = _Paths(0, 0, ())
        for position in sorted(useful):
            most = count if position == self._goal else max(count, _BEHAVIOURS)
            kept = nlargest(most, paths.pop(position, {}).items(), key=lambda each: each[1].total)
            if position == self._goal:
                yield from (each.pieces for _, each in kept)
                return
            for target in sorted(useful & self.nodes[position].pieces.keys()):
                steps: dict[tuple[Hashable, ...], _Paths] = {}
                pieces = self.nodes[position].pieces[target].items()
                for piece, chance in nlargest(_ALIKE, pieces, key=lambda each: each[1]):
                    values, factor = probe(piece)
                    own = log(chance * factor)
                    _merge(steps, values, _Paths(own, own, (piece,)))
                for values, step in nlargest(most, steps.items(), key=lambda each: each[1].total):
                    for before, path in kept:
                        if len(path.pieces) < _MOST_PIECES:
                            joined = tuple(map(_joined, before, values)) if before else values
                            _merge(paths[target], joined, _Paths(*map(_joined, path, step)))


def _joined(start: Any, end: Any) -> Any:
    return NO_OUTPUT if start is NO_OUTPUT or end is NO_OUTPUT else start + end


def _merge(
    groups: dict[tuple[Hashable, ...], _Paths], key: tuple[Hashable, ...], new: _Paths
) -> None:
    if old := groups.get(key):
        better = new if new.best > old.best else old
        new = better._replace(total=float(np.logaddexp(old.total, new.total)))
    groups[key] = new
