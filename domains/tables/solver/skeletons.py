"""The sequences of operators that the search tries, and the bits that each takes to describe."""

from collections.abc import Collection, Iterator
from functools import cache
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
    if_tidy: float = 0  # The further bits on tables that are tidy, where it is seldom meant.
    least: float = 0  # Hardly any choice for its hole takes fewer bits.


_CLEANING = "", "promote", "skip", "transpose", "fill", "sections", "fold", "explode"
_TIDY = *_CLEANING, "join", "union", "unpivot"
OPERATORS = {
    "promote": Operator(4, ["", "transpose", "skip", "filter"], if_tidy=3),
    "skip": Operator(6, ["", "transpose"], if_tidy=3),
    "transpose": Operator(5, [*_CLEANING, "filter"], 2, if_tidy=2),
    "fill": Operator(4, ["", "promote", "skip", "transpose", "unpivot", "filter"]),
    "sections": Operator(4, ["", "promote", "skip", "sections", "filter"], 2, if_tidy=3),
    "fold": Operator(4, [*_CLEANING, "filter", "unpivot"], if_tidy=7),
    "explode": Operator(5, _TIDY, least=1),
    "join": Operator(2, [*_TIDY, "group", "top", "split"], 3),
    "union": Operator(4, ["", "union"], 3),
    "unpivot": Operator(3, [*_TIDY, "filter", "group", "pivot", "arithmetic", "split"], 2, least=1),
    "split": Operator(3, _TIDY),
    "arithmetic": Operator(4, [*_TIDY, "pivot", "group"]),
    "filter": Operator(3, [*_TIDY, "split", "arithmetic", "group", "top"], 2, least=1.5),
    "top": Operator(4, [*_TIDY, "split", "filter", "group"], least=1),
    "group": Operator(2, [*_TIDY, "split", "arithmetic", "filter", "top", "group"], 2, least=0.5),
    "pivot": Operator(3, [*_TIDY, "split", "arithmetic", "filter", "top"], least=0.5),
    "demote": Operator(2, ["pivot"], if_tidy=3),
}
_MOST_OPERATORS = 5


@cache
def endings_after(operator: str) -> list[Ending]:
    """An ending that could infer the last operator itself makes the skeleton a repeat."""
    if operator == "filter":
        return [each for each in ENDINGS if each.columns == "window" or each.rows == "top"]
    if operator == "top":
        return [each for each in ENDINGS if each.columns == "window" or each.rows]
    return [each for each in ENDINGS if each.rows or operator not in ("split", "arithmetic")]


def followers(operators: tuple[str, ...]) -> Iterator[str]:
    last = operators[-1] if operators else ""
    for name, operator in OPERATORS.items() if len(operators) < _MOST_OPERATORS else ():
        if last in operator.follows and operators.count(name) < operator.most:
            yield name
