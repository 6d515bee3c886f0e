"""What a target has to supply, and what it is given."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from synthmill.domains.text.lowering.digits import sparing
from synthmill.domains.text.lowering.facts import Fact, Observer
from synthmill.domains.text.lowering.lower import lower
from synthmill.domains.text.lowering.state import Dialect
from synthmill.domains.text.recipes import Recipe
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.errors import excerpt
from synthmill.search.program.expression import Expr, Row
from synthmill.search.program.printing import visible
from synthmill.search.program.program import Program

Outputs = list[str | None]  # Those of a recipe go row by row, with one for each of its columns.
_Written = TypeVar("_Written")


class Source(NamedTuple):
    """A lowered program, ready to be printed."""

    value: Expr
    # A few sentences on what the export assumes. They are printable, and hold no cell's text.
    note: str


class Job(NamedTuple):
    """An export, and rows to run it on. A cell may be None."""

    program: Program | Recipe
    code: str
    rows: Sequence[Row]


class Target(NamedTuple):
    # It raises CannotExport with a cause that reads on from "it can't be exported to NAME: ".
    write: Callable[[Program, Collection[Fact]], str]
    write_recipe: Callable[[Recipe], str]
    # This runs exports in the real target. In place of a job's outputs it gives the error, if any.
    # It takes many jobs at once because some targets are slow to start.
    run: Callable[[Sequence[Job]], list[Outputs | str]]
    is_installed: Callable[[], bool]
    uncommented: Dialect | None = None  # Its dialect, if its code has no place for the note.


def one_by_one(run: Callable[[Job], Outputs]) -> Callable[[Sequence[Job]], list[Outputs | str]]:
    """A target's `run`, from a function for one job."""

    def attempt(job: Job) -> Outputs | str:
        try:
            return run(job)
        except Exception as error:
            return f"{type(error).__name__}: {error}"

    return lambda jobs: list(map(attempt, jobs))


def source_for(program: Program, dialect: Dialect, facts: Collection[Fact]) -> Source:
    lowered = lower(program, dialect, facts)
    sentences = [*lowered.remarks]
    if lowered.assumptions:
        sentences[:0] = f"Assumes {', and '.join(lowered.assumptions)}.", "Other rows give null."
    return Source(lowered.value, visible(" ".join(sentences) or "Works on any text."))


def facts_of(program: Program) -> set[Fact]:
    observe = Observer(program)
    return set[Fact]().union(*(observe(tuple(row))[1] for row in program.origin.kinds))


def write_step(write: Callable[[Program, Collection[Fact]], _Written], step: Program) -> _Written:
    """Writes a step of a recipe for its kinds of row. A refusal names its column."""
    try:
        return sparing(partial(write, step), facts_of(step))
    except CannotExport as error:
        raise CannotExport(f"for the column {excerpt(step.origin.output)}, {error}") from None


def output_names(saved: Program | Recipe) -> list[str]:
    return list(saved.programs) if isinstance(saved, Recipe) else [output_name(saved)]


def output_name(program: Program) -> str:
    """The column that an export adds to a table."""
    name, taken = program.origin.output or "output", {column.name for column in program.columns}
    while name in taken:
        name += "_"
    return name
