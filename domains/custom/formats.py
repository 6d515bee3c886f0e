"""How a language's values are read from JSON, written to it, and drawn at random."""

import json
import numbers
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from enum import Enum
from functools import partial
from random import Random
from typing import Any, Literal, NewType

import msgspec
from msgspec.inspect import CustomType, type_info

from synthmill.domains.custom.freezing import Convert, limited
from synthmill.domains.custom.kinds import BOOLEAN, INTEGER, NUMBER, STRING, Kind
from synthmill.search.program.errors import InvalidTask
from synthmill.search.program.expression import NO_OUTPUT

Generator = Callable[[Random], Any]
SEQUENCES = list, ...  # The origins of the kinds that have any number of items.


def _is_number(own: type, alike: type) -> Callable[[Any], bool]:
    """NumPy's numbers count too. Testing for them is slow, so the exact type is tested first."""
    return lambda value: (
        type(value) is own or (isinstance(value, alike) and type(value) is not bool)
    )


def _some_integer(random: Random) -> int:
    return random.randint(*random.choice([(0, 3), (-10, 10), (-1000, 1000)]))


def _some_text(random: Random) -> str:
    return "".join(random.choices(random.choice(["ab", "aB 1-.,"]), k=random.randrange(7)))


_FITS: dict[Kind, Callable[[Any], bool]] = {
    BOOLEAN: lambda value: isinstance(value, bool),
    INTEGER: _is_number(int, numbers.Integral),
    NUMBER: _is_number(float, numbers.Real),
    STRING: lambda value: isinstance(value, str),
}
_DRAWS: dict[Kind, Generator] = {
    BOOLEAN: lambda random: random.random() < 0.5,
    INTEGER: _some_integer,
    NUMBER: lambda random: _some_integer(random) / random.choice([1, 10]),
    STRING: _some_text,
}


class Formats:
    def __init__(self) -> None:
        self.readers: dict[Kind, Convert] = {}
        self.writers: dict[type, Convert] = {}  # A value doesn't tell its type's arguments.
        self.generators: dict[Kind, Generator] = {}

    def is_readable(self, kind: Kind) -> bool:
        """Whether a task's inputs and output may have this type."""
        kind = kind.base
        if kind.origin in (*SEQUENCES, tuple):
            return all(map(self.is_readable, kind.args))
        return kind in _FITS or kind.origin is Literal or kind in self.readers

    def fits(self, kind: Kind, value: Any) -> bool:
        """Whether a task's value has this type. It may still be past a limit."""
        kind = kind.base
        if fits := _FITS.get(kind):
            return fits(value)
        if kind.origin in SEQUENCES:
            item = kind.args[0]
            test = _FITS.get(item) or (lambda each: self.fits(item, each))
            return isinstance(value, list if kind.origin is list else list | tuple) and all(
                map(test, value)
            )
        if kind.origin is tuple:
            is_alike = isinstance(value, list | tuple) and len(value) == len(kind.args)
            return is_alike and all(map(self.fits, kind.args, value))
        if self.is_readable(kind):
            with suppress(Exception):
                self.read(kind, value)
                return True
        return False

    def refusals(self, value: Any) -> Iterator[str]:
        """Says why each class's reader doesn't take a value."""
        for kind in self.readers:
            try:
                self.read(kind, value)
            except Exception as error:
                yield f"Reading it as {kind} raised {error!r:.200}"

    def read(self, kind: Kind, value: Any) -> Any:
        """Freezes a value that fits."""
        kind = kind.base
        if read := self.readers.get(kind):
            return kind.freeze(value if isinstance(value, kind.origin) else read(value))
        if self.readers and kind.origin in SEQUENCES:
            return tuple([self.read(kind.args[0], it) for it in limited(value, (list, tuple))])
        if self.readers and kind.origin is tuple:
            return tuple(map(self.read, kind.args, value))
        return kind.freeze(value)

    def write(self, value: Any) -> Any:
        """Floats keep 15 digits, as in a spreadsheet, so that 98.6 isn't 98.60000000000001."""
        for own in type(value).__mro__ if self.writers else ():
            if write := self.writers.get(own):
                return self._written(own, write, value)
        if isinstance(value, tuple | list):
            return list(map(self.write, value))
        if isinstance(value, dict):
            return {key: self.write(item) for key, item in value.items()}
        return float(f"{value:.15g}") if isinstance(value, float) else value

    def has_floats(self, value: Any) -> bool:
        found: list[str] = []
        json.loads(json.dumps(self.write(value)), parse_float=found.append)
        return bool(found)

    def _written(self, own: type, write: Convert, value: Any) -> Any:
        """A writer may give values of other classes, which are written in turn."""
        try:
            given = write(value)
            written = given if isinstance(given, own) else self.write(given)
            json.dumps(written)
        except InvalidTask:
            raise
        except Exception as error:
            raise InvalidTask(f"the writer of {own.__name__} failed: {error!r}") from error
        return written

    def draw(self, kind: Kind, random: Random, other: Callable[[Kind], Any]) -> Any:
        """A random frozen value, or NO_OUTPUT. `other` gives those that nothing here can make."""
        if generate := self.generators.get(kind):
            try:
                return self.read(kind, generate(random))
            except Exception as error:
                raise InvalidTask(f"the generator of {kind} failed: {error!r}") from error
        if kind.base is not kind:
            return self.draw(kind.options[0], random, lambda _: other(kind))
        if kind in _DRAWS:
            return kind.freeze(_DRAWS[kind](random))
        if kind.origin is Literal:
            return random.choice(kind.options)
        if kind.origin in (*SEQUENCES, tuple):
            kinds = kind.args * (random.randrange(5) if kind.origin in SEQUENCES else 1)
            return _all_of(self.draw(each, random, other) for each in kinds)
        return other(kind)


def reader_and_writer(
    kind: Kind, annotation: Any, read: Convert | None, write: Convert | None
) -> tuple[Convert, Convert] | None:
    """A class's own, or else msgspec's. Other types have none."""
    if kind in _FITS or kind.origin in (*SEQUENCES, tuple, Literal, NewType):
        if read or write:
            raise TypeError(f"only a class has a reader and a writer, unlike {kind}")
        return None
    if kind.origin.__eq__ is object.__eq__ and not issubclass(kind.origin, Enum):
        raise TypeError(f"{kind} needs __eq__ and __hash__, or no result would equal an example's")
    if read and write:
        return read, write
    if read or write or isinstance(type_info(annotation), CustomType):
        raise TypeError(f"{kind} needs both read and write")
    # A generic class may hold a float in its frozen form, which msgspec doesn't know.
    as_json = partial(msgspec.to_builtins, order="deterministic", enc_hook=_plain_float)
    return partial(msgspec.convert, type=annotation), as_json


def _plain_float(value: Any) -> float:
    if not isinstance(value, float):
        raise TypeError(f"{value!r:.60} has no form in JSON")
    return float(value)


def _all_of(values: Iterable[Any]) -> Any:
    items = tuple(values)
    return NO_OUTPUT if any(item is NO_OUTPUT for item in items) else items
