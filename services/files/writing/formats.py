"""The formats that can be written, and the names that ask for each."""

import sys
from collections import Counter
from pathlib import Path
from typing import IO, NamedTuple

from synthmill.search.program.errors import excerpt
from synthmill.services.files import compression
from synthmill.services.files.formats.dialect import Dialect
from synthmill.services.files.tables.table import BadTable
from synthmill.services.files.task_file import STANDARD_STREAM
from synthmill.services.files.writing.columns import Content
from synthmill.services.files.writing.text import Layout, write_delimited, write_json_lines

SUFFIXES = {
    "csv": (".csv",),
    "tsv": (".tsv", ".tab"),
    "jsonl": (".jsonl", ".ndjson", ".json"),
    "parquet": (".parquet", ".pq"),
    "xlsx": (".xlsx",),
}
SEPARATORS = {"csv": ",", "tsv": "\t"}
BINARY = "parquet", "xlsx"
_UNWRITTEN = ".xls", ".xlsm", ".xlsb", ".ods", ".avro", ".orc", ".feather", ".arrow"


class Changes(NamedTuple):
    """What a format forced on a new file."""

    notes: list[str]  # A sentence for each change.
    escaped: int = 0  # How many cells got an apostrophe.


def suffix_of(path: Path) -> str:
    return Path(compression.plain_name(path)).suffix.lower()


def format_for(path: Path, asked: str | None, default: str) -> str:
    """The format that the path's name or `--to` asks for. Raises BadTable."""
    if (suffix := suffix_of(path)) in _UNWRITTEN:
        raise BadTable(f"{suffix} can't be written: use .csv, .tsv, .jsonl, .parquet or .xlsx")
    named = next((name for name, own in SUFFIXES.items() if suffix in own), None)
    if named and asked and named != asked:
        raise BadTable(f"--to {asked} contradicts the name {path.name}: leave one out")
    if suffix == ".txt" and default not in SEPARATORS:
        default = "csv"
    if (chosen := named or asked or default) in BINARY and compression.by_name(path):
        raise BadTable(f"this format is compressed already: leave out {path.suffix}")
    if chosen in BINARY and path == STANDARD_STREAM and sys.stdout.isatty():
        raise BadTable("the output is binary: name a file with -o, or another format with --to")
    return chosen


def write_content(
    sink: IO[bytes], content: Content, to: str, is_raw: bool, layout: Layout | None = None
) -> Changes:
    """Writes a new file. `layout` is for CSV and TSV."""
    notes, count = [], 0
    if to in SEPARATORS:
        layout = layout or Layout(Dialect(SEPARATORS[to]))
        if count := write_delimited(sink, content, layout, is_raw):
            cells = "1 cell" if count == 1 else f"{count:,} cells"
            notes.append(
                f"{cells} that a spreadsheet would run got a leading apostrophe. "
                "--raw leaves it out."
            )
    elif to == "xlsx":
        from synthmill.services.files.writing.workbook import (
            write_workbook,
        )  # It is slow to import.

        write_workbook(sink, content)
    elif to == "parquet":
        from synthmill.services.files.writing.parquet import write_parquet

        notes += _name_all(content)
        write_parquet(sink, content)
    else:
        notes += _name_all(content)
        write_json_lines(sink, content)
    changes = sorted(content.changes.items())
    notes += [f"The column {excerpt(content.names[i])} {how}." for i, how in changes]
    return Changes(notes, count)


def _name_all(content: Content) -> list[str]:
    """Gives each column a name of its own, for a format that tells them apart by nothing else."""
    old = content.names
    content.names = [name or f"column_{number}" for number, name in enumerate(old, 1)]
    for name, count in Counter(content.names).items():
        if count > 1:
            raise BadTable(
                f"{count} columns are named {excerpt(name)}, which this format can't tell apart: "
                "rename all but one"
            )
    return [
        f"Column {index + 1} has no name, so it is written as {excerpt(content.names[index])}."
        for index, name in enumerate(old)
        if not name
    ]
