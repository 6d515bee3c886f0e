"""A recipe as one SELECT. Columns that later ones read are made in a WITH clause."""

from collections.abc import Iterator

from synthmill.domains.text.export.python.naming import Names, variable_for
from synthmill.domains.text.export.python.recipes import summary_of
from synthmill.domains.text.export.sql.printing import Printer, comment
from synthmill.domains.text.export.target import Job, write_step
from synthmill.domains.text.lowering.operations import NULL
from synthmill.domains.text.recipes import Recipe
from synthmill.search.program.program import Program

TABLE = "source"
_INDENT = "  "


def select(kind: type[Printer], recipe: Recipe) -> str:
    printer = kind(NULL, [*(column.name for column in recipe.columns), *recipe.programs])
    read = {column.name for step in recipe.steps for column in step.columns}
    *earlier, last = _stages(recipe)
    lines, table, names = list[str](), TABLE, Names([TABLE])
    others = printer.other_columns(list(recipe.programs)) if earlier else "*"
    for stage in earlier:
        needed = "_and_".join(variable_for(name) for name in stage if name in read)
        own = names.new(f"with_{needed}")
        lines += [
            f"{'), ' if lines else 'WITH '}{own} AS (",
            *_select(printer, stage, others, table, _INDENT),
        ]
        table, others = own, "*"
    lines += [*[")"] * bool(earlier), *_select(printer, last, others, table, "")]
    head = comment(f"{summary_of(recipe)} It reads the table or view `{TABLE}`.")
    return "\n".join([head, *lines]) + "\n"


def _stages(recipe: Recipe) -> list[dict[str, Program]]:
    """Runs of steps in which none reads another's column."""
    stages: list[dict[str, Program]] = [{}]
    for name, step in recipe.programs.items():
        if any(column.name in stages[-1] for column in step.columns):
            stages.append({})
        stages[-1][name] = step
    return stages


def _select(
    printer: Printer, stage: dict[str, Program], others: str, table: str, margin: str
) -> Iterator[str]:
    inner = margin + _INDENT
    items = [inner + others]
    for name, step in stage.items():
        note, code = write_step(printer.noted, step)
        lines = printer.sql(f"{code} AS {printer.column(name)}").lines(inner)
        items.append("\n".join([comment(note, inner), *lines]))
    yield from (f"{margin}SELECT", ",\n".join(items), f"{margin}FROM {table}")


def query(job: Job, table: str) -> str:
    """The statement that gives a job's outputs for the rows of a table."""
    if not isinstance(job.program, Recipe):
        return f"SELECT {job.code} FROM {table}"
    given = [f"c{number}" for number in range(len(job.program.columns))]
    new = [f"o{number}" for number in range(len(job.program.steps))]
    result = f"({job.code}) AS result({', '.join([*given, *new])})"
    return f"WITH {TABLE} AS (SELECT * FROM {table}) SELECT {', '.join(new)} FROM {result}"
