"""Exports a program, and checks the export against the engine in the real target."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from importlib import import_module
from typing import NamedTuple

from synthmill.domains.text.export.target import Job, Target, source_for
from synthmill.domains.text.lowering.digits import sparing
from synthmill.domains.text.lowering.facts import Fact, Observer
from synthmill.domains.text.lowering.kinds import rows_like
from synthmill.domains.text.operators.graphemes import ascii_digits, is_plain
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.expression import Call, Const, Row, walk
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


def target(name: str) -> Target:
    found: Target = import_module(f"{__package__}.{_MODULES.get(name, name)}").TARGET
    return found


def export(program: Program, to: str) -> str:
    """The program as code. Raises CannotExport if it can't be written, or fails its check."""
    try:
        code = unchecked(program, to)
        if target(to).is_installed():
            _check(program, to, code)
    except CannotExport as error:
        raise CannotExport(f"the program can't be exported to {to}: {error}") from None
    return code


def unchecked(program: Program, to: str) -> str:
    return sparing(partial(target(to).write, program), facts_of(program))


def remarks(program: Program, to: str, is_compared: bool = False) -> Iterator[str]:
    """What a user should know of an export, and can't read in it."""
    if (dialect := target(to).uncommented) and not is_compared:
        yield source_for(program, dialect, facts_of(program)).note.replace("null", "an empty cell")
    if not target(to).is_installed():
        yield f"The export was not run, since {_ENGINES[to]} is not installed here."
    if not program.origin.kinds and not is_compared and _reads_values(program):
        yield (
            "The program has no record of the rows that it is for, so the export reads only the "
            "usual layouts. With --check it reads those of your table."
        )


def require_installed(to: str) -> None:
    if not target(to).is_installed():
        raise CannotExport(f"the export can't be run, since {_ENGINES[to]} is not installed here")


def facts_of(program: Program) -> set[Fact]:
    observe = Observer(program)
    return set[Fact]().union(*(observe(tuple(row))[1] for row in program.origin.kinds))


def _reads_values(program: Program) -> bool:
    calls = (part for part in walk(program.body) if isinstance(part, Call))
    return any(call.operator in ("read_date", "read_number") for call in calls)


def differences(program: Program, to: str, code: str, rows: Sequence[Row]) -> Iterator[Difference]:
    """The rows on which an export, run in its target, doesn't give what the engine does."""
    (outputs,) = target(to).run([Job(program, code, rows)])
    if isinstance(outputs, str):
        raise CannotExport(f"running it failed: {outputs}")
    for place, (row, output) in enumerate(zip(rows, outputs, strict=True)):
        expected = program(*row)
        # An empty text and null both leave a cell empty.
        if (output or None) != (expected or None):
            yield Difference(place, output, expected)


def _check(program: Program, to: str, code: str) -> None:
    kinds = [tuple(row) for row in program.origin.kinds]
    rows = [*rows_like(Observer(program), kinds or [*_usual_rows(program)], _ROWS_CHECKED)]
    for place, exported, expected in differences(program, to, code, rows):
        # With no kinds on record, nothing says which rows the export has to cover.
        if kinds or exported is not None:
            raise CannotExport(
                f"{_cause(rows[place])}on a row like {list(rows[place])!r:.200} it would give "
                f"{exported!r:.100}, and the program gives {expected!r:.100}"
            )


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
