"""Operators that rewrite a whole text: replacing, squeezing spaces, and Unicode normalisation."""

import re
import unicodedata
from html.entities import name2codepoint

import regex

from synthmill.domains.text.operators.costs import JOIN_COST, character_costs
from synthmill.domains.text.operators.graphemes import cuts, strip_marks
from synthmill.domains.text.operators.patterns import Pattern, locator_price, spans, unmatched
from synthmill.search.program.expression import NO_OUTPUT, Const, Expr, NoOutput
from synthmill.search.program.operators import operator, priced_by_literals

# Replacing one match costs about as much as concatenating the texts on its two sides.
_REPLACE_COST = 36
_SHORT_FILLER = 3
_MANY_MARKS = regex.compile(r"[\p{M}\uff9e\uff9f]{100,}")  # The two others decompose to marks.
_MARK_PAIRS_A_UNIT = 200
_FORM_COSTS = {"NFKC": 10, "NFC": 8, "NFD": 12, "NFKD": 14}
NORMAL_FORMS = tuple(_FORM_COSTS)
# Unicode doesn't decompose these Latin letters into a plain letter and an accent.
PLAIN_LETTERS = str.maketrans(
    dict(zip("ŁłØøĐđÐðĦħŦŧı", "LlOoDdDdHhTti", strict=True))
    | {"ß": "ss", "ẞ": "SS", "Æ": "AE", "æ": "ae", "Œ": "OE", "œ": "oe", "Þ": "Th", "þ": "th"}
)
ENTITY = re.compile("&(?:[A-Za-z][A-Za-z0-9]{1,7}|#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6});")
NAMED_CHARACTERS = {name: chr(code) for name, code in name2codepoint.items()} | {"apos": "'"}
# These ranges leave out the null character, the surrogates and a block of noncharacters.
NUMBERED_CHARACTERS = (1, 0xD7FF), (0xE000, 0xFDCF), (0xFDF0, 0x10FFFF)


def filler_cost(text: Expr) -> int:
    """The cost of a literal that is inserted between the parts of a text."""
    match text:
        case Const(str(filler)) if filler:
            return JOIN_COST + sum(character_costs(filler))
    return 0


def _replace_fuel(text: str, old: Pattern, new: str) -> int:
    """The fuel that `replace` needs before it runs.

    A short replacement needs none: it makes the text only a few times as long, and the result's
    length is charged afterwards.
    """
    return len(new) * len(spans(text, old)[0]) if len(new) > _SHORT_FILLER and old else 0


@operator(
    lambda _, old, new: _REPLACE_COST + locator_price(old) + filler_cost(new), fuel=_replace_fuel
)
def replace(text: str, old: Pattern, new: str) -> str:
    return new.join(unmatched(text, old)) if old else text


@operator(10)
def squeeze(text: str) -> str:
    return " ".join(text.split())


@operator(14, fuel=lambda _, width: max(width, 0))
def zero_pad(text: str, width: int) -> str:
    return "0" * max(width - len(cuts(text)) + 1, 0) + text


@operator(12)
def unescape(text: str) -> str:
    return ENTITY.sub(_character, text) if "&" in text else text


def _character(entity: re.Match[str]) -> str:
    """The character that a reference stands for, or else the reference as it is."""
    name = entity[0][1:-1]
    if name[0] != "#":
        return NAMED_CHARACTERS.get(name, entity[0])
    code = int(name[2:], 16) if name[1] in "xX" else int(name[1:])
    return chr(code) if any(a <= code <= b for a, b in NUMBERED_CHARACTERS) else entity[0]


def _reordered(text: str, *_: str) -> int:
    """Normalizing sorts each run of marks in quadratic time, and no signal interrupts it."""
    if len(text) < 1000 or text.isascii():
        return 0
    return sum(len(run) ** 2 for run in _MANY_MARKS.findall(text)) // _MARK_PAIRS_A_UNIT


@operator(8, fuel=_reordered)
def unaccent(text: str) -> str:
    return strip_marks(text).translate(PLAIN_LETTERS)


@operator(10, name="strip_marks", fuel=_reordered)
def without_marks(text: str) -> str:
    return strip_marks(text)


@operator(priced_by_literals(lambda form: _FORM_COSTS.get(form, 0)), fuel=_reordered)
def normalize(text: str, form: str) -> str | NoOutput:
    return unicodedata.normalize(form, text) if form in _FORM_COSTS else NO_OUTPUT  # type: ignore[arg-type]


# These conversions tidy a cell, so the search also takes parts of what they give.
SOURCE_FUNCTIONS = "url_decode", "bare_name"
REWRITES = {
    op.name: op for op in (replace, squeeze, zero_pad, unescape, unaccent, without_marks, normalize)
}
