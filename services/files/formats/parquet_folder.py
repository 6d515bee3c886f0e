"""A folder of Parquet files that make one table, as Spark, Hive and Dask write them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from synthmill.search.program.errors import excerpt
from synthmill.services.files.formats.parquet import Parquet, is_float, typed_columns
from synthmill.services.files.tables.table import (
    BadTable,
    Block,
    EditedBlocks,
    Edits,
    OpenPart,
    Table,
)
from synthmill.services.files.writing.columns import Column

_SUCCESS = "_SUCCESS"  # Spark leaves this empty file when all parts are written.


class ParquetFolder(Table):
    """Each file is a part. Rows are numbered across the parts, in the order of their paths."""

    format = "parquet"

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        if (folder / "_delta_log").exists() or (folder / ".hoodie").exists():
            raise BadTable("a Delta or Hudi table can't be read without its log: export it first")
        # Readers of such folders pass over the names that start with a dot or an underscore.
        self._parts = sorted(
            path
            for path in folder.rglob("*")
            if path.is_file() and all(n[0] not in "._" for n in path.relative_to(folder).parts)
        )
        if not self._parts:
            raise BadTable("the folder has no Parquet files")
        self.names, unreadable = [], dict[int, str]()
        self._types: dict[str, pa.DataType] = {}
        for path in self._parts:
            with self._open(path) as part:
                if self.names and part.names != self.names:
                    raise BadTable(f"its columns aren't those of {self._name(self._parts[0])}")
                self.names, unreadable = part.names, unreadable | dict(part.unreadable)
                self._types |= part.types
        self.unreadable = unreadable

    def read_blocks(self) -> Iterator[Block]:
        before = 0
        for path in self._parts:
            rows = 0
            with self._open(path) as part:
                for block in part.blocks():
                    yield Block(block.numbers + before, block.column, (path, block))
                    rows += len(block.numbers)
            before += rows

    def has_floats(self, index: int) -> bool:
        return is_float(self._types.get(self.names[index]))

    def typed(self, block: Block, edits: Edits) -> list[Column]:
        if keys := {n.partition("=")[0] for n in self._partitions() if "=" in n} - {*self.names}:
            raise BadTable(
                f"the column {excerpt(min(keys))} is only in the names of the partitions, and one "
                "file would lose it: name a new folder with -o"
            )
        return typed_columns(block.source[1].source, edits, self._types)

    def write(self, sink: IO[bytes], added: Sequence[str], edited: EditedBlocks) -> None:
        if [path.parent for path in self._parts] != [self._folder]:
            raise BadTable("the table has several files or partitions: name a new folder with -o")
        with self._open(self._parts[0]) as part:
            part.write(sink, added, ((block.source[1], edits) for block, edits in edited))

    def write_parts(self, open_part: OpenPart, added: Sequence[str], edited: EditedBlocks) -> None:
        if taken := set(added) & {n.partition("=")[0] for n in self._partitions()}:
            raise BadTable(
                f"the folder is partitioned by {excerpt(min(taken))}, which can't be filled"
            )
        schemas: dict[str, list[pa.DataType]] = {}

        def write(path: Path, own: EditedBlocks) -> None:
            with self._open(path) as part, open_part(path) as sink:
                part.types = self._types
                part.write(sink, added, ((block.source[1], edits) for block, edits in own))
                sink.flush()
                # Parts that had the same types must still agree, or no reader could join them.
                with open(sink.fileno(), "rb", closefd=False) as written:
                    before, after = str(pq.read_schema(path).types), pq.read_schema(written).types
                if schemas.setdefault(before, after) != after:
                    raise BadTable("the filled column would get another type here: make it text")

        with_no_rows = dict.fromkeys(self._parts)
        for path, own in groupby(edited, lambda pair: pair[0].source[0]):
            write(path, own)
            del with_no_rows[path]
        for path in with_no_rows:
            write(path, ())
        if (self._folder / _SUCCESS).is_file():
            open_part(self._folder / _SUCCESS).close()

    def _partitions(self) -> set[str]:
        return {name for path in self._parts for name in path.relative_to(self._folder).parts[:-1]}

    @contextmanager
    def _open(self, path: Path) -> Iterator[Parquet]:
        with path.open("rb") as file:
            if file.read(4) != b"PAR1":
                raise BadTable(f"a folder must hold only Parquet files, not {self._name(path)}")
            try:
                yield Parquet(file)
            except BadTable as error:
                raise BadTable(f"in {self._name(path)}: {error}") from None

    def _name(self, path: Path) -> str:
        return excerpt(str(path.relative_to(self._folder)))
