"""A finished pipeline: printable, storable as JSON, and ready to run on other tables."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, TypeVar

import msgspec

from synthmill.domains.tables import data, given
from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.evaluate import Context
from synthmill.domains.tables.operators.frame import Frame, TableError
from synthmill.domains.tables.operators.printing import show
from synthmill.domains.tables.operators.steps import constants_in, tables_in
from synthmill.search.core.task import Settings
from synthmill.search.program.errors import excerpt

T = TypeVar("T")
ColumnType = Literal["integer", "number", "text"]
Schema = dict[str, ColumnType]


class Layout(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    """What a step gave on the example, which an export needs if its columns come from the data."""

    columns: Schema
    keys: tuple[s.Cell, ...] = ()  # Of a pivot, in the order of its new columns.


class _Saved(msgspec.Struct, forbid_unknown_fields=True):
    version: Literal[1]
    domain: Literal["tables"]
    tables: dict[str, Schema]
    pipeline: s.Pipeline
    layouts: list[Layout]


@dataclass(frozen=True, repr=False)
class TableProgram:
    domain: ClassVar = "tables"

    tables: dict[str, Schema]  # The inputs, in their order, as the example had them.
    pipeline: s.Pipeline
    layouts: list[Layout]  # One for each step.

    @classmethod
    def seen_on(cls, pipeline: s.Pipeline, context: Context) -> "TableProgram":
        return cls.recorded(pipeline, context.tables, context.most_cells)

    @classmethod
    def recorded(
        cls, pipeline: s.Pipeline, tables: Mapping[str, data.Data], most_cells: float
    ) -> "TableProgram":
        schemas = {name: schema_of(data.as_frame(table)) for name, table in tables.items()}
        return cls(schemas, pipeline, list(_layouts(pipeline, tables, most_cells)))

    def __call__(self, *tables: Any, **named: Any) -> Any:
        """Runs it on pandas or Polars frames or lists of dicts, and gives one of the first's kind.

        They go by name, or in the order of `tables`. Raises ValueError if it can't run on them.
        """
        if tables and named:
            raise TypeError("give all the tables by position, or all by name")
        own = named or {f"\0{place}": table for place, table in enumerate(tables)}
        if unknown := named.keys() - self.tables.keys():
            raise TableError(f"the program has no table {excerpt(min(unknown))}")
        read = {name: given.read(table) for name, table in self.matched(own).items()}
        inputs = {name: each.table for name, each in read.items()}
        result = self.run(inputs, data.most_cells(inputs, Settings().memory))
        return given.like(result, list(read.values()))

    apply = __call__

    def matched(self, tables: Mapping[str, T]) -> dict[str, T]:
        """These by the program's names for them. Those that it doesn't read may be left out."""
        read = [name for name in self.tables if name in tables_in(self.pipeline)]
        if set(read) <= tables.keys() <= self.tables.keys():
            return {name: tables[name] for name in read}
        for names in read, list(self.tables):
            # Those that have no name of the program's take the names that are left, in order.
            others = [table for name, table in tables.items() if name not in names]
            left = [name for name in names if name not in tables]
            if len(others) == len(left):
                found = {**tables, **dict(zip(left, others, strict=True))}
                return {name: found[name] for name in read}
        listed = ", ".join(map(excerpt, read))
        raise TableError(f"the program reads the tables {listed}, but is given {len(tables)}")

    def run(self, tables: Mapping[str, data.Data], most_cells: float) -> data.Data:
        typed = {name: data.typed_like(table, self.tables[name]) for name, table in tables.items()}
        return data.run(self.pipeline, typed, most_cells)

    @property
    def values_from_data(self) -> list[s.Cell]:
        """The constants and the names that may have come from cells."""
        keys = (key for layout in self.layouts for key in layout.keys)
        cells = dict.fromkeys([*constants_in(self.pipeline), *keys])
        return [
            cell
            for cell in cells
            if isinstance(cell, str) and "%" not in cell and any(map(str.isalnum, cell))
        ]

    def __repr__(self) -> str:
        return show(self.pipeline)

    def to_json(self) -> dict[str, Any]:
        saved = _Saved(1, "tables", self.tables, self.pipeline, self.layouts)
        return msgspec.json.decode(msgspec.json.encode(saved), type=dict[str, Any])

    @classmethod
    def from_json(cls, form: Any) -> "TableProgram":
        """Raises ValueError if it is malformed."""
        try:
            saved = msgspec.convert(form, _Saved)
            msgspec.json.encode(saved)  # This refuses a lone surrogate, which is not text.
            if len(saved.layouts) != len(saved.pipeline.steps):
                raise ValueError("its layouts are not one for each step")
            if not saved.tables.keys() >= set(tables_in(saved.pipeline)):
                raise ValueError("it reads a table that it doesn't list")
            program = cls(saved.tables, saved.pipeline, saved.layouts)
            repr(program)  # This reads each text program in it.
        except (ValueError, TypeError, msgspec.ValidationError, RecursionError) as error:
            raise ValueError(f"not a program that this version can read: {error}") from None
        return program


def schema_of(frame: Frame) -> Schema:
    return {name: column.type for name, column in frame.columns.items()}  # type: ignore[misc]


def _layouts(
    pipeline: s.Pipeline, tables: Mapping[str, data.Data], most_cells: float
) -> Iterator[Layout]:
    """Only the steps up to the last whose columns come from the data need any rows."""
    own, table = "\ud800", tables[pipeline.table]  # No table has this name, which is no text.
    for place, step in enumerate(pipeline.steps):
        if not any(isinstance(later, s.COLUMNS_FROM_DATA) for later in pipeline.steps[place:]):
            table = data.without_rows(table)
            tables = {name: data.without_rows(each) for name, each in tables.items()}
        keys = data.pivot_keys(step, table) if isinstance(step, s.Pivot) else []
        table = data.run(s.Pipeline(own, (step,)), {**tables, own: table}, most_cells)
        yield Layout(schema_of(data.as_frame(table)), tuple(keys))
