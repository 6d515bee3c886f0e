"""Finds a pipeline for whole tables, which may be far larger than a task's line could hold."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec import structs

from synthmill.search.core.task import Task
from synthmill.search.program.errors import InvalidTask
from synthmill.search.program.language import Example
from synthmill.services.python.library import NoProgram, load, prepare_task, result_of

if TYPE_CHECKING:
    from synthmill.domains.tables.program import TableProgram

TIMEOUT, MEMORY = 10.0, 4096  # A whole table takes more of both than a task does.


class Reshaped(NamedTuple):
    table: Any  # The program's result on the whole data, of the kind that the first input is.
    program: "TableProgram"
    is_exact: bool  # False if the result has other rows beside the wanted ones.
    confidence: float | None  # That the result is the intended one. None with `exact`.
    doubts: list[dict[str, Any]]  # As in a result's `doubtful`.


def reshape(
    tables: Any,
    like: Any,
    *,
    constants: Sequence[int | float | str] = (),
    exact: bool = False,
    ordered: bool = False,
    accept: bool = False,
    timeout: float = TIMEOUT,
    memory: int = MEMORY,
) -> Reshaped:
    """Find the pipeline that turns some tables into one `like` this, and run it.

    >>> sales = [{"shop": "A", "sold": 3}, {"shop": "B", "sold": 5}, {"shop": "A", "sold": 4}]
    >>> reshape(sales, like=[{"shop": "A", "total": 7}, {"shop": "B", "total": 5}]).program
    from table
    group by shop: total = sum(sold)

    `tables` is one table, or a dict of them by name. A table is a pandas or Polars frame, or a list
    of dicts. `like` may show only some rows of the result, unless `exact` is true.

    Raises InvalidTask for bad input, and NoProgram if there is no convincing answer.
    """
    from synthmill.domains.tables import data, given
    from synthmill.domains.tables.operators.frame import TableError

    is_several = isinstance(tables, Mapping) and not isinstance(tables.get("rows"), list | tuple)
    try:
        own = {
            name: given.read(each)
            for name, each in (tables if is_several else {"table": tables}).items()
        }
        wanted = given.read(like)
    except TableError as error:
        raise InvalidTask(str(error)) from None
    inputs = {name: each.table for name, each in own.items()}
    fields = {"constants": list(constants), "partial": not exact, "ordered": ordered}
    result = find_pipeline(inputs, wanted.table, memory, accept=accept, timeout=timeout, **fields)
    if result["status"] == "invalid":
        raise InvalidTask(result["message"])
    if result["status"] != "solved":
        raise NoProgram(result)
    program: Any = load(result["programs"][0]["program"])
    output = program.run(inputs, data.most_cells(inputs, memory))
    table, is_exact = (
        given.like(output, [*own.values(), wanted]),
        output.height == wanted.table.height,
    )
    return Reshaped(table, program, is_exact, result["confidence"], result["doubtful"] or [])


def find_pipeline(
    tables: Mapping[str, Any], wanted: Any, memory: int = MEMORY, **fields: Any
) -> dict[str, Any]:
    """Like `solve_task`, for tables that have been read already."""
    from synthmill.domains.tables import data

    if not tables:
        raise InvalidTask("there must be a table to reshape")
    prepared = prepare_task({"domain": "tables", "columns": list(tables), **fields}, memory)
    if isinstance(prepared.task, Task):
        # One row more than an output may have is enough for the task to be refused.
        shown = wanted.head(data.MOST_WANTED_ROWS + 1) if hasattr(wanted, "head") else wanted
        example = Example(tuple(tables.values()), data.as_json(shown))
        task = structs.replace(prepared.task, examples=[example])
        prepared = replace(prepared, task=task, characters=data.cells_in(tables))
    return result_of(prepared)
