"""Divides the guided work evenly between the branch search and the bidirectional search.

The first is the quicker on programs of up to about seven statements, and on long chains. The second
finds those that join two long branches. It has a single node, which moves back among the branch
search's nodes whenever it has had its share.
"""

from collections.abc import Iterator
from typing import Any, ClassVar

from msgspec.structs import replace

from synthmill.domains.intlists.bidirectional.bank import capacity_for
from synthmill.domains.intlists.bidirectional.search import BidirectionalSearch
from synthmill.domains.intlists.guidance.branches import BranchSearch
from synthmill.domains.intlists.guidance.nodes import OpenSpecs, PrefixBatch, Proposal
from synthmill.domains.intlists.guidance.polishing import polished
from synthmill.domains.intlists.guidance.steering import first_guided
from synthmill.domains.intlists.space import PrefixSpace
from synthmill.search.core.networks import ModelClient
from synthmill.search.core.space import Problem
from synthmill.search.program.expression import Term

_ADVANCE = 400_000  # The branch search does this much work alone, which is enough for most tasks.
# The node's priority rises in small steps. Past the last, the branch search has no nodes left.
_FIRST_PRIORITY, _STEP, _LAST_PRIORITY = 4.0, 0.1, 30.0
_LEAST_LENGTH = 6  # The node is dropped once there is a program as short as this.
_SHARE_OF_MEMORY = 0.3


class CombinedSearch:
    root: ClassVar[Any] = BranchSearch.root

    def __init__(self, space: PrefixSpace, problem: Problem, client: ModelClient) -> None:
        self._space, self._problem = space, problem
        self._branches = BranchSearch(space, problem, client)
        self._bidirectional: BidirectionalSearch | None = None
        self._must_open = False  # In a shared search, the process that had the root opens the node.

    @property
    def extra_work(self) -> int:
        return self._branches.extra_work + (self._bidirectional.work if self._bidirectional else 0)

    def expand(self, state: PrefixBatch | OpenSpecs) -> Iterator[Proposal | Term | None]:
        if isinstance(state, OpenSpecs):
            yield None
            yield from self._advance(state)
            return
        yield from self._branches.expand(state)
        self._must_open |= state == self.root and "bidirectional" not in self._problem.disabled
        if self._must_open and self._is_behind():
            self._must_open, room = False, _SHARE_OF_MEMORY * self._problem.budget.bytes
            if capacity := capacity_for(self._problem.outputs, room):
                yield _propose(OpenSpecs(_FIRST_PRIORITY, capacity))

    def _is_behind(self) -> bool:
        """True if the bidirectional search has had less than its share of this process's work."""
        done = self._bidirectional.work if self._bidirectional else 0
        return done < self._branches.work - _ADVANCE

    def _advance(self, state: OpenSpecs) -> Iterator[Proposal | Term]:
        if not self._is_behind():
            state = replace(state, priority=state.priority + _STEP)
            if state.priority < _LAST_PRIORITY:
                yield _propose(state)
                return
        problem, sweeper = self._problem, self._space.sweeper()
        if not self._bidirectional:
            self._bidirectional = BidirectionalSearch(sweeper, problem, state.capacity)
        state, program = self._bidirectional.advance(state)
        if program and problem.keep == 1:
            program = polished(program, problem, first_guided(problem.inputs[0]), sweeper)
        if program:
            yield self._space.term(program)
        if state.specs:
            yield _propose(state)


def _propose(state: OpenSpecs) -> Proposal:
    return Proposal(state, 0, _LEAST_LENGTH, state.priority)
