"""A finished pipeline: printable, storable as JSON, and ready to run on other tables."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import msgspec

from synthmill.domains.tables import data
from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.evaluate import Context
from synthmill.domains.tables.operators.frame import Frame
from synthmill.domains.tables.operators.printing import show
from synthmill.domains.tables.operators.reshaping import pivot_keys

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

    def __repr__(self) -> str:
        return show(self.pipeline)

    def to_json(self) -> dict[str, Any]:
        saved = _Saved(1, "tables", self.tables, self.pipeline, self.layouts)
        return msgspec.json.decode(msgspec.json.encode(saved), type=dict[str, Any])

    @classmethod
    def from_json(cls, given: Any) -> "TableProgram":
        """Raises ValueError if it is malformed."""
        try:
            saved = msgspec.convert(given, _Saved)
            msgspec.json.encode(saved)  # This refuses a lone surrogate, which is not text.
            if len(saved.layouts) != len(saved.pipeline.steps):
                raise ValueError("its layouts are not one for each step")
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
    # No table has this name, since a saved text can't hold a lone surrogate.
    own, table = "\ud800", tables[pipeline.table]
    for step in pipeline.steps:
        keys = pivot_keys(step, data.as_frame(table)) if isinstance(step, s.Pivot) else []
        table = data.run(s.Pipeline(own, (step,)), {**tables, own: table}, most_cells)
        yield Layout(schema_of(data.as_frame(table)), tuple(keys))
