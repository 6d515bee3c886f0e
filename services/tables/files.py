"""Opens a table in whichever format it has, and writes an output whole or not at all."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex
from tempfile import TemporaryFile
from typing import IO

from synthmill.services.tables.delimited import Delimited
from synthmill.services.tables.json_lines import JsonLines
from synthmill.services.tables.table import BadTable, Reading, Table
from synthmill.services.task_file import STANDARD_STREAM

MOST_UNPACKED_MEGABYTES = 1024
_FORMATS = {
    Delimited.__name__: (".csv", ".tsv", ".tab", ".txt"),
    JsonLines.__name__: (".jsonl", ".ndjson", ".json"),
    "Parquet": (".parquet", ".pq"),
    "Workbook": (".xlsx", ".xlsm"),
}
_OTHER_FILES = {
    b"\xd0\xcf\x11\xe0": "is an old or an encrypted workbook: save it as xlsx, with no password",
    b"\x1f\x8b": "is compressed: unpack it first, or pipe it in",
    b"%PDF": "is a PDF",
}


def read_table(
    file: IO[bytes],
    name: str,
    reading: Reading,
    is_whole: bool,
    megabytes: int = MOST_UNPACKED_MEGABYTES,
) -> Table:
    """`is_whole` says that all of it will be held in memory. `megabytes` limits a workbook."""
    start, suffix = file.read(4096), Path(name).suffix.lower()
    file.seek(0)
    if start.startswith(b"PK\x03\x04"):
        from synthmill.services.tables.workbook import Workbook  # Each is slow to import.

        return Workbook(file, reading, megabytes)
    if start.startswith(b"PAR1") and suffix not in _FORMATS["Delimited"]:
        from synthmill.services.tables.parquet import Parquet

        return Parquet(file)
    for sign, cause in _OTHER_FILES.items():
        if start.startswith(sign):
            raise BadTable(f"the file {cause}")
    is_json = start.lstrip(b"\xef\xbb\xbf \r\n")[:1] == b"{" and suffix not in _FORMATS["Delimited"]
    if is_json or suffix in _FORMATS["JsonLines"]:
        return JsonLines(file, reading, is_whole)
    return Delimited(file, reading, suffix)


@contextmanager
def open_input(path: Path) -> Iterator[IO[bytes]]:
    """A pipe goes to a temporary file first, since a reader looks ahead."""
    with open(
        0 if path == STANDARD_STREAM else path, "rb", closefd=path != STANDARD_STREAM
    ) as file:
        if file.seekable() and not file.tell():
            yield file
            return
        with TemporaryFile() as copy:
            shutil.copyfileobj(file, copy)
            copy.seek(0)
            yield copy


def check_output(table: Table, source: Path, output: Path) -> None:
    if output == STANDARD_STREAM and table.is_binary and sys.stdout.isatty():
        raise BadTable("the output is no text: name a file with -o")
    own, suffix = _FORMATS[type(table).__name__], output.suffix.lower()
    if suffix not in (*own, source.suffix.lower()) and any(suffix in s for s in _FORMATS.values()):
        raise BadTable(f"the output has the input's format, so its name can't end in {suffix}")


def is_same_file(first: Path, second: Path) -> bool:
    if STANDARD_STREAM in (first, second):
        return False
    if first.exists() and second.exists():
        return first.is_file() and first.samefile(second)
    return first.resolve() == second.resolve()


@contextmanager
def whole_or_nothing(path: Path) -> Iterator[IO[bytes]]:
    """A stream or a device can't be replaced, and gets what there is."""
    if path == STANDARD_STREAM or (path.exists() and not path.is_file()):
        with open(
            1 if path == STANDARD_STREAM else path, "wb", closefd=path != STANDARD_STREAM
        ) as sink:
            yield sink
        return
    path = path.resolve()
    if path.exists() and not os.access(path, os.W_OK):
        raise PermissionError(f"{path} is read-only")
    if not path.parent.is_dir():
        raise FileNotFoundError(f"there is no folder {path.parent}")
    partial = path.with_name(f".{path.name[:100]}.{token_hex(4)}.partial")
    try:
        with partial.open("xb") as sink:
            if path.exists():
                shutil.copymode(path, partial)
            yield sink
            sink.flush()
            os.fsync(sink.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
