"""What a target has to supply, and what it is given."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from synthmill.domains.text.lowering.facts import Fact
from synthmill.domains.text.lowering.lower import lower
from synthmill.domains.text.lowering.state import Dialect
from synthmill.search.program.expression import Expr, Row
from synthmill.search.program.printing import visible
from synthmill.search.program.program import Program

Outputs = list[str | None]


class Source(NamedTuple):
    """A lowered program, ready to be printed."""

    value: Expr
    # A few sentences on what the export assumes. They are printable, and hold no cell's text.
    note: str


class Job(NamedTuple):
    """An export, and rows to run it on. A cell may be None."""

    program: Program
    code: str
    rows: Sequence[Row]


class Target(NamedTuple):
    # It raises CannotExport with a cause that reads on from "it can't be exported to NAME: ".
    write: Callable[[Program, Collection[Fact]], str]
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


def output_name(program: Program) -> str:
    """The column that an export adds to a table."""
    name, taken = program.origin.output or "output", {column.name for column in program.columns}
    while name in taken:
        name += "_"
    return name
