"""The commands for table files. They import Arrow only when called."""

import json
import signal
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated

import typer

from synthmill.domains.saved import export
from synthmill.search.core.domain import CannotExport
from synthmill.search.core.task import Defaults, Timeout
from synthmill.search.program.fuel import OutOfFuel
from synthmill.search.program.printing import visible
from synthmill.search.program.program import Program
from synthmill.services.cli.flags import check, notify, refuse, setting
from synthmill.services.cli.models import Models, choose_networks
from synthmill.services.cli.startup import start_for_tables
from synthmill.services.files.outputs import Outputs, is_same_file
from synthmill.services.files.task_file import STANDARD_STREAM
from synthmill.services.python.library import load

app = typer.Typer()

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


@app.command()
def fill(
    table: Annotated[Path, typer.Argument(help="CSV, TSV, JSON Lines, Parquet or xlsx, or -.")],
    column: Annotated[
        str | None, typer.Option(help="The column to fill.", show_default="the partly filled one")
    ] = None,
    sources: Annotated[
        list[str] | None, typer.Option("--from", help="A column to read.", show_default="any")
    ] = None,
    output: Output = STANDARD_STREAM,
    in_place: InPlace = False,
    save: Annotated[Path | None, typer.Option(help="A JSON file for the program.")] = None,
    save_examples: Annotated[
        bool, typer.Option("--save-examples", help="Keep up to 100 examples in that file too.")
    ] = False,
    interactive: Annotated[
        bool, typer.Option("--interactive", help="Ask for the outputs of doubtful rows.")
    ] = False,
    accept: Annotated[
        bool, setting("accept", "Fill the column even if the program is unconvincing.")
    ] = False,
    timeout: Annotated[float, setting("timeout", "Seconds for a search.")] = Defaults().timeout,
    sheet: SheetName = None,
    header_row: HeaderRow = None,
    separator: Separator = None,
    encoding: Encoding = None,
    no_quotes: NoQuotes = False,
    backslash: Backslash = False,
    empty: Empty = None,
    raw: Raw = False,
    models: Models = None,
) -> None:
    """Fill a column, with its filled cells as the examples."""
    start_for_tables()
    from synthmill.services.cli import dialogue
    from synthmill.services.files.tables import opening
    from synthmill.services.files.tables.fill import Filler, LoadedTable, NotFilled
    from synthmill.services.files.tables.saving import as_file
    from synthmill.services.files.tables.table import ReadOptions

    check("timeout", timeout, Timeout)
    choose_networks(models)
    if save_examples and not save:
        refuse("--save-examples needs a file to keep them in: name one with --save")
    if interactive and table == STANDARD_STREAM:
        refuse("--interactive reads answers from standard input, so the table must be a file")
    known = tuple(filter(None, [column, *(sources or ())]))
    reading = ReadOptions(
        sheet, header_row, separator, encoding, no_quotes, backslash, empty or (), known
    )
    output = _destination(table, output, in_place, [], save)
    with (
        _refusing(table),
        Outputs(table) as outputs,
        opening.open_table(table, reading, True) as found,
    ):
        # The outputs are opened first, so that a wrong path doesn't waste the user's answers.
        saved = save and outputs.file(save)
        write = opening.open_output(found, table, output, outputs)
        loaded = LoadedTable(found, found.blocks())
        filler = Filler(
            loaded, loaded.target(column), sources or (), raw, timeout=timeout, accept=accept
        )
        if causes := loaded.causes(filler.left_out):
            notify(visible(f"not every column is read{causes}"))
        try:
            filling = dialogue.ask_until_sure(filler) if interactive else filler.fill()
        except NotFilled as error:
            notify(visible(str(error)))
            raise typer.Exit(1) from None
        if not (filling.is_solved or filler.answers):
            dialogue.report_unconvincing(filler, filling)
            raise typer.Exit(1)
        if saved and filling.is_solved:
            saved.write(as_file(filler.to_save(filling, save_examples)).encode())
        elif save:
            outputs.discard(save)
        cells, escaped = filler.new_cells(filling)
        write([], loaded.by_block({filler.target: cells}))
    if not filling.is_solved:
        dialogue.report_unconvincing(filler, filling)
        raise typer.Exit(1)
    dialogue.report_filling(filler, filling, len(cells) - cells.null_count, escaped)
    if save:
        _tell_of_values(filling.program)


@app.command()
def apply(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PROGRAM.json... TABLE", help="The table may be -.")
    ],
    output: Output = STANDARD_STREAM,
    in_place: InPlace = False,
    lenient: Annotated[
        bool,
        typer.Option(
            "--lenient", help="Write the table and exit with 0, even if rows need a check."
        ),
    ] = False,
    report: Annotated[
        Path | None, typer.Option(help="A JSON Lines file for all rows that need a check.")
    ] = None,
    column: Annotated[
        str | None, typer.Option(help="The column to fill.", show_default="the saved one")
    ] = None,
    sources: Annotated[
        list[str] | None,
        typer.Option("--from", help="An input column, in order.", show_default="the saved ones"),
    ] = None,
    sheet: SheetName = None,
    header_row: HeaderRow = None,
    separator: Separator = None,
    encoding: Encoding = None,
    no_quotes: NoQuotes = False,
    backslash: Backslash = False,
    empty: Empty = None,
    raw: Raw = False,
) -> None:
    """Run saved programs on a table of any size, and list the rows that need a check."""
    start_for_tables()
    from synthmill.domains.text.checks.drift import has_conventions
    from synthmill.services.cli import dialogue
    from synthmill.services.files.tables import opening
    from synthmill.services.files.tables.replay import Replay
    from synthmill.services.files.tables.table import ReadOptions

    *saved, table = paths
    if not saved or ((column or sources) and saved[1:]):
        refuse("name one or more programs, and then the table. --column and --from need just one")
    programs = _by_column(saved, column, sources)
    known = tuple({c.name for p in programs.values() for c in p.columns} - set(programs))
    reading = ReadOptions(
        sheet, header_row, separator, encoding, no_quotes, backslash, empty or (), known
    )
    output = _destination(table, output, in_place, saved, report)
    may_discard = not lenient and any(map(has_conventions, programs.values()))
    with (
        _refusing(table),
        Outputs(table) as outputs,
        opening.open_table(table, reading, False) as found,
    ):
        replay = Replay(found, programs, raw)
        findings = dialogue.DriftReport(outputs.file(report) if report else None)
        write = opening.open_output(found, table, output, outputs, may_discard)
        with closing(replay.edited(findings.note)) as edited:
            write(replay.added, edited)
        if is_discarded := may_discard and replay.is_contradicted:
            outputs.discard(output)
    raise typer.Exit(findings.print_summary(replay, programs, not is_discarded) and not lenient)


@app.command("export")
def export_(
    program: Annotated[Path, typer.Argument(help="As `fill --save` wrote it, or -.")],
    to: Annotated[str, typer.Option(help="python, duckdb, or a target of the program's domain.")],
    output: Output = STANDARD_STREAM,
) -> None:
    """Write a program as code that needs no Synthmill, and behaves exactly as it does."""
    output = _destination(program, output, False, [], None)
    with _refusing(program), Outputs(program) as outputs:
        loaded = _read_program(program)
        outputs.file(output).write(export(loaded, to).encode())
    if isinstance(loaded, Program):  # A plug-in's answer may be any object.
        _tell_of_values(loaded)


def _tell_of_values(program: Program) -> None:
    from synthmill.services.files.tables.saving import values_note

    if note := values_note(program):
        print(visible(note), file=sys.stderr)


def _read_program(path: Path) -> Program:
    from synthmill.services.files.tables.opening import open_input

    try:
        with open_input(path) as file:
            return load(json.load(file))
    except OSError as error:
        refuse(visible(str(error)))
    except (ValueError, RecursionError) as error:
        refuse(visible(f"{path} is not a program that `fill --save` wrote: {error}"))


def _by_column(
    paths: list[Path], column: str | None, sources: list[str] | None
) -> dict[str, Program]:
    """Loads the saved programs, keyed by the column that each fills."""
    from synthmill.services.files.tables.saving import renamed, used_columns

    programs = {}
    for path in paths:
        program = _read_program(path)
        if not (isinstance(program, Program) and program.language.cells_are_text):
            refuse(f"{path} is for {program.domain}, but a table's cells are texts")
        program = used_columns(program)[0]
        if sources and len(sources) != len(program.columns):
            refuse(
                f"give --from once for each of {visible(str([c.name for c in program.columns]))}"
            )
        if (name := column or program.origin.output or path.stem) in programs:
            refuse(f"two programs fill the column {visible(name)}")
        programs[name] = renamed(program, sources) if sources else program
    return programs


def _destination(
    table: Path, output: Path, in_place: bool, inputs: list[Path], other: Path | None
) -> Path:
    """Returns the table's output path, after checking that no output would overwrite an input.

    `other` is a further file that the command writes.
    """
    if in_place and (output != STANDARD_STREAM or not table.is_file()):
        refuse("--in-place needs a file, not a folder or a pipe, and no -o")
    for written in filter(None, [output, other]):
        if any(is_same_file(written, read) for read in (table, *inputs)):
            refuse(f"{written} is an input: write to another file, or for a table use --in-place")
    if (
        table.is_dir()
        and output != STANDARD_STREAM
        and output.resolve().is_relative_to(table.resolve())
    ):
        refuse(f"{output} is inside the input, and would become a part of it: write elsewhere")
    output = table if in_place else output
    if other and (other == output or is_same_file(other, output)):
        refuse(f"two outputs would go to {other}")
    return output


@contextmanager
def _refusing(path: Path) -> Iterator[None]:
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
    except (BadTable, CannotExport, OutOfFuel) as error:
        refuse(visible(f"{path}: {error}"))
    except OSError as error:
        refuse(visible(str(error)))
