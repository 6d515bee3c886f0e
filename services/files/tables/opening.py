"""Opens a table in whichever format it has."""

import re
import resource
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from synthmill.services.files import compression
from synthmill.services.files.formats.delimited import Delimited
from synthmill.services.files.formats.json_lines import JsonLines
from synthmill.services.files.formats.lines import Lines
from synthmill.services.files.formats.several import Several
from synthmill.services.files.tables.header import has_names
from synthmill.services.files.tables.table import BadTable, ReadOptions, Table, naming
from synthmill.services.files.task_file import STANDARD_STREAM
from synthmill.services.files.writing.formats import SUFFIXES

_MEGABYTES = 1024  # The most that a workbook may unpack to.
_DELIMITED = *SUFFIXES["csv"], *SUFFIXES["tsv"], ".txt"
_LOG = re.compile(r"\.log([-.][-\d]+)?$", re.IGNORECASE)  # Rotation adds a number or a date.
_OTHER_FILES = {
    b"\xd0\xcf\x11\xe0": "is an old or an encrypted workbook: save it as xlsx, with no password",
    b"\x1f\x8b": "is compressed: unpack it first",
    b"\x28\xb5\x2f\xfd": "is compressed with Zstandard: unpack it first, or pipe it in",
    b"%PDF": "is a PDF",
}


def read_table(
    file: IO[bytes], name: str, reading: ReadOptions, is_whole: bool, megabytes: int = _MEGABYTES
) -> Table:
    """`is_whole` says that all of it will be held in memory. `megabytes` limits a workbook."""
    table = _read_format(file, name, reading, is_whole, megabytes)
    table.markers = reading.empty
    return table


def _read_format(
    file: IO[bytes], name: str, reading: ReadOptions, is_whole: bool, megabytes: int
) -> Table:
    """The readers of binary formats are slow to import, so each is imported when it is needed."""
    start, suffix = file.read(4096), Path(name).suffix.lower()
    file.seek(0)
    if start.startswith(b"PK\x03\x04"):
        from synthmill.services.files.formats.xlsx.workbook import Workbook

        return Workbook(file, reading, megabytes, is_whole)
    if start.startswith(b"PAR1") and suffix not in _DELIMITED and not reading.lines:
        from synthmill.services.files.formats.parquet import Parquet

        return Parquet(file)
    for sign, cause in _OTHER_FILES.items():
        if start.startswith(sign):
            raise BadTable(f"the file {cause}")
    text = start.lstrip(b"\xef\xbb\xbf \r\n")
    if reading.lines or (_LOG.search(name) and not _is_a_table(text, reading)):
        if reading.header_row or reading.separator:
            raise BadTable("--lines reads no header and no separator: leave out the flag for that")
        return Lines(file, reading)
    if (text[:1] == b"{" and suffix not in _DELIMITED) or suffix in SUFFIXES["jsonl"]:
        return JsonLines(file, reading, is_whole)
    return Delimited(file, reading, suffix)


def _is_a_table(log: bytes, reading: ReadOptions) -> bool:
    """True if a log starts with a JSON object or with known columns, or flags describe a table."""
    cells = re.split(r'[,;\t|"]', log.partition(b"\n")[0].decode(errors="replace"))
    is_described = reading.separator or reading.header_row
    return bool(re.match(rb'\{\s*"', log) or is_described or has_names(cells, reading.expected))


@contextmanager
def open_tables(
    paths: Sequence[Path], reading: ReadOptions, is_whole: bool, held: Mapping[Path, IO[bytes]] = {}
) -> Iterator[Table]:
    """Opens one file or several as one table. `held` has the inputs that are open already."""
    if paths[1:]:  # Each stays open, and so does its output. The usual limit is 256 or 1,024.
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            wanted = soft + 3 * len(paths)
            resource.setrlimit(resource.RLIMIT_NOFILE, (min(wanted, hard % 2**63), hard))
    with ExitStack() as stack:
        tables = {}
        for path in paths:
            with naming(path):
                if paths[1:] and path != STANDARD_STREAM and path.is_dir():
                    raise BadTable("a folder is a table of its own: give it alone, or its files")
                tables[path] = (
                    read_table(held[path], compression.plain_name(path), reading, is_whole)
                    if path in held
                    else stack.enter_context(open_table(path, reading, is_whole))
                )
        yield Several(tables, reading.expected) if paths[1:] else tables[paths[0]]


@contextmanager
def open_table(path: Path, reading: ReadOptions, is_whole: bool) -> Iterator[Table]:
    if path != STANDARD_STREAM and path.is_dir():
        from synthmill.services.files.formats.parquet_folder import ParquetFolder

        table = ParquetFolder(path)
        table.markers = reading.empty
        yield table
    else:
        with open_input(path) as file:
            yield read_table(file, compression.plain_name(path), reading, is_whole)


@contextmanager
def open_input(path: Path) -> Iterator[IO[bytes]]:
    """Opens a file, decompressed. A pipe is first copied to a file, since readers need to seek."""
    is_standard = path == STANDARD_STREAM
    with ExitStack() as stack:
        file: IO[bytes]
        file = stack.enter_context(open(0 if is_standard else path, "rb", closefd=not is_standard))
        if not file.seekable() or file.tell():
            shutil.copyfileobj(file, copy := stack.enter_context(TemporaryFile()))
            copy.seek(0)
            file = copy
        if not (suffix := compression.by_content(file)):
            yield file
            return
        try:
            yield stack.enter_context(compression.wrap(file, suffix))
        except compression.DAMAGE as error:
            raise BadTable(f"the compressed file is damaged: {error}") from None
