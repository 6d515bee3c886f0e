"""The patterns that programs look for: tokens, such as a run of digits, and literal strings."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import regex

from synthmill.domains.text.operators.caches import cached
from synthmill.domains.text.operators.graphemes import bases, cuts, is_plain, occurrences
from synthmill.search.program.expression import NO_OUTPUT, Call, Const, Expr, NoOutput
from synthmill.search.program.operators import Operator, operator


@dataclass(frozen=True, eq=False)
class Token:
    name: str
    cost: int
    # Both expressions are matched against the first code point of each grapheme.
    pattern: regex.Pattern[str]
    alphabet: regex.Pattern[str]  # This matches a run of the characters that the token can contain.
    # The argument of the call that makes it, as in `digits_of(4)`.
    argument: int | str | None = None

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
TOKEN = {token.name: token for token in TOKENS}
LETTERS_OR_DIGITS = regex.compile(r"[\p{L}\p{M}]+|\p{N}+")
# The tokens from here on are for matches, loops and replacing. No position is found by them.
HUMP = _token("hump", 5, r"\p{L}\p{N}", r"\p{Lu}?\p{Ll}[\p{Ll}\p{N}]*|[\p{Lu}\p{N}]+(?!\p{Ll})")
LINE = _token("line", 3, r"\S\s", r"\S(?:[^\r\n]*\S)?")
DIGIT = _token("digit", 2, r"\p{Nd}", r"\p{Nd}")
LETTER = _token("letter", 3, r"\p{L}", r"\p{L}")
PUNCTUATION = _token("punctuation", 2, r"\p{P}\p{S}", r"[\p{P}\p{Sm}\p{Sc}\p{Sk}]")
NON_DIGITS = _token("non_digits", 2, r"^\p{Nd}")
_ADDRESSES = (
    _token("email", 4, r"\S", r"(?<![\w.+%-])[\w.+%-]++@[\w-]++(?:\.[\w-]++)+"),
    _token("url", 4, r"\S", r"(?:https?://|www\.)[^\s<>\"]*[^\s<>\".,;:!?')\]]"),
)
FURTHER_TOKENS = (
    HUMP,
    LINE,
    DIGIT,
    LETTER,
    PUNCTUATION,
    NON_DIGITS,
    _token("emoji", 3, r"\p{So}", r"[\p{So}\p{Emoji_Presentation}]"),
    _token("control", 3, r"\p{C}", r"[\p{Cc}\p{Cf}]"),
    _token("tag", 2, r"\S\s", r"</?[A-Za-z][^<>]*>"),
    *_ADDRESSES,
)
BRACKETS = "()", "[]", "{}"
_FIXED_RUNS = range(2, 21)
_LONGEST_FORM = 12
_FUEL_TO_COMPILE = 200  # The fuel for each character of a regular expression.
_FORM_RUNS = {"A": r"\p{Lu}++", "a": r"\p{L}++", "0": r"\p{Nd}++"}
_RUN = regex.compile(r"(\p{Nd}+)|(\p{Lu}+(?!\p{L}))|\p{L}+")


# Short numbers often have the same length by chance, so a short length costs more.
@operator(lambda n: 14 - min(n.value, 7) if isinstance(n, Const) else 0)
def digits_of(length: int) -> Token | NoOutput:
    if length not in _FIXED_RUNS:
        return NO_OUTPUT
    return _made_token(digits_of.name, length, rf"(?<!\p{{Nd}})\p{{Nd}}{{{length}}}(?!\p{{Nd}})")


@operator(14)
def like(form: str) -> Token | NoOutput:
    if not 0 < len(form) <= _LONGEST_FORM:
        return NO_OUTPUT
    runs = "".join(_FORM_RUNS.get(character) or regex.escape(character) for character in form)
    return _made_token(like.name, form, rf"(?<![\p{{L}}\p{{N}}]){runs}(?![\p{{L}}\p{{N}}])")


@operator(8, fuel=lambda word: _FUEL_TO_COMPILE * len(word))
def whole(word: str) -> Token | NoOutput:
    source = rf"(?<![\p{{L}}\p{{N}}]){regex.escape(word)}(?![\p{{L}}\p{{N}}])"
    return _made_token(whole.name, word, source) if word else NO_OUTPUT


@operator(3)
def enclosed(brackets: str) -> Token | NoOutput:
    if brackets not in BRACKETS:
        return NO_OUTPUT
    left, right = map(regex.escape, brackets)
    return _made_token(enclosed.name, brackets, f" ?{left}[^{left}{right}]*{right}")


@lru_cache(512)
def _made_token(name: str, argument: int | str, source: str) -> Token:
    return Token(name, 0, regex.compile(source), LINE.alphabet, argument)


@cached(256)
def tokens_like(text: str) -> list[Token]:
    """The tokens that generalise a text: its form as a code, an address, or a number's length."""
    if text.isdecimal():
        found = [digits_of.function(len(text))]
    elif addresses := [token for token in _ADDRESSES if token.pattern.fullmatch(text)]:
        return addresses
    else:
        form = _RUN.sub(lambda run: "0" if run[1] else "A" if run[2] else "a", text)
        is_code = len(form) > 1 and " " not in form and ("0" in form or not form[0].isalpha())
        found = [like.function(form)] * (is_code and bool(_RUN.search(text)))
    return [token for token in found if token is not NO_OUTPUT]


@cached(2048)
def spans(text: str, pattern: Pattern) -> tuple[Sequence[int], Sequence[int]]:
    """The starts and the ends of a pattern's matches, taken from the left without overlap."""
    starts, ends = array("i"), array("i")
    if isinstance(pattern, str):
        for start in occurrences(text, pattern, overlaps=False):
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


def matched(text: str, pattern: Pattern) -> list[str]:
    return [text[a:b] for a, b in zip(*spans(text, pattern), strict=True)]


def unmatched(text: str, pattern: Pattern) -> list[str]:
    """The texts before each match, and after the last."""
    starts, ends = spans(text, pattern)
    return [text[a:b] for a, b in zip([0, *ends], [*starts, len(text)], strict=True)]


@cached(256)
def tokens_around(core: str) -> list[Token]:
    """The tokens whose matches can contain this text. The others need not be matched at all."""
    return [token for token in TOKENS if token.alphabet.fullmatch(bases(core))]


def pattern_expr(pattern: Pattern) -> Expr:
    if isinstance(pattern, str):
        return Const(pattern)
    return Call(pattern.name, () if pattern.argument is None else (Const(pattern.argument),))


@cached(256)
def literal_cost(literal: str) -> int:
    """Punctuation is the likeliest literal to be in every row, and a word is the least likely."""
    if any(map(str.isalnum, literal)):
        return 8
    return (2 if literal.isspace() else 0) + (len(literal.strip()) > 1)


@lru_cache(256)
def nth_cost(n: int) -> int:
    """The first and last matches are cheapest. Counting far is fragile, above all from the end."""
    return min(2 * n - 2 if n > 0 else -2 * n - 1, 8 + abs(n).bit_length())


@cached(1024)
def locator_price(*args: Expr) -> int:
    """The cost of the literal patterns and of the `n` among a call's arguments."""
    values = [arg.value for arg in args if type(arg) is Const]
    return sum([nth_cost(v) if isinstance(v, int) else literal_cost(v) for v in values])


def nth_index(n: int, count: int) -> int | None:
    """Turns `n`, which counts from 1 or from -1 at the end, into an index. None if out of range."""
    index = n - 1 if n > 0 else n + count
    return index if 0 <= index < count else None
