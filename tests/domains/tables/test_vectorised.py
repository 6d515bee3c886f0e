"""Polars gives exactly what the plain evaluator does, errors included."""

from random import Random

import polars as pl
import pytest

from synthmill.domains.tables import vectorised
from synthmill.domains.tables.operators import evaluate
from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.frame import Frame, TableError
from synthmill.domains.tables.operators.limits import TooLarge
from synthmill.domains.tables.operators.steps import Col, Lit, op
from synthmill.domains.tables.saved import schema_of
from tests.domains.tables.random_pipelines import (
    MOST_CELLS,
    are_equal,
    random_cases,
    random_context,
    random_step,
)


def outcome(run):
    try:
        (frame := run()).rows()
    except TableError as error:
        return type(error), str(error)
    return frame


def assert_same(pipeline, tables, most_cells=MOST_CELLS):
    frames = {name: vectorised.to_polars(table) for name, table in tables.items()}
    expected = outcome(lambda: evaluate.run(pipeline, evaluate.Context(tables, most_cells)))
    found = outcome(lambda: vectorised.from_polars(vectorised.run(pipeline, frames, most_cells)))
    if isinstance(expected, Frame) and isinstance(found, Frame):
        assert are_equal(found, expected), (pipeline, found.rows(), expected.rows())
        assert schema_of(found) == schema_of(expected), pipeline
    else:
        assert found == expected, pipeline
    return expected


def assert_same_on(cells, *steps):
    return assert_same(s.Pipeline("t", steps), {"t": Frame.of(["x"], [[cell] for cell in cells])})


def test_random_pipelines_give_the_same_tables():
    for pipeline, context in random_cases(range(400)):
        assert_same(pipeline, context.tables)


def test_random_steps_give_the_same_errors():
    errors = 0
    for seed in range(800):
        context = random_context(random := Random(seed))
        step = random_step(random, context.tables["sales"], context)
        expected = assert_same(s.Pipeline("sales", (step,)), context.tables, 50)
        errors += not isinstance(expected, Frame)
    assert errors > 50


@pytest.mark.parametrize(
    ("value", "cells"),
    [
        (op("number", Col("x")), [" 1.5 ", "+2", ".5", "1e3", None]),
        *((op("number", Col("x")), ["1", odd]) for odd in ("inf", "1.", "1e400", "1,000")),
        (op("year", Col("x")), ["0999-01-01", "2024-02-29T10:30:00Z", None]),
        *((op("year", Col("x")), [odd]) for odd in ("2023-02-29", "2024-1-1", "0000-01-01")),
        (op("date", Col("x"), Lit("%d %b %Y")), ["01 Mar 2024", "1 mar 2024", None]),
        (op("date", Col("x"), Lit("%m/%d/%y %I:%M %p")), ["3/1/69 1:05 pm"]),
        (op("date", Col("x"), Lit("%d/%m/%Y")), ["01/02/2024", "31/02/2024"]),
        (op("unite", Lit(""), Col("x")), [1e-5, 0.1, 1e15, 1e22, 2.0, -1.5e-9]),
        (op("unite", Lit(""), op("*", Col("x"), Lit(0.0))), [-1, 1]),
        (op("==", op("/", Col("x"), Lit(10)), Lit(0.3)), [3, 4, None]),
        (op("==", op("round", Col("x"), Lit(2)), Lit(1.01)), [1.005, -1.005, 1.0049]),
        (op("+", Col("x"), Lit(1)), ["1", "two"]),
        (op("-", Col("x"), Col("x")), [2**63 - 1, -(2**63) + 1]),
    ],
)
def test_odd_cells_give_the_same(value, cells):
    is_test = value.function == "=="
    assert_same_on(cells, s.Filter(value) if is_test else s.Compute("y", value))


@pytest.mark.parametrize(
    "step",
    [
        s.Compute("y", op("*", Col("x"), Col("x"))),
        s.Compute("y", op("sum_of", Col("x"), Col("x"))),
        s.Group((), (s.Aggregate("y", "sum", "x"),)),
        s.Window("y", "running_sum", "x"),
        s.Pivot(("g",), "k", ("x",), "sum"),
    ],
)
def test_integers_never_wrap_around(step):
    frame = pl.DataFrame({"x": [2**62] * 3, "g": "a", "k": "b"})
    with pytest.raises(TableError, match="too large"):
        vectorised.run_step(step, frame, {}, MOST_CELLS)


@pytest.mark.parametrize("name", ["*", "^x$", "", "_", "len", '")\nraise', "{x}", "self", "cells"])
def test_a_name_or_a_key_is_only_text(name):
    table = Frame.of(["x", "k", "v"], [[1, name, 2], [1, "b", 3], [2, name, 4]])
    steps = (
        s.Pivot(("x",), "k", ("v",), "sum"),
        s.Compute(name, op("+", Col("b"), Col("x"))),
        s.Group((name,), (s.Aggregate("n", "count"),)),
        s.Join("left", s.Pipeline("t"), (name,), ("v",)),
        s.Fold(per=(name,)),
    )
    assert assert_same(s.Pipeline("t", steps), {"t": table}).height == 2


def test_a_join_that_explodes_is_refused_before_it_is_built():
    frame = pl.DataFrame({"key": [1] * 200_000})
    join = s.Join("inner", s.Pipeline("t"), ("key",), ("key",))
    with pytest.raises(TooLarge, match="40,000,000,000 rows"):
        vectorised.run_step(join, frame, {"t": frame}, 10**8)


def test_ties_keep_their_order_in_a_long_table():
    random = Random(0)
    rows = [[random.choice([1, 2, 3, None]) for _ in "abc"] for _ in range(3000)]
    one, two = (s.Key("b", True),), (s.Key("b"), s.Key("c", True))
    windows = (
        s.Window(f"n{len(order)}", "row_number", None, ("a",), order) for order in (one, two)
    )
    steps = *windows, s.Top(500, two, ("a",)), s.Sort(two)
    assert_same(s.Pipeline("t", steps), {"t": Frame.of("abc", rows)})
