"""The branch scorer's predictions for one search."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from synthmill.domains.text.guidance.encoding import Incumbent, Span, encode
from synthmill.domains.text.solver.context import TextContext
from synthmill.domains.text.solver.specs import PIECE
from synthmill.search.core.networks import ModelClient
from synthmill.search.deduction.spec import OneOf, Spec

WORST_REGRET = 16  # A branch with this much regret counts as no better than one with no program.
_MAX_COST = 10_000


class _Table(NamedTuple):
    rows: dict[Span, int]  # The row of `regrets` for each span.
    regrets: Any  # The predicted regret, by row and rule.
    least_regrets: list[float]  # By rule.
    cost: float  # The predicted cost of the cheapest program.


class Predictions:
    """Looks up predicted regrets. The network is called once, when it is first needed."""

    def __init__(
        self, client: ModelClient, context: TextContext, incumbent: Incumbent | None = None
    ) -> None:
        self._client, self._context, self._incumbent = client, context, incumbent
        self._length = len(context.problem.outputs[0])
        self._listed: dict[Span, list[float] | None] = {}

    @property
    def cost(self) -> float | None:
        """The predicted cost of the cheapest program, or None if the network hasn't been called."""
        return self._table.cost if self._listed and self._table else None

    def regrets(self, outer: Spec, spec: Spec) -> list[float] | None:
        """The regret of each rule for a spec inside the `outer` one. None if it isn't predicted."""
        span = _span_of(self._length, outer, spec)
        if span not in self._listed:
            self._listed[span] = self._look_up(span)
        return self._listed[span]

    def least_regret(self, rule: int) -> float:
        return self._table.least_regrets[rule] if self._table else 0

    def _look_up(self, span: Span) -> list[float] | None:
        if not (predicted := self._table):
            return None
        if span[0] == span[1]:  # A piece that is empty on the first example is seldom meant.
            return [WORST_REGRET] * int(predicted.regrets.shape[1])
        row = predicted.rows.get(span)
        return None if row is None else predicted.regrets[row].tolist()

    @cached_property
    def _table(self) -> _Table | None:
        # The network doesn't see the computed values, and would prune the rules that use them.
        if self._context.has_computed or not (encoded := encode(self._context, self._incumbent)):
            return None
        self._context.problem.budget.policy_calls += 1
        scores = self._client.ask(encoded.request)()
        # Unlike `clip`, `fmax` also replaces a NaN.
        regrets = np.minimum(np.fmax(scores[:, :-1], 0), WORST_REGRET)
        regrets -= regrets.min()
        cost = min(max(1.0, float(scores[0, -1])), _MAX_COST)
        rows = {span: row for row, span in enumerate(encoded.spans)}
        return _Table(rows, regrets, regrets.min(0).tolist(), cost)


def _span_of(length: int, outer: Spec, spec: Spec) -> Span:
    """The span of the first output that a spec asks for.

    A piece starts where the outer text does, and a text runs to the end of the output.
    """
    start = length - _size(outer if spec.type == PIECE else spec)
    return start, start + _size(spec)


def _size(spec: Spec) -> int:
    constraint = spec.constraints[0]
    assert isinstance(constraint, OneOf)
    return len(constraint.options[0])
