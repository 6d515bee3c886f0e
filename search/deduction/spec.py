"""A spec has a constraint on a program's output for each example, as in FlashMeta."""

from collections.abc import Callable, Iterable
from enum import Enum
from typing import Any

from msgspec import Struct

from synthmill.search.program.expression import NO_OUTPUT


class _Unknown(Enum):
    UNKNOWN = "unknown"


UNKNOWN = _Unknown.UNKNOWN  # The value of an expression that has a hole in it.


class Constraint(Struct, frozen=True, gc=False, tag=str.lower):
    """A condition on one example's output. The base class accepts any value."""

    def accepts(self, value: Any) -> bool:
        return True


class OneOf(Constraint, frozen=True, cache_hash=True):
    options: tuple[Any, ...]

    def accepts(self, value: Any) -> bool:
        return value in self.options


class Near(OneOf, frozen=True, cache_hash=True):
    """Accepts the values that pass a test. Deduction works back from the options alone."""

    test: Callable[[Any], bool]
    is_scanned: bool = True  # Whether a bank tests all its values, or only looks the options up.

    def accepts(self, value: Any) -> bool:
        return self.test(value)


class Prefix(Constraint, frozen=True):
    whole: Any

    def accepts(self, value: Any) -> bool:
        return bool(self.whole[: len(value)] == value)


class Preimage(Constraint, frozen=True):
    """Accepts the values that a function maps to accepted ones, where they can't be listed."""

    function: Callable[[Any], Any]
    image: Constraint

    def accepts(self, value: Any) -> bool:
        return self.image.accepts(self.function(value))


class _Unasked(Constraint, frozen=True):
    """For an example on which a term may not be run, so that it needs no output at all."""


ANYTHING, UNASKED = Constraint(), _Unasked()


class Spec(Struct, frozen=True, gc=False, cache_hash=True):
    type: str
    # The subclasses are named so that they can be decoded from JSON.
    constraints: tuple[Constraint | OneOf | Prefix, ...]

    @classmethod
    def exactly(cls, type: str, values: Iterable[Any]) -> "Spec":
        return cls(type, tuple([OneOf((value,)) for value in values]))

    def accepts(self, values: Iterable[Any]) -> bool:
        """Any values after the examples' are for probe rows, and are ignored."""
        for constraint, value in zip(self.constraints, values, strict=False):
            if (value is NO_OUTPUT and constraint is not UNASKED) or not constraint.accepts(value):
                return False
        return True

    @property
    def is_exact(self) -> bool:
        return all(isinstance(c, OneOf) and len(c.options) == 1 for c in self.constraints)
