"""What the recognition network sees of a task, in any language.

Every value is read as nested sequences of numbers. The features describe each input and the
output, and how the output relates to each input and to each of the grammar's smallest terms, as
property signatures do (Odena and Sutton 2020). Each is a mean over a few examples, from 0 to 1.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain, islice, pairwise, product
from operator import and_, eq, lt
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from synthmill.search.core.networks import fingerprint
from synthmill.search.enumeration.grammar import Grammar
from synthmill.search.enumeration.language import Enumerated
from synthmill.search.enumeration.productions import Leaf
from synthmill.search.library.grammar import leaf_symbol, production_symbols
from synthmill.search.program.errors import InvalidTask
from synthmill.search.program.expression import NO_OUTPUT, Input, Row
from synthmill.search.program.language import Language

ROWS = 4
KEYS = 1 << 20  # A feature's name is hashed to a key below this.
_MOST_INPUTS, _MOST_TERMS, _TERMS_A_PRODUCTION = 3, 40, 2
_MOST_ITEMS, _MOST_ATOMS = 32, 256  # The rest of a value is not read.
_LARGEST = 1 << 64
_SMALL = 12  # Numbers from here up, and from its negative down, have one name.
_WORK_OF_A_VALUE = 15

# The first number changes with the meaning of any feature. A test notices such a change.
ENCODING = fingerprint(1, ROWS, KEYS, _MOST_INPUTS, _MOST_TERMS, _MOST_ITEMS, _MOST_ATOMS, _SMALL)


class Features(NamedTuple):
    keys: NDArray[np.uint32]
    values: NDArray[np.float32]


class Reading(NamedTuple):
    """The parts of a value that features are made of."""

    items: tuple[Any, ...]
    atoms: tuple[Any, ...]
    columns: tuple[Any, ...]  # The items' own items, grouped by their places.
    sets: tuple[frozenset[Any], ...]
    measures: tuple[float, ...]
    is_whole: bool  # Nothing was cut off.


def read(language: Language, value: Any) -> Reading:
    """It takes a bounded time, however large the value is."""
    cuts: list[bool] = []

    def plain(value: Any, room: int, is_written: bool = False) -> Any:
        if isinstance(value, int | float):
            if abs(value) < _LARGEST:
                return value
            cuts.append(True)
            return _LARGEST if value > 0 else -_LARGEST
        if isinstance(value, dict):
            value = tuple(islice(value.values(), _MOST_ITEMS + 1))
        if not isinstance(value, str | tuple | list):
            if not (is_written or value is None or value is NO_OUTPUT):
                with suppress(
                    InvalidTask
                ):  # A user's writer may fail on a value between operators.
                    return plain(language.write(value), room, True)
            return ()
        if len(items := value[: min(room, _MOST_ITEMS)]) < len(value):
            cuts.append(True)
        if isinstance(items, str):
            return tuple(map(ord, items))
        if set(map(type, items)) == {int} and max(map(abs, items)) < _LARGEST:
            return tuple(items)
        # The room falls at each level, which bounds the depth too.
        return tuple([plain(item, (room - 1) // len(items), is_written) for item in items])

    whole = plain(value, _MOST_ATOMS)
    items = atoms = whole if type(whole) is tuple else (whole,)
    columns: tuple[Any, ...] = ()
    while tuple in (kinds := set(map(type, atoms))):
        rows = atoms if len(kinds) == 1 else [it if type(it) is tuple else (it,) for it in atoms]
        columns, atoms = columns or tuple(zip(*rows, strict=False)), tuple(chain(*rows))
    if type(whole) is int:  # Bitwise operators relate the bits of integers.
        columns = tuple([place for place, bit in enumerate(f"{whole:b}"[::-1]) if bit == "1"])
    runs = zip(atoms, atoms[1:], atoms[2:], strict=False) if columns else pairwise(atoms)
    parts = atoms, runs, enumerate(atoms), enumerate(reversed(atoms)), items, columns
    sets = tuple(map(frozenset, parts))
    ends = atoms or (0,)
    sizes = len(items), len(columns), len(atoms), len(sets[0])
    measures = *sizes, sum(atoms), min(ends), max(ends), ends[0], ends[-1]
    return Reading(items, atoms, columns, sets, measures, not cuts)


class Encoder:
    """Encodes any outputs for some rows of inputs, on which it runs the smallest terms once."""

    def __init__(self, language: Enumerated, grammar: Grammar, rows: Sequence[Row]) -> None:
        self._language, self.rows = language, rows[:ROWS]
        columns = list(zip(*self.rows, strict=True))[:_MOST_INPUTS]
        self._inputs = [[read(language, cell) for cell in column] for column in columns]
        terms = {("input", place): own for place, own in enumerate(self._inputs)}
        if all(each.is_whole for column in self._inputs for each in column):
            terms |= islice(_smallest_terms(language, grammar, self.rows), _MOST_TERMS)
        self.work = _WORK_OF_A_VALUE * (len(terms) + 1) * len(self.rows)
        readings = list(terms.values())
        self._sets = [part for own in readings for each in own for part in each.sets]
        self._sizes = np.reshape(list(map(len, self._sets)), (len(terms), len(self.rows), -1))
        self._measures = np.array([[each.measures for each in own] for own in readings], float)
        relations = np.arange(2 * (self._sizes.shape[2] + self._measures.shape[2]))
        self._keys = np.add.outer(list(map(_key, terms)), relations).ravel() % KEYS
        self._known: dict[Hashable, float] = defaultdict(float, {("to", grammar.start): 1.0})
        for place, own in enumerate(self._inputs):
            for name, share in chain(*map(_properties, own)):
                self._known[place, name] += share / len(own)

    def encode(self, outputs: Sequence[Any]) -> Features:
        own = [read(self._language, output) for output in outputs[:ROWS]]
        named = self._known.copy()
        for name, share in chain(*map(_properties, own)):
            named[name] += share / len(own)
        for place, column in enumerate(self._inputs):
            for name, share in chain(*map(_changes, column, own)):
                named[place, name] += share / len(own)
        named["distinct"] = len({each.items for each in own}) / len(own)

        sets = [part for each in own for part in each.sets]
        common = list(map(len, map(and_, self._sets, sets * len(self._sizes))))
        shared = np.reshape(common, self._sizes.shape)
        sizes = np.reshape(list(map(len, sets)), self._sizes.shape[1:])
        measures = np.array([each.measures for each in own], float)
        shares = (shared / np.maximum(whole, 1) for whole in (self._sizes, sizes))
        relations = [*shares, self._measures == measures, self._measures < measures]
        values = np.append(np.concatenate(relations, axis=2).mean(axis=1), list(named.values()))
        keys = np.append(self._keys, list(map(_key, named)))
        return Features(keys[values > 0].astype(np.uint32), values[values > 0].astype(np.float32))


def _smallest_terms(
    language: Enumerated, grammar: Grammar, rows: Sequence[Row]
) -> Iterator[tuple[Any, list[Reading]]]:
    """Names and values of the calls on leaves that take an input. The library's come first."""
    leaves: dict[str, list[tuple[Leaf, tuple[Any, ...]]]] = defaultdict(list)
    for leaf in sorted(grammar.leaves, key=lambda leaf: type(leaf.term.expr) is not Input):
        if len(leaves[leaf.type]) < _TERMS_A_PRODUCTION:
            leaves[leaf.type].append((leaf, language.term(leaf.term.expr, rows).values))
    for production in reversed(grammar.productions):
        choices = product(*(leaves[type] for type in production.args))
        for args in islice(choices, _TERMS_A_PRODUCTION):
            if any(type(leaf.term.expr) is Input for leaf, _ in args):
                name = (
                    *production_symbols(language, production),
                    *(getattr(leaf.term.expr, "index", None) for leaf, _ in args),
                    *(leaf_symbol(language, grammar, leaf) for leaf, _ in args),
                )
                values = map(production.value, *(own for _, own in args))
                yield name, [read(language, value) for value in values]


def _properties(value: Reading) -> Iterator[tuple[Hashable, float]]:
    """What one value is like."""
    for place, measure in enumerate(value.measures):
        yield ("measure", place, _small(measure)), 1
    for name, parts in ("items", value.items), ("columns", value.columns), ("atoms", value.atoms):
        if (count := len(parts)) > 1:
            yield ("repeats", name), 1 - len(set(parts)) / count
            yield ("runs", name), sum(map(eq, parts, parts[1:])) / (count - 1)
            yield ("symmetry", name), sum(map(eq, parts, reversed(parts))) / count
            yield ("period", name), sum(map(eq, parts, parts[count // 2 :])) / (count - count // 2)
    if value.atoms:
        count = len(value.atoms)
        yield "rises", sum(map(lt, value.atoms, value.atoms[1:])) / max(count - 1, 1)
        yield "odd", sum([atom % 2 == 1 for atom in value.atoms]) / count
        for atom, times in Counter(value.atoms).most_common(4):
            yield ("share", _small(atom)), times / count


def _changes(before: Reading, after: Reading) -> Iterator[tuple[Hashable, float]]:
    """How an output differs from an input."""
    for old, new in product(range(2), repeat=2):
        first, second = before.measures[old], after.measures[new]
        if first and second:
            yield ("grows by", old, new, _small(second - first)), 1
            yield ("times", old, new, _small(round(2 * second / first))), 1
    for name, atoms in (
        ("gained", after.sets[0] - before.sets[0]),
        ("lost", before.sets[0] - after.sets[0]),
    ):
        yield (name, "count", _small(len(atoms))), 1
        for atom in set(map(_small, atoms)):
            yield (name, atom), 1
    if pairs := min(len(before.atoms), len(after.atoms)):
        yield "larger", sum(map(lt, before.atoms, after.atoms)) / pairs
        yield "smaller", sum(map(lt, after.atoms, before.atoms)) / pairs
        if len(before.atoms) == len(after.atoms) > 1:
            distinct = len(set(zip(before.atoms, after.atoms, strict=True)))
            yield "itemwise", distinct == len(before.sets[0])
            yield (
                "shifted",
                len({b - a for a, b in zip(before.atoms, after.atoms, strict=True)}) == 1,
            )


def _small(number: float) -> int:
    return int(number) if -_SMALL < number < _SMALL else _SMALL if number > 0 else -_SMALL


@lru_cache(1 << 14)
def _key(name: Hashable) -> int:
    """Unlike `hash`, it is the same in every process."""
    return crc32(ascii(name).encode()) % KEYS
