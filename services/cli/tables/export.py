"""The `export` command. It imports Arrow only when called."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from synthmill.domains.saved import export, text_programs
from synthmill.search.program.errors import excerpt
from synthmill.search.program.printing import visible
from synthmill.search.program.program import Program
from synthmill.services.cli.flags import refuse
from synthmill.services.cli.tables import flags, reshaping
from synthmill.services.files.outputs import Outputs
from synthmill.services.files.task_file import STANDARD_STREAM

if TYPE_CHECKING:
    from synthmill.domains.tables.program import TableProgram
    from synthmill.domains.text.recipes import Recipe

app = typer.Typer()

_TARGETS = "python, pandas, polars, duckdb, postgres, spark or, for a text program, excel."
_MOST_LISTED = 10


@app.command("export")
@flags.reads_tables
def export_(
    reading: flags.Reading,
    program: Annotated[Path, typer.Argument(help="A program or recipe that `--save` wrote, or -.")],
    to: Annotated[str, typer.Option(help=_TARGETS)],
    output: flags.Output = STANDARD_STREAM,
    check: Annotated[
        list[Path] | None,
        typer.Option(metavar="TABLE", help="Compare the export with the program on these rows."),
    ] = None,
    reference: flags.Reference = None,
) -> None:
    """Write a program as short code that needs no Synthmill, for the kinds of row that it saw."""
    if [program, *(check or ())].count(STANDARD_STREAM) > 1:
        refuse("the program and the table can't both come from standard input")
    inputs = (check or []) + (flags.reference_paths(reference) if reference else [])
    flags.check_outputs([program, *inputs], output)
    with flags.refusing(program), Outputs(program) as outputs:
        loaded = flags.read_program(program)
        is_text = bool(steps := text_programs(loaded))
        if check and not is_text and loaded.domain != "tables":
            refuse(f"{program} is for {loaded.domain}, but --check is for tables")
        if check and check[1:] and is_text:
            refuse(f"--check is given {len(check)} times, but a text program reads one table")
        if is_text:
            from synthmill.domains.text.recipes import with_steps

            references = flags.read_references(reference, reading, steps)
            loaded = with_steps(loaded, lambda step: flags.given_references(step, references))
        code = _compared(loaded, to, check[0], reading) if check and is_text else export(loaded, to)
        if check and not is_text:
            reshaping.compare_export(
                cast("TableProgram", loaded), to, code, list(map(str, check)), reading
            )
        outputs.file(output).write(code.encode())
    if is_text:
        from synthmill.domains.text.export.exporting import remarks
        from synthmill.domains.text.references.inlining import inlined
        from synthmill.domains.text.references.tables import lookups_in

        for remark in remarks(with_steps(loaded, inlined), to, is_compared=bool(check)):
            _say(remark)
        if any(any(lookups_in(step.body)) for step in steps):
            _say("The export holds the reference's keys and values. Export again if they change.")
    if is_text or isinstance(loaded, Program):  # A plug-in's answer may be any object.
        flags.tell_of_values(loaded)
    elif loaded.domain == "tables":
        reshaping.tell_of_values(loaded)


def _compared(program: "Program | Recipe", to: str, path: Path, reading: flags.Reading) -> str:
    """Returns the export if it equals the program on the whole table, and otherwise exits."""
    from synthmill.domains.text.export.exporting import require_installed
    from synthmill.services.files.tables.comparing import Comparison
    from synthmill.services.files.tables.opening import open_table

    options = reading.options(tuple(column.name for column in program.columns))
    with flags.refusing(path), open_table(path, options, False) as table:
        comparison = Comparison(table, program)
    code = export(comparison.program, to)
    require_installed(to)
    if to == "excel" and comparison.moved:
        _say(
            "The formula refers to columns where they stood when the program was saved. To use "
            f"it in {path}, change its references to {', '.join(map(excerpt, comparison.moved))}."
        )
    found = sorted(comparison.mismatches(to, code), key=lambda each: each.exported is None)
    for number, _, column, cells, exported, expected in found[:_MOST_LISTED]:
        own, engine = (
            "nothing" if text is None else excerpt(text) for text in (exported, expected)
        )
        given = ", ".join(map(excerpt, cells))
        where = f"Row {number:,}" + ("" if column is None else f", column {excerpt(column)}")
        _say(f"{where}: {given} gives {own} in {to}, and {engine} in Synthmill.")
    if not found:
        _say(f"In {to} the export equals the program on all {comparison.rows:,} rows.")
        return code
    missing = sum(each.rows for each in found if each.exported is None)
    wrong = sum(each.rows for each in found) - missing
    _say(
        f"Of {comparison.rows:,} rows, the export gives nothing for {missing:,} and another value "
        f"for {wrong:,}, so it was not written. To cover this table's kinds of row, run "
        "`fill --save` on it."
    )
    raise typer.Exit(1)


def _say(message: str) -> None:
    print(visible(message), file=sys.stderr)
