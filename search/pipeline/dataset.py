"""A task's rows, checked and turned into a language's values."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from synthmill.search.core.task import Task
from synthmill.search.diagnostics.rows import Inputs
from synthmill.search.program.errors import InvalidTask, excerpt
from synthmill.search.program.language import Example, Language
from synthmill.search.program.program import Column


@dataclass(frozen=True)
class Dataset:
    columns: tuple[Column, ...]
    examples: list[Example]
    inputs: Inputs
    tests: list[Example]


def read_dataset(task: Task, language: Language) -> Dataset:
    """Raises InvalidTask unless every row is like the first example."""
    width = len(task.examples[0].inputs if task.examples else task.columns or ())
    if width > language.max_inputs:
        raise InvalidTask(f"{language.name} takes at most {language.max_inputs:,} inputs a row")
    types = language.signature(task.examples)
    has_type, read = language.has_type, language.read

    def cell(value: Any, column: int) -> Any:
        if (type := types[column]) and has_type(value, type):
            return read(value, type)
        if (found := language.type_name(value)) is None:
            allowed = " or ".join(language.types)
            raise ValueError(
                f"{language.name} takes values of type {allowed}, not {excerpt(value)}"
            )
        raise ValueError(f"{excerpt(value)} has type {found}, but examples[0] has {type} there")

    def rows(field: str, given: Sequence[Any]) -> list[Any]:
        checked: list[Any] = []
        try:
            for row in given:
                cells = row.inputs if isinstance(row, Example) else row
                if len(cells) != width:
                    raise ValueError(f"{len(cells)} inputs, but examples[0] has {width}")
                cells = tuple(map(cell, cells, range(width)))
                is_example = isinstance(row, Example)
                checked.append(Example(cells, cell(row.output, width)) if is_example else cells)
        except ValueError as error:
            raise InvalidTask(f"{field}[{len(checked)}]: {error}") from None
        return checked

    examples = rows("examples", task.examples)
    names = _column_names(task, width)
    columns = tuple(Column(name, str(kind)) for name, kind in zip(names, types, strict=False))
    inputs: Any = task.inputs
    if not isinstance(inputs, Inputs):  # Those come from a caller that has checked them.
        inputs = Inputs(rows("inputs", inputs or ()))
    return Dataset(columns, examples, inputs, rows("tests", task.tests or ()))


def _column_names(task: Task, width: int) -> list[str]:
    if task.columns is None:
        return ["x"] if width == 1 else [f"x{number}" for number in range(1, width + 1)]
    if len(task.columns) != width:
        raise InvalidTask(f"columns has {len(task.columns)} names, but rows have {width} inputs")
    if len(set(task.columns)) != width:
        raise InvalidTask("columns has a name twice: give each input its own")
    return task.columns
