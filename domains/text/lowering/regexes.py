r"""Regular expressions in the syntax that Python, Rust, RE2, Java and Postgres share.

`$` means the very end of the text, and `\uXXXX` or `\UXXXXXXXX` a code point. A target that spells
these otherwise calls `respelled`.
"""

import re
from collections.abc import Callable, Iterable
from itertools import groupby

_ESCAPES = {"\t": r"\t", "\n": r"\n", "\r": r"\r"}
_CODE = r"\\u[0-9a-f]{4}|\\U[0-9a-f]{8}"
# This matches a set of characters or an escape. Whatever else a pattern has is single characters.
ATOM = re.compile(rf"\[\^?(?:\\.|[^\]\\])+\]|\\p\{{\w+\}}|{_CODE}|\\.")


class Named(str):
    """A pattern that knows what it matches, such as `date`. Printers name their steps after it."""

    __slots__ = ("noun",)
    noun: str


def named(pattern: str, noun: str) -> Named:
    own = Named(pattern)
    own.noun = noun
    return own


def literal(text: str, special: str = r"\.^$*+?()[]{}|") -> str:
    """A pattern that matches the text."""
    return "".join(f"\\{c}" if c in special else _visible(c) for c in text)


def _visible(character: str) -> str:
    # A mark or a right-to-left letter is spelt by its code too, or it would garble the line.
    code = ord(character)
    is_garbling = 0x300 <= code < 0x370 or 0x483 <= code < 0x1E00 or 0xFB00 <= code < 0xFF00
    if character.isprintable() and not is_garbling and code <= 0xFFFF:
        return character
    return _ESCAPES.get(character) or (rf"\u{code:04x}" if code <= 0xFFFF else rf"\U{code:08x}")


def one_of(characters: Iterable[str], negated: bool = False) -> str:
    """A class of these characters, with ranges for their runs."""
    codes, parts = sorted(set(map(ord, characters))), []
    if len(codes) == 1 and not negated:
        return literal(chr(codes[0]))
    for _, run in groupby(enumerate(codes), lambda pair: pair[1] - pair[0]):
        some = [literal(chr(code), r"\^[]-") for _, code in run]
        parts += [f"{some[0]}-{some[-1]}"] if len(some) > 3 else some
    return f"[{'^' * negated}{''.join(parts)}]"


def either(patterns: Iterable[str]) -> str:
    """A pattern for any one of these, which can stand in a sequence."""
    found = sorted(set(patterns), key=lambda pattern: (-len(pattern), pattern))
    some = [pattern for pattern in found if pattern]
    is_atom = len(some) == 1 and (len(some[0]) == 1 or ATOM.fullmatch(some[0]))
    if len(found) < 2:
        return "".join(found)
    return (some[0] if is_atom else f"(?:{'|'.join(some)})") + "?" * ("" in found)


def with_counts(pattern: str) -> str:
    r"""The pattern with a count, such as `\d{4}`, for each run of three digits or more."""

    def counted(run: re.Match[str]) -> str:
        count = sum(int(n or 1) for n in re.findall(r"\\d(?:\{(\d+)\})?", run[1] or ""))
        return rf"\d{{{count}}}" if count > 2 else run[0]

    return re.sub(rf"((?:\\d(?:\{{\d+\}})?(?![?*+{{]))+)|{ATOM.pattern}", counted, pattern)


def dot_all(pattern: str) -> str:
    """The pattern with the flag that lets a dot match a line break, if it has a dot."""
    return "(?s)" * ("." in ATOM.sub("", pattern)) + pattern


def _outline(pattern: str) -> str:
    """The pattern with an underscore for each escape, set and outermost group."""
    outer = ATOM.sub("_", pattern)
    while (shorter := re.sub(r"\([^()]*\)", "_", outer)) != outer:
        outer = shorter
    return outer


def captured(pattern: str) -> str:
    """The pattern as a numbered group."""
    is_group = pattern.startswith("(?:") and _outline(pattern) == "_"
    return f"({pattern[3:-1] if is_group else pattern})"


def whole(pattern: str) -> str | None:
    """What lies between `^` and `$`, if the pattern has to match a whole text."""
    flags, bare = "(?s)" * pattern.startswith("(?s)"), pattern.removeprefix("(?s)")
    outer = _outline(bare)
    is_whole = outer[:1] == "^" and outer[-1:] == "$" and "|" not in outer
    return flags + bare[1:-1] if is_whole else None


def respelled(pattern: str, end: str = "$", code: Callable[[int], str] | None = None) -> str:
    """The pattern with a target's own anchor for the end, and its own escape for a code point."""

    def coded(found: re.Match[str]) -> str:
        return code(int(found[0][2:], 16)) if code and len(found[0]) > 2 else found[0]

    def spelt(found: re.Match[str]) -> str:
        return end if found[0] == "$" else re.sub(rf"{_CODE}|\\.", coded, found[0])

    return re.sub(rf"{ATOM.pattern}|\$", spelt, pattern)
