"""Runs a program on whole Arrow columns.

Most programs only move characters about, and so treat alike all rows of one *layout*: the row with
each ASCII letter and digit as `a`, `A` or `0`, except those in the program's literals. So the plain
evaluator runs on a few made-up rows of a layout, whose letters and digits encode their own offsets.
That gives a *plan*, which says where each byte of the output comes from, and NumPy applies the plan
to all the layout's rows.
"""

from collections.abc import Sequence
from concurrent.futures import CancelledError
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synthmill.domains.text.columns import (
    _BETWEEN_CELLS,
    Numbers,
    _alphabets,
    as_rows,
    cooked,
    depends_only_on_layout,
    layouts,
    named_characters,
    raw,
)
from synthmill.domains.text.operators.patterns import FURTHER_TOKENS, TOKENS
from synthmill.search.program.expression import (
    NO_OUTPUT,
    Const,
    walk,
)
from synthmill.search.program.fuel import OutOfFuel
from synthmill.search.program.program import Program

_UNIT_REACH = 4  # A unit is taken to be at most a space and three letters.
_ROWS_FOR_A_PLAN = 8
_MOST_PLANS = 10_000
_LONGEST_PLANNED = 2000
_LONGEST_PLANNED_OUTPUT = 4000
# Plans are applied to this many bytes of output at a time. Each takes about thirty bytes of memory
# meanwhile.
_APPLIED_AT_ONCE = 4 << 20
# Each row has its own fuel, but all the outputs are held at once, so their total size is limited
# too. The limit in bytes is _OUTPUT, plus for each row _OUTPUT_PER_ROW, the program's constants,
# and _OUTPUT_PER_BYTE times the row's size.
_OUTPUT, _OUTPUT_PER_ROW, _OUTPUT_PER_BYTE = 50_000_000, 1000, 100
_LARGEST_ARRAY = 2**31 - 1
_TOO_LARGE = "the program's outputs are far larger than its inputs, and too large to hold"
# These operators tell letters and digits apart only by comparing them with their arguments.
_LAYOUT_ONLY = {token.name for token in (*TOKENS, *FURTHER_TOKENS)} - {"url"} | set(
    """constant concat split match substring end after before between lower upper title sentence
    trim digits_of like whole enclosed replace squeeze unaccent strip_marks matches items
    after_each chunks having drop reverse join rewrite if or lookup nothing empty contains
    starts_with ends_with count length at_least equals not""".split()  # noqa: SIM905
)


class ColumnRunner:
    """Runs one program on columns: by plans for the common layouts, and otherwise row by row."""

    def __init__(self, program: Program) -> None:
        self._run = program.run
        self._named = named_characters(program.body)
        self._alphabets = _alphabets(self._named)
        self._base = min(map(len, self._alphabets)) if depends_only_on_layout(program.body) else 0
        constants = (part.value for part in walk(program.body) if isinstance(part, Const))
        self._output_per_row = _OUTPUT_PER_ROW + sum(len(str(c).encode()) for c in constants)
        self._plans: dict[bytes, Numbers | None] = {}
        self._has_one_column = len(program.columns) == 1
        self._is_stopped = False

    def stop(self) -> None:
        """Make a call in another thread end at its next row, since signals don't reach it."""
        self._is_stopped = True

    def __call__(self, columns: Sequence[pa.Array]) -> pa.Array:
        """The outputs, with null for no output. The columns have no nulls. Raises OutOfFuel."""
        rows = as_rows(columns)
        if self._base < 2 or not len(rows):
            return self._one_by_one(rows, np.arange(len(rows)))
        kinds, kind_of = layouts(rows, self._named)
        known = self._plans = self._plans if len(self._plans) < _MOST_PLANS else {}
        for kind, count in zip(kinds, np.bincount(kind_of).tolist(), strict=True):
            if count >= _ROWS_FOR_A_PLAN and kind not in known and len(kind) <= _LONGEST_PLANNED:
                with suppress(OutOfFuel):  # Such rows run one by one, so the error names the first.
                    known[kind] = self._make_plan(kind)
        is_planned = np.array([kind in known for kind in kinds])
        plans = [known.get(kind) for kind in kinds]
        outputs = _apply_plans_in_slices(plans, kind_of, rows)
        if is_planned.all():
            return outputs
        is_left = ~is_planned[kind_of]
        rest = self._one_by_one(rows.filter(is_left), np.flatnonzero(is_left), outputs.nbytes)
        return pc.replace_with_mask(outputs, pa.array(is_left), rest)

    def _one_by_one(self, rows: pa.Array, places: Numbers, held: int = 0) -> pa.Array:
        """Evaluates each distinct row.

        `places` are these rows' indexes in the whole column, whose other outputs take `held` bytes.
        """
        coded = rows.dictionary_encode()
        codes = coded.indices.to_numpy()
        allowed = _OUTPUT + self._output_per_row * len(rows) + _OUTPUT_PER_BYTE * rows.nbytes
        room, outputs = min(allowed, _LARGEST_ARRAY - held), []
        repeats = np.bincount(codes).tolist()
        try:
            for row, count in zip(coded.dictionary.to_pylist(), repeats, strict=True):
                output = self._output(row)
                if output and (room := room - len(output) * count) < 0:
                    raise OutOfFuel(_TOO_LARGE)
                outputs.append(output)
        except OutOfFuel as error:
            error.row = int(places[np.argmax(codes == len(outputs))])
            raise
        return pa.array(outputs, pa.string()).take(coded.indices)

    def _output(self, row: bytes) -> bytes | None:
        if self._is_stopped:
            raise CancelledError
        if self._has_one_column:  # Splitting would take a tenth of the row's time.
            value = self._run((row.decode(),))
        else:
            value = self._run(tuple(map(bytes.decode, row.split(_BETWEEN_CELLS))))
        return None if value is NO_OUTPUT else value.encode()

    def _make_plan(self, layout: bytes) -> Numbers | None:
        """For each byte of the output: an offset in the row, a mask for that byte, and an addend.

        None if rows of this layout have no output.
        """
        base, row = self._base, np.frombuffer(layout, np.uint8)
        powers = [base**n for n in range(12) if n == 0 or base**n < len(row)]
        figures = [np.arange(len(row)) // power % base for power in powers]
        # This last row differs from the first in every letter and digit, so it shows which bytes
        # are copied.
        figures.append((figures[0] + 1) % base)
        probes, figure_of = np.tile(row, (len(figures), 1)), np.zeros(256, int)
        for alphabet in (np.frombuffer(each, np.uint8) for each in self._alphabets):
            probes = np.where(row == alphabet[0], alphabet[np.array(figures)], probes)
            figure_of[alphabet] = np.arange(len(alphabet))
        if (first := self._output(probes[0].tobytes())) is None:
            return None
        if len(first) > _LONGEST_PLANNED_OUTPUT:
            raise OutOfFuel
        found = [first, *(self._output(probe.tobytes()) for probe in probes[1:])]
        outputs = np.array([np.frombuffer(output or b"", np.uint8) for output in found])
        is_copied = outputs[0] != outputs[-1]
        places = (np.array(powers) @ figure_of[outputs[:-1]]) * is_copied
        masks = 255 * is_copied
        copies = np.append(probes[0], 0)[places] & masks
        return np.array([places, masks, outputs[0] - copies], np.int32)


def _apply_plans_in_slices(
    plans: list[Numbers | None], kind_of: Numbers, rows: pa.Array
) -> pa.Array:
    sizes = np.array([0 if plan is None else plan.shape[1] for plan in plans], np.int32)
    if (total := int(sizes[kind_of].sum())) <= _APPLIED_AT_ONCE:
        return _apply_plans(plans, sizes, kind_of, rows)
    if total > _LARGEST_ARRAY:
        raise OutOfFuel(_TOO_LARGE)
    step = len(rows) * _APPLIED_AT_ONCE // total + 1
    slices = (slice(start, start + step) for start in range(0, len(rows), step))
    return pa.concat_arrays(
        [_apply_plans(plans, sizes, kind_of[some], rows[some]) for some in slices]
    )


def _apply_plans(
    plans: list[Numbers | None], sizes: Numbers, kind_of: Numbers, rows: pa.Array
) -> pa.Array:
    places, masks, summands = np.hstack(
        [np.zeros((3, 0), np.int32), *(p for p in plans if p is not None)]
    )
    (starts, data), lengths = raw(rows), sizes[kind_of]
    offsets = np.append(0, lengths.cumsum())
    steps = np.repeat((sizes.cumsum() - sizes)[kind_of] - offsets[:-1], lengths)
    steps += np.arange(len(steps))
    sources = np.repeat(starts[:-1], lengths) + places.take(steps)
    output = np.append(data, np.uint8(0)).take(sources)
    output &= masks.astype(np.uint8).take(steps)
    output += summands.astype(np.uint8).take(steps)
    has_output = np.array([plan is not None for plan in plans])[kind_of]
    texts = cooked(offsets, output, pa.string())
    return texts if has_output.all() else pc.if_else(has_output, texts, None)
