"""How a mistake in a task is reported."""

from typing import Any

import msgspec


class InvalidTask(ValueError):
    """The task is malformed or past a limit. The message says how."""


class Unavailable(InvalidTask):
    """A sound program needs something that it wasn't given, such as a plug-in or a table."""


class NoValue(ValueError):
    """A cell has the right type, but a value that no program can take, such as infinity."""


def excerpt(value: Any) -> str:
    """Returns a value as JSON, cut short enough for a message."""
    try:
        text = msgspec.json.encode(value).decode()
    except RecursionError:
        return "a value that is nested too deeply"
    return text if len(text) <= 40 else text[:40] + "…"
