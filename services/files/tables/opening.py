"""Opens a table in whichever format it has, and the output that suits it."""

import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from synthmill.services.files import compression
from synthmill.services.files.formats.delimited import Delimited
from synthmill.services.files.formats.json_lines import JsonLines
from synthmill.services.files.outputs import Outputs
from synthmill.services.files.tables.table import BadTable, EditedBlocks, ReadOptions, Table
from synthmill.services.files.task_file import STANDARD_STREAM

# A writer takes the names of the added columns, and every block with its edits.
Writer = Callable[[Sequence[str], EditedBlocks], None]

_MEGABYTES = 1024  # The most that a workbook may unpack to.
_FORMATS = {
    "Delimited": (".csv", ".tsv", ".tab", ".txt"),
    "JsonLines": (".jsonl", ".ndjson", ".json"),
    "Parquet": (".parquet", ".pq"),
    "ParquetFolder": (".parquet", ".pq"),
    "Workbook": (".xlsx", ".xlsm"),
}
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
    if start.startswith(b"PAR1") and suffix not in _FORMATS["Delimited"]:
        from synthmill.services.files.formats.parquet import Parquet

        return Parquet(file)
    for sign, cause in _OTHER_FILES.items():
        if start.startswith(sign):
            raise BadTable(f"the file {cause}")
    is_json = start.lstrip(b"\xef\xbb\xbf \r\n")[:1] == b"{" and suffix not in _FORMATS["Delimited"]
    if is_json or suffix in _FORMATS["JsonLines"]:
        return JsonLines(file, reading, is_whole)
    return Delimited(file, reading, suffix)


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


def open_output(
    table: Table, source: Path, output: Path, outputs: Outputs, may_discard: bool = False
) -> Writer:
    """Opens an output in the input's format. A name that suggests another format is refused."""
    if output == STANDARD_STREAM and table.is_binary and sys.stdout.isatty():
        raise BadTable("the output is binary: name a file with -o")
    own = _FORMATS[type(table).__name__]
    given, suffix = (Path(compression.plain_name(p)).suffix.lower() for p in (source, output))
    if suffix not in (*own, given) and any(suffix in known for known in _FORMATS.values()):
        raise BadTable(f"the output has the input's format, so its name can't end in {suffix}")
    if table.is_binary and compression.by_name(output) and output != source:
        raise BadTable(f"this format is compressed already: leave out {output.suffix}")
    if STANDARD_STREAM not in (source, output) and source.is_dir():
        return partial(table.write_parts, outputs.folder(output))
    return partial(table.write, outputs.file(output, may_discard))
