"""What a reader of an export sees: its names, its handlers and its comment."""

import re

import pytest

from synthmill.domains.text.export.exporting import unchecked
from synthmill.domains.text.export.python.naming import with_names_reused
from tests.domains.text import hostile
from tests.domains.text.export.test_targets import seeing

DATE = 'read_date({}, "dmy", "en", 1)'
SPAN = f'date_range({DATE.format("x")}, "2h", "1h", "2h", "{{h}}{{AM}}", "-")'
YEARS = f'format_number(time_between({DATE.format("x")}, {DATE.format("y")}, "year"), "0")'
DAY = f'format_date({DATE.format("x")}, "{{D}} {{Mon}}", "en")'
CASES = {
    SPAN: [("11:12:29", "")],
    YEARS: [("1/2/1990", "2024-01-31")],
    DAY: [(cell, "") for cell in ("6-Oct-2021", "6 October 2021", "Oct 6 2021", "6/10/2021")],
    'substring(x, after("/", -1), before(".", -1))': [("/a/b.c", "")],
}


def exported(source, to):
    return unchecked(seeing(hostile.program(source), CASES[source]), to)


@pytest.mark.parametrize("to", ["python", "pandas", "polars", "duckdb", "postgres", "spark"])
@pytest.mark.parametrize("source", CASES)
def test_no_step_is_known_by_a_number(source, to):
    assert not re.findall(r"\b[A-Za-z]+_\d\b|\b(?:date|size|start)\d\b", exported(source, to))


def test_a_name_is_reused_only_once_nothing_reads_it_and_never_inside_a_text():
    assert with_names_reused(["a = 1", "a_2 = a", "return a_2"]) == ["a = 1", "a = a", "return a"]
    for last in "return a + a_2", 'return a_2 + "a_2"', "return f(a_2=a_2)":
        assert with_names_reused(lines := ["a = 1", "a_2 = a", last]) == lines


def test_two_dates_share_a_handler_and_the_trick_for_years_is_explained():
    code = exported(YEARS, "python")
    assert code.count("try:") == 1
    assert "YYYYMMDD" in code
    assert "written as a whole number" in " ".join(code.split())


@pytest.mark.parametrize(
    ("to", "trick"),
    [("pandas", "lambda"), ("duckdb", " for "), ("postgres", "jsonb"), ("spark", "transform")],
)
def test_a_span_of_time_takes_no_trick(to, trick):
    assert trick not in exported(SPAN, to)
