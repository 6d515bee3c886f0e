"""Programs by length: short prefixes go on the frontier, and the kernel sweeps their endings."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import replace

from synthmill.domains.intlists.plain import next_statements
from synthmill.domains.intlists.statements import Catalogue, catalogue, to_expr
from synthmill.search.expression import Input, Term
from synthmill.search.language import Language
from synthmill.search.space import Node, Problem

if TYPE_CHECKING:
    from synthmill.domains.intlists.compiled import Sweeper

_SWEPT_STATEMENTS = 4  # Enough that a sweep dwarfs the Python around it.

# The kernel skips a statement that reaches 2**62. From numbers below this it takes a fourth
# power to get there. With larger ones the kernel goes first, and the plain evaluator follows.
_SMALL = 1 << 20
_KERNEL_LIMIT = 1 << 62
_STATEMENTS_A_STEP = 50
_QUICK_PLAIN_WORK = 500_000  # List elements.


class Prefix(Struct, frozen=True, gc=False):
    """Stands for the programs of exactly this length that start with these statements."""

    length: int
    compiled: bool
    places: tuple[int, ...] = ()  # In the catalogue.
    cursor: tuple[int, ...] = ()  # The last statements that the kernel tried after them.


class PrefixSpace:
    state_type = Prefix

    def __init__(self, language: Language, problem: Problem) -> None:
        self._language = language
        self._problem = problem
        self._inputs = len(problem.inputs[0])
        self._sweepers: dict[int, Sweeper] = {}
        values = [*problem.outputs, *(value for row in problem.inputs for value in row)]
        largest = max(map(magnitude, values))
        self._compiled = largest < _KERNEL_LIMIT and "kernel" not in problem.disabled
        self._is_large = largest >= _SMALL
        self._elements = sum(len(value) for value in values if isinstance(value, list))

    def roots(self) -> Iterator[Node[Prefix] | Term]:
        problem = self._problem
        for index, column in enumerate(zip(*problem.inputs, strict=True)):
            if column == problem.outputs:
                yield self._language.term(Input(index), problem.rows)
        if all(map(_is_within_reach, problem.inputs, problem.outputs)):
            yield Node(Prefix(1, self._compiled), 0, 1)

    def expand(self, nodes: Sequence[Node[Prefix]], limit: int) -> Iterator[Node[Prefix] | Term]:
        for node in nodes:
            prefix = node.state
            children = self._sweep(prefix) if self._is_swept(prefix) else self._extend(prefix)
            for child in (*children, *self._next_pass(prefix)):
                if isinstance(child, Term):
                    yield child
                else:
                    cost, depth = len(child.places), node.depth + 1
                    yield Node(child, cost, child.length, depth, self._delay(child))

    def key(self, node: Node[Prefix]) -> None:
        """The catalogue's order leaves one way to reach each prefix."""

    def _is_swept(self, prefix: Prefix) -> bool:
        return prefix.compiled and prefix.length - len(prefix.places) <= _SWEPT_STATEMENTS

    def _next_pass(self, prefix: Prefix) -> Iterator[Prefix]:
        if not prefix.places and not prefix.cursor and prefix.compiled == self._compiled:
            yield Prefix(prefix.length + 1, self._compiled)
            if self._compiled and self._is_large:
                yield Prefix(prefix.length, compiled=False)

    def _delay(self, prefix: Prefix) -> int:
        """A plain pass that would take long waits for the kernel's next two lengths."""
        work = self._elements * _STATEMENTS_A_STEP**prefix.length
        return 3 if self._compiled and not prefix.compiled and work > _QUICK_PLAIN_WORK else 0

    def _extend(self, prefix: Prefix) -> Iterator[Prefix | Term]:
        known = self._catalogue(prefix.length)
        for place in next_statements(self._problem, known, prefix.places, prefix.length):
            places = (*prefix.places, place)
            finished = len(places) == prefix.length
            yield self._term(places) if finished else replace(prefix, places=places)

    def _sweep(self, prefix: Prefix) -> Iterator[Prefix | Term]:
        from synthmill.domains.intlists.compiled import Sweeper  # Numba is slow to import.

        if prefix.length not in self._sweepers:
            self._sweepers = {prefix.length: Sweeper(self._problem, prefix.length)}
        program, cursor = self._sweepers[prefix.length].sweep(prefix.places, prefix.cursor)
        if program is not None:
            yield self._term(program)
        if cursor is not None:
            yield replace(prefix, cursor=cursor)

    def _catalogue(self, length: int) -> Catalogue:
        return catalogue(self._inputs + length, "commutative" in self._problem.disabled)

    def _term(self, places: tuple[int, ...]) -> Term:
        statements = self._catalogue(len(places)).statements
        expr = to_expr([statements[place] for place in places], self._inputs)
        return self._language.term(expr, self._problem.rows)


def magnitude(value: Any) -> int:
    return max(map(abs, value), default=0) if isinstance(value, list) else abs(int(value))


def _is_within_reach(row: Sequence[Any], output: Any) -> bool:
    """Every statement needs a list, and none makes one longer. An empty list gives only 0."""
    longest = max((len(value) for value in row if isinstance(value, list)), default=-1)
    return longest >= (len(output) if isinstance(output, list) else int(output != 0))
