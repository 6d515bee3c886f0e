"""A lowered program as a function on a pandas frame.

It uses pandas' own functions where they suffice, and otherwise maps the Python export's function
over the rows.
"""

import keyword
import re
from collections.abc import Collection
from dataclasses import replace
from importlib.metadata import version
from importlib.util import find_spec

from synthmill.domains.text.export import pandas_series, python
from synthmill.domains.text.export.frames import frame_function, frame_recipe
from synthmill.domains.text.export.python.functions import row_function
from synthmill.domains.text.export.python.naming import Names, Scope, variable_for
from synthmill.domains.text.export.python.syntax import Code, module
from synthmill.domains.text.export.target import (
    Job,
    Outputs,
    Target,
    one_by_one,
    output_name,
    output_names,
    source_for,
)
from synthmill.domains.text.lowering.facts import Fact
from synthmill.domains.text.recipes import Recipe
from synthmill.search.core.domain import CannotExport
from synthmill.search.export.python import FUNCTION, formatted, string
from synthmill.search.program.expression import inputs_of, with_inputs
from synthmill.search.program.program import Program


def _write(program: Program, facts: Collection[Fact]) -> str:
    return formatted(module(*_definitions(Scope(), program, facts)))


def _write_recipe(recipe: Recipe) -> str:
    return frame_recipe(recipe, "pd", _definitions)


def _definitions(scope: Scope, program: Program, facts: Collection[Fact]) -> tuple[str, list[str]]:
    try:
        note, definitions = _by_column(scope, program, facts)
    except CannotExport:
        note, definitions = _by_row(scope, program, facts)
    return note.replace("null", "<NA>"), definitions


def _by_column(scope: Scope, program: Program, facts: Collection[Fact]) -> tuple[str, list[str]]:
    (value, note), name = pandas_series.source(program, facts), output_name(program)
    if pandas_series.reads_years(value):
        if _is_installed() and version("pandas").startswith("2."):
            raise CannotExport("its dates have too narrow a range")
        note += " Years before 1678 or after 2261 need pandas 3."
    steps = pandas_series.SeriesSteps([column.name for column in program.columns], value, scope)
    result = steps.result(value, name)
    function = frame_function(
        program, scope.function, "pd", [*steps.lines, *_with_column(name, result)]
    )
    return note, ["", *steps.constants, function]


def _by_row(scope: Scope, program: Program, facts: Collection[Fact]) -> tuple[str, list[str]]:
    (value, note), name = source_for(program, python.DIALECT, facts), output_name(program)
    # The frame need not have the columns that the program doesn't read.
    read = inputs_of(program.body) or [0]
    columns = tuple(program.columns[place] for place in read)
    program = replace(program, columns=columns, body=with_inputs(program.body, read))
    for_row = (
        Names(scope.taken).new(f"compute_{scope.column}") if scope.column else f"{FUNCTION}_row"
    )
    scope.taken.add(for_row)
    definitions = row_function(program, with_inputs(value, read), replace(scope, function=for_row))

    names = Names(["frame", for_row])
    cells = {names.new(variable_for(c.name)): pandas_series.cells(c.name) for c in columns}
    lines = [f"{own} = {code}" for own, code in cells.items()]
    if len(cells) == 1:
        outputs = f'{next(iter(cells))}.map({for_row}).astype("string")'
    else:  # It is several times as quick to loop over a list as over a column.
        lines = [f"{line}.tolist()" for line in lines]
        outputs = f'pd.array(list(map({for_row}, {", ".join(cells)})), dtype="string")'
    lines += [f"{(result := names.new(variable_for(name)))} = {outputs}"]
    lines += _with_column(name, Code(result))
    return note, [
        *definitions,
        frame_function(program, scope.function, "pd", lines, has_summary=False),
    ]


def _with_column(name: str, values: Code) -> list[str]:
    """The statements that return a copy of the frame with a new column."""
    is_plain = re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) and not keyword.iskeyword(name)
    if name == "self":  # That is the name of a parameter of `assign`.
        return ["frame = frame.copy()", f'frame["self"] = {values}', "return frame"]
    argument = f"{name}={values}" if is_plain else f"**{{{string(name)}: {values}}}"
    return [f"return frame.assign({argument})"]


def _run(job: Job) -> Outputs:
    import pandas as pd  # type: ignore[import-untyped]

    names = [column.name for column in job.program.columns]
    frame = python.loaded(job.code)(pd.DataFrame(list(job.rows), columns=names, dtype=object))
    outputs = frame[output_names(job.program)].to_numpy(object).ravel()
    return [None if text is pd.NA else text for text in outputs]


def _is_installed() -> bool:
    return find_spec("pandas") is not None


TARGET = Target(_write, _write_recipe, one_by_one(_run), _is_installed)
