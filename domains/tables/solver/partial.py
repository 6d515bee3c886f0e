"""What it takes to describe which rows of a result were shown, if not all of them were."""

from collections.abc import Sequence
from math import lgamma, log, log2

# People mostly type a result's first rows, as it comes or as it would be sorted.
FIRST_ROWS, _OTHER_ROWS, IF_SORTED = 4.0, 5.0, 1.0


def bits_to_choose(count: int, among: int) -> float:
    return (lgamma(among + 1) - lgamma(count + 1) - lgamma(among - count + 1)) / log(2)


def bits_to_show(places: Sequence[int], height: int) -> float:
    """Rows near the top take fewer bits than rows from anywhere."""
    count, reach = len(places), max(places, default=0) + 1
    if count == height:
        return 0
    if reach == count:
        return FIRST_ROWS
    near_top = bits_to_choose(count - 1, reach - 1) + 1.5 * log2(reach - count + 1)
    return _OTHER_ROWS + min(near_top, bits_to_choose(count, height))
