"""A recipe's export, in each real target."""

import re
from dataclasses import replace
from random import Random

import pytest

from synthmill import CannotExport, Recipe, export
from synthmill.domains.text.export import exporting, python
from synthmill.domains.text.export.exporting import target, unchecked
from synthmill.domains.text.export.python import loaded
from synthmill.domains.text.export.target import Job
from synthmill.domains.text.lowering.kinds import kinds_of
from synthmill.search.program.program import Column, Origin
from synthmill.services.files.tables.saving import used_columns
from tests.domains.text import boundaries, hostile, ordinary
from tests.domains.text.export.test_targets import (
    EACH_TARGET,
    TEXTS,
    installed,
)

DATE = 'format_date(read_date(x, "dmy", "en", 1), "{}", "en")'


def step(output, source, /, **seen):
    """`seen` has the cells of each input, which the source calls x and y."""
    program = hostile.program(source)
    program = replace(program, columns=tuple(Column(name, "string") for name in seen))
    kinds = kinds_of(program, list(zip(*seen.values(), strict=True)))
    return replace(program, origin=Origin(output=output, kinds=kinds))


RECIPE = Recipe(
    (
        step("last", 'split(x, " ", -1)', name=["Ada King", "Bo Ek"]),
        step("day", DATE.format("{YYYY}-{MM}-{DD}"), born=["23/04/1987", "5 May 2001"]),
        step("Year Born", "substring(x, 0, 4)", day=["1987-04-23"]),
        step("badge", 'upper(x) + "-" + y', last=["King"], **{"Year Born": ["1987"]}),
    )
)
ROWS = [("Cy Orr", "1/2/2003"), ("Di van Dam", "31 December 1999")]


@pytest.mark.parametrize("to", EACH_TARGET)
def test_later_columns_read_earlier_ones(to):
    code = unchecked(RECIPE, to) if to == "spark" else export(RECIPE, to)  # It is slow to start.
    assert installed(to).run([Job(RECIPE, code, ROWS)]) == [
        [*("Orr", "2003-02-01", "2003", "ORR-2003"), *("Dam", "1999-12-31", "1999", "DAM-1999")]
    ]


def test_a_row_of_another_kind_gives_null_in_the_later_columns_too():
    assert loaded(export(RECIPE, "python"))(name="Cy Orr", born="2003-02-01") == {
        "last": "Orr",
        "day": None,
        "Year Born": None,
        "badge": None,
    }


def test_an_empty_earlier_column_is_read_if_such_rows_were_seen():
    recipe = Recipe((RECIPE.steps[1], step("said", '"born " + x', day=["1987-04-23", ""])))
    assert loaded(export(recipe, "python"))("unknown") == {"day": None, "said": "born "}


def test_duckdb_reads_the_new_column_and_not_the_tables_own_of_that_name():
    import duckdb

    with duckdb.connect() as connection:
        connection.execute(
            "CREATE VIEW source AS SELECT 7 id, 'A Ek' AS name, '1/2/2003' born, 'x' AS DAY"
        )
        rows = connection.execute(export(RECIPE, "duckdb")).fetchall()
    assert rows == [(7, "A Ek", "1/2/2003", "Ek", "2003-02-01", "2003", "EK-2003")]


@pytest.mark.parametrize("to", ["python", "pandas", "polars"])
def test_steps_share_a_module_without_changing_each_other(to):
    steps, rows = [], []
    tables = [
        (s, ordinary.rows(ordinary.layouts(s), 10)) for s in Random(0).sample(hostile.SOURCES, 10)
    ]
    tables += [(s, boundaries.tables(s)[0][:10]) for s in Random(0).sample(hostile.COMPUTED, 10)]
    for number, (source, seen) in enumerate(tables):
        program = step(f"c{number}", source, x=[x for x, _ in seen], y=[y for _, y in seen])
        try:
            steps.append((program, unchecked(program, to)))
        except CannotExport:
            continue
        rows += seen[:3]
    recipe = Recipe(tuple(used_columns(program)[0] for program, _ in steps))
    assert [column.name for column in recipe.columns] == ["x", "y"]
    jobs = [Job(recipe, unchecked(recipe, to), rows), *(Job(*each, rows) for each in steps)]
    whole, *alone = target(to).run(jobs)
    assert whole == [output for row in zip(*alone, strict=True) for output in row]


def test_equal_helpers_are_written_once_and_others_are_named_after_their_columns():
    layouts = ["6-Oct-2021", "6 October 2021", "Oct 6 2021", "6/10/2021"]
    recipe = Recipe(
        (
            step("year", DATE.format("{YYYY}"), due=layouts),
            step("month", DATE.format("{Mon}"), due=layouts),
            step("sent", DATE.format("{YYYY}"), posted=layouts[1:]),
        )
    )
    assert re.findall(r"def (\w+)", export(recipe, "python")) == [
        *("read_date", "compute_year", "compute_month"),
        *("read_date_for_sent", "compute_sent", "transform"),
    ]


@pytest.mark.parametrize("to", EACH_TARGET)
def test_a_columns_name_stays_a_name(to):
    jobs, texts = [], [*TEXTS, "source", "transform", "self", "compute_x"]
    texts = [text for text in texts if to != "spark" or "${" not in text]
    for name in texts:
        steps = step(name, "upper(x)", x=["a"]), step("y", 'x + "!"', **{name: ["A"]})
        jobs.append(Job(recipe := Recipe(steps), unchecked(recipe, to), [("b",)]))
    for name, outputs in zip(texts, installed(to).run(jobs), strict=True):
        assert outputs == ["B", "B!"], name


def test_excel_says_where_each_formula_goes():
    lines = unchecked(RECIPE, "excel").splitlines()
    assert [line for line in lines if line and not line.startswith("=")] == [
        'These formulas are for row 2. They read "name" in column A, "born" in column B.',
        'For "last", in column C:',
        'For "day", in column D:',
        'For "Year Born", in column E:',
        'For "badge", in any free column:',
    ]


def test_a_refusal_names_the_column():
    recipe = Recipe((*RECIPE.steps, step("title", "headline(x)", name=["a b"])))
    with pytest.raises(CannotExport, match=r'recipe .* for the column "title", .* `headline`'):
        export(recipe, "duckdb")
    with pytest.raises(CannotExport, match="can't tell the column 'last' from another"):
        export(Recipe((*RECIPE.steps, step("LAST", "x", name=["a"]))), "duckdb")


@pytest.mark.parametrize(
    ("right", "wrong", "column"),
    [
        ("%d/%m", "%m/%d", "day"),
        ("compute_badge(last, year_born)", "compute_badge(name, year_born)", "badge"),
    ],
)
def test_the_check_finds_a_wrong_step_and_a_wrong_connection(monkeypatch, right, wrong, column):
    faulty = python.TARGET._replace(write_recipe=lambda recipe: code.replace(right, wrong))
    code = export(RECIPE, "python")
    monkeypatch.setattr(exporting, "target", lambda _: faulty)
    with pytest.raises(CannotExport, match=f'for the column "{column}", on a row like'):
        export(RECIPE, "python")
