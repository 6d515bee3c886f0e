"""Abstractions of a text that keep its punctuation and the classes of its other characters.

From the finest to the coarsest they are its layout, its shape and its outline.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import cycle, pairwise
from string import ascii_lowercase, ascii_uppercase, digits
from unicodedata import category

import regex

from synthmill.domains.text.operators.caches import cached
from synthmill.search.program.expression import Row

_REPEAT = re.compile(r"([Aa0 ])(?=\1)")
_ALPHABETS = ascii_lowercase, ascii_uppercase, digits
# Adjacent characters shift by different amounts, so parts that are equal by chance become
# different.
_SHIFTS = [
    str.maketrans("".join(_ALPHABETS), "".join(a[by:] + a[:by] for a in _ALPHABETS))
    for by in range(1, 8)
]
_LAST_OF_WORD = regex.compile(r"[\p{L}\p{N}]\b")
_ALPHANUMERIC = regex.compile(r"[\p{L}\p{N}\p{M}]+")
_SEPARATOR = regex.compile(r"[^\p{L}\p{N}\p{M}]+")


def is_symbol(character: str) -> bool:
    """Whether it is a currency sign or an emoji, which counts as data and not as a separator."""
    return category(character) in ("Sc", "So")


class _Kinds(dict[int, str]):
    """A table for `str.translate` that works out each character's class when it first meets it."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if character.isalpha():
            kind = "A" if character.isupper() else "a"
        elif character.isalnum():
            kind = "0"
        elif is_symbol(character):
            kind = "$"
        else:
            kind = "" if category(character).startswith("M") else character
        self[code] = kind
        return kind


_KINDS = _Kinds()


@cached(1024)
def layout(text: str) -> str:
    """Replaces each character by its class: `Flat 12b` becomes `Aaaa 00a`."""
    return text.translate(_KINDS)


@cached(1024)
def shape(text: str) -> str:
    """The layout with runs collapsed: `Flat 12b` becomes `Aa 0a`."""
    return _without_repeats(layout(text))


@cached(4096)
def _without_repeats(layout: str) -> str:
    return _REPEAT.sub("", layout)


@cached(1024)
def outline(text: str) -> str:
    """The shape without case: `Flat 12b` becomes `a 0a`."""
    return shape(text.lower())


def count_unseen(known: Sequence[str], texts: Sequence[str]) -> list[int]:
    """Three counts: the texts whose layout, whose shape and whose outline no known text has."""
    kinds = [(kind, set(map(kind, known))) for kind in (layout, shape, outline)]
    return [sum(kind(text) not in seen for text in texts) for kind, seen in kinds]


def marks_in(text: str) -> set[str]:
    """The classes of character in a text other than letters and digits: mostly its punctuation."""
    return set(layout(text)) - set("Aa0")


def likeness(first: Row, second: Row, counts_words: bool = True) -> float:
    """The Jaccard similarity, from 0 to 1, of two rows' shapes and, optionally, of their words."""
    a, b = _features(first, counts_words), _features(second, counts_words)
    return len(a & b) / len(a | b)


@cached(256)
def _features(row: Row, counts_words: bool) -> set[tuple[int, str, int]]:
    """A multiset of the bigrams of a row's shapes, its kinds of word and its numbers' lengths."""
    features: list[tuple[int, str]] = []
    for column, cell in enumerate(row):
        own = [a + b for a, b in pairwise(f"^{shape(cell)}^")]
        for run in _ALPHANUMERIC.findall(cell):
            own += ["a word", shape(run), f"{len(run)} digits" if run.isdecimal() else "no number"]
            own += [f"the word {run.lower()}"] * 2 * (counts_words and run.isalpha())
        features += [(column, feature) for feature in own]
    return {(*feature, n) for feature, count in Counter(features).items() for n in range(count)}


def vary(text: str) -> list[str]:
    """Invents cells that the same column might hold: other letters, lengths, cases, parts."""
    other = "".join(map(str.translate, text, cycle(_SHIFTS)))
    separators = _SEPARATOR.findall(text.strip()) or [" "]
    return [
        other,
        _LAST_OF_WORD.sub(r"\g<0>\g<0>", other),
        other.lower(),
        other.upper(),
        f" {other} ",
        *(f"{other}{separator}{text}" for separator in (separators[0], separators[-1])),
    ]
