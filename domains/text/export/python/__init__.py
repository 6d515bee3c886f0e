"""A lowered program as a Python function for one row, which needs only the standard library."""

from collections.abc import Collection
from itertools import starmap
from typing import Any

from synthmill.domains.text.export.python.functions import row_function
from synthmill.domains.text.export.python.syntax import module
from synthmill.domains.text.export.target import Job, Outputs, Target, one_by_one, source_for
from synthmill.domains.text.lowering.facts import Fact
from synthmill.domains.text.lowering.state import Dialect, Feature
from synthmill.search.export.python import FUNCTION, formatted
from synthmill.search.program.program import Program

DIALECT = Dialect(
    Feature.USUAL
    | Feature.PYTHON
    | Feature.WORKDAYS
    | Feature.LOOKAROUND
    | Feature.UNICODE_CLASSES
    | Feature.UNICODE_CASE
    | Feature.PARTIAL_DATES
    | Feature.TITLE
    | Feature.CAPITALIZE
    | Feature.SUBSTITUTE
)


def _write(program: Program, facts: Collection[Fact]) -> str:
    value, note = source_for(program, DIALECT, facts)
    return formatted(module(note.replace("null", "None"), row_function(program, value, FUNCTION)))


def loaded(code: str) -> Any:
    """The function that an exported module defines."""
    names: dict[str, Any] = {}
    exec(code, names)
    return names[FUNCTION]


def _run(job: Job) -> Outputs:
    return list(starmap(loaded(job.code), job.rows))


TARGET = Target(_write, one_by_one(_run), lambda: True)
