"""Works out the layouts of a whole column: its texts with each letter and digit as its class.

A layout is only compared with others, so each class is a byte that never occurs in UTF-8.
"""

from collections.abc import Callable, Collection
from string import ascii_lowercase, ascii_uppercase, digits
from unicodedata import category

import numpy as np
import pyarrow as pa
import regex

from synthmill.domains.text.columns import Numbers, cooked, raw

_NO_CLASS, _DIGIT, _LOWER, _UPPER = range(0xF5, 0xF9)
_ASCII = {_DIGIT: digits, _LOWER: ascii_lowercase, _UPPER: ascii_uppercase}
# The characters of one class match the same tokens, and join their neighbours in the same way to
# form graphemes. The classes are numbered from _LOWER.
_CLASSES = regex.compile(
    r"(?V1)(?!\p{Extended_Pictographic})(?:"
    r"([\p{Ll}&&\p{GCB=Other}])|([\p{Lu}&&\p{GCB=Other}])"
    r"|([\p{Lo}&&\p{GCB=Other}&&\p{InCB=None}])|([\p{Lo}&&\p{GCB=Other}&&\p{InCB=Consonant}])"
    r"|(\p{GCB=LV})|(\p{GCB=LVT})|([\p{Mn}&&\p{InCB=Extend}])|([\p{Mc}&&\p{GCB=SpacingMark}]))"
)
_LONGEST_RUN_OF_ZEROS = 20


class Layouts:
    """The defaults give the finest layouts. Several threads may call one at once."""

    def __init__(
        self,
        words: Collection[str] = (),
        reach: tuple[int, int] = (0, 0),
        keeps_zeros: bool = False,
        may_fold: Callable[[str], bool] = lambda _: False,
        longest_run: int | None = None,
    ) -> None:
        """Sets what the layouts tell apart.

        These stay as they are: the `words`, which are in lower-case ASCII, wherever they occur and
        in any case; the letters within `reach` bytes before and after a digit; and with
        `keeps_zeros`, a number's leading zeros. A character outside ASCII stays unless `may_fold`
        holds for it. A run of letters of one class is cut to `longest_run`.
        """
        self._words = [word.encode() for word in words if word[1:]]
        self._reach, self._may_fold, self._longest_run = reach, may_fold, longest_run
        self._keeps_zeros = keeps_zeros and "0" not in words
        kept = {*words, "0"} if keeps_zeros else words
        self._table = bytearray(range(256))
        for byte, alphabet in _ASCII.items():
            for character in alphabet:
                self._table[ord(character)] = ord(character) if character.lower() in kept else byte
        self._class_of = np.zeros(1 << 16, np.uint8)  # By code point, and 0 until it is first met.

    def __call__(self, texts: pa.Array) -> pa.DictionaryArray:
        """The texts' layouts. A null counts as an empty text."""
        offsets, data = raw(texts.fill_null(""))
        classes = np.frombuffer(data.tobytes().translate(self._table), np.uint8)
        if (is_kept := self._kept(offsets, data)) is not None:
            classes = np.where(is_kept, data, classes)
        fine = cooked(offsets, classes, pa.binary()).dictionary_encode()
        # The further steps cost more for each byte, so they only run on the distinct layouts.
        offsets, data = self._folded(*raw(fine.dictionary))
        if self._keeps_zeros:
            data = _with_leading_zeros_only(offsets, data)
        if self._longest_run:
            offsets, data = _with_short_runs(offsets, data, self._longest_run)
        return cooked(offsets, data, pa.binary()).dictionary_encode().take(fine.indices)

    def _kept(self, offsets: Numbers, data: Numbers) -> Numbers | None:
        """Marks the bytes in the words and the letters near digits. None saves marking nothing."""
        has_reach = any(self._reach) and data.max(initial=0) >= ord("A")
        if not (has_reach or self._words):
            return None
        is_kept = np.zeros(len(data), bool)
        if has_reach:
            is_digit, follows = data - np.uint8(ord("0")) < 10, _follows(offsets)
            before, after = is_digit.copy(), is_digit.copy()
            for _ in range(self._reach[0]):
                before[:-1] |= before[1:] & follows
            for _ in range(self._reach[1]):
                after[1:] |= after[:-1] & follows
            is_kept = (before | after) & ~is_digit
        lower = np.frombuffer(data.tobytes().lower() if self._words else b"", np.uint8)
        for word in self._words:
            starts = np.flatnonzero(lower[: 1 - len(word)] == word[0])
            for place, byte in enumerate(word[1:], 1):
                starts = starts[lower[starts + place] == byte]
            is_kept[starts[:, None] + np.arange(len(word))] = True
        return is_kept

    def _folded(self, offsets: Numbers, data: Numbers) -> tuple[Numbers, Numbers]:
        """Replaces each character of two or three bytes by its class, if it has one."""
        starts = np.flatnonzero(data - np.uint8(0xC2) < 0xF0 - 0xC2)
        if not len(starts):
            return offsets, data
        first, second, third = (
            data.take(starts + n, mode="clip").astype(np.uint16) for n in range(3)
        )
        codes, is_long = (first & 0x1F) << 6 | second & 0x3F, first >= 0xE0
        codes = np.where(is_long, codes << 6 | third & 0x3F, codes)
        if not (classes := self._class_of.take(codes)).all():
            for code in set(codes[classes == 0].tolist()):
                self._class_of[code] = _class(chr(code)) if self._may_fold(chr(code)) else _NO_CLASS
            classes = self._class_of.take(codes)
        has_class = classes != _NO_CLASS
        starts, data, is_left = starts[has_class], data.copy(), np.ones(len(data), bool)
        data[starts] = classes[has_class]
        is_left[starts + 1] = is_left[starts[is_long[has_class]] + 2] = False
        return _only(offsets, data, is_left)


def _class(character: str) -> int:
    """A character has no class if a change of case makes it differ from the others of its class."""
    if not (found := _CLASSES.match(character)) or category(character) == "Cn":
        return _NO_CLASS
    byte, lower, upper = _LOWER - 1 + (found.lastindex or 0), character.lower(), character.upper()
    if byte in (_LOWER, _UPPER):
        is_pair = len(lower + upper) == 2 and (category(lower), category(upper)) == ("Ll", "Lu")
        is_regular = is_pair and upper.lower() == lower and lower.title() == upper
    else:
        is_regular = lower == upper
    return byte if is_regular else _NO_CLASS


def _follows(offsets: Numbers) -> Numbers:
    """For each byte but the first, whether it is in the same text as the byte before it."""
    found = np.ones(offsets[-1] + 1, bool)
    found[offsets] = False
    return found[1:-1]


def _with_leading_zeros_only(offsets: Numbers, data: Numbers) -> Numbers:
    data, follows = data.copy(), _follows(offsets)
    for _ in range(_LONGEST_RUN_OF_ZEROS):
        if not (is_inner := (data[1:] == ord("0")) & (data[:-1] == _DIGIT) & follows).any():
            break
        data[1:][is_inner] = _DIGIT
    return data


def _with_short_runs(offsets: Numbers, data: Numbers, longest: int) -> tuple[Numbers, Numbers]:
    repeats = np.zeros(len(data), bool)
    repeats[1:] = (data[1:] == data[:-1]) & (data[1:] >= _LOWER) & _follows(offsets)
    is_beyond = repeats.copy()
    for distance in range(1, longest):
        is_beyond[distance:] &= repeats[:-distance]
    return _only(offsets, data, ~is_beyond)


def _only(offsets: Numbers, data: Numbers, is_left: Numbers) -> tuple[Numbers, Numbers]:
    left = np.flatnonzero(is_left)
    return left.searchsorted(offsets), data.take(left)
