"""Prepares a program to be saved, and to run on other tables."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal, get_origin

import pyarrow as pa
from msgspec import structs

from synthmill.domains.text.checks.drift import observe
from synthmill.domains.text.computed.library import FUNCTIONS
from synthmill.domains.text.language import Text
from synthmill.domains.text.operators.choices.blanks import guard_blanks
from synthmill.domains.text.operators.choices.predicates import below
from synthmill.domains.text.operators.dates import rules as dates
from synthmill.domains.text.operators.numbers import rules as numbers
from synthmill.domains.text.operators.patterns import like
from synthmill.domains.text.recipes import Recipe, steps_of
from synthmill.domains.text.references.inlining import for_masking
from synthmill.domains.text.references.tables import PHRASES as LOOKUPS
from synthmill.domains.text.sampling import kinds_in
from synthmill.search.program.errors import excerpt
from synthmill.search.program.expression import Call, Const, Row, inputs_of, walk, with_inputs
from synthmill.search.program.language import Example, Language
from synthmill.search.program.program import Column, Origin, Program

_MAX_EXAMPLES = 100
# The texts that these operators take are format codes or names, and not values from a table.
_TAKE_FORMATS = {operator.name for operator in (*dates.OPERATORS, *numbers.OPERATORS, like)}
_TAKE_FORMATS.update(LOOKUPS, ["normalize"])
_READ_TEXTS = "read_date", "read_number"  # Their first argument is a value all the same.
# These parameters of the built-in conversions take a word of the language, or a format code.
_OPTIONS = "country", "exponent", "pattern", "side", "unit", "wanted", "which", "zeros"


def used_columns(program: Program) -> tuple[Program, list[int]]:
    """Drops the columns that the program doesn't read, but keeps at least one.

    Also returns the former indexes of the columns that are left.
    """
    used = inputs_of(program.body) or [0]
    columns = tuple(program.columns[index] for index in used)
    body, origin = with_inputs(program.body, used), program.origin
    if len(used) < len(program.columns):
        kinds = [[row[index] for index in used] for row in origin.kinds]
        places = [origin.places[index] for index in used] if origin.places else []
        origin = structs.replace(origin, kinds=kinds, places=places)
    return Program(program.language, columns, body, origin), used


def leaving_blanks_empty(program: Program, examples: Sequence[Row]) -> Program:
    """The program as a later table needs it, which may have blank rows where this one has none."""
    blank = ("",) * len(program.columns)
    return replace(program, body=guard_blanks(program.language, program.body, examples, [blank]))


def for_replay(
    program: Program,
    output: str | None,
    inputs: Sequence[pa.Array],
    examples: Mapping[int, str],
    places: Sequence[int] = (),
) -> Program:
    """Records with the program what its inputs are like, for drift checks and for exports.

    `examples` are the outputs to keep with the program, by row index. `places` are the inputs'
    indexes among the table's columns.
    """
    shown = [
        Example(tuple(column[place].as_py() for column in inputs), examples[place])
        for place in sorted(examples)[:_MAX_EXAMPLES]
    ]
    kinds = kinds_in(for_masking(program), inputs) if program.language.cells_are_text else []
    origin = Origin(
        output=output, examples=shown, kinds=kinds, places=[*places], **observe(program, inputs)
    )
    return replace(program, origin=structs.replace(origin, readings=program.origin.readings))


def values_note(program: Program | Recipe) -> str | None:
    """Returns a warning if the program's constants hold words or numbers from the table."""
    parts = ((part, step.language) for step in steps_of(program) for part in walk(step.body))
    values = (v for part, own in parts if isinstance(part, Call) for v in _values_in(part, own))
    texts = [text for text in dict.fromkeys(values) if any(map(str.isalnum, text))]
    if not texts:
        return None
    listed = ", ".join(map(excerpt, texts[:3])) + f" and {len(texts) - 3:,} more" * (len(texts) > 3)
    return f"The program holds values from your table: {listed}. Share it as you would the table."


def _values_in(call: Call, language: Language) -> list[str]:
    """The call's constants that may have come from a cell."""
    args = call.args
    if call.operator == below.name:  # Where the examples are close, a threshold is one of them.
        return [str(arg.value) for arg in args if isinstance(arg, Const) and arg.value != 0]
    if call.operator in _TAKE_FORMATS:
        args = args[:1] if call.operator in _READ_TEXTS else ()
    elif isinstance(language, Text) and (function := language.functions.get(call.operator)):
        first = 0 if function.is_variadic else len(function.sources)
        options = {
            place
            for place, each in enumerate(function.constants, first)
            if get_origin(each.annotation) is Literal
            or (function in FUNCTIONS and each.name in _OPTIONS)
        }
        args = tuple(arg for place, arg in enumerate(args) if place not in options)
    return [arg.value for arg in args if isinstance(arg, Const) and isinstance(arg.value, str)]


def renamed(program: Program, names: Sequence[str]) -> Program:
    """Returns the program with other names for its input columns."""
    pairs, origin = list(zip(program.columns, names, strict=True)), program.origin
    for field in "shapes", "conventions", "readings":
        old = getattr(origin, field)
        new = {name: old[column.name] for column, name in pairs if column.name in old}
        origin = structs.replace(origin, **{field: new})
    return replace(program, columns=tuple(Column(n, c.type) for c, n in pairs), origin=origin)


def as_file(program: Program | Recipe) -> str:
    return json.dumps(program.to_json(), ensure_ascii=False, indent=1) + "\n"
