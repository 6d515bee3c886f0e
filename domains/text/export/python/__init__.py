"""A lowered program as a Python function for one row, which needs only the standard library."""

from collections.abc import Collection
from itertools import starmap
from typing import Any

from synthmill.domains.text.export.python.functions import row_function
from synthmill.domains.text.export.python.naming import Names, Scope, variable_for
from synthmill.domains.text.export.python.recipes import recipe_module, step_functions
from synthmill.domains.text.export.python.syntax import module
from synthmill.domains.text.export.target import Job, Outputs, Target, one_by_one, source_for
from synthmill.domains.text.lowering.facts import Fact
from synthmill.domains.text.lowering.state import Dialect, Feature
from synthmill.domains.text.recipes import Recipe
from synthmill.search.export.python import FUNCTION, formatted, string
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


def _definitions(scope: Scope, program: Program, facts: Collection[Fact]) -> tuple[str, list[str]]:
    value, note = source_for(program, DIALECT, facts)
    return note.replace("null", "None"), row_function(program, value, scope)


def _write(program: Program, facts: Collection[Fact]) -> str:
    return formatted(module(*_definitions(Scope(), program, facts)))


def _write_recipe(recipe: Recipe) -> str:
    functions, definitions = step_functions(recipe, "compute", _definitions)
    names = Names(functions)
    own = {column.name: names.new(variable_for(column.name)) for column in recipe.columns}
    parameters = ", ".join(f"{name}: str | None" for name in own.values())
    lines, items = [f"def {FUNCTION}({parameters}) -> dict[str, str | None]:"], []
    lines.append('    """Returns the new cells of one row, by their columns."""')
    read = {column.name for step in recipe.steps for column in step.columns}
    for function, (name, step) in zip(functions, recipe.programs.items(), strict=True):
        value = f"{function}({', '.join(own[column.name] for column in step.columns)})"
        if name in read:
            own[name] = names.new(variable_for(name))
            lines.append(f"    {own[name]} = {value}")
        items.append(f"{string(name)}: {own.get(name, value)}")
    lines.append(f"    return {{{', '.join(items)}}}")
    return recipe_module(recipe, definitions, lines)


def loaded(code: str) -> Any:
    """The function that an exported module defines."""
    names: dict[str, Any] = {}
    exec(code, names)
    return names[FUNCTION]


def _run(job: Job) -> Outputs:
    outputs = list(starmap(loaded(job.code), job.rows))
    if isinstance(job.program, Recipe):
        return [row[name] for row in outputs for name in job.program.programs]
    return outputs


TARGET = Target(_write, _write_recipe, one_by_one(_run), lambda: True)
