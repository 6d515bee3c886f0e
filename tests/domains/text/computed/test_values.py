"""The computing operators agree with plain Python, and give no output where they have none."""

from datetime import datetime, timedelta
from decimal import Decimal
from random import Random

import pytest

from synthmill.domains.text.computed.library import FUNCTIONS, notations, spans
from synthmill.domains.text.operators.dates.arithmetic import shift_date, time_between, to_zone
from synthmill.domains.text.operators.dates.moment import Moment
from synthmill.domains.text.operators.numbers.units import convert, formulas
from synthmill.search.program.expression import NO_OUTPUT
from tests.domains.text.programs import run


def day(text):
    return Moment(datetime.fromisoformat(text), "ymdHMS" if " " in text else "ymd")


def test_workdays_agree_with_counting_them():
    random = Random(0)
    for _ in range(200):
        start = datetime(2024, 1, 1) + timedelta(random.randrange(14))
        count, sign = random.randint(1, 25), random.choice([1, -1])
        days = (start + timedelta(sign * n) for n in range(1, 50))
        expected = [each for each in days if each.weekday() < 5][count - 1]
        moved = shift_date.function(Moment(start, "ymd"), sign * count, "workday")
        assert moved.at == expected
        if sign > 0:
            assert time_between.function(Moment(start, "ymd"), moved, "workday") == count


@pytest.mark.parametrize(
    ("start", "stop", "unit", "count"),
    [
        ("2000-02-29", "2001-02-28", "year", 0),
        ("2000-02-29", "2001-03-01", "year", 1),
        ("2024-03-15", "2024-01-16", "month", -1),
        ("2024-03-01 23:50", "2024-03-02 00:10", "day", 1),
        ("2024-03-01 23:50", "2024-03-02 00:20", "hour", Decimal("0.5")),
    ],
)
def test_the_time_between_two_dates(start, stop, unit, count):
    assert time_between.function(day(start), day(stop), unit) == count


def test_a_zone_follows_its_change_of_clocks():
    times = "2024-03-10 06:59", "2024-03-10 07:00"
    moved = [to_zone.function(day(each), "UTC", "America/New_York") for each in times]
    assert moved == [day("2024-03-10 01:59"), day("2024-03-10 03:00")]


def test_milliseconds_are_no_minutes():
    assert spans.read_duration("1m 500ms") == Decimal("60.5")


def test_a_unit_converts_back():
    for old, new in formulas():
        there = convert.function(Decimal(10**9), old, new)
        assert abs(convert.function(there, new, old) - 10**9) < 1


def test_notations_read_back():
    random = Random(0)
    for number in [0, *(random.randrange(10 ** random.randint(1, 14)) for _ in range(300))]:
        assert notations.from_words(notations.to_words(number, "-", " and ")) == number
        assert notations.from_roman(notations.to_roman(number % 3999 + 1)) == number % 3999 + 1
        text = spans.format_duration(
            Decimal(number), pattern="{d}d {h}h {m}m {s}s", unit="s", zeros="skip"
        )
        assert spans.read_duration(text) == number


@pytest.mark.parametrize(
    ("source", "cell"),
    [
        ('divide(1, read_number(x, ".", 1))', "0"),
        ('convert(read_number(x, ".", 1), "kg", "km")', "1"),
        ('shift_date(read_date(x, "mdy", "en", 1), 99999, "year")', "2024-01-01"),
        ('shift_date(read_date(x, "mdy", "en", 1), 1, "hour")', "2024-01-01"),
        ('to_zone(read_date(x, "mdy", "en", 1), "UTC", "../passwd")', "2024-01-01 10:00"),
        ('read_date(x, "mdy", "en", 1) < read_date("09:00", "ymd", "en", 1)', "2024-03-01 08:10"),
        ("from_roman(x)", "IIII"),
        ("from_words(x)", "nineteen eighty"),
        ('to_roman(read_number(x, ".", 1))', "1.5"),
        ("read_duration(x)", "2 months"),
        ("read_fraction(x)", "1/0"),
        ("from_base64(x)", "/w=="),
        ('json_field(x, "a")', "[" * 50_000),
        ('json_field(x, "a")', '{"a": null}'),
        ('country(x, "code")', "Atlantis"),
        ('pad(x, 1000000000, "-", "left")', "a"),
    ],
    ids=lambda value: value[:20],
)
def test_no_output(source, cell):
    assert run(source, cell) is NO_OUTPUT


def test_every_conversion_has_words_for_what_it_reads():
    for function in FUNCTIONS:
        places = range(len(function.sources))
        assert all(f"{{{place}" in function.words for place in places), function.name
