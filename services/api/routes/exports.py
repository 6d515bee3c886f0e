"""What the web page asks of a program: its description, its code or its saved form.

Arrow is imported on the first call, so that a server which gets none stays small.
"""

from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any

from msgspec import Meta, Struct, json

from synthmill.domains import DOMAINS
from synthmill.domains.saved import export, restore, text_programs
from synthmill.search.program.expression import walk
from synthmill.search.program.frames import Table
from synthmill.search.program.language import Example
from synthmill.search.program.program import Program, Reading
from synthmill.services.api.isolation import call_isolated

if TYPE_CHECKING:
    from synthmill.domains.text.recipes import Recipe

_MOST_PARTS, _MOST_BYTES = 1000, 500_000  # In a program.


class Export(Struct, forbid_unknown_fields=True):
    program: dict[str, Any]  # Or a recipe.
    to: str  # "words", "json", or a target of the program's domain, such as "python".
    output: str | None = None  # The column that it fills.
    # With its examples, a text program gets a guard that leaves blank rows empty, if it needs one.
    examples: list[Example] = []
    inputs: list[list[str]] = []  # The other rows that it was made for.
    places: list[Annotated[int, Meta(ge=0)]] = []  # Each input's column in the table, from 0.
    readings: dict[str, Reading] = {}  # How the rows have the columns whose format hides digits.
    references: dict[str, Table] = {}  # Those that the program reads.
    save_examples: bool = False  # Whether the saved program keeps the examples' values.


class Exported(Struct):
    text: str
    note: str | None = None  # A warning, if the text holds values from the user's table.


def export_program(asked: Export) -> Exported:
    """Raises ValueError for a program that is malformed, or past a limit."""
    if len(json.encode(asked.program)) > _MOST_BYTES:
        raise ValueError(f"this route takes programs of up to {_MOST_BYTES:,} bytes")
    name = asked.program.get("domain")
    if isinstance(name, str) and name in DOMAINS and not DOMAINS.is_at_hand(name):
        # A plug-in's import and its exporters have no fuel, and may hang or crash.
        return call_isolated(_export, asked, f"the plug-in for {name}")
    if asked.examples or asked.inputs or asked.to not in ("words", "json"):
        # Fuel limits the work on each row, but not on all of them, nor that of checking an export.
        has_rows = asked.examples or asked.inputs
        subject = "running the program on the rows" if has_rows else "checking the export"
        return call_isolated(_export, asked, subject, may_share=True)
    return _export(asked)


def _export(asked: Export) -> Exported:
    program = restore(asked.program)
    if isinstance(program, Program):
        return _export_expression(program, asked)
    if text_programs(program):
        return _export_recipe(program, asked)
    if asked.to == "json" and asked.to not in DOMAINS[program.domain].exporters:
        return Exported(json.format(json.encode(asked.program), indent=1).decode() + "\n")
    return Exported(export(program, asked.to))


def _limit_parts(program: Program) -> None:
    if any(islice(walk(program.body), _MOST_PARTS, None)):
        raise ValueError(f"this route takes programs of up to {_MOST_PARTS:,} parts")


def _export_recipe(recipe: "Recipe", asked: Export) -> Exported:
    if asked != Export(asked.program, asked.to, references=asked.references):
        raise ValueError(
            'a recipe takes only `to` and `references`. Give rows when you export a step to "json"'
        )
    for step in recipe.steps:
        _limit_parts(step)
    if asked.to == "words":
        return Exported(recipe.in_words())

    from synthmill.domains.text.recipes import with_steps
    from synthmill.domains.text.saved import with_references
    from synthmill.services.files.tables.saving import as_file, used_columns, values_note

    recipe = with_steps(recipe, lambda s: used_columns(with_references(s, asked.references))[0])
    text = as_file(recipe) if asked.to == "json" else export(recipe, asked.to)
    return Exported(text, values_note(recipe))


def _export_expression(whole: Program, asked: Export) -> Exported:
    _limit_parts(whole)
    if asked.to == "words":
        return Exported(whole.language.in_words(whole.body, [c.name for c in whole.columns]))

    import pyarrow as pa

    from synthmill.domains.text.saved import with_references
    from synthmill.domains.text.typed.readings import with_readings
    from synthmill.services.files.tables.saving import (
        as_file,
        for_replay,
        leaving_blanks_empty,
        used_columns,
        values_note,
    )

    whole = with_references(whole, asked.references)
    shown = [example.inputs for example in asked.examples]
    rows = [*shown, *asked.inputs]
    if any(len(row) != len(whole.columns) or {*map(type, row)} != {str} for row in rows):
        raise ValueError(f"each row needs {len(whole.columns)} texts")
    is_guarded = shown and whole.language.cells_are_text
    program, used = used_columns(leaving_blanks_empty(whole, shown) if is_guarded else whole)
    if asked.readings:
        stored = [name for name, reading in asked.readings.items() if reading == "stored"]
        program = with_readings(program, asked.readings, stored)
    given = {place: example.output for place, example in enumerate(asked.examples)}
    columns = [pa.array([row[index] for row in rows], pa.string()) for index in used]
    if asked.places and len(asked.places) != len(whole.columns):
        raise ValueError(f"places needs one number for each of {len(whole.columns)} columns")
    places = [asked.places[index] for index in used] if asked.places else []
    if asked.to == "json" or rows:
        kept = given if asked.save_examples and asked.to == "json" else {}
        program = for_replay(program, asked.output, columns, kept, places)
    text = as_file(program) if asked.to == "json" else export(program, asked.to)
    return Exported(text, values_note(program))
