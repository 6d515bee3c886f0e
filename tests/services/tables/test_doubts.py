"""How the doubts of several searches become those of one table."""

import numpy as np
import pyarrow as pa

from synthmill.search.core.result import Doubt
from synthmill.services.files.tables.doubts import in_table, merged, with_disagreement


def entry(row, *similar):
    return {"row": row, "reason": "why", "alternatives": ["other"], "similar": list(similar)}


def test_the_padding_row_is_in_no_doubt():
    rows = [10, 20, 30]
    assert in_table([entry(1, 0, 3)], rows) == [Doubt(20, "why", ["other"], [10])]
    assert in_table([entry(3, 0, 2)], rows) == [Doubt(10, "why", [], [30])]
    assert in_table([entry(3)], rows) == []


def test_parts_are_merged_by_reason_and_one_search_keeps_its_kinds():
    first = [Doubt(4, "a", ["x"], [8]), Doubt(2, "a", []), Doubt(6, "b", [])]
    second = [Doubt(9, "c", []), Doubt(7, "a", ["y"], [1])]
    assert merged([first, second]) == [
        Doubt(4, "a", ["x"], [1, 7, 8]),
        Doubt(2, "a", []),
        Doubt(6, "b", []),
        Doubt(9, "c", []),
    ]


def test_another_program_adds_one_doubt_for_the_rows_that_were_in_none():
    outputs, others = pa.array(list("aaaaaaa")), pa.array(["b", "c", "a", "d", None, "e", "f"])
    doubts = with_disagreement([Doubt(0, "odd", [], [1])], "other", outputs, others, np.arange(6))
    assert doubts == [Doubt(0, "odd", ["b"], [1]), Doubt(3, "other", ["d"], [5])]
