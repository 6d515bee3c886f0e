"""A pipeline with what it saw of its example, which is what is saved and exported."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Self

import msgspec

from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.frame import Frame
from synthmill.domains.tables.operators.printing import show

ColumnType = Literal["integer", "number", "text"]
Schema = dict[str, ColumnType]
# `point` and `comma` are amounts in texts, by their decimal mark. A `key` had no value twice.
Kind = Literal["number", "date", "point", "comma", "key"]
Kinds = dict[str, dict[str, Kind]]  # By table and by column.


class Layout(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    """What a step gave on the example, which an export needs if its columns come from the data."""

    columns: Schema
    keys: tuple[s.Cell, ...] = ()  # Of a pivot, in the order of its new columns.


class _Form(msgspec.Struct, forbid_unknown_fields=True):
    version: Literal[1]
    domain: Literal["tables"]
    tables: dict[str, Schema]
    pipeline: s.Pipeline
    layouts: list[Layout]
    kinds: Kinds


@dataclass(frozen=True, repr=False)
class SavedPipeline:
    domain: ClassVar = "tables"

    tables: dict[str, Schema]  # The inputs, in their order, as the example had them.
    pipeline: s.Pipeline
    layouts: list[Layout]  # One for each step.
    kinds: Kinds = field(default_factory=dict)  # What the columns of a later table must hold.

    @property
    def tables_read(self) -> list[str]:
        read = set(s.tables_in(self.pipeline))
        return [name for name in self.tables if name in read]

    @property
    def values_from_data(self) -> list[s.Cell]:
        """The constants and the names that may have come from cells."""
        keys = (key for layout in self.layouts for key in layout.keys)
        cells = dict.fromkeys([*s.constants_in(self.pipeline), *keys])
        return [
            cell
            for cell in cells
            if isinstance(cell, str) and "%" not in cell and any(map(str.isalnum, cell))
        ]

    def __repr__(self) -> str:
        return show(self.pipeline)

    def to_json(self) -> dict[str, Any]:
        saved = _Form(1, "tables", self.tables, self.pipeline, self.layouts, self.kinds)
        return msgspec.json.decode(msgspec.json.encode(saved), type=dict[str, Any])

    @classmethod
    def from_json(cls, form: Any) -> Self:
        """Raises ValueError if it is malformed."""
        try:
            saved = msgspec.convert(form, _Form)
            msgspec.json.encode(saved)  # This refuses a lone surrogate, which is not text.
            if len(saved.layouts) != len(saved.pipeline.steps):
                raise ValueError("its layouts are not one for each step")
            if not saved.tables.keys() >= set(s.tables_in(saved.pipeline)):
                raise ValueError("it reads a table that it doesn't list")
            program = cls(saved.tables, saved.pipeline, saved.layouts, saved.kinds)
            repr(program)  # This reads each text program in it.
        except (ValueError, TypeError, msgspec.ValidationError, RecursionError) as error:
            raise ValueError(f"not a program that this version can read: {error}") from None
        return program


def schema_of(frame: Frame) -> Schema:
    return {name: column.type for name, column in frame.columns.items()}  # type: ignore[misc]


def may_not_fit(pipeline: s.Pipeline) -> Iterator[str]:
    """The columns of text programs and lookups, which give null for a new kind of row."""
    for step in pipeline.steps:
        match step:
            case s.Compute(name, s.Formula() | s.Op("lookup")):
                yield name
