"""A recipe fills several columns of a table, with one text program for each."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, cast

import msgspec

from synthmill.search.program.errors import excerpt
from synthmill.search.program.expression import inputs_of
from synthmill.search.program.printing import visible
from synthmill.search.program.program import Column, Program


class _Saved(msgspec.Struct, forbid_unknown_fields=True):
    version: Literal[1]
    domain: str
    steps: list[dict[str, Any]]


@dataclass(frozen=True, repr=False)
class Recipe:
    """Each step fills the column `origin.output`, and may read those of the steps before it."""

    steps: tuple[Program, ...]

    def __post_init__(self) -> None:
        if not self.steps or not all(step.origin.output for step in self.steps):
            raise ValueError("a recipe needs one or more steps, each with the column that it fills")
        taken: set[str | None] = set()
        for step in self.steps:
            taken.update(step.columns[index].name for index in inputs_of(step.body))
            if step.origin.output in taken:
                name = excerpt(step.origin.output)
                raise ValueError(f"a recipe fills {name} twice, or after a step has read it")
            taken.add(step.origin.output)

    @property
    def domain(self) -> str:
        return self.steps[0].domain

    @property
    def programs(self) -> dict[str, Program]:
        """The steps, by the columns that they fill."""
        return {str(step.origin.output): step for step in self.steps}

    @property
    def columns(self) -> tuple[Column, ...]:
        """The columns that it reads and doesn't fill itself, in the order of their first use."""
        read, filled = dict[str, Column](), set[str]()
        for name, step in self.programs.items():
            read |= {column.name: column for column in step.columns if column.name not in filled}
            filled.add(name)
        return tuple(read.values())

    def in_words(self) -> str:
        """One line for each column."""
        return "\n".join(
            f"{visible(name)}: {step.language.in_words(step.body, [c.name for c in step.columns])}"
            for name, step in self.programs.items()
        )

    def __repr__(self) -> str:
        return "\n".join(f"{name} = {program!r}" for name, program in self.programs.items())

    def to_json(self) -> dict[str, Any]:
        steps = [step.to_json() for step in self.steps]
        return msgspec.structs.asdict(_Saved(1, self.domain, steps))

    @classmethod
    def from_json(cls, restore: Callable[[Mapping[str, Any]], Program], data: Any) -> "Recipe":
        """Raises ValueError unless `restore` reads each step."""
        try:
            saved = msgspec.convert(data, _Saved)
        except msgspec.ValidationError as error:
            raise ValueError(f"not a recipe that this version can read: {error}") from None
        if any(step.get("domain") != saved.domain for step in saved.steps):
            raise ValueError(f"every step of this recipe must be a {saved.domain} program")
        return cls(tuple(map(restore, saved.steps)))


_Either = TypeVar("_Either", bound=Program | Recipe)


def steps_of(saved: Program | Recipe) -> tuple[Program, ...]:
    return saved.steps if isinstance(saved, Recipe) else (saved,)


def with_steps(saved: _Either, change: Callable[[Program], Program]) -> _Either:
    """Changes a program, or each step of a recipe."""
    steps = tuple(map(change, steps_of(saved)))
    return cast(_Either, Recipe(steps) if isinstance(saved, Recipe) else steps[0])
