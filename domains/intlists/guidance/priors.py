"""Searches that follow DeepCoder's priors (Balog et al. 2017): the likeliest programs first.

Each length is swept in stages. A stage gives each kind of statement a penalty, and covers the
programs whose penalties sum to within a range. The last statement costs nothing to find, so it has
no penalty.
"""

from collections.abc import Iterator
from itertools import pairwise
from math import log
from typing import Any, ClassVar, NamedTuple

import numpy as np
from msgspec.structs import replace

from synthmill.domains.intlists.guidance import features
from synthmill.domains.intlists.guidance.layout import MOST_VARIABLES, SWEPT
from synthmill.domains.intlists.guidance.nodes import PenaltyRange, Proposal
from synthmill.domains.intlists.guidance.steering import work
from synthmill.domains.intlists.jit import Array, Bytes, Floats
from synthmill.domains.intlists.space import PrefixSpace
from synthmill.domains.intlists.statements import KINDS
from synthmill.search.core.networks import ModelClient
from synthmill.search.core.space import Problem
from synthmill.search.program.expression import Term

_STEPS_A_NAT, _MOST_SURPRISAL = 4, 40  # Surprisals are rounded to whole steps, and capped.
# How many statements the first stage tries, and by what factor each later one grows.
_FIRST_STAGE, _GROWTH = 10_000, 3
_LENGTH_PENALTY = 1.5  # A longer program is less likely, as well as slower to find.
_BARRED = 1 << 20  # A penalty that rules a kind out.
# The relative number of statements of each kind that can follow a prefix.
_CHOICES = np.array(
    [1 if len(k.takes_lists) == 1 else 3 if all(k.takes_lists) else 0.5 for k in KINDS]
)


class Stage(NamedTuple):
    share: float  # The share of the length's programs in this stage and the earlier ones.
    penalties: Array  # One for each kind, and then the lowest and the highest sum.


class PriorSearch:
    """Tries programs in order of probability, as if each statement were drawn from the priors."""

    root: ClassVar[Any] = PenaltyRange(SWEPT + 2, 0, ())
    extra_work = 0  # The network is asked only once, which is negligible.

    def __init__(self, space: PrefixSpace, problem: Problem, client: ModelClient) -> None:
        self._space, self._client, self._row = space, client, problem.inputs[0]
        self._budget = problem.budget
        self._plans: dict[tuple[int, tuple[int, ...]], list[Stage]] = {}

    def expand(self, state: PenaltyRange) -> Iterator[Proposal | Term | None]:
        if not state.surprisals:
            answer = self._client.ask({"features": self._describe_inputs()[None]})
            yield None
            self._budget.policy_calls += 1
            yield self._propose(replace(state, surprisals=_surprisals(answer()[0])))
            return
        yield None
        stages = self._stages(state)
        penalties = stages[state.stage].penalties
        program, cursor, _ = self._space.sweeper().sweep(state.length, (), state.cursor, penalties)
        if program:
            yield self._space.term(program)
        if cursor:
            yield self._propose(replace(state, cursor=cursor))
        if not state.cursor and state.stage + 1 < len(stages):
            yield self._propose(replace(state, stage=state.stage + 1))
        if not (state.cursor or state.stage) and len(self._row) + state.length < MOST_VARIABLES:
            yield self._propose(replace(state, length=state.length + 1))

    def _propose(self, state: PenaltyRange) -> Proposal:
        share = self._stages(state)[state.stage].share
        priority = log(share * work(self._row, state.length))
        priority += _LENGTH_PENALTY * (state.length - SWEPT - 2)
        return Proposal(state, 0, state.length, priority)

    def _describe_inputs(self) -> Bytes:
        table = np.empty((len(self._row), features.WIDTH), np.uint8)
        variables, workspace = self._space.sweeper().variables, features.workspace()
        for x, row in enumerate(table):
            features.describe(x, x, features.INPUT, *variables, workspace, row)
        return table

    def _stages(self, state: PenaltyRange) -> list[Stage]:
        if (key := (state.length, state.surprisals)) not in self._plans:
            self._plans[key] = self._plan(*key)
        return self._plans[key]

    def _plan(self, length: int, surprisals: tuple[int, ...]) -> list[Stage]:
        shares = self._shares(np.array(surprisals), length - 1)
        limits, least = [-1], _FIRST_STAGE / work(self._row, length)
        while limits[-1] + 1 < len(shares):
            limits.append(min(int(shares.searchsorted(least)), len(shares) - 1))
            least = shares[limits[-1]] * _GROWTH
        return [
            Stage(shares[high], self._penalties(np.array(surprisals), low, high))
            for low, high in pairwise(limits)
        ]

    def _shares(self, surprisals: Array, statements: int) -> Floats:
        """For each sum of penalties, the share of programs that don't exceed it."""
        single, sums = np.bincount(surprisals, _CHOICES / _CHOICES.sum()), np.ones(1)
        for _ in range(statements):
            sums = np.convolve(sums, single)
        return sums.cumsum()

    def _penalties(self, surprisals: Array, low: int, high: int) -> Array:
        """The kernel's penalties for the programs whose sum is above `low`, and at most `high`."""
        return np.append(surprisals, [low + 1, high])


class SortAndAdd(PriorSearch):
    """DeepCoder's sort-and-add: it tries only the likeliest kinds, and adds more when they fail."""

    def _shares(self, surprisals: Array, statements: int) -> Floats:
        single = _CHOICES[surprisals.argsort(kind="stable")] / _CHOICES.sum()
        return np.asarray(single.cumsum() ** statements)

    def _penalties(self, surprisals: Array, low: int, high: int) -> Array:
        ranks = surprisals.argsort(kind="stable").argsort()
        return np.append(np.where(ranks > high, _BARRED, ranks > low), [1, _BARRED - 1])


def _surprisals(odds: Floats) -> tuple[int, ...]:
    """Each kind's negative log-probability in steps, relative to the likeliest statement.

    A kind's probability is spread over its choices of arguments.
    """
    nats = np.logaddexp(0, -np.nan_to_num(odds.astype(float)).clip(-50, 50)) + np.log(_CHOICES)
    steps = (_STEPS_A_NAT * (nats - nats.min())).round().clip(max=_MOST_SURPRISAL)
    return tuple(steps.astype(int).tolist())
