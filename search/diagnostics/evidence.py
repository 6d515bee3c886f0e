"""How well a task's examples support a program: whether it explains them, or memorises them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from synthmill.search.program.expression import Row, Term
from synthmill.search.program.language import Example, Language

_MOST_EXAMPLES = 200  # More add nothing to the evidence, and take time.


@dataclass(frozen=True, eq=False)
class Support:
    """A program, and the evidence for it."""

    language: Language
    program: Term
    given: Sequence[Example]  # All the task's examples.
    # The indexes of those that the search needed. The program predicted the others unseen.
    shown: Sequence[int]
    sample: Sequence[Row]  # Rows from all over the task, examples included.

    @cached_property
    def examples(self) -> dict[int, Example]:
        """The needed examples and a sample of the others, by index. A repeat proves nothing."""
        sample = range(0, len(self.given), len(self.given) // _MOST_EXAMPLES + 1)
        firsts = {self.given[index].inputs: index for index in [*sample[::-1], *self.shown]}
        return {index: self.given[index] for index in sorted(firsts.values())}
