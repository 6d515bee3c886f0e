"""Compares an export with the engine on every row of a table."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from msgspec import structs

from synthmill.domains.text.columns import as_rows, cells_of
from synthmill.domains.text.export.exporting import differences
from synthmill.domains.text.references.inlining import for_masking
from synthmill.domains.text.sampling import kinds_in
from synthmill.search.program.expression import Row, inputs_of
from synthmill.search.program.program import Program
from synthmill.services.files.tables.table import Table

_ROWS_AT_ONCE = 200_000


class Mismatch(NamedTuple):
    number: int  # That of the first row with these cells.
    rows: int  # How many rows have them.
    cells: Row
    exported: str | None
    expected: str | None


class Comparison:
    """Holds the columns that a program reads."""

    def __init__(self, table: Table, program: Program) -> None:
        read = {i: table.find(program.columns[i].name) for i in inputs_of(program.body)}
        numbers, parts = [np.zeros(0, int)], {i: [pa.array([], pa.string())] for i in read}
        for block in table.blocks():
            numbers.append(block.numbers)
            for index, source in read.items():
                parts[index].append(block.column(source))
        self._numbers, indexes = np.concatenate(numbers), range(len(program.columns))
        self.rows = len(self._numbers)
        self._columns = [
            pa.concat_arrays(parts[i]) if i in read else pa.repeat("", self.rows) for i in indexes
        ]
        # For a program that was made without a table, this one takes that place.
        kinds = program.origin.kinds or kinds_in(for_masking(program), self._columns)
        places = program.origin.places
        if not places:
            spare = count(len(table.names))
            places = [read[i] if i in read else next(spare) for i in indexes]
        origin = structs.replace(program.origin, kinds=kinds, places=places)
        self.program = replace(program, origin=origin)
        # These columns stand elsewhere than a formula looks for them.
        self.moved = [program.columns[i].name for i in read if read[i] != places[i]]

    def mismatches(self, to: str, code: str) -> Iterator[Mismatch]:
        """Runs the export in its target, once for each distinct row."""
        coded = as_rows(self._columns).dictionary_encode()
        _, firsts, counts = np.unique(coded.indices, return_index=True, return_counts=True)
        for start in range(0, len(firsts), _ROWS_AT_ONCE):
            rows = list(map(cells_of, coded.dictionary.slice(start, _ROWS_AT_ONCE).to_pylist()))
            for place, *outputs in differences(self.program, to, code, rows):
                number, repeats = self._numbers[firsts[start + place]], counts[start + place]
                yield Mismatch(int(number), int(repeats), rows[place], *outputs)
