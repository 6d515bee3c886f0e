"""Templates with optional parts: `{last:upper}<<, {suffix}>>` has no comma without a suffix."""

import re
import unicodedata
from collections.abc import Callable, Mapping

_FIELD = re.compile(r"\{(\w+):?([\w ]*)\}")
_OPTIONAL = re.compile(r"<<(.*?)>>")


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.replace("'", ""))


def _unaccented(text: str) -> str:
    parts = unicodedata.normalize("NFD", text)
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", parts))


_CHANGES: dict[str, Callable[[str], str]] = {
    "upper": str.upper,
    "lower": str.lower,
    "title": lambda text: " ".join(word.capitalize() for word in text.split()),
    "sentence": str.capitalize,
    "initial": lambda text: text[:1],
    "initials": lambda text: "".join(word[0] for word in _words(text)),
    "three": lambda text: text[:3].strip(),
    "ten": lambda text: text[:10].strip(),
    "tail": lambda text: text[-4:].strip(),
    "head": lambda text: text.partition(" ")[0],
    "end": lambda text: text.rpartition(" ")[2],
    "dashed": lambda text: "-".join(text.split()),
    "scored": lambda text: "_".join(text.split()),
    "joined": lambda text: "".join(text.split()),
    "slug": lambda text: "-".join(_words(_unaccented(text))).lower(),
    "key": lambda text: "_".join(_words(text)),
    "pascal": lambda text: "".join(word.capitalize() for word in _words(text)),
    "bare": lambda text: "".join(_words(text)),
    "ascii": _unaccented,
    "digits": lambda text: re.sub(r"\D", "", text),
    "unpad": lambda text: re.sub(r"^0+(?=\d)", "", text),
    "pad2": lambda text: text and text.zfill(2),
    "pad3": lambda text: text and text.zfill(3),
    "pad6": lambda text: text and text.zfill(6),
    "stars": lambda text: text[:1] + "*" * (len(text) - 1),
    "masked": lambda text: "*" * (len(text) - 4) + text[-4:],
}


def render(template: str, fields: Mapping[str, str]) -> str:
    def value(match: re.Match[str]) -> str:
        text = fields.get(match[1], "")
        for change in match[2].split():
            text = _CHANGES[change](text)
        return text

    def optional(match: re.Match[str]) -> str:
        return match[1] if all(map(fields.get, names(match[1]))) else ""

    return _FIELD.sub(value, _OPTIONAL.sub(optional, template))


def names(template: str) -> list[str]:
    return [name for name, _ in _FIELD.findall(template)]


def required(template: str) -> set[str]:
    """The fields outside the optional parts."""
    return set(names(_OPTIONAL.sub("", template)))
