"""Measures of a text, and changes to it that cutting and joining can't make."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Literal

from synthmill.domains.text.computed.functions import Examples, conversion
from synthmill.domains.text.operators.graphemes import common_start

TITLES = r"^(?:(?:mrs?|ms|miss|mx|dr|prof|rev|sir|dame|fr|hon|capt|col|gen|lt|sgt)(?:\.\s*|\s+))+"
SUFFIXES = r"(?:,?\s+(?:(?i:jr|sr|esq|ph\.?d)|I{2,3}|IV|M\.?D|D\.?D\.?S|MBA|CPA|RN)\.?)+$"


@conversion("the number of characters in {0}", cost=22, invents=True)
def character_count(text: str) -> int:
    return len(text)


@conversion("the number of words in {0}", cost=22, invents=True)
def word_count(text: str) -> int:
    return len(text.split())


def _marks(examples: Examples) -> Iterator[tuple[str]]:
    counts = Counter(mark for text, _ in examples for mark in re.findall(r"[^\w\s]", text))
    yield from ((mark,) for mark, _ in counts.most_common(4))


@conversion("the number of items in {0} when split at {1}", propose=_marks, invents=True)
def item_count(text: str, *, separator: str) -> int:
    return len(text.split(separator)) if text.strip() else 0


@conversion("{0} backwards", invents=True)
def backwards(text: str) -> str:
    return text[::-1]


def _masks(examples: Examples) -> Iterator[tuple[int, int, str, str]]:
    for text, output in examples:
        found = re.search(r"([*xX#•.?_-])\1", output)
        if found and found[0] not in text and len(output) >= len(text):
            before, after = output.partition(found[1])[0], output.rpartition(found[1])[2]
            first = max(n for n in range(len(before) + 1) if before.endswith(text[:n]))
            last = max(n for n in range(len(after) + 1) if after.startswith(text[len(text) - n :]))
            # A longer part that stays is a field, such as an address's domain, and not a count.
            if max(first, last) <= 8:
                yield from ((first, last, found[1], which) for which in ("all", "alphanumeric"))


@conversion("{0} with {3} for all but its first {1} and last {2} characters", propose=_masks)
def mask(
    text: str, *, first: int, last: int, filler: str, which: Literal["all", "alphanumeric"]
) -> str:
    """Unless `which` is `all`, punctuation and spaces stay."""
    return "".join(
        filler[:1] if first <= n < len(text) - last and (which == "all" or c.isalnum()) else c
        for n, c in enumerate(text)
    )


def _paddings(examples: Examples) -> Iterator[tuple[int, str, str]]:
    """A filler is padding only if the examples have different amounts of it."""
    parts = [output.partition(text) for text, output in examples if text and text in output]
    lefts, rights = [before[::-1] for before, _, _ in parts], [after for _, _, after in parts]
    for side, besides in ("left", lefts), ("right", rights):
        for filler in sorted({each[0] for each in besides if each and not each[0].isalpha()}):
            counts = [len(each) - len(each.lstrip(filler)) for each in besides]
            widths = {len(own[1]) + n for own, n in zip(parts, counts, strict=True) if n}
            if len(set(counts)) > 1 == len(widths):
                yield min(widths), filler, side


@conversion("{0} padded on the {3:bare} with {2}, up to {1} characters", propose=_paddings)
def pad(text: str, *, width: int, filler: str, side: Literal["left", "right"]) -> str:
    padding = filler[:1] * (width - len(text))
    return padding + text if side == "left" else text + padding


def _limits(examples: Examples) -> Iterator[tuple[int, int, str]]:
    for text, output in examples:
        kept = len(common_start([text, output]))
        if output[kept:].strip() in ("...", "…") and 0 < kept < len(text):
            yield from ((limit, kept, output[kept:]) for limit in (kept, len(output)))


@conversion("{0}, or its first {2} characters and {3} if it has over {1}", cost=8, propose=_limits)
def truncate(text: str, *, limit: int, kept: int, ending: str) -> str:
    return text[:kept] + ending if len(text) > limit else text


def _affixes(examples: Examples, is_added: bool) -> Iterator[tuple[str, str]]:
    """An affix is optional if some cell stays as it is."""
    for pair in examples if any(text == output for text, output in examples) else ():
        short, long = pair if is_added else pair[::-1]
        for side, step in ("start", -1), ("end", 1):
            stem, whole = short[::step], long[::step]
            affix = whole[len(stem) :]
            # Several letters inside a word are a part of that word.
            is_in_a_word = len(affix) > 1 and (stem[-1:] + affix[0]).isalpha()
            if affix and whole.startswith(stem) and not is_in_a_word:
                yield affix[::step], side


@conversion("{0} without any {1} at its {2:bare}", cost=44, propose=lambda e: _affixes(e, False))
def without_affix(text: str, *, affix: str, side: Literal["start", "end"]) -> str:
    return text.removeprefix(affix) if side == "start" else text.removesuffix(affix)


@conversion("{0} with {1} at its {2:bare}, once", cost=44, propose=lambda e: _affixes(e, True))
def with_affix(text: str, *, affix: str, side: Literal["start", "end"]) -> str:
    if side == "start":
        return affix + text.removeprefix(affix)
    return text.removesuffix(affix) + affix


def _if_titled(examples: Examples) -> Iterator[tuple[()]]:
    if any(re.match(TITLES, text, re.I) or re.search(SUFFIXES, text[-30:]) for text, _ in examples):
        yield ()


@conversion("{0} without titles such as Dr. and suffixes such as Jr.", cost=4, propose=_if_titled)
def bare_name(text: str) -> str:
    name = re.sub(TITLES, "", text.strip(), flags=re.IGNORECASE)
    return name[:-30] + re.sub(SUFFIXES, "", name[-30:])


@conversion("any title such as Dr. in {0}", propose=_if_titled)
def name_title(text: str) -> str:
    found = re.match(TITLES, text.strip(), re.IGNORECASE)
    return found[0].strip() if found else ""


@conversion("any suffix such as Jr. in {0}", propose=_if_titled)
def name_suffix(text: str) -> str:
    found = re.search(SUFFIXES, text.strip()[-30:])
    return found[0].lstrip(", ") if found else ""


def _character_maps(examples: Examples) -> Iterator[tuple[str, str]]:
    """Any texts of equal lengths have a map, so most of its uses must be repeats."""
    if all(len(text) == len(output) for text, output in examples):
        pairs = Counter(pair for each in examples for pair in zip(*each, strict=True))
        changed = sorted(pair for pair in pairs if pair[0].lower() != pair[1].lower())
        if len(changed) > 1 and sum(pairs[pair] for pair in changed) >= 2 * len(changed):
            yield "".join(old for old, _ in changed), "".join(new for _, new in changed)


@conversion("{0} with each of {1} replaced by its like in {2}", cost=60, propose=_character_maps)
def translate(text: str, *, old: str, new: str) -> str:
    return text.translate(str.maketrans(old, new))


def _replacements(examples: Examples) -> Iterator[tuple[str]]:
    for text, part, output in examples:
        if part and part != text and part in text:
            before, _, after = text.partition(part)
            rest = after.partition(part)[0]
            yield ("",)
            if output.startswith(before) and part not in output:
                yield (output[len(before) : output.rfind(rest) if rest else None],)


@conversion("{0} with each {1} replaced by {2}", cost=30, propose=_replacements)
def replace_part(text: str, part: str, *, new: str) -> str | None:
    """Taking a part out leaves single spaces."""
    if len(text) * len(new) > 10**6:
        return None
    replaced = text.replace(part, new) if part else text
    return replaced if new else " ".join(replaced.split())


def _separators(examples: Examples) -> Iterator[tuple[str]]:
    for *cells, output in examples:
        first, second, *_ = [*filter(None, map(str.strip, cells)), "", ""]
        between = output.partition(first)[2].partition(second)[0] if second else ""
        if between and not any(map(str.isalnum, between)):
            yield (between,)


@conversion("{1} joined by {0}, without those that are empty", cost=44, propose=_separators)
def join_filled(*cells: str, separator: str) -> str:
    return separator.join(cell.strip() for cell in cells if cell.strip())
