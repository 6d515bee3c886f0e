"""Finds chains of `replace` calls that bring some cells closer to their outputs.

The search is greedy. Each step mends the first mismatch between a cell and its output.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

import regex

from synthmill.domains.text.operators.caches import cached
from synthmill.domains.text.operators.graphemes import common_start, fold
from synthmill.domains.text.operators.patterns import (
    BRACKETS,
    DIGIT,
    FURTHER_TOKENS,
    HUMP,
    LETTERS_OR_DIGITS,
    LINE,
    PUNCTUATION,
    TOKEN,
    Pattern,
    Token,
    enclosed,
    whole,
)

_MOST_STEPS = 5
_MOST_CHAINS = 3
_LONGEST_CELL = 500
_LONGEST_NEW = 12
_TOKENS = [TOKEN[name] for name in ("digits", "number", "letters", "spaces")]
_TOKENS += [token for token in FURTHER_TOKENS if token not in (HUMP, LINE)]
# In a script without case, words may have no spaces between them.
_UNSPACED = regex.compile(r"\p{Lo}")
_INNER_MARK = regex.compile(r"(\p{L}{2})(['’])(\p{L})")
_MARKS = " \t.,;:|/\\_-="
_LITERALS = (
    regex.compile(r"&#?\w+;|[\p{L}\p{M}]+\.?|[^\p{L}\p{N}]+"),
    LETTERS_OR_DIGITS,
    regex.compile(r"\X"),
)

Step = tuple[Pattern, str]  # What to replace, and with what.
Pairs = list[tuple[str, str]]  # Each example's cell, as rewritten so far, and its output.


def find_replacements(
    cells: Sequence[str], outputs: Sequence[str], sample: Sequence[str]
) -> list[tuple[Step, ...]]:
    """The best few chains. A word is only replaced if several rows of the sample have it."""
    pairs = [(c, o) for c, o in zip(cells, outputs, strict=True) if c and o]
    if not pairs or max(len(cell) for cell, _ in pairs) > _LONGEST_CELL:
        return []
    if all(output in cell for cell, output in pairs):
        return []
    chains = _chains(pairs, sample)
    anchored = list(map(_from_first_shared_word, *zip(*pairs, strict=True)))
    if anchored != pairs:
        chains += _chains(anchored, sample)
    return list(dict.fromkeys([*chains[:_MOST_CHAINS], *islice(_dropped_apostrophes(pairs), 1)]))


def _dropped_apostrophes(pairs: Pairs) -> Iterator[tuple[Step, ...]]:
    """Deletes an apostrophe that the output lacks, so that a loop doesn't split its word there."""
    for cell, output in pairs:
        for before, mark, after in _INNER_MARK.findall(cell):
            if fold(before + after) in fold(output):
                yield ((mark, ""),)


def _from_first_shared_word(cell: str, output: str) -> tuple[str, str]:
    """The cell and the output from the output's first word that the cell has too."""
    starts = {
        fold(word[0]): word.start() for word in reversed(list(LETTERS_OR_DIGITS.finditer(cell)))
    }
    for word in LETTERS_OR_DIGITS.finditer(output):
        if fold(word[0]) in starts:
            return cell[starts[fold(word[0])] :], output[word.start() :]
    return cell, output


def _chains(pairs: Pairs, sample: Sequence[str], room: int = _MOST_STEPS) -> list[tuple[Step, ...]]:
    """The steps that match the most of the outputs, each followed by the best chain from there."""
    reached = list(map(_matched_length, pairs))
    tried = {}
    for pair, reach in zip(pairs, reached, strict=True):
        for step in _steps(*pair, sample) if reach < len(pair[1]) or len(pair[0]) > reach else ():
            if not _is_progress(pair, reach, step) or _copies_a_word(step, pair[0]):
                continue
            after = [(_replaced(cell, *step), output) for cell, output in pairs]
            further = list(map(_matched_length, after))
            if all(map(int.__ge__, further, reached)) and not _is_an_insertion(step, pairs):
                tried[step] = sum(further), after
        if tried:
            break
    # A token that matches more may also replace too much, so the best literal is followed up too.
    ranked = sorted(tried, key=lambda step: (-tried[step][0], len(step[1])))
    literals = [step for step in ranked if isinstance(step[0], str)]
    ties = [step for step in ranked if tried[step][0] == tried[ranked[0]][0]]
    winners = (literals or ranked)[:1]
    if room == _MOST_STEPS:
        winners = list(dict.fromkeys(literals[:1] + ties))[:_MOST_CHAINS]
    return [
        (step, *rest)
        for step in winners
        for rest in (_chains(tried[step][1], sample, room - 1) if room > 1 else []) or [()]
    ]


def _is_an_insertion(step: Step, pairs: Pairs) -> bool:
    """Whether the step puts words in place of each cell's only separator.

    Such words are better explained as a constant between two pieces.
    """
    old, new = step
    is_once = all(_replaced(cell, old, "\0").count("\0") == 1 for cell, _ in pairs)
    is_mark = old in (PUNCTUATION, TOKEN["spaces"]) or (
        isinstance(old, str) and not old.strip(_MARKS)
    )
    return is_mark and is_once and bool(LETTERS_OR_DIGITS.search(new))


def _copies_a_word(step: Step, cell: str) -> bool:
    """Whether the new text has a word of the cell, so the step would only suit this one cell."""
    return not set(LETTERS_OR_DIGITS.findall(step[1])).isdisjoint(LETTERS_OR_DIGITS.findall(cell))


@cached(64)
def _plain(text: str) -> str:
    """Normalises case and white space, since other operators deal with those."""
    return " ".join(text.lower().split())


def _matched_length(pair: tuple[str, str]) -> int:
    """The length of the common prefix of a cell and its output, plus one if they are equal."""
    cell, output = map(_plain, pair)
    return len(common_start([cell, output])) + (cell == output)


def _steps(cell: str, output: str, sample: Sequence[str]) -> Iterator[Step]:
    """Each pattern that matches at the first mismatch, with each text that may replace it."""
    at, there = _first_mismatch(cell, output)
    for old, start, stop in _patterns_at(cell, at, sample):
        first = there - (at - start)
        following = _plain(cell[stop : stop + 2])[:1]
        # The text after the match may be replaced by a later step, unless it starts a word.
        is_kept = following.isalpha() or (following.isdecimal() and old is not DIGIT)
        for last in range(max(first, 0), min(first + _LONGEST_NEW, len(output)) + 1):
            if not is_kept or _plain(output[last : last + 2])[:1] == following:
                yield old, output[first:last]


def _first_mismatch(cell: str, output: str) -> tuple[int, int]:
    """The offsets in the cell and in the output at which they first differ."""
    at = there = 0
    while at < len(cell):
        if cell[at].lower() == output[there : there + 1].lower():
            there += 1
        elif not (cell[at].isspace() and (at == 0 or cell[at - 1].isspace())):
            break
        at += 1
    return at, there


def _patterns_at(cell: str, at: int, sample: Sequence[str]) -> Iterator[tuple[Pattern, int, int]]:
    """The patterns that match at a mismatch, each with the span of its match."""
    # A space may belong to the match after it, and a text that grew lies just before the mismatch.
    places = [at] + [at + 1] * cell[at : at + 1].isspace()
    for place in places + [at - 1] * bool(cell[max(at - 1, 0) : at].strip()):
        for found in _matches_at(cell, place, _LITERALS):
            if _may_be_replaced(old := found[0], sample):
                is_word = len(old) > 1 and old.isalpha() and not _UNSPACED.search(old)
                yield whole.function(old) if is_word else old, found.start(), found.end()
        for token in _TOKENS + [enclosed.function(pair) for pair in BRACKETS if pair[0] in cell]:
            patterns = [token.pattern] if token.alphabet.match(cell, place) else []
            for found in _matches_at(cell, place, patterns):
                yield token, found.start(), found.end()


def _matches_at(
    cell: str, place: int, patterns: Sequence[regex.Pattern[str]]
) -> Iterator[regex.Match[str]]:
    for pattern in patterns:
        found = next((match for match in pattern.finditer(cell) if match.end() > place), None)
        if found and found.start() <= place:
            yield found


def _may_be_replaced(old: str, sample: Sequence[str]) -> bool:
    if not any(map(str.isalnum, old)) or (len(old) == 1 and not old.isascii()):
        return True
    word = old.strip("&#;.")
    cells = (
        cell for cell in set(sample) if old in cell and word in LETTERS_OR_DIGITS.findall(cell)
    )
    return len(list(islice(cells, 2))) == 2


def _replaced(cell: str, old: Pattern, new: str) -> str:
    return new.join(_around(cell, old)) if isinstance(old, Token) else cell.replace(old, new)


@cached(256)
def _around(cell: str, token: Token) -> list[str]:
    """The texts around a token's matches, which many new texts are tried between."""
    edges = [0, *(edge for found in token.pattern.finditer(cell) for edge in found.span()), None]
    return [cell[start:stop] for start, stop in zip(edges[::2], edges[1::2], strict=True)]


def _is_progress(pair: tuple[str, str], before: int, step: Step) -> bool:
    """Whether the step makes the cell match its output to the end, or for one more of its words."""
    cell, output = pair
    new = _replaced(cell, *step)
    if (now := _matched_length((new, output))) <= before:
        return False
    text, kept = _plain(new), _plain(_replaced(cell, step[0], " "))
    if text == _plain(output):
        return bool(kept)
    if isinstance(step[0], str) and step[0].isalpha() and not step[0].isascii() and step[1]:
        return now > before + len(step[1])
    matched = before + len(step[1].strip())
    word = next((word for word in LETTERS_OR_DIGITS.finditer(text) if word.end() > matched), None)
    return word is not None and word.end() <= now and word[0][-2:] in kept
