"""A best-first search over prefixes, in the order of the branch scorer's probabilities.

A node holds a batch of prefixes, and each prefix is expanded twice. First the kernel sweeps its
last statements, which is cheap and may end the search. Later the network scores its children. The
constants were chosen by measuring, and change only the order of the search.
"""

from collections.abc import Iterator
from math import exp, log
from typing import Any, ClassVar

import numpy as np

from synthmill.domains.intlists.guidance import branch_loops, features
from synthmill.domains.intlists.guidance.layout import MOST_VARIABLES, SWEPT, columns, width
from synthmill.domains.intlists.guidance.nodes import PrefixBatch, Proposal
from synthmill.domains.intlists.guidance.polishing import polished
from synthmill.domains.intlists.guidance.steering import MOST_ELEMENTS, first_guided
from synthmill.domains.intlists.jit import Array, Singles
from synthmill.domains.intlists.space import PrefixSpace
from synthmill.search.core.networks import ModelClient
from synthmill.search.core.space import Problem
from synthmill.search.program.expression import Term

# How much sooner a prefix is swept than scored, in nats. Prefixes of three get more, which puts
# programs of five statements ahead of those of six: on few examples the longer ones often fit by
# luck.
_HEAD_START, _HEAD_START_OF_THREE = 2.0, 4.0
# The network's verdict on a prefix's newest statement is clipped, weighted, and taken off its
# surprisal.
_VERDICT_WEIGHT, _MOST_BONUS, _MOST_PENALTY = 1.5, 3.0, 6.0
# Scoring one prefix, features included, takes as long as the kernel takes for this many statements.
_WORK_A_PREFIX = 500

_LEAST_BATCH, _MOST_BATCH = 16, 128
_SWEEP_BATCH_FACTOR = 2  # A batch to sweep is this much larger than a batch to score.
_BASE_BATCH = 0.15  # A batch's size is this times e to the power of its priority.
_MOST_IN_A_NODE = 1024
_SEEN = 1 << 14  # Slots in the hash table that finds duplicates.
# A prefix is dropped if it is too unlikely to be reached at this rate within the budget, unless
# it is within this many nats of the best in its batch.
_PREFIXES_A_UNIT_OF_WORK, _LEAST_HORIZON = 0.3, 4


class BranchSearch:
    root: ClassVar[Any] = PrefixBatch(0, np.zeros(1, np.float32).tobytes(), is_swept=True)

    def __init__(self, space: PrefixSpace, problem: Problem, client: ModelClient) -> None:
        self._space, self._problem, self._client = space, problem, client
        self._inputs, self._least_length = len(problem.inputs[0]), first_guided(problem.inputs[0])
        self._workspace, self._seen = features.workspace(), np.zeros(_SEEN, np.int64)
        self._most_batch = min(_MOST_BATCH, MOST_ELEMENTS // (1 + space.elements) + 1)
        self._horizon = log(problem.budget.total_work * _PREFIXES_A_UNIT_OF_WORK)
        self.extra_work = self._swept = 0
        self._bytes_left = problem.budget.bytes / 2  # The rest is for the search by length.

    @property
    def work(self) -> int:
        return self._swept + self.extra_work

    def expand(self, state: PrefixBatch) -> Iterator[Proposal | Term | None]:
        waiting = np.frombuffer(state.rows, np.float32).reshape(-1, 1 + state.statements)
        size = self._batch_size(waiting, state.is_swept)
        if size < len(waiting):
            yield self._propose(waiting[size:], state.is_swept)
        self._bytes_left += waiting[:size].nbytes
        prefixes, request = self._encode(waiting[:size].copy(), with_features=state.is_swept)
        if not len(prefixes):
            return
        if state.is_swept:
            answer = self._client.ask(request)
            yield None
            self._problem.budget.policy_calls += 1
            self.extra_work += _WORK_A_PREFIX * len(prefixes)
            yield from self._enqueue(self._children(prefixes, answer()))
        else:
            yield None
            yield from self._sweep(prefixes, request["roles"])
            if self._inputs + state.statements + 1 + SWEPT < MOST_VARIABLES:
                yield from self._enqueue(prefixes, is_swept=True)

    def _enqueue(self, prefixes: Singles, is_swept: bool = False) -> Iterator[Proposal]:
        """Nodes for as many of these prefixes as there is memory for."""
        is_swept = is_swept or prefixes.shape[1] - 1 + SWEPT < self._least_length
        prefixes = prefixes[: int(self._bytes_left / (prefixes.itemsize * prefixes.shape[1]))]
        self._bytes_left -= prefixes.nbytes
        for start in range(0, len(prefixes), _MOST_IN_A_NODE):
            yield self._propose(prefixes[start : start + _MOST_IN_A_NODE], is_swept)

    def _propose(self, waiting: Singles, is_swept: bool) -> Proposal:
        """A node for these prefixes, with the priority of one near the front of its first batch."""
        chosen, size = waiting.shape[1] - 1, min(self._batch_size(waiting, is_swept), len(waiting))
        priority = _priority(waiting, size // 5, is_swept)
        state = PrefixBatch(chosen, waiting.tobytes(), is_swept)
        return Proposal(state, chosen, chosen + is_swept + SWEPT, priority)

    def _batch_size(self, waiting: Singles, is_swept: bool) -> int:
        """Batches grow with the priority, and so with the work that has been done by then."""
        size = max(_LEAST_BATCH, _BASE_BATCH * exp(min(_priority(waiting, 0, is_swept), 20)))
        if not is_swept:
            return int(min(size * _SWEEP_BATCH_FACTOR, self._most_batch))
        return int(min(size, self._most_batch))

    def _encode(self, prefixes: Singles, with_features: bool) -> tuple[Singles, dict[str, Array]]:
        """The prefixes that are valid and new, and the network's request for them."""
        count = self._inputs + prefixes.shape[1] - 1
        sweeper, most = self._space.sweeper(), len(prefixes) * count
        table = np.empty((most * with_features, features.WIDTH), np.uint8)
        variables, roles = np.empty((2, len(prefixes), count), np.int64)
        keys = np.empty((3, most), np.int64)
        kept, described = branch_loops.encode(
            *(prefixes, self._inputs, sweeper.catalogue(count)[0], *sweeper.variables),
            *(self._workspace, self._seen, keys, table, variables, roles),
        )
        request = {"features": table[:described], "variables": variables[:kept]}
        return prefixes[:kept], request | {"roles": roles[:kept]}

    def _sweep(self, prefixes: Singles, roles: Array) -> Iterator[Term]:
        """The programs that sweeps find after these prefixes, up to as many as are wanted."""
        sweeper, row = self._space.sweeper(), -1
        path = np.zeros(prefixes.shape[1] - 1 + SWEPT, np.int64)
        known = sweeper.catalogue(self._inputs + len(path))
        for _ in range(self._problem.keep):
            row, tried = branch_loops.finish(
                *(prefixes, row + 1, roles, self._inputs, *known, *sweeper.variables),
                *(*sweeper.scratch, path, sweeper.rules),
            )
            self._problem.budget.candidates += tried
            self._swept += tried
            if row == len(prefixes):
                break
            program = tuple(path.tolist())
            if self._problem.keep == 1:
                program = polished(program, self._problem, self._least_length, sweeper)
            yield self._space.term(program)

    def _children(self, prefixes: Singles, scores: Singles) -> Singles:
        """Each prefix with each likely next statement, the likeliest first."""
        variables = self._inputs + prefixes.shape[1] - 1
        if scores.shape != (len(prefixes), width(variables)):  # The compiled loop checks no index.
            raise ValueError("the branch scores have the wrong shape")
        horizon = max(self._horizon, prefixes.item(0) + _LEAST_HORIZON)
        if variables > self._inputs:  # Unlike `clip`, these two leave no NaN.
            verdicts = np.fmin(np.fmax(scores[:, 0], -_MOST_PENALTY), _MOST_BONUS)
            prefixes[:, 0] -= _VERDICT_WEIGHT * verdicts
        places = columns(variables)
        children = np.empty((len(prefixes) * len(places), prefixes.shape[1] + 1), np.float32)
        count = branch_loops.branch(prefixes, scores, places, horizon, children)
        return children.take(children[:count, 0].argsort(), axis=0)


def _priority(prefixes: Singles, row: int, is_swept: bool) -> float:
    head_start = _HEAD_START_OF_THREE if prefixes.shape[1] - 1 == 3 else _HEAD_START
    return float(prefixes.item(row, 0) - (0 if is_swept else head_start))
