"""How the number that `read_number` finds in a text is written."""

import re
from collections.abc import Hashable, Iterator
from typing import NamedTuple

import regex

from synthmill.domains.text.lowering.layouts.contexts import Context, context
from synthmill.domains.text.operators.graphemes import ascii_digits
from synthmill.domains.text.operators.numbers.reading import DIGITS, MAGNITUDE, numbers
from synthmill.domains.text.operators.patterns import nth_index

# Text of these classes, before and after a number, has nothing that could be read as a part of it.
PLAIN = r"[^\d.,(−–-]*", r"[^\d)−-]*"
_JOINING = r"(?:[\s.,'’]|[eE][-+]?)"
SPACED_GROUP = r"(?:^|[^\d.,])\d{1,3} \d{3}(?:\D|$)"
_FEW_DECIMALS, MANY_DIGITS = 3, 8


class Sign(NamedTuple):
    """How a number's context gives its sign. Contexts with equal signs can be combined freely."""

    # One of: "+"; "minus" for a hyphen just before the digits; "before", "after" or "both" for the
    # side that makes it negative.
    kind: str
    is_opened: bool  # A bracket before it would make it negative if another came after it.


class Beside(NamedTuple):
    sign: Sign
    context: Context
    admits_minus: bool = False  # A hyphen between this context and the digits is a minus sign.


class Trait(NamedTuple):
    """One of: group and lakhs, with their mark; digits, decimals and exponent, with a count;
    magnitude, with its word; bare, for no digit before the decimal mark; neighbour, for another
    number that is a space away; spaced, for digits that are grouped by a space; unknown.
    """

    name: str
    value: str | int = 0


def facts(text: str, style: str, n: int, names_words: bool = False) -> Iterator[Hashable]:
    found = numbers(text, style)
    index = nth_index(n, len(found))
    if index is None or found[index].value is None:
        return
    match = list(DIGITS.finditer(ascii_digits(text)))[index]
    if match[0] != found[index].digits:
        yield Trait("unknown")
        return
    yield from _traits(match, style[0])
    start, stop = match.span()
    if style.endswith("K") and (word := MAGNITUDE.match(text, stop)):
        yield Trait("magnitude", word[0])
        stop = word.end()
    before, after = text[:start], text[stop:]
    if re.search(SPACED_GROUP, text):
        yield Trait("spaced")
    elif re.search(r"\d $", before) or re.match(r" \d", after):
        yield Trait("neighbour")
    sign = _sign(before, after, style)
    if sign.kind == "before" and before[-1] == "-" and not _is_negative(before[:-1], after, style):
        sign, before = Sign("minus", "(" in before), before[:-1]
    for is_before, side in (True, before), (False, after):
        counted = abs(n) - 1 if is_before == (n > 0) else None
        own = _refined(
            context(side, is_before, counted, None if names_words else {}), side, sign, style
        )
        yield Beside(sign, own, is_before and _is_negative(before + "-", "", style))


def _traits(match: re.Match[str], mark: str) -> Iterator[Trait]:
    whole, _, fraction = match[0].lower().partition("e")[0].partition(mark)
    if groups := re.findall(r"\D\d+", whole):
        yield Trait("lakhs" if len(groups[0]) == 3 else "group", groups[0][0])
    if not whole:
        yield Trait("bare")
    if (digits := sum(map(str.isdecimal, whole))) > MANY_DIGITS:
        yield Trait("digits", digits)
    if fraction:
        yield Trait("decimals", max(len(fraction), _FEW_DECIMALS))
    if match[1]:
        yield Trait("exponent", 9 if abs(int(match[1])) <= 9 else 99)


def _is_negative(before: str, after: str, style: str) -> bool:
    """Whether the engine takes a number between these texts for a negative one."""
    found = numbers(f"{before}1{after}", style)
    place = len(numbers(before, style))
    return place < len(found) and (found[place].value or 0) < 0


def _sign(before: str, after: str, style: str) -> Sign:
    if not _is_negative(before, after, style):
        return Sign("+", "(" in before)
    alone = {"before": (before, ""), "after": ("", after)}
    kind = next((side for side, texts in alone.items() if _is_negative(*texts, style)), "both")
    return Sign(kind, "(" in before)


def _refined(found: Context, text: str, sign: Sign, style: str) -> Context:
    """The context, given what the engine takes for a part of a number."""
    is_before = found.is_before
    # With other digits, a neighbour that is one mark away could become a part of the number.
    if regex.search(rf"\d{_JOINING}$" if is_before else rf"^{_JOINING}\d", text):
        found = found._replace(sound=None)
    if regex.match("[A-DF-Za-df-z]", text[-1:] if is_before else text) and "." in found.loose:
        # An `e` between digits starts an exponent.
        found = found._replace(loose=found.loose.replace("[A-Za-z]", "[A-DF-Za-df-z]"))
    plain = PLAIN[not is_before]
    # A hyphen after a letter is no minus sign, so what comes before one has to be known.
    if re.fullmatch(plain, text) and not (is_before and sign.kind == "minus"):
        is_sound = is_before or not style.endswith("K")
        has_words = found.sound is None or any(map(str.isalpha, text))
        sound = plain if has_words and is_sound else found.sound
        return found._replace(sound=sound, loose=plain)
    return found
