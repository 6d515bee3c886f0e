"""RobustFill's string language (Devlin et al. 2017), with the edits of ExeDec (Shi et al. 2024).

It is a little larger than theirs, since cuts and edits nest in any order and to any depth.
It has no inverses. A network that was trained on `random_task` writes its programs.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from random import Random
from string import ascii_letters, ascii_lowercase, ascii_uppercase, digits
from typing import Any, Literal

import synthmill
from synthmill import Call, Const, Input

DELIMITERS = tuple("&,.?!@()[]%{}/:;$#\"' ")
CHARACTERS = (*ascii_letters, *digits, *DELIMITERS)
TYPES = {
    "NUMBER": "[0-9]+",
    "WORD": "[A-Za-z]+",
    "ALPHANUM": "[A-Za-z0-9]+",
    "ALL_CAPS": "[A-Z]+",
    "PROP_CASE": "[A-Z][a-z]+",
    "LOWER": "[a-z]+",
    "DIGIT": "[0-9]",
    "CHAR": "(?s).",
}
CASES = {"ALL_CAPS": str.upper, "LOWER": str.lower, "PROPER": str.capitalize}
SIDES = "START", "END"
_PATTERNS = {name: re.compile(TYPES.get(name) or re.escape(name)) for name in (*TYPES, *DELIMITERS)}

Delimiter, Character = Literal[DELIMITERS], Literal[CHARACTERS]
Type, Pattern = Literal[tuple(TYPES)], Literal[tuple(_PATTERNS)]
Case, Side = Literal[tuple(CASES)], Literal[SIDES]
Index = Literal[1, 2, 3, 4, 5, -1, -2, -3, -4, -5]
Position = Literal[(*range(1, 101), *range(-1, -101, -1))]

robustfill = synthmill.Language("robustfill")
robustfill.task_type(str, gives=str)
robustfill.use_generator(Path(__file__).with_name("robustfill_models"))


@lru_cache(4096)
def _spans(text: str, pattern: str) -> list[tuple[int, int]]:
    return [match.span() for match in _PATTERNS[pattern].finditer(text)]


def _span(text: str, pattern: str, index: int) -> tuple[int, int] | None:
    spans = _spans(text, pattern)
    return spans[index - (index > 0)] if abs(index) <= len(spans) else None


@robustfill.operator(infix="+")
def concat(start: str, end: str) -> str:
    return start + end


@robustfill.operator
def const(character: Character) -> str:
    return character


@robustfill.operator
def substr(text: str, first: Position, last: Position) -> str:
    start, end = (min(p - 1, len(text)) if p > 0 else max(len(text) + p, 0) for p in (first, last))
    return text[start : end + 1] if start < end else ""


@robustfill.operator
def get_span(
    text: str, left: Pattern, i: Index, start: Side, right: Pattern, j: Index, end: Side
) -> str:
    first, last = _span(text, left, i), _span(text, right, j)
    return text[first[start == "END"] : last[end == "END"]] if first and last else ""


@robustfill.operator
def get_token(text: str, type: Type, index: Index) -> str:
    span = _span(text, type, index)
    return text[span[0] : span[1]] if span else ""


@robustfill.operator
def get_upto(text: str, pattern: Pattern) -> str:
    span = _span(text, pattern, 1)
    return text[: span[1]] if span else ""


@robustfill.operator
def get_from(text: str, pattern: Pattern) -> str:
    span = _span(text, pattern, 1)
    return text[span[1] :] if span else ""


@robustfill.operator
def to_case(text: str, case: Case) -> str:
    return CASES[case](text)


@robustfill.operator
def replace(text: str, old: Delimiter, new: Delimiter) -> str:
    return text.replace(old, new)


@robustfill.operator
def trim(text: str) -> str:
    return text.strip()


@robustfill.operator
def get_first(text: str, type: Type, count: Index) -> str:
    return "".join(_PATTERNS[type].findall(text)[:count])


@robustfill.operator
def get_all(text: str, type: Type) -> str:
    return "".join(_PATTERNS[type].findall(text))


@robustfill.operator
def substitute(text: str, type: Type, index: Index, character: Character) -> str:
    match = get_token(text, type, index)
    return text.replace(match, character, 1) if match else text


@robustfill.operator
def substitute_all(text: str, type: Type, character: Character) -> str:
    for match in _PATTERNS[type].findall(text):
        text = text.replace(match, character, 1)
    return text


@robustfill.operator
def remove(text: str, type: Type, index: Index) -> str:
    return substitute(text, type, index, "")


@robustfill.operator
def remove_all(text: str, type: Type) -> str:
    return substitute_all(text, type, "")


# The rest makes the random tasks that the network is trained on.

ROWS, LONGEST_INPUT, MOST_PIECES = 4, 20, 10
_ALPHABETS = {
    "NUMBER": digits,
    "WORD": ascii_letters,
    "ALPHANUM": ascii_letters + digits,
    "ALL_CAPS": ascii_uppercase,
    "PROP_CASE": ascii_lowercase,
    "LOWER": ascii_lowercase,
    "DIGIT": digits,
    "CHAR": ascii_letters + digits,
}
_CUTS = substr, get_span, get_token, get_upto, get_from
_EDITS = (
    *(to_case, replace, trim, get_first, get_all),
    *(substitute, substitute_all, remove, remove_all),
)
# For each kind of piece but a constant, the choices for its operators, the innermost first.
_KINDS = [_CUTS], [_EDITS], [_EDITS, _EDITS], [_CUTS, _EDITS]
_TYPE_NAMES = tuple(TYPES)


@robustfill.sampler
def random_task(random: Random) -> tuple[list[tuple[str]], Call]:
    texts = _inputs(random)
    program = _piece(random, texts)
    for _ in range(random.randrange(MOST_PIECES)):
        program = Call("concat", (program, _piece(random, texts)))
    return [(text,) for text in texts], program


def _inputs(random: Random) -> list[str]:
    """They share a bag of delimiters and of types, whose matches each input draws anew."""
    marks = random.choices(DELIMITERS, k=random.randint(1, 4))
    types = random.choices(_TYPE_NAMES, k=random.randint(1, 4))
    loose = random.choices(marks, k=random.randint(0, 5))
    bag = [(random.choice(marks), random.choice(types)) for _ in range(random.randint(1, 8))]
    keeps_marks, texts = random.random() < 0.5, []
    for _ in range(ROWS):
        tokens = loose + [
            (mark if keeps_marks else random.choice(DELIMITERS)) + _match(random, type)
            for mark, type in bag
        ]
        random.shuffle(tokens)
        texts.append("".join(tokens)[:LONGEST_INPUT])
    return texts


def _match(random: Random, type: str) -> str:
    length = 1 if type in ("DIGIT", "CHAR") else random.randint(1 + (type == "PROP_CASE"), 4)
    text = "".join(random.choices(_ALPHABETS[type], k=length))
    return text.capitalize() if type == "PROP_CASE" else text


def _piece(random: Random, texts: list[str]) -> Call:
    """Each of its operators changes some text, and few pieces are empty on any."""
    if random.random() < 0.15:
        return Call("const", (Const(random.choice(CHARACTERS)),))
    piece, is_enough = Input(0), any if random.random() < 0.05 else all
    for operators in random.choice(_KINDS):
        for attempt in range(40):
            if attempt % 8 == 0:  # Some operators seldom suit the arguments that are drawn first.
                operator = random.choice(operators)
            arguments = _arguments(random, operator, texts[0])
            values = [operator(texts[0], *arguments)]
            if values[0]:
                values += [operator(text, *arguments) for text in texts[1:]]
                if is_enough(values) and values != texts:
                    piece, texts = Call(operator.__name__, (piece, *map(Const, arguments))), values
                    break
    return piece if isinstance(piece, Call) else _piece(random, texts)


def _arguments(random: Random, operator: Callable[..., str], text: str) -> list[Any]:
    """Patterns and indexes are among those that have a match in the text."""
    arguments: list[Any] = []
    for name, kind in operator.__annotations__.items():
        if kind is Type or (kind is Pattern and random.random() < 0.5):
            arguments.append(random.choice(_TYPE_NAMES))
        elif kind is Pattern or name == "old":
            arguments.append(random.choice([c for c in text if c in DELIMITERS] or DELIMITERS))
        elif kind is Index:
            most = min(max(len(_spans(text, arguments[-1])), 1), 5)
            arguments.append(random.choice((1, -1)) * random.randint(1, most))
        elif kind is Position:
            far = 1 if random.random() < 0.15 else random.randint(1, LONGEST_INPUT)
            arguments.append(random.choice((1, -1)) * far)
        elif kind is not str:
            arguments.append(random.choice(kind.__args__))
    return arguments
