"""Runs a program on whole columns, whose cells and outputs may be numbers or dates."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from synthmill.domains.text.runner import run_on
from synthmill.domains.text.typed.cells import as_text
from synthmill.search.program.errors import NoValue
from synthmill.search.program.frames import cells_in
from synthmill.search.program.program import Program


def run_on_any(program: Program, given: Sequence[Any], longest: int) -> pa.Array | None:
    """None if a cell is amiss, or Arrow can't hold the outputs. The rows are then run in turn."""
    language = program.language
    if (texts := run_on(program, given, longest)) is None:
        columns = list(map(cells_in, given))
        one_of_each = {type(cell): cell for cells in columns for cell in cells}
        if not all(map(language.type_name, one_of_each.values())):
            return None
        try:
            texts = run_on(program, [list(map(as_text, cells)) for cells in columns], longest)
        except NoValue:
            return None
    if texts is None or not language.output_type:
        return texts
    try:
        return pa.array([None if t is None else language.write(t) for t in texts.to_pylist()])
    except (pa.ArrowException, OverflowError):
        return None
