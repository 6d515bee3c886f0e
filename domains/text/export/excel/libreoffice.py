"""Evaluates formulas in LibreOffice, from a workbook that has nothing but their rows."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from openpyxl import Workbook, load_workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.utils.escape import unescape

from synthmill.domains.text.export.excel.printing import constant
from synthmill.domains.text.export.processes import run_whole
from synthmill.domains.text.export.target import Job, Outputs
from synthmill.domains.text.recipes import Recipe
from synthmill.search.program.program import Program

_PROGRAM = "soffice"
_MOST_ROWS = 200_000  # For one workbook.
_SECONDS = 900
# A file gives these functions a prefix, because they are newer than its format.
_NEWER = "AGGREGATE|CEILING\\.MATH|CONCAT|IFS|ISOWEEKNUM|SWITCH|TEXTJOIN|UNICHAR|UNICODE"
_TOKEN = re.compile(rf'("[^"]*")|\b([A-Z]{{1,3}})2\b|\b({_NEWER})\(')
_SETTINGS = {
    ("Office.Common/Security/Scripting", "DisableMacrosExecution"): "true",
    ("Office.Calc/Content/Update", "Link"): "1",  # That is, never.
    ("Office.Calc/Formula/Load", "OOXMLRecalcMode"): "0",  # That is, always.
    ("Office.Common/Misc", "CrashReport"): "false",
    (
        "Office.Jobs/Jobs/org.openoffice.Office.Jobs:Job['UpdateCheck']/Arguments",
        "AutoCheckEnabled",
    ): "false",
    ("Setup/L10N", "ooSetupSystemLocale"): "en-US",
}


class _Row(NamedTuple):
    """Both fields are keyed by column, from 0."""

    cells: dict[int, Any]
    formulas: dict[int, str]


def places(program: Program) -> Sequence[int]:
    """The column of each input, from 0."""
    return program.origin.places or range(len(program.columns))


def recipe_places(recipe: Recipe) -> dict[str, int]:
    """The column of each input of any step. One that is unknown, or taken, comes after the rest."""
    known = dict[str, int]()
    for step in recipe.steps:
        for column, place in zip(step.columns, step.origin.places, strict=False):
            if place not in known.values():
                known.setdefault(column.name, place)
    read = {column.name for step in recipe.steps for column in step.columns}
    for name in *(column.name for column in recipe.columns), *recipe.programs:
        if name in read:
            known.setdefault(name, max(known.values(), default=-1) + 1)
    return known


def is_installed() -> bool:
    return shutil.which(_PROGRAM) is not None


def run(jobs: Sequence[Job]) -> list[Outputs | str]:
    rows = [cells for job in jobs for cells in _rows(job)]
    try:
        values = iter(
            [
                value
                for start in range(0, len(rows), _MOST_ROWS)
                for value in _evaluated(rows[start : start + _MOST_ROWS])
            ]
        )
    except (OSError, subprocess.SubprocessError) as error:
        return [f"LibreOffice failed: {error}"] * len(jobs)
    return [_outputs([cell for _ in job.rows for cell in next(values)]) for job in jobs]


def _rows(job: Job) -> Iterator[_Row]:
    if isinstance(job.program, Recipe):
        known = recipe_places(job.program)
        inputs: Sequence[int] = [known[column.name] for column in job.program.columns]
        spare = count(max(known.values(), default=-1) + 1)
        outputs = [known[name] if name in known else next(spare) for name in job.program.programs]
        codes = [line for line in job.code.split("\n") if line.startswith("=")]
    else:
        inputs, codes = places(job.program), [job.code]
        outputs = [max(inputs, default=0) + 1]
    formulas = dict(zip(outputs, codes, strict=True))
    return (_Row(dict(zip(inputs, row, strict=True)), formulas) for row in job.rows)


def _outputs(cells: list[Any]) -> Outputs | str:
    for kind, value in cells:
        if kind == "e" or not isinstance(value, str | None):
            return f"the formula gives {value!r}, which is no text"
    return [unescape(value) if value else None for _, value in cells]


def _in_file(code: str, row: int) -> str:
    """A formula for row 2, as a file has it in another row."""
    return _TOKEN.sub(
        lambda found: (
            _escaped(found[1] or "") or (f"{found[2]}{row}" if found[2] else f"_xlfn.{found[0]}")
        ),
        code.strip(),
    )


def _escaped(text: str) -> str:
    """In a file, `_x0041_` stands for `A`."""
    return re.sub("_(?=x[0-9A-Fa-f]{1,4}_)", "_x005F_", text)


def _cell(sheet: Any, value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if not value.isprintable():  # A file can't hold some of these, and line breaks would change.
        return _in_file(f"={constant(value)}", 0)
    cell = WriteOnlyCell(sheet, _escaped(value))
    cell.data_type = "s"  # Even if it starts with `=`.
    return cell


def _evaluated(rows: Sequence[_Row]) -> list[list[tuple[str, Any]]]:
    """The type and the value of each formula in each row."""
    width = 1 + max(max([*row.cells, *row.formulas]) for row in rows)
    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    for number, row in enumerate(rows, 1):
        cells = {place: _cell(sheet, cell) for place, cell in row.cells.items()}
        cells |= {place: _in_file(code, number) for place, code in row.formulas.items()}
        sheet.append(list(map(cells.get, range(width))))
    with TemporaryDirectory(prefix="synthmill-") as name:
        book.save(given := Path(name, "rows.xlsx"))
        done = load_workbook(_recalculated(given), read_only=True, data_only=True)
        found = done.worksheets[0].iter_rows(1, len(rows), 1, width)
        values = [
            [(own[place].data_type, own[place].value) for place in row.formulas]
            for row, own in zip(rows, found, strict=True)
        ]
        done.close()
    return values


def _recalculated(workbook: Path) -> Path:
    """A copy that has its formulas' values. The user's own settings play no part."""
    profile, folder = workbook.with_name("profile"), workbook.with_name("done")
    items = "".join(
        f'<item oor:path="/org.openoffice.{path}">'
        f'<prop oor:name="{name}"><value>{value}</value></prop></item>'
        for (path, name), value in _SETTINGS.items()
    )
    (profile / "user").mkdir(parents=True)
    (profile / "user" / "registrymodifications.xcu").write_text(
        f'<oor:items xmlns:oor="http://openoffice.org/2001/registry">{items}</oor:items>'
    )
    options = [f"-env:UserInstallation={profile.as_uri()}", "--headless", "--norestore"]
    command = [_PROGRAM, *options, "--convert-to", "xlsx", "--outdir", str(folder), str(workbook)]
    environment = os.environ | {"TMPDIR": str(workbook.parent)}
    status, log = run_whole(command, timeout=_SECONDS, env=environment)
    if status:
        raise ChildProcessError(log[-500:] or f"its exit status was {status}")
    return folder / workbook.name
