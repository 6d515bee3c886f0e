"""The frontier of a process that helps with another's task."""

from collections.abc import Callable
from heapq import heapify
from time import perf_counter
from typing import Any

from synthmill.search.frontier import Entry
from synthmill.search.space import Node
from synthmill.workers.sharing.board import Board
from synthmill.workers.sharing.frontier import MOST_SPARES_GIVEN, Member, SharedFrontier


class HelperFrontier(SharedFrontier):
    """Between slices it keeps only spare nodes. With none to give, the search may still go on."""

    _is_owner = False

    def __init__(self, member: Member, board: Board, must_leave: Callable[[], bool]) -> None:
        super().__init__(member)
        self._join(board)
        self._must_leave = must_leave

    def pop(self, most: int) -> list[Node[Any]]:
        if not self._turns:  # These are the roots, which the owner has seen to.
            self._heap.clear()
        if nodes := self._pop_within_slice(most):
            return nodes
        start = perf_counter()
        while not self._must_leave() and perf_counter() - start < self._rules.helpers_patience:
            if not self._held:  # Only a token shows that Redis still has what was handed in.
                self._seen.clear()
            reply = self._exchange(self._hand_in(), max(most, self._appetite))
            if not (reply and reply.accepted):
                self._board = None
                break
            if nodes := super().pop(most):
                return nodes
            self._wait(start)
        return []

    def _hand_in(self) -> list[Entry]:
        spares = [entry for entry in self._heap if entry[2].is_spare]
        self._heap = sorted(entry for entry in self._heap if not entry[2].is_spare)
        needed = self._take(len(self._heap))
        self._heap = spares
        heapify(spares)
        return needed + self._take_to_give(MOST_SPARES_GIVEN)

    def close(self) -> None:
        if self._board:
            unfinished = [*self._taken, *self._hand_in()] if self._held else []
            self._exchange(unfinished, take=0)
