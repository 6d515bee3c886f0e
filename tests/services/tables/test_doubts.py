"""How the doubts of several searches become those of one table."""

import numpy as np
import pyarrow as pa

from synthmill.search.core.result import Doubt
from synthmill.services.files.filling.doubts import in_table, merged, with_disagreement


def entry(row, *similar):
    return {"row": row, "reason": "why", "alternatives": ["other"], "similar": list(similar)}


def test_rows_are_numbered_as_in_the_table():
    assert in_table([entry(1, 0, 2)], [10, 20, 30]) == [Doubt(20, "why", ["other"], [10, 30])]


def test_parts_are_merged_by_reason_and_one_search_keeps_its_kinds():
    first = [Doubt(4, "a", ["x"], [8]), Doubt(2, "a", []), Doubt(6, "b", [])]
    second = [Doubt(9, "c", []), Doubt(7, "a", ["y"], [1])]
    assert merged([first, second]) == [
        Doubt(4, "a", ["x"], [1, 7, 8]),
        Doubt(2, "a", []),
        Doubt(6, "b", []),
        Doubt(9, "c", []),
    ]


def disagreeing(doubt):
    outputs, others = pa.array(list("aaaaaaa")), pa.array(["b", "c", "a", "d", None, "e", "f"])
    return with_disagreement([doubt], "other", outputs, others, np.arange(6))


def test_another_program_gets_one_doubt_whose_rows_no_other_answer_settles():
    doubts = disagreeing(Doubt(2, "odd", [], [1, 4]))
    assert doubts == [Doubt(2, "odd", [], [4]), Doubt(0, "other", ["b"], [1, 3, 5])]


def test_a_question_about_a_row_where_another_program_differs_settles_that_too():
    assert disagreeing(Doubt(0, "odd", [], [2])) == [Doubt(0, "odd", ["b"], [1, 2, 3, 5])]
