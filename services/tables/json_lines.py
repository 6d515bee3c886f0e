"""JSON Lines, with an object for each row. A value that is no string is read as it is written."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from io import StringIO
from typing import IO

import msgspec
import numpy as np
import pyarrow as pa

from synthmill.services.tables.decoding import TextFile
from synthmill.services.tables.table import BadTable, Block, Edits, Reading, Table

Record = dict[str, msgspec.Raw]

_RECORD, _STRING = msgspec.json.Decoder(Record), msgspec.json.Decoder(str)


class JsonLines(Table):
    def __init__(self, file: IO[bytes], reading: Reading, is_whole: bool) -> None:
        """The names are those of the first block, unless it `is_whole` or lacks a wanted one."""
        names: dict[str, object] = {}
        self._file = TextFile(file, reading.encoding)
        for block in self.blocks():
            for record in block.source[2]:
                names |= record
            if not is_whole and names.keys() >= set(reading.wanted):
                break
        self._file.rewind()
        self.names = list(names)
        if not names:
            raise BadTable("the table is empty")

    def blocks(self) -> Iterator[Block]:
        first = 1
        while lines := StringIO(self._file.block(), newline="").readlines():
            places = [place for place, line in enumerate(lines) if not line.isspace()]
            records = [_record(lines[place], first + place) for place in places]
            numbers = np.array(places, int) + first
            yield Block(numbers, partial(self._column, records), (lines, places, records))
            first += len(lines)

    def write(
        self, sink: IO[bytes], added: Sequence[str], edited: Iterable[tuple[Block, Edits]]
    ) -> None:
        names = [*self.names, *added]
        sink.write(self._file.mark)
        for block, edits in edited:
            lines, places, records = block.source
            for index, values in edits.items():
                name = names[index]
                for place, record, value in zip(places, records, values.to_pylist(), strict=True):
                    # A key that the first block lacked may have a value here.
                    if value is not None and not _text(record.get(name)).strip():
                        lines[place] = _with(lines[place], record, name, value)
            sink.write(self._file.encode("".join(lines).encode()))

    def _column(self, records: list[Record], index: int) -> pa.Array:
        return pa.array([_text(record.get(self.names[index])) for record in records], pa.string())


def _record(line: str, number: int) -> Record:
    try:
        return _RECORD.decode(line)
    except (msgspec.DecodeError, RecursionError) as error:
        raise BadTable(f"line {number:,} is not one whole JSON object: {error}") from None


def _text(value: msgspec.Raw | None) -> str:
    written = bytes(value or b"null")
    try:
        return (
            _STRING.decode(written)
            if written[:1] == b'"'
            else written.decode().removeprefix("null")
        )
    except msgspec.DecodeError as error:
        raise BadTable(f"a string is no Unicode text: {error}") from None


def _with(line: str, record: Record, name: str, value: str) -> str:
    """Other values stay as they are written, and so does the spacing around a new key."""
    is_new, record[name] = name not in record, msgspec.Raw(msgspec.json.encode(value))
    start, stop = line.index("{"), line.rindex("}")
    gap = " " * ('": ' in line)

    def pair(key: str) -> str:
        return f"{msgspec.json.encode(key).decode()}:{gap}{bytes(record[key]).decode()}"

    if is_new and len(record) > 1:
        return f"{line[:stop]},{gap}{pair(name)}{line[stop:]}"
    return line[: start + 1] + f",{gap}".join(map(pair, record)) + line[stop:]
