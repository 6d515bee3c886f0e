"""The command that compares runs. It imports Polars only when called."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from synthmill.services.cli.flags import exit_quickly, notify, refuse
from synthmill.services.cli.tables.startup import start_for_tables
from synthmill.services.files import compression
from synthmill.services.files.messages import counted
from synthmill.services.files.outputs import Outputs, is_same_file

if TYPE_CHECKING:
    from synthmill.services.experiments.comparison import Comparison

app = typer.Typer()
_MOST_IDS = 20


@app.command()
def compare(
    results: Annotated[
        list[Path], typer.Argument(help="Files of results. The first is the baseline.")
    ],
    format: Annotated[
        Literal["markdown", "csv", "latex"], typer.Option(help="The table's format.")
    ] = "markdown",
    by: Annotated[
        Literal["seconds", "cpu_seconds", "first_seconds", "work"],
        typer.Option(help="What the table and the plot measure."),
    ] = "seconds",
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE.svg", help="Draw a cactus plot.")
    ] = None,
    label: Annotated[
        list[str] | None,
        typer.Option(help="A run's name, once for each file.", show_default="the file's"),
    ] = None,
    tasks: Annotated[
        bool, typer.Option("--tasks", help="Give a row for each task, not for each run.")
    ] = False,
    right: Annotated[
        bool, typer.Option("--right", help="A program that fails a test wins nothing.")
    ] = False,
    by_id: Annotated[
        bool, typer.Option("--by-id", help="Pair tasks by id, even if their content differs.")
    ] = False,
) -> None:
    """Compare runs on the same tasks: a table, the tasks won and lost, and a cactus plot."""
    exit_quickly()
    if format == "csv":
        start_for_tables()
    from synthmill.services.experiments.cactus import cactus_plot
    from synthmill.services.experiments.comparison import Comparison
    from synthmill.services.experiments.formats import write_table
    from synthmill.services.experiments.results import CannotCompare, read_results

    names = label or _names(results)
    if not len(set(names)) == len(names) == len(results):
        refuse(f"give {counted(len(results), 'different --label')}, one for each file, or none")
    if plot and (plot.suffix.lower() != ".svg" or any(is_same_file(plot, it) for it in results)):
        refuse(f"--plot writes an SVG file of its own: name it FILE.svg, not {plot}")
    try:
        runs = (read_results(path, by, notify) for path in results)
        comparison = Comparison(dict(zip(names, runs, strict=True)), by, notify, by_id, right)
        if plot:
            with Outputs(results[0]) as outputs:
                outputs.file(plot).write(cactus_plot(comparison.curves(), comparison.tasks, by))
    except (CannotCompare, OSError) as error:
        refuse(str(error))
    write_table(comparison.by_task() if tasks else comparison.summary(), format, sys.stdout)
    # CSV and LaTeX go to other programs, which expect nothing but the table.
    for line in () if tasks else _won_and_lost(comparison, is_markdown=format == "markdown"):
        print(line, file=sys.stdout if format == "markdown" else sys.stderr)


def _names(paths: list[Path]) -> list[str]:
    """The shortest kind of name that tells the files apart."""
    stems = [Path(compression.plain_name(path)).stem for path in paths]
    numbered = [f"{path} ({place})" for place, path in enumerate(paths, 1)]
    choices = stems, list(map(str, paths)), numbered
    return next(names for names in choices if len(set(names)) == len(paths))


def _won_and_lost(comparison: "Comparison", is_markdown: bool) -> Iterator[str]:
    from synthmill.services.experiments.formats import as_markdown, printable

    text = as_markdown if is_markdown else printable
    baseline, *others = comparison.runs
    for name in others:
        for verb, ids in ("Won", comparison.won(name)), ("Lost", comparison.lost(name)):
            if len(ids):
                shown = ", ".join(map(text, ids[:_MOST_IDS]))
                rest = len(ids) - _MOST_IDS
                more = f", and {rest:,} more that --tasks lists" if rest > 0 else ""
                line = f"{verb} by {text(name)} against {text(baseline)}: {shown}{more}"
                yield f"\n{line}" if is_markdown else line
