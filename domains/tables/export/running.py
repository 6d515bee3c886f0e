"""Runs exports in their real targets."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from importlib.util import find_spec
from typing import Any, NamedTuple

from synthmill.domains.tables.operators.frame import Frame
from synthmill.domains.tables.saved import SavedPipeline
from synthmill.search.core.domain import CannotExport
from synthmill.search.export.python import FUNCTION

_PACKAGES = {"python": "pandas", "pandas": "pandas", "polars": "polars", "duckdb": "duckdb"}
# For each server: a table's rows from JSON, a cell of a row, and a query's result as JSON.
_IN_JSON = {
    "postgres": (
        r"json_array_elements(convert_from('\x{}', 'UTF8')::json) AS r",
        "r->>{}",
        "coalesce(json_agg(result.*), '[]')::text",
    ),
    "spark": (
        "(SELECT explode(from_json(CAST(X'{}' AS STRING), 'array<array<string>>')) AS r)",
        "r[{}]",
        "to_json(collect_list(struct(*)), map('ignoreNullFields', 'false'))",
    ),
}


class Job(NamedTuple):
    program: SavedPipeline
    code: str
    tables: Mapping[str, Frame]

    @property
    def inputs(self) -> dict[str, Frame]:
        return {name: self.tables[name] for name in self.program.tables_read}


def is_installed(to: str) -> bool:
    if to in _PACKAGES:
        return find_spec(_PACKAGES[to]) is not None
    from synthmill.domains.text.export.exporting import target

    return to in _IN_JSON and target(to).is_installed()


def run_export(program: SavedPipeline, to: str, code: str, tables: Mapping[str, Frame]) -> Frame:
    """Raises CannotExport if the target fails. A column's type is that of the cells that it has."""
    (result,) = run_exports([Job(program, code, tables)], to)
    if isinstance(result, str):
        raise CannotExport(f"running the export failed: {result}")
    return result


def run_exports(jobs: Sequence[Job], to: str) -> list[Frame | str]:
    """Each job's result or its error. It takes many at once because a server is slow to start."""
    if to in _IN_JSON:
        return _on_server(jobs, to)
    run = {"polars": _on_polars, "duckdb": _on_duckdb}.get(to, _on_pandas)
    return [_attempt(run, job) for job in jobs]


def _attempt(run: Callable[[Job], Frame], job: Job) -> Frame | str:
    try:
        return run(job)
    except Exception as error:
        return f"{type(error).__name__}: {error}"


def _frame(names: Iterable[str], rows: Iterable[Iterable[Any]]) -> Frame:
    cells = [[float(cell) if isinstance(cell, Decimal) else cell for cell in row] for row in rows]
    return Frame.of(list(names), cells)


def _transformed(code: str, frames: Iterable[Any]) -> Any:
    names: dict[str, Any] = {}
    exec(code, names)
    return names[FUNCTION](*frames)


def _on_polars(job: Job) -> Frame:
    from synthmill.domains.tables.vectorised import to_polars

    result = _transformed(job.code, map(to_polars, job.inputs.values()))
    return _frame(result.columns, result.rows())


def _on_pandas(job: Job) -> Frame:
    """The frames have the types that `read_csv` would give, unless that would lose digits."""
    import pandas as pd  # type: ignore[import-untyped]

    def given(table: Frame) -> Any:
        columns = {}
        for name, each in table.columns.items():
            is_wide = each.type == "integer" and any(abs(n or 0) > 2**53 for n in each.values)
            dtype = "string" if each.type == "text" else "Int64" if is_wide else "float64"
            columns[name] = pd.Series(each.values, dtype=dtype)
        return pd.DataFrame(columns)

    result = _transformed(job.code, map(given, job.inputs.values()))
    columns = [[None if pd.isna(c) else c for c in own.tolist()] for _, own in result.items()]
    return _frame(result.columns, zip(*columns, strict=True))


def _on_duckdb(job: Job) -> Frame:
    import duckdb

    from synthmill.domains.tables.vectorised import to_polars

    offline = {"autoinstall_known_extensions": False, "enable_external_access": False}
    with duckdb.connect(config={**offline, "temp_directory": ""}) as connection:
        for name, table in job.inputs.items():
            connection.register(name, to_polars(table).to_arrow())
        result = connection.execute(job.code)
        return _frame([name for name, *_ in result.description], result.fetchall())


def _on_server(jobs: Sequence[Job], to: str) -> list[Frame | str]:
    """The text exports' runners evaluate an expression, so each job becomes a scalar subquery."""
    from synthmill.domains.text import TEXT
    from synthmill.domains.text.export import exporting, target
    from synthmill.search.program.expression import Const
    from synthmill.search.program.program import Program

    def result(job: Job, outputs: Sequence[str | None] | str) -> Frame | str:
        if isinstance(outputs, str):
            return outputs
        rows, layouts = json.loads(outputs[0] or "[]"), job.program.layouts
        usual = layouts[-1].columns if layouts else job.program.tables[job.program.pipeline.table]
        return _frame(rows[0] if rows else usual, (row.values() for row in rows))

    nothing = Program(TEXT, (), Const(""))
    subqueries = [target.Job(nothing, _subquery(job, to), [()]) for job in jobs]
    return list(map(result, jobs, exporting.target(to).run(subqueries)))


def _subquery(job: Job, to: str) -> str:
    from synthmill.domains.tables.export.sql.dialects import DIALECTS

    dialect, (source, cell, as_json), tables = DIALECTS[to], _IN_JSON[to], []
    for name, table in job.inputs.items():
        texts = [[None if each is None else str(each) for each in row] for row in table.rows()]
        columns = ", ".join(
            f"CAST({cell.format(n)} AS {dialect.types[each.type]}) AS {dialect.identifier(own)}"
            for n, (own, each) in enumerate(table.columns.items())
        )
        rows = source.format(json.dumps(texts).encode().hex())
        tables.append(f"{dialect.identifier(name)} AS (SELECT {columns} FROM {rows})")
    return f"(WITH {', '.join(tables)} SELECT {as_json} FROM ({job.code}) AS result)"
