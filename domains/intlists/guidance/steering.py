"""Shares a search between a scout, which follows a network, and the search by length.

A scout's programs are all in the search by length too. So that search alone decides what is
optimal, and it finds whatever a misled scout misses. Each node has a *turn*: about the log of the
work to be done before it. For a scout that is the negative log of a probability, as in Levin's
search. The search by length is given turns that leave it about a fifth of the time.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from math import floor, log
from typing import Any, Protocol

from synthmill.domains.intlists.guidance.layout import MOST_VARIABLES, SWEPT
from synthmill.domains.intlists.guidance.nodes import Lead, State
from synthmill.domains.intlists.space import Prefix, PrefixSpace
from synthmill.domains.intlists.statements import catalogue
from synthmill.search.expression import Term
from synthmill.search.networks import Oracle
from synthmill.search.policy import Policy
from synthmill.search.space import INFINITY, Node, Problem, Space

_MOST_INPUTS = MOST_VARIABLES // 2
MOST_ELEMENTS = 100_000  # Of the examples' lists. With more, one guess would overrun a deadline.

# Work is counted in statements that the kernel tries.
_WORK_AT_TURN_ZERO = 300
_SCOUTS_SHARE = 4  # For each part that the search by length gets.
_WORTH_NO_CALL = 15_000  # Lengths that take less are done before any network is asked.
_A_SWEEP = 130_000
_AT_ONCE_IF_FAR = 4  # Nodes, so that one's work fills another's wait.
_LEVELS_A_TURN = 2 * MOST_VARIABLES


class Scout(Protocol):
    def roots(self) -> Iterable[Lead]: ...

    def expand(self, state: Any, limit: int) -> Iterator[Lead | Term | None]:
        """Yields None once it has asked a network, so that other work can go first."""


ScoutMaker = Callable[[PrefixSpace, Problem, Oracle], Scout]


class Steering(Policy):
    # A scout's first program may not be a shortest, and a shorter one is more often right.
    encore = float(__import__("os").environ.get("EN", 1.0))

    def __init__(self, scout: ScoutMaker, oracle: Oracle) -> None:
        self._scout, self._oracle = scout, oracle
        self.batch = _AT_ONCE_IF_FAR if oracle.is_far else 1

    def steer(self, space: Space[Any], problem: Problem) -> Space[Any]:
        assert isinstance(space, PrefixSpace)
        is_too_large = len(problem.inputs[0]) > _MOST_INPUTS or space.elements > MOST_ELEMENTS
        if is_too_large or not space.is_compiled or "commutative" in problem.disabled:
            return space
        return SteeredSpace(space, problem, lambda: self._scout(space, problem, self._oracle))


class SteeredSpace:
    state_type: Any = State

    def __init__(self, by_length: PrefixSpace, problem: Problem, scout: Callable[[], Scout]):
        self._by_length, self._make_scout = by_length, scout
        self._scout: Scout | None = None  # Most tasks end before it is needed.
        self._row = problem.inputs[0]
        self._first_guided = SWEPT + 1
        while work(self._row, self._first_guided) < _WORTH_NO_CALL:
            self._first_guided += 1

    def roots(self) -> Iterator[Node[Any] | Term]:
        return map(self._in_turn, self._by_length.roots())

    def expand(self, nodes: Sequence[Node[Any]], limit: int) -> Iterator[Node[Any] | Term]:
        scouting, by_length = [], []
        for node in nodes:
            if not node.is_spare:
                by_length.append(node)
            elif limit == INFINITY or node.bound + node.delay < self._turn_to_give_up(limit):
                scouting.append(steps := self._the_scout().expand(node.state, limit))
                yield from map(self._follow, iter(steps.__next__, None))
        for child in self._by_length.expand(by_length, limit):
            yield self._in_turn(child)
            if isinstance(child, Node) and child.state == Prefix(self._first_guided, True):
                yield from map(self._follow, self._the_scout().roots())
        for steps in scouting:
            yield from map(self._follow, filter(None, steps))

    def key(self, node: Node[Any]) -> None:
        """A scout drops its own duplicates."""

    def _the_scout(self) -> Scout:
        self._scout = self._scout or self._make_scout()
        return self._scout

    def _turn_to_give_up(self, limit: int) -> float:
        """With programs in hand, scouts get only a part of the work that the proof will take."""
        return turn_after(work(self._row, limit - 1) / _SCOUTS_SHARE)

    def _follow(self, lead: Lead | Term) -> Node[Any] | Term:
        if isinstance(lead, Term):
            return lead
        return _node(lead.state, lead.chosen, max(lead.length, self._first_guided), lead.turn)

    def _in_turn(self, node: Node[Prefix] | Term) -> Node[Any] | Term:
        if isinstance(node, Term):
            return node
        length = floor(node.bound + node.delay)
        turn = node.bound + node.delay - self._first_guided
        if turn >= 0:
            whole = work(self._row, length)
            progress = 1 if node.delay else self._progress(node.state)
            done = work(self._row, length - 1) + whole * progress
            turn = turn_after(_SCOUTS_SHARE * (done + min(whole, _A_SWEEP)))
        return _node(node.state, node.cost, node.bound, turn)

    def _progress(self, prefix: Prefix) -> float:
        """About how much of its length comes before a prefix."""
        ends = catalogue(len(self._row) + 2).ends[len(self._row) :]
        progress, span = 0.0, 1.0
        for place, end in zip(prefix.places + prefix.cursor, ends, strict=False):
            span /= end
            progress += max(place, 0) * span
        return progress


def work(row: Sequence[Any], length: int) -> float:
    """About how many statements the kernel tries for a whole length. It is a fit to counts."""
    lists = max(1, sum(isinstance(value, list) for value in row))
    return 38.0 * lists * (32.0 + 20 * lists) ** (min(length, 100) - 2)


def turn_after(work: float) -> float:
    return log(work / _WORK_AT_TURN_ZERO)


def _node(state: State, cost: int, bound: int, turn: float) -> Node[Any]:
    """A depth-first search goes deep within one turn, and only then on to the next."""
    is_spare = not isinstance(state, Prefix)
    return Node(state, cost, bound, cost - _LEVELS_A_TURN * floor(turn), turn - bound, is_spare)
