"""Walks and compares the nested values that rows hold."""

from collections.abc import Hashable, Iterator
from typing import Any


def atoms(value: Any) -> Iterator[Any]:
    """Yields the leaves of nested lists and tuples, from left to right."""
    waiting = [value]
    while waiting:
        if isinstance(part := waiting.pop(), (tuple, list)):
            waiting += reversed(part)
        else:
            yield part


def key_of(value: Any) -> Hashable:
    """The value itself, or its text if it can't be hashed.

    Text alone would not do, since that of a user's class may omit a field or show an address.
    """
    try:
        hash(value)
    except TypeError:
        return repr(value)
    return value  # type: ignore[no-any-return]
