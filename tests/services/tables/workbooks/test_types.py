"""A new cell is a number or a date if the column's other cells are."""

from datetime import datetime, time, timedelta

import pytest

from synthmill.services.files.tables.uploads import FilledTable, write_cells
from tests.services.tables.workbooks.making import (
    AT,
    DAY,
    cells,
    column_of,
    edited,
    first_sheet,
    made,
    texts,
    workbook,
)


@pytest.mark.parametrize("is_1904", [False, True])
@pytest.mark.parametrize(
    ("example", "code", "text", "value"),
    [
        (12, "General", "-7.25", -7.25),
        (12, "General", "0", 0),
        (12, "General", "1200", 1200),
        (12, "General", "123456789012345", 123456789012345),
        (12, "00000", "00420", 420),
        (12, "000\\-0000", "555-1234", 5551234),
        (12, '"No. 7-"000', "No. 7-031", 31),
        (0.5, "0.0%", "7.3%", 0.073),
        (12, '"$"#,##0.00', "-$1,234.50", -1234.5),
        (12, "#,##0.00 [$€-407]", "1,000.00 €", 1000),
        (12, 44, "$(19.99)", -19.99),
        (DAY, 14, "2025-12-31", datetime(2025, 12, 31)),
        (DAY, "dd/mm/yyyy", "01/02/2023", datetime(2023, 2, 1)),
        (DAY, "mm/dd/yyyy", "01/02/2023", datetime(2023, 1, 2)),
        (DAY, "d-mmm-yy", "9-Nov-99", datetime(1999, 11, 9)),
        (DAY, "mmmm yyyy", "May 2021", datetime(2021, 5, 1)),
        (DAY, "ddd, d mmm yyyy", "Fri, 1 Mar 2024", datetime(2024, 3, 1)),
        (DAY, '[$-411]ggge"年"m"月"d"日"', "2020-06-18", datetime(2020, 6, 18)),
        (AT, "yyyy-mm-dd h:mm AM/PM", "2024-01-02 12:05 AM", datetime(2024, 1, 2, 0, 5)),
        (time(9), "h:mm:ss AM/PM", "1:02:03 PM", time(13, 2, 3)),
        (1.5, "[h]:mm", "100:30", timedelta(hours=100, minutes=30)),
        (True, "General", "FALSE", False),
    ],
)
def test_a_new_cell_has_the_type_and_format_of_the_examples(example, code, text, value, is_1904):
    output = edited(column_of([example], code, date_1904=is_1904), {1: [None, text]})
    _, given, new = first_sheet(output)["B"]
    assert (new.value, type(new.value)) == (value, type(value))
    assert new.number_format == given.number_format
    assert texts(output, 1)[1] == text


@pytest.mark.parametrize(
    ("examples", "code", "text"),
    [
        ([12], "General", "007"),
        ([12], "General", "1234567890123456"),
        ([12], "0", "1234567890123450"),
        ([12], "General", "0.1234567890123456"),
        ([12], "General", "1e5"),
        ([12], "General", "+44"),
        ([12], "General", "-0"),
        ([12], "General", " 5"),
        ([12], "General", "٣"),
        ([12], "General", "1,5"),
        ([12], "General", "5%"),
        ([12], "General", "TRUE"),
        ([12], "0.00", "1.005"),
        ([0.5], "0%", "50"),
        ([12], '"$"0.00', "€5.00"),
        ([12], 44, "$-"),
        (["12"], "General", "13"),
        ([12, "00501", "00544"], "General", "90210"),
        ([DAY], "dd/mm/yyyy", "31/02/2024"),
        ([DAY], "dd/mm/yyyy", "03/25/2024"),
        ([DAY], "dd/mm/yyyy", "45356"),
        ([DAY], "dd/mm/yyyy", "01/01/1899"),
        ([DAY], "ddd, d mmm yyyy", "Mon, 1 Mar 2024"),
        ([DAY], "d-mmm", "7-Mar"),
        ([DAY], "d-mmm-yy", "7-Mar-45"),
        ([time(9)], "h:mm", "25:00"),
    ],
)
def test_a_text_that_determines_no_such_value_stays_text(examples, code, text):
    output = edited(column_of(examples, code), {1: [None] * len(examples) + [text]})
    assert cells(output)[-1][1] == text


def test_a_date_before_1904_stays_text_in_the_1904_system():
    output = edited(column_of([DAY], 14, date_1904=True), {1: [None, "1903-05-06"]})
    assert cells(output)[-1][1] == "1903-05-06"


@pytest.mark.parametrize(
    ("code", "text", "new_code"),
    [
        ("General", "3.50", "0.00"),
        ("General", "3.0", "0.0"),
        ("0;-0;;@", "0", "General"),
        (";;;", "2.500", "0.000"),
    ],
)
def test_a_number_gets_a_format_that_shows_it_as_it_was_filled(code, text, new_code):
    _, given, new = first_sheet(edited(column_of([12], code), {1: [None, text]}))["B"]
    assert (new.value, new.number_format, given.number_format) == (float(text), new_code, code)


def test_fill_writes_dates_and_keeps_the_look_of_each_cell(fill):
    def write(book, sheet):
        sheet.set_column("B:B", 12, book.add_format({"italic": True}))
        sheet.write_column("A1", ["file", "a_20240305", "b_20231225", "c_20210701", "d_20220214"])
        sheet.write("B1", "day")
        sheet.write("B2", DAY, book.add_format({"num_format": "dd.mm.yyyy", "underline": 1}))
        sheet.write_blank("B3", None, book.add_format({"bold": True, "align": "center"}))

    _, _, bold, absent, _ = first_sheet(fill(made(write), name="in.xlsx").output)["B"]
    assert (bold.value, absent.value) == (datetime(2023, 12, 25), datetime(2021, 7, 1))
    assert {bold.number_format, absent.number_format} == {"dd.mm.yyyy"}
    assert (bold.font.bold, bold.alignment.horizontal, bold.font.u) == (True, "center", None)
    assert (absent.font.italic, absent.font.u) == (True, None)


def test_apply_takes_the_type_from_an_example_in_a_later_block(apply, monkeypatch):
    monkeypatch.setattr("synthmill.services.files.formats.xlsx.workbook._CELLS_PER_BLOCK", 4)
    monkeypatch.setattr("synthmill.services.files.formats.xlsx.markup.CHUNK", 7)
    rows = [(f"Room {n}", None) for n in range(20)]
    output = apply(workbook(("name", "last"), *rows, ("Room 20", 20)), "--lenient").output
    assert [row[1] for row in cells(output)[1:]] == list(range(21))


def test_the_page_gets_numbers_too():
    upload = FilledTable(file=column_of([0.5], "0%"), column="value", values=["75%", "5%"])
    assert [row[1] for row in cells(write_cells(upload))] == ["value", 0.75, 0.05]
