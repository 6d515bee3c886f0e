"""Runs a program of the text language as a computed column."""

from collections.abc import Iterable
from functools import cache

from synthmill.domains.tables.operators.frame import TableError
from synthmill.domains.tables.operators.steps import Formula
from synthmill.domains.text import TEXT
from synthmill.domains.text.saved import giving, restore
from synthmill.search.program.fuel import OutOfFuel
from synthmill.search.program.program import Program


def program_of(formula: Formula) -> Program:
    """Raises ValueError unless it is a sound program, with one input for each column."""
    program = giving(restore(TEXT, formula.program), None)
    if len(program.columns) != len(formula.columns):
        raise TableError("a text program has another number of inputs than it is given")
    return program


def outputs_of(formula: Formula, rows: Iterable[tuple[str, ...]]) -> list[str | None]:
    """A row that the program doesn't fit gives null."""
    run = cache(program_of(formula))
    try:
        return [run(*row) or None for row in rows]
    except OutOfFuel as error:
        raise TableError(str(error)) from None
