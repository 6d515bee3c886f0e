"""Finds the terms of a bank that meet a goal. It holds until the bank next grows."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np

from synthmill.search.enumeration.bank import Bank, Ids
from synthmill.search.enumeration.coding import Flags
from synthmill.search.enumeration.vocabulary import Ceiling
from synthmill.search.expression import Term
from synthmill.search.goal import UNASKED, Goal, Want
from synthmill.search.space import Problem

_MOST_CACHED_BYTES = 1 << 25
# How many terms are looked at, where that takes a call of Python for each.
_TRIED_FOR_THE_CHEAPEST, _TRIED_FOR_EACH, _TRIED_FOR_PROGRESS = 200, 8, 3000
_COST_OF_A_JOIN = 4
_NONE: Ids = np.empty(0, np.intp)


class Lookup:
    """A set of terms is an integer with a bit for each id."""

    def __init__(self, bank: Bank, problem: Problem) -> None:
        self.bank, self.meter, self.coding = bank, bank.meter, bank.coding
        self._problem = problem
        self._hits: dict[tuple[str, int, Want], int] = {}
        self._cached_bytes = 0
        self._listings: dict[Goal, tuple[int, Ids]] = {}

    def hits(self, type: str, example: int, want: Want) -> int:
        """The terms that give what is wanted on one example."""
        if (found := self._hits.get((type, example, want))) is None:
            codes = self.bank.shelves[type].codes[example]
            flags = self.coding.accepted(type, want, codes)
            found = 0 if flags is None else as_set(flags)
            self.meter.spend(2 if flags is None else 8 + len(codes) / 2000)
            self._cached_bytes += 300 + found.bit_length() // 8
            if self._cached_bytes > _MOST_CACHED_BYTES:
                self._hits, self._cached_bytes = {}, 0
            self._hits[type, example, want] = found
        return found

    def cheapest(self, goal: Goal, ceiling: int) -> list[Term]:
        found, untried = self._narrow(goal)
        if not found:
            return []
        if untried or self._problem.keep > 1:
            ids = self._distinct(goal, found, untried, _TRIED_FOR_THE_CHEAPEST).tolist()
        else:
            ids = [(found & -found).bit_length() - 1]
        terms = [self.bank.term(goal.type, id) for id in ids[: self._problem.keep]]
        return [term for term in terms if term.cost < ceiling]

    def listing(self, goal: Goal, most: int) -> Iterable[Term]:
        """Terms that meet a goal and differ where it asks, cheapest first."""
        ids = self._listed(goal, _TRIED_FOR_EACH << most.bit_length())
        return map(partial(self.bank.term, goal.type), ids[:most].tolist())

    def every(self, goal: Goal, most: int, ceiling: Ceiling) -> Iterator[Term]:
        """Like `listing`, with those that only differ where the goal asks nothing."""
        found, untried = self._narrow(goal)
        for id in self._passing(goal, found, untried, 4 * most)[:most].tolist() if found else ():
            term = self.bank.fleeting_term(goal.type, id)
            if term.cost >= ceiling() or self.meter.is_over:
                return
            yield term

    def by_progress(self, goal: Goal, most: int, progress: Callable[[Any], int]) -> Iterable[Term]:
        """Like `listing`, but first those that do most for their cost. Each does something."""
        shelf, ids = self.bank.shelves[goal.type], self._listed(goal, _TRIED_FOR_PROGRESS)
        if not len(ids):
            return ()
        codes = shelf.codes[:, ids][_asked(goal)]
        gains = self.coding.measured(goal.type, progress, codes).sum(0)
        order = np.argsort(-gains / (shelf.costs(ids) + _COST_OF_A_JOIN), kind="stable")[:most]
        return map(partial(self.bank.term, goal.type), ids[order[gains[order] > 0]].tolist())

    def _listed(self, goal: Goal, tried: int) -> Ids:
        reach, ids = self._listings.get(goal, (0, _NONE))
        if reach < tried:
            found, untried = self._narrow(goal)
            ids = self._distinct(goal, found, untried, tried) if found else _NONE
            self._listings[goal] = tried, ids
        return ids

    def _narrow(self, goal: Goal) -> tuple[int, list[int]]:
        """The terms that may meet a goal, and the examples that they are yet to be tried on."""
        type, cached, untried = goal.type, self._hits, []
        found = self._everything[type]
        for example, want in enumerate(goal.wants):
            if want is UNASKED:
                continue
            if (hits := cached.get((type, example, want))) is None:
                if not self.coding.can_scan(type, want):
                    untried.append(example)
                    continue
                hits = self.hits(type, example, want)
            self.meter.work += 0.5
            if not (found := found & hits):
                break
        return found, untried

    def _passing(self, goal: Goal, found: int, untried: list[int], tried: int) -> Ids:
        """Of the first terms of a set, those that meet the goal."""
        codes, ids = self.bank.shelves[goal.type].codes, ids_in(found)[:tried]
        for example in untried:
            if len(ids):
                test = goal.wants[example].accepts
                ids = ids[self.coding.passing(goal.type, test, codes[example, ids])]
        self.meter.spend(20 + 0.2 * len(ids) + found.bit_length() / 1000)
        return ids

    def _distinct(self, goal: Goal, found: int, untried: list[int], tried: int) -> Ids:
        """Those of them that meet it in a way of their own."""
        codes, ids = self.bank.shelves[goal.type].codes, self._passing(goal, found, untried, tried)
        if len(ids) < 2:
            return ids
        rows = [*_asked(goal), *range(len(goal.wants), len(codes))]
        return ids[self.bank.firsts(codes[:, ids][rows])]

    @cached_property
    def _everything(self) -> dict[str, int]:
        return {type: (1 << shelf.size) - 1 for type, shelf in self.bank.shelves.items()}


def _asked(goal: Goal) -> list[int]:
    return [example for example, want in enumerate(goal.wants) if want is not UNASKED]


def ids_in(terms: int) -> Ids:
    return as_flags(terms, terms.bit_length()).nonzero()[0]


def as_flags(members: int, size: int) -> Flags:
    packed = np.frombuffer(members.to_bytes((size + 7) // 8, "little"), np.uint8)
    return np.unpackbits(packed, count=size, bitorder="little").view(bool)


def as_set(flags: Flags) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")
