"""Puts together the doubts of a table's searches, with one entry for each kind."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synthmill.domains.text.columns import Numbers
from synthmill.search.core.result import Doubt
from synthmill.services.files.tables.table import is_blank, marks


def in_table(doubtful: Iterable[Mapping[str, Any]], rows: Sequence[int]) -> list[Doubt]:
    """Renumbers a result's doubts by the table's `rows`."""
    return [
        Doubt(rows[d["row"]], d["reason"], d["alternatives"], [rows[n] for n in d["similar"]])
        for d in doubtful
    ]


def merged(parts: Iterable[list[Doubt]]) -> list[Doubt]:
    """Unites the doubts that have the same reason in different parts of a table."""
    kinds: dict[tuple[str, int], Doubt] = {}
    for doubts in parts:
        seen = Counter[str]()  # One search may tell apart several kinds with the same reason.
        for doubt in doubts:
            seen[doubt.reason] += 1
            kind = kinds.setdefault((doubt.reason, seen[doubt.reason]), doubt)
            if kind is not doubt:
                kind.similar = sorted([*kind.similar, doubt.row, *doubt.similar])
    return list(kinds.values())


def with_disagreement(
    doubts: list[Doubt], reason: str, outputs: pa.Array, others: pa.Array, rows: Numbers
) -> list[Doubt]:
    """Adds a doubt for those of `rows` where another program disagrees, unless one is asked."""
    own, other = outputs.take(rows).fill_null(""), others.take(rows).fill_null("")
    differs = pc.and_(pc.not_equal(own, other), pc.not_equal(other, ""))
    differing = set(rows[differs.to_numpy(zero_copy_only=False)].tolist())
    if not differing:
        return doubts
    if asked := next((doubt for doubt in doubts if doubt.row in differing), None):
        if (text := others[asked.row].as_py()) not in asked.alternatives:
            asked.alternatives.append(text)
        asked.similar = sorted(differing.union(asked.similar).difference(d.row for d in doubts))
        return doubts
    for doubt in doubts:  # No other answer would settle these rows.
        doubt.similar = [row for row in doubt.similar if row not in differing]
    first, *rest = sorted(differing)
    return merged([doubts, [Doubt(first, reason, [others[first].as_py()], rest)]])


def misfits(outputs: pa.Array, inputs: Sequence[pa.Array], rows: Numbers) -> list[Doubt]:
    """One doubt for those of `rows` that have input but no output, if there are any."""
    has_input = ~np.all([is_blank(column) for column in inputs], axis=0)
    found = rows[(marks(outputs.is_null()) & has_input)[rows]].tolist()
    return [Doubt(found[0], "the program doesn't fit it", [], found[1:])] if found else []


def rows_covered(doubts: Iterable[Doubt]) -> int:
    return sum(1 + len(doubt.similar) for doubt in doubts)
