"""Makes up rows like a task's own, on which to tell programs apart."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from enum import Enum
from random import Random
from typing import Any, Literal

from synthmill.domains.custom.formats import SEQUENCES, Formats
from synthmill.domains.custom.kinds import Kind
from synthmill.search.enumeration.language import changed
from synthmill.search.program.expression import NO_OUTPUT, Row

_FEWEST_ROWS = 16
Path = tuple[int, ...]  # A place in a row's type. All the items of a list have the same one.


def invent_rows(kinds: Sequence[Kind], rows: Sequence[Row], formats: Formats) -> list[Row]:
    """Each is one of the rows with every part changed, or drawn by its type's generator."""
    inventor = _Inventor(formats, repr(formats.write(rows)))
    for row in rows:
        for place, (kind, value) in enumerate(zip(kinds, row, strict=True)):
            inventor.note(kind, value, (place,))
    count = max(_FEWEST_ROWS, 2 * len(rows)) if rows else 0
    made = (inventor.row(kinds, rows[turn % len(rows)]) for turn in range(count))
    return [row for row in dict.fromkeys(made) if row not in rows]


class _Inventor:
    def __init__(self, formats: Formats, seed: str) -> None:
        self._formats, self._random = formats, Random(seed)
        self._seen: dict[Path, list[Any]] = defaultdict(list)
        # Lists of one length at one depth of a row are changed alike, so a matrix stays a matrix.
        self._orders: dict[tuple[int, int], list[int]] = {}

    def note(self, kind: Kind, value: Any, path: Path) -> None:
        self._seen[path].append(value)
        for own, part, place in _parts(kind.base, value):
            self.note(own, part, (*path, place))

    def row(self, kinds: Sequence[Kind], row: Row) -> Row:
        self._orders.clear()
        return tuple(map(self._value, kinds, row, zip(range(len(row)))))

    def _value(self, kind: Kind, value: Any, path: Path) -> Any:
        formats, random = self._formats, self._random
        if own := next((each for each in (kind, kind.base) if each in formats.generators), None):
            return formats.draw(own, random, lambda _: NO_OUTPUT)
        kind = kind.base
        if kind.origin in SEQUENCES:
            value = value or random.choice(self._seen[path])
            value = [value[place] for place in self._order(len(path), len(value))]
        if kind.origin in (*SEQUENCES, tuple):
            return tuple(self._value(own, it, (*path, at)) for own, it, at in _parts(kind, value))
        if kind.origin is Literal or isinstance(value, Enum):
            return random.choice(kind.options or list(kind.origin))
        if random.random() < 0.5:
            with suppress(Exception):  # A reader may refuse it.
                return formats.read(kind, self._changed(formats.write(value)))
        return random.choice(self._seen[path])

    def _order(self, depth: int, length: int) -> list[int]:
        """The places of a new list's items: shuffled, and with up to two more or fewer."""
        if (depth, length) not in self._orders:
            count = max(1, length + self._random.randint(-2, 2)) if length else 0
            self._orders[depth, length] = self._random.sample([*range(length)] * 3, count)
        return self._orders[depth, length]

    def _changed(self, written: Any) -> Any:
        """The JSON of a class keeps its form, since nothing says what else its reader takes."""
        if isinstance(written, dict):
            return {key: self._changed(item) for key, item in written.items()}
        if isinstance(written, list):
            return list(map(self._changed, written))
        return None if written is None else changed(written, self._random.randrange(2))


def _parts(kind: Kind, value: Any) -> list[tuple[Kind, Any, int]]:
    if kind.origin is tuple:
        return list(zip(kind.args, value, range(len(value)), strict=True))
    return [(kind.args[0], item, 0) for item in value] if kind.origin in SEQUENCES else []
