"""Rules for pieces that write a value, such as a date, and don't copy their text."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from synthmill.domains.text.clues import Clues, Conversion
from synthmill.domains.text.goals import wanted_texts
from synthmill.search.deducer import Deducer
from synthmill.search.goal import Goal
from synthmill.search.operators import Operator
from synthmill.search.rule import Case, Rule
from synthmill.search.space import INFINITY


class Converter(NamedTuple):
    operator: Operator
    # No stretch is empty, so an inverse can work from the first example.
    inverse: Callable[[Deducer[Clues], Goal, int], Iterable[Case]]
    conversion: Conversion

    @property
    def rule(self) -> Rule[Clues]:
        return Rule(self.operator, self.inverse, self._bound)

    def _bound(self, clues: Clues, goal: Goal) -> int:
        for example, (text, is_whole) in enumerate(wanted_texts(goal)):
            stretches = clues.stretches(self.conversion, example)
            if not (text in stretches if is_whole else any(map(text.startswith, stretches))):
                return INFINITY
        return self.conversion.cost


def at_least(cost: int) -> Callable[[Clues, Goal], int]:
    return lambda clues, goal: cost
