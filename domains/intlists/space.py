"""The search by length, which tries all programs of one length before any longer one.

Short prefixes go on the frontier, and the kernel sweeps their endings. Prefixes with numbers that
are too large for the kernel go to the plain evaluator.
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import replace

from synthmill.domains.intlists.plain import next_statements
from synthmill.domains.intlists.statements import KERNEL_LIMIT, Catalogue, catalogue, to_expr
from synthmill.search.core.space import Node, Problem, Space
from synthmill.search.program.expression import Input, Term
from synthmill.search.program.language import Language

if TYPE_CHECKING:
    from synthmill.domains.intlists.compiled import Sweeper

_SWEPT_STATEMENTS = 4  # The kernel fills in this many, so that a sweep dwarfs the Python around it.

_BRANCHING = 50  # A rough branching factor.
# Work on the plain evaluator counts as quick below this many list elements.
_QUICK_PLAIN_WORK = 200_000


class Prefix(Struct, frozen=True, gc=False, tag=True):
    """Stands for the programs of exactly this length that start with these statements."""

    length: int
    compiled: bool  # False if they need the plain evaluator.
    places: tuple[int, ...] = ()  # The statements, as places in the catalogue.
    cursor: tuple[int, ...] = ()  # The last statements that the kernel tried after them.
    # True if another node covers all these programs on the plain evaluator.
    is_covered: bool = False


class PrefixSpace(Space[Prefix]):
    state_type = Prefix
    seconds_alone = 0.015  # A helper is useful at once, since it has no caches to fill.

    def __init__(self, language: Language, problem: Problem) -> None:
        self._language = language
        self._problem = problem
        self._inputs = len(problem.inputs[0])
        self._sweeper: Sweeper | None = None
        values = [*problem.outputs, *(value for row in problem.inputs for value in row)]
        largest = max(map(magnitude, values))
        self.is_compiled = largest < KERNEL_LIMIT and "kernel" not in problem.disabled
        self.elements = sum(len(value) for value in values if isinstance(value, list))

    def roots(self) -> Iterator[Node[Prefix] | Term]:
        problem = self._problem
        for index, column in enumerate(zip(*problem.inputs, strict=True)):
            if column == problem.outputs:
                yield self._language.term(Input(index), problem.rows)
        if all(map(_is_within_reach, problem.inputs, problem.outputs)):
            yield Node(Prefix(1, self.is_compiled), 0, 1)

    def expand(self, nodes: Sequence[Node[Prefix]], limit: int) -> Iterator[Node[Prefix] | Term]:
        for node in nodes:
            prefix = node.state
            children = self._sweep(prefix) if self._is_swept(prefix) else self._extend(prefix)
            for child in children:
                if isinstance(child, Term):
                    yield child
                else:
                    cost, depth = len(child.places), node.depth + 1
                    yield Node(child, cost, child.length, depth, self._delay(child))
            if prefix == Prefix(prefix.length, self.is_compiled):
                # At depth 0, a depth-first search takes it only when this length is done.
                yield Node(Prefix(prefix.length + 1, self.is_compiled), 0, prefix.length + 1)

    def sweeper(self) -> "Sweeper":
        if not self._sweeper:
            from synthmill.domains.intlists.compiled import Sweeper  # NumPy is slow to import.

            self._sweeper = Sweeper(self._problem)
        return self._sweeper

    def term(self, places: tuple[int, ...]) -> Term:
        statements = self._catalogue(len(places)).statements
        expr = to_expr([statements[place] for place in places], self._inputs)
        if not self._problem.probes:  # The example loop checks it against the examples anyway.
            return Term(expr, len(places), self._problem.outputs)
        return self._language.term(expr, self._problem.rows)

    def _is_swept(self, prefix: Prefix) -> bool:
        return prefix.compiled and prefix.length - len(prefix.places) <= _SWEPT_STATEMENTS

    def _delay(self, prefix: Prefix) -> float:
        """Prefixes that the kernel skipped wait until their length is done.

        If they are much work, they wait for two more lengths.
        """
        if prefix.compiled == self.is_compiled:
            return 0
        work = self.elements * _BRANCHING ** (prefix.length - bool(prefix.places))
        return 0.5 if work < _QUICK_PLAIN_WORK else 2.5

    def _extend(self, prefix: Prefix) -> Iterator[Prefix | Term]:
        known = self._catalogue(prefix.length)
        for place in next_statements(self._problem, known, prefix.places, prefix.length):
            places = (*prefix.places, place)
            finished = len(places) == prefix.length
            yield self.term(places) if finished else replace(prefix, places=places)

    def _sweep(self, prefix: Prefix) -> Iterator[Prefix | Term]:
        program, cursor, skipped = self.sweeper().sweep(prefix.length, prefix.places, prefix.cursor)
        if program is not None:
            yield self.term(program)
        if not prefix.is_covered:
            for places in [prefix.places] if skipped is None else skipped:
                yield Prefix(prefix.length, compiled=False, places=places)
        if cursor is not None:
            is_covered = prefix.is_covered or skipped is None
            yield replace(prefix, cursor=cursor, is_covered=is_covered)

    def _catalogue(self, length: int) -> Catalogue:
        return catalogue(self._inputs + length, "commutative" in self._problem.disabled)


def magnitude(value: Any) -> int:
    return max(map(abs, value), default=0) if isinstance(value, list) else abs(int(value))


def _is_within_reach(row: Sequence[Any], output: Any) -> bool:
    """False if no program can give this output from this row.

    Every statement needs a list, and none makes a list longer. An empty list gives only 0.
    """
    longest = max((len(value) for value in row if isinstance(value, list)), default=-1)
    return longest >= (len(output) if isinstance(output, list) else int(output != 0))
