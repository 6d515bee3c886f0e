"""Exports a program, and checks the export against the engine in the real target."""

from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import NamedTuple

from synthmill.domains.text.export.target import Job, Target, facts_of, source_for
from synthmill.domains.text.lowering.digits import sparing
from synthmill.domains.text.lowering.facts import Fact, Observer
from synthmill.domains.text.lowering.kinds import rows_like
from synthmill.domains.text.operators.choices.blanks import guard_blanks, guard_each
from synthmill.domains.text.operators.graphemes import ascii_digits, is_plain
from synthmill.domains.text.recipes import Recipe, steps_of, with_steps
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.errors import excerpt
from synthmill.search.program.expression import Call, Const, Row, inputs_of, walk
from synthmill.search.program.fuel import OutOfFuel
from synthmill.search.program.program import Program

_MODULES = {"duckdb": "sql.duckdb", "postgres": "sql.postgres", "spark": "sql.spark"}
_ENGINES = {
    "pandas": "pandas",
    "duckdb": "the duckdb package",
    "postgres": "a Postgres server",
    "spark": "PySpark with Java",
    "excel": "LibreOffice",
}
_ROWS_CHECKED = 200
_USUAL_CELLS = "Ada King", "ab-12/cd_3.e, F: g@h", "12", "-1,234.5", "2024-12-31", "11:45 PM"


class Difference(NamedTuple):
    place: int  # The index of the row.
    exported: str | None
    expected: str | None
    step: Program
    inputs: Row  # The step's own.


def target(name: str) -> Target:
    found: Target = import_module(f"{__package__}.{_MODULES.get(name, name)}").TARGET
    return found


def export(program: Program | Recipe, to: str) -> str:
    """The program as code. Raises CannotExport if it can't be written, or fails its check."""
    program = with_steps(program, _keeping_nulls)
    if isinstance(program, Recipe):
        program = with_steps(program, partial(_guarded, program))
    try:
        code = unchecked(program, to)
        if target(to).is_installed():
            _check(program, to, code)
    except CannotExport as error:
        noun = "recipe" if isinstance(program, Recipe) else "program"
        raise CannotExport(f"the {noun} can't be exported to {to}: {error}") from None
    return code


def _keeping_nulls(program: Program) -> Program:
    """An export reads null as an empty text, so only a guard keeps a missing value missing."""
    if not program.needed:
        return program
    rows = [("",) * len(program.columns)]
    try:
        return replace(program, body=guard_blanks(program.language, program.body, [], rows))
    except OutOfFuel:
        raise CannotExport("the program is too large to be exported") from None


def _guarded(recipe: Recipe, step: Program) -> Program:
    """The step gives null after an earlier one has, unless it saw rows where that was empty.

    An earlier null may be for a row of another kind. Taken as an empty text, it would lead to a
    wrong value.
    """
    kinds = list(map(tuple, step.origin.kinds))
    new = (place for place in inputs_of(step.body) if step.columns[place].name in recipe.programs)
    unseen = [place for place in new if all(row[place].strip() for row in kinds)]
    return replace(step, body=guard_each(step.language, step.body, unseen, kinds))


def unchecked(program: Program | Recipe, to: str) -> str:
    if not isinstance(program, Recipe):
        return sparing(partial(target(to).write, program), facts_of(program))
    if early := [column.name for column in program.columns if column.name in program.programs]:
        raise CannotExport(f"a step has {excerpt(early[0])} as an input before it is filled")
    return target(to).write_recipe(program)


def remarks(program: Program | Recipe, to: str, is_compared: bool = False) -> Iterator[str]:
    """What a user should know of an export, and can't read in it."""
    steps = steps_of(program)
    if (dialect := target(to).uncommented) and not is_compared:
        for step in steps:
            note = source_for(step, dialect, facts_of(step)).note.replace("null", "an empty cell")
            yield note if step is program else f"{excerpt(step.origin.output)}: {note}"
    if not target(to).is_installed():
        yield f"The export was not run, since {_ENGINES[to]} is not installed here."
    if not is_compared and any(not step.origin.kinds and _reads_values(step) for step in steps):
        yield (
            "The program has no record of the rows that it is for, so the export reads only the "
            "usual layouts. With --check it reads those of your table."
        )


def require_installed(to: str) -> None:
    if not target(to).is_installed():
        raise CannotExport(f"the export can't be run, since {_ENGINES[to]} is not installed here")


def _reads_values(program: Program) -> bool:
    calls = (part for part in walk(program.body) if isinstance(part, Call))
    return any(call.operator in ("read_date", "read_number") for call in calls)


def differences(
    program: Program | Recipe, to: str, code: str, rows: Sequence[Row]
) -> Iterator[Difference]:
    """The cells in which an export, run in its target, doesn't give what the engine does."""
    return _differences(to, [Job(program, code, rows)])


def _differences(to: str, jobs: Sequence[Job]) -> Iterator[Difference]:
    """A step is given what the export made of earlier columns, so each fault is found once."""
    for (program, _, rows), outputs in zip(jobs, target(to).run(jobs), strict=True):
        if isinstance(outputs, str):
            raise CannotExport(f"running it failed: {outputs}")
        names, steps = [column.name for column in program.columns], steps_of(program)
        by_row = zip(*[iter(outputs)] * len(steps), strict=True)
        for place, (row, exported) in enumerate(zip(rows, by_row, strict=True)):
            cells = dict(zip(names, row, strict=True))
            for step, output in zip(steps, exported, strict=True):
                inputs = row if step is program else tuple(cells[c.name] for c in step.columns)
                expected, cells[step.origin.output or ""] = step(*inputs), output or ""
                # An empty text and null both leave a cell empty.
                if (output or None) != (expected or None):
                    yield Difference(place, output, expected, step, inputs)


def _check(program: Program | Recipe, to: str, code: str) -> None:
    rows = {id(step): _rows_for(step) for step in steps_of(program)}
    if isinstance(program, Recipe):
        jobs = list(_jobs(program, to, code, rows))
    else:
        jobs = [Job(program, code, rows[id(program)])]
    made_for, facts = {key: set(own) for key, own in rows.items()}, dict[int, set[Fact]]()
    for _, exported, expected, step, row in _differences(to, jobs):
        if row not in made_for[id(step)]:
            # This row was made for another step. It counts only if this one has seen its kind.
            if id(step) not in facts:
                facts[id(step)] = facts_of(step)
            if not Observer(step)(row)[1] <= facts[id(step)]:
                continue
        # With no kinds on record, nothing says which rows the export has to cover.
        if step.origin.kinds or exported is not None:
            column = "" if step is program else f"for the column {excerpt(step.origin.output)}, "
            raise CannotExport(
                f"{column}{_cause(row)}on a row like {list(row)!r:.200} it would give "
                f"{exported!r:.100}, and the program gives {expected!r:.100}"
            )


def _rows_for(program: Program) -> list[Row]:
    kinds = [tuple(row) for row in program.origin.kinds]
    return [*rows_like(Observer(program), kinds or [*_usual_rows(program)], _ROWS_CHECKED)]


def _jobs(recipe: Recipe, to: str, code: str, rows: Mapping[int, list[Row]]) -> Iterator[Job]:
    """The whole export runs on the rows of each step, with other steps' rows in its other columns.

    A step that reads a new column can't be given its own rows there, so it also runs by itself.
    """
    by_step = [
        [dict(zip((c.name for c in step.columns), row, strict=True)) for row in rows[id(step)]]
        for step in recipe.steps
    ]
    whole = list[Row]()
    for step, own in zip(recipe.steps, by_step, strict=True):
        if any(column.name in recipe.programs for column in step.columns):
            yield Job(step, unchecked(step, to), rows[id(step)])
        for number, given in enumerate(own):
            cells = ChainMap(given, *(other[number % len(other)] for other in by_step))
            whole.append(tuple(cells[column.name] for column in recipe.columns))
    yield Job(recipe, code, list(dict.fromkeys(whole)))


def _cause(row: Row) -> str:
    text = "".join(row)
    if not is_plain(text):
        return "the table has characters of several code points, such as combining accents, and "
    if ascii_digits(text) != text:
        return "the table has digits other than 0 to 9, and "
    if "Σ" in text:
        return "the table has a Σ, which has two lower cases, and "
    return ""


def _usual_rows(program: Program) -> Iterable[Row]:
    constants = (part.value for part in walk(program.body) if isinstance(part, Const))
    literals = [text for text in constants if isinstance(text, str) and text.isascii()][:10]
    cells = [*_USUAL_CELLS, *(f"Ab{text}cd 12{text}3" for text in literals if text.isprintable())]
    return [(cell,) * len(program.columns) for cell in cells]
