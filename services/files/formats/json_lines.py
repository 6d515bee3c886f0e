"""JSON Lines, with an object for each row. A value that isn't a string is read as its JSON text."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from io import StringIO
from itertools import chain
from typing import IO

import msgspec
import numpy as np
import pyarrow as pa

from synthmill.services.files.formats.decoding import TextFile
from synthmill.services.files.tables.table import BadTable, Block, EditedBlocks, ReadOptions, Table

Record = dict[str, msgspec.Raw]

_RECORD, _STRING = msgspec.json.Decoder(Record), msgspec.json.Decoder(str)
# Unlike msgspec, this reads Python's NaN and Infinity, and says where a value ends.
_LENIENT = json.JSONDecoder(parse_int=str)
_PUNCTUATION = re.compile(r"\s*[{:,]\s*")
_MAX_NAMES = 10_000


class JsonLines(Table):
    def __init__(self, file: IO[bytes], reading: ReadOptions, is_whole: bool) -> None:
        """Makes a first pass over the file for the column names, since any line may add one.

        When streaming, that is unless `is_whole`, the pass stops once it has implausibly many
        names.
        """
        names: dict[str, None] = {}
        self._file, first = TextFile(file, reading.encoding), 1
        # NaN normally counts as an empty cell. But one NaN must not make a column of measurements
        # look like the column to fill. So in these columns of numbers, which the user didn't name,
        # it is read as the text "NaN".
        self._with_nan = set[str]()
        while text := self._file.block().decode():
            try:
                records = _RECORD.decode_lines(text)
            except (msgspec.DecodeError, RecursionError):
                records = _lines(text, first)[2]
                if is_whole:
                    self._with_nan |= _keys_of_numbers(records) - set(reading.expected)
            names |= dict.fromkeys(chain.from_iterable(records))
            first += text.count("\n")
            if not is_whole and len(names) > _MAX_NAMES and names.keys() >= set(reading.expected):
                break
        self._file.rewind()
        self.names = list(names)
        if not names:
            raise BadTable("the table is empty")

    def read_blocks(self) -> Iterator[Block]:
        first = 1
        while text := self._file.block().decode():
            lines, places, records = _lines(text, first)
            numbers = np.array(places, int) + first
            yield Block(numbers, partial(self._column, records), (lines, places, records))
            first += len(lines)

    def write(self, sink: IO[bytes], added: Sequence[str], edited: EditedBlocks) -> None:
        names = [*self.names, *added]
        sink.write(self._file.mark)
        for block, edits in edited:
            lines, places, records = block.source
            for index, values in edits.items():
                name, is_added = names[index], index >= len(self.names)
                nan = "NaN" * (name in self._with_nan)
                for place, record, value in zip(places, records, values.to_pylist(), strict=True):
                    if value is None or value == (old := _text(record.get(name), nan)):
                        continue
                    # A key that seems new may exist in a line that the first pass didn't reach.
                    if not (is_added and old.strip()):
                        lines[place] = _with_value(lines[place], record, name, value)
            sink.write(self._file.encode("".join(lines).encode()))

    def _column(self, records: list[Record], index: int) -> pa.Array:
        name = self.names[index]
        nan = "NaN" * (name in self._with_nan)
        return pa.array([_text(record.get(name), nan) for record in records], pa.string())


def _lines(text: str, first: int) -> tuple[list[str], list[int], list[Record]]:
    """Returns the lines, the indexes of those that aren't blank, and the records in those."""
    lines = StringIO(text, newline="").readlines()
    places = [place for place, line in enumerate(lines) if not line.isspace()]
    return lines, places, [_record(lines[place], first + place) for place in places]


def _record(line: str, number: int) -> Record:
    try:
        return _RECORD.decode(line)
    except (msgspec.DecodeError, RecursionError) as error:
        with suppress(ValueError, RecursionError):
            if isinstance(_LENIENT.decode(line), dict):
                return {key: msgspec.Raw(line[span]) for key, span in _spans(line).items()}
        cause = f"line {number:,} is not one whole JSON object: {error}"
        if number == 1 and line.lstrip().startswith("["):
            cause += ". If the file is a JSON array, `jq -c '.[]'` turns it into JSON Lines"
        raise BadTable(cause) from None


def _spans(line: str) -> dict[str, slice]:
    """Finds where each value of a valid object is written."""
    spans, stop = {}, 0
    while (before := _PUNCTUATION.match(line, stop)) and line[before.end()] != "}":
        key, stop = _LENIENT.raw_decode(line, before.end())
        start = next(_PUNCTUATION.finditer(line, stop)).end()
        _, stop = _LENIENT.raw_decode(line, start)
        spans[key] = slice(start, stop)
    return spans


def _keys_of_numbers(records: list[Record]) -> set[str]:
    pairs = chain.from_iterable(record.items() for record in records)
    return {key for key, value in pairs if bytes(value)[0] in b"-0123456789I"}


def _text(value: msgspec.Raw | None, nan: str) -> str:
    written = bytes(value or b"null")
    if written[:1] != b'"':
        return nan if written == b"NaN" else written.decode().removeprefix("null")
    try:
        return _STRING.decode(written)
    except msgspec.DecodeError as error:
        raise BadTable(f"a string is not valid Unicode: {error}") from None


def _with_value(line: str, record: Record, name: str, value: str) -> str:
    """Sets one value in a line, and changes nothing else. A new key is spaced like the others."""
    is_new, record[name] = name not in record, msgspec.Raw(msgspec.json.encode(value or None))
    written = bytes(record[name]).decode()
    if not is_new:
        span = _spans(line)[name]
        return line[: span.start] + written + line[span.stop :]
    stop, gap = len(line[: line.rindex("}")].rstrip()), " " * ('": ' in line)
    comma = f",{gap}" * (len(record) > 1)
    return f"{line[:stop]}{comma}{msgspec.json.encode(name).decode()}:{gap}{written}{line[stop:]}"
