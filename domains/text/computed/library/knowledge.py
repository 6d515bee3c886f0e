"""Countries, their subdivisions, currencies and languages, by the ISO standards for them.

Each function takes a name or any code, in any case and with or without accents. The tables are
those of the `pycountry` package. Importing it takes ten times as long as reading its files.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

import msgspec

from synthmill.domains.text.computed.functions import Examples, conversion
from synthmill.domains.text.operators.rewrites import unaccent

Entry = dict[str, str]
# Cells are seldom the keys of a table by chance, so a lookup costs less than cutting a code out.
_COST = 2
_FIELDS = {"code": "alpha_2", "code3": "alpha_3", "number": "numeric", "official": "official_name"}
# The standard's own names for these countries are seldom the ones in people's tables.
_OTHER_NAMES = {
    "GB": "UK|Great Britain",
    "US": "U.S.|U.S.A.",
    "NL": "The Netherlands|Holland",
    "RU": "Russia",
    "TR": "Turkey",
    "CI": "Ivory Coast",
    "CD": "Democratic Republic of the Congo|DR Congo",
    "AE": "UAE",
    "BN": "Brunei",
    "PS": "Palestine",
    "CV": "Cape Verde",
    "VA": "Vatican City",
}


def _entries(standard: str) -> list[Entry]:
    package = find_spec("pycountry")
    assert package
    path = Path(str(package.origin)).with_name("databases") / f"iso{standard}.json"
    return msgspec.json.decode(path.read_bytes(), type=dict[str, list[Entry]])[standard]


def key_of(text: str) -> str:
    name = text.strip().lower()
    return name if name.isascii() else unaccent.function(name)


def _index(entries: Iterable[Entry]) -> dict[str, Entry]:
    """A name that several entries have stands for the first."""
    pairs = [
        (key_of(name), entry)
        for entry in entries
        for field, text in entry.items()
        if field.startswith(("alpha", "biblio")) or field.endswith(("name", "numeric", "code"))
        for name in text.split("|")
    ]
    return dict(reversed(pairs))


@cache
def table(kind: str, country: str = "") -> dict[str, Entry]:
    """The entries of one conversion, by each of their keys."""
    if kind == "country":
        others = {code: {"other_name": names} for code, names in _OTHER_NAMES.items()}
        return _index(each | others.get(each["alpha_2"], {}) for each in _entries("3166-1"))
    if kind == "currency":
        return _index(_entries("4217"))
    if kind == "language":  # The thousands that have no code of two letters match by chance.
        entries = (each for each in _entries("639-3") if "alpha_2" in each)
        return _index(e | {"common_name": e["name"].partition(" (")[0]} for e in entries)
    return _index(_subdivisions().get(country, ()))


@cache
def _subdivisions() -> dict[str, list[Entry]]:
    """By country. A region comes before any district within it that has its name."""
    found = defaultdict(list)
    for entry in sorted(_entries("3166-2"), key=lambda each: "parent" in each):
        country, _, own = entry["code"].partition("-")
        found[country].append(entry | {"alpha_2": own, "common_name": entry["name"].split(" [")[0]})
    return found


def _field(entry: Entry, wanted: str) -> str:
    usual = entry.get("common_name", entry["name"])
    return entry["code"] if wanted == "iso" else entry.get(_FIELDS.get(wanted, ""), usual)


@conversion("the country {0}, by its {1:bare}", cost=_COST, invents=True)
def country(text: str, wanted: Literal["name", "code", "code3", "number", "official"]) -> str:
    return _field(table("country")[key_of(text)], wanted)


@conversion("the currency {0}, by its {1:bare}", cost=_COST, invents=True)
def currency(text: str, wanted: Literal["name", "code3", "number"]) -> str:
    return _field(table("currency")[key_of(text)], wanted)


@conversion("the language {0}, by its {1:bare}", cost=_COST, invents=True)
def language(text: str, wanted: Literal["name", "code", "code3"]) -> str:
    return _field(table("language")[key_of(text)], wanted)


@cache
def _countries_by_name() -> dict[str, list[str]]:
    found = defaultdict(list)
    for code, entries in _subdivisions().items():
        for entry in entries:
            found[key_of(entry["common_name"])].append(code)
    return found


def _countries(examples: Examples) -> Iterator[tuple[str, str]]:
    """Many countries have the same short codes, so a name, on either side, has to tell."""
    text, output = examples[0]
    for name in text, output, *output.split(","), *output.split()[-1:]:
        for code in _countries_by_name().get(key_of(name), ()):
            yield from ((code, wanted) for wanted in ("name", "code", "iso"))


@conversion(
    "the subdivision {0} of {1:bare}, by its {2:bare}", propose=_countries, cost=_COST, invents=True
)
def subdivision(text: str, *, country: str, wanted: str) -> str | None:
    entries = table("subdivision", country) if country in _subdivisions() else {}
    return _field(entries[key_of(text)], wanted)
