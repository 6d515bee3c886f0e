"""Whole columns get exactly what the plain evaluator gives for each row."""

from concurrent.futures import ThreadPoolExecutor
from random import Random
from string import ascii_lowercase, ascii_uppercase, digits

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import settings

from synthmill.domains.text.runner import ColumnRunner
from tests.domains.text import boundaries, hostile, ordinary

# With `--hypothesis-profile thorough`, thirty times as many.
MODELS = settings().max_examples


def others_like(row, random):
    """They have about its layout, but a digit may be missing or doubled, and a letter another."""

    def other(character):
        alphabets = [a for a in (ascii_lowercase, ascii_uppercase, digits) if character in a]
        if not alphabets or random.random() < 0.7:
            return character
        return "".join(random.choices(alphabets[0], k=random.choice([0, 1, 1, 1, 1, 1, 2])))

    return [row, *(tuple("".join(map(other, cell)) for cell in row) for _ in range(15))]


def columns_of(rows):
    return [pa.array(["", *cells]).slice(1) for cells in zip(*rows, strict=True)]


def wrong_rows(program, rows):
    outputs = ColumnRunner(program, many_rows=0)(columns_of(rows)).to_pylist()
    found = zip(rows, outputs, (program(*row) for row in rows), strict=True)
    return [(row, own, expected) for row, own, expected in found if own != expected][:3]


def counting(program):
    runs, run = [], program.run
    vars(program)["run"] = lambda row: runs.append(row) or run(row)
    return runs


@pytest.mark.parametrize("source", hostile.SOURCES, ids=lambda source: source[:70])
def test_whole_columns_get_what_each_row_does(source):
    program, random = hostile.program(source), Random(0)
    models = [*hostile.rows(source, 2 * MODELS), ("Long 1 " * 40, "x")]
    for start in range(0, len(models), 40):
        rows = [row for model in models[start : start + 40] for row in others_like(model, random)]
        assert wrong_rows(program, rows) == []


@pytest.mark.parametrize("source", [*hostile.NUMBERS, *hostile.DATES], ids=lambda s: s[:70])
def test_values_in_every_layout_are_read_as_the_evaluator_reads_them(source):
    program, random, layouts = hostile.program(source), Random(0), ordinary.layouts(source)
    for seed in range(MODELS // 10):
        models = ordinary.rows(random.sample(layouts, 6), 40, seed)
        rows = [row for model in models for row in others_like(model, random)[:4] + [model] * 3]
        assert wrong_rows(program, rows) == []


@pytest.mark.parametrize("source", hostile.COMPUTED, ids=lambda source: source[:90])
def test_computed_columns_get_what_each_row_does(source):
    program, random = hostile.program(source), Random(0)
    for models in *boundaries.tables(source), hostile.rows(source, MODELS):
        rows = [row for model in models for row in others_like(model, random)[:3]]
        assert wrong_rows(program, rows) == []


JOBS = {
    'format_number(multiply(read_number(x, ".", 1), read_number(x, ".", -1)), "0.00")': lambda n: (
        f"{n % 50 + 10} at {n + 100}.{n % 100:02}5"
    ),
    'format_date(shift_date(read_date(x, "mdy", "en", 1), 1, "month"), "{D}", "en")': lambda n: (
        f"{1990 + n % 40}-01-{n % 31 + 1:02}"
    ),
    'if(read_number(x, ".", 1) < 5000, mask(x, 0, 2, "*", "all"), "high")': str,
    'format_date(read_date(x, "mdy", "en", 1), "{Wkd} {H}", "en")': lambda n: (
        f"run_{1900 + n % 101}-03-{n % 28 + 1:02} 0{n % 10}:15 INFO worker started with {n}"
    ),
    'title(match(x, word, -1)) + ", " + substring(x, 0, 1)': lambda n: (
        f"Jé{chr(97 + n % 26)} ab{n}"
    ),
    'format_date(read_date(x, "dmy", "en", 1), "{Mon} {D} {h}{am}", "en")': lambda n: (
        f"{n % 28 + 1}/{n % 12 + 1}/{1990 + n % 31} {n % 23}:{n % 59:02}"
    ),
    'format_number(round(read_number(x, ".", 1), 5, "up"), "#,##0.00")': lambda n: f"${n * 37:,}.5",
    'if(contains(x, "-"), split(x, "-", 2), match(x, digits, 2))': lambda n: f"{n}{'- x'[n % 3]}7",
}


@pytest.mark.parametrize("source", JOBS)
def test_usual_rows_take_no_runs_of_the_evaluator(source):
    program, rows = hostile.program(source), [(JOBS[source](n), "") for n in range(12_000)]
    expected = [program(*row) for row in rows]
    runs = counting(program)
    assert ColumnRunner(program)(columns_of(rows)).to_pylist() == expected
    assert runs == []
    assert ColumnRunner(program)([column[:0] for column in columns_of(rows)]).to_pylist() == []


def test_a_layout_that_turns_up_later_is_lowered_too():
    program = hostile.program('format_date(read_date(x, "mdy", "en", 1), "{YYYY}-{MM}", "en")')
    runs = counting(program)
    runner = ColumnRunner(program)
    for layout in "{m}/5/{y}", "{y}.{m}.05":
        cells = [layout.format(m=n % 12 + 1, y=1000 + n // 12) for n in range(12_000)]
        assert runner([pa.array(cells)] * 2)[-1].as_py() == "1999-12"
    assert runs == []


def test_threads_share_a_runner():
    program = hostile.program('format_number(read_number(x, ".", 1), "0.0") + y')
    blocks = [[(f"{n}.25{' kg' * (b % 2)}", "!") for n in range(4000)] for b in range(8)]
    with ThreadPoolExecutor(4) as threads:
        found = list(threads.map(ColumnRunner(program), map(columns_of, blocks)))
    assert {tuple(each.to_pylist()) for each in found} == {tuple(f"{n}.3!" for n in range(4000))}


@pytest.mark.parametrize("kind", ["list", "object", "str", "category", "polars"])
def test_a_program_applies_to_long_columns_as_to_short_ones(kind):
    program = hostile.program('upper(split(x, " ", 2)) + y')
    x, y = [f"a b{n}" if n % 7 else "a" for n in range(140_000)], ["e\u0301", None] * 70_000

    def applied(count):
        if kind == "list":
            return program.apply(zip(x[:count], y[:count], strict=True))
        if kind == "polars":
            return program.apply(pl.DataFrame({"x": x[:count], "y": y[:count]}))
        labels = [5] * count
        return program.apply(pd.DataFrame({"x": x[:count], "y": y[:count]}, labels, dtype=kind))

    long, short = applied(len(x)), applied(20)
    assert repr(long[:20]) == repr(short)
    assert list(long)[-2:] == ["B139998e\u0301", "B139999"]


def test_a_long_column_with_a_cell_of_another_type_is_refused():
    with pytest.raises(TypeError, match="must have type string"):
        hostile.program("x + y").apply([("a", "b")] * 20_000 + [([1], "b")])
