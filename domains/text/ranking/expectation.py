"""What the examples lead one to expect of a copied piece, and the penalties for differing."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from typing import Any

from synthmill.domains.text.ranking.placement import Edge, Placement, placements
from synthmill.domains.text.ranking.weights import Penalty, weigh
from synthmill.domains.text.shapes import layout, shape
from synthmill.search.program.expression import NO_OUTPUT, Row

_FRACTION = re.compile(r"\d[.,]\d+$")


class Expectation:
    """A copied piece's values on the examples, and their surroundings there.

    `prior` is the penalty that the examples alone show.
    """

    def __init__(
        self, rows: Sequence[Row], values: Sequence[str], probes: Sequence[Row], changes_case: bool
    ) -> None:
        self._placements = partial(placements, any_case=changes_case)
        self._values = values
        self._has_probes = len(probes) > 1
        self._layouts = set(map(layout, values))
        self._shapes = set(map(shape, values))
        self._kinds = _kinds("".join(self._layouts))
        self._is_free_text = "a" in self._kinds and all(len(v.split()) > 1 for v in values)
        self._is_column = all(map(_is_whole_cell, rows, values))

        found = [place for places in map(self._placements, rows, values) for place in places]
        self._is_fixed_width = self._has_probes and any(
            len({len(row[column]) for row in (*rows, *probes)}) == 1
            for column in {place.column for place in found}
        )
        # If the examples have the text in several places, those with the least penalty are taken to
        # be the ones meant.
        priors = {place: weigh((name, 0) for name in self._priors(place)) for place in found}
        self.prior = min(priors.values(), default=0)
        self._places = [place for place, prior in priors.items() if prior == self.prior]
        self._is_counted = len(set(map(len, values))) == 1 and all(
            self._counts(place.left) or self._counts(place.right) for place in self._places
        )
        keys = {place.left.key for place in self._places} - {""}
        self._keys = {k for k in keys if 2 * sum(_has(row, k) for row in probes) > len(probes)}
        self._known: dict[tuple[Row, Any], list[Penalty]] = {}

    def penalties(self, row: Row, value: Any) -> list[Penalty]:
        """How the piece's value on another row differs from those on the examples."""
        if (row, value) not in self._known:
            self._known[row, value] = self._find_penalties(row, value)
        return self._known[row, value]

    def _find_penalties(self, row: Row, value: Any) -> list[Penalty]:
        if value is NO_OUTPUT:
            return [("no output", 0)]
        if not value:
            is_usual = not all(self._values) or any(_has_empty_field(row, p) for p in self._places)
            return [] if is_usual else [("no output", 0)]
        pairs = product(self._places, self._placements(row, value))
        found = min((self._compare(*pair, row) for pair in pairs), key=weigh, default=[])
        if value != value.strip() and all(shown == shown.strip() for shown in self._values):
            found.append(("untidy", 0))
        if layout(value) in self._layouts or (self._is_column and _is_whole_cell(row, value)):
            return found
        return found + [(name, 0) for name in self._value_penalties(value)]

    def _priors(self, place: Placement) -> Iterator[str]:
        values = [value for value in self._values if value]
        for edge, side in (place.left, 0), (place.right, -1):
            end, *other_ends = {value[side] for value in values}
            is_separator = end.isspace() or (edge.touches and layout(end) not in "Aa0$")
            if is_separator and not other_ends and not self._is_column:
                yield "ragged edge"
        text, left, right = values[0], place.left.in_word, place.right.in_word
        if right and _FRACTION.search(text):
            yield "ragged edge"
        if self._is_fixed_width and len(text) > 1:
            return
        # A part of a word may be in the input by chance if it is the same in every example. That
        # isn't so of an initial, or of a run of digits that ends a number.
        is_one_digit = len(text) == 1 and text.isdigit()
        is_digits = text.isdigit() and not (right and self._has_probes)
        is_suspect = (left or right) if is_one_digit else (left and not is_digits)
        if (left or right) and self._is_free_text:
            yield from ("ragged edge", "fits by chance")
        elif is_suspect and len(set(values)) == 1:
            yield "fits by chance"

    def _value_penalties(self, value: str) -> Iterator[str]:
        kinds = _kinds(layout(value))
        is_other_kind = kinds.isdisjoint(self._kinds) or "a" in kinds - self._kinds
        is_other_length = self._is_counted and len(value) != len(self._values[0])
        if is_other_length or (is_other_kind and not self._is_fixed_width):
            yield "other kind"
        if len(value.split()) == 1 if self._is_free_text else shape(value) not in self._shapes:
            yield "other shape"

    def _compare(self, shown: Placement, here: Placement, row: Row) -> list[Penalty]:
        """The penalties for how a piece's surroundings on a row differ from those on an example."""
        found = [(name, -1) for name in self._edge_penalties(shown.left, here.left)]
        found += [(name, 1) for name in self._edge_penalties(shown.right, here.right)]
        key = shown.left.key
        if key in self._keys and key != here.left.key and _has(row, key):
            found.append(("misses its key", -1))
        return found

    def _edge_penalties(self, shown: Edge, here: Edge) -> Iterator[str]:
        if self._counts(shown):
            return
        splits_a_compound = here.in_compound > shown.in_compound and "a" in self._kinds
        if here.in_word or here.touches > shown.touches or splits_a_compound:
            yield "splits a word"
        is_kept = here.marks.startswith(shown.marks[:1])
        if not is_kept:
            yield "lacks its punctuation"
        if (is_kept and here.marks != shown.marks) or here.at_end != shown.at_end:
            yield "other punctuation"

    def _counts(self, edge: Edge) -> bool:
        """Whether this edge seems to be found by counting characters."""
        return edge.in_word or (edge.touches and self._is_fixed_width)


def _kinds(layout: str) -> set[str]:
    """Which of letters and digits a layout has."""
    return set(layout.lower()) & {"a", "0"} or {"neither"}


def _has(row: Row, key: str) -> bool:
    return any(key in cell.casefold() for cell in row)


def _has_empty_field(row: Row, place: Placement) -> bool:
    """Whether the row has the punctuation from both sides of a piece, with nothing between."""
    left, right = (edge.marks[:1] or "\0" * edge.at_end for edge in (place.left, place.right))
    return bool(left and right) and left + right in f"\0{row[place.column].replace(' ', '')}\0"


def _is_whole_cell(row: Row, value: str) -> bool:
    return value.strip().casefold() in [cell.strip().casefold() for cell in row]
