"""Patterns for the text before and after a date or a number."""

from collections.abc import Collection, Mapping
from itertools import accumulate
from typing import NamedTuple

import regex

from synthmill.domains.text.lowering.regexes import dot_all, either, literal

_RUN = regex.compile(r"\d+|[\p{L}\p{M}]+|.", regex.DOTALL)
_DIGITS = regex.compile(r"(\[\^.*?\]|\\[^d])|(?:\\d)+(?:\{\d+\})?")
_LONGEST_TIGHT = 32
_REACH = 12  # The engine's patterns reach over fewer characters than this between two digits.
_MOST_TIGHT = 4  # More contexts than this on one side are generalised.


class Context(NamedTuple):
    """The text on one side of a value."""

    is_before: bool
    # This admits only texts that the engine treats alike. None if there is no such pattern.
    sound: str | None
    # This is shorter, or more general. The engine may find another value in a text that it admits.
    loose: str


def context(
    text: str, is_before: bool, counted: int | None, words: Mapping[str, str] | None
) -> Context:
    """`counted` is how many values on this side the program counts, or None if it counts from the
    other side. `words` are the patterns for the words that may be named, or None if any may be.
    """
    runs = _RUN.findall(text)
    parts = [_tight(run, words) for run in runs]
    tight = None if None in parts or len(text) > _LONGEST_TIGHT else "".join(map(str, parts))
    if words is None:
        tight = _nearby(runs[::-1] if is_before else runs, is_before, counted) or tight
    outward = runs[::-1] if is_before else runs
    near = next((n for n, run in enumerate(outward) if _is_content(run)), len(outward))
    loose = [literal(run) for run in outward[:near]]
    if rest := outward[near:]:
        has_digits = any(run.isdecimal() for run in rest)
        if counted and has_digits:
            return Context(is_before, tight, _shape(text))
        first = r"\d" if rest[0].isdecimal() else "[A-Za-z]" if rest[0][0].isascii() else "[^ -~]"
        loose += [
            first,
            r"\D*" if counted is not None and not has_digits else ".*" + "?" * is_before,
        ]
    return Context(is_before, tight, "".join(loose[::-1] if is_before else loose))


def _is_content(run: str) -> bool:
    return run.isalnum() or len(run) > 1 or bool(regex.match(r"[\p{So}\p{M}]", run))


def _tight(run: str, words: Mapping[str, str] | None) -> str | None:
    if run.isdecimal():
        return r"\d" * len(run) if len(run) < 3 else rf"\d{{{len(run)}}}"
    return words.get(run) if _is_content(run) and words is not None else literal(run)


def _nearby(outward: list[str], is_before: bool, counted: int | None) -> str | None:
    """The text beside a value, as far as the engine looks, if nothing past that can matter."""
    ends = accumulate(map(len, outward))
    stops = (
        n for n, end in enumerate(ends, 1) if end >= _REACH and not _is_content(outward[n - 1])
    )
    near = outward[: next(stops, 0)]
    is_counted = is_before or counted is not None
    if not near or any(map(str.isdecimal, outward if is_counted else near)):
        return None
    parts = [*map(literal, near), r"\D*" if is_counted else ".*"]
    return "".join(parts[::-1] if is_before else parts)


def _shape(text: str) -> str:
    """The text's runs of digits, with the punctuation that stands alone between them."""
    runs = regex.findall(r"\d+|\D+", text)
    free = (r"\D*[^\d\s.,]\D*" if any(map(_is_content, run)) else literal(run) for run in runs)
    return "".join(r"\d+" if run.isdecimal() else own for run, own in zip(runs, free, strict=True))


def sides(contexts: Collection[Context], only_sound: bool) -> tuple[list[str], list[str]]:
    """The patterns for what may stand before a value, and for what may stand after it."""

    def side(is_before: bool) -> list[str]:
        own = [each for each in contexts if each.is_before == is_before]
        sound = {each.sound for each in own if each.sound is not None}
        if only_sound:
            return sorted(sound)
        if len(sound) > 1:  # Other dates or numbers beside this one vary in length too.
            sound = {_DIGITS.sub(lambda run: run[1] or r"\d+", pattern) for pattern in sound}
        is_tight = len(sound) <= _MOST_TIGHT and all(each.sound is not None for each in own)
        return sorted(sound if is_tight else {each.loose for each in own})

    return side(True), side(False)


def around(before: Collection[str], core: str, after: Collection[str]) -> str:
    """A pattern for a whole text."""
    return dot_all(f"^{either(before)}{core}{either(after)}$")
