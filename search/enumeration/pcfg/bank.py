"""A bank for a PCFG, in which an argument's cost depends on its context in the call.

It is A* from the leaves up: terms come in the order of their cost, which is a bound on what they
will cost in any program.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from synthmill.search.enumeration.bank import LEAF, MAX_DEPTH, Bank, Ids, block_cells
from synthmill.search.enumeration.productions import FunctionType, Production
from synthmill.search.program.expression import Call


class PcfgBank(Bank):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        context_costs = [each.context_costs for each in self.productions if each.context_costs]
        self._number = context_costs[0].number
        self._calls = np.array([self._number(Call(p.operator.name)) for p in self.productions])
        self._most_extra = max(int(table.max()) for own in context_costs for table in own.tables)
        # By type: each term's cost, and the number of its root's symbol.
        self._known = {type: np.empty((2, 0), np.int16) for type in self.by_type}

    def _add_level(self, cost: int) -> Iterator[bool]:
        self._note_new_terms()
        # A level's calls take only terms of earlier levels, so they add just one to the depth.
        depths = {type: max(own.depths.values(), default=0) for type, own in self.by_type.items()}
        for index, production in enumerate(self.productions):
            room, by_type = cost - production.cost, [self.by_type[t] for t in production.args]
            if room < sum(next(iter(type_bank.levels), cost) for type_bank in by_type):
                continue
            depth = 1 + max(depths[type] for type in production.args)
            if depth > MAX_DEPTH:
                yield False
            for ids in self._choices(production, [], np.array([room])):
                given = [
                    type_bank.codes[:, own] for type_bank, own in zip(by_type, ids, strict=True)
                ]
                codes, own = (
                    self.coding.apply_each(production, given),
                    self.by_type[production.type],
                )
                if len(fresh := self._fresh(own, codes)):
                    own.add(cost, codes[:, fresh], [index, *(each[fresh] for each in ids)], depth)
                self._problem.budget.candidates += codes.shape[1]
                self.counter.spend(60 + 0.2 * codes.shape[1] + 0.02 * codes.size)
                yield True

    def _note_new_terms(self) -> None:
        for type, type_bank in self.by_type.items():
            if len(ids := np.arange(self._known[type].shape[1], type_bank.size)):
                more = np.array([type_bank.costs(ids), self._symbols(type, ids)], np.int16)
                self._known[type] = np.hstack([self._known[type], more])

    def _symbols(self, type: str, ids: Ids) -> Ids:
        if self.lambdas and isinstance(type, FunctionType):
            inner = self.lambdas.inner(type)
            assert isinstance(inner, PcfgBank)
            return inner._symbols(type.result, ids)
        type_bank = self.by_type[type]
        origins = type_bank.origins[0, ids]
        symbols: Ids = self._calls[origins]
        is_leaf = origins == LEAF
        symbols[is_leaf] = [self._number(type_bank.terms[i].expr) for i in ids[is_leaf]]
        return symbols

    def _choices(
        self, production: Production, chosen: list[Ids], rooms: Ids
    ) -> Iterator[list[Ids]]:
        """Blocks of the ways to complete the `chosen` arguments. `rooms` has the cost left."""
        assert production.context_costs
        position, later = len(chosen), len(production.args) - len(chosen) - 1
        costs, symbols = self._known[production.args[position]]
        table, span = production.context_costs.tables[position], int(rooms.max()) + 2
        # Siblings that the grammar tells apart each have an order of the terms.
        rows = np.zeros(1, np.intp)
        if len(table) > 1:
            siblings = self._known[production.args[position - 1]][1, chosen[-1]]
            rows = production.context_costs.rows[position][siblings]
        count = costs.searchsorted(span - 1 - later)
        placed = np.minimum(costs[:count] + table[:, symbols[:count]], span - 1)
        keys = (placed + span * np.arange(len(table))[:, None]).ravel()
        order = keys.argsort(kind="stable")
        bounds = np.concatenate([[0], np.bincount(keys, minlength=span * len(table)).cumsum()])
        firsts = bounds[rows * span + (0 if later else rooms)]
        sizes = bounds[rows * span + np.maximum(rooms - later + 1, 0)] - firsts
        ends = sizes.cumsum()
        self.counter.spend(35 + 0.03 * (len(keys) + len(rooms)))
        step = block_cells(production) // len(self._weights) + 1
        for start in range(0, int(ends[-1]), step):
            flat = np.arange(start, min(start + step, ends[-1]))
            owners = ends.searchsorted(flat, "right")
            places = order[flat + (firsts + sizes - ends)[owners]]
            ids = [*(own[owners] for own in chosen), places % count]
            if later:
                yield from self._choices(production, ids, rooms[owners] - placed.ravel()[places])
            else:
                yield ids
