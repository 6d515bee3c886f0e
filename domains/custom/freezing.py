"""Turns a user's values into the hashable forms that a search holds, within limits.

Each function raises TypeError for a value of another type, and ValueError past a limit. Searches
call them millions of times, so each tests for the usual case first.
"""

from collections.abc import Callable
from math import fabs
from operator import index
from typing import Any

from synthmill.search.smt.traced import Traced

Convert = Callable[[Any], Any]

MAX_LENGTH = 100_000
MAX_DIGITS = 1000
_TOO_LARGE = 10**MAX_DIGITS
_TOO_SMALL = -_TOO_LARGE
_LARGEST_REAL = 1e300
_SPLITTER = 2.0**17 + 1


class Real(float):
    """A float that equals any other which agrees to about 11 digits, to hide rounding errors."""

    __slots__ = ()

    def __eq__(self, other: object) -> bool:
        if type(other) is int:  # A sketch may have 0 for 0.0.
            return abs(other) < _LARGEST_REAL and _rounded(self) == _rounded(other)
        return isinstance(other, float) and _rounded(self) == _rounded(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash((scaled := self * _SPLITTER) - (scaled - self))


def _rounded(number: float) -> float:
    """Rounds to 36 bits, by Veltkamp's splitting."""
    return (scaled := number * _SPLITTER) - (scaled - number)


def integer(value: Any) -> Any:
    if (type(value) is int and _TOO_SMALL < value < _TOO_LARGE) or type(value) is Traced:
        return value
    if abs(number := index(value)) >= _TOO_LARGE:
        raise ValueError(f"an integer has more than {MAX_DIGITS:,} digits")
    return int(number)


def real(value: Any) -> Real:
    try:
        if fabs(value) < _LARGEST_REAL:  # Unlike `float`, it refuses a string.
            return Real(value)
    except OverflowError:
        pass
    raise ValueError(f"a number is past {_LARGEST_REAL}, or is NaN")


def text(value: Any) -> str:
    if not limited(value, str).isascii():
        value.encode()  # Half of a surrogate pair is no text, and no result could hold it.
    return str.__str__(value)


def boolean(value: Any) -> bool:
    if value is True or value is False:
        return value
    if value not in (False, True):
        raise TypeError(f"{value!r:.60} is no boolean")
    return bool(value)


def limited(value: Any, type: Any) -> Any:
    if not isinstance(value, type):
        raise TypeError(f"{value!r:.60} has another type")
    if len(value) > MAX_LENGTH:
        raise ValueError(f"a string or list is longer than {MAX_LENGTH:,}")
    return value


_SCALARS: dict[type, Convert] = {int: integer, float: real, str: text, Traced: integer}


def anything(value: Any) -> Any:
    """For a type variable, whose values an operator only passes on, and so are frozen already."""
    if freeze := _SCALARS.get(type(value)):
        return freeze(value)
    if value is None:
        raise TypeError("None is no value")
    hash(value)
    return value


def sequence_of(item: Convert) -> Convert:
    def each(value: Any) -> tuple[Any, ...]:
        return tuple(map(item, limited(value, (list, tuple))))

    def integers(value: Any) -> tuple[Any, ...]:
        if type(value) is not list or len(value) > MAX_LENGTH:
            return each(value)
        for number in value:
            if type(number) is not int or not _TOO_SMALL < number < _TOO_LARGE:
                return each(value)
        return tuple(value)

    def passed_on(value: Any) -> tuple[Any, ...]:
        if type(value) is not list or len(value) > MAX_LENGTH:
            return each(value)
        hash(items := tuple(value))
        return items

    return integers if item is integer else passed_on if item is anything else each


def instance_of(own: Any) -> Convert:
    def freeze(value: Any) -> Any:
        if not isinstance(value, own):
            raise TypeError(f"{value!r:.60} has another type")
        hash(value)
        return value

    return freeze


def among(options: tuple[Any, ...]) -> Convert:
    typed = {(type(option), option) for option in options}  # True is equal to 1.

    def freeze(value: Any) -> Any:
        if (type(value), value) not in typed:
            raise TypeError(f"{value!r:.60} is none of the literal's values")
        return value

    return freeze


def without_noise(value: Any) -> Any:
    """1000.1 - 1000 is meant as 0.1, but a third needs all its digits."""
    if isinstance(value, Real) and (short := Real(f"{value:.9g}")) == value:
        return short
    return value
