"""Reads a saved text program, which may call a plug-in's conversions and read reference tables."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from synthmill.domains.text.computed.plug_ins import import_plug_ins
from synthmill.domains.text.language import Text
from synthmill.domains.text.recipes import Recipe
from synthmill.domains.text.references.tables import PHRASES, Reference, References, lookups_in
from synthmill.domains.text.typed.cells import OUTPUTS
from synthmill.search.program.errors import Unavailable, excerpt
from synthmill.search.program.frames import Table
from synthmill.search.program.program import Program


def restore_any(language: Text, saved: Mapping[str, Any]) -> Program | Recipe:
    read = partial(restore, language)
    return Recipe.from_json(read, saved) if "steps" in saved else read(saved)


def restore(language: Text, saved: Mapping[str, Any]) -> Program:
    """Plug-ins are looked for only if the program calls something that the language lacks."""
    names = set(_operators(saved.get("body")))
    if names - language.built_in - PHRASES.keys():
        language.add_conversions()
    if names & PHRASES.keys():  # It can be shown, but runs only once it is given its tables.
        language = language.with_references(References())
    if missing := names - language.operators.keys():
        raise Unavailable(
            f"there is no operator {min(missing)!r:.60}: install the plug-in that adds this "
            "conversion, or in Python import the module that defines it"
            + "".join(f". Note that {fault}" for fault in import_plug_ins())
        )
    if (typed := saved.get("output_type")) not in (None, *OUTPUTS):
        raise ValueError(f"not a program that this version can read: it gives {excerpt(typed)}")
    return Program.from_json(language.giving(typed), saved)


def giving(program: Program, output_type: str | None) -> Program:
    """With None it gives texts, as it has to for a table's file or an export."""
    if not isinstance(program.language, Text):
        return program
    return replace(program, language=program.language.giving(output_type))


def with_references(program: Program, tables: Mapping[str, Table | Reference]) -> Program:
    """Raises Unavailable unless the tables have what the program reads."""
    if not isinstance(program.language, Text) or not any(lookups_in(program.body)):
        return program
    used = [columns for _, columns in lookups_in(program.body)]
    references = References.of(tables)
    for columns in used:
        references.having(*columns)
    return replace(program, language=program.language.with_references(references))


def _operators(body: Any) -> Iterator[str]:
    """The body isn't checked yet, so it may be any JSON value, of any depth."""
    waiting = [body]
    while waiting:
        match waiting.pop():
            case dict(node):
                yield from [name] if isinstance(name := node.get("operator"), str) else ()
                waiting += node.values()
            case list(items):
                waiting += items
