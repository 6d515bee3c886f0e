"""Remembers which cells a run filled, so that a later run doesn't take them for examples.

A table's file has no place for that, and a spreadsheet would drop it. So each filled cell leaves a
checksum of its text and its row's inputs in the user's cache, which still holds after the file is
sorted, renamed or saved in another format.
"""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import msgspec
import numpy as np
import pyarrow as pa
from platformdirs import user_cache_path

from synthmill.domains.text.columns import Numbers, as_rows
from synthmill.services.files.filling.filler import Request
from synthmill.services.files.filling.recipe import Step
from synthmill.services.files.tables.formulas import unescape_formulas
from synthmill.services.files.tables.loaded import LoadedTable
from synthmill.services.files.tables.table import is_blank

_MOST_RECORDS, _MOST_SECONDS = 100, 30 * 24 * 3600
_CHECKSUM = np.dtype("<u4")


class _Record(msgspec.Struct):
    """What one run wrote to one column."""

    inputs: list[str]  # The columns that it read. None of them was filled in the same run.
    checksums: bytes
    blanks: bytes  # Those of the examples that are empty, which a file can't show.
    empty: int  # How many of the column's cells stayed empty.
    has_examples: bool


class EarlierFill(NamedTuple):
    rows: Numbers  # Those whose cells are as an earlier run wrote them.
    blanks: list[int]  # The rows that were said to have no output, and still have none.
    missing: int  # How many of that run's cells have changed, or are gone.

    def added_to(self, request: Request) -> Request:
        examples = dict.fromkeys(self.blanks, "") | dict(request.examples)
        return request._replace(examples=examples, stale=self.rows)


def remember(steps: Sequence[Step]) -> None:
    """A cache that can't be written only costs a later run its knowledge."""
    folder, inputs = _folder(), dict[str, list[str]]()
    with suppress(OSError):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        for step in steps:
            # A correction in a filled column leaves the cells that were made from it recognisable.
            read = (column.name for column in step.filling.program.columns)
            inputs[step.name] = sorted({name for own in read for name in inputs.get(own, [own])})
            path = folder / f"{_prefix(step.name)}-{time.time_ns()}-{os.getpid()}"
            path.write_bytes(msgspec.msgpack.encode(_record(step, inputs[step.name])))
        for place, path in enumerate(_newest_first("*")):
            if place >= _MOST_RECORDS or time.time() - path.stat().st_mtime > _MOST_SECONDS:
                path.unlink()


def earlier_fill(loaded: LoadedTable, index: int, has_sketch: bool) -> EarlierFill | None:
    """The run that the column comes from, if there was one.

    It wrote most of the cells, and left about as many empty. So a user who types an earlier run's
    output into the original table still gives an example.
    """
    cells, found = loaded.columns[index], []
    rows = np.flatnonzero(~is_blank(cells))
    known: dict[tuple[str, ...], Numbers] = {}
    for record in _records(loaded.labels[index], 2 * len(rows)):
        own = np.frombuffer(record.checksums, _CHECKSUM)
        may_match = len(cells) - len(rows) <= record.empty + len(own) // 10
        is_read = set(record.inputs) <= {loaded.labels[index] for index in loaded.columns}
        # The cells of a program that the user wrote are its only trace, unless it is given again.
        if may_match and is_read and (record.has_examples or has_sketch):
            if (inputs := tuple(record.inputs)) not in known:
                known[inputs] = _checksums(loaded, inputs, cells, rows)
            missing = np.count_nonzero(~np.isin(own, known[inputs]))
            if 2 * missing <= len(own) > 0:
                empty = np.flatnonzero(is_blank(cells) & bool(record.blanks))
                said = np.frombuffer(record.blanks, _CHECKSUM)
                blanks = empty[np.isin(_checksums(loaded, inputs, cells, empty), said)].tolist()
                found.append(EarlierFill(rows[np.isin(known[inputs], own)], blanks, int(missing)))
    return min(found, key=lambda each: each.missing, default=None)


def _record(step: Step, inputs: list[str]) -> _Record:
    filler, cells = step.filler, step.column
    given = np.array([*filler.examples, *filler.exceptions], int)
    filled = np.flatnonzero(~is_blank(cells))
    own, typed = (_checksums(filler.loaded, inputs, cells, rows) for rows in (filled, given))
    checksums = own[~np.isin(own, typed)].tobytes()
    blanks = typed[is_blank(cells.take(given))].tobytes()
    return _Record(inputs, checksums, blanks, len(cells) - len(filled), bool(filler.examples))


def _checksums(
    loaded: LoadedTable, inputs: Sequence[str], cells: pa.Array, rows: Numbers
) -> Numbers:
    columns = [loaded.columns[loaded.labels.index(name)].take(rows) for name in inputs]
    texts = as_rows([*columns, unescape_formulas(cells.take(rows))]).to_pylist()
    return np.fromiter(map(crc32, texts), _CHECKSUM, len(rows))


def _records(column: str, most_cells: int) -> Iterator[_Record]:
    """It passes over damaged records, and those that are too large to be of this column."""
    for path in _newest_first(_prefix(column)):
        with suppress(OSError, msgspec.DecodeError):
            record = msgspec.msgpack.decode(path.read_bytes(), type=_Record)
            if len(record.checksums) <= most_cells * _CHECKSUM.itemsize:
                yield record


def _newest_first(prefix: str) -> list[Path]:
    paths = _folder().glob(f"{prefix}-*-*")
    return sorted(paths, key=lambda path: path.name.split("-")[1], reverse=True)


def _prefix(column: str) -> str:
    return f"{crc32(column.encode(errors='replace')):08x}"


def _folder() -> Path:
    return Path(os.environ.get("SYNTHMILL_HISTORY") or user_cache_path("synthmill") / "fills")
