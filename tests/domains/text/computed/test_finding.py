"""Computed columns are found from a few examples, and are right on the other rows."""

from decimal import Decimal
from random import Random

import pytest

from bench.computed import JOBS, rows_of
from synthmill import solve_task
from synthmill.domains.text.computed.constants import Interval, roundest
from tests.domains.text.jobs import fill, filled

_MOST_EXAMPLES = 9


def follow(rows):
    """Gives the first row, and answers each question. Returns the last result and its examples."""
    examples, inputs = rows[:1], [row["inputs"] for row in rows]
    while True:
        result = solve_task({"examples": examples, "inputs": inputs, "timeout": 60})
        if not result["doubtful"] or len(examples) == _MOST_EXAMPLES:
            return result, examples
        examples = [*examples, rows[result["doubtful"][0]["row"]]]


def as_rows(outputs):
    return [{"inputs": [str(cell)], "output": output} for cell, output in outputs.items()]


@pytest.mark.parametrize("job", JOBS)
def test_answering_the_questions_gets_a_job_right(job):
    rows = rows_of(job)
    result, _ = follow(rows)
    assert [text or "" for text in result["outputs"]] == [row["output"] for row in rows]


@pytest.mark.parametrize(
    ("low", "high", "first"),
    [("1.0795", "1.0812", "1.08"), ("0.744", "0.761", "0.75"), ("-33", "-28", "-30")],
)
def test_the_roundest_constant_comes_first(low, high, first):
    assert next(roundest(Interval(Decimal(low), Decimal(high)))) == Decimal(first)


def test_a_unit_s_exact_factor_is_taken_where_the_examples_show_few_digits():
    rows = {"3 mi": "4.8 km", "10 mi": "16.1 km", "26 mi": "41.8 km", "90000 mi": "144841.0 km"}
    assert filled(rows, 3) == rows


def test_a_factor_and_an_offset_are_solved_for_together():
    rows = {"100.00": "3.20", "250.00": "7.55", "18.40": "0.83", "9999.00": "290.27"}
    assert filled(rows, 3) == rows


def test_a_mistyped_number_gets_no_line_through_it():
    rows = {"518327": "518,237.00", "24116.5": "24,116.50", "24116.501": "24,116.50", "7": "7.00"}
    programs = fill(rows, 3)["programs"]
    assert not any("multiply" in program["text"] for program in programs[:1])


def test_a_number_s_groups_are_not_taken_for_a_list():
    rows = {"9.7 x 1": "5.35", "0.9 x 3": "1.95", "22.4 x 2": "12.20", "1,269.6 x 1": "635.30"}
    assert filled(rows, 3) == rows


def test_both_years_of_a_fiscal_year_start_in_the_same_month():
    rows = {"2021-01-14": "2020-21", "2023-09-19": "2023-24", "2022-11-10": "2022-23"}
    outputs = fill(rows | {f"2024-{month:02}-10": "" for month in range(1, 13)}, 3)["outputs"]
    assert set(outputs[3:]) == {"2023-24", "2024-25"}


def test_a_mask_counts_no_characters_of_a_field_that_stays():
    rows = {"Anna@example.org": "A***@example.org", "Olaf@samples.org": "O***@samples.org"}
    rows |= {"Bartholomew@a.io": "B**********@a.io"}
    assert "mask(x, 1, 12" not in fill(rows, 2)["programs"][0]["text"]


def test_a_code_is_looked_up_though_the_examples_start_with_it():
    rows = {"Miami, Florida": "FL", "Denver, Colorado": "CO", "Reno, Nevada": "NV"}
    rows |= {"Albany, New York": "NY", "Austin, Texas": "TX"}
    assert filled(rows, 2) == rows


def test_a_weekend_is_a_band_of_the_week():
    days = {f"2024-07-{day:02}": "off" if day % 7 in (6, 0) else "work" for day in range(1, 32)}
    result, _ = follow(as_rows(days))
    assert result["outputs"] == list(days.values())


@pytest.mark.parametrize("threshold", [20, 50, 60])
def test_questions_find_a_threshold_and_then_stop(threshold):
    scores = [n * 37 % 101 for n in range(1, 101)]
    rows = as_rows({score: "pass" if score >= threshold else "fail" for score in scores})
    result, _ = follow(rows)
    assert result["outputs"] == [row["output"] for row in rows]
    assert result["doubtful"] == []


def test_a_threshold_that_is_not_round_is_never_guessed_with_confidence():
    rows = as_rows(
        {n: "pass" if n >= 72 else "fail" for n in (37 * k % 101 for k in range(1, 101))}
    )
    result, _ = follow(rows)
    assert result["doubtful"] or result["outputs"] == [row["output"] for row in rows]


def test_a_row_between_two_bands_is_asked_about_first():
    rows = {"12": "low", "31": "low", "88": "high", "95": "high", "20": "", "57": "", "90": ""}
    doubt = fill(rows, 4)["doubtful"][0]
    assert doubt["row"] == 5
    assert "threshold" in doubt["reason"]


def test_equal_values_are_asked_about_until_an_example_has_them():
    pairs = [(n * 37 % 90 + 10, n * 53 % 90 + 10) for n in range(1, 25)] + [(50, 50), (120, 120)]
    rows = {(str(a), str(b)): "met" if a >= b else "missed" for a, b in pairs}
    assert {24, 25} in [{each["row"], *each["similar"]} for each in fill(rows, 20)["doubtful"]]
    assert filled({("70", "70"): "met"} | rows, 21) == {("70", "70"): "met"} | rows


@pytest.mark.parametrize(
    "cells",
    [
        [str(10**39 + n) for n in range(4)],
        ["09:01:00", "09:01:05", "09:01:40", "09:01:50"],
        ["2024-03-01 08:00", "2024-03-01 11:59", "2024-03-01 12:01", "2024-03-01 15:00"],
    ],
)
def test_a_threshold_may_lie_between_very_close_values(cells):
    rows = dict(zip(cells, ["old", "old", "new", "new"], strict=True))
    assert " < " in fill(rows, 4)["programs"][0]["text"]


def test_a_number_is_rounded_to_significant_digits():
    rows = {"0.012345": "0.0123", "12.567": "12.6", "1.23456": "1.23", "98765": "98800"}
    assert filled(rows, 3) == rows


def test_a_text_is_escaped_though_every_example_has_the_same_entity():
    rows = {"R&B": "R&amp;B", "salt & fat": "salt &amp; fat", "a < b": "a &lt; b"}
    assert filled(rows, 2) == rows


def test_a_week_may_end_on_any_day():
    rows = {"2022-02-17": "2022-02-18", "2019-04-14": "2019-04-19", "2022-10-29": "2022-11-04"}
    rows |= {"2024-03-01": "2024-03-01", "2024-03-02": "2024-03-08", "2024-03-05": "2024-03-08"}
    assert filled(rows, 4) == rows


def test_workdays_may_count_both_ends():
    rows = {("2024-03-04", "2024-03-20"): "13", ("2024-05-07", "2024-06-28"): "39"}
    rows |= {("2024-01-10", "2024-02-02"): "18", ("2020-12-27", "2021-01-24"): "20"}
    assert filled(rows, 3) == rows


def test_two_numbers_are_found_in_a_wide_row():
    random = Random(0)
    table = [[random.randint(100, 999) for _ in range(30)] for _ in range(6)]
    rows = {tuple(map(str, row)): str(row[17] * row[28]) for row in table}
    assert filled(rows, 3) == rows


def test_a_loop_over_a_conversion_passes_over_rows_that_it_does_not_fit():
    rows = {'{"tags": "a b c"}': "A, B, C", '{"tags": "d e"}': "D, E", "broken": None}
    assert fill(rows, 2)["outputs"][:2] == ["A, B, C", "D, E"]
