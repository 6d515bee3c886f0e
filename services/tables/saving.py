"""Makes a program ready to meet other tables."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace

import pyarrow as pa
from msgspec import structs

from synthmill.domains.text.drift import observe
from synthmill.search.expression import inputs_of, with_inputs
from synthmill.search.program import Column, Origin, Program
from synthmill.search.task import Example

_MOST_EXAMPLES = 100


def used_columns(program: Program) -> tuple[Program, list[int]]:
    """The program over only the columns that it reads, or its first, and their former indexes."""
    used = inputs_of(program.body) or [0]
    columns = tuple(program.columns[index] for index in used)
    return replace(program, columns=columns, body=with_inputs(program.body, used)), used


def for_replay(
    program: Program, output: str | None, inputs: Sequence[pa.Array], examples: Mapping[int, str]
) -> Program:
    """`examples` are the given outputs, by their places in the columns."""
    shown = [
        Example(tuple(column[place].as_py() for column in inputs), examples[place])
        for place in sorted(examples)[:_MOST_EXAMPLES]
    ]
    return replace(
        program, origin=Origin(output=output, examples=shown, **observe(program, inputs))
    )


def renamed(program: Program, names: Sequence[str]) -> Program:
    """For a table in which its columns have other names."""
    pairs, origin = list(zip(program.columns, names, strict=True)), program.origin
    shapes, conventions = (
        {name: by_name[column.name] for column, name in pairs if column.name in by_name}
        for by_name in (origin.shapes, origin.conventions)
    )
    origin = structs.replace(origin, shapes=shapes, conventions=conventions)
    return replace(program, columns=tuple(Column(n, c.type) for c, n in pairs), origin=origin)


def as_file(program: Program) -> str:
    return json.dumps(program.to_json(), ensure_ascii=False, indent=1) + "\n"
