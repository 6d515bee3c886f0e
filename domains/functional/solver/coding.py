"""Arithmetic on whole arrays of a bank's codes, which is most of the work for a lambda."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import count
from typing import Any

import numpy as np

from synthmill.domains.functional.operators.types import BOOLEAN, INTEGER
from synthmill.search.core.work import WorkCounter
from synthmill.search.enumeration.coding import Codes, Interned, Stretch, spread_out
from synthmill.search.enumeration.productions import Production
from synthmill.search.program.expression import NO_OUTPUT

_INTEGER, _BOOLEAN = str(INTEGER), str(BOOLEAN)
_REACH = 1024  # The integers up to this size have codes in their order.
_FIRST = {
    _INTEGER: dict(zip([NO_OUTPUT, *range(-_REACH, _REACH + 1)], count())),
    _BOOLEAN: {NO_OUTPUT: 0, False: 1, True: 2},
}
_SAFE = 2**31  # The product of two below this fits 64 bits.
_FEWEST_CELLS = 100
_DIVISIONS = "divide", "modulo"
_ON_ARRAYS: dict[str, Callable[..., Any]] = {
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "divide": np.floor_divide,
    "modulo": np.mod,
    "min": np.minimum,
    "max": np.maximum,
    "equal": np.equal,
    "unequal": np.not_equal,
    "less": np.less,
    "at_most": np.less_equal,
    "divisible": lambda a, b: np.where(b, a % (b + (b == 0)), a) == 0,
}


class Numeric(Interned):
    def __init__(self, counter: WorkCounter, highest: int, work_of_a_call: float) -> None:
        super().__init__(counter, work_of_a_call)
        self._highest = min(highest, _SAFE**2)
        for type, first in _FIRST.items():
            self._codes[type] = defaultdict(count(len(first)).__next__, first)
            self._values[type] = list(first)
        self._numbers: dict[Stretch, Codes | None] = {}

    def apply(self, production: Production, args: Sequence[tuple[Stretch, Codes]]) -> Codes:
        name = production.operator.name
        if name not in _ON_ARRAYS or production.args != (_INTEGER, _INTEGER):
            return super().apply(production, args)
        first, second = (self._numbers_in(*arg) for arg in args)
        if first is None or second is None:
            return super().apply(production, args)
        a, b = first[:, :, None], second[:, None, :]
        is_defined = np.logical_and(*spread_out(args))
        if name in _DIVISIONS:
            is_defined, b = is_defined & (b != 0), b + (b == 0)
        results = _ON_ARRAYS[name](a, b)
        self._counter.work += 0.015 * results.size
        if production.type == _BOOLEAN:
            codes = results + 1
        else:
            codes, sizes = results + (_REACH + 1), np.abs(results)
            is_defined &= sizes <= self._highest
            if (is_remote := is_defined & (sizes > _REACH)).any():
                far, places = np.unique(results[is_remote], return_inverse=True)
                codes[is_remote] = self.encode(_INTEGER, far.tolist()).take(places)
        return np.asarray(codes * is_defined, self.dtype).reshape(len(a), -1)

    def _numbers_in(self, stretch: Stretch, codes: Codes) -> Codes | None:
        """The integers for some codes, or None if one is too large to multiply in 64 bits."""
        if stretch not in self._numbers:
            numbers = codes.astype(np.int64) - (_REACH + 1)
            far = self.decode(_INTEGER, codes[numbers > _REACH].tolist())
            self._counter.bytes += numbers.nbytes
            is_safe = max(map(abs, far), default=0) < _SAFE
            if is_safe:
                numbers[numbers > _REACH] = far
            self._numbers[stretch] = numbers if is_safe else None
        return self._numbers[stretch]
