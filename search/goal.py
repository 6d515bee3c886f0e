"""A goal says what a program must give on each example."""

from collections.abc import Callable, Iterable
from typing import Any

from msgspec import Struct

from synthmill.search.expression import NO_OUTPUT


class Want(Struct, frozen=True, gc=False, tag=str.lower):
    """What one example asks for. This one takes any value; subclasses ask for more."""

    def accepts(self, value: Any) -> bool:
        return True


class OneOf(Want, frozen=True, cache_hash=True):
    options: tuple[Any, ...]

    def accepts(self, value: Any) -> bool:
        return value in self.options


class Prefix(Want, frozen=True):
    whole: Any

    def accepts(self, value: Any) -> bool:
        return bool(self.whole[: len(value)] == value)


class Preimage(Want, frozen=True):
    """Any value that a function takes to an accepted one, where there are too many to list."""

    function: Callable[[Any], Any]
    image: Want

    def accepts(self, value: Any) -> bool:
        return self.image.accepts(self.function(value))


class _Unasked(Want, frozen=True):
    """For an example that another branch of a conditional takes. It needs no output at all."""


ANYTHING, UNASKED = Want(), _Unasked()


class Goal(Struct, frozen=True, gc=False, cache_hash=True):
    type: str
    wants: tuple[Want | OneOf | Prefix, ...]  # The kinds named here can be read back from JSON.

    @classmethod
    def exactly(cls, type: str, values: Iterable[Any]) -> "Goal":
        return cls(type, tuple([OneOf((value,)) for value in values]))

    def accepts(self, values: Iterable[Any]) -> bool:
        """The values may go on past the examples, to the probe rows."""
        for want, value in zip(self.wants, values, strict=False):
            if (value is NO_OUTPUT and want is not UNASKED) or not want.accepts(value):
                return False
        return True

    @property
    def is_exact(self) -> bool:
        return all(isinstance(want, OneOf) and len(want.options) == 1 for want in self.wants)
