"""Reads a saved text program, which may call a plug-in's conversions."""

from collections.abc import Iterator, Mapping
from typing import Any

from synthmill.domains.text.computed.plug_ins import import_plug_ins
from synthmill.domains.text.language import Text
from synthmill.search.program.errors import Unavailable
from synthmill.search.program.program import Program


def restore(language: Text, saved: Mapping[str, Any]) -> Program:
    """Plug-ins are looked for only if the program calls something that the language lacks."""
    if (names := set(_operators(saved.get("body")))) - language.built_in:
        language.add_conversions()
    if missing := names - language.operators.keys():
        raise Unavailable(
            f"there is no operator {min(missing)!r:.60}: install the plug-in that adds this "
            "conversion, or in Python import the module that defines it"
            + "".join(f". Note that {fault}" for fault in import_plug_ins())
        )
    return Program.from_json(language, saved)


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
