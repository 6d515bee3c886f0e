"""Lets a program's floats differ a little from those of the examples."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from math import isclose
from typing import Any

from synthmill.domains.custom.formats import Formats
from synthmill.domains.custom.freezing import Real
from synthmill.search.program.errors import InvalidTask

_MOST_DIGITS = 6


@dataclass(frozen=True, eq=False)
class Tolerance:
    absolute: float
    relative: float
    formats: Formats

    def allows(self, expected: Any, value: Any) -> bool:
        """It looks inside lists, tuples, and the JSON of a user's class."""
        if isinstance(expected, float) or isinstance(value, float):
            is_number = isinstance(expected, int | float) and isinstance(value, int | float)
            # An error of exactly the tolerance may come out a little larger in floats.
            most = self.absolute * (1 + 1e-9)
            return expected == value or (
                is_number and isclose(expected, value, rel_tol=self.relative, abs_tol=most)
            )
        if type(expected) in (list, tuple) and isinstance(value, list | tuple):
            return len(expected) == len(value) and all(map(self.allows, expected, value))
        if isinstance(expected, dict) and isinstance(value, dict):
            return expected.keys() == value.keys() and all(
                self.allows(item, value[key]) for key, item in expected.items()
            )
        if isinstance(expected, own := tuple(self.formats.writers)) and isinstance(value, own):
            with suppress(InvalidTask):  # A search makes values that no writer was meant for.
                return self.allows(self.formats.write(expected), self.formats.write(value))
        return bool(expected == value)


def roundings(value: Any) -> Iterator[Any]:
    """An inverse of a rounded output is a little off, so 2.5397 may stand for 2.54."""
    if isinstance(value, float):
        yield from (Real(f"{value:.{digits}g}") for digits in range(1, _MOST_DIGITS + 1))
    yield value
