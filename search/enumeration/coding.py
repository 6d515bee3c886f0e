"""How a bank holds values: as integer codes, in arrays with a column for each term."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial, reduce
from itertools import chain, count, islice, product, starmap
from math import ceil
from sys import getsizeof
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from synthmill.search.core.work import WorkCounter
from synthmill.search.deduction.spec import ANYTHING, Constraint, Near, OneOf
from synthmill.search.enumeration.productions import Production
from synthmill.search.program.expression import NO_OUTPUT

Codes = NDArray[Any]
Flags = NDArray[np.bool_]

_WORK_AT_ONCE = 64  # The work between checks of the budget. A user's operator may be slow.
_TESTS_AT_ONCE = 256
_FEW_VALUES = 1000
_FEW_OPTIONS = 8
_BYTES_A_CODE = 90  # An integer, and its share of a dictionary and a list.
_ONE_MEASURED_IN = 16
_TRIAL_ROWS = 2


class Stretch(NamedTuple):
    """A range of ids among the terms of a type."""

    type: str
    start: int
    end: int


class Coding(Protocol):
    dtype: Any

    def encode(self, type: str, values: Iterable[Any]) -> Codes: ...

    def decode(self, type: str, codes: list[int]) -> tuple[Any, ...]: ...

    def apply(self, production: Production, args: Sequence[tuple[Stretch, Codes]]) -> Codes:
        """The codes for every choice of arguments, with the last argument varying fastest."""

    def apply_each(self, production: Production, args: Sequence[Codes]) -> Codes:
        """The codes for arguments that are already paired up, column by column."""

    def meets(self, production: Production, args: Sequence[Codes], constraint: Constraint) -> Flags:
        """Which calls meet a constraint. The arguments are broadcast, and no value is kept."""

    def is_defined(self, codes: Codes) -> Flags: ...

    def can_scan(self, type: str, constraint: Constraint) -> bool:
        """Whether `accepted` is quick even on all the terms."""

    def accepted(self, type: str, constraint: Constraint, codes: Codes) -> Flags | None:
        """Which of a row of codes the constraint accepts. It may give None if it accepts none."""

    def passing(self, type: str, test: Callable[[Any], Any], codes: Codes) -> Flags:
        """Which codes pass a test. NO_OUTPUT passes none."""

    def measured(self, type: str, measure: Callable[[Any], Any], codes: Codes) -> Codes:
        """A small integer for each code, and 0 for NO_OUTPUT."""


class _Distinct(NamedTuple):
    values: list[list[Any]]  # On each row.
    counts: NDArray[np.intp]
    places: NDArray[np.intp]  # The index of each term's value among its row's values.
    is_total: bool


class Interned:
    """For any hashable values. An operator is called once for each row's distinct arguments."""

    dtype: Any = np.uint32

    def __init__(self, counter: WorkCounter, work_of_a_call: float = 0.35) -> None:
        self._counter, self._work_of_a_call = counter, work_of_a_call
        self._codes: dict[str, dict[Any, int]] = defaultdict(
            lambda: defaultdict(count(1).__next__, {NO_OUTPUT: 0})
        )
        self._values: dict[str, list[Any]] = defaultdict(lambda: [NO_OUTPUT])
        self._distinct: dict[Stretch, _Distinct] = {}
        self._verdicts: dict[tuple[str, Near], Codes] = {}

    def encode(self, type: str, values: Iterable[Any]) -> Codes:
        table, known = self._codes[type], self._values[type]
        codes = self._counted(map(table.__getitem__, values))
        if new := list(islice(reversed(table), len(table) - len(known))):
            known += reversed(new)
            sizes = list(map(getsizeof, new[::_ONE_MEASURED_IN]))
            self._counter.bytes += len(new) * (_BYTES_A_CODE + sum(sizes) / len(sizes))
        return np.array(codes, self.dtype)

    def provide(self, type: str, values: Any) -> None:
        """For a type whose codes the caller makes. `values` is indexed by a code."""
        self._values[type] = values

    def _counted(self, results: Iterator[Any]) -> list[Any]:
        """Draws them all, where each takes a call of an operator."""
        drawn: list[Any] = []
        while batch := list(islice(results, ceil(_WORK_AT_ONCE / self._work_of_a_call))):
            drawn += batch
            self._counter.spend(len(batch) * self._work_of_a_call)
        return drawn

    def decode(self, type: str, codes: list[int]) -> tuple[Any, ...]:
        return tuple(map(self._values[type].__getitem__, codes))

    def apply(self, production: Production, args: Sequence[tuple[Stretch, Codes]]) -> Codes:
        if production.operator.lazy:
            return self._choose(production, args)
        if production.takes_a_function:
            every = np.broadcast_arrays(*spread_out(args))
            return self.apply_each(production, [each.reshape(len(each), -1) for each in every])
        parts = list(starmap(self._distinct_in, args))
        choices = chain.from_iterable(map(product, *[part.values for part in parts]))
        table = self.encode(production.type, starmap(production.operator.function, choices))
        places, sizes = parts[0].places, parts[0].counts
        for part in parts[1:]:
            places = (places * part.counts[:, None])[:, :, None] + part.places[:, None, :]
            places, sizes = places.reshape(len(sizes), -1), sizes * part.counts
        places = places + (sizes.cumsum() - sizes)[:, None]
        if all(part.is_total for part in parts):
            return np.asarray(table.take(places))
        is_defined = reduce(np.logical_and, spread_out(args)).reshape(places.shape)
        return np.asarray(
            np.append(table, table.dtype.type(0)).take(np.where(is_defined, places, -1))
        )

    def apply_each(self, production: Production, args: Sequence[Codes]) -> Codes:
        if not production.takes_a_function:
            return self._call(production, args)
        # A loop that fails is slow and seldom of use, so its first rows decide whether it goes on.
        codes = np.zeros(args[0].shape, self.dtype)
        codes[:_TRIAL_ROWS] = self._call(production, [each[:_TRIAL_ROWS] for each in args])
        if len(codes) > _TRIAL_ROWS and (going := codes.any(axis=0)).any():
            rest = [each[_TRIAL_ROWS:, going] for each in args]
            codes[_TRIAL_ROWS:, going] = self._call(production, rest)
        return codes

    def _call(self, production: Production, args: Sequence[Codes]) -> Codes:
        results, places = self._distinct_calls(production, args)
        return self.encode(production.type, results).take(places)

    def meets(self, production: Production, args: Sequence[Codes], constraint: Constraint) -> Flags:
        results, places = self._distinct_calls(production, np.broadcast_arrays(*args))
        flags = (value is not NO_OUTPUT and constraint.accepts(value) for value in results)
        return np.array(self._counted(flags), bool).take(places)

    def _distinct_calls(
        self, production: Production, args: Sequence[Codes]
    ) -> tuple[Iterator[Any], Codes]:
        """The results for the distinct arguments, and the index of each call's among them."""
        keys = args[0].ravel().astype(np.int64)
        for codes in args[1:]:
            if int(keys.max()) >> 31:
                keys = np.unique(keys, return_inverse=True)[1]
            keys = keys * (int(codes.max()) + 1) + codes.ravel()
        _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
        columns = [codes.ravel()[firsts].tolist() for codes in args]
        is_plain = not production.operator.lazy and all(map(all, columns))
        function = production.operator.function if is_plain else production.value
        results = map(function, *map(self.decode, production.args, columns))
        self._counter.work += 40 + 0.08 * len(keys) + 0.1 * len(firsts) * len(args)
        return results, places.reshape(args[0].shape)

    def _choose(self, production: Production, args: Sequence[tuple[Stretch, Codes]]) -> Codes:
        """A conditional only selects codes, and converts them if its branch has another type."""
        assert production.test
        tests, *branches = spread_out(args)
        holds = self.passing(production.args[0], production.test, tests)
        for place, type in enumerate(production.args[1:]):
            if type != production.type:
                own = branches[place]
                values = self.decode(type, own.ravel().tolist())
                branches[place] = self.encode(production.type, values).reshape(own.shape)
        chosen: Codes = np.where(holds, *branches) * tests.astype(bool)
        return chosen.reshape(len(tests), -1)

    def _distinct_in(self, stretch: Stretch, codes: Codes) -> _Distinct:
        """Each row's distinct values. NO_OUTPUT is left out, so its places mean nothing."""
        if stretch not in self._distinct:
            firsts = np.arange(len(codes) + 1, dtype=np.int64) << 32
            keys = codes + firsts[:-1, None]
            present = np.unique(keys[codes != 0])
            starts = present.searchsorted(firsts)
            flat = iter(self.decode(stretch.type, (present & 0xFFFFFFFF).tolist()))
            counts = np.diff(starts)
            self._counter.bytes += keys.nbytes + present.nbytes
            self._distinct[stretch] = _Distinct(
                [list(islice(flat, size)) for size in counts.tolist()],
                counts,
                present.searchsorted(keys) - starts[:-1, None],
                bool(codes.all()),
            )
        return self._distinct[stretch]

    def is_defined(self, codes: Codes) -> Flags:
        return codes.astype(bool)

    def can_scan(self, type: str, constraint: Constraint) -> bool:
        return (
            constraint is ANYTHING
            or isinstance(constraint, OneOf)
            or len(self._values[type]) <= _FEW_VALUES
        )

    def accepted(self, type: str, constraint: Constraint, codes: Codes) -> Flags | None:
        if constraint is ANYTHING:
            return self.is_defined(codes)
        if not isinstance(constraint, OneOf):
            return self.passing(type, constraint.accepts, codes)
        if isinstance(constraint, Near) and constraint.is_scanned:
            return self._near(type, constraint, codes)
        allowed = list(filter(None, map(self._codes[type].get, constraint.options)))
        return _among(codes, allowed) if allowed else None

    def _near(self, type: str, constraint: Near, codes: Codes) -> Flags:
        """Each value is tested once. Its verdict is 0 until then, and 2 if it passes."""
        verdicts = self._verdicts.get((type, constraint), np.zeros(0, np.int8))
        verdicts = np.pad(verdicts, (0, len(self._values[type]) - len(verdicts)))
        if len(new := codes[verdicts[codes] == 0]):
            verdicts[new] = 1 + self.passing(type, constraint.test, new)
        self._verdicts[type, constraint] = verdicts
        return np.asarray(verdicts[codes] == 2)

    def passing(self, type: str, test: Callable[[Any], Any], codes: Codes) -> Flags:
        return self.measured(type, test, codes).astype(bool)

    def measured(self, type: str, measure: Callable[[Any], Any], codes: Codes) -> Codes:
        if codes.size * 20 < len(self._values[type]):
            present, places = np.unique(codes, return_inverse=True)
        else:
            is_present = np.zeros(len(self._values[type]), bool)
            is_present[codes] = True
            present, places = is_present.nonzero()[0], (is_present.cumsum() - 1).take(codes)
        sizes = [0] * (len(present) > 0 and int(present[0]) == 0)
        more = map(measure, self.decode(type, present[len(sizes) :].tolist()))
        while batch := list(islice(more, _TESTS_AT_ONCE)):
            sizes += batch
            self._counter.spend(len(batch) * 0.7)
        self._counter.work += 20 + codes.size / 200
        return np.array(sizes, np.int32).take(places.reshape(codes.shape))


class Words:
    """For values that are their own codes: unsigned 64-bit integers, and booleans.

    Every operator, test and constraint must work on whole arrays, and always give an output.
    """

    dtype = np.uint64

    def encode(self, type: str, values: Iterable[Any]) -> Codes:
        return np.fromiter(values, self.dtype)

    def decode(self, type: str, codes: list[int]) -> tuple[Any, ...]:
        return tuple(codes)

    def apply(self, production: Production, args: Sequence[tuple[Stretch, Codes]]) -> Codes:
        return self.apply_each(production, spread_out(args)).reshape(len(args[0][1]), -1)

    def apply_each(self, production: Production, args: Sequence[Codes]) -> Codes:
        given = [partial(np.asarray, codes) for codes in args] if production.operator.lazy else args
        result = np.asarray(production.operator.function(*given), self.dtype)
        return np.broadcast_to(result, np.broadcast_shapes(*(codes.shape for codes in args)))

    def meets(self, production: Production, args: Sequence[Codes], constraint: Constraint) -> Flags:
        flags = self.accepted(production.type, constraint, self.apply_each(production, args))
        assert flags is not None
        return flags

    def is_defined(self, codes: Codes) -> Flags:
        return np.ones(codes.shape, bool)

    def can_scan(self, type: str, constraint: Constraint) -> bool:
        return True

    def accepted(self, type: str, constraint: Constraint, codes: Codes) -> Flags | None:
        if isinstance(constraint, OneOf):
            return _among(codes, constraint.options)
        return self.passing(type, constraint.accepts, codes)

    def passing(self, type: str, test: Callable[[Any], Any], codes: Codes) -> Flags:
        return self.measured(type, test, codes).astype(bool, copy=False)

    def measured(self, type: str, measure: Callable[[Any], Any], codes: Codes) -> Codes:
        return np.broadcast_to(measure(codes), codes.shape)


def spread_out(args: Sequence[tuple[Stretch, Codes]]) -> list[Codes]:
    """Each argument's codes on an axis of their own, after that of the rows."""
    return [
        codes.reshape(len(codes), *[-1 if axis == own else 1 for axis in range(len(args))])
        for own, (_, codes) in enumerate(args)
    ]


def _among(codes: Codes, allowed: Sequence[int]) -> Flags:
    if len(allowed) > _FEW_OPTIONS:
        return np.isin(codes, np.array(allowed, codes.dtype))
    flags: Flags = codes == allowed[0]
    for code in allowed[1:]:
        flags |= codes == code
    return flags
