"""Graphemes are characters as people see them: `é`, a flag or a family emoji is one.

Programs count graphemes and never cut one apart, however many code points it has.
"""

from array import array
from collections.abc import Iterator, Sequence
from itertools import accumulate
from unicodedata import decimal, normalize

import regex

from synthmill.domains.text.operators.caches import cached

_SYLLABLE = r"\p{GCB=L}*(?:\p{GCB=V}+|\p{GCB=LV}\p{GCB=V}*|[가-힣])\p{GCB=T}*"
_PICTURE = r"\p{Extended_Pictographic}"
_CONSONANT = r"\p{InCB=Extend}*\p{InCB=Consonant}"
# This follows Unicode Standard Annex 29. It is spelt out because exported programs have no \X.
GRAPHEME = regex.compile(
    rf"\r\n|\p{{GCB=Prepend}}*(?:{_SYLLABLE}|\p{{GCB=L}}+|\p{{GCB=T}}+|\p{{RI}}\p{{RI}}"
    rf"|{_PICTURE}(?:\p{{GCB=Extend}}*\p{{GCB=ZWJ}}{_PICTURE})*|\p{{InCB=Linker}}{_CONSONANT}"
    rf"|[^\p{{GCB=Control}}\r\n])(?:\p{{InCB=Linker}}{_CONSONANT}"
    r"|[\p{GCB=Extend}\p{GCB=ZWJ}\p{GCB=SpacingMark}])*|[\s\S]"
)
# Only Latin and Greek lose their marks: in other scripts one may be a vowel, or make another
# letter.
_ACCENTS = regex.compile(r"(?<=[\p{Latin}\p{Greek}])\p{Mn}+")


def is_plain(text: str) -> bool:
    """Whether each grapheme is one code point."""
    return (text.isascii() and "\r\n" not in text) or isinstance(_segment(text)[1], range)


def cuts(text: str) -> Sequence[int]:
    """The offsets at which the text may be cut, from 0 to its length."""
    return range(len(text) + 1) if text.isascii() and "\r\n" not in text else _segment(text)[1]


def bases(text: str) -> str:
    """The first code point of each grapheme, which decides whether it is a letter."""
    return text if is_plain(text) else _segment(text)[0]


@cached(256)
def _segment(text: str) -> tuple[str, Sequence[int]]:
    graphemes: list[str] = GRAPHEME.findall(text)
    if len(graphemes) == len(text):
        return text, range(len(text) + 1)
    offsets = array("i", accumulate(map(len, graphemes), initial=0))
    return "".join([grapheme[0] for grapheme in graphemes]), offsets


def occurrences(text: str, part: str, overlaps: bool = True) -> Iterator[int]:
    """The offsets at which `part` occurs without cutting a grapheme, from the left."""
    allowed = cuts(text) if is_plain(text) else set(cuts(text))
    start = text.find(part)
    while start >= 0:
        if is_whole := start in allowed and start + len(part) in allowed:
            yield start
        start = text.find(part, start + (len(part) if is_whole and part and not overlaps else 1))


def fold(text: str) -> str:
    """Folds case. `casefold` alone would keep the Turkish dotless i apart from `I`."""
    return text.upper().casefold()


def folded_offsets(text: str, folded: str) -> Sequence[int]:
    """Maps each offset of a text to its offset in the folded text, which a `ß` makes longer."""
    if len(folded) == len(text):
        return range(len(text) + 1)
    return list(accumulate([len(fold(character)) for character in text], initial=0))


def strip_marks(text: str) -> str:
    return text if text.isascii() else normalize("NFC", _ACCENTS.sub("", normalize("NFD", text)))


def ascii_digits(text: str) -> str:
    """Replaces the digits of every script by 0 to 9, and moves no offset."""
    return text if text.isascii() else "".join([str(decimal(c, c)) for c in text])


def common_start(texts: Sequence[str]) -> str:
    first, last = min(texts, default=""), max(texts, default="")
    if last.startswith(first):
        return first
    length = 0
    while first[length] == last[length]:
        length += 1
    return first[:length]
