"""A finished pipeline, which runs on other tables."""

from collections.abc import Iterator, Mapping
from typing import Any, Self, TypeVar

from synthmill.domains.tables import data, given
from synthmill.domains.tables.checks import drift
from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.frame import TableError
from synthmill.domains.tables.saved import Layout, SavedPipeline, schema_of
from synthmill.search.core.task import Settings
from synthmill.search.program.errors import excerpt

T = TypeVar("T")


class TableProgram(SavedPipeline):
    @classmethod
    def recorded(
        cls, pipeline: s.Pipeline, tables: Mapping[str, data.Data], most_cells: float
    ) -> Self:
        schemas = {name: schema_of(data.as_frame(table)) for name, table in tables.items()}
        layouts = list(_layouts(pipeline, tables, most_cells))
        return cls(schemas, pipeline, layouts, drift.kinds_in(pipeline, tables))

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
        read = self.tables_read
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

    def typed(self, tables: Mapping[str, data.Data]) -> dict[str, data.Data]:
        """With the example's types. Raises TableError if the pipeline would misread a cell."""
        for name, table in tables.items():
            drift.check_marks(self.tables[name], table)
        own = {name: data.typed_like(table, self.tables[name]) for name, table in tables.items()}
        drift.check(self.kinds, own)
        return own

    def run(self, tables: Mapping[str, data.Data], most_cells: float) -> data.Data:
        return data.run(self.pipeline, self.typed(tables), most_cells)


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
