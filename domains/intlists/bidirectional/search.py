"""A best-first search back from the outputs, which ends where a term of the bank meets a spec.

The specs that go first are those reached by few and common steps, and whose numbers would be the
least surprising. So a step that explains much of the outputs is followed up, such as a term that
divides them all. The constants were chosen by measuring, and change only the order of the search.
"""

from collections.abc import Iterator
from heapq import heappop, heappush
from math import inf, log

import numpy as np
from msgspec.structs import replace

from synthmill.domains.intlists.bidirectional import linear, specs
from synthmill.domains.intlists.bidirectional.bank import Bank
from synthmill.domains.intlists.bidirectional.trees import Tree, statements_of
from synthmill.domains.intlists.compiled import Sweeper
from synthmill.domains.intlists.guidance.layout import MOST_VARIABLES, SWEPT
from synthmill.domains.intlists.guidance.nodes import OpenSpec, OpenSpecs, Step
from synthmill.domains.intlists.jit import Floats
from synthmill.domains.intlists.kernel import MAP, REVERSE, ZIP
from synthmill.domains.intlists.statements import places
from synthmill.search.core.space import Problem

# What each step adds to a spec's priority, in nats. A division pays more, since any spec allows
# one. A join also adds the log of its term's rank in the bank.
_UNARY, _DIVISION, _JOIN = 3.5, 6.5, 3.0
_DIVISIONS = specs.BY_2, specs.BY_3, specs.BY_4
_SURPRISAL_WEIGHT = 0.5  # How much a spec's own surprisal adds.
# A spec is first joined with so many terms. Each later visit takes several times as many, and
# comes so many nats later.
_FIRST_TERMS, _GROWTH, _REVISIT = 512, 4, 1.3
_JOINS_KEPT = 24  # Of each visit.
_PAIRED = 4  # Linear combinations are sought among this many times the terms.
_MOST_OPEN = 1500  # The specs that a node keeps.
_MOST_MEETINGS = 16  # Of the terms that meet a spec, so many are compared by their lists' lengths.
_HOPELESS = 300.0  # A priority that is never reached.

# Work is counted in statements that the kernel tries.
_WORK_A_NODE, _WORK_A_VISIT, _WORK_A_SPEC = 200_000, 2000, 200
_BANK_SHARE = 0.3  # The part of the work that goes on growing the bank.
# How many of the bank's numbers each loop reads in the time of one such statement.
_JOINED_A_UNIT, _PAIRED_A_UNIT, _MET_A_UNIT = 25, 60, 200

Places = tuple[int, ...]


class BidirectionalSearch:
    def __init__(self, sweeper: Sweeper, problem: Problem, capacity: int) -> None:
        self._sweeper, self._budget, self._inputs = sweeper, problem.budget, len(problem.inputs[0])
        self._bank = Bank(sweeper, self._inputs, capacity)
        self._points, self._columns = self._bank.arrays.points, self._bank.arrays.columns
        self._odds = np.empty((specs.JOINS, specs.BLOCK))
        self._alive = np.empty(specs.BLOCK, np.uint8)
        self._first_steps: dict[int, tuple[Step, ...]] = {}  # By the hash of the spec they gave.
        self._visiting_work = 0

    @property
    def work(self) -> int:
        return self._bank.work + self._visiting_work

    def advance(self, state: OpenSpecs) -> tuple[OpenSpecs, Places | None]:
        """Does about 10 ms of work. Returns what is left to do, and a program if it found one."""
        work, program, heap = state.work + _WORK_A_NODE, None, list(state.specs)
        while self._bank.work < _BANK_SHARE * work and not self._bank.is_complete:
            self._budget.spend(0)
            self._bank.grow()
        last = self._visiting_work + (1 - _BANK_SHARE) * _WORK_A_NODE
        while heap and not program and self._visiting_work < last:
            self._budget.spend(0)
            program = self._visit(heappop(heap), heap)
        return replace(state, work=work, specs=tuple(sorted(heap)[:_MOST_OPEN])), program

    def _visit(self, visited: OpenSpec, heap: list[OpenSpec]) -> Places | None:
        """Tries to end at this spec. Failing that, it opens those that are one step further."""
        priority, spent, steps, start = visited
        spec, ends = self._spec_after(steps)
        self._visiting_work += _WORK_A_SPEC
        key = hash(((spec + 0).tobytes(), ends))  # Adding 0 turns -0.0 into 0.0.
        if self._first_steps.setdefault(key, steps) != steps:
            return None
        self._visiting_work += _WORK_A_VISIT
        stop = min(max(start * _GROWTH, _FIRST_TERMS), len(self._bank))
        for tree in self._meeting(spec, ends, start, stop):
            if program := self._finished(steps, tree):
                return program
        for step, cost, surprisal in self._steps(spec, start, stop):
            child = spent + cost + _SURPRISAL_WEIGHT * surprisal, spent + cost, (*steps, step), 0
            heappush(heap, child)
        if stop < len(self._bank) or not self._bank.is_complete:
            heappush(heap, (priority + _REVISIT, spent, steps, stop))
        return None

    def _spec_after(self, steps: tuple[Step, ...]) -> tuple[Floats, int]:
        """The spec, and a bit for each example whose list a step cuts to the output's length."""
        spec, ends = np.array([self._bank.outputs] * 2, float), 0
        for kind, term in steps:
            outer, spec = spec, np.empty_like(spec)
            specs.undo(kind, term, outer, self._points, self._columns, spec)
            if kind >= ZIP:
                ends |= self._bank.ends(term)
            elif kind == REVERSE:  # A list that is too long would be reversed from another end.
                ends = 0
        return spec, ends

    def _steps(self, spec: Floats, start: int, stop: int) -> Iterator[tuple[Step, float, float]]:
        """The best joins with these terms, and at the first visit the steps that need no term.

        Each comes with its cost, and the surprisal of the spec that it leaves.
        """
        inner = np.empty_like(spec)
        for kind in () if start else (REVERSE, *range(MAP, ZIP)):
            if (surprisal := specs.undo(kind, 0, spec, self._points, self._columns, inner)) < inf:
                yield (kind, 0), _DIVISION if kind in _DIVISIONS else _UNARY, surprisal
        best = np.full((_JOINS_KEPT, 3), _HOPELESS)
        specs.best_joins(spec, self._columns, start, stop, _SURPRISAL_WEIGHT, self._odds, best)
        self._visiting_work += (stop - start) * len(self._points) // _JOINED_A_UNIT
        for score, join, term in best[best[:, 0] < _HOPELESS].tolist():
            rank = log(term + 2)
            yield (ZIP + int(join), int(term)), _JOIN + rank, (score - rank) / _SURPRISAL_WEIGHT

    def _meeting(self, spec: Floats, ends: int, start: int, stop: int) -> Iterator[Tree]:
        """Trees that have the spec's numbers, though their lists may be too long."""
        bank, found = self._bank, np.empty(_MOST_MEETINGS, np.int64)
        self._visiting_work += len(bank) // _MET_A_UNIT
        if count := specs.meeting(spec, self._columns, len(bank), self._alive, found):
            yield bank.tree(max(found[:count], key=lambda t: (bank.ends(t) | ends).bit_count()))
        exact = np.flatnonzero(spec[0] == spec[1])
        is_done = start * _PAIRED >= len(bank) and bank.is_complete
        if len(exact) >= linear.LEAST_POINTS and not is_done:
            columns = min(stop * _PAIRED, len(bank))
            self._visiting_work += columns * (len(exact) + 20) // _PAIRED_A_UNIT
            for a, b, *numbers in linear.combinations(spec, exact, self._columns, columns):
                if tree := linear.written(bank.tree(a), bank.tree(b), *numbers):
                    yield tree

    def _finished(self, steps: tuple[Step, ...], tree: Tree) -> Places | None:
        """The whole program, if it fits. A sweep may add statements that cut its lists short."""
        for kind, term in reversed(steps):
            if kind == ZIP + specs.SUBTRACTED:
                tree = ZIP + specs.SUBTRACT, tree, self._bank.tree(term)
            else:
                tree = (kind, self._bank.tree(term), tree) if kind >= ZIP else (kind, tree)
        statements = statements_of(tree, self._inputs)
        longest = min(len(statements) + SWEPT, MOST_VARIABLES - 1 - self._inputs)
        for length in range(max(len(statements), 1), longest + 1):
            prefix = tuple(map(places(self._inputs + length).__getitem__, statements))
            if program := self._sweeper.sweep(length, prefix[: length - 1], (-1,)).program:
                return program
        return None
