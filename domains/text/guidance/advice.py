"""What the branch scorer predicts for one search."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from synthmill.domains.text.clues import Clues
from synthmill.domains.text.goals import PIECE
from synthmill.domains.text.guidance.questions import Known, Stretch, pose
from synthmill.search.goal import Goal, OneOf
from synthmill.search.networks import Oracle

WORST_REGRET = 16  # A branch whose best program is this far behind is as bad as one with none.
_DEAREST = 10_000


class _Predictions(NamedTuple):
    rows: dict[Stretch, int]
    regrets: Any  # By row and rule: how far behind the best branch's program this one's will be.
    cost: float  # Of that best program.


class Advice:
    """The network is asked once, when it is first needed."""

    def __init__(self, oracle: Oracle, clues: Clues, known: Known | None = None) -> None:
        self._oracle, self._clues, self._known = oracle, clues, known
        self._length = len(clues.problem.outputs[0])
        self._listed: dict[Stretch, list[float] | None] = {}

    @property
    def cost(self) -> float | None:
        """Of the cheapest program. None unless the network has been asked."""
        return self._predictions.cost if self._listed and self._predictions else None

    def regrets(self, outer: Goal, goal: Goal) -> list[float] | None:
        """For each rule of a goal that serves the outer one. None if there is no telling."""
        stretch = _stretch_of(self._length, outer, goal)
        if stretch not in self._listed:
            self._listed[stretch] = self._look_up(stretch)
        return self._listed[stretch]

    def least_regret(self, rule: int) -> float:
        return float(self._predictions.regrets[:, rule].min()) if self._predictions else 0

    def _look_up(self, stretch: Stretch) -> list[float] | None:
        if not (predicted := self._predictions):
            return None
        if stretch[0] == stretch[1]:  # It is empty on the first example, which is seldom meant.
            return [WORST_REGRET] * int(predicted.regrets.shape[1])
        row = predicted.rows.get(stretch)
        return None if row is None else predicted.regrets[row].tolist()

    @cached_property
    def _predictions(self) -> _Predictions | None:
        if not (questions := pose(self._clues, self._known)):
            return None
        self._clues.problem.budget.policy_calls += 1
        scores = np.nan_to_num(self._oracle.ask(questions.request)())
        regrets = scores[:, :-1].clip(0, WORST_REGRET)
        cost = float(scores[0, -1].clip(1, _DEAREST))
        rows = {stretch: row for row, stretch in enumerate(questions.stretches)}
        return _Predictions(rows, regrets - regrets.min(), cost)


def _stretch_of(length: int, outer: Goal, goal: Goal) -> Stretch:
    """A piece starts where the text that it is the first of does. A text runs to the end."""
    start = length - _size(outer if goal.type == PIECE else goal)
    return start, start + _size(goal)


def _size(goal: Goal) -> int:
    want = goal.wants[0]
    assert isinstance(want, OneOf)
    return len(want.options[0])
