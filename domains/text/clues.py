"""What the inverses share: the literals that the examples suggest, and bounds on cost."""

from collections.abc import Container, Hashable, Iterator, Sequence
from functools import cached_property
from itertools import islice, pairwise
from typing import Any

import regex

from synthmill.domains.text.bounds import OutputBounds
from synthmill.domains.text.graphemes import bases, cuts, fold
from synthmill.search.expression import Row
from synthmill.search.space import Problem

_RUN = regex.compile(r"[\p{L}\p{N}]+|[^\p{L}\p{N}]+")
_MOST_SEPARATORS = 200
_MOST_KEYS = 16
_CASELESS = regex.compile(r"\p{Lo}")


class Clues:
    def __init__(
        self, problem: Problem, seams: Container[int] | None = None, others: Sequence[Row] = ()
    ) -> None:
        self.seams = seams  # If given, the only offsets at which the first output is cut.
        self._others = others  # Rows that a key must also be in, for the most part.
        self.problem = problem
        self.landings: dict[Hashable, Any] = {}  # The memo of `position_groups`.
        self.rows = problem.inputs
        self.folded_rows = [[fold(cell) for cell in row] for row in self.rows]

    @cached_property
    def bounds(self) -> list[OutputBounds]:
        outputs, budget = self.problem.outputs, self.problem.budget
        shared = set(outputs[0]).intersection(*outputs[1:])
        return [
            OutputBounds(output, row, folded_row, shared, budget)
            for output, row, folded_row in zip(outputs, self.rows, self.folded_rows, strict=True)
        ]

    @cached_property
    def literals(self) -> list[str]:
        """The delimiters that programs may use: separators, whole or single, and a few keys."""
        runs = [runs_of(cell) for row in self.rows for cell in row]
        separators = dict.fromkeys(run for cell in runs for run in cell if not run[0].isalnum())
        singles = [run[a:b] for run in separators for a, b in pairwise(cuts(run))]
        keys = islice(self._keys(runs[: len(self.rows[0])]), _MOST_KEYS)
        return [*islice(dict.fromkeys([*singles, *separators]), _MOST_SEPARATORS), *keys]

    def _keys(self, cells: list[list[str]]) -> Iterator[str]:
        """A word and a separator, such as `user=`, that all examples and most other rows have.

        First come those next to a word of the output. A single row can't vouch for any others.
        """
        wanted = {run for run in runs_of(fold(self.problem.outputs[0])) if run[0].isalnum()}
        near: list[str] = []
        far: list[str] = []
        for runs in cells:
            for left, between, right in zip(runs, runs[1:], runs[2:], strict=False):
                left_wanted, right_wanted = fold(left) in wanted, fold(right) in wanted
                if left[0].isalpha() and not left_wanted:
                    (near if right_wanted else far).append(left + between)
                if right[0].isalpha() and left_wanted and not right_wanted:
                    near.append(between + right)
        # Where words have no spaces between them, one letter may do a delimiter's work.
        output = self.problem.outputs[0]
        for cell in self.rows[0]:
            for found in () if cell.isascii() else _CASELESS.finditer(cell):
                beside = cell[max(found.start() - 1, 0) : found.end() + 1]
                if found[0] not in output:
                    (near if any(c in output for c in beside) else far).append(found[0])
        examples = ["\0".join(row) for row in self.rows]
        probes = ["\0".join(row) for row in self._others]
        for key in dict.fromkeys(near + far * (len(examples + probes) > 1)):
            self.problem.budget.check()
            is_shared = all(key in row for row in examples)
            if is_shared and 2 * sum([key in row for row in probes]) >= len(probes):
                yield key


def runs_of(text: str) -> list[str]:
    """The text in turns of letters and digits, and of what separates them."""
    offsets = cuts(text)
    if isinstance(offsets, range):
        return _RUN.findall(text)
    return [text[offsets[m.start()] : offsets[m.end()]] for m in _RUN.finditer(bases(text))]
