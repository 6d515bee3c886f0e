"""Reads the files that `--reference` names."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from synthmill.domains.text.checks.drift import CONTRADICTIONS, DriftCheck
from synthmill.domains.text.language import Text
from synthmill.domains.text.operators.origins import calls_in, column_of
from synthmill.domains.text.references.tables import MAX_CELLS, Reference, columns_of
from synthmill.search.program.errors import excerpt
from synthmill.search.program.expression import Call, Input
from synthmill.search.program.program import Column, Program
from synthmill.services.files import compression
from synthmill.services.files.tables.loaded import LoadedTable
from synthmill.services.files.tables.opening import open_table
from synthmill.services.files.tables.table import BadTable, ReadOptions

_GIVEN = re.compile(r"(?:([^=/]+)=)?(.*?)(?:(?<=\.xls[xm])#(.+))?", re.DOTALL | re.IGNORECASE)
# The readers' messages name these, which are for the table to fill.
_FLAGS = re.compile(r"--(header-row|separator|no-quotes|backslash|sheet|no-header|lines)")


class Location(NamedTuple):
    name: str
    path: Path
    sheet: str | None


def located(given: str) -> Location:
    """Reads `NAME=FILE#SHEET`. The name is by default the sheet's, or else the file's stem."""
    found = _GIVEN.fullmatch(given)
    name, path, sheet = (
        found.groups() if found and not Path(given).exists() else (None, given, None)
    )
    stem = Path(compression.plain_name(Path(path))).stem
    return Location(name or sheet or stem, Path(path), sheet)


def read_reference(path: Path, reading: ReadOptions) -> Reference:
    """Keeps only the expected columns, if it has them all."""
    try:
        with open_table(path, reading, True) as table:
            loaded = LoadedTable(table, table.blocks())
    except BadTable as error:
        if not (flag := _FLAGS.search(str(error))):
            raise
        advice = (
            f"name its sheet as {path}#SHEET"
            if flag[1] == "sheet"
            else "save it as plain CSV, with its header first"
        )
        raise BadTable(f"{error}. But {flag[0]} is not for a reference, so {advice}") from None
    columns = {loaded.labels[index].strip(): cells for index, cells in loaded.columns.items()}
    if reading.expected and set(reading.expected) <= columns.keys():
        columns = {name: columns[name] for name in reading.expected}
    if len(columns) * len(loaded.numbers) > MAX_CELLS:
        raise BadTable(f"a reference may have {MAX_CELLS:,} cells: leave some columns out")
    stored = {loaded.labels[index].strip(): cells for index, cells in loaded.stored.items()}
    return Reference(
        {name: cells.to_pylist() for name, cells in columns.items()},
        {name: cells.to_pylist() for name, cells in stored.items() if name in columns},
    )


def contradiction(program: Program) -> str | None:
    """Names a reference's date or number that follows another convention than the program's."""
    language = program.language
    if not isinstance(language, Text):
        return None
    for call in calls_in(program.body):
        is_reading = call.operator in ("read_date", "read_number")
        if is_reading and (columns := columns_of(column_of(call.args[0]))):
            cells = pa.array(
                language.references.having(*columns).columns[columns.value], pa.string()
            )
            reading = Call(call.operator, (Input(0), *call.args[1:]))
            check = DriftCheck(Program(language, (Column("", "string"),), reading))
            if odd := cells.filter(np.isin(check.scan([cells], cells).troubles, CONTRADICTIONS)):
                return (
                    f"the reference {excerpt(columns.table)} has {excerpt(odd[0].as_py())} in "
                    f"{excerpt(columns.value)}, with another decimal mark or order of day and "
                    "month than the program's, so its other values may be misread"
                )
    return None
