"""Divides the work between a search that a network guides and the search by length.

The search by length covers all of the guided search's programs too, so guided nodes are
speculative. It alone decides what is optimal, and it gets its share of the work whatever the
network says.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import count
from math import floor
from typing import Any, ClassVar, Protocol

from synthmill.domains.intlists.guidance.layout import MOST_VARIABLES, SWEPT
from synthmill.domains.intlists.guidance.nodes import Proposal, State
from synthmill.domains.intlists.space import Prefix, PrefixSpace
from synthmill.search.core.networks import ModelClient
from synthmill.search.core.policy import Policy
from synthmill.search.core.space import INFINITY, Node, Problem, Space
from synthmill.search.program.expression import Term

_MOST_INPUTS = MOST_VARIABLES // 2
# With more items in the examples' lists, one prefix would overrun a deadline.
MOST_ELEMENTS = 100_000

# Work is counted in statements that the kernel tries.
# The guided search gets this many times the work of the search by length. Once there are enough
# programs, the ratio is reversed.
_GUIDED_SHARE = 5
_GUIDED_ADVANCE = 400_000  # The work that it may do before the search by length gets any.
_UNGUIDED_WORK = 15_000  # Lengths that take less work are searched before any network is asked.
_STATEMENTS_A_UNIT = 16  # For each unit of a budget's work.
_WORK_A_NODE = 2_000  # The overhead of one node in Python.

# The difference in `Node.depth` that one unit of priority makes.
_DEPTH_A_PRIORITY = 2 * MOST_VARIABLES


class GuidedSearch(Protocol):
    root: ClassVar[Any]  # The first node's state.

    def __init__(self, space: PrefixSpace, problem: Problem, client: ModelClient) -> None: ...

    @property
    def extra_work(self) -> int:
        """The work that it has done so far, besides the kernel's sweeps."""

    def expand(self, state: Any) -> Iterator[Proposal | Term | None]:
        """Yields None after it has sent any request, so that other work can fill the wait."""


class GuidedPolicy(Policy):
    """Adds a guided search to the search by length, if the problem suits the network."""

    def __init__(self, search_type: type[GuidedSearch], client: ModelClient) -> None:
        self._search_type, self._client = search_type, client

    def steer(self, space: Space[Any], problem: Problem) -> Space[Any]:
        assert isinstance(space, PrefixSpace)
        is_too_large = len(problem.inputs[0]) > _MOST_INPUTS or space.elements > MOST_ELEMENTS
        if is_too_large or not space.is_compiled or "commutative" in problem.disabled:
            return space
        return SteeredSpace(space, problem, self._search_type, self._client)


class SteeredSpace(Space[Any]):
    state_type = State
    seconds_alone = PrefixSpace.seconds_alone
    slack = 0.5  # The first guided program may not be a shortest one, which is more often right.

    def __init__(
        self,
        by_length: PrefixSpace,
        problem: Problem,
        search_type: type[GuidedSearch],
        client: ModelClient,
    ) -> None:
        self._by_length, self._budget, self._root = by_length, problem.budget, search_type.root
        self._make_search = partial(search_type, by_length, problem, client)
        self._search: GuidedSearch | None = None  # Most tasks end before it is needed.
        self._first_guided = first_guided(problem.inputs[0])
        self._credit: float = _GUIDED_ADVANCE  # The work that the guided search is owed.

    @property
    def prefers_speculative(self) -> bool:
        return self._credit > 0

    def roots(self) -> Iterable[Node[Any] | Term]:
        return self._by_length.roots()

    def expand(self, nodes: Sequence[Node[Any]], limit: int) -> Iterator[Node[Any] | Term]:
        before = self._work_done()
        pending = []
        for node in nodes:
            if not isinstance(node.state, Prefix):
                self._search = self._search or self._make_search()
                pending.append(steps := self._search.expand(node.state))
                yield from map(self._to_node, iter(steps.__next__, None))
        for child in self._by_length.expand([n for n in nodes if type(n.state) is Prefix], limit):
            yield child
            if isinstance(child, Node) and child.state == Prefix(self._first_guided, True):
                # The guided root isn't speculative, so it waits for the shorter lengths, and for
                # nothing else.
                yield Node(self._root, 0, child.bound, delay=-0.25)
        for steps in pending:
            yield from map(self._to_node, filter(None, steps))
        share = _GUIDED_SHARE if limit == INFINITY else 1 / _GUIDED_SHARE
        work = self._work_done() - before + _WORK_A_NODE * len(nodes)
        self._credit += -work if nodes[0].is_speculative else share * work
        if pending:  # The search by length counts its own work.
            self._budget.work += work / _STATEMENTS_A_UNIT

    def _work_done(self) -> int:
        return self._budget.candidates + (self._search.extra_work if self._search else 0)

    def _to_node(self, proposal: Proposal | Term) -> Node[Any] | Term:
        """The depth makes branch-and-bound finish each unit of priority before the next."""
        if isinstance(proposal, Term):
            return proposal
        state, chosen, length, priority = proposal
        bound = max(length, self._first_guided)
        depth = chosen - _DEPTH_A_PRIORITY * floor(priority)
        return Node(state, chosen, bound, depth, priority - bound, is_speculative=True)


def work(row: Sequence[Any], length: int) -> float:
    """About how many statements the kernel tries for a whole length, fitted to measured counts."""
    lists = max(1, sum(isinstance(value, list) for value in row))
    return 38.0 * lists * (32.0 + 20 * lists) ** (length - 2)


def first_guided(row: Sequence[Any]) -> int:
    """The first length that is guided. Shorter programs are all tried before a network is asked."""
    return next(length for length in count(SWEPT + 1) if work(row, length) > _UNGUIDED_WORK)
