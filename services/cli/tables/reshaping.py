"""The command `reshape`, and `apply` for its programs. They import Polars only when called."""

import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from synthmill.search.core.task import Timeout
from synthmill.search.program.errors import excerpt
from synthmill.search.program.printing import visible
from synthmill.services.cli.flags import check, notify, refuse, setting
from synthmill.services.cli.tables import flags
from synthmill.services.cli.tables.startup import start_for_tables
from synthmill.services.files.outputs import Outputs, is_same_file
from synthmill.services.files.task_file import STANDARD_STREAM
from synthmill.services.python.reshaping import MEMORY, TIMEOUT, find_pipeline

if TYPE_CHECKING:
    from synthmill.domains.tables.program import TableProgram
    from synthmill.services.files.reshaping.reading import Loaded
    from synthmill.services.files.tables.references import Location

app = typer.Typer()


@app.command()
@flags.reads_tables
def reshape(
    reading: flags.Reading,
    tables: Annotated[
        list[str], typer.Argument(metavar="TABLE...", help="FILE, NAME=FILE#SHEET, or -.")
    ],
    like: Annotated[
        str, typer.Option(metavar="WANTED", help="The table that you want, or some of its rows.")
    ],
    constant: Annotated[
        list[str] | None, typer.Option(metavar="VALUE", help="A value that a step may need.")
    ] = None,
    output: flags.Output = STANDARD_STREAM,
    to: flags.To = None,
    save: Annotated[Path | None, typer.Option(help="A JSON file for the program.")] = None,
    exact: Annotated[bool, typer.Option("--exact", help="WANTED has all the wanted rows.")] = False,
    ordered: Annotated[
        bool, typer.Option("--ordered", help="The order of its rows counts.")
    ] = False,
    accept: Annotated[
        bool, setting("accept", "Run the program even if it is unconvincing.")
    ] = False,
    timeout: Annotated[float, setting("timeout", "Seconds for the search.")] = TIMEOUT,
    memory: Annotated[int, setting("memory", "Megabytes for the search.", min=1)] = MEMORY,
    raw: flags.Raw = False,
) -> None:
    """Find the pipeline that turns tables into one like yours, and run it on all their rows."""
    start_for_tables()
    from synthmill.domains.tables.program import TableProgram
    from synthmill.services.files.tables.references import located

    check("timeout", timeout, Timeout)
    places, wanted_at = _located(tables), located(like)
    with _writing([*places.values(), wanted_at], output, to, save) as (outputs, form):
        saved, sink = save and outputs.file(save), outputs.file(output)
        # The wanted table is typed by hand, so the inputs' layout says nothing of its own.
        plain = flags.Reading(header_row=1, encoding=reading.encoding, empty=reading.empty)
        wanted = _read(wanted_at, plain)
        loaded = {name: _read(place, reading) for name, place in places.items()}
        inputs = {name: each.frame for name, each in loaded.items()}
        fields = {"constants": constant or [], "partial": not exact, "ordered": ordered}
        result = find_pipeline(
            inputs, wanted.frame, memory, accept=accept, timeout=timeout, **fields
        )
        if result["status"] == "invalid":
            refuse(visible(result["message"].replace("examples[0]", str(wanted_at.path))))
        if result["programs"]:
            print(result["programs"][0]["text"], file=sys.stderr)
        if result["status"] != "solved":
            _explain(result)
        program = TableProgram.from_json(result["programs"][0]["program"])
        frame = _run(program, loaded, memory)
        _write(frame, form, sink, [*loaded.values(), wanted], raw)
        if saved:
            saved.write(
                json.dumps(program.to_json(), ensure_ascii=False, indent=1).encode() + b"\n"
            )
    _report(result, frame.height, wanted.frame.height)
    if unused := [hint for hint in constant or () if hint.strip("%*") not in repr(program)]:
        _say(f"The pipeline has no use for the constant {excerpt(unused[0])}.")
    if save:
        tell_of_values(program)


def tell_of_values(program: "TableProgram") -> None:
    if values := program.values_from_data:
        more = f" and {len(values) - 3:,} more" * (len(values) > 3)
        listed = ", ".join(map(excerpt, values[:3])) + more
        _say(f"The program holds values from your tables: {listed}. Share it as you would them.")


def _tell_of_gaps(program: "TableProgram", frame: Any) -> None:
    from synthmill.domains.tables.saved import may_not_fit

    for name in may_not_fit(program.pipeline):
        if name in frame.columns and (count := frame[name].null_count()):
            rows = "1 row has" if count == 1 else f"{count:,} rows have"
            _say(f"{rows} no {excerpt(name)}: its input is empty there, or of a new kind.")


def compare_export(
    program: "TableProgram", to: str, code: str, tables: Sequence[str], reading: flags.Reading
) -> None:
    """Exits unless the export, run in its target, gives the program's rows on these files."""
    from synthmill.domains.tables import data
    from synthmill.domains.tables.checks.doubts import difference
    from synthmill.domains.tables.export.running import is_installed, run_export

    if not is_installed(to):
        refuse(f"the export can't be run, since {to} is not installed here")
    loaded = read_for(program, tables, reading)
    own = _run(program, loaded, MEMORY)
    typed = program.typed({name: each.frame for name, each in loaded.items()})
    exported = run_export(program, to, code, {n: data.as_frame(t) for n, t in typed.items()})
    if found := difference(own, exported):
        cells, which = ", ".join(map(excerpt, found[0])), "lacks" if found[1] else "adds"
        _say(f"In {to} the export {which} the row {cells}, so it was not written.")
        raise typer.Exit(1)
    _say(f"In {to} the export gives the program's {own.height:,} row{'s' * (own.height != 1)}.")


def replay(
    program: "TableProgram",
    saved: Path,
    tables: Sequence[str],
    output: Path,
    to: str | None,
    reading: flags.Reading,
    is_raw: bool,
) -> None:
    """Runs a saved pipeline on these files."""
    places, loaded = _located(tables), read_for(program, tables, reading)
    with _writing(list(places.values()), output, to, None, saved) as (outputs, form):
        sink, frame = outputs.file(output), _run(program, loaded, MEMORY)
        _write(frame, form, sink, list(loaded.values()), is_raw)
    _say(f"Wrote {frame.height:,} row{'s' * (frame.height != 1)}.")
    if not frame.height:
        _say("Check that the values which the program filters or joins by are still spelled so.")
    _tell_of_gaps(program, frame)


def read_for(
    program: "TableProgram", tables: Sequence[str], reading: flags.Reading
) -> dict[str, "Loaded"]:
    """The files go by their names if those are the program's, and otherwise by their order."""
    from synthmill.domains.tables.operators.frame import TableError
    from synthmill.services.files.tables.table import default_names

    places, loaded = _located(tables), {}
    try:
        own = program.matched(places)
    except TableError as error:
        refuse(visible(f"{error}. Write one as NAME=FILE to say which it is"))
    for name, place in own.items():
        columns = list(program.tables[name])
        if columns == default_names(len(columns)):
            loaded[name] = _read(place, reading._replace(no_header=True, header_row=None))
        else:
            loaded[name] = _read(place, reading, columns)
    return loaded


def _located(tables: Sequence[str]) -> dict[str, "Location"]:
    from synthmill.services.files.tables.references import located

    places: dict[str, Location] = {}
    for place in map(located, tables):
        name = "table" if place.name == str(STANDARD_STREAM) else place.name
        if name in places:
            refuse(visible(f"two tables are named {name}: write one as NAME={place.path}"))
        places[name] = place
    return places


@contextmanager
def _writing(
    read: Sequence["Location"], output: Path, to: str | None, save: Path | None, *others: Path
) -> Iterator[tuple[Outputs, str]]:
    """Gives the output's format too."""
    from synthmill.services.files.writing.formats import format_for

    paths = [place.path for place in read]
    if [*paths, *others].count(STANDARD_STREAM) > 1:
        refuse("only one input can come from standard input")
    for written in filter(None, [output, save]):
        if any(is_same_file(written, path) for path in (*paths, *others)):
            refuse(f"{written} is an input: write to another file")
    flags.check_outputs(paths, output, save)
    with flags.refusing(output), Outputs(*paths) as outputs:
        yield outputs, format_for(output, to, "csv")


def _read(place: "Location", reading: flags.Reading, expected: Sequence[str] = ()) -> "Loaded":
    from synthmill.domains.tables.operators.frame import TableError
    from synthmill.services.files.reshaping.reading import read_frame

    own = reading._replace(sheet=place.sheet or reading.sheet).options(expected)
    with flags.refusing(place.path):
        try:
            loaded = read_frame(place.path, own)
        except TableError as error:
            refuse(visible(f"{place.path}: {error}"))
    for name, cause in loaded.left_out.items():
        notify(visible(f"{place.path}: the column {excerpt(name)} is left out, since it {cause}"))
    return loaded


def _run(program: "TableProgram", loaded: Mapping[str, "Loaded"], memory: int) -> Any:
    from synthmill.domains.tables import data
    from synthmill.domains.tables.checks.drift import remarks
    from synthmill.domains.tables.operators.frame import TableError

    tables = {name: each.frame for name, each in loaded.items()}
    try:
        typed, most = program.typed(tables), data.most_cells(tables, memory)
        result = data.as_polars(data.run(program.pipeline, typed, most))
        for remark in remarks(program.pipeline, program.kinds, typed, most):
            _say(remark)
    except TableError as error:
        advice = ". If that stands for an empty cell, name it with --empty" * (
            "number" in str(error)
        )
        refuse(visible(f"the program can't run on these tables: {error}{advice}"))
    return result


def _write(frame: Any, to: str, sink: Any, read: Sequence["Loaded"], is_raw: bool) -> None:
    from synthmill.services.files.reshaping.writing import write_frame

    dtypes = {name: dtype for each in reversed(read) for name, dtype in each.dtypes.items()}
    for note in write_frame(frame, to, sink, dtypes, is_raw).notes:
        _say(note)


def _explain(result: Mapping[str, Any]) -> None:
    """Says why nothing is written, and exits."""
    message = (
        result["message"]
        .partition("; and ")[0]
        .replace("give the constants", "give --constant for the values")
    )
    notify(visible(message + ". Add --accept to run it all the same" * bool(result["programs"])))
    _list_doubts(result)
    raise typer.Exit(1)


def _report(result: Mapping[str, Any], height: int, wanted: int) -> None:
    from synthmill.services.files.messages import chance

    if height == wanted:
        _say(f"This gives exactly the wanted row{'s' * (wanted != 1)}.")
    else:
        among = f"This gives {height:,} rows, among them the {wanted:,} wanted."
        _say(f"{among} If those are all that you want, add --exact.")
    if result["confidence"] is not None:
        _say(chance(result["confidence"]))
    _list_doubts(result)


def _list_doubts(result: Mapping[str, Any]) -> None:
    for doubt in result["doubtful"] or ():
        _say(f"Check this: {doubt['reason']}{':' if doubt['alternatives'] else '.'}")
        for table in doubt["alternatives"]:
            pairs = zip(table["columns"], table["rows"][0], strict=False)
            _say("  " + ", ".join(f"{name} = {excerpt(cell)}" for name, cell in pairs))
    if result["doubtful"]:
        _say("To settle a doubt, add wanted rows, --constant for a value, --exact or --ordered.")


def _say(message: str) -> None:
    print(visible(message), file=sys.stderr)
