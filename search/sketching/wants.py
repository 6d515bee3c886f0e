"""What a sketch's fixed parts ask of a value, where the values that work can't be listed.

As in a bank of words, the value may be an array of them.
"""

from collections.abc import Callable, Iterable, Sequence
from enum import Enum
from functools import reduce
from operator import or_
from typing import Any

from synthmill.search.expression import NO_OUTPUT, Row
from synthmill.search.goal import ANYTHING, UNASKED, OneOf, Want


class _Unknown(Enum):
    UNKNOWN = "unknown"


UNKNOWN = _Unknown.UNKNOWN  # The value of what has a hole in it.
Rows = Sequence[tuple[Row, Want]]
_FEW_OPTIONS = 4


class Passes(Want, frozen=True, eq=False):
    test: Callable[[Any], Any]
    guesses: tuple[Any, ...] = ()  # Values that are likely to. A search can work back from those.

    def accepts(self, value: Any) -> Any:
        return self.test(value)


def allows(want: Want, value: Any) -> Any:
    if value is UNKNOWN or want is UNASKED:
        return True
    if value is NO_OUTPUT:
        return False
    if isinstance(want, OneOf) and hasattr(value, "ndim"):
        return reduce(or_, [value == option for option in want.options])
    return want.accepts(value)


def guessing(values: Iterable[Any]) -> Want:
    """It takes any value."""
    guesses = tuple(dict.fromkeys(values))
    return Passes(lambda _: True, guesses) if guesses else ANYTHING


def guesses_of(want: Want) -> tuple[Any, ...]:
    if isinstance(want, Passes):
        return want.guesses
    return want.options if isinstance(want, OneOf) else ()


def is_exact(want: Want) -> bool:
    return isinstance(want, OneOf) and len(want.options) == 1


def exact_examples(rows: Rows) -> list[tuple[Row, Any]]:
    return [(row, guesses_of(want)[0]) for row, want in rows if is_exact(want)]


def all_of(wants: Iterable[Want]) -> Want | None:
    """None if no value meets them all."""
    every = list(dict.fromkeys(wants))
    telling = [want for want in every if want is not UNASKED and want is not ANYTHING]
    if len(telling) < 2:
        return telling[0] if telling else ANYTHING if ANYTHING in every else UNASKED

    def test(value: Any) -> Any:
        holds: Any = True
        for want in telling:
            if (holds := holds & allows(want, value)) is False:
                break
        return holds

    if listed := next((want for want in telling if isinstance(want, OneOf)), None):
        return among(filter(test, listed.options))
    guesses = dict.fromkeys(guess for want in telling[:_FEW_OPTIONS] for guess in guesses_of(want))
    return Passes(test, tuple(filter(test, guesses)))


def among(values: Iterable[Any]) -> OneOf | None:
    return OneOf(options) if (options := tuple(dict.fromkeys(values))) else None
