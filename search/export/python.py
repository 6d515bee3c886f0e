"""What every export as Python needs: names, literals and layout."""

import builtins
import keyword
import re
from collections.abc import Collection
from unicodedata import normalize

FUNCTION = "transform"
_RESERVED = {FUNCTION, *dir(builtins), *keyword.kwlist, "l", "I", "O"}
_LONGEST_NAME, _LONGEST_PATTERN = 40, 76


def identifier(name: str, taken: Collection[str]) -> str:
    """A variable's name that is like `name`, and hides no built-in and none of `taken`."""
    plain = re.sub("[\u0300-\u036f]", "", normalize("NFD", name))
    plain = re.sub(r"\W+", "_", plain, flags=re.ASCII).strip("_")[:_LONGEST_NAME]
    plain = plain if plain[:1].isalpha() else f"x{plain}"
    while plain in _RESERVED or plain in taken:
        plain += "_"
    return plain


def escaped(text: str) -> str:
    """A text as it is written between double quotes."""
    return "".join(r"\"" if c == '"' else c if c == "'" else repr(c)[1:-1] for c in text)


def string(text: str) -> str:
    return f'"{escaped(text)}"'


def raw_string(pattern: str) -> str:
    """A regular expression's literal, which is raw if it can be. A long one comes in parts."""
    quote = "'" if '"' in pattern else '"'
    is_raw = "\\" in pattern and quote not in pattern and pattern.isprintable()
    parts = [""]
    # A part ends only before a group or an alternative.
    for piece in re.findall(r"(?s)[(|]*(?:\\.?|\[(?:\\.|[^]\\])+]|[^(|])*", pattern):
        is_full = len(pattern) > _LONGEST_PATTERN and len(parts[-1] + piece) > _LONGEST_PATTERN
        parts[-1:] = [parts[-1], piece] if is_full and parts[-1] and piece else [parts[-1] + piece]
    return " ".join(f"r{quote}{part}{quote}" if is_raw else string(part) for part in parts)


def formatted(module: str) -> str:
    """The module as Black lays it out."""
    import black  # It is slow to import, and running a lowered program has no need of it.

    return black.format_str(module, mode=black.Mode())
