"""One beam over tokens. It needs only arrays and a network, so it can run wherever that does."""

from collections.abc import Callable, Sequence
from math import log
from typing import Any, Protocol

import numpy as np

from synthmill.search.decoding.encoding import Encoded
from synthmill.search.decoding.vocabulary import HISTORY, LONGEST_PIECE, Syntax, Tokens, contexts

Spend = Callable[[float], object]  # Counts work, and may end the search.
Written = list[tuple[Tokens, float]]  # Programs with their probabilities, the likeliest first.

_CHUNK = 256  # Contexts for one call of the network.
_FLOOR = 0.01  # No hypothesis is kept whose probability is below this, divided by the width.
_WORK_A_STEP = 150


class Generator(Protocol):
    """A network that writes programs, as a search sees it."""

    tokens: Sequence[str]  # By their names in `token_names`.

    def beam(self, examples: Encoded, syntax: Syntax, width: int, spend: Spend) -> Written:
        """Runs `beam_search` for one task."""


def beam_search(scores: Callable[[Any], Any], syntax: Syntax, width: int, spend: Spend) -> Written:
    """At most `width` programs. `scores` gives each token's logit in each of some contexts."""
    floor, most = log(_FLOOR / width), syntax.slots.shape[1]
    # Each hypothesis has a row: its tokens after a blank history, and a stack of its open slots.
    tokens = np.full((1, HISTORY), len(syntax.arities))
    stacks, heights = np.zeros((1, LONGEST_PIECE + most), np.int32), np.ones(1, int)
    totals = np.zeros(1, np.float32)
    finished: list[tuple[float, list[int]]] = []
    for left in reversed(range(LONGEST_PIECE)):
        spend(_WORK_A_STEP)
        slots = stacks[np.arange(len(stacks)), heights - 1]
        told = contexts(syntax, tokens[:, -HISTORY:], slots)
        parents, chosen, totals = _extensions(scores, told, syntax.allowed, slots, totals, floor)
        heights = heights[parents] - 1 + syntax.arities[chosen]
        order = np.argsort(-totals, kind="stable")
        order = order[heights[order] <= left][:width]  # Each open slot takes a token or more.
        ended, kept = order[heights[order] == 0], order[heights[order] > 0]
        whole = np.column_stack([tokens[parents[ended], HISTORY:], chosen[ended]])
        finished += zip(totals[ended].tolist(), whole.tolist(), strict=True)
        finished = sorted(finished, key=lambda each: -each[0])[:width]
        if len(finished) == width:  # A hypothesis only loses probability.
            floor = finished[-1][0]
            kept = kept[totals[kept] > floor]
        if not len(kept):
            break
        parents, chosen, totals, heights = parents[kept], chosen[kept], totals[kept], heights[kept]
        tokens, stacks = np.column_stack([tokens[parents], chosen]), stacks[parents]
        places = (heights - syntax.arities[chosen])[:, None] + np.arange(most)
        np.put_along_axis(stacks, places, syntax.slots[chosen], 1)
    return [(tuple(own), float(np.exp(total))) for total, own in finished]


def _extensions(
    scores: Callable[[Any], Any], told: Any, allowed: Any, slots: Any, totals: Any, floor: float
) -> list[Any]:
    """Each hypothesis and next token that stay above the floor, and their log-probability."""
    found = []
    for first in range(0, len(told), _CHUNK):
        part = slice(first, first + _CHUNK)
        masks = allowed[slots[part]]
        logits = np.where(masks, scores(told[part]), np.float32(-1e4))
        logits -= logits.max(1, keepdims=True)
        logits += (totals[part] - np.log(np.exp(logits).sum(1)))[:, None]
        parents, chosen = np.nonzero((logits > floor) & masks)
        found.append((parents + first, chosen, logits[parents, chosen]))
    return [np.concatenate(column) for column in zip(*found, strict=True)]
