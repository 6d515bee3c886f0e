"""What it takes to describe which rows of a result were shown, if not all of them were."""

from collections.abc import Sequence
from math import lgamma, log, log2

from synthmill.domains.tables import data
from synthmill.domains.tables.operators.frame import Frame
from synthmill.domains.tables.operators.reductions import in_order
from synthmill.domains.tables.operators.steps import Key
from synthmill.domains.tables.wanted import Wanted

# People mostly type a result's first rows, as it comes or as it would be sorted.
_FIRST_ROWS, _OTHER_ROWS, _IF_SORTED = 4.0, 5.0, 1.0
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
    start: Frame | None = result  # The rows that may come no later than those, once sorted.
    if isinstance(result, Frame):
        places = wanted.places_in(result, wanted.is_ordered)
    else:
        from synthmill.domains.tables.solver import samples  # It needs Polars.

        places = samples.places_in(result, wanted)
        start = samples.sorted_start(result, places) if places and wanted.is_partial else None
    if places is None or result.height == wanted.height:
        return None if places is None else 0
    bits = bits_to_show(places, result.height)
    if start is not None and not wanted.is_ordered:
        rows = in_order(start, range(start.height), [Key(name) for name in start.columns])
        ranks = wanted.places_in(start.take(rows), False) or places
        bits = min(bits, bits_to_show(ranks, result.height) + _IF_SORTED)
    return bits + _IF_PLAIN * (is_plain and are_scattered(bits))
