"""Fills the columns of a data frame, with the code that `fill` and `apply` use for files."""

import re
import sys
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

import pyarrow as pa
from msgspec import structs

from synthmill.domains.saved import text_programs
from synthmill.domains.text.checks.drift import CONTRADICTIONS, Kind, Trouble
from synthmill.domains.text.recipes import Recipe, with_steps
from synthmill.domains.text.references.tables import References
from synthmill.domains.text.saved import giving
from synthmill.domains.text.typed.cells import as_text, from_text
from synthmill.search.pipeline.defaults import Defaults
from synthmill.search.program.errors import InvalidTask, excerpt
from synthmill.search.program.frames import cells_in, wrapped
from synthmill.search.program.program import Program
from synthmill.services.files.filling.filler import NotFilled, Request
from synthmill.services.files.filling.recipe import Step, fill_columns, recipe_of
from synthmill.services.files.messages import counted
from synthmill.services.files.tables.loaded import LoadedTable
from synthmill.services.files.tables.references import contradiction
from synthmill.services.files.tables.replay import Finding, Replay
from synthmill.services.files.tables.saving import used_columns
from synthmill.services.files.tables.table import BadTable
from synthmill.services.python.filled import DataDrift, Filled, Question
from synthmill.services.python.frame_table import FrameTable
from synthmill.services.python.library import NoProgram, reference_tables

# Messages about a table speak of the command line. These phrases say the same of Python.
IN_PYTHON = {
    "give an --example or a --sketch": "give its examples in `columns`, or one of `sketches`",
    "give it with --example": "give its examples in `columns`",
    "give that with --from": "rename it",
    "--column": "`columns`",
    "--from": "`inputs`",
    "--sketch": "`sketches`",
}
# A quoted text is matched so that it is passed over, since it is the user's own.
_REWORDED = re.compile(rf'"(?:\\.|[^"\\])*["…]|{"|".join(IN_PYTHON)}')
_TIMEOUT = Defaults().timeout


def fill(
    frame: Any,
    columns: str | Sequence[str] | Mapping[str, Any] | None = None,
    *,
    inputs: str | Sequence[str] | Mapping[str, str | Sequence[str]] = (),
    sketches: Mapping[str, str] | None = None,
    references: Mapping[str, Any] | None = None,
    accept: bool = False,
    timeout: float = _TIMEOUT,
) -> Filled:
    """Fill columns of a pandas or Polars frame from examples. The frame itself is not changed.

    >>> import polars as pl
    >>> people = pl.DataFrame({"name": ["Ada Lovelace", "Alan Turing"]})
    >>> frame, questions, recipe = fill(people, {"surname": ["Lovelace"]})
    >>> frame["surname"].to_list()
    ['Lovelace', 'Turing']

    `columns` maps each column to its examples: a list for the first rows, or a dict by row. It may
    also just name columns, whose filled cells are the examples. By default it is the one column
    that is partly filled. Each column may read those before it.

    `inputs` are the columns to read, for all or by column. `sketches` has a program, or one with
    holes, by column. `references` are tables by name, in which a program may look a key up.
    `timeout` is in seconds, for each search.

    Raises InvalidTask for bad input, and NoProgram if a column has no convincing program.
    """
    if not isinstance(sketches := sketches or {}, Mapping):
        raise InvalidTask("sketches must be a dict of programs, by their columns")
    wanted = _by_column(columns, sketches)
    sources = _sources(inputs, list(wanted))
    read = {*wanted, *(name for names in sources.values() for name in names)}
    with _reworded():
        table = FrameTable(frame, read if wanted and all(sources.values()) else None)
        for name, examples in wanted.items():
            if name.strip() and not table.indexes_of(name) and (len(examples) or name in sketches):
                table.add(name)
        if not wanted:
            loaded = LoadedTable(table, table.blocks())
            wanted = {loaded.labels[loaded.target(None)]: {}}
            sources = _sources(inputs, list(wanted))
        requests = [
            Request(name, _examples(table, name, examples), sources[name], sketches.get(name))
            for name, examples in wanted.items()
        ]
        loaded = LoadedTable(table, table.blocks())
        tables = References.of(reference_tables(references or {}))
        options = {"references": tables, "timeout": timeout, "accept": accept}
        steps = _steps(loaded, requests, options)
        questions = [question for step in steps for question in _doubts(table, step)]
        if not steps[-1].filling.is_solved:
            raise _unconvincing(steps[-1], questions)
        recipe = _typed(table, recipe_of(steps))
        result, lost = _edited(table, recipe, {step.filler.target: step.cells for step in steps})
        confidence = {step.name: step.filling.confidence for step in steps}
        notes = [_in_python(text) for step in steps for text in _warnings(step)]
        return Filled(result, [*questions, *lost], recipe, confidence, notes)


def apply(recipe: Recipe | Program, frame: Any, *, lenient: bool = False) -> Filled:
    """Run a recipe on another frame. The `questions` are its rows that are unlike those seen.

    It warns if there are any. It raises DataDrift if a date or a number follows another convention
    than the recipe expects. With `lenient` it does neither. Cells that have a value keep it.
    """
    if not (programs := text_programs(recipe)):
        raise TypeError("apply takes a recipe or a text program, and then a frame")
    recipe = Recipe(tuple(used_columns(_named(program))[0] for program in programs))
    notes = [*filter(None, map(contradiction, recipe.steps))]
    if notes and not lenient:
        raise DataDrift(notes[0], [])
    with _reworded():
        table = FrameTable(frame, {*recipe.programs, *(c.name for c in recipe.columns)})
        for name, step in recipe.programs.items():
            if not table.indexes_of(name):
                table.add(name)
            table.reserve(index := table.find(name))
            table.types[index] = step.language.output_type or table.type_in(index)
            if not any(":" in (giving(step, None)(*row) or "") for row in step.origin.kinds):
                table.as_days(index)
        replay = Replay(table, {name: giving(step, None) for name, step in recipe.programs.items()})
        edits, found = _replayed(replay)
        edits = {index: edits.get(index, pa.nulls(0, pa.string())) for index in table.types}
        result, lost = _edited(table, recipe, edits)
        questions = [_drift(table, recipe, edits, *each) for each in found]
    if replay.is_contradicted and not lenient:
        first = next(
            q
            for q, (f, _) in zip(questions, found, strict=True)
            if f.kind.trouble in CONTRADICTIONS
        )
        raise DataDrift(repr(first), questions)
    if (questions := [*questions, *lost]) and not lenient:
        rows = counted(len({row for q in questions for row in (q.row, *q.similar)}), "row")
        text = f"Check {rows}, which the result's `questions` list. The first is {questions[0]!r}"
        warnings.warn(text, stacklevel=2)
    return Filled(result, questions, recipe, warnings=notes)


def _steps(loaded: LoadedTable, requests: list[Request], options: dict[str, Any]) -> list[Step]:
    steps = list[Step]()
    try:
        for step in fill_columns(loaded, requests, keeps_missing=True, **options):
            steps.append(step)
    except NotFilled as error:
        message, failed = _in_python(str(error)), loaded.find(str(requests[len(steps)].name))
        if loaded.is_open(failed).mean() < 1 / 2:
            message += (
                ". All the column's values are examples. If an earlier call filled it, give the "
                "frame that you gave that call"
            )
        raise NoProgram({"status": "unsolved", "message": message, "programs": []}) from None
    return steps


def _by_column(columns: Any, sketches: Mapping[str, str]) -> dict[str, Any]:
    """Each column's examples, as a dict by row or a list for the first rows."""
    if not isinstance(columns, Mapping):
        columns = dict.fromkeys(_names(() if columns is None else columns))
    wanted = {}
    for name, examples in ({**columns} | {name: columns.get(name) for name in sketches}).items():
        if wrapped(examples) is not None and not hasattr(examples, "columns"):
            # A pandas Series has its rows in its index, and its missing values are no examples.
            pairs = zip(
                getattr(examples, "index", range(len(examples))), cells_in(examples), strict=True
            )
            examples = {row: cell for row, cell in pairs if cell is not None}
        if not isinstance(examples, Mapping | list | tuple | None):
            raise InvalidTask(
                f"the examples for {excerpt(str(name))} must be a list for the first rows, or a "
                f"dict by row, and not {examples!r:.60}"
            )
        wanted[str(name)] = examples or {}
    return wanted


def _names(given: Any) -> list[str]:
    is_one = isinstance(given, str) or not isinstance(given, Iterable)
    return [str(given)] if is_one else [*map(str, given)]


def _sources(inputs: Any, columns: list[str]) -> dict[str, list[str]]:
    """The columns that each may read. With none it may read any."""
    if not isinstance(inputs, Mapping):
        return {name: _names(inputs) for name in columns}
    own = {str(name): _names(names) for name, names in inputs.items()}
    if columns and (others := own.keys() - columns):
        raise InvalidTask(
            f"`inputs` has the key {excerpt(min(others))}, which is no column to fill"
        )
    return {name: own.get(name, []) for name in columns}


def _examples(table: FrameTable, name: str, given: Any) -> dict[int, str]:
    """The examples as texts, by position. The table takes note of their type."""
    if not table.indexes_of(name):
        return {}
    if not isinstance(given, Mapping) and len(given) > len(table):
        raise BadTable(f"{excerpt(name)} has more examples than the frame has rows")
    rows = [*map(table.position, given)] if isinstance(given, Mapping) else range(len(given))
    values = cells_in(list(given.values()) if isinstance(given, Mapping) else given)
    # As an example, each of pandas' missing values means what None does.
    values = [None if value is _pandas_na() or value != value else value for value in values]
    table.reserve(index := table.find(name), rows)
    table.types[index] = table.type_in(index, values)
    try:
        texts = list(map(as_text, values))
    except ValueError as error:
        raise BadTable(f"in the examples for {excerpt(name)}: {error}") from None
    return dict(zip(rows, table.as_days(index, texts), strict=True))


def _pandas_na() -> Any:
    return getattr(sys.modules.get("pandas"), "NA", None)


def _named(program: Program) -> Program:
    output = program.origin.output or "output"
    return replace(program, origin=structs.replace(program.origin, output=output))


def _typed(table: FrameTable, recipe: Recipe) -> Recipe:
    return with_steps(recipe, lambda s: giving(s, table.types[table.find(str(s.origin.output))]))


def _value(table: FrameTable, index: int, text: str | None) -> Any:
    """A text that isn't of the column's type is shown as it is."""
    value = from_text(text, kind) if text and (kind := table.types[index]) else None
    return text or None if value is None else value


def _doubts(table: FrameTable, step: Step) -> Iterator[Question]:
    filling, index = step.filling, step.filler.target
    for doubt in filling.doubts or ():
        row, *similar = table.labels([doubt.row, *doubt.similar])
        pairs = zip(filling.program.columns, filling.inputs, strict=True)
        inputs = {column.name: cells[doubt.row].as_py() for column, cells in pairs}
        texts = filling.outputs[doubt.row].as_py(), *doubt.alternatives
        output, *others = (_value(table, index, text) for text in texts)
        yield Question(step.name, row, inputs, output, doubt.reason, others, similar)


def _warnings(step: Step) -> Iterator[str]:
    filling, name = step.filling, excerpt(step.name)
    if causes := step.filler.loaded.causes(step.filler.left_out):
        yield f"{name} doesn't read every column{causes}"
    for text in filter(None, (contradiction(filling.program), filling.message)):
        yield f"{name}: {text}"
    if filling.doubts is None:
        yield f"time ran out before the rows of {name} were checked: allow a longer `timeout`"


def _unconvincing(step: Step, questions: list[Question]) -> NoProgram:
    filling = step.filling
    why = _in_python(filling.message or "it may fit the examples by coincidence")
    message = f"{excerpt(step.name)} is not filled: {why.rstrip('.')}"
    if asked := [question for question in questions if question.column == step.name]:
        message += f". An example for row {asked[0].row!r} would help most"
    programs = [{"text": repr(filling.program), "program": filling.program.to_json()}]
    return NoProgram({"status": "unconvincing", "message": message, "programs": programs})


def _replayed(replay: Replay) -> tuple[dict[int, pa.Array], list[tuple[Finding, list[int]]]]:
    """Each column's edits, and for each kind of drift its first finding and all its rows."""
    parts, kinds = (
        defaultdict[int, list[pa.Array]](list),
        dict[tuple[str, Kind], tuple[Finding, list[int]]](),
    )

    def note(findings: Iterator[Finding]) -> None:
        for finding in findings:
            if finding.kind.trouble is Trouble.MISFIT and not all(finding.inputs):
                continue  # A missing value stays missing, which is no surprise.
            kinds.setdefault((finding.column, finding.kind), (finding, []))[1].append(finding.row)

    with closing(replay.edited(note)) as edited:
        for _, edits in edited:
            for index, cells in edits.items():
                parts[index].append(cells)
    found = sorted(kinds.values(), key=lambda each: (-each[0].kind.trouble, -len(each[1])))
    return {index: pa.concat_arrays(own) for index, own in parts.items()}, found


def _drift(
    table: FrameTable,
    recipe: Recipe,
    edits: Mapping[int, pa.Array],
    first: Finding,
    rows: list[int],
) -> Question:
    (row, *similar), index = table.labels(rows), table.find(first.column)
    names = (column.name for column in recipe.programs[first.column].columns)
    inputs, output = dict(zip(names, first.inputs, strict=True)), edits[index][first.row].as_py()
    reason = first.cause or first.kind.reason or f"a row {first.kind.meaning}"
    return Question(first.column, row, inputs, _value(table, index, output), reason, [], similar)


def _edited(
    table: FrameTable, recipe: Recipe, edits: Mapping[int, pa.Array]
) -> tuple[Any, list[Question]]:
    """The new frame, and a question for each column with outputs that its type can't hold."""
    result, lost = table.edited(edits)
    questions = []
    for name in recipe.programs:
        if rows := lost[index := table.find(name)]:
            (row, *similar), text = table.labels(rows), edits[index][rows[0]].as_py()
            reason = f"that is no {table.types[index]}, so the cell is left empty"
            read = {c.name: table.find(c.name) for c in recipe.programs[name].columns}
            inputs = {own: table.text(i, rows[0], edits) for own, i in read.items()}
            questions.append(Question(name, row, inputs, text, reason, [], similar))
    return result, questions


def _in_python(message: str) -> str:
    return _REWORDED.sub(lambda found: IN_PYTHON.get(found[0], found[0]), message)


@contextmanager
def _reworded() -> Iterator[None]:
    try:
        yield
    except BadTable as error:
        raise InvalidTask(_in_python(str(error))) from None
