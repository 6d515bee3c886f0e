"""The language reference says what the operators do."""

import re
from datetime import datetime
from decimal import Decimal

import pytest

from synthmill import load
from synthmill.domains.text.operators.dates.fields import FIELDS
from synthmill.domains.text.operators.dates.forms import moments
from synthmill.domains.text.operators.dates.moment import Moment
from synthmill.domains.text.operators.dates.names import names
from synthmill.domains.text.operators.dates.writing import format_date
from synthmill.domains.text.operators.numbers.units import formulas
from synthmill.domains.text.operators.numbers.writing import format_number
from synthmill.search.program.printing import show
from synthmill.search.program.program import Column, Program
from tests.domains.text.programs import TEXT, parse, run
from tests.helpers import ROOT

PAGES = "\n".join(
    (ROOT / "docs/reference/domains" / name).read_text("utf-8")
    for name in ("text.md", "dates-and-numbers.md", "computed.md")
)
EXAMPLES = re.findall(r"\| `([^`]+)` \| `([^`]+)` \| `([^`]+)` \|$", PAGES, re.MULTILINE)


def table(heading):
    """The code in each cell of the table under a heading."""
    lines = PAGES[PAGES.index(heading) :].split("\n\n")[0].splitlines()[2:]
    return [[re.findall("`([^`]+)`", cell) for cell in line.split("|")[1:-1]] for line in lines]


@pytest.mark.parametrize(("text", "source", "result"), EXAMPLES)
def test_an_example_prints_as_shown_and_gives_its_result(text, source, result):
    assert show(parse(source), TEXT.operators, ["x"]) == source
    value = run(source, text)
    assert str(value) == result
    if isinstance(value, str):
        saved = Program(TEXT, (Column("x", "string"),), parse(source)).to_json()
        assert load(saved)(text) == result


def test_every_operator_has_an_example_or_a_line():
    shown = set(re.findall(r"operator='(\w+)'", repr([parse(row[1]) for row in EXAMPLES])))
    cells = [cell for head in ("| Position |", "| Token | Matches a") for cell, _ in table(head)]
    listed = {code.partition("(")[0] for cell in cells for code in cell}
    assert set(TEXT.operators) - shown - listed == set()


def test_the_date_fields_write_what_is_shown():
    moment = Moment(datetime(2024, 3, 5, 14, 7, 9), "ymdHMS", "25")
    rows = table("| Fields | Write |")
    assert [format_date.function(moment, row[0][0], "en") for row in rows] == [
        r[1][0] for r in rows
    ]
    listed = set(re.findall(r"\{([^{}]+)\}", PAGES.lower()))
    assert {name.lower() for name in FIELDS} <= listed


def test_the_date_forms_are_read():
    for _, forms in table("| Kind | Forms |"):
        for form in forms:
            (moment,) = moments("2024-03-05 142201" if form == "142201" else form, "dmy", "es")
            assert "y" not in moment.known or moment.at.year == 2024
            assert "m" not in moment.known or moment.at.month == (1 if "Q" in form else 3)
            assert "H" not in moment.known or moment.at.hour == 14


def test_the_units_are_listed():
    rows = table("| Quantity | Units |")
    listed = {unit for _, codes in rows for code in codes for unit in code.split()}
    assert listed == {old for old, _ in formulas()}


def test_the_languages_are_listed():
    assert re.search(r"languages are `([^`]+)`", PAGES)[1].split() == list(names())


def test_the_number_patterns_write_what_is_shown():
    for patterns, _, results in table("| Pattern | Means |"):
        assert [format_number.function(Decimal("-1234.5"), p) for p in patterns] == results
