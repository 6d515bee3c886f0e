"""The conversions that users add to the text language: in this process, or in installed plug-ins.

The decorator adds a function, so a plug-in's entry point only has to name the module to import.
"""

import logging
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import cache
from typing import Any, overload

from synthmill.domains.text.computed import functions
from synthmill.domains.text.computed.functions import COST, Function, Proposer
from synthmill.domains.text.computed.library import FUNCTIONS

ENTRY_POINTS = "synthmill.conversions"
ADDED: dict[str, Function] = {}
RESERVED = {each.name for each in FUNCTIONS}  # The language adds the names of its operators.

_log = logging.getLogger(__name__)


@overload
def conversion(words: Callable[..., Any], /) -> Function: ...
@overload
def conversion(
    words: str = "", /, *, cost: int = ..., propose: Proposer | None = ..., invents: bool = ...
) -> Callable[[Callable[..., Any]], Function]: ...
def conversion(
    words: Any = "", /, *, cost: int = COST, propose: Proposer | None = None, invents: bool = False
) -> Any:
    """Adds a typed function to the text language. It decorates with or without these arguments.

    `words` describes a call, with `{0}` for the first argument. `propose` gives the constants to
    try, unless each has a `Literal` type. With `invents`, the function is tried only where an
    output has a word or a number that its row lacks.

    Raises TypeError for types that programs don't have, and ValueError for a name that is taken.
    """
    said = "" if callable(words) else words
    define = functions.conversion(said, cost=cost, propose=propose, invents=invents)
    return _add(define(words)) if callable(words) else lambda function: _add(define(function))


def _add(function: Function) -> Function:
    """It replaces one of that name from its own module, as when a notebook's cell is rerun."""
    name, module = function.name, function.function.__module__
    if name in RESERVED:
        raise ValueError(f"the text language already has an operator named {name}")
    if (other := ADDED.get(name, function).function.__module__) != module:
        raise ValueError(f"{other} already adds a conversion named {name}")
    ADDED[name] = function
    return function


@cache
def import_plug_ins() -> list[str]:
    """Says what is wrong with each that is broken. Tasks that don't need such a one still run."""
    from importlib.metadata import entry_points  # It reads a file of every package.

    faults = []
    for point in sorted(entry_points(group=ENTRY_POINTS), key=lambda each: each.value):
        before = set(ADDED)
        try:
            with redirect_stdout(sys.stderr):  # Standard output may be a table.
                point.load()
        except (Exception, SystemExit) as error:
            for name in ADDED.keys() - before:  # They may need the rest of their module.
                del ADDED[name]
            cause = f"{type(error).__name__}: {error}".encode(errors="backslashreplace").decode()
            faults.append(f"the plug-in {point.name} is broken: {cause:.500}")
            _log.warning("%s. Its conversions are left out", faults[-1])
    return faults
