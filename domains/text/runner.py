"""Runs a program on whole Arrow columns, with exactly the results of the plain evaluator.

The program is lowered as it is for an export, for the kinds of row in a sample, and runs on Polars.
The plain evaluator gets the rows that this doesn't cover. If those are many, the program is lowered
again for their kinds too.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import suppress
from functools import partial, reduce
from threading import Lock
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synthmill.domains.text.columns import Numbers, as_rows, cells_of
from synthmill.domains.text.lowering import MANY_ROWS
from synthmill.domains.text.lowering.digits import sparing
from synthmill.domains.text.lowering.facts import Fact, Observer
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.expression import NO_OUTPUT, Const, walk
from synthmill.search.program.fuel import OutOfFuel
from synthmill.search.program.program import Program

# A sample has this many rows, and lowering for it takes about as long as evaluating this many more.
_SAMPLE, _ROWS_FOR_A_LOWERING = 64, 1000
_ROWS_AT_ONCE = 1 << 16
# Each row has its own fuel, but all the outputs are held at once, so their total size is limited
# too. The limit in bytes is _OUTPUT, plus for each row _OUTPUT_PER_ROW, the program's constants,
# and _OUTPUT_PER_BYTE times the row's size.
_OUTPUT, _OUTPUT_PER_ROW, _OUTPUT_PER_BYTE = 50_000_000, 1000, 100
_LARGEST_ARRAY = 2**31 - 1
_TOO_LARGE = "the program's outputs are far larger than its inputs, and too large to hold"

_Fast = Callable[[Sequence[pa.Array]], tuple[pa.Array, Numbers]]


class ColumnRunner:
    """Runs one program on columns. Several threads may call it at once."""

    def __init__(self, program: Program, many_rows: int = MANY_ROWS) -> None:
        """The program is lowered once the plain evaluator has been given `many_rows`."""
        self._program, self._run = program, program.run
        constants = (part.value for part in walk(program.body) if isinstance(part, Const))
        self._output_per_row = _OUTPUT_PER_ROW + sum(len(str(c).encode()) for c in constants)
        self._is_stopped = False
        self._lock, self._facts = Lock(), set[Fact]()
        self._fast: _Fast | None = None
        # How many rows were left to the plain evaluator, and how many call for a new lowering.
        self._left, self._patience = 0, float(many_rows)
        self._next_patience = min(many_rows, _ROWS_FOR_A_LOWERING)

    def stop(self) -> None:
        """Make a call in another thread end at its next row, since signals don't reach it."""
        self._is_stopped = True

    def __call__(self, columns: Sequence[pa.Array]) -> pa.Array:
        """The outputs, with null for no output. The columns have no nulls. Raises OutOfFuel."""
        count, used = len(columns[0]), self._fast
        outputs, is_sure = self._covered(used, columns)
        left = np.flatnonzero(~is_sure)
        if not len(left):
            return outputs
        rest = columns if len(left) == count else [column.take(left) for column in columns]
        if (fast := self._lowered_for(rest)) is not used:
            more, is_sure = self._covered(fast, rest)
            outputs, left = _replaced(outputs, left, more), left[~is_sure]
            rest = [column.take(left) for column in columns]
        return _replaced(outputs, left, self._one_by_one(as_rows(rest), left, outputs.nbytes))

    def _covered(self, fast: _Fast | None, columns: Sequence[pa.Array]) -> tuple[pa.Array, Numbers]:
        count = len(columns[0])
        if not fast or not count:
            return pa.nulls(count, pa.string()), np.zeros(count, bool)
        if count <= 2 * _ROWS_AT_ONCE:
            return fast(columns)
        starts = range(0, count, _ROWS_AT_ONCE)
        slices = ([column.slice(start, _ROWS_AT_ONCE) for column in columns] for start in starts)
        found, room = [], self._room(count, sum(column.nbytes for column in columns))
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            for outputs, is_sure in threads.map(fast, slices):
                found.append((outputs, is_sure))
                if (room := room - outputs.nbytes) < 0:
                    threads.shutdown(cancel_futures=True)
                    raise OutOfFuel(_TOO_LARGE)
        return pa.concat_arrays([o for o, _ in found]), np.concatenate([s for _, s in found])

    def _lowered_for(self, left: Sequence[pa.Array]) -> _Fast | None:
        """Lowers the program anew if enough rows were not covered, and they show new facts."""
        with self._lock:
            self._left += len(left[0])
            if self._left < self._patience:
                return self._fast
            # Each attempt waits for twice as many rows, so that all of them cost little.
            self._left, self._patience = 0, self._next_patience
            self._next_patience *= 2
            try:
                if (facts := self._facts_in(left)) - self._facts or not self._fast:
                    from synthmill.domains.text.vectorised import Vectorised

                    self._facts |= facts
                    self._fast = sparing(partial(Vectorised, self._program), self._facts)
            except (CannotExport, OutOfFuel):
                self._patience = float("inf")
            return self._fast

    def _facts_in(self, columns: Sequence[pa.Array]) -> set[Fact]:
        observe, facts = Observer(self._program, names_words=True), set[Fact]()
        places = np.random.default_rng(0).integers(len(columns[0]), size=_SAMPLE)
        for row in {*zip(*(column.take(places).to_pylist() for column in columns), strict=True)}:
            with suppress(OutOfFuel):  # The plain evaluator will name the first such row.
                facts |= observe(row)[1]
        return facts

    def _room(self, rows: int, size: int) -> int:
        return min(_OUTPUT + self._output_per_row * rows + _OUTPUT_PER_BYTE * size, _LARGEST_ARRAY)

    def _one_by_one(self, rows: pa.Array, places: Numbers, held: int) -> pa.Array:
        """Evaluates each distinct row.

        `places` are these rows' indexes in the whole column, whose other outputs take `held` bytes.
        """
        coded = rows.dictionary_encode()
        codes = coded.indices.to_numpy()
        room, outputs = min(self._room(len(rows), rows.nbytes), _LARGEST_ARRAY - held), []
        repeats = np.bincount(codes).tolist()
        try:
            for row, count in zip(coded.dictionary.to_pylist(), repeats, strict=True):
                if self._is_stopped:
                    raise CancelledError
                value = self._run(cells_of(row))
                output = None if value is NO_OUTPUT else value.encode()
                if output and (room := room - len(output) * count) < 0:
                    raise OutOfFuel(_TOO_LARGE)
                outputs.append(output)
        except OutOfFuel as error:
            error.row = int(places[np.argmax(codes == len(outputs))])
            raise
        return pa.array(outputs, pa.string()).take(coded.indices)


def _replaced(outputs: pa.Array, places: Numbers, others: pa.Array) -> pa.Array:
    if len(places) in (0, len(outputs)):
        return others if len(places) else outputs
    is_replaced = np.zeros(len(outputs), bool)
    is_replaced[places] = True
    return pc.replace_with_mask(outputs, pa.array(is_replaced), others)


def run_on(program: Program, given: Sequence[Any], longest: int) -> pa.Array | None:
    """The outputs for lists, or for the columns of any library that Arrow knows.

    None if a cell is no text, or has more than `longest` characters.
    """
    try:
        columns = [_as_texts(each) for each in given]
    except (pa.ArrowException, TypeError, ValueError):
        return None
    if any((pc.max(pc.binary_length(column)).as_py() or 0) > longest for column in columns):
        return None
    outputs = ColumnRunner(program)([column.fill_null("") for column in columns])
    needed = [columns[place] for place in program.needed]
    if not needed or not all(column.null_count for column in needed):
        return outputs
    return pc.if_else(reduce(pc.and_, (column.is_null() for column in needed)), None, outputs)


def _as_texts(given: Any) -> pa.Array:
    is_polars = hasattr(given, "to_arrow")
    cells = given.to_arrow() if is_polars else pa.array(given, from_pandas=True)
    kind = cells.type.value_type if pa.types.is_dictionary(cells.type) else cells.type
    if kind not in (pa.string(), pa.large_string(), pa.string_view(), pa.null()):
        raise TypeError("not a column of texts")
    cells = cells.cast(pa.string())
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
