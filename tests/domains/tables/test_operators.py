"""What each step means, and how it prints."""

import pytest

from synthmill.domains.tables import data
from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.frame import Frame, TableError
from synthmill.domains.tables.operators.printing import show_step
from synthmill.domains.tables.operators.steps import Aggregate, Col, Key, Lit, Pipeline, op
from tests.domains.tables.making import table

TABLES = {
    "t": "k m v | a x 3 | b x - | a y 1 | - y 3",
    "u": "k w | a 10 | a 20 | c 30 | - 40",
}
BY_V = (Key("v", True),)


def run(step, tables=TABLES, most=1000):
    frames = {name: data.read(table(text)) for name, text in tables.items()}
    return data.as_json(data.run(Pipeline("t", (step,)), frames, most))


@pytest.mark.parametrize(
    ("step", "text", "expected"),
    [
        (s.Select(("v", "k"), ("n", "k")), "select n = v, k", "n k | 3 a | - b | 1 a | 3 -"),
        (s.Drop(("m", "v", "gone")), "drop m, v, gone", "k | a | b | a | -"),
        (s.Filter(op("!=", Col("k"), Lit("a"))), 'filter k != "a"', "k m v | b x -"),
        (
            s.Compute("v", op("/", Lit(6), op("-", Col("v"), Lit(1)))),
            "compute v = 6 / (v - 1)",
            "k m v | a x 3 | b x - | a y - | - y 3",
        ),
        (
            s.Window("r", "rank", None, (), BY_V),
            "window r = rank() by v descending",
            "k m v r | a x 3 1 | b x - 4 | a y 1 3 | - y 3 1",
        ),
        (
            s.Window("r", "running_sum", "v", ("m",)),
            "window r = running_sum(v) per m",
            "k m v r | a x 3 3 | b x - 3 | a y 1 1 | - y 3 4",
        ),
        (s.Top(1, BY_V), "top 1 by v descending", "k m v | a x 3"),
        (s.Top(1, BY_V, (), True), "top 1 by v descending with ties", "k m v | a x 3 | - y 3"),
        (s.Sort((Key("v"),)), "sort by v", "k m v | a y 1 | a x 3 | - y 3 | b x -"),
        (
            s.Group(("k",), (Aggregate("n", "count"), Aggregate("all", "sum", "v"))),
            "group by k: n = count(), all = sum(v)",
            "k n all | a 2 4 | b 1 - | - 1 3",
        ),
        (
            s.Group(
                (), (Aggregate("low", "min", "m", "v"), Aggregate("ks", "join", "k", None, "+"))
            ),
            'group all rows: low = min(m by v), ks = join(k, "+")',
            "low ks | y a+b+a",
        ),
        (
            s.Join("left", Pipeline("u"), ("k",), ("k",)),
            "left join u on k",
            "k m v k_u w | a x 3 a 10 | a x 3 a 20 | b x - - -"
            " | a y 1 a 10 | a y 1 a 20 | - y 3 - -",
        ),
        (
            s.Join("anti", Pipeline("u"), ("k",), ("k",)),
            "anti join u on k",
            "k m v | b x - | - y 3",
        ),
        (s.Pivot(("k",), "m", ("v",)), "pivot v across m per k", "k x y | a 3 1 | b - - | - - 3"),
        (
            s.Pivot(("m",), "k", (), "count", True),
            "pivot count() across k per m with 0 for null",
            "m a b | x 1 1 | y 1 0",
        ),
        (
            s.Unpivot(("v",), "name", ("value",), True),
            "unpivot all but v into name, value",
            "v name value | 3 k a | 3 m x | - k b | - m x | 1 k a | 1 m y | 3 k - | 3 m y",
        ),
        (s.FillDown(("k", "v")), "fill down k, v", "k m v | a x 3 | b x 3 | a y 1 | a y 3"),
        (s.Fold(per=("m",)), "fold rows per m", "m k_1 v_1 k_2 v_2 | x a 3 b - | y a 1 - 3"),
        (s.Promote(), "make the first row the header", "a x 3 | b x - | a y 1 | - y 3"),
    ],
    ids=lambda value: value if isinstance(value, str) and "|" not in value else "",
)
def test_a_step(step, text, expected):
    assert (show_step(step), run(step)) == (text, table(expected))


def test_a_column_of_numbers_and_texts_is_text():
    frame = Frame.of(["a", "a", ""], [[1.0, "", 2**70], ["x", 2.5, None]])
    assert data.as_json(frame) == {
        "columns": ["a", "a_2", "column_3"],
        "rows": [["1", None, str(2**70)], ["x", 2.5, None]],
    }


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (s.Sort((Key("price"),)), 'no column is named "price". The columns are "k", "m", "v"'),
        (
            s.Group((), (Aggregate("n", "sum", "k"),)),
            'sum needs numbers, but the column "k" has "a"',
        ),
        (s.Compute("n", op("number", Col("m"))), '"x" is no number'),
        (s.Compute("n", op("date", Col("m"), Lit("%Y"))), '"x" is no date in the format %Y'),
        (s.Pivot((), "m", ("v",)), 'one cell for several rows, in which "m" is "x"'),
        (s.Union(Pipeline("u")), "as many columns in each table, not 3 and 2"),
        (s.Join("inner", Pipeline("u"), (), ()), "would have 16 rows and 5 columns"),
    ],
)
def test_a_step_that_cannot_run_says_why(step, cause):
    with pytest.raises(TableError, match=cause):
        run(step, most=50)
