"""The characters that a lowered program expects: printable ASCII, and the scripts that were seen.

Targets differ from the engine, and from each other, on a few characters: accents that are code
points of their own, letters such as `ß` whose capital is two letters, and unusual spaces and
digits. A guard that admits only the alphabet keeps the rest out.
"""

from collections.abc import Iterable
from functools import cached_property, lru_cache
from unicodedata import category

import regex

from synthmill.domains.text.lowering.regexes import one_of

_ASCII, _LATIN_1 = (0x20, 0x7E), (0xC0, 0xFF)
# A character of one of these blocks stands for the whole block. So does any other for the aligned
# run of 128 code points that it lies in.
_BLOCKS = (
    (0xA1, 0xBF),  # The signs of Latin-1, such as £.
    _LATIN_1,
    (0x100, 0x17F),  # The letters of Central Europe.
    (0x300, 0x36F),  # Combining accents.
    (0x386, 0x3CE),  # Greek.
    (0x2010, 0x2027),  # Dashes and quotes.
    (0x20A0, 0x20BF),  # Currencies.
    (0x3041, 0x30FF),  # Kana.
    (0x4E00, 0x9FFF),  # Chinese characters.
    (0xAC00, 0xD7A3),  # Hangul syllables.
    (0x1F300, 0x1FAFF),  # Emoji.
)
ZERO_WIDTH_JOINER = "\u200d"
_MARK = regex.compile(r"[\p{GCB=Extend}\p{GCB=SpacingMark}]")
FLAG_LETTER = regex.compile(r"\p{RI}")
_JOINS = regex.compile(rf"{_MARK.pattern}|[\r\p{{GCB=ZWJ}}\p{{RI}}\p{{GCB=Prepend}}ᄀ-ᇿꥠ-ꥼힰ-ퟻ]")
_ALONE = regex.compile(r"[\s\p{Cc}\p{Cf}]")
_UNUSUAL = regex.compile(r"[^ -~]")


def has_special_case(character: str) -> bool:
    """Whether changing its case takes more than a table from letter to letter."""
    upper = character.upper()
    return len(upper + character.lower()) != 2 or character.title() != upper or character == "Σ"


def is_latin(characters: str) -> bool:
    """Whether they are no more than Europe's Latin letters and its punctuation."""
    return not regex.search("[^\0-ſ‐-‧]", characters)


@lru_cache(1 << 14)
def _representative(character: str) -> str:
    if _ALONE.match(character) or has_special_case(character):
        return character
    traits = _bounds(character), bool(_JOINS.match(character))
    usual = (c for c in _block(character) if not _ALONE.match(c) and not has_special_case(c))
    return next(c for c in usual if (_bounds(c), bool(_JOINS.match(c))) == traits)


def representatives(text: str) -> set[str]:
    """One character for each part of the alphabet that the text needs, beyond printable ASCII."""
    return set(map(_representative, _UNUSUAL.findall(text)))


@lru_cache(1 << 12)
def alike(character: str) -> list[str]:
    """The characters that may stand in for this one."""
    return _alike(_representative(character), category(character)) or [character]


@lru_cache(256)
def _alike(representative: str, kind: str) -> list[str]:
    some = (c for c in _block(representative) if category(c) == kind)
    return [c for c in some if _representative(c) == representative]


def _bounds(character: str) -> tuple[int, int]:
    code = ord(character)
    return next((b for b in _BLOCKS if b[0] <= code <= b[1]), (code & ~127, code | 127))


def _block(character: str) -> Iterable[str]:
    first, last = _bounds(character)
    return map(chr, range(first, last + 1))


class Alphabet:
    def __init__(self, seen: Iterable[str], admits_marks: bool = True) -> None:
        """`seen` are representatives. Without `admits_marks`, each grapheme is one code point."""
        seen = set(seen)
        self.specials = sorted(filter(has_special_case, seen))
        characters = {chr(code) for a, b in (_ASCII, _LATIN_1) for code in range(a, b + 1)}
        for one in seen:
            joins = admits_marks and bool(_JOINS.match(one))
            block = [one] if _ALONE.match(one) else [c for c in _block(one) if not _ALONE.match(c)]
            characters.update(c for c in block if joins or not _JOINS.match(c))
        self.characters = "".join(sorted(characters))

    def members(self, pattern: str) -> str:
        """Its characters that a class of the `regex` package matches."""
        return "".join(regex.findall(pattern, self.characters))

    @cached_property
    def spaces(self) -> str:
        return self.members(r"\s")

    @cached_property
    def marks(self) -> str:
        """A pattern for whatever may follow a character within its grapheme, or an empty one."""
        marks = self.members(_MARK.pattern)
        joined = r"\u200d[^\s]" * (ZERO_WIDTH_JOINER in self.characters)
        both = "|".join(filter(None, [marks and one_of(marks), joined]))
        return both and (f"(?:{both})*" if joined else f"{both}*")

    @cached_property
    def grapheme(self) -> str:
        """A pattern for one grapheme, or an empty one if each is a single code point."""
        flags = self.members(FLAG_LETTER.pattern)
        pairs = [r"\r\n"] * ("\r" in self.characters) + [f"{one_of(flags)}{{2}}"] * bool(flags)
        return "|".join([*pairs, f".{self.marks}"]) if pairs or self.marks else ""
