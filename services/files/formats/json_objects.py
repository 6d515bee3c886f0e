"""Takes columns out of a block of JSON Lines, and puts other values into it."""

import json
from collections.abc import Mapping
from functools import cached_property

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synthmill.domains.text.columns import Numbers, between, has_any, raw, wrapped
from synthmill.services.files.formats.splicing import Replacements, splice
from synthmill.services.files.tables.table import BadTable
from synthmill.services.files.writing.columns import Column, Kind, without_empty

_QUOTE, _COLON, _COMMA, _OPEN, _CLOSE, _NEWLINE, _RETURN = b'":,{}\n\r'
_TO_BRACE = ord("[") ^ _OPEN  # Setting this bit turns a square bracket into a brace.
_STRINGS = msgspec.json.Decoder(str)
# The kind of a value, by its first byte. Null and NaN have none.
_KINDS = np.full(256, Kind.NUMBER, np.uint8)
_KINDS[list(b'"tf[{nN')] = Kind.TEXT, *[Kind.BOOLEAN] * 2, *[Kind.NESTED] * 2, *[Kind.UNTYPED] * 2


class Objects:
    """The objects in valid JSON text, with the byte span of each of their members."""

    def __init__(self, data: bytes) -> None:
        self._data, self._text = data, np.frombuffer(data, np.uint8)
        places, marks = _punctuation(data)
        is_open, is_close = marks | _TO_BRACE == _OPEN, marks | _TO_BRACE == _CLOSE
        depths = (is_open.view(np.int8) - is_close.view(np.int8)).cumsum(dtype=np.int32)
        depths += is_close  # A closing bracket counts as inside, as an opening one does.
        if (is_nested := depths > 1).any():
            # A line break inside a value stays, so that its object is seen to span lines.
            is_left = ~is_nested | (marks <= _RETURN)
            places, marks = places.compress(is_left), marks.compress(is_left)
        ends = places.compress(marks == _NEWLINE)
        if _RETURN in data:
            returns = places.compress(marks == _RETURN)
            lone = returns[self._text.take(returns + 1, mode="clip") != _NEWLINE]
            ends = np.sort(np.append(ends, lone))
        opens, closes = np.flatnonzero(marks == _OPEN), np.flatnonzero(marks == _CLOSE)
        self.line_count = len(ends)
        self.lines = ends.searchsorted(places.take(opens))  # The index of each object's line.
        self.are_one_a_line = bool(
            (np.diff(self.lines) > 0).all()
            and (np.append(ends, len(data)).take(self.lines) > places.take(closes)).all()
        )
        # A colon has its key between it and the mark before, and its value up to the mark after.
        self._places, self._opens, self._closes = places, opens, closes
        self._colons = np.flatnonzero(marks == _COLON)
        keys = between(data, places.take(self._colons - 1) + 1, places.take(self._colons))
        self._keys = keys.dictionary_encode()
        self._owners = (marks == _OPEN).cumsum(dtype=np.int32).take(self._colons) - 1

    @cached_property
    def names(self) -> list[str]:
        """The keys, in order of first use. A key that is spelt in two ways is listed twice."""
        return list(json.loads(f"[{','.join(self._keys.dictionary.to_pylist())}]"))

    def names_of_numbers(self) -> set[str]:
        starts, _ = self._values(self._colons)
        is_number = np.isin(self._text.take(starts), list(b"-0123456789I"))
        names = self.names
        return {names[code] for code in self._keys.indices.filter(is_number).unique().to_pylist()}

    def column(self, name: str, keeps_nan: bool) -> pa.Array:
        """A value that isn't a string is read as it is written, and null as an empty text."""
        owners, starts, stops = self._members(name)
        firsts = self._text.take(starts)
        is_string = firsts == _QUOTE
        is_empty = (firsts == ord("n")) | ((firsts == ord("N")) & (not keeps_nan))
        texts = between(
            self._data, starts + is_string, np.where(is_empty, starts, stops - is_string)
        )
        if (is_escaped := np.asarray(has_any(texts, "\\")) & is_string).any():
            texts = pc.replace_with_mask(texts, is_escaped, _unescaped(texts.filter(is_escaped)))
        if len(owners) == len(self.lines):
            return texts
        places = np.full(len(self.lines), -1)
        places[owners] = np.arange(len(owners))
        return texts.take(pa.array(places, mask=places < 0)).fill_null("")

    def typed(self, name: str) -> Column:
        owners, starts, _ = self._members(name)
        kinds = np.full(len(self.lines), Kind.UNTYPED, np.uint8)
        kinds[owners] = _KINDS.take(self._text.take(starts))
        return Column(pc.if_else(kinds == Kind.UNTYPED, None, self.column(name, False)), kinds)

    def with_values(self, columns: Mapping[str, pa.Array]) -> bytes | memoryview:
        """Sets each value that isn't null. A new key is spaced like the others in its line."""
        ends = self._values(self._closes - 1)[1]
        has_members, is_spaced = self._closes - self._opens > 1, self._are_spaced()
        replacements = []
        for name, values in columns.items():
            starts, stops, is_new = ends.copy(), ends.copy(), np.ones(len(ends), bool)
            owners, *spans = self._members(name)
            starts[owners], stops[owners] = spans
            is_new[owners] = False
            key = msgspec.json.encode(name).decode()
            prefixes = pa.array(["", f"{key}:", f",{key}:", f"{key}: ", f", {key}: "])
            prefix_of = is_new * (1 + has_members + 2 * is_spaced)
            is_set = np.asarray(values.is_valid())
            has_members |= is_set
            texts = as_strings(without_empty(values.drop_null())).fill_null("null")
            replacements.append(
                Replacements(starts[is_set], stops[is_set], texts, prefixes, prefix_of[is_set])
            )
        return splice(self._data, replacements)

    def _members(self, name: str) -> tuple[Numbers, Numbers, Numbers]:
        """The objects with this key, and their values' spans. If it repeats, the last counts."""
        is_own = np.array([own == name for own in self.names], bool)
        members = np.flatnonzero(is_own.take(np.asarray(self._keys.indices)))
        members = members[np.diff(self._owners.take(members), append=-1) != 0]
        return self._owners.take(members), *self._values(self._colons.take(members))

    def _values(self, marks: Numbers) -> tuple[Numbers, Numbers]:
        """The spans from after these marks to the next ones, without white space at either end."""
        starts, stops = self._places.take(marks) + 1, self._places.take(marks + 1)
        if (self._text.take(stops - 1) <= ord(" ")).any():
            stops = starts + _lengths(pc.ascii_rtrim_whitespace(between(self._data, starts, stops)))
        if (self._text.take(starts) <= ord(" ")).any():
            starts = stops - _lengths(pc.ascii_ltrim_whitespace(between(self._data, starts, stops)))
        return starts, stops

    def _are_spaced(self) -> Numbers:
        """For each object, whether a space follows any of its keys' colons."""
        is_spaced = np.zeros(len(self.lines), bool)
        following = self._text.take(self._places.take(self._colons) + 1)
        is_spaced[self._owners[following == ord(" ")]] = True
        return is_spaced


def _punctuation(data: bytes) -> tuple[Numbers, Numbers]:
    """The offsets and the bytes of the brackets, colons, commas and line ends outside strings."""
    if b"\\" in data:
        data = data.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    text = np.frombuffer(data, np.uint8)
    braced = text | _TO_BRACE
    is_mark = (braced == _OPEN) | (braced == _CLOSE)
    for mark in _QUOTE, _COLON, _COMMA, _NEWLINE, _RETURN:
        is_mark |= text == mark
    places = np.flatnonzero(is_mark)
    marks = text.take(places)
    is_quote = marks == _QUOTE
    outside = np.flatnonzero(~(np.logical_xor.accumulate(is_quote) | is_quote))
    return places.take(outside), marks.take(outside)


def _lengths(texts: pa.Array) -> Numbers:
    return np.diff(raw(texts)[0])


def _unescaped(texts: pa.Array) -> pa.Array:
    lines = raw(wrapped('"', texts, '"\n'))[1]
    try:
        return pa.array(_STRINGS.decode_lines(lines.data), pa.string())
    except msgspec.DecodeError as error:
        raise BadTable(f"a string is not valid Unicode: {error}") from None


def as_strings(texts: pa.Array) -> pa.Array:
    """Writes texts as JSON strings. Nulls stay null."""
    for character in "\\", '"':
        if (raw(texts)[1] == ord(character)).any():
            texts = pc.replace_substring(texts, character, "\\" + character)
    data = raw(texts)[1]
    for control in map(chr, np.unique(data[data < ord(" ")])):
        texts = pc.replace_substring(texts, control, json.dumps(control)[1:-1])
    return wrapped('"', texts, '"')
