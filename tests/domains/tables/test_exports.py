"""Each export, run in its real target, gives what the plain evaluator does."""

import subprocess
import sys
from dataclasses import replace
from random import Random
from textwrap import dedent

import pytest

import synthmill
from synthmill.domains.tables import vectorised
from synthmill.domains.tables.export.exporting import PYTHON_TARGETS, TARGETS, export
from synthmill.domains.tables.export.running import Job, is_installed, run_export, run_exports
from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.evaluate import Context, run
from synthmill.domains.tables.operators.frame import Frame, TableError
from synthmill.domains.tables.operators.steps import Col, Lit, op
from synthmill.domains.tables.program import TableProgram
from synthmill.domains.tables.saved import Layout
from synthmill.search.core.domain import CannotExport
from tests.domains.tables.random_pipelines import MOST_CELLS, are_equal, random_cases
from tests.helpers import ROOT

LOCAL = "polars", "pandas", "duckdb"
SERVERS = "postgres", "spark"
TABLES = {
    "sales": Frame.of(
        ["shop", "month", "amount", "units"],
        [["a", "jan", 1.5, 1], ["a", "feb", 2.675, 2], ["B", "jan", None, 3], [None, "jan", 4, 4]],
    ),
    "shops": Frame.of(["shop", "city"], [["a", "Oslo"], [None, "Zug"]]),
}
EVERYDAY = {
    "group": (
        s.Filter(op(">", Col("units"), Lit(1))),
        s.Group(("shop",), (s.Aggregate("total", "sum", "amount"), s.Aggregate("n", "count"))),
        s.Filter(op(">", Col("n"), Lit(0))),
        s.Sort((s.Key("shop", True),)),
    ),
    "join": (
        s.Join("left", s.Pipeline("shops"), ("shop",), ("shop",)),
        s.Select(("city", "amount"), ("city", "sold")),
    ),
    "unpivot": (s.Unpivot(("shop", "month"), "measure", ("value",), True),),
    "pivot": (s.Pivot(("shop",), "month", ("amount",)),),
    "best": (s.Top(1, (s.Key("amount", True),), ("shop",)),),
    "top": (s.Top(2, (s.Key("units"),)), s.Sort((s.Key("units"),))),
    "round": (s.Compute("price", op("round", Col("amount"), Lit(2))),),
    "divide": (s.Compute("half", op("/", Col("units"), Lit(2))),),
}
HOSTILE = (
    *("it's", 'say "x"', "a\nb", "back\\slash", "`", "*", "^a$", "${x}", "{0}", "%s", "--", "/*"),
    *("class", "self", "select", "pl", "row", "row_id", "key_1", "cells", "Shop", "é\u2028", "1"),
    *('"); raise SystemExit("', "'; DROP TABLE sales; --", "x" * 70, "nul\0", "a OR b", "null"),
)


def case(*steps, tables=TABLES):
    return s.Pipeline(next(iter(tables)), steps), Context(tables, MOST_CELLS)


def recorded(pipeline, context):
    return TableProgram.recorded(pipeline, context.tables, context.most_cells)


def program_of(*steps, tables=TABLES):
    return recorded(*case(*steps, tables=tables))


def ignores_row_order(pipeline, context):
    random, expected = Random(0), run(pipeline, context)
    for _ in range(30):
        places = {n: random.sample(range(t.height), t.height) for n, t in context.tables.items()}
        tables = {name: table.take(places[name]) for name, table in context.tables.items()}
        try:
            if not are_equal(run(pipeline, Context(tables, MOST_CELLS)), expected, False):
                return False
        except TableError:
            return False
    return True


def exported(cases, to):
    """The jobs of the cases that the target doesn't refuse."""
    if not is_installed(to):
        pytest.skip(f"missing: {to}. See docs/how-to/work-on-the-code.md")
    jobs = []
    for pipeline, context in cases:
        program = recorded(pipeline, context)
        try:
            jobs.append(Job(program, export(program, to), context.tables))
        except CannotExport:
            continue
    return jobs


def assert_right(jobs, to, is_ordered=False):
    for job, found in zip(jobs, run_exports(jobs, to), strict=True):
        expected = run(job.program.pipeline, Context(job.tables, MOST_CELLS))
        assert isinstance(found, Frame), (job.code, found)
        is_right = are_equal(found, expected, is_ordered or to in PYTHON_TARGETS)
        assert is_right, (job.code, found.rows(), expected.rows())


def hostile_cases(texts):
    for text in texts:
        table = Frame.of([text, "shop", "n"], [[text, "a", 1], ["b", "a", 2], [text, "c", 3]])
        yield case(
            s.Join("inner", s.Pipeline(text), (text, "n"), (text, "n")),
            s.Group((text,), (s.Aggregate("total", "sum", "n"),)),
            s.Unpivot((text,), "name", ("value",), True),
            s.Top(1, (s.Key("value"),), (text,), True),
            tables={text: table},
        )
        table = Frame.of(["k", "shop", "n"], [[text, "a", 1], ["b", "a", 2], [text, "c", 3]])
        pivot = s.Pivot(("shop",), "k", ("n",), "sum")
        yield case(pivot, tables={"sales": table})
        yield case(
            s.Filter(op("==", Col("k"), Lit(text))),
            s.Compute("both", op("unite", Lit(text), Col("shop"), Lit(text))),
            s.Explode("both", text),
            tables={"sales": table},
        )


def formula(examples, columns, is_number=False):
    rows = [list(row) for row, _ in examples]
    program = synthmill.solve([(tuple(row), output) for row, output in examples])
    return s.Formula(program.to_json() | {"kinds": rows}, columns, is_number)


@pytest.fixture(scope="module")
def formula_cases():
    names = Frame.of(["name", "year"], [["Ada King", 1815], ["Alan Turing", 1912], [None, 1906]])
    surname = formula([(["Ada King"], "King"), (["Alan Turing"], "Turing")], ("name",))
    short = formula([(["1815"], "15"), (["1912"], "12"), (["1906"], "06")], ("year",), True)
    pairs = [(["Ada King", "1815"], "A-1815"), (["Grace Hopper", "1906"], "G-1906")]
    words = [(["Ada King"], "A.K."), (["Grace B Hopper"], "G.B.H."), (["Al"], "A.")]
    initials = formula(words, ("name",))
    known = s.Filter(op("not_null", Col("name")))
    steps = (
        [s.Compute("surname", surname), s.Compute("short", op("+", short, Lit(1)))],
        [s.Filter(op("==", surname, Lit("King"))), s.Group(("year",), ())],
        [known, s.Compute("tag", formula(pairs, ("name", "year"))), s.Sort((s.Key("tag"),))],
        [known, s.Compute("initials", op("coalesce", initials, Lit("none")))],
    )
    return [case(*each, tables={"people": names}) for each in steps]


@pytest.mark.parametrize("to", LOCAL)
def test_random_pipelines_give_the_same_tables(to):
    jobs = exported(random_cases(range(150)), to)
    assert len(jobs) > 135
    assert_right(jobs, to)


@pytest.mark.parametrize("to", LOCAL)
def test_everyday_pipelines_and_text_programs_give_the_same_tables(to, formula_cases):
    cases = [*(case(*steps) for steps in EVERYDAY.values()), *formula_cases]
    jobs = exported(cases, to)
    assert len(jobs) == len(cases)
    assert_right(jobs, to)
    assert_right(exported([case(*EVERYDAY["group"]), case(*EVERYDAY["top"])], to), to, True)


@pytest.mark.parametrize("to", LOCAL)
def test_hostile_text_stays_text(to):
    jobs = exported(hostile_cases(HOSTILE), to)
    assert len(jobs) > 2.5 * len(HOSTILE)
    assert_right(jobs, to)


@pytest.mark.slow
@pytest.mark.parametrize(("to", "count"), [("postgres", 1000), ("spark", 40)])
def test_a_server_gives_the_same_tables(to, count, formula_cases):
    """A server is slow to start, so one test has all its cases."""
    usual = [case(*steps) for steps in EVERYDAY.values()]
    random = [each for each in random_cases(range(count)) if ignores_row_order(*each)]
    hostile = hostile_cases(HOSTILE if to == "postgres" else HOSTILE[:8])
    usual += formula_cases if to == "postgres" else formula_cases[1:2]
    jobs = exported(usual, to)
    assert len(jobs) == len(usual)
    more = exported([*random, *hostile], to)
    assert len(more) > len(random) / 2
    assert_right(jobs + more, to)


def test_large_tables_run_text_programs_too(formula_cases):
    for pipeline, context in formula_cases:
        tables = {name: vectorised.to_polars(table) for name, table in context.tables.items()}
        found = vectorised.from_polars(vectorised.run(pipeline, tables, MOST_CELLS))
        assert are_equal(found, run(pipeline, context))


@pytest.mark.parametrize("to", LOCAL)
@pytest.mark.parametrize(
    "steps",
    [
        [s.Fold(per=("k",))],
        [s.Fold(None, op("==", Col("k"), Lit("a")))],
        [s.Transpose()],
        [s.Promote()],
        [s.Skip(1), s.Promote()],
        [s.Demote(), s.Transpose(), s.Promote()],
    ],
)
def test_another_layout_gives_the_right_table_or_an_error(to, steps):
    seen = {"t": Frame.of(["k", "v"], [["a", "x"], ["b", "1"], ["a", "2"]])}
    other = {"t": Frame.of(["k", "v"], [["a", "x"], ["c", "2.5"], *[["b", "3"]] * 3])}
    program = program_of(*steps, tables=seen)
    (found,) = run_exports([Job(program, export(program, to), other)], to)
    if isinstance(found, str):
        assert to == "duckdb"
        assert found.startswith("InvalidInputException")
    else:
        assert are_equal(found, run(*case(*steps, tables=other)))


@pytest.mark.parametrize("to", ["polars", "python"])
def test_a_pivot_follows_the_data(to):
    program = program_of(*EVERYDAY["pivot"])
    other = {"sales": Frame.of(["shop", "month", "amount"], [["c", "may", 2.5]])}
    found = run_export(program, to, export(program, to), other)
    assert (list(found.columns), found.rows()) == (["shop", "may"], [("c", 2.5)])


def test_the_exported_python_passes_ruff(tmp_path, formula_cases):
    cases = [*random_cases(range(150, 250)), *formula_cases]
    for to in "polars", "pandas":
        for number, job in enumerate(exported(cases, to)):
            (tmp_path / f"{to}_{number}.py").write_text(job.code, "utf-8")
    settings = "--config", ROOT / "pyproject.toml", "--ignore", "E501", "--no-cache"
    command = [sys.executable, "-m", "ruff", "check", *settings, tmp_path]
    checked = subprocess.run(command, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout


@pytest.mark.parametrize("to", TARGETS)
@pytest.mark.parametrize(
    "step",
    [
        s.Select(("nothing",), ("x",)),
        s.Filter(Col("units")),
        s.Filter(op("==", Col("units"))),
        s.Compute("x", op("explode", Col("units"))),
        s.Compute("x", op("round", Col("amount"), Col("units"))),
        s.Compute("x", s.Formula({"body": 1}, ("shop",))),
        s.Compute("x", Lit(float("inf"))),
        s.Window("x", "lag"),
        s.Window("x", "rank", None, ("nothing",)),
        s.Join("inner", s.Pipeline("nothing"), (), ()),
        s.Join("inner", s.Pipeline("shops", (s.Transpose(),)), (), ()),
        s.Union(s.Pipeline("shops")),
        s.Pivot(("shop",), "month", ("nothing",)),
        s.Pivot(("shop",), "month", ("units",)),
        s.Promote(),
    ],
)
def test_a_malformed_program_is_refused(to, step):
    layouts = [Layout({"x": "text"}, (1,))]
    program = replace(program_of(), pipeline=s.Pipeline("sales", (step,)), layouts=layouts)
    with pytest.raises(CannotExport, match=f"can't be exported to {to}: "):
        export(program, to)


@pytest.mark.parametrize("to", SERVERS)
def test_a_server_refuses_a_step_that_needs_an_order_of_rows(to):
    with pytest.raises(CannotExport, match="skip needs the order of the rows"):
        export(program_of(s.Skip(1)), to)
    assert "OFFSET 1" in export(program_of(s.Sort((s.Key("units"),)), s.Skip(1)), to)


EXPECTED = {
    ("group", "postgres"): """
        SELECT shop, sum(amount) AS total, count(*) AS n
        FROM sales
        WHERE units > 1
        GROUP BY shop
        HAVING count(*) > 0
        ORDER BY shop COLLATE "C" DESC NULLS LAST
        """,
    ("join", "spark"): """
        SELECT shops.city, sales.amount AS sold
        FROM sales
        LEFT JOIN shops ON sales.shop = shops.shop
        """,
    ("unpivot", "duckdb"): """
        -- The columns to unpivot are those that the example had.
        SELECT sales.shop, sales.month, cells.measure, cells.value
        FROM sales
        CROSS JOIN LATERAL (VALUES
          ('amount', sales.amount),
          ('units', sales.units)
        ) AS cells (measure, value)
        """,
    ("best", "duckdb"): """
        WITH numbered AS (
          SELECT *, row_number() OVER () AS row_id
          FROM sales
        )
        SELECT shop, month, amount, units
        FROM numbered
        QUALIFY row_number() OVER (PARTITION BY shop ORDER BY amount DESC, row_id) = 1
        """,
    ("pivot", "polars"): '''
        """Reshapes tables in which an empty cell is null."""

        import polars as pl


        def transform(sales: pl.DataFrame) -> pl.DataFrame:
            keys = sales["month"].drop_nulls().unique(maintain_order=True)
            return sales.pivot(
                "month", keys, index="shop", values="amount", maintain_order=True
            )
        ''',
    ("join", "pandas"): '''
        """Reshapes tables. `convert_dtypes` makes an empty cell <NA>, whatever its type."""

        import pandas as pd


        def transform(sales: pd.DataFrame, shops: pd.DataFrame) -> pd.DataFrame:
            shops = shops.convert_dtypes().dropna(subset="shop")
            return (
                sales.convert_dtypes()
                .merge(shops, how="left", on="shop")[["city", "amount"]]
                .rename(columns={"amount": "sold"})
            )
        ''',
}


@pytest.mark.parametrize(("name", "to"), EXPECTED)
def test_an_everyday_pipeline_reads_plainly(name, to):
    assert export(program_of(*EVERYDAY[name]), to) == dedent(EXPECTED[name, to]).lstrip()
