"""JSON Lines, with an object for each row. A value that isn't a string is read as its JSON text."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from io import StringIO
from typing import IO

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from synthmill.services.files.formats.decoding import TextFile
from synthmill.services.files.formats.json_objects import Objects
from synthmill.services.files.tables.parallel import in_parallel
from synthmill.services.files.tables.table import (
    BadTable,
    Block,
    EditedBlocks,
    Edits,
    ReadOptions,
    Shares,
    Table,
    is_blank,
)
from synthmill.services.files.writing.columns import Column

# This checks an object's syntax, and keeps none of its members.
_OBJECT = msgspec.json.Decoder(msgspec.defstruct("Object", (), gc=False))
_LENIENT = json.JSONDecoder(parse_int=str)  # Unlike msgspec, it reads Python's NaN and Infinity.
_MAX_NAMES = 10_000


class JsonLines(Table):
    format = "jsonl"

    def __init__(self, file: IO[bytes], reading: ReadOptions, is_whole: bool) -> None:
        """Makes a first pass over the file for the column names, since any line may add one.

        When streaming, that is unless `is_whole`, the pass stops once it has implausibly many
        names.
        """
        names: dict[str, None] = {}
        self._file = TextFile(file, reading.encoding)
        # NaN normally counts as an empty cell. But one NaN must not make a column of measurements
        # look like the column to fill. So in these columns of numbers, which the user didn't name,
        # it is read as the text "NaN".
        self._with_nan = set[str]()
        for objects, _, is_standard in self._objects():
            if is_whole and not is_standard:
                self._with_nan |= objects.names_of_numbers() - set(reading.expected)
            names |= dict.fromkeys(objects.names)
            if not is_whole and len(names) > _MAX_NAMES and names.keys() >= set(reading.expected):
                break
        self._file.rewind()
        self.names = list(names)
        if not names:
            raise BadTable("the table is empty")

    def read_blocks(self) -> Iterator[Block]:
        for objects, first, _ in self._objects():
            yield Block(objects.lines + first, partial(self._column, objects), objects)

    def write(self, sink: IO[bytes], added: Sequence[str], edited: EditedBlocks) -> None:
        sink.write(self._file.mark)
        sink.writelines(map(self._file.encode, self.spliced(added, edited)))

    def spliced(self, added: Sequence[str], edited: EditedBlocks) -> Iterator[bytes | memoryview]:
        """Each block's lines in UTF-8, with the edits made."""
        return in_parallel(partial(self._spliced, [*self.names, *added]), edited)

    def typed(self, block: Block, edits: Edits) -> list[Column]:
        if len(self.names) > _MAX_NAMES:
            raise BadTable(f"the file has over {_MAX_NAMES:,} keys: write it as JSON Lines")
        return [
            block.source.typed(name).with_new(edits.get(i)) for i, name in enumerate(self.names)
        ]

    def _objects(self) -> Iterator[tuple[Objects, int, bool]]:
        """Yields each block's objects, its first line's number, and whether it is standard JSON."""
        first = 1
        for data, standard in in_parallel(_if_standard, iter(self._file.block, b"")):
            if not standard:
                for number, line in enumerate(StringIO(data.decode(), newline=""), first):
                    _check(line, number)
            objects = standard or Objects(data)
            yield objects, first, bool(standard)
            first += objects.line_count

    def _column(self, objects: Objects, index: int) -> pa.Array:
        return objects.column(self.names[index], self.names[index] in self._with_nan)

    def _spliced(self, names: list[str], edited: tuple[Block, Edits]) -> bytes | memoryview:
        (block, edits), changes = edited, {}
        for index, values in edits.items():
            old = block.source.column(names[index], names[index] in self._with_nan)
            is_changed = pc.not_equal(values, old)
            # A key that seems new may exist in a line that the first pass didn't reach.
            if index >= len(self.names):
                is_changed = pc.and_(is_changed, is_blank(old))
            changes[names[index]] = pc.if_else(is_changed, values, None)
        spliced: bytes | memoryview = block.source.with_values(changes)
        return spliced


def join(sink: IO[bytes], tables: Sequence[JsonLines], shares: Shares) -> None:
    """Writes the files' lines one after another, in UTF-8."""
    for table, share in zip(tables, shares, strict=True):
        for data in table.spliced(*share):
            sink.writelines([data, b"\n" * (data[-1] not in b"\r\n")])


def _if_standard(data: bytes) -> tuple[bytes, Objects | None]:
    """Gives back the data, with its objects if each is standard JSON on a line of its own."""
    with suppress(msgspec.DecodeError, RecursionError):
        _OBJECT.decode_lines(data)
        if (objects := Objects(data)).are_one_a_line:
            return data, objects
    return data, None


def _check(line: str, number: int) -> None:
    try:
        _OBJECT.decode(line)
    except (msgspec.DecodeError, RecursionError) as error:
        with suppress(ValueError, RecursionError):
            if line.isspace() or isinstance(_LENIENT.decode(line), dict):
                return
        cause = f"line {number:,} is not one whole JSON object: {error}"
        if number == 1 and line.lstrip().startswith("["):
            cause += ". If the file is a JSON array, `jq -c '.[]'` turns it into JSON Lines"
        raise BadTable(cause) from None
