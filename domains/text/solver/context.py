"""What the witness functions share for one problem: views, candidate delimiters, cost bounds."""

from abc import abstractmethod
from bisect import bisect_right
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, islice, pairwise, takewhile
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

import regex

from synthmill.domains.text.operators.caches import cached
from synthmill.domains.text.operators.costs import COLUMN_COST
from synthmill.domains.text.operators.graphemes import bases, cuts, fold
from synthmill.domains.text.operators.rewrites import SOURCE_FUNCTIONS
from synthmill.domains.text.solver.bounds import OutputBounds, Shared
from synthmill.domains.text.solver.views import LONGEST_CODE, find_views
from synthmill.search.core.policy import Policy
from synthmill.search.core.ranker import Ranker
from synthmill.search.core.space import Problem
from synthmill.search.deduction.deducer import Deducer
from synthmill.search.program.expression import Expr, Row, Term
from synthmill.search.program.language import Language

_RUN = regex.compile(r"[\p{L}\p{N}]+|[^\p{L}\p{N}]+")
_MOST_SEPARATORS = 200
_MOST_KEYS = 16
_LONG_ROW = 80
_MAX_CHEAP_VIEW_COST = 30
_CASELESS = regex.compile(r"\p{Lo}")


class Computed(NamedTuple):
    """Expressions that the search uses beside the row's own texts, numbers and dates."""

    texts: Sequence[Any] = ()
    numbers: Sequence[Expr] = ()
    dates: Sequence[Expr] = ()


class RankedLanguage(Language):
    """A language that has its own ranker, for the searches inside a witness function.

    Cost alone can't choose among the possible branches of a conditional.
    """

    ranker: Ranker

    @abstractmethod
    def computed(self, problem: Problem, is_part: bool) -> Computed:
        """What arithmetic and conversions give, of what the outputs seem to hold.

        `is_part` if the problem is that of a branch or a loop's body, where chance does more.
        """

    @abstractmethod
    def alternatives(
        self, problem: Problem, cheapest: list[Term], ranker: Ranker, policy: Policy
    ) -> Iterable[Expr]:
        """Other programs that fit the examples, and may score about as well or better."""


class Conversion(NamedTuple):
    """A kind of piece whose text need not be in the input."""

    cost: int  # No piece of this kind costs less.
    # Gives the substrings of an example's output for which the search tries such a piece.
    substrings: "Callable[[TextContext, int], Iterable[str]]"
    # A loop's substrings are little more than guesses. This gives those that surely are a loop's.
    sure_substrings: Callable[[Row, str], Collection[str]] | None = None

    @property
    def is_loop(self) -> bool:
        return self.sure_substrings is not None

    @classmethod
    def by_row(cls, cost: int, substrings: Callable[[Row, str], Iterable[str]]) -> "Conversion":
        """A conversion whose substrings depend only on an example's row and output."""

        @cached(64)
        def known(row: Row, output: str) -> frozenset[str]:
            return frozenset(substrings(row, output))

        return cls(
            cost, lambda context, i: known(context.problem.inputs[i], context.problem.outputs[i])
        )


class _Known(NamedTuple):
    """What follows from the examples alone, which every search on them shares."""

    substrings: dict[tuple[Conversion, int], frozenset[str]]
    bounds: list[OutputBounds]


@cached(64)
def _known(*_: Hashable) -> _Known:
    return _Known({}, [])


class TextContext:
    """The facts about one problem that witness functions and bounds use, each computed once."""

    def __init__(
        self,
        language: RankedLanguage,
        conversions: Sequence[Conversion],
        problem: Problem,
        cut_points: Collection[int] | None = None,
        others: Sequence[Row] = (),
        is_part: bool = False,
    ) -> None:
        self.language, self.conversions = language, conversions
        self.cut_points = cut_points  # If given, the first output is cut only at these offsets.
        # A key such as `user=` must also occur in at least half of these rows.
        self._others = others
        self.problem = problem
        lengths = [sum(map(len, row)) for row in problem.inputs]
        # With several examples of such rows, the search leaves out some slow and rare cuts.
        self.has_long_rows = len(lengths) > 1 and max(lengths) > _LONG_ROW
        # A witness function keeps here what all its specs share.
        self.memo: dict[Hashable, Any] = {}
        given = problem.inputs, problem.outputs, tuple(conversions), problem.budget
        self._known = _known(language, *given, problem.sample, is_part)
        computed, views = language.computed(problem, is_part), find_views(problem)
        self.has_computed = any(computed)
        self.computed_pieces = {e for e in computed.texts if e.operator not in SOURCE_FUNCTIONS}
        self.views, self.numbers, self.dates = (
            [language.term(expr, problem.rows) for expr in some]
            for some in ([*views, *computed.texts], *computed[1:])
        )
        self.views.sort(key=attrgetter("cost"))
        # `rows` has each example's cells, with the views after the columns. `costs` has the cost of
        # reading each.
        self.rows = [
            (*row, *[view.values[index] for view in self.views])
            for index, row in enumerate(problem.inputs)
        ]
        self.folded_rows = [[fold(cell) for cell in row] for row in self.rows]
        self.costs = [COLUMN_COST] * len(problem.inputs[0]) + [view.cost for view in self.views]
        # The bounds treat the cheap views as columns, and the other views as conversions.
        self._cheap = bisect_right(self.costs, _MAX_CHEAP_VIEW_COST)

    def substrings(self, conversion: Conversion, example: int) -> frozenset[str]:
        """The substrings of an example's output that a conversion may give."""
        known = self._known.substrings
        if (found := known.get((conversion, example))) is None:
            self.problem.budget.check()
            found = frozenset(filter(None, conversion.substrings(self, example)))
            known[conversion, example] = found
        return found

    @cached_property
    def bounds(self) -> list[OutputBounds]:
        if not self._known.bounds:
            rows = [row[: self._cheap] for row in self.folded_rows]
            shared = Shared.by(self.problem.outputs, rows)
            self._known.bounds[:] = [self._bounds(example, shared) for example in range(len(rows))]
        return self._known.bounds

    def _bounds(self, example: int, shared: Shared) -> OutputBounds:
        output, budget = self.problem.outputs[example], self.problem.budget
        kinds = [self._viewed(example, index) for index in range(self._cheap, len(self.costs))]
        guesses: list[tuple[int, Collection[str]]] = []
        for kind in self.conversions:
            (guesses if kind.is_loop else kinds).append((kind.cost, self.substrings(kind, example)))
            if kind.sure_substrings:
                kinds.append((kind.cost, kind.sure_substrings(self.rows[example], output)))
        row, folded_row = (rows[example][: self._cheap] for rows in (self.rows, self.folded_rows))
        made = _least_costs(kinds + guesses), _least_costs(kinds)
        return OutputBounds(output, row, folded_row, shared, *made, budget)

    def _viewed(self, example: int, index: int) -> tuple[int, Collection[str]]:
        """A view's cost, and the runs of the output's whole words that the view contains.

        A view without separators has no words, so any substring of it counts.
        """
        output, cell = self.problem.outputs[example], self.folded_rows[example][index]
        is_code = cell.isalnum() and len(cell) <= LONGEST_CODE
        cut_points = list(cuts(output)) if is_code else sorted({0, *word_cut_points(output)})
        found: set[str] = set()
        for place, start in enumerate(cut_points):
            self.problem.budget.check()
            texts = (output[start:stop] for stop in cut_points[place + 1 :])
            found.update(takewhile(lambda text: fold(text) in cell, texts))
        return self.costs[index], found

    @cached_property
    def literals(self) -> list[str]:
        """The candidate delimiters: separators, whole or by character, and a few keys."""
        runs = [runs_of(cell) for row in self.rows for cell in row]
        separators = dict.fromkeys(run for cell in runs for run in cell if not run[0].isalnum())
        singles = [run[a:b] for run in separators for a, b in pairwise(cuts(run))]
        keys = islice(self._keys(runs[: len(self.rows[0])]), _MOST_KEYS)
        return [*islice(dict.fromkeys([*singles, *separators]), _MOST_SEPARATORS), *keys]

    def _keys(self, cells: list[list[str]]) -> Iterator[str]:
        """Keys: a word and a separator, such as `user=`, that all examples and most probes have.

        Those next to a word of the output come first. The others need more than one row as
        evidence.
        """
        in_output = {run for run in runs_of(fold(self.problem.outputs[0])) if run[0].isalnum()}
        near: list[str] = []
        far: list[str] = []
        for runs in cells:
            for left, between, right in zip(runs, runs[1:], runs[2:], strict=False):
                left_in_output, right_in_output = fold(left) in in_output, fold(right) in in_output
                if left[0].isalpha() and (between == "=" or not left_in_output):
                    (near if right_in_output else far).append(left + between)
                if right[0].isalpha() and left_in_output and not right_in_output:
                    near.append(between + right)
        # In a script that has no spaces between words, a single letter may act as a delimiter.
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


TextDeducer = Deducer[TextContext]


def _least_costs(kinds: Iterable[tuple[int, Collection[str]]]) -> dict[str, int]:
    costs: dict[str, int] = {}
    for cost, substrings in sorted(kinds, key=itemgetter(0), reverse=True):
        costs |= dict.fromkeys(substrings, cost)
    return costs


@cached(256)
def runs_of(text: str) -> list[str]:
    """Splits a text into alternating runs of letters or digits, and of other characters."""
    offsets = cuts(text)
    if isinstance(offsets, range):
        return _RUN.findall(text)
    return [text[offsets[m.start()] : offsets[m.end()]] for m in _RUN.finditer(bases(text))]


def word_cut_points(text: str) -> set[int]:
    """The offsets at which a word or a separator ends."""
    return set(accumulate(map(len, runs_of(text))))
