"""Texts in an encoding or in a format: URLs, base64, HTML, JSON and hashes."""

import hashlib
import json
import re
from base64 import b64decode, b64encode
from collections.abc import Iterator
from html import escape
from typing import Any, Literal
from urllib.parse import parse_qs, quote, quote_plus, unquote, urlsplit

from synthmill.domains.text.computed.functions import Examples, conversion


def _if_encoded(examples: Examples) -> Iterator[tuple[str]]:
    if any(re.search("%[0-9A-Fa-f]{2}", text) for text, _ in examples):
        yield from [("+",), (" ",)]


@conversion("{0} with its percent-encoding undone", cost=12, propose=_if_encoded)
def url_decode(text: str, *, plus: str) -> str:
    """`plus` is what a plus sign stands for."""
    return unquote(text.replace("+", plus[:1]))


@conversion("{0} percent-encoded as a {1:bare}", cost=16, invents=True)
def url_encode(text: str, part: Literal["value", "path", "form"]) -> str:
    return quote_plus(text) if part == "form" else quote(text, "/" if part == "path" else "")


def _parameters(examples: Examples) -> Iterator[tuple[str]]:
    """A value that needs no decoding can be cut out like any other."""
    if any(re.search(r"\?.*=.*[%+]", text[:2000]) for text, _ in examples):
        yield from ((name,) for text, _ in examples for name in re.findall(r"[?&](\w+)=", text))


@conversion("the parameter {1} of the URL in {0}", cost=6, propose=_parameters)
def url_parameter(text: str, *, name: str) -> str:
    return parse_qs(urlsplit(text.strip()).query, keep_blank_values=True)[name][0]


@conversion("{0} decoded from base64", invents=True)
def from_base64(text: str) -> str:
    """It also takes the alphabet for URLs, and a text that has lost its padding."""
    digits = text.strip().rstrip("=").replace("-", "+").replace("_", "/")
    return b64decode(digits + "=" * (-len(digits) % 4), validate=True).decode()


@conversion("{0} in base64", invents=True)
def to_base64(text: str) -> str:
    return b64encode(text.encode()).decode()


@conversion("{0} escaped for HTML", cost=16)
def html_escape(text: str) -> str:
    return escape(text, quote=False).replace('"', "&quot;")


@conversion("the {1:bare} hash of {0}", invents=True)
def digest(text: str, algorithm: Literal["md5", "sha1", "sha256"]) -> str:
    return hashlib.new(algorithm, text.encode(), usedforsecurity=False).hexdigest()


def _paths(value: Any, path: str = "") -> Iterator[str]:
    items = value.items() if isinstance(value, dict) else enumerate(value[:5])
    for key, inner in items:
        is_nested = isinstance(inner, dict | list)
        yield from _paths(inner, f"{path}{key}.") if is_nested else [f"{path}{key}"]


def _json_paths(examples: Examples) -> Iterator[tuple[str]]:
    text = next((text for text, output in examples if output), "")
    try:
        paths = list(_paths(json.loads(text))) if text.lstrip()[:1] in ("{", "[") else []
    except (RecursionError, ValueError):
        return
    yield from ((path,) for path in paths[:200])


@conversion("the field {1} of the JSON in {0}", cost=6, propose=_json_paths)
def json_field(text: str, *, path: str) -> str | None:
    """Dots separate the keys and the indexes of a path. A number stays as it was written."""
    value = json.loads(text, parse_int=str, parse_float=str)
    for key in path.split("."):
        if not isinstance(value, dict | list):
            return None
        value = value[int(key)] if isinstance(value, list) else value[key]
    if isinstance(value, bool):
        return "true" if value else "false"
    return value.encode().decode() if isinstance(value, str) else None
