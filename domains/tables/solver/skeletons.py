"""The sequences of operators that the search tries, and the bits that each takes to describe."""

from collections.abc import Collection, Iterator
from heapq import heappop, heappush
from typing import Literal, NamedTuple


class Ending(NamedTuple):
    """What is inferred from the wanted table after the last operator, beside the projection."""

    columns: Literal["", "compute", "window", "text"] = ""  # How missing columns are made.
    # A `filter` goes by each row's own cells, and a `top` also by other rows or tables.
    rows: Literal["", "filter", "top"] = ""


ENDINGS = {
    Ending(): 0,
    Ending(rows="filter"): 2,
    Ending(rows="top"): 4,
    Ending("compute"): 4,
    Ending("window"): 5,
    Ending("compute", "top"): 8,
    Ending("window", "top"): 9,
    Ending("text"): 10,
    Ending("text", "top"): 14,
}


class Operator(NamedTuple):
    bits: float
    # It follows only these, where "" is the start. The rest would repeat a shorter skeleton, or the
    # same one in another order.
    follows: Collection[str]
    most: int = 1  # In one pipeline.


_CLEANING = "", "promote", "skip", "transpose", "fill", "sections", "fold", "explode"
_TIDY = *_CLEANING, "join", "union", "unpivot"
OPERATORS = {
    "promote": Operator(5, ["", "transpose", "skip", "filter"]),
    "skip": Operator(6, ["", "transpose"]),
    "transpose": Operator(6, [*_CLEANING, "filter"], 2),
    "fill": Operator(4, ["", "promote", "skip", "transpose", "unpivot", "filter"]),
    "sections": Operator(5, ["", "promote", "skip", "sections", "filter"], 2),
    "fold": Operator(5, [*_CLEANING, "filter", "unpivot"]),
    "explode": Operator(5, _TIDY),
    "join": Operator(2, [*_TIDY, "group", "top", "split"], 3),
    "union": Operator(4, ["", "union"], 3),
    "unpivot": Operator(3, [*_TIDY, "filter", "group", "pivot", "arithmetic"], 2),
    "split": Operator(3, _TIDY),
    "arithmetic": Operator(4, [*_TIDY, "pivot", "group"]),
    "filter": Operator(3, [*_TIDY, "split", "arithmetic", "group", "top"], 2),
    "top": Operator(5, [*_TIDY, "split", "filter", "group"]),
    "group": Operator(2, [*_TIDY, "split", "arithmetic", "filter", "top", "group"], 2),
    "pivot": Operator(3, [*_TIDY, "split", "arithmetic", "filter", "top"]),
    "demote": Operator(3, ["pivot"]),
}
_MOST_OPERATORS = 5


def endings_after(operator: str) -> Iterator[Ending]:
    """An ending that could infer the last operator itself makes the skeleton a repeat."""
    for ending in ENDINGS:
        if operator in ("filter", "top"):
            is_new = ending.columns == "window" or ending.rows == "top" or operator == "top"
            is_new &= ending != Ending()
        else:
            is_new = operator not in ("split", "arithmetic") or ending != Ending()
        if is_new:
            yield ending


def in_order(allowed: Collection[str]) -> Iterator[tuple[float, tuple[str, ...], Ending]]:
    """Every skeleton of these operators, with its bits, likeliest first."""
    heap: list[tuple[float, tuple[str, ...], tuple[Ending, ...]]] = [(0, (), ())]
    while heap:
        bits, operators, ending = heappop(heap)
        if ending:
            yield bits, operators, ending[0]
            continue
        last = operators[-1] if operators else ""
        for each in endings_after(last):
            heappush(heap, (bits + ENDINGS[each], operators, (each,)))
        for name in allowed if len(operators) < _MOST_OPERATORS else ():
            operator = OPERATORS[name]
            if last in operator.follows and operators.count(name) < operator.most:
                heappush(heap, (bits + operator.bits, (*operators, name), ()))
