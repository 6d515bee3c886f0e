"""The scout that follows branch scores: best first over prefixes, a batch of them to a node."""

import os
from collections.abc import Iterator
from math import exp, log

import numpy as np

from synthmill.domains.intlists.guidance import features, guessing
from synthmill.domains.intlists.guidance.guessing import Singles
from synthmill.domains.intlists.guidance.layout import MOST_VARIABLES, SWEPT, columns, width
from synthmill.domains.intlists.guidance.nodes import Guesses, Lead
from synthmill.domains.intlists.guidance.steering import MOST_ELEMENTS
from synthmill.domains.intlists.jit import Array
from synthmill.domains.intlists.space import PrefixSpace
from synthmill.search.expression import Term
from synthmill.search.networks import Oracle
from synthmill.search.space import Problem

_E = lambda k, d: float(os.environ.get(k, d))

_LEAST_BATCH, _LEAST_FAR_BATCH, _MOST_BATCH = int(_E("LB", 8)), 128, int(_E("MB", 128))
_BATCH_AT_TURN_ZERO = _E("B0", 0.25)
_MOST_IN_A_NODE = 1024
_MOST_PRAISE, _MOST_BLAME = _E("MP", 2.0), _E("MBL", 6.0)
_VW = _E("VW", 1)
_MOST_AHEAD = _E("MA", 1)
_SEEN = 1 << 16
# Guesses are kept if a search this quick would reach them in its time, and they fit its memory.
_GUESSES_A_SECOND, _BYTES_A_GUESS = 300_000, 100


class BranchScout:
    def __init__(self, space: PrefixSpace, problem: Problem, oracle: Oracle) -> None:
        self._space, self._problem, self._oracle = space, problem, oracle
        self._inputs = len(problem.inputs[0])
        self._workspace, self._seen = features.workspace(), np.zeros(_SEEN, np.int64)
        self._expanded, self._room = 1, problem.budget.bytes / 2
        budget = problem.budget
        self._horizon = log(min(budget.seconds * _GUESSES_A_SECOND, budget.bytes / _BYTES_A_GUESS))

    def roots(self) -> Iterator[Lead]:
        yield self._lead(np.zeros((1, 1), np.float32))

    def expand(self, state: Guesses, limit: int) -> Iterator[Lead | Term | None]:
        waiting = np.frombuffer(state.rows, np.float32).reshape(-1, 1 + state.statements)
        size = self._batch_size(waiting)
        if size < len(waiting):
            yield self._lead(waiting[size:])
        next_length = state.statements + 1 + SWEPT
        goes_on = next_length < min(limit, MOST_VARIABLES - self._inputs)
        guesses, request = self._encode(waiting[:size].copy(), goes_on)
        if not len(guesses):
            return
        self._expanded += len(guesses)
        self._room += guesses.nbytes
        answer = self._oracle.ask(request) if goes_on else None
        yield None
        for program in self._finish(guesses, request["roles"]):
            yield program
            if self._problem.keep == 1:
                return
        if answer:
            self._problem.budget.policy_calls += 1
            yield from self._branch(guesses, answer())

    def _batch_size(self, waiting: Singles) -> int:
        """Batches grow with the work that is done by their turn."""
        size = _BATCH_AT_TURN_ZERO * exp(min(waiting[0, 0], self._horizon))
        size = min(
            max(size, _LEAST_FAR_BATCH if self._oracle.is_far else _LEAST_BATCH), _MOST_BATCH
        )
        return max(1, int(min(size, MOST_ELEMENTS / (1 + self._space.elements))))

    def _lead(self, waiting: Singles) -> Lead:
        chosen, size = waiting.shape[1] - 1, min(self._batch_size(waiting), len(waiting))
        # A network that praises everything must not keep the turn for ever.
        turn = max(float(waiting[int(size * _MID), 0]), log(self._expanded) - _MOST_AHEAD)
        return Lead(Guesses(chosen, waiting.tobytes()), chosen, chosen + SWEPT, turn)

    def _encode(self, guesses: Singles, describes: bool) -> tuple[Singles, dict[str, Array]]:
        count = self._inputs + guesses.shape[1] - 1
        sweeper, most = self._space.sweeper(), len(guesses) * count
        table = np.empty((most * describes, features.WIDTH), np.uint8)
        variables, roles = np.empty((2, len(guesses), count), np.int64)
        keys = np.empty((3, most), np.int64)
        kept, described = guessing.encode(
            *(guesses, self._inputs, sweeper.catalogue(count)[0], *sweeper.variables),
            *(self._workspace, self._seen, keys, table, variables, roles),
        )
        request = {"features": table[:described], "variables": variables[:kept]}
        return guesses[:kept], request | {"roles": roles[:kept]}

    def _finish(self, guesses: Singles, roles: Array) -> Iterator[Term]:
        sweeper, row = self._space.sweeper(), -1
        path = np.zeros(guesses.shape[1] - 1 + SWEPT, np.int64)
        known = sweeper.catalogue(self._inputs + len(path))
        for _ in range(self._problem.keep):
            row, tried = guessing.finish(
                *(guesses, row + 1, roles, self._inputs, *known, *sweeper.variables),
                *(*sweeper.notes, path, sweeper.rules),
            )
            self._problem.budget.candidates += tried
            if row == len(guesses):
                break
            yield self._space.term(tuple(path.tolist()))

    def _branch(self, guesses: Singles, scores: Singles) -> Iterator[Lead]:
        if guesses.shape[1] > 1:
            guesses[:, 0] -= _VW * np.fmin(np.fmax(scores[:, 0], -_MOST_BLAME), _MOST_PRAISE)
        places = columns(variables := self._inputs + guesses.shape[1] - 1)
        if scores.shape != (len(guesses), width(variables)):  # The loop checks no index.
            raise ValueError("the branch scores have the wrong shape")
        children = np.empty((len(guesses) * len(places), guesses.shape[1] + 1), np.float32)
        count = guessing.branch(guesses, scores, places, self._horizon, children)
        children = children.take(children[:count, 0].argsort(), axis=0)
        if children.nbytes > self._room:  # The search by length must not run out for our sake.
            return
        self._room -= children.nbytes
        for start in range(0, count, _MOST_IN_A_NODE):
            yield self._lead(children[start : start + _MOST_IN_A_NODE])


_MID = _E("MID", 0.3)
