"""How a text names a country, a currency, a language or a subdivision."""

from functools import lru_cache
from typing import NamedTuple

from synthmill.domains.text.computed.library.knowledge import Entry, key_of, table

KINDS = "country", "currency", "language", "subdivision"
_FORMS = {"name": "name", "common_name": "name", "alpha_2": "code", "alpha_3": "three-letter code"}
_FORMS |= {"numeric": "number", "official_name": "official name", "code": "ISO code"}


class Form(NamedTuple):
    name: str
    has_accents: bool


def keys(kind: str, *constants: str) -> dict[str, Entry]:
    """The table of a conversion with these constants."""
    return table(kind, *constants[:-1])


def form_of(kind: str, text: str, *constants: str) -> Form:
    """The text has to be a key of the table."""
    entry = keys(kind, *constants)[key := key_of(text)]
    forms = (form for field, form in _FORMS.items() if key_of(entry.get(field, "")) == key)
    return Form(next(forms, "name"), not text.isascii())


@lru_cache(64)
def in_form(kind: str, form: Form, *constants: str) -> list[str]:
    """The texts of a table that have this form, as the table writes them."""
    known = keys(kind, *constants)
    texts = sorted({entry.get(field, "") for entry in known.values() for field in _FORMS})
    return [t for t in texts if key_of(t) in known and form_of(kind, t, *constants) == form]
