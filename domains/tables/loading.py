"""Checks a task on tables, and reads them."""

from collections.abc import Sequence
from typing import Any

from synthmill.domains.tables import data
from synthmill.domains.tables.instance import Example, TableInstance, Tables
from synthmill.domains.tables.operators.frame import TableError
from synthmill.domains.tables.wanted import Wanted
from synthmill.search.core.task import Task
from synthmill.search.program.errors import InvalidTask

MOST_TABLES = 20


def load(task: Task) -> TableInstance:
    if not task.examples or task.source or task.sketch or task.references:
        raise InvalidTask("a tables task must have examples, and no source, sketch or references")
    count = len(task.examples[0].inputs)
    names = task.columns or (["table"] if count == 1 else [f"table{n + 1}" for n in range(count)])
    if len(set(names)) != len(names) or len(names) != count or count > MOST_TABLES:
        raise InvalidTask(
            f"columns must have a name of its own for each table, of up to {MOST_TABLES}"
        )

    def tables(given: Sequence[Any], where: str) -> Tables:
        if len(given) != count:
            raise InvalidTask(f"{where}: {len(given)} tables, but examples[0] has {count}")
        found = {}
        for name, table in zip(names, given, strict=True):
            try:
                found[name] = data.read(table)
            except TableError as error:
                raise InvalidTask(f"{where}, table {name!r:.40}: {error}") from None
        return {n: data.as_polars(t) for n, t in found.items()} if data.is_large(found) else found

    def example(given: Any, where: str) -> Example:
        try:
            output = data.checked(given.output)
        except TableError as error:
            raise InvalidTask(f"{where}, output: {error}") from None
        if len(output.rows) > data.MOST_WANTED_ROWS:
            limit = f"may have {data.MOST_WANTED_ROWS:,} rows: show some of them, and set `partial`"
            raise InvalidTask(f"{where}: an output {limit}")
        wanted = Wanted(output.columns, output.rows, bool(task.ordered), bool(task.partial))
        return Example(tables(given.inputs, where), wanted)

    examples = [example(each, f"examples[{n}]") for n, each in enumerate(task.examples)]
    if not any(each.wanted.height for each in examples):
        raise InvalidTask("no output has a row, so nothing shows what is wanted")
    inputs = [tables(each, f"inputs[{n}]") for n, each in enumerate(task.inputs or ())]
    tests = [example(each, f"tests[{n}]") for n, each in enumerate(task.tests or ())]
    known = [each.inputs for each in task.examples]
    is_new = not task.inputs or any(each not in known for each in task.inputs)
    return TableInstance(examples, inputs, tests, task.constants or [], is_new)
