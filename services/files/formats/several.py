"""Several files as one table, with their columns matched by name."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa

from synthmill.domains.text.columns import Numbers
from synthmill.search.program.errors import excerpt
from synthmill.services.files.formats import json_lines
from synthmill.services.files.tables.table import (
    BadTable,
    Block,
    EditedBlocks,
    Edits,
    Table,
    is_blank,
    naming,
)
from synthmill.services.files.writing.columns import Column, Kind

# A row's number is the one in its file, plus this for each file before that one.
_STRIDE = 1 << 40


class Part(NamedTuple):
    path: Path
    table: Table
    places: dict[int, int]  # For each of the whole table's columns that it has, its own index.


# One file's share of the edits: the columns that it gains, and its own blocks with their edits.
Share = tuple[Part, list[str], EditedBlocks]


def number_of(file: int, row: int) -> int:
    """A row's number in the blocks, from its file's index and its number there."""
    return file * _STRIDE + row


class Several(Table):
    def __init__(self, tables: Mapping[Path, Table], read: Collection[str] = ()) -> None:
        """`read` are the columns that are known to be inputs."""
        self.names, self.parts, indexes = [], list[Part](), dict[tuple[str, int], int]()
        for path, table in tables.items():
            seen, places = Counter[str](), {}
            for own, name in enumerate(table.names):
                # Columns that share a name, or have none, are matched in their order.
                seen[name.strip()] += 1
                index = indexes.setdefault((name.strip(), seen[name.strip()]), len(indexes))
                self.names += [name] * (index == len(self.names))
                places[index] = own
            self.parts.append(Part(path, table, places))
        self.format, self.markers = self.first.format, self.first.markers
        self.has_header = any(table.has_header for table in tables.values())
        self.may_lack_header = self.first.may_lack_header
        self.runs_formulas = any(table.runs_formulas for table in tables.values())
        self._read = {index for name in read for index in self.indexes_of(name)}
        self._filled, self._lacked = set[int](), dict[int, str]()

    @property
    def first(self) -> Table:
        return self.parts[0].table

    def match(self, filled: Collection[str], is_joined: bool) -> list[str]:
        """Lets a file lack the columns to fill. Any other that it lacks can't be read.

        If the files are to be joined, that is refused. But JSON Lines has no header, so there a
        key that isn't a known input is just empty. This returns a sentence for each such file.
        """
        self._filled = {index for name in filled for index in self.indexes_of(name)}
        # A separator at the end of each line makes a column with no name, which is no difference.
        notes, named = [], {index for index, name in enumerate(self.names) if name.strip()}
        for part in self.parts:
            lacked = sorted(named - self._filled - part.places.keys())
            if lacked and part.table.format == "jsonl" and self._read.isdisjoint(lacked):
                notes.append(f"{part.path} has no {self._listed(lacked)}, which is read as empty.")
            elif lacked and is_joined:
                raise BadTable(self._difference(part, lacked))
            else:
                self._lacked = dict.fromkeys(lacked, f"is not in {part.path}") | self._lacked
        return notes

    def _listed(self, indexes: list[int]) -> str:
        names = ", ".join(excerpt(self.names[index]) for index in indexes[:10])
        return names + f" and {len(indexes) - 10:,} more" * (len(indexes) > 10)

    def _difference(self, part: Part, lacked: list[int]) -> str:
        other = next(other for other in self.parts if lacked[0] in other.places)
        missing = [index for index in lacked if index in other.places]
        extra = sorted(part.places.keys() - other.places.keys() - self._filled)
        is_data = part.table.may_lack_header or other.table.may_lack_header
        return (
            f"the files' columns differ: {other.path} has {self._listed(missing)}"
            + f", which {part.path} lacks"
            + f", and {part.path} has {self._listed(extra)}" * bool(extra)
            + ". Make them alike, or name a folder with -o to write each file on its own"
            + ". If the files have no header, add --no-header" * is_data
        )

    def with_gaps(self, blocks: Sequence[Block]) -> list[str]:
        """The columns that some file lacks, and that are partly filled in the others."""
        return [
            name
            for index, name in enumerate(self.names)
            if name.strip()
            and any(index not in part.places for part in self.parts)
            and index not in self.unreadable
            and any(is_blank(b.column(index)).any() for b in blocks if index in b.source[0].places)
        ]

    @property
    def unreadable(self) -> Mapping[int, str]:  # type: ignore[override]
        return self._causes(lambda table: table.unreadable) | self._lacked

    @property
    def hidden(self) -> Mapping[int, str]:  # type: ignore[override]
        return self._causes(lambda table: table.hidden)

    def _causes(self, of: Callable[[Table], Mapping[int, str]]) -> dict[int, str]:
        found: dict[int, str] = {}
        for path, table, places in reversed(self.parts):
            with naming(path):
                causes = of(table)
            found |= {i: f"in {path} {causes[own]}" for i, own in places.items() if own in causes}
        return found

    def place(self, number: int) -> tuple[str | None, int]:
        file, row = divmod(int(number), _STRIDE)
        return str(self.parts[file].path), row

    def read_blocks(self) -> Iterator[Block]:
        for number, part in enumerate(self.parts):
            with naming(part.path):
                for own in part.table.read_blocks():
                    shown, stored = (
                        partial(_column, part, own, c) for c in (own.column, own.stored)
                    )
                    yield Block(own.numbers + number * _STRIDE, shown, (part, own), stored)

    def has_floats(self, index: int) -> bool:
        return all(p.table.has_floats(p.places[index]) for p in self.parts if index in p.places)

    def is_covered(self, index: int, numbers: Numbers) -> Numbers:
        return self._marked(lambda table: table.is_covered, index, numbers)

    def is_reserved(self, index: int, numbers: Numbers) -> Numbers:
        return self._marked(lambda table: table.is_reserved, index, numbers)

    def _marked(
        self, test: Callable[[Table], Callable[[int, Numbers], Numbers]], index: int, rows: Numbers
    ) -> Numbers:
        marked, (files, own) = np.zeros(len(rows), bool), np.divmod(rows, _STRIDE)
        for file in np.flatnonzero(np.bincount(files)):
            _, table, places = self.parts[file]
            is_own = files == file
            marked[is_own] = test(table)(places.get(index, len(table.names)), own[is_own])
        return marked

    def typed(self, block: Block, edits: Edits) -> list[Column]:
        (path, table, places), own = block.source
        with naming(path):
            found = table.typed(own, {places[i]: new for i, new in edits.items() if i in places})
        empty = Column.of(pa.nulls(len(block.numbers), pa.string()), Kind.UNTYPED)
        return [
            found[places[index]] if index in places else empty.with_new(edits.get(index))
            for index in range(len(self.names))
        ]

    def left_behind(self) -> list[str]:
        return [f"{path}: {note}" for path, table, _ in self.parts for note in table.left_behind()]

    def shares(self, added: Sequence[str], edited: EditedBlocks) -> Iterator[Share]:
        """Splits the edits by file. Each share must be used up before the next is taken."""
        names, waiting = [*self.names, *added], iter(self.parts)
        filled = [*sorted(self._filled), *range(len(self.names), len(names))]

        def share(part: Part, own: EditedBlocks) -> Share:
            gained = [index for index in filled if index not in part.places]
            places = part.places | {i: n for n, i in enumerate(gained, len(part.table.names))}
            moved = ((b.source[1], {places[i]: new for i, new in e.items()}) for b, e in own)
            return part, [names[index] for index in gained], moved

        for path, own in groupby(edited, lambda pair: pair[0].source[0].path):
            while (part := next(waiting)).path != path:  # A file with no rows may have no block.
                yield share(part, ())
            yield share(part, own)
        yield from (share(part, ()) for part in waiting)

    def can_write(self, to: str) -> bool:
        """Files of these formats are joined as they are, with their types and their spelling."""
        return to in ("jsonl", "parquet") and all(part.table.format == to for part in self.parts)

    def write(self, sink: IO[bytes], added: Sequence[str], edited: EditedBlocks) -> None:
        tables: list[Any] = [part.table for part in self.parts]
        shares = ((gained, own) for _, gained, own in self.shares(added, edited))
        if self.format == "jsonl":
            json_lines.join(sink, tables, shares)
        else:
            from synthmill.services.files.formats import parquet  # It is slow to import.

            parquet.join(sink, tables, [*self.names, *added], shares)


def _column(part: Part, block: Block, column: Callable[[int], pa.Array], index: int) -> pa.Array:
    if index not in part.places:
        return pa.repeat("", len(block.numbers))
    with naming(part.path):
        return column(part.places[index])
