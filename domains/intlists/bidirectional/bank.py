"""The forward half: terms built bottom-up by cost, with observational equivalence.

A *point* is one position in one example's output. Maps, scans and `zip_with` fill a position from
their arguments' items up to there, so the backward half needs only a term's numbers at the points.
Those are the term's *column*.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from synthmill.domains.intlists import kernel
from synthmill.domains.intlists.bidirectional.trees import Tree
from synthmill.domains.intlists.compiled import Sweeper
from synthmill.domains.intlists.jit import Array, Singles, compiled, inlined, subroutine
from synthmill.domains.intlists.space import magnitude
from synthmill.domains.intlists.statements import KINDS

MOST_POINTS = 40
_MOST_TERMS, _LEAST_TERMS = 1 << 21, 1000
_MOST_EXAMPLES = 31  # Each has a bit in a 32-bit field.
_LARGEST = 1 << 24  # A single-precision float holds integers up to here.
# Besides its column, a term takes room here, among the arguments, and while pairs are sought.
_BYTES_A_TERM, _ARGUMENT_BYTES_A_TERM = 150, 32
_WORK_A_STEP, _ELEMENTS_A_UNIT = 40_000, 10  # Work is counted in statements that a sweep tries.
# Statements with two arguments far outnumber the others, so each is less likely.
_UNARY_COST, _BINARY_COST = 2, 3

_INPUT = -1  # In place of a kind of statement.
# A term is a statement on two arguments, its cost, and a bit for each example in which its list
# ends where the output does.
_KIND, _X, _Y, _COST, _ENDS, _FIELDS = range(6)
# The bank's progress is its numbers of arguments and of terms, the cost that it is building, and
# the next argument to build on.
_ARGUMENTS, _TERMS, _LEVEL, _NEXT = range(4)
_SIGNATURES = np.array(
    [(len(k.takes_lists), k.takes_lists[0], k.gives_list, k.commutes) for k in KINDS], np.int64
)


class Arrays(NamedTuple):
    points: Array  # Each is an example and a position.
    # The first terms keep all their values, laid out for the kernel, to be arguments of others.
    arguments: Array
    values: Array
    sizes: Array
    is_list: Array
    terms: NDArray[np.int32]  # Those with distinct columns.
    columns: Singles
    seen: Array  # A hash table of digests.
    progress: Array


def capacity_for(outputs: Sequence[Any], room: float) -> int:
    """How many terms fit in so many bytes, or 0 if a bank is of no use for these outputs."""
    points = min(sum(len(output) for output in outputs if isinstance(output, list)), MOST_POINTS)
    if not points or len(outputs) > _MOST_EXAMPLES or max(map(magnitude, outputs)) >= _LARGEST:
        return 0
    terms = int(min(room / (4 * points + _BYTES_A_TERM), _MOST_TERMS))
    return terms if terms >= _LEAST_TERMS else 0


class Bank:
    """Any process builds the same terms in the same order, so an index stands for a term."""

    def __init__(self, sweeper: Sweeper, inputs: int, capacity: int) -> None:
        values, sizes, is_list = sweeper.variables
        # If there are too many points, those nearest the start of each output are kept.
        nearest = sorted((i, e) for e, size in enumerate(sizes[-1]) for i in range(size))
        points = np.array(sorted((e, i) for i, e in nearest[:MOST_POINTS]), np.int64)
        bytes_a_row = values[0].nbytes + sizes[0].nbytes + 8 * (_FIELDS + 1)
        # The last two rows are for the statement that is being tried, and for the outputs.
        rows = inputs + capacity * _ARGUMENT_BYTES_A_TERM // bytes_a_row + 2

        def with_room(given: Array) -> Array:
            array = np.empty((rows, *given.shape[1:]), np.int64)
            array[:inputs], array[-1] = given[:inputs], given[-1]
            return array

        self.arrays = Arrays(
            points=points,
            arguments=np.empty((rows, _FIELDS), np.int64),
            values=with_room(values),
            sizes=with_room(sizes),
            is_list=with_room(is_list),
            terms=np.empty((capacity, _FIELDS), np.int32),
            columns=np.empty((len(points), capacity), np.float32),
            seen=np.zeros(2 << capacity.bit_length(), np.int64),
            progress=np.zeros(4, np.int64),
        )
        self.outputs = values[-1][tuple(points.T)]
        self.work, self.is_complete = 0, False
        self._inputs, self._work_a_statement = inputs, 1 + values[0].size // _ELEMENTS_A_UNIT

    def __len__(self) -> int:
        return int(self.arrays.progress[_TERMS])

    def grow(self) -> None:
        """Adds terms for a few milliseconds."""
        most = 1 + _WORK_A_STEP // self._work_a_statement
        tried = _grow(self.arrays, self._inputs, _SIGNATURES, most)
        self.work, self.is_complete = self.work + tried * self._work_a_statement, tried < most

    def ends(self, term: int) -> int:
        return int(self.arrays.terms[term, _ENDS])

    def tree(self, term: int) -> Tree:
        return self._tree(self.arrays.terms[term].tolist())

    def _tree(self, fields: list[int]) -> Tree:
        kind, x, y, *_ = fields
        if kind == _INPUT:
            return x
        args = (x, y)[-len(KINDS[kind].takes_lists) :]
        return kind, *(self._tree(self.arrays.arguments[arg].tolist()) for arg in args)


@inlined
def _is_new(digest: int, seen: Array) -> bool:
    """A digest replaces any other in its slot, so a few duplicates pass as new."""
    slot = digest >> 20 & len(seen) - 1
    is_new, seen[slot] = seen[slot] != digest, digest
    return bool(is_new)


@subroutine
def _add(bank: Arrays, kind: int, x: int, y: int, cost: int) -> None:
    """Runs a statement, and keeps it as an argument and as a term if it is new as such."""
    points, arguments, values, sizes, is_list, terms, columns, seen, progress = bank
    new, count, ends = progress[_ARGUMENTS], progress[_TERMS], 0
    for e in range(sizes.shape[1]):
        # No statement makes a list longer, so one that is shorter than the output is of no use.
        least = sizes[-1, e] if is_list[new] else 0
        if kind != _INPUT and kernel.evaluate(kind, x, y, new, e, values, sizes) < least:
            return
        ends |= (sizes[new, e] == sizes[-1, e]) << e
    fields = kind, x, y, cost, ends
    if new < len(values) - 2:
        if not _is_new(kernel.digest(new, values, sizes, is_list), seen) and kind != _INPUT:
            return
        for i in range(_FIELDS):
            arguments[new, i] = fields[i]
        progress[_ARGUMENTS] += 1
    if is_list[new] and count < len(terms):
        digest = ends
        for p in range(len(points)):
            e, i = points[p, 0], points[p, 1]
            if i >= sizes[new, e]:
                return
            number = min(max(values[new, e, i], -_LARGEST), _LARGEST)
            columns[p, count], digest = number, kernel.mixed(digest, number)
        if _is_new(digest, seen):
            for i in range(_FIELDS):
                terms[count, i] = fields[i]
            progress[_TERMS] += 1


@subroutine
def _combine(bank: Arrays, signatures: Array, arity: int, x: int, y: int, cost: int) -> int:
    """Adds each statement of this arity on these arguments, and returns how many it tried."""
    tried = 0
    for kind in range(len(signatures)):
        its_arity, takes_list, gives_list, commutes = signatures[kind]
        is_typed = its_arity == arity and bank.is_list[y] and bank.is_list[x] == takes_list
        if is_typed and not (commutes and x > y):
            bank.is_list[bank.progress[_ARGUMENTS]] = gives_list
            _add(bank, kind, x, y, cost)
            tried += 1
    return tried


@subroutine
def _join(bank: Arrays, signatures: Array, x: int, y: int, cost: int) -> int:
    """Adds each statement on these two arguments, in either order."""
    tried = _combine(bank, signatures, 2, x, y, cost)
    return tried + (_combine(bank, signatures, 2, y, x, cost) if x != y else 0)


@compiled
def _grow(bank: Arrays, inputs: int, signatures: Array, most: int) -> int:
    """Returns how many statements it tried. That is below `most` only if the bank is complete."""
    arguments, progress, tried = bank.arguments, bank.progress, 0
    for x in range(progress[_ARGUMENTS], inputs):
        _add(bank, _INPUT, x, x, 0)
    while tried < most and progress[_TERMS] < len(bank.terms):
        cost, y = progress[_LEVEL], progress[_NEXT]
        if y == progress[_ARGUMENTS] or arguments[y, _COST] >= cost:
            if cost >= 2 * arguments[progress[_ARGUMENTS] - 1, _COST] + _BINARY_COST:
                break  # No two arguments add up to a higher cost.
            progress[_LEVEL], progress[_NEXT] = cost + 1, 0
            continue
        if arguments[y, _COST] + _UNARY_COST == cost:
            tried += _combine(bank, signatures, 1, y, y, cost)
        rest, x = cost - _BINARY_COST - arguments[y, _COST], arguments[y, _Y]
        while rest == 0 and x >= inputs:  # What a term is made from costs nothing to use again.
            tried += _join(bank, signatures, x, y, cost)
            x = arguments[x, _Y]
        for x in range(y + 1):
            if arguments[x, _COST] > rest:
                break
            if arguments[x, _COST] == rest:
                tried += _join(bank, signatures, x, y, cost)
        progress[_NEXT] += 1
    return tried
