"""Remembers which cells a run filled, so that a later run doesn't take them for examples.

A table's file has no place for that, and a spreadsheet would drop it. So each row leaves checksums
of its cell and of its inputs in the user's cache, which still hold after the file is sorted,
renamed or saved in another format.
"""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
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

    columns: list[str]  # Those of the table that had any text.
    reads: list[str]  # The columns that its program read.
    inputs: list[str]  # The same, but with its own inputs in place of one that the run filled.
    keys: bytes  # For each row, the checksum of those inputs.
    texts: bytes  # For each row, the checksum of its cell. That of an empty cell is 0.
    given: list[int]  # The rows whose outputs the user gave.
    sources: list[str]
    sketch: str | None
    files: list[int]  # The checksums of the paths that it wrote to.


class EarlierFill(NamedTuple):
    rows: Numbers  # Those whose cells are as an earlier run wrote them.
    blanks: list[int]  # The rows that were said to have no output, and still have none.
    missing: int  # How many of that run's cells have changed, or are gone.
    is_corrected: bool  # Whether a cell or its inputs have changed, or a row is new.
    record: _Record

    def added_to(self, request: Request) -> Request:
        """The earlier run's sketch and columns to read hold, unless the request has others."""
        examples = dict.fromkeys(self.blanks, "") | dict(request.examples)
        request = request._replace(examples=examples, stale=self.rows)
        if request.sketch is not None:
            return request
        sources = request.sources or self.record.sources
        return request._replace(sketch=self.record.sketch, sources=sources)


def remember(steps: Sequence[Step], files: Iterable[Path]) -> None:
    """`files` are the run's outputs, or their folder.

    A cache that can't be written only costs a later run its knowledge.
    """
    folder, inputs, paths = _folder(), dict[str, list[str]](), list(map(_path_checksum, files))
    with suppress(OSError):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        for step in steps:
            # A correction in a filled column leaves the cells that were made from it recognisable.
            read = (column.name for column in step.filling.program.columns)
            inputs[step.name] = sorted({name for own in read for name in inputs.get(own, [own])})
            record = _record(step, inputs[step.name], paths)
            records = {step.name: record}
            # A file with no header is read back with its columns named by their places.
            if not (loaded := step.filler.loaded).table.has_header:
                places = {name: f"column_{n}" for n, name in enumerate(loaded.labels, 1)}
                records[places[step.name]] = _renamed(record, places)
            for name, each in records.items():
                path = folder / f"{_prefix(name)}-{time.time_ns()}-{os.getpid()}"
                path.write_bytes(msgspec.msgpack.encode(each))
        for place, path in enumerate(_newest_first("*")):
            if place >= _MOST_RECORDS or time.time() - path.stat().st_mtime > _MOST_SECONDS:
                path.unlink()


def earlier_fill(loaded: LoadedTable, index: int, files: Iterable[Path]) -> EarlierFill | None:
    """The run that the column comes from, if there was one. `files` are the table's.

    It wrote most of the cells, and left about as many empty. So a user who types an earlier run's
    output into the original table still gives an example.
    """
    cells, found = loaded.columns[index], []
    empty, readable = np.count_nonzero(is_blank(cells)), {loaded.labels[i] for i in loaded.columns}
    paths = {_path_checksum(each) for file in files for each in (file, file.parent)}
    texts, keys = None, dict[tuple[str, ...], Numbers]()
    for record in _records(loaded.labels[index]):
        filled = np.count_nonzero(old := np.frombuffer(record.texts, _CHECKSUM))
        own = filled - np.count_nonzero(old[record.given])
        may_match = own <= 2 * (len(cells) - empty) and empty <= len(old) - filled + own // 10
        if not (may_match and readable.issuperset(record.inputs)):
            continue
        texts = _text_checksums(cells) if texts is None else texts
        if (inputs := tuple(record.inputs)) not in keys:
            keys[inputs] = _key_checksums(loaded, inputs)
        record.sources = [name for name in record.sources if name in readable]
        if fill := _compared(record, keys[inputs], texts):
            found.append(fill)
            # A correction may bring back the outputs of an older run, and is still the user's.
            if paths.intersection(record.files):
                break
    return min(found, key=lambda each: (each.missing, len(each.rows)), default=None)


def _compared(record: _Record, keys: Numbers, texts: Numbers) -> EarlierFill | None:
    """It gives None unless half of the run's cells are left, and half of its examples' rows."""
    old_keys, old_texts = (np.frombuffer(each, _CHECKSUM) for each in (record.keys, record.texts))
    # A row that has kept its place and its cell, but has other inputs, had those corrected.
    is_edited = np.zeros(len(keys), bool)
    if len(keys) == len(old_keys):
        is_edited = (texts == old_texts) & ~np.isin(keys, old_keys)
        keys = np.where(is_edited, old_keys, keys)
    old, new = _paired(old_keys, old_texts), _paired(keys, texts)
    given = old[record.given]
    own = old[(old_texts != 0) & ~np.isin(old, given)]
    missing = int(np.count_nonzero(~np.isin(own, new[~is_edited])))
    gone = np.count_nonzero(~np.isin(old_keys[record.given], keys))
    if not (2 * missing <= len(own) > 0 and 2 * gone <= len(given)):
        return None
    blanks = np.flatnonzero((texts == 0) & np.isin(new, given) & ~is_edited).tolist()
    is_corrected = bool(is_edited.any() or not np.isin(new, old).all())
    return EarlierFill(np.flatnonzero(np.isin(new, own)), blanks, missing, is_corrected, record)


def _record(step: Step, inputs: list[str], files: list[int]) -> _Record:
    filler, loaded = step.filler, step.filler.loaded
    written = step.column
    if filler.has_floats:  # A float is read back with no trailing zeros.
        written = pc.replace_substring_regex(written, r"(\.\d*[1-9])0+$|\.0+$", r"\1")
    sizes = {index: pc.max(pc.binary_length(cells)) for index, cells in loaded.columns.items()}
    return _Record(
        columns=[loaded.labels[index] for index, size in sizes.items() if size.as_py()],
        reads=[column.name for column in step.filling.program.columns],
        inputs=inputs,
        keys=_key_checksums(loaded, inputs).tobytes(),
        texts=_text_checksums(written).tobytes(),
        given=[*filler.examples, *filler.exceptions],
        sources=list(filler.request.sources),
        sketch=filler.sketch,
        files=files,
    )


def _renamed(record: _Record, names: dict[str, str]) -> _Record:
    fields = {
        field: [names.get(name, name) for name in getattr(record, field)]
        for field in ("columns", "reads", "inputs", "sources")
    }
    return msgspec.structs.replace(record, **fields)


def _key_checksums(loaded: LoadedTable, inputs: Sequence[str]) -> Numbers:
    columns = [loaded.columns[loaded.labels.index(name)] for name in inputs]
    return _checksums(columns) if columns else np.zeros(len(loaded.numbers), _CHECKSUM)


def _text_checksums(cells: pa.Array) -> Numbers:
    checksums = _checksums([unescape_formulas(cells)])
    checksums[is_blank(cells)] = 0
    return checksums


def _checksums(columns: Sequence[pa.Array]) -> Numbers:
    return np.fromiter(map(crc32, as_rows(columns).to_pylist()), _CHECKSUM, len(columns[0]))


def _paired(keys: Numbers, texts: Numbers) -> Numbers:
    return np.asarray(keys.astype(np.uint64) << np.uint64(32) | texts)


def _path_checksum(path: Path) -> int:
    return crc32(os.fsencode(os.path.realpath(path)))


def _records(column: str) -> Iterator[_Record]:
    """It passes over damaged records."""
    for path in _newest_first(_prefix(column)):
        with suppress(OSError, msgspec.DecodeError):
            yield msgspec.msgpack.decode(path.read_bytes(), type=_Record)


def _newest_first(prefix: str) -> list[Path]:
    paths = _folder().glob(f"{prefix}-*-*")
    return sorted(paths, key=lambda path: path.name.split("-")[1], reverse=True)


def _prefix(column: str) -> str:
    return f"{crc32(column.encode(errors='replace')):08x}"


def _folder() -> Path:
    return Path(os.environ.get("SYNTHMILL_HISTORY") or user_cache_path("synthmill") / "fills")
