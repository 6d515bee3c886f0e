"""The commands `fill` and `apply`. They import Arrow only when called."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from synthmill.search.core.task import Timeout
from synthmill.search.pipeline.defaults import Defaults
from synthmill.search.program.printing import visible
from synthmill.search.program.program import Program
from synthmill.services.cli.flags import check, notify, refuse, setting
from synthmill.services.cli.models import Models, choose_networks
from synthmill.services.cli.tables.flags import (
    Raw,
    Reading,
    Reference,
    To,
    given_references,
    read_program,
    read_references,
    reads_tables,
    reference_paths,
    tell_of_values,
)
from synthmill.services.cli.tables.requests import OrderedCommand, as_requests, by_column
from synthmill.services.cli.tables.reshaping import replay as replay_pipeline
from synthmill.services.cli.tables.startup import start_for_tables
from synthmill.services.files.task_file import STANDARD_STREAM

if TYPE_CHECKING:
    from synthmill.domains.tables.program import TableProgram

app = typer.Typer()

# It is a text, since a path would lose the slash that asks for a new folder.
Output = Annotated[
    str,
    typer.Option(
        "--output",
        "-o",
        metavar="PATH",
        help="The file to write, or a folder/ for a file for each table.",
        show_default="stdout",
    ),
]
InPlace = Annotated[bool, typer.Option("--in-place", help="Replace each table's file.")]


@app.command(cls=OrderedCommand)
@reads_tables
def fill(
    reading: Reading,
    context: typer.Context,
    tables: Annotated[
        list[Path],
        typer.Argument(
            metavar="TABLE...", help="CSV, TSV, JSON Lines, Parquet, xlsx, a log, or -."
        ),
    ],
    columns: Annotated[
        list[str] | None,
        typer.Option(
            "--column",
            help="A column to fill or add. The next three flags are for the one before them.",
            show_default="the partly filled one",
        ),
    ] = None,
    examples: Annotated[
        list[str] | None,
        typer.Option(
            "--example", metavar="[FILE:]ROW=TEXT", help="A row's output. It may be empty."
        ),
    ] = None,
    sketches: Annotated[
        list[str] | None,
        typer.Option("--sketch", help="The program, with ?? for the parts to search for."),
    ] = None,
    sources: Annotated[
        list[str] | None, typer.Option("--from", help="A column to read.", show_default="any")
    ] = None,
    reference: Reference = None,
    output: Output = "-",
    to: To = None,
    in_place: InPlace = False,
    save: Annotated[
        Path | None, typer.Option(help="A JSON file for the program or recipe.")
    ] = None,
    save_examples: Annotated[
        bool, typer.Option("--save-examples", help="Keep up to 100 examples in that file too.")
    ] = False,
    report: Annotated[
        Path | None, typer.Option(help="A JSON Lines file for all the rows in doubt.")
    ] = None,
    interactive: Annotated[
        bool, typer.Option("--interactive", help="Ask for the outputs of doubtful rows.")
    ] = False,
    accept: Annotated[
        bool, setting("accept", "Fill the column even if the program is unconvincing.")
    ] = False,
    timeout: Annotated[float, setting("timeout", "Seconds for a search.")] = Defaults().timeout,
    raw: Raw = False,
    models: Models = None,
) -> None:
    """Fill columns, with their filled cells as the examples."""
    start_for_tables()
    from synthmill.services.cli.tables import dialogue
    from synthmill.services.cli.tables.files import opened
    from synthmill.services.files.filling.filler import NotFilled
    from synthmill.services.files.filling.history import remember
    from synthmill.services.files.filling.recipe import fill_columns, recipe_of
    from synthmill.services.files.tables.loaded import LoadedTable
    from synthmill.services.files.tables.saving import as_file
    from synthmill.services.files.writing.destination import Wish

    check("timeout", timeout, Timeout)
    choose_networks(models)
    if save_examples and not save:
        refuse("--save-examples needs a file to keep them in: name one with --save")
    if interactive and STANDARD_STREAM in tables:
        refuse("--interactive reads answers from standard input, so the table must be a file")
    flags = by_column(context)
    # A column that has an example or a sketch may be a new one.
    new = {name for f in flags for name in f["columns"] if f["examples"] or f["sketches"]}
    known = tuple(name for name in (*(columns or ()), *(sources or ())) if name not in new)
    references = read_references(reference, reading)
    wish, read = Wish(output, in_place, to, raw), reference_paths(reference)
    with opened(tables, reading.options(known), wish, True, read, [save, report]) as files:
        table, outputs, destination = files
        # The outputs are opened first, so that a wrong path doesn't waste the user's answers.
        saved, reported = (path and outputs.file(path) for path in (save, report))
        destination.open(outputs)
        files.match(columns or (), blocks := list(table.blocks()))
        loaded = LoadedTable(table, blocks)
        if interactive:
            destination.rehearse(loaded.by_block({}))
        requests = as_requests(flags, loaded, tables)
        options = {"is_raw": raw, "references": references, "timeout": timeout, "accept": accept}
        questions, steps, failure = dialogue.Questions(interactive), [], None
        try:
            for step in fill_columns(loaded, requests, questions.ask, **options):
                steps.append(step)
        except NotFilled as error:
            failure = str(error)
        is_done = failure is None and steps[-1].filling.is_solved
        # What the user typed at the prompt is nowhere else, so it is written whatever happens.
        if is_written := is_done or questions.has_answers:
            edits = {step.filler.target: step.cells for step in steps}
            added = [name for name in loaded.added if loaded.find(name) in edits]
            destination.write(added, loaded.by_block(edits))
        else:
            destination.discard()
        if saved and is_done:
            recipe = recipe_of(steps, save_examples)
            saved.write(as_file(recipe if steps[1:] else recipe.steps[0]).encode())
        elif save:
            outputs.discard(save)
        if reported:
            dialogue.write_doubts(steps, reported)
    if is_written:
        solved = [step for step in steps if step.filling.is_solved]
        remember(solved, tables if in_place else [Path(output)] * (output != "-"))
    for step in steps:
        dialogue.report_step(step, is_written, destination.escaped[step.name.strip()])
        if save and is_done:
            tell_of_values(step.filling.program)
    if failure:
        notify(visible(failure))
    files.tell_of_changes()
    raise typer.Exit(not is_done)


@app.command()
@reads_tables
def apply(
    reading: Reading,
    context: typer.Context,
    paths: Annotated[
        list[Path], typer.Argument(metavar="PROGRAM.json... TABLE...", help="A table may be -.")
    ],
    output: Output = "-",
    to: To = None,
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
    reference: Reference = None,
    raw: Raw = False,
) -> None:
    """Run saved programs or recipes on a table of any size, and list the rows that need a check."""
    start_for_tables()
    from synthmill.domains.text.checks.drift import has_conventions
    from synthmill.services.cli.tables import dialogue
    from synthmill.services.cli.tables.files import opened, sort_inputs
    from synthmill.services.files.tables.references import contradiction
    from synthmill.services.files.tables.replay import Replay
    from synthmill.services.files.writing.destination import Wish

    # A pipeline's tables may be given as NAME=FILE, so its arguments aren't all paths.
    saved = [(paths[0], read_program(paths[0]))] if paths[1:] else []
    if saved and saved[0][1].domain == "tables":
        if in_place or lenient or report or column or sources or reference:
            refuse(
                "a program of `reshape` takes only -o, --to, --raw and the options for reading "
                "a table"
            )
        pipeline, given = cast("TableProgram", saved[0][1]), list(map(str, paths[1:]))
        return replay_pipeline(pipeline, paths[0], given, Path(output), to, reading, raw)
    more, tables, held = sort_inputs(paths[1:], context.with_resource(ExitStack()))
    if not tables or ((column or sources) and more):
        refuse("name one or more programs, and then a table. --column and --from need one program")
    programs = _by_column(saved := saved + more, column, sources)
    references = read_references(reference, reading, list(programs.values()))
    programs = {name: given_references(each, references) for name, each in programs.items()}
    if not lenient and (cause := next(filter(None, map(contradiction, programs.values())), None)):
        notify(visible(f"{cause}. No table is written: add --lenient to write it all the same"))
        raise typer.Exit(1)
    known = tuple({c.name for p in programs.values() for c in p.columns} - set(programs))
    wish = Wish(output, in_place, to, raw)
    read = [*(path for path, _ in saved), *reference_paths(reference)]
    may_discard = not lenient and any(map(has_conventions, programs.values()))
    with opened(tables, reading.options(known), wish, False, read, [report], held) as files:
        table, outputs, destination = files
        files.match(programs)
        replay = Replay(table, programs)
        findings = dialogue.DriftReport(table, outputs.file(report) if report else None)
        destination.open(outputs, may_discard)
        with closing(replay.edited(findings.note)) as edited:
            destination.write(replay.added, edited)
        if is_discarded := may_discard and replay.is_contradicted:
            destination.discard()
    needs_a_check = findings.print_summary(replay, programs, not is_discarded, destination.escaped)
    files.tell_of_changes()
    raise typer.Exit(needs_a_check and not lenient)


def _by_column(
    saved: list[tuple[Path, Program]], column: str | None, sources: list[str] | None
) -> dict[str, Program]:
    """The saved programs, keyed by the column that each fills."""
    from synthmill.domains.text.recipes import steps_of
    from synthmill.services.files.tables.saving import renamed, used_columns

    steps = [(path, program) for path, each in saved for program in steps_of(each)]
    if (column or sources) and steps[1:]:
        refuse("--column and --from need one program, and this recipe has several")
    programs = {}
    for path, program in steps:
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
