"""Records a program's traits on whole columns, and finds later rows that have other values.

Traits are worked out for one row of each group of rows that must have the same ones.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from zlib import crc32

import numpy as np
import pyarrow as pa

from synthmill.domains.text.checks.grouping import Grouper, Groups
from synthmill.domains.text.checks.traits import Site, TextTraits
from synthmill.domains.text.columns import Numbers
from synthmill.domains.text.operators.choices.branching import Path, router
from synthmill.search.diagnostics.survey import Trait, Traits
from synthmill.search.program.expression import Row
from synthmill.search.program.program import Program, RecordedTraits

# These traits say what a program found in a row and beside it. The others change with every name
# or amount, or differ between rows of one layout. None of these holds a cell's text, but the unit.
_RECORDED = {"delimiters", "matches", "starts", "stops", "source length", "edge before"}
_RECORDED |= {"edge after", "numbers", "sign", "marks", "unit", "dates", "parts"}
_MOST_VALUES = 6  # A trait with more values varies freely.
_UNIT = "unit"
_FORM = "outline", "length", "case"
_MOST_OUTLINES = 12  # A column with more is free text.
_MOST_CACHED = 20_000


def record(program: Program, columns: Sequence[pa.Array], outputs: pa.Array) -> RecordedTraits:
    """The values that the rows have, for each trait of which a new value would be risky."""
    recorded: RecordedTraits = {}
    for sites in _survey(program, columns, outputs).values():
        for site, name in _chosen(sites):
            values = {_as_saved(name, value) for value in sites[site].values[name]}
            recorded.setdefault(_label(site), {})[name] = sorted(values, key=str)
    return recorded


@dataclass
class _Seen:
    """How many rows reach a site, and how many have each value of each of its traits."""

    rows: int = 0
    values: dict[str, Counter[str | int]] = field(default_factory=lambda: defaultdict(Counter))


def _survey(
    program: Program, columns: Sequence[pa.Array], outputs: pa.Array
) -> dict[Path, dict[Site, _Seen]]:
    observers = TextTraits(program.language, program.body).observers
    route = router(program.language, program.body)
    _, places, group_of = Grouper(program, {*_RECORDED, *_FORM})(columns, outputs)
    by_site = defaultdict[Site, _Seen](_Seen)
    groups = defaultdict[Site, Counter[Traits]](Counter)
    samples = _samples(columns, outputs, places)
    for (row, output), count in zip(samples, np.bincount(group_of).tolist(), strict=True):
        if output is None or program.language.is_blank(row) or (path := route(row)) is None:
            continue
        for site, read in observers[path]:
            by_site[site].rows += count
            for group in read(row, output):
                groups[site][group] += count
    for site, counts in groups.items():
        for group, count in counts.items():
            for _, name, value in group:
                by_site[site].values[name][value] += count
    return {path: {site: by_site[site] for site, _ in own} for path, own in observers.items()}


def _chosen(sites: dict[Site, _Seen]) -> Iterator[tuple[Site, str]]:
    """The traits to record, among those of one branch."""
    cells = (seen for site, seen in sites.items() if site.role == "cell")
    pieces = {site: seen for site, seen in sites.items() if site.role.endswith(" piece")}
    # Free text has delimiters by chance. If what is taken from it always has the same form, such as
    # two capitals, that form shows better whether the right part was taken.
    goes_by_form = any(len(seen.values["outline"]) > _MOST_OUTLINES for seen in cells) and all(
        len(seen.values[name]) == 1 for seen in pieces.values() for name in _FORM
    )
    for site, seen in sites.items():
        if goes_by_form and site in pieces:
            yield from ((site, name) for name in _FORM)
        elif not (goes_by_form and site.role in ("split", "match")):
            for name, values in sorted(seen.values.items()):
                # If most rows have a value of their own, a later row is bound to have a new one.
                is_open = len(values) > 1 and 2 * list(values.values()).count(1) > seen.rows
                if name in _RECORDED and 0 < len(values) <= _MOST_VALUES and not is_open:
                    yield site, name


class NewTraits:
    """Finds the rows on which a trait that the program recorded has a new value."""

    def __init__(self, program: Program, number: Callable[[Trait], int]) -> None:
        """`number` gives a positive number for a new trait, which its rows then get."""
        recorded, self._number = program.origin.traits, number
        observers = TextTraits(program.language, program.body).observers
        self._observers = {
            path: [(read, recorded[_label(site)]) for site, read in own if _label(site) in recorded]
            for path, own in observers.items()
        }
        self._route = router(program.language, program.body)
        self.group = Grouper(program, {name for own in recorded.values() for name in own})
        self._by_key: dict[Hashable, int] = {}
        self._by_traits: dict[Traits, int] = {}

    def __call__(self, columns: Sequence[pa.Array], outputs: pa.Array, groups: Groups) -> Numbers:
        """For each row, the number of its first new trait, or 0. `groups` come from `group`."""
        if len(self._by_key) + len(self._by_traits) > _MOST_CACHED:
            self._by_key, self._by_traits = {}, {}
        known, keys = self._by_key, groups.keys
        if new := [place for place, key in enumerate(keys) if key not in known]:
            samples = _samples(columns, outputs, groups.samples[new])
            for place, (row, output) in zip(new, samples, strict=True):
                known[keys[place]] = 0 if output is None else self._check(row, output)
        return groups.spread([known[key] for key in keys])

    def _check(self, row: Row, output: str) -> int:
        path = self._route(row)
        for read, recorded in self._observers[path] if path is not None else ():
            for group in read(row, output):
                if (number := self._by_traits.get(group)) is None:
                    new = [
                        trait
                        for trait in group
                        if (values := recorded.get(trait.name))
                        and _as_saved(trait.name, trait.value) not in values
                    ]
                    number = self._by_traits[group] = self._number(min(new, key=str)) if new else 0
                if number:
                    return number
        return 0


def _label(site: Site) -> str:
    return f"{site.number} {site.role}"


def _as_saved(name: str, value: str | int) -> str | int:
    """A unit may be a short word of a cell, so only one byte of its checksum is saved."""
    return crc32(str(value).encode()) % 256 if name == _UNIT else value


def _samples(
    columns: Sequence[pa.Array], outputs: pa.Array, places: Numbers
) -> Iterator[tuple[Row, str | None]]:
    rows = zip(*(column.take(places).to_pylist() for column in columns), strict=True)
    return zip(rows, outputs.take(places).to_pylist(), strict=True)
