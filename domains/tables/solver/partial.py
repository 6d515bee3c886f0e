"""What it takes to describe which rows of a result were shown, if not all of them were."""

from collections.abc import Sequence
from itertools import product
from math import lgamma, log, log2
from typing import Any

from synthmill.domains.tables import data
from synthmill.domains.tables.operators.frame import Frame
from synthmill.domains.tables.operators.reductions import in_order
from synthmill.domains.tables.operators.steps import Key
from synthmill.domains.tables.wanted import Wanted

# People mostly type a result's first rows, as it comes or as it would be sorted.
_FIRST_ROWS, _OTHER_ROWS, _IF_SORTED, _IF_LARGEST = 4.0, 5.0, 1.0, 7.0
_IF_PLAIN = 4.0  # Someone who only wants some columns has no reason to show scattered rows.


def are_scattered(bits: float) -> bool:
    """Whether rows that take so many bits to show aren't a result's first."""
    return bits > _FIRST_ROWS + _IF_SORTED


def bits_to_choose(count: int, among: int) -> float:
    return (lgamma(among + 1) - lgamma(count + 1) - lgamma(among - count + 1)) / log(2)


def bits_to_show(places: Sequence[int], height: int) -> float:
    """Rows near the top take fewer bits than rows from anywhere."""
    count, reach = len(places), max(places, default=0) + 1
    if count == height:
        return 0
    if reach == count:
        return _FIRST_ROWS
    near_top = bits_to_choose(count - 1, reach - 1) + 1.5 * log2(reach - count + 1)
    return _OTHER_ROWS + min(near_top, bits_to_choose(count, height))


def bits_within(result: data.Data, wanted: Wanted, is_plain: bool) -> float | None:
    """None unless the result has the wanted rows. `is_plain` if it only selects columns."""
    if result.height != wanted.height and not wanted.is_partial:
        return None
    if isinstance(result, Frame):
        places = wanted.places_in(result, wanted.is_ordered)
    else:
        from synthmill.domains.tables.solver import samples  # It needs Polars.

        places = samples.places_in(result, wanted)
    if places is None or result.height == wanted.height:
        return None if places is None else 0
    bits = bits_to_show(places, result.height)
    for more, order in () if wanted.is_ordered else _orders(wanted, list(result.columns)):
        if _FIRST_ROWS + more < bits and (
            ranks := wanted.places_in(_first_rows(result, order, 3 * wanted.height), False)
        ):
            bits = min(bits, bits_to_show(ranks, result.height) + more)
    return bits + _IF_PLAIN * (is_plain and are_scattered(bits))


def _orders(wanted: Wanted, names: list[str]) -> list[tuple[float, list[Key]]]:
    """The orders in which the shown rows may be the first, each with its bits."""
    leading, trailing = [], []
    for j, name in enumerate(names):
        cells: list[Any] = [wanted.columns[j][i] for i in wanted.order]
        if None in cells or (wanted.has_numbers[j] and not wanted.is_numeric[j]):
            continue
        if len(set(cells)) == 1:
            leading.append(Key(name))
        elif sorted(cells) in (cells, cells[::-1]):
            trailing.append(Key(name, sorted(cells) != cells))
    found = [(_IF_SORTED, [Key(name) for name in names])]
    for lead, key in product([[], *([each] for each in leading[:2])], trailing[:2]):
        # The largest few of a whole table are more often all that is wanted.
        found.append((_IF_LARGEST if key.descending and not lead else _IF_SORTED, [*lead, key]))
    return found


def _first_rows(result: data.Data, order: list[Key], count: int) -> Frame:
    if not isinstance(result, Frame):
        from synthmill.domains.tables.solver import samples  # It needs Polars.

        return samples.first_rows(result, order, count)
    keys = Frame({key.column: result[key.column].as_numbers() for key in order}, result.height)
    return result.take(in_order(keys, range(result.height), order)[:count])
