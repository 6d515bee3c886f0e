"""Compares an export with the engine on every row of a table."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, groupby
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from msgspec import structs

from synthmill.domains.text.columns import as_rows, cells_of
from synthmill.domains.text.export.exporting import differences
from synthmill.domains.text.recipes import Recipe, steps_of, with_steps
from synthmill.domains.text.references.inlining import for_masking
from synthmill.domains.text.runner import ColumnRunner
from synthmill.domains.text.sampling import kinds_in
from synthmill.search.program.expression import Row, inputs_of
from synthmill.search.program.program import Program
from synthmill.services.files.tables.table import Table

_ROWS_AT_ONCE = 200_000


class Mismatch(NamedTuple):
    number: int  # That of the first row with these cells.
    rows: int  # How many rows have them.
    column: str | None  # In a recipe, the first column that differs in these rows.
    cells: Row
    exported: str | None
    expected: str | None


class Comparison:
    """Holds the columns that a program or a recipe reads."""

    def __init__(self, table: Table, program: Program | Recipe) -> None:
        steps, names = steps_of(program), [column.name for column in program.columns]
        used = {step.columns[index].name for step in steps for index in inputs_of(step.body)}
        read = {name: table.find(name) for name in names if name in used}
        numbers, parts = [np.zeros(0, int)], {name: [pa.array([], pa.string())] for name in read}
        for block in table.blocks():
            numbers.append(block.numbers)
            for name, source in read.items():
                parts[name].append(block.column(source))
        self._numbers = np.concatenate(numbers)
        self.rows = len(self._numbers)
        self._columns = [
            pa.concat_arrays(parts[name]) if name in read else pa.repeat("", self.rows)
            for name in names
        ]
        cells, spare = dict(zip(names, self._columns, strict=True)), count(len(table.names))
        here = defaultdict(spare.__next__, read)
        # These columns stand elsewhere than a formula looks for them.
        self.moved: list[str] = []

        def for_this_table(step: Program) -> Program:
            """For a program that was made without a table, this one takes that place."""
            own = [column.name for column in step.columns]
            inputs = [cells.get(name) for name in own]
            if isinstance(program, Recipe) and not all(each.origin.kinds for each in steps):
                cells[str(step.origin.output)] = ColumnRunner(step)(inputs).fill_null("")
            kinds = step.origin.kinds or kinds_in(for_masking(step), inputs)
            places = step.origin.places or [here[name] for name in own]
            moved = (name for name, at in zip(own, places, strict=True) if read.get(name, at) != at)
            self.moved = list(dict.fromkeys([*self.moved, *moved]))
            return replace(step, origin=structs.replace(step.origin, kinds=kinds, places=places))

        self.program = with_steps(program, for_this_table)

    def mismatches(self, to: str, code: str) -> Iterator[Mismatch]:
        """Runs the export in its target, once for each distinct row."""
        coded = as_rows(self._columns).dictionary_encode()
        _, firsts, counts = np.unique(coded.indices, return_index=True, return_counts=True)
        for start in range(0, len(firsts), _ROWS_AT_ONCE):
            rows = list(map(cells_of, coded.dictionary.slice(start, _ROWS_AT_ONCE).to_pylist()))
            found = differences(self.program, to, code, rows)
            for place, (first, *_) in groupby(found, lambda each: each.place):
                number, repeats = self._numbers[firsts[start + place]], counts[start + place]
                column = None if first.step is self.program else first.step.origin.output
                yield Mismatch(
                    int(number), int(repeats), column, first.inputs, first.exported, first.expected
                )
