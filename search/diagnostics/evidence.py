"""How well a task's examples support a program: whether it explains them, or memorises them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from synthmill.search.program.expression import Term
from synthmill.search.program.language import Example, Language

_MOST_EXAMPLES = 200  # More add nothing to the evidence, and take time.


class LeftOut(NamedTuple):
    """What was learned from all the examples but one."""

    is_predicted: bool  # The cheapest program for the others fits that one too.
    saving: int  # How much less that program costs than the one in question.


@dataclass(frozen=True, eq=False)
class Support:
    """A program, and the evidence for it."""

    language: Language
    program: Term
    given: Sequence[Example]  # All the task's examples.
    shown: Sequence[int]  # The indexes of those that the search needed.
    # The cheapest program for some examples, or None if the search for it was cut short.
    cheapest: Callable[[list[Example]], Term | None]

    @cached_property
    def examples(self) -> dict[int, Example]:
        """The needed examples and a sample of the others, by index. A repeat proves nothing."""
        sample = range(0, len(self.given), len(self.given) // _MOST_EXAMPLES + 1)
        firsts = {self.given[index].inputs: index for index in [*sample[::-1], *self.shown]}
        return {index: self.given[index] for index in sorted(firsts.values())}

    @cached_property
    def left_out(self) -> list[LeftOut]:
        """Leave-one-out cross-validation over the needed examples. Empty if it didn't finish."""
        trials = []
        for index in self.shown if len(self.examples) > 1 else ():
            example = self.given[index]
            others = [other for other in self.examples.values() if other.inputs != example.inputs]
            if (term := self.cheapest(others)) is None:
                return []
            (value,) = self.language.term(term.expr, [example.inputs]).values
            is_predicted = self.language.meets(value, example.output)
            trials.append(LeftOut(is_predicted, self.program.cost - term.cost))
        return trials
