"""What the commands for table files share: their options, and how they open and refuse files."""

import json
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import wraps
from inspect import Signature, signature
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

import typer

from synthmill.domains.saved import restore
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.errors import Unavailable
from synthmill.search.program.fuel import OutOfFuel
from synthmill.search.program.printing import visible
from synthmill.search.program.program import Program
from synthmill.services.cli.flags import refuse
from synthmill.services.files.outputs import identity
from synthmill.services.files.task_file import STANDARD_STREAM

if TYPE_CHECKING:
    from synthmill.domains.text.references.tables import References
    from synthmill.services.files.tables.table import ReadOptions

Output = Annotated[
    Path, typer.Option("--output", "-o", help="The file to write.", show_default="stdout")
]
To = Annotated[
    Literal["csv", "tsv", "jsonl", "parquet", "xlsx"] | None,
    typer.Option(help="The output's format.", show_default="by its name"),
]
Raw = Annotated[bool, typer.Option("--raw", help="Put no apostrophe before a cell such as =1+1.")]
Reference = Annotated[
    list[str] | None,
    typer.Option(metavar="TABLE", help="A table to look keys up in: FILE, or NAME=FILE#SHEET."),
]


def _option(*names: str, help: str, **more: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel="Reading a table", **more)


class Reading(NamedTuple):
    """The flags for reading a table. A command declares them all with `reads_tables`."""

    sheet: Annotated[str | None, _option(help="The workbook's sheet.", show_default="detected")] = (
        None
    )
    header_row: Annotated[
        int | None,
        _option(help="The header's row, from 1.", min=1, max=10**6, show_default="detected"),
    ] = None
    no_header: Annotated[
        bool, _option("--no-header", help="Row 1 is data, of column_1, column_2 and so on.")
    ] = False
    lines: Annotated[bool, _option("--lines", help="Each line is one cell, as in a .log file.")] = (
        False
    )
    separator: Annotated[
        str | None, _option(help="Such as ';' or tab.", show_default="detected")
    ] = None
    encoding: Annotated[str | None, _option(help="Such as cp1252.", show_default="UTF-8")] = None
    no_quotes: Annotated[
        bool, _option("--no-quotes", help="Quotes are plain text in this file.")
    ] = False
    backslash: Annotated[bool, _option("--backslash", help='This file writes a quote as \\".')] = (
        False
    )
    empty: Annotated[
        list[str] | None, _option(help="A text that stands for an empty cell, such as NULL.")
    ] = None

    def options(self, expected: Iterable[str] = ()) -> "ReadOptions":
        """`expected` are columns that the table is known to have."""
        from synthmill.services.files.tables.table import ReadOptions

        if self.no_header and self.header_row:
            refuse("--no-header and --header-row contradict each other")
        given = self._replace(empty=self.empty or [])._asdict()
        return ReadOptions(**given, expected=tuple(expected))


def reads_tables(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the flags of `Reading`, which it gets as its first argument."""

    @wraps(command)
    def with_flags(**given: Any) -> None:
        command(Reading(*map(given.pop, Reading._fields)), **given)

    own, flags = (list(signature(each).parameters.values()) for each in (command, Reading))
    parameters = [*own[1:], *flags]
    with_flags.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_flags


def reference_paths(given: Sequence[str] | None) -> list[Path]:
    from synthmill.services.files.tables.references import located

    return [located(each).path for each in given or ()]


def read_references(
    given: Sequence[str] | None,
    reading: Reading,
    programs: Sequence[Program] = (),
) -> "References":
    """With `programs`, only the columns that they read are kept."""
    from synthmill.domains.text.references.tables import References, lookups_in
    from synthmill.services.files.tables.references import located, read_reference

    used = [columns for program in programs for _, columns in lookups_in(program.body)]
    found = References()
    for name, path, sheet in map(located, given or ()):
        if name in found:
            refuse(visible(f"two references are named {name}: write one as NAME={path}"))
        if path == STANDARD_STREAM:
            refuse("a reference must be a file, and not standard input")
        known = tuple({column for each in used if each.table == name for column in each[1:]})
        own = Reading(sheet, encoding=reading.encoding, empty=reading.empty)
        with refusing(path):
            found[name] = read_reference(path, own.options(known))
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


def read_program(path: Path, opened: IO[bytes] | None = None) -> Program:
    from synthmill.services.files.tables.opening import open_input

    try:
        with nullcontext(opened) if opened else open_input(path) as file:
            program: Program = restore(json.load(file))
            return program
    except OSError as error:
        refuse(visible(str(error)))
    except Unavailable as error:
        refuse(visible(f"{path}: {error}"))
    except (ValueError, RecursionError) as error:
        refuse(visible(f"{path} is not a program that `--save` wrote: {error}"))


def check_outputs(read: Sequence[Path], *written: Path | None) -> None:
    """Refuses an output that would overwrite an input or another output."""
    inputs, outputs = set(map(identity, read)), set[object]()
    folders = [path.resolve() for path in read if path != STANDARD_STREAM and path.is_dir()]
    for path in filter(None, written):
        if (own := identity(path)) and own in inputs:
            refuse(f"{path} is an input: write to another file, or for a table use --in-place")
        if own and any(map(path.resolve().is_relative_to, folders)):
            refuse(f"{path} is inside the input, and would become a part of it: write elsewhere")
        if (own or path) in outputs:
            refuse(f"two outputs would go to {path}")
        outputs.add(own or path)


@contextmanager
def refusing(path: Path | None) -> Iterator[None]:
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
        about = error.path or path if isinstance(error, BadTable) else path
        refuse(visible(f"{about}: {error}" if about else str(error)))
    except OSError as error:
        refuse(visible(str(error)))
