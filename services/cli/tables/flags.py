"""What the commands for table files share: their options, and how they open and refuse files."""

import json
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from synthmill.domains.saved import restore
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.errors import Unavailable
from synthmill.search.program.fuel import OutOfFuel
from synthmill.search.program.printing import visible
from synthmill.search.program.program import Program
from synthmill.services.cli.flags import refuse
from synthmill.services.files.outputs import is_same_file
from synthmill.services.files.task_file import STANDARD_STREAM

if TYPE_CHECKING:
    from synthmill.domains.text.references.tables import References

Output = Annotated[
    Path, typer.Option("--output", "-o", help="The file to write.", show_default="stdout")
]
InPlace = Annotated[bool, typer.Option("--in-place", help="Replace the table's file.")]
SheetName = Annotated[
    str | None, typer.Option(help="The workbook's sheet.", show_default="detected")
]
HeaderRow = Annotated[
    int | None,
    typer.Option(help="The header's row, from 1.", min=1, max=10**6, show_default="detected"),
]
Separator = Annotated[str | None, typer.Option(help="Such as ';' or tab.", show_default="detected")]
Encoding = Annotated[str | None, typer.Option(help="Such as cp1252.", show_default="UTF-8")]
NoQuotes = Annotated[bool, typer.Option("--no-quotes", help="Quotes are plain text in this file.")]
Backslash = Annotated[bool, typer.Option("--backslash", help='This file writes a quote as \\".')]
Empty = Annotated[
    list[str] | None, typer.Option(help="A text that stands for an empty cell, such as NULL.")
]
Raw = Annotated[bool, typer.Option("--raw", help="Put no apostrophe before a cell such as =1+1.")]
Reference = Annotated[
    list[str] | None,
    typer.Option(metavar="TABLE", help="A table to look keys up in: FILE, or NAME=FILE#SHEET."),
]


def reference_paths(given: Sequence[str] | None) -> list[Path]:
    from synthmill.services.files.tables.references import located

    return [located(each).path for each in given or ()]


def read_references(
    given: Sequence[str] | None,
    encoding: str | None,
    empty: Sequence[str] | None,
    programs: Sequence[Program] = (),
) -> "References":
    """With `programs`, only the columns that they read are kept."""
    from synthmill.domains.text.references.tables import References, lookups_in
    from synthmill.services.files.tables.references import located, read_reference
    from synthmill.services.files.tables.table import ReadOptions

    used = [columns for program in programs for _, columns in lookups_in(program.body)]
    found = References()
    for name, path, sheet in map(located, given or ()):
        if name in found:
            refuse(visible(f"two references are named {name}: write one as NAME={path}"))
        if path == STANDARD_STREAM:
            refuse("a reference must be a file, and not standard input")
        known = tuple({column for each in used if each.table == name for column in each[1:]})
        reading = ReadOptions(sheet, encoding=encoding, empty=empty or (), expected=known)
        with refusing(path):
            found[name] = read_reference(path, reading)
    return found


def given_references(program: Program, references: "References") -> Program:
    """The program as it runs on a table's texts."""
    from synthmill.domains.text.saved import giving, with_references
    from synthmill.domains.text.typed.readings import stored_sources

    try:
        return with_references(giving(program, None), references.as_stored(stored_sources(program)))
    except Unavailable as error:
        refuse(visible(f"{error}. Give it as --reference NAME=FILE"))


def tell_of_values(program: Program) -> None:
    from synthmill.services.files.tables.saving import values_note

    if note := values_note(program):
        print(visible(note), file=sys.stderr)


def read_program(path: Path) -> Program:
    from synthmill.services.files.tables.opening import open_input

    try:
        with open_input(path) as file:
            program: Program = restore(json.load(file))
            return program
    except OSError as error:
        refuse(visible(str(error)))
    except Unavailable as error:
        refuse(visible(f"{path}: {error}"))
    except (ValueError, RecursionError) as error:
        refuse(visible(f"{path} is not a program that `--save` wrote: {error}"))


def destination(
    table: Path, output: Path, in_place: bool, inputs: list[Path], *others: Path | None
) -> Path:
    """Returns the table's output path, after checking that no output would overwrite an input.

    `others` are further files that the command writes.
    """
    if in_place and (output != STANDARD_STREAM or not table.is_file()):
        refuse("--in-place needs a file, not a folder or a pipe, and no -o")
    for written in filter(None, [output, *others]):
        if any(is_same_file(written, read) for read in (table, *inputs)):
            refuse(f"{written} is an input: write to another file, or for a table use --in-place")
    if (
        table.is_dir()
        and output != STANDARD_STREAM
        and output.resolve().is_relative_to(table.resolve())
    ):
        refuse(f"{output} is inside the input, and would become a part of it: write elsewhere")
    output = table if in_place else output
    for first, other in combinations(filter(None, [output, *others]), 2):
        if other == first or is_same_file(other, first):
            refuse(f"two outputs would go to {other}")
    return output


@contextmanager
def refusing(path: Path) -> Iterator[None]:
    """Turns the errors that the user can fix into a message and exit status 2."""
    from synthmill.services.files.tables.table import BadTable

    # These raise too, so that partial files are removed.
    for number in signal.SIGTERM, signal.SIGHUP:
        if signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    try:
        yield
    except BrokenPipeError:  # The reader has left, as under `| head`. Typer then ends quietly.
        raise
    except (BadTable, CannotExport, OutOfFuel, Unavailable) as error:
        refuse(visible(f"{path}: {error}"))
    except OSError as error:
        refuse(visible(str(error)))
