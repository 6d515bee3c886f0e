"""Helpers for the messages about a user's file."""

import re
from collections.abc import Callable, Iterable

# A quoted text is matched so that it is passed over, since it is the user's own.
_EXAMPLES = re.compile(r'"(?:\\.|[^"\\])*["…]|examples\[([\d, ]+)\]')


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def chance(confidence: float) -> str:
    """It rounds down, and never claims certainty."""
    percent = min(int(100 * confidence), 99)
    share = f"about {percent}%" if percent else "under 1%"
    return f"The chance that every row is right is {share}."


def name_examples(message: str, name: Callable[[list[int]], str]) -> str:
    """Rewrites `examples[0, 2]` in a result's message as, for instance, `rows 2, 7`.

    `name` says where in the file the examples with some indexes came from.
    """
    return _EXAMPLES.sub(
        lambda found: name(list(map(int, found[1].split(",")))) if found[1] else found[0], message
    )


def numbered(noun: str, numbers: Iterable[object]) -> str:
    """Such as `row 2` or `rows 2, 7`."""
    named = dict.fromkeys(map(str, numbers))
    return f"{noun}{'s' * (len(named) > 1)} {', '.join(named)}"
