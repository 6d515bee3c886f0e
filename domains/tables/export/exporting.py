"""Exports a table program."""

from collections import Counter
from textwrap import indent

from synthmill.domains.tables.export.pandas.steps import PandasSteps
from synthmill.domains.tables.export.plan import Plan, Stage, planned, runs_of
from synthmill.domains.tables.export.polars.steps import PolarsSteps
from synthmill.domains.tables.export.scripts import RESERVED, Script
from synthmill.domains.tables.export.terms import typed
from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.saved import SavedPipeline
from synthmill.search.core.domain import CannotExport
from synthmill.search.export.python import FUNCTION, formatted, identifier

PYTHON_TARGETS = "python", "pandas", "polars"
TARGETS = *PYTHON_TARGETS, "duckdb", "postgres", "spark"
_LIBRARIES = {
    "polars": (PolarsSteps, "pl", "Reshapes tables in which an empty cell is null."),
    "pandas": (
        PandasSteps,
        "pd",
        "Reshapes tables. `convert_dtypes` makes an empty cell <NA>, whatever its type.",
    ),
}


def export(program: SavedPipeline, to: str) -> str:
    """The program as code. Raises CannotExport if it is malformed, or the target lacks a part."""
    if to not in TARGETS:
        raise CannotExport(f"a table program can be exported only to {', '.join(TARGETS)}")
    try:
        plan = planned(program.pipeline, program.tables, program.layouts)
        if not all(stage.after for own in plan.walk() for stage in own.stages):
            raise CannotExport("a step leaves no column")
        if to in PYTHON_TARGETS:
            return _module(program, plan, to)
        from synthmill.domains.tables.export.sql.steps import select  # sqlglot is slow to import.

        return select(plan, to)
    except (CannotExport, ValueError, ArithmeticError, RecursionError) as error:
        raise CannotExport(f"the program can't be exported to {to}: {error}") from None


def _module(program: SavedPipeline, plan: Plan, to: str) -> str:
    parameters: dict[str, str] = {}
    for name in program.tables_read:
        parameters[name] = identifier(name, {*RESERVED, *parameters.values()})
    shared = [name for name, count in Counter(s.tables_in(program.pipeline)).items() if count > 1]
    stages = (stage for own in plan.walk() for stage in own.stages)
    script = Script(parameters, shared, widens=any(map(_needs_wide_integers, stages)))
    printer, short, note = _LIBRARIES[library := "pandas" if to == "python" else to]
    result = printer(script, plan.table).run(plan).result()
    frames = ", ".join(f"{name}: {short}.DataFrame" for name in parameters.values())
    body = indent("\n".join([*script.lines, f"return {result}"]), "    ")
    function = f"def {FUNCTION}({frames}) -> {short}.DataFrame:\n{body}"
    definitions = sorted(script.definitions, key=lambda code: "def " in code)
    parts = [f"import {library} as {short}", "", *definitions, function]
    return formatted(script.write_module(note, parts))


def _needs_wide_integers(stage: Stage) -> bool:
    """Whether Polars' small integers could wrap around in this step, or clash with others."""
    match stage.step:
        case s.Compute(_, expr) | s.Filter(expr) | s.Fold(_, expr) if expr:
            terms = typed(expr, stage.before).walk()
            return any(term.function in ("+", "-", "*", "sum_of") for term in terms)
        case s.Unpivot() as unpivot:
            return not runs_of(unpivot, stage).is_plain
    return False
