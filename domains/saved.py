"""Reads and exports a saved program, by way of the domain that it names."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from synthmill.domains import DOMAINS
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.errors import excerpt
from synthmill.search.program.program import FORMAT_VERSION, Program


@dataclass(frozen=True)
class SavedAnswer:
    """The saved form of an answer whose domain has no `restore` of its own."""

    domain: str
    data: Mapping[str, Any]

    def to_json(self) -> dict[str, Any]:
        return dict(self.data)


def restore(saved: Any) -> Any:
    """Raises ValueError unless an installed domain can read it. It runs no code from `saved`."""
    name = saved.get("domain") if isinstance(saved, Mapping) else None
    if not isinstance(name, str):
        cause = "it must be an object that names its domain"
    elif saved.get("version") != FORMAT_VERSION:
        cause = f"its version is {excerpt(saved.get('version'))}"
    elif name not in DOMAINS:
        cause = f"there is no domain {name!r}"
    else:
        return own(saved) if (own := DOMAINS[name].restore) else SavedAnswer(name, saved)
    raise ValueError(f"not a program that this version can read: {cause}")


def text_programs(answer: Any) -> tuple[Program, ...]:
    """A text program itself, or the steps of a recipe. Any other answer has none.

    It doesn't ask for the type of a recipe, whose import would load the whole text domain.
    """
    steps = own if isinstance(own := getattr(answer, "steps", None), tuple) else (answer,)
    return steps * all(isinstance(s, Program) and s.language.cells_are_text for s in steps)


def export(program: Any, to: str) -> str:
    """The program as code that runs without Synthmill. Its domain says which targets there are.

    Raises CannotExport if there is no such target, or if it can't do what the program does.
    """
    name = program.domain
    exporters = DOMAINS[name].exporters if name in DOMAINS else {}
    if not exporters:
        raise CannotExport(f"{name} programs don't export")
    if to not in exporters:
        raise CannotExport(f"{name} programs export to {' or '.join(exporters)}, not {excerpt(to)}")
    return exporters[to](program)
