"""Bottom-up enumeration with observational equivalence (Udupa et al. 2013).

Terms are built cheapest first, and of those that give the same values only the first is kept.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import count
from math import prod
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from synthmill.search.core.space import INFINITY, Problem
from synthmill.search.core.work import WorkCounter
from synthmill.search.enumeration.coding import Codes, Coding, Stretch
from synthmill.search.enumeration.productions import FunctionType, Leaf, Production
from synthmill.search.program.evaluate import Evaluator
from synthmill.search.program.expression import Row, Term

Ids = NDArray[np.intp]

_BLOCK_CELLS = 1 << 16  # The arrays of a block stay in the processor's cache.
_BLOCK_CELLS_WITH_LAMBDAS = 1 << 10  # Each takes a loop in Python.
LEAF = -1
_BYTES_A_KEY = 80  # An integer, and its share of a set.
MAX_DEPTH = 100  # The functions that walk a program are recursive.


class Pruning(NamedTuple):
    """Which terms a bank drops."""

    equivalent: bool = True  # Those that give the same values as an earlier term.
    partial: bool = True  # Those with no output on some example, unless a conditional may use them.


class LambdaSource(Protocol):
    """Adds the terms of a bank's function types. `lambdas/` has it."""

    @property
    def cheapest_call(self) -> int:
        """No call with a lambda costs less."""

    @property
    def has_ended(self) -> bool: ...

    def fill(self, cost: int, result: str | None = None) -> Iterator[bool]:
        """Adds the lambdas that a call of this cost and type may take, a block at a time."""

    def inner(self, type: FunctionType) -> "Bank":
        """The bank of the bodies, in which each has its lambda's id."""

    def params(self, type: FunctionType) -> tuple[str, ...]: ...

    def term(self, type: FunctionType, id: int, values: Row) -> Term: ...

    def function(self, type: FunctionType, id: int) -> Evaluator:
        """From a row, it makes the lambda's value."""


class TypeBank:
    """The terms of one type, in order of cost. A term's id is its index."""

    def __init__(self, rows: int, dtype: type, most_args: int) -> None:
        self.size = 0
        self.levels: dict[int, tuple[int, int]] = {}  # The ids of each cost that has any.
        self.depths: dict[int, int] = {}  # The greatest depth in each level, by its first id.
        self.seen: set[int] = set()
        self.terms: dict[int, Term] = {}  # The leaves, and the terms that have been asked for.
        self._codes: Codes = np.empty((rows, 256), dtype)
        # For each term, its production and then its arguments' ids.
        self.origins = np.empty((1 + most_args, 256), np.int32)

    @property
    def codes(self) -> Codes:
        return self._codes[:, : self.size]

    def costs(self, ids: Ids) -> Ids:
        ends = np.array([end for _, end in self.levels.values()], np.intp)
        return np.array(list(self.levels), np.intp)[ends.searchsorted(ids, "right")]

    def add(self, cost: int, codes: Codes, origins: Sequence[int | Ids], depth: int) -> None:
        start, end = self.size, self.size + codes.shape[1]
        if end > self._codes.shape[1]:
            self._codes, self.origins = (
                _widened(array[:, :start], 4 * end) for array in (self._codes, self.origins)
            )
        self._codes[:, start:end] = codes
        for row, origin in enumerate(origins):
            self.origins[row, start:end] = origin
        self.size = end
        first = self.levels.get(cost, (start,))[0]
        self.levels[cost], self.depths[first] = (first, end), max(self.depths.get(first, 0), depth)


class Bank:
    def __init__(
        self,
        leaves: Sequence[Leaf],
        productions: Sequence[Production],
        coding: Coding,
        problem: Problem,
        counter: WorkCounter,
        pruning: Pruning,
    ) -> None:
        self.coding, self.counter = coding, counter
        self.floor = 0  # Every term that costs less has an equivalent in the bank.
        self.has_ended = False
        self._leaves, self.productions, self._problem = leaves, productions, problem
        self._most_args = max((len(production.args) for production in productions), default=0)
        types = [leaf.type for leaf in leaves] + [t for p in productions for t in (p.type, *p.args)]
        rows = len(problem.rows)
        self.by_type = {type: TypeBank(rows, coding.dtype, self._most_args) for type in types}
        self._weights = np.random.default_rng(0).integers(2**64, size=rows, dtype=np.uint64) | 1
        has_conditional = any(production.test for production in productions)
        self._keeps_partial = has_conditional or not pruning.partial
        self._keeps_equivalent = not pruning.equivalent or "equivalence" in problem.disabled
        self._most_extra = 0  # The most that a PCFG adds to an argument's cost for its context.
        self.lambdas: LambdaSource | None = None
        self._steps = self._fill()

    @property
    def costliest_call(self) -> int:
        """No call on the terms so far costs more."""
        term = max((max(s.levels) for s in self.by_type.values() if s.levels), default=0)
        call = max((production.cost for production in self.productions), default=0)
        return call + self._most_args * (term + self._most_extra)

    def reach(self, type: str) -> int:
        """Every term of a type that costs less is in the bank, or is a call on complete levels."""
        if self.lambdas:
            return self.floor
        least = min((leaf.term.cost for leaf in self._leaves), default=0)
        calls = (p for p in self.productions if p.type == type)
        costs = [self.floor + each.cost + least * (len(each.args) - 1) for each in calls]
        costs += [
            term.cost for own, term in self._leaves if own == type and term.cost >= self.floor
        ]
        return min(costs, default=self.floor)

    def grow(self) -> bool:
        """Adds a block of terms. Returns False if there are no more."""
        self.has_ended = not next(self._steps, False)
        return not self.has_ended

    def calls(self, cost: int, type: str | None = None) -> list[tuple[int, tuple[Stretch, ...]]]:
        """Each production's index with the levels that give it this cost, the fewest first."""
        blocks = [
            (index, stretches)
            for index, production in enumerate(self.productions)
            if type in (None, production.type)
            for stretches in self.splits(production.args, cost - production.cost)
            if not (production.is_commutative and _is_mirrored(stretches))
        ]
        return sorted(blocks, key=lambda block: prod(sizes_of(block[1])))

    def term(self, type: str, id: int) -> Term:
        terms = self.by_type[type].terms
        if id not in terms:
            terms[id] = self.uncached_term(type, id)
        return terms[id]

    def uncached_term(self, type: str, id: int) -> Term:
        """The term isn't cached, since it takes far more memory than its codes."""
        type_bank = self.by_type[type]
        if id in type_bank.terms:
            return type_bank.terms[id]
        if self.lambdas and isinstance(type, FunctionType):
            values = self.coding.decode(type, type_bank.codes[:, id].tolist())
            return self.lambdas.term(type, id, values)
        index, *ids = type_bank.origins[:, id].tolist()
        production = self.productions[index]
        args = list(map(self.term, production.args, ids))
        self.counter.work += 6
        return Term(
            production.operator.call(*[arg.expr for arg in args]),
            production.price(args),
            self.coding.decode(type, type_bank.codes[:, id].tolist()),
        )

    def firsts(self, codes: Codes) -> Ids:
        """The indexes of the columns that differ from all those before them."""
        return np.sort(np.unique(self.keys(codes), return_index=True)[1])

    def keys(self, codes: Codes) -> NDArray[np.uint64]:
        """A hash of each column. Should two collide, a term is lost, but none is wrong."""
        wide = codes.astype(np.uint64, copy=False)
        mixed = wide ^ (wide >> np.uint64(32)) if wide is codes else wide
        mixed *= self._weights[: len(codes), None]
        keys: NDArray[np.uint64] = mixed.sum(axis=0)
        return keys

    def _fill(self) -> Iterator[bool]:
        max_leaf_cost = max((leaf.term.cost for leaf in self._leaves), default=0)
        for cost in count():
            self.floor = cost
            yield from self.lambdas.fill(cost) if self.lambdas else ()
            has_all_lambdas = not self.lambdas or self.lambdas.has_ended
            if has_all_lambdas and cost > max(max_leaf_cost, self.costliest_call):
                break
            self._add_leaves(cost)
            for may_go_on in self._add_level(cost):
                if not may_go_on:
                    return
                yield True
            self.counter.spend(len(self.productions))
            self.floor = cost + 1
            yield True
        self.floor = INFINITY

    def _add_level(self, cost: int) -> Iterator[bool]:
        """Adds the calls of this cost in blocks. Yields False before one that is too deep."""
        for index, stretches in self.calls(cost):
            depth = 1 + max([self.by_type[s.type].depths[s.start] for s in stretches])
            if depth > MAX_DEPTH:
                yield False
            yield from self._add_calls(cost, index, stretches, depth)

    def _add_leaves(self, cost: int) -> None:
        for type, type_bank in self.by_type.items():
            if terms := [term for t, term in self._leaves if t == type and term.cost == cost]:
                flat = self.coding.encode(type, [value for term in terms for value in term.values])
                codes = flat.reshape(len(terms), -1).T
                if len(fresh := self._fresh(type_bank, codes)):
                    type_bank.terms.update(enumerate((terms[i] for i in fresh), type_bank.size))
                    type_bank.add(cost, codes[:, fresh], [LEAF], 0)

    def splits(self, types: Sequence[str], cost: int) -> Iterator[tuple[Stretch, ...]]:
        """The ways in which arguments of these types can cost so much together."""
        levels = self.by_type[types[0]].levels
        if len(types) == 1:
            yield from [(Stretch(types[0], *levels[cost]),)] if cost in levels else ()
            return
        self.counter.spend(len(levels))
        for own in list(levels)[: bisect_right(list(levels), cost)]:
            for rest in self.splits(types[1:], cost - own):
                yield Stretch(types[0], *levels[own]), *rest

    def _add_calls(
        self, cost: int, index: int, args: tuple[Stretch, ...], depth: int
    ) -> Iterator[bool]:
        sizes = sizes_of(args)
        production, cells = self.productions[index], prod(sizes) * len(self._weights)
        if cells > block_cells(production) and max(sizes) > 1:
            place = sizes.index(max(sizes))
            whole, middle = args[place], args[place].start + sizes[place] // 2
            for half in whole._replace(end=middle), whole._replace(start=middle):
                halved = *args[:place], half, *args[place + 1 :]
                yield from self._add_calls(cost, index, halved, depth)
            return
        given = [(arg, self.by_type[arg.type].codes[:, arg.start : arg.end]) for arg in args]
        codes, type_bank = self.coding.apply(production, given), self.by_type[production.type]
        if len(fresh := self._fresh(type_bank, codes)):
            places = np.unravel_index(fresh, sizes)
            ids = [arg.start + place for arg, place in zip(args, places, strict=True)]
            type_bank.add(cost, codes.take(fresh, axis=1), [index, *ids], depth)
        self._problem.budget.candidates += codes.shape[1]
        self.counter.spend(60 + 0.15 * codes.shape[1] + 0.008 * cells)
        yield True

    def _fresh(self, type_bank: TypeBank, codes: Codes) -> Ids:
        """Which columns are new, and could be part of a program that fits."""
        seen, see = type_bank.seen, type_bank.seen.add
        each = _BYTES_A_KEY + len(codes) * codes.itemsize + type_bank.origins[:, 0].nbytes
        if self._keeps_equivalent:
            self.counter.bytes += each * codes.shape[1]
            return np.arange(codes.shape[1])
        keys = self.keys(codes).tolist()
        fresh = np.array([i for i, key in enumerate(keys) if not (key in seen or see(key))], int)
        self.counter.bytes += each * len(fresh)
        if not len(fresh) or (is_defined := self.coding.is_defined(codes)).all():
            return fresh
        is_defined = is_defined[: len(self._problem.inputs), fresh]
        useful: Ids = fresh[is_defined.any(0) if self._keeps_partial else is_defined.all(0)]
        return useful


def block_cells(production: Production) -> int:
    """How many calls are made at once, on all the rows together."""
    return _BLOCK_CELLS_WITH_LAMBDAS if production.takes_a_function else _BLOCK_CELLS


def sizes_of(args: Sequence[Stretch]) -> list[int]:
    return [arg.end - arg.start for arg in args]


def _is_mirrored(args: Sequence[Stretch]) -> bool:
    return len(args) == 2 and args[0].type == args[1].type and args[0].start < args[1].start


def _widened(array: Codes, width: int) -> Codes:
    """The system only gives memory to the part that gets written."""
    wider = np.empty((len(array), width), array.dtype)
    wider[:, : array.shape[1]] = array
    return wider
