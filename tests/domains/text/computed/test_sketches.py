"""Sketches fill the holes of the operators that compute."""

import pytest

from synthmill import solve_task
from tests.domains.text.computed.programs import (
    CONSTANT,
    DAY,
    PROGRAMS,
    A,
    date,
    drawn,
    number,
)
from tests.domains.text.programs import COLUMNS, run
from tests.helpers import task

MORE, INCHES = {"10": "147", "3": "140"}, {"10": "25.40", "3": "7.62"}
REST = {"35": "65", "8": "92"}
BANDS = {"5": "lo", "7": "lo", "50": "hi", "70": "hi"}
LATER = {"2024-01-01 12:00": "2024-03-16 12:00", "2023-05-10 08:00": "2023-07-24 08:00"}
YEARS = {"2023-03-01": "old", "2023-11-20": "old", "2024-02-02": "new"}
NEW_YEAR = 'read_date("2024-01-01", "ymd", "en", 1)'


def solved(sketch, examples, **fields):
    return solve_task(task(*examples.items(), sketch=sketch, timeout=30, **fields))


@pytest.mark.parametrize("hole", ["??", "??const"])
@pytest.mark.parametrize("name", [n for n, (own, _) in PROGRAMS.items() if CONSTANT.search(own)])
def test_all_of_an_operators_constants_are_found(name, hole):
    source, rows = drawn(name, 0)
    examples = {row: run(source, *row) for row in rows}
    sketch = CONSTANT.sub(hole, PROGRAMS[name][0])
    assert solved(sketch, examples, columns=COLUMNS[: len(rows[0])])["status"] == "solved"


@pytest.mark.parametrize(
    ("sketch", "examples", "terms"),
    [
        (number(f"add({A}, ??const)", "0"), MORE, ["137"]),
        (number("add(??const, ??)", "0"), MORE, ["137", A]),
        (number("??", "0"), MORE, [f"add({A}, 137)"]),
        (number("subtract(??, ??)", "0"), REST, ["100", A]),
        (number(f"multiply({A}, ??)"), INCHES, ['"2.54"']),
        (number("multiply(??, ??const)"), INCHES, [A, '"2.54"']),
        (
            number("multiply(??, ??)"),
            {"3 4.5": "13.50", "12 0.35": "4.20"},
            [A, 'read_number(x, ".", -1)'],
        ),
        (number(f"divide(??, {A})"), {"7": "51.43", "11": "32.73"}, ["360"]),
        (
            number(f"add(multiply({A}, ??), ??)", "0.0"),
            {"10": "50.0", "37": "98.6", "100": "212.0"},
            ['"1.8"', "32"],
        ),
        (
            number('subtract(??, read_number(??, ".", 1))', "0"),
            {"35": "325", "8": "352"},
            ["360", "x"],
        ),
        (number("??"), {"382 1/4": "382.25", "16 1/2": "16.50"}, ["read_fraction(x)"]),
        (
            f'format_date(shift_date({DAY}, ??const, "day"), ??, "en")',
            {"2024-01-01": "Mar 16, 2024", "2023-05-10": "Jul 24, 2023"},
            ["75", '"{Mon} {D}, {YYYY}"'],
        ),
        ("country(x, ??) + ??", {"Germany": "DEU!", "Chile": "CHL!"}, ['"code3"', '"!"']),
        (number(f"convert({A}, ??, ??)"), INCHES, ['"in"', '"cm"']),
        (date(f'shift_date({DAY}, ??const, "day")'), LATER, ["75"]),
        (date("shift_date(??, ??, ??)"), LATER, [DAY, "75", '"day"']),
        (
            number(f'time_between({DAY}, ??, "day")', "0"),
            {"2023-12-01": "31", "2023-01-02": "364"},
            [NEW_YEAR],
        ),
        (
            date(f"with_time({DAY}, ??const)"),
            {"2024-01-01": "2024-01-01 09:30"},
            ['read_date("09:30", "ymd", "en", 1)'],
        ),
        (
            date(f'to_zone({DAY}, "UTC", ??)', "{HH}:{mm}"),
            {"2024-07-01 12:00": "17:45"},
            ['"Asia/Kathmandu"'],
        ),
        (f'if({A} < ??const, "lo", "hi")', BANDS, ["10"]),
        (f'if({A} < ??, "lo", "hi")', BANDS, ["10"]),
        (f'if(?? < {A}, "hi", "lo")', BANDS, ["10"]),
        (
            f'if({A} < ??, "lo", if({A} < ??, "mid", "hi"))',
            BANDS | {"20": "mid", "31": "mid"},
            ["10", "50"],
        ),
        ('if(??, "lo", "hi")', {"15": "lo", "37": "lo", "58": "hi", "73": "hi"}, [f"{A} < 50"]),
        (f'if({DAY} < ??, "old", "new")', YEARS, [NEW_YEAR]),
        ("country(x, ??)", {"Germany": "DEU"}, ['"code3"']),
        ('lower(country(x, ??)) + "!"', {"Germany": "deu!"}, ['"code3"']),
        ("pad(x, ??, ??, ??)", {"Tea": "Tea..."}, ["6", '"."', '"right"']),
    ],
)
def test_the_holes_get_the_terms_that_were_meant(sketch, examples, terms):
    text = sketch.replace("??const", "??")
    for term in terms:
        text = text.replace("??", term, 1)
    assert [program["text"] for program in solved(sketch, examples)["programs"]] == [text]


def test_a_lookup_s_table_and_columns_are_found():
    teams = {"columns": ["team", "title"], "rows": [["T1", "Research"], ["T2", "Sales"]]}
    result = solved("reference(x, ??, ??, ??)", {"T2": "Sales"}, references={"teams": teams})
    assert result["programs"][0]["text"] == 'reference(x, "teams", "team", "title")'


@pytest.mark.parametrize(
    ("sketch", "examples"),
    [
        (number(f"add({A}, ??const)", "0"), {"1": "5", "2": "9"}),
        (number("??const", "0"), {"a": "5"}),
        (date("??const"), LATER),
        ("country(x, ??)", {"Germany": "Berlin"}),
    ],
)
def test_running_out_of_constants_proves_nothing(sketch, examples):
    result = solved(sketch, examples)
    assert result["status"] == "timeout"
    assert "ran out of terms" in result["message"]


@pytest.mark.parametrize("sketch", [number(A), number(f"multiply({A}, ??)"), "??"])
def test_an_output_that_is_a_number_may_be_written_with_more_zeros(sketch):
    examples = {"4.5": 4.5, "12": 12.0}
    assert solved(sketch, examples, domain="text")["status"] == "solved"
