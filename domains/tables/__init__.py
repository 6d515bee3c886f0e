"""Tables: pipelines that turn some tables into another, as in Morpheus (Feng et al. 2017)."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from synthmill.search.core.domain import Domain
from synthmill.search.core.instance import Instance
from synthmill.search.core.task import Task

TARGETS = "python", "pandas", "polars", "duckdb", "postgres", "spark"


# Every task that names no domain is offered to this one, so its parts are imported on first use.
def _load(task: Task) -> Instance:
    from synthmill.domains.tables.loading import load

    return load(task)


def _restore(saved: Mapping[str, Any]) -> Any:
    from synthmill.domains.tables.program import TableProgram

    return TableProgram.from_json(saved)


def _export(program: Any, to: str) -> str:
    from synthmill.domains.tables.export.exporting import export

    return export(program, to)


def _warm_up(_: object) -> None:
    import synthmill.domains.tables.loading  # noqa: F401


def _detect(task: Task) -> bool:
    cells = task.examples[0].inputs if task.examples else ()
    return any(isinstance(cell, dict) and {"columns", "rows"} & cell.keys() for cell in cells)


DOMAIN = Domain(
    "tables",
    _load,
    solvers={"skeletons": lambda instance, run: instance.search(run)},
    stops=("improve", "first"),
    exporters={to: partial(_export, to=to) for to in TARGETS},
    restore=_restore,
    detect=_detect,
    warm_up=_warm_up,
    rules=["deduction"],
)
