"""Tests the calls that a bank has not made, on the terms that it has, and stores none of them.

It takes no memory, so a bank that is full goes on this way. Most calls fail the first example and
are never run on the others. A level is cut into slices that are the same in every process, so each
process of a shared search can test its own.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from math import prod

import numpy as np

from synthmill.search.deduction.spec import Spec
from synthmill.search.enumeration.bank import Bank, block_cells, sizes_of
from synthmill.search.enumeration.bank_index import asked_examples
from synthmill.search.enumeration.coding import Stretch
from synthmill.search.enumeration.grammar import Ceiling
from synthmill.search.enumeration.productions import Production
from synthmill.search.parallel.portions import WHOLE, Portion
from synthmill.search.program.expression import Term

_Block = tuple[int, tuple[Stretch, ...]]  # A production's index, and its arguments.


class Lookahead:
    def __init__(self, bank: Bank, has_room: Callable[[], bool]) -> None:
        """It stores lambdas, which the bank will need later, for as long as it `has_room`."""
        self._bank, self._counter, self._has_room = bank, bank.counter, has_room
        self._tested: dict[Spec, set[_Block]] = defaultdict(set)  # These gave no term.
        # The last search's portion, and the cost below which it missed no term in that portion.
        self.proof = WHOLE, 0

    def terms(self, spec: Spec, ceiling: Ceiling, portion: Portion) -> Iterator[Term]:
        """The calls that meet a spec, cheapest first, until the counter's work is over."""
        bank, tested = self._bank, self._tested[spec]
        for cost in range(bank.floor, bank.costliest_call + 1):
            self.proof = portion, min(cost, bank.reach(spec.type))
            if cost >= ceiling():
                return
            for _ in bank.lambdas.fill(cost, spec.type) if bank.lambdas else ():
                if self._counter.is_over or not self._has_room():
                    return
            blocks = (
                (index, args)
                for index, levels in bank.calls(cost, spec.type)
                for args in _slices(levels, block_cells(bank.productions[index]))
            )
            for number, (index, args) in enumerate(blocks):
                if self._counter.is_over or cost >= ceiling():
                    return
                self._counter.work += 2
                if portion.has(number) and (index, args) not in tested:
                    tested.add((index, args))
                    for term in self._meeting(bank.productions[index], args, spec):
                        tested.discard((index, args))
                        if self._counter.is_over or cost >= ceiling():
                            return
                        yield term

    def _meeting(
        self, production: Production, args: tuple[Stretch, ...], spec: Spec
    ) -> Iterator[Term]:
        bank, count = self._bank, prod(sizes_of(args))
        ids = list(np.ix_(*(np.arange(arg.start, arg.end) for arg in args)))
        self._counter.budget.candidates += count
        self._counter.spend(60 + 0.005 * count)
        for example in asked_examples(spec):
            rows = (bank.by_type[type].codes[example] for type in production.args)
            codes = [row[own] for row, own in zip(rows, ids, strict=True)]
            meets = bank.coding.meets(production, codes, spec.constraints[example])
            if not meets.any():
                return
            ids = [np.broadcast_to(own, meets.shape)[meets] for own in ids]
            self._counter.spend(20 + 0.02 * len(ids[0]))
        for chosen in zip(
            *(own.ravel().tolist() for own in np.broadcast_arrays(*ids)), strict=True
        ):
            self._counter.spend(10 + len(spec.constraints))
            yield production.call(list(map(bank.uncached_term, production.args, chosen)))


def _slices(args: tuple[Stretch, ...], most: int) -> Iterator[tuple[Stretch, ...]]:
    """The cuts are at powers of two, so that most stay where they were when a level grows."""
    sizes = sizes_of(args)
    if prod(sizes) <= most:
        yield args
        return
    place = sizes.index(max(sizes))
    whole, cut = args[place], args[place].start + (1 << (sizes[place] - 1).bit_length() - 1)
    for part in whole._replace(end=cut), whole._replace(start=cut):
        yield from _slices((*args[:place], part, *args[place + 1 :]), most)
