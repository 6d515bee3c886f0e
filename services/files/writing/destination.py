"""Decides which files a filled table goes to, and in which formats, and writes them."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, NamedTuple

from synthmill.services.files import compression
from synthmill.services.files.formats.several import Several
from synthmill.services.files.outputs import Outputs
from synthmill.services.files.tables.table import BadTable, EditedBlocks, Table, naming
from synthmill.services.files.task_file import STANDARD_STREAM
from synthmill.services.files.writing.formats import BINARY, SUFFIXES, format_for, suffix_of
from synthmill.services.files.writing.writer import TableWriter, own_format


class Wish(NamedTuple):
    """What the user said about the output."""

    output: str  # A file, or a folder if one has this name or it ends in a slash.
    in_place: bool = False
    to: str | None = None
    is_raw: bool = False


class _Output(NamedTuple):
    path: Path
    source: Path | None  # The one input that it is made from, if there is such a one.
    writer: TableWriter


class Destination:
    def __init__(self, table: Table, sources: Sequence[Path], wish: Wish) -> None:
        """Nothing is created until `open`. Raises BadTable."""
        self._table, self._wish, self._sinks = table, wish, list[IO[bytes]]()
        self._folder = folder = Path(wish.output)
        names_a_folder = wish.output.endswith(os.sep) or (
            folder != STANDARD_STREAM and folder.is_dir()
        )
        is_folder = sources[0] != STANDARD_STREAM and sources[0].is_dir()
        self.is_joined = is_folder or not (wish.in_place or names_a_folder)
        if self.is_joined:
            source = None if sources[1:] else sources[0]
            self._outputs = [self._output(table, source, folder)]
        else:
            tables = [part.table for part in table.parts] if isinstance(table, Several) else [table]
            self._outputs = list(map(self._on_its_own, tables, sources))
        self._is_partitioned = (
            is_folder and folder != STANDARD_STREAM and self._outputs[0].writer.is_copy
        )
        self.paths = [output.path for output in self._outputs]

    def _output(self, table: Table, source: Path | None, path: Path) -> _Output:
        to = self._wish.to
        # The input's suffix asks for no change: its `.csv` may have tabs, or its `.xlsm` macros.
        is_alike = (
            source
            and path != STANDARD_STREAM
            and suffix_of(source) == suffix_of(path)
            and table.format in SUFFIXES
        )
        is_packed_twice = table.format in BINARY and compression.by_name(path) and path != source
        if is_alike and to in (None, table.format) and not is_packed_twice:
            to = table.format
        else:
            to = format_for(path, to, own_format(table))
        return _Output(path, source, TableWriter(table, to, self._wish.is_raw))

    def _on_its_own(self, table: Table, source: Path) -> _Output:
        with naming(source):
            if self._wish.in_place:
                if table.format not in SUFFIXES:
                    raise BadTable("its lines would become a table: name a new file with -o")
                return self._output(table, source, source)
            if source == STANDARD_STREAM:
                raise BadTable("standard input has no name to give a file in the folder")
            name = source.name
            if (to := self._wish.to or own_format(table)) != table.format:
                stem = re.sub(r"(?<=.)\.[a-zA-Z]\w*$", "", compression.plain_name(source))
                packing = "" if to in BINARY else compression.by_name(source) or ""
                name = stem + SUFFIXES[to][0] + packing
            return self._output(table, source, self._folder / name)

    def open(self, outputs: Outputs, may_discard: bool = False) -> None:
        """With `may_discard`, a stream gets nothing until the end."""
        self._pending = outputs
        if self._is_partitioned:
            self._open_part = outputs.folder(self._folder)
            return
        if not (self.is_joined or self._wish.in_place):
            outputs.make_folder(self._folder)
        self._sinks = [outputs.file(path, may_discard, source) for path, source, _ in self._outputs]

    def rehearse(self, edited: EditedBlocks) -> None:
        """Raises now what a change of format would raise later. `edited` needs no edits."""
        with Path(os.devnull).open("wb") as nowhere:
            for (_, source, writer), added, own in self._shares([], edited):
                if not writer.is_copy:
                    with naming(source):
                        writer.write(nowhere, added, own)

    def write(self, added: Sequence[str], edited: EditedBlocks) -> None:
        """Writes the table, with the columns `added`. `edited` must have every block, in order."""
        if self._is_partitioned:
            self._table.write_parts(self._open_part, added, edited)
            return
        shares = self._shares(added, edited)
        for sink, (output, gained, own) in zip(self._sinks, shares, strict=True):
            with naming(output.source):
                output.writer.write(sink, gained, own)
            self._pending.close(output.path)  # Each open compressor takes much memory.

    def _shares(
        self, added: Sequence[str], edited: EditedBlocks
    ) -> Iterator[tuple[_Output, Sequence[str], EditedBlocks]]:
        if self.is_joined or not isinstance(self._table, Several):
            yield self._outputs[0], added, edited
            return
        shares = self._table.shares(added, edited)
        for output, (_, gained, own) in zip(self._outputs, shares, strict=True):
            yield output, gained, own

    def discard(self) -> None:
        for path in self.paths:
            self._pending.discard(path)

    @property
    def escaped(self) -> Counter[str]:
        """For each column, how many new cells got an apostrophe."""
        return sum((output.writer.escaped for output in self._outputs), Counter[str]())

    @property
    def notes(self) -> list[str]:
        """A sentence for each thing that a new format lacks, or has in another form."""
        return [
            f"{path}: {note}" if self._outputs[1:] else note
            for path, _, writer in self._outputs
            for note in writer.notes
        ]
