"""The terms of a bank that a combinator may run over."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from synthmill.domains.functional.types import Type
from synthmill.search.enumeration.deducer import Turn
from synthmill.search.expression import Term
from synthmill.search.goal import UNASKED, Goal, OneOf, Want

_LOOKED_AT = 100  # For each term that is wanted.


class Suits(NamedTuple):
    """What is quick to check of a list, where the output is one too."""

    lengths: Callable[[Any, Any], Any]  # Of the list and the output.
    has_items: bool = False  # It has all the output's.


def exact(want: Want) -> tuple[Any, ...]:
    """The one value that it accepts, or nothing."""
    return want.options if isinstance(want, OneOf) and len(want.options) == 1 else ()


def sources(
    turn: Turn, types: Sequence[Type], goal: Goal, suits: Suits | None, most: int
) -> Iterator[tuple[Term, ...]]:
    """Cheapest first. Two lists come in one order only, since a lambda can swap them."""
    if len(types) == 1:
        return zip(_listed(turn, str(types[0]), goal, suits, most))
    reach = 1 + int(2 * most**0.5)
    first, second = (list(_listed(turn, str(type), goal, suits, reach)) for type in types)
    places = product(range(len(first)), range(len(second)))
    pairs = [(first[i], second[j]) for i, j in places if types[0] != types[1] or i < j]
    turn.lookup.meter.spend(len(pairs))
    return iter(sorted(pairs, key=lambda pair: pair[0].cost + pair[1].cost)[:most])


def _listed(turn: Turn, type: str, goal: Goal, suits: Suits | None, most: int) -> Iterator[Term]:
    bank = turn.lookup.bank
    asked = [example for example, want in enumerate(goal.wants) if want is not UNASKED]
    if type not in bank.shelves or not asked:
        return
    codes = bank.shelves[type].codes[:, : most * _LOOKED_AT]
    key = len, type, codes.shape[1]
    if key not in (notes := turn.notes):
        notes[key] = bank.coding.measured(type, len, codes)
    lengths = notes[key]
    fits = codes[asked].all(0) & lengths[asked].any(0)
    outputs = {example: output for example in asked for output in exact(goal.wants[example])}
    for example, output in outputs.items():
        fits &= suits.lengths(lengths[example], len(output)) if suits else True
    ids = np.flatnonzero(fits)
    if suits and suits.has_items:
        example = max(outputs, key=lambda example: len(outputs[example]))
        ids = ids[bank.coding.passing(type, set(outputs[example]).issubset, codes[example, ids])]
    turn.lookup.meter.spend(40 + 4 * len(asked) + 0.1 * len(ids))
    for id in ids[bank.firsts(codes[asked][:, ids])][:most].tolist():
        yield bank.term(type, id)
