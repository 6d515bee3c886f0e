"""Says which columns a program takes as they are stored, and not as their format shows them."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from msgspec import structs

from synthmill.domains.text.references.tables import PHRASES, columns_of, lookups_in
from synthmill.search.program.expression import Call, Const, Expr, Input, parts_of, walk
from synthmill.search.program.program import Program, Reading

_READERS = "read_number", "read_fraction", "read_bytes", "sum_in"
_NEWER = "add", "subtract", "below", "convert", "significant", "shift_date", *PHRASES


# An input column's name, or those of a reference table and of its column.
Source = str | tuple[str, str]


def sources_of(program: Program) -> set[Source]:
    looked_up = {(columns.table, columns.value) for _, columns in lookups_in(program.body)}
    return {*(column.name for column in program.columns), *looked_up}


def _sources_in(program: Program, part: Expr) -> Iterator[Source]:
    """The columns that a part's text may come from. A lookup's key is not among them."""
    if isinstance(part, Input):
        yield program.columns[part.index].name
    elif columns := columns_of(part):
        yield columns.table, columns.value
    else:
        for each in parts_of(part):
            yield from _sources_in(program, each)


def number_sources(program: Program) -> set[Source]:
    """The columns that the program reads numbers from."""
    readers = (call for call in _calls(program.body) if call.operator in _READERS)
    return {source for call in readers for source in _sources_in(program, call)}


def stored_sources(program: Program) -> set[Source]:
    """Those that it reads numbers from, unless its examples showed otherwise."""
    origin = program.origin
    is_new = origin.kinds or origin.traits or any(map(_is_newer, _calls(program.body)))
    usual = number_sources(program) if is_new else set()
    stored = {name for name, reading in origin.readings.items() if reading == "stored"}
    return usual.difference(origin.readings) | stored


def with_readings(
    program: Program, differing: Collection[Source], stored: Collection[Source]
) -> Program:
    """Records how the search read the columns whose two readings differ."""
    readings: dict[str, Reading] = {
        column.name: "stored" if column.name in stored else "shown"
        for column in program.columns
        if column.name in differing
    }
    return replace(program, origin=structs.replace(program.origin, readings=readings))


def _calls(body: Expr) -> Iterator[Call]:
    return (part for part in walk(body) if isinstance(part, Call))


def _is_newer(call: Call) -> bool:
    """Version 0.1.0 saved no kinds and no traits, and its only factors were whole constants."""
    match call:
        case Call("multiply" | "divide", (_, factor)):
            return not (isinstance(factor, Const) and isinstance(factor.value, int))
    return call.operator in _NEWER
