"""Shares counted work among the units of a search.

No part of a search can tell how much work it needs. So a search runs in rounds, each twice as long
as the last, and divides every round among its units by weight, as Levin search does.
"""

from collections.abc import Iterator, Sequence
from math import exp2
from typing import Generic, TypeVar

from msgspec import Struct

from synthmill.search.core.work import WorkCounter
from synthmill.search.parallel.portions import WHOLE, Portion

Job = TypeVar("Job")

_FIRST_ROUND = 3000
_FIRST_RANK, _ZIPF_EXPONENT = 1.5, 1.5
_LEAST_SHARE = 200
_MOST_OVERRUN = 3  # Even a unit with a small share has a fixed cost, so the total can overrun.


class Unit(Struct, Generic[Job], frozen=True, gc=False):
    job: Job
    weight: float  # How likely the job is to find a program, relative to the others.


def work_of_round(number: float) -> float:
    return _FIRST_ROUND * exp2(min(number, 100))  # Rounds that do nothing mustn't overflow it.


def next_round(number: float, portion: Portion) -> float:
    """Processes take rounds in turn, as in parallel window search (Powley and Korf 1991).

    A round repeats the work of those before it. So each process skips every other one, and loses
    little if the rest never report. More than two also take sizes between the whole numbers.
    """
    if portion == WHOLE:
        return number + 1
    first = 2 * portion.start
    return first + 2 * ((number + 0.5 - first) // 2 + 1)


def schedule(
    units: Sequence[Unit[Job]], work: float, counter: WorkCounter, least_total: float = 0
) -> Iterator[tuple[Job, float]]:
    """Yields each job with its share of the work. `counter.is_over` tells when that is used up.

    If the weights add up to less than `least_total`, some of the work is left undone.
    """
    total = max(least_total, sum(unit.weight for unit in units))
    for unit in units:
        share = work * unit.weight / total
        with counter.limited(share):
            yield unit.job, share


class RankedShares:
    """Shares work among units that are found one at a time, likeliest first, with no known end.

    A unit's share falls with its rank by Zipf's law, steeply enough that the shares have a sum.
    """

    def __init__(self, work: float, counter: WorkCounter) -> None:
        self._work, self._counter, self._rank = work, counter, _FIRST_RANK
        self._end = counter.work + _MOST_OVERRUN * work

    def share(self, weight: float = 1) -> float:
        """The work for the next unit, or 0 if that would be too little to do anything with."""
        share = weight * self._work / self._rank**_ZIPF_EXPONENT
        return share if share >= _LEAST_SHARE and self._counter.work <= self._end else 0

    def advance(self, weight: float) -> None:
        """Counts a unit that has run. A light one takes little from those that follow it."""
        self._rank += weight
