from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from synthmill.domains.text.operators.dates.forms import moments
from synthmill.domains.text.operators.dates.make_names import from_babel
from synthmill.domains.text.operators.dates.names import names
from synthmill.search.program.expression import NO_OUTPUT
from tests.domains.text.jobs import fill, filled
from tests.domains.text.programs import run

JOBS = {
    "several forms": {
        "14 Mar 2021": "2021-03-14",
        "July 4th, 1976": "1976-07-04",
        "25/12/2020": "2020-12-25",
        "19991231": "1999-12-31",
        "2/1/24": "2024-01-02",
    },
    "inside a log line": {
        '10.0.0.7 [17/Oct/2023:14:05:09 +0200] "GET /"': "10.0.0.7 Tue 2:05 PM",
        '10.1.2.30 [01/Jan/2024:00:30:00 +0000] "PUT /a"': "10.1.2.30 Mon 12:30 AM",
    },
    "to 24 hours": {
        "3:07 pm": "15:07",
        "12:00 am": "00:00",
        "12:30 pm": "12:30",
        "9:15 am": "09:15",
    },
    "ordinals": {"2020-05-21": "21st May", "2020-06-11": "11th June", "2020-07-02": "2nd July"},
    "a quarter": {"2020-01-31": "Q1 2020", "2021-11-05": "Q4 2021"},
    "an ISO week": {"2020-06-17": "2020-W25", "2021-01-01": "2020-W53", "2024-02-01": "2024-W05"},
    "a day of the year": {"2021-08-19": "231", "2020-12-31": "366"},
    "from German": {
        "17. März 2022": "2022-03-17",
        "1. Okt. 2019": "2019-10-01",
        "9. Marz 2001": "2001-03-09",
    },
    "a language that only other rows show": {
        "17 April 2022": "2022-04-17",
        "3 maart 2019": "2019-03-03",
    },
    "to Polish": {"2022-02-17": "17 lutego 2022", "2019-11-03": "3 listopada 2019"},
    "to Japanese": {"2023-02-05": "2023年2月5日", "2017-10-31": "2017年10月31日"},
    "a town that is a month": {
        "Lisboa, 12 de fevereiro de 2025": "12/02/2025",
        "Rio de Janeiro, 29 de maio de 2022": "29/05/2022",
    },
    "three columns": {("17", "May", "2019"): "2019-05-17", ("9", "July", "2025"): "2025-07-09"},
    "a month's last day": {"Jan 2023": "2023-01-31", "Feb 2024": "2024-02-29"},
    "two times that are no range": {
        ("09:00", "10:30"): "9:00 AM - 10:30 AM",
        ("13:15", "14:00"): "1:15 PM - 2:00 PM",
    },
    "a weekday alone": {"Mon": "Monday", "wed": "Wednesday"},
    "a part, from several forms": {"2001-11-06": "2001", "8/7/2037": "2037", "6 May 1990": "1990"},
    "many bad rows": {
        "25/03/2024": "2024-03-25",
        "31/02/2024": None,
        "99/99/9999": None,
        "00/00/0000": None,
    },
    "unix time": {"1700000000": "2023-11-14 22:13", "1000000000123": "2001-09-09 01:46"},
    "a range": {"8:41": "8:30AM-9:00AM", "23:45": "11:30PM-12:00AM", "0:00": "12:00AM-12:30AM"},
    "a range that ends short": {"14:22": "14:00 - 14:59", "07:00": "07:00 - 07:59"},
    "a week's Monday": {"2024-05-16": "2024-05-13", "2023-01-01": "2022-12-26"},
    "a month's end": {"2023-04-11": "2023-04-30", "2024-02-01": "2024-02-29"},
    "rows with no such day": {
        "14 Mar 2021": "03/14/2021",
        "31 Feb 2021": None,
        "soon": None,
        "": None,
    },
}


@pytest.mark.parametrize("rows", JOBS.values(), ids=JOBS)
def test_one_example_is_enough(rows):
    assert filled(rows) == rows


def test_rounding_carries_into_the_date():
    rows = {"2020-01-05 10:08": "Jan 5 10:15", "2020-03-07 09:33": "Mar 7 09:30"}
    rows["2020-12-31 23:55"] = "Jan 1 00:00"
    assert filled(rows, 2) == rows


@pytest.mark.parametrize(
    ("telling", "month"), [("25/03/2024", "February"), ("03/25/2024", "January")]
)
def test_one_row_far_down_settles_the_order_for_the_column(telling, month):
    rows = {"04/04/2020": "April", "01/02/2021": month}
    rows |= {f"{1 + n % 12}/{1 + n // 12 % 12}/{1900 + n // 144}": None for n in range(5000)}
    rows |= {"00/00/0000": None, telling: "March"}
    result = fill(rows)
    outputs = dict(zip(rows, result["outputs"], strict=True))
    assert "00/00/0000" in [list(rows)[doubt["row"]] for doubt in result["doubtful"]]
    assert outputs["00/00/0000"] is None
    assert (outputs["01/02/2021"], outputs[telling]) == (month, "March")


def test_a_row_in_the_other_order_gets_no_output():
    rows = {"23/04/1987": "1987-04-23", "05/08/2003": "2003-08-05", "12/25/2020": None}
    assert filled(rows) == rows


@pytest.mark.parametrize("more", [[], ["07/07/2019", "11/11/2022", "12/12/2020"]])
def test_an_order_that_nothing_settles_is_in_doubt(more):
    result = fill({"04/04/2020": "4 April"} | dict.fromkeys(["06/06/2021", "01/02/2021", *more]))
    assert [(d["row"], d["alternatives"][0]) for d in result["doubtful"]] == [(2, "1 February")]


@given(st.datetimes(datetime(1950, 1, 1), datetime(2049, 12, 31)), st.data())
def test_what_the_standard_library_writes_is_read_back(at, data):
    day = data.draw(
        st.sampled_from(
            ["%Y-%m-%d", "%d/%m/%y", "%d.%m.%Y", "%a, %d %b %Y", "%B %d, %Y", "%Y%m%d", "%G-W%V-%u"]
        )
    )
    clock = data.draw(st.sampled_from([" %H:%M:%S", ", %I:%M:%S %p", " at %H:%M:%S"]))
    (moment,) = moments(f"sent {at.strftime(day + clock)} by 7 people", "dmy", "en")
    assert moment.at == at.replace(microsecond=0)


@given(st.datetimes(datetime(1000, 1, 1), datetime(2999, 12, 31)))
def test_fields_agree_with_the_standard_library(at):
    pattern = "{YYYY} {YY} {Mon} {DD} {Weekday} {GGGG} {WW} {E} {JJJ} {hh} {mm} {ss} {AM}"
    written = run(f'format_date(read_date(x, "mdy", "en", 1), "{pattern}", "en")', str(at))
    assert written == at.strftime("%Y %y %b %d %A %G %V %u %j %I %M %S %p")


@pytest.mark.parametrize(
    "text", ["10.4.17.250", "v1.2.10.3", "25:61", "13:05 am", "12345678", "2021-02-29"]
)
def test_what_is_no_date_is_not_read(text):
    assert run('read_date(x, "mdy", "en", 1)', text) is NO_OUTPUT


def test_a_part_that_the_text_lacks_is_not_made_up():
    assert run('format_date(read_date(x, "mdy", "en", 1), "{YYYY}", "en")', "Mar 5") is NO_OUTPUT


def test_the_names_are_babels():
    assert names() == from_babel()
