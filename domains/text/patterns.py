"""What programs look for in a text: a token, such as a run of digits, or a literal string."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import regex

from synthmill.domains.text.caches import cached
from synthmill.domains.text.graphemes import bases, cuts, is_plain, occurrences
from synthmill.search.expression import NO_OUTPUT, Call, Const, Expr, NoOutput
from synthmill.search.operators import Operator, operator


@dataclass(frozen=True, eq=False)
class Token:
    name: str
    cost: int
    # Both run on the graphemes' first code points.
    pattern: regex.Pattern[str]
    alphabet: regex.Pattern[str]  # A run of the characters that a match may have.
    length: int = 0  # For a run of so many digits.

    def operator(self) -> Operator:
        def token() -> Token:
            return self

        return Operator(self.name, token, self.cost)


Pattern = Token | str


def _token(name: str, cost: int, characters: str, source: str | None = None) -> Token:
    run = regex.compile(f"[{characters}]+")
    return Token(name, cost, regex.compile(source) if source else run, run)


TOKENS = (
    _token("word", 1, r"\S"),
    _token("digits", 1, r"\p{Nd}"),
    _token("number", 2, r"\p{Nd}.,", r"\p{Nd}+(?:[.,]\p{Nd}+)*"),
    _token("letters", 2, r"\p{L}"),
    _token("alphanumeric", 2, r"\p{L}\p{N}"),
    _token("spaces", 3, r"\s"),
    _token("capitalized", 4, r"\p{Lu}\p{Ll}", r"\p{Lu}\p{Ll}+"),
    _token("lowercase", 4, r"\p{Ll}"),
    _token("phrase", 4, r"\p{L} \t'’-", r"\p{L}+(?:(?:[ \t]+|[-'’])\p{L}+)*"),
    _token("capitals", 8, r"\p{Lu}"),
)
# These find no positions. They are what loops go over, and what is replaced.
HUMP = _token("hump", 5, r"\p{L}\p{N}", r"\p{Lu}?\p{Ll}[\p{Ll}\p{N}]*|[\p{Lu}\p{N}]+(?!\p{Ll})")
DIGIT = _token("digit", 2, r"\p{Nd}", r"\p{Nd}")
LETTER = _token("letter", 3, r"\p{L}", r"\p{L}")
PUNCTUATION = _token("punctuation", 2, r"\p{P}\p{S}", r"[\p{P}\p{Sm}\p{Sc}\p{Sk}]")
FURTHER_TOKENS = (
    HUMP,
    DIGIT,
    LETTER,
    PUNCTUATION,
    _token("emoji", 3, r"\p{So}", r"[\p{So}\p{Emoji_Presentation}]"),
    _token("control", 3, r"\p{C}", r"[\p{Cc}\p{Cf}]"),
    _token("tag", 2, r"\S\s", r"</?[A-Za-z][^<>]*>"),
    _token("bracketed", 3, r"\S\s", r"\([^()]*\)|\[[^\[\]]*\]"),
)
_FIXED_RUNS = range(2, 21)
_FIXED_RUN_COST = 7


@operator(_FIXED_RUN_COST)
def digits_of(length: int) -> Token | NoOutput:
    return _fixed_run(length) if length in _FIXED_RUNS else NO_OUTPUT


@cache
def _fixed_run(length: int) -> Token:
    source = rf"(?<!\p{{Nd}})\p{{Nd}}{{{length}}}(?!\p{{Nd}})"
    return replace(_token(digits_of.name, _FIXED_RUN_COST, r"\p{Nd}", source), length=length)


def fixed_runs(core: str) -> list[Token]:
    """The token for runs of exactly as many digits as this text has, if it is one."""
    return [_fixed_run(len(core))] if core.isdecimal() and len(core) in _FIXED_RUNS else []


@cached(2048)
def spans(text: str, pattern: Pattern) -> tuple[Sequence[int], Sequence[int]]:
    """The starts and the ends of a pattern's matches, taken from the left without overlap."""
    starts, ends = array("i"), array("i")
    if isinstance(pattern, str):
        for start in occurrences(text, pattern):
            if not ends or start >= ends[-1]:
                starts.append(start)
                ends.append(start + len(pattern))
    elif is_plain(text):
        for match in pattern.pattern.finditer(text):
            starts.append(match.start())
            ends.append(match.end())
    else:
        offsets = cuts(text)
        for match in pattern.pattern.finditer(bases(text)):
            starts.append(offsets[match.start()])
            ends.append(offsets[match.end()])
    return starts, ends


@cached(256)
def tokens_around(core: str) -> list[Token]:
    """The tokens whose matches can hold this text. Finding the others' would be wasted."""
    return [token for token in TOKENS if token.alphabet.fullmatch(bases(core))]


def pattern_expr(pattern: Pattern) -> Expr:
    if isinstance(pattern, str):
        return Const(pattern)
    return Call(pattern.name, (Const(pattern.length),) if pattern.length else ())


def literal_cost(literal: str) -> int:
    """Punctuation is the likeliest thing to be in every row, and a word the least."""
    if any(map(str.isalnum, literal)):
        return 8
    return (2 if literal.isspace() else 0) + (len(literal.strip()) > 1)


def nth_cost(n: int) -> int:
    """The first and the last are the likeliest. Counting far is fragile, from the end more so."""
    return min(2 * n - 2 if n > 0 else -2 * n - 1, 8 + abs(n).bit_length())


def locator_price(*args: Expr) -> int:
    """The price of the literal patterns and the count among a call's arguments."""
    values = [arg.value for arg in args if isinstance(arg, Const)]
    return sum([nth_cost(v) if isinstance(v, int) else literal_cost(v) for v in values])


def nth_index(n: int, count: int) -> int | None:
    """Programs count from 1, and from -1 at the end."""
    return (n - 1 if n > 0 else n + count) if 0 < abs(n) <= count else None
