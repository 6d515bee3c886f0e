"""A cell is read as its number format shows it."""

from datetime import date, datetime, time, timedelta

import pytest

from tests.services.tables.workbooks.making import (
    AT,
    DAY,
    cells,
    column_of,
    edited,
    replaced,
    texts,
)


@pytest.mark.parametrize(
    ("value", "code", "text"),
    [
        (AT, "dd/mm/yyyy", "05/03/2024"),
        (AT, "d-mmm-yy h:mm AM/PM", "5-Mar-24 2:07 PM"),
        (AT, '[$-409]dddd", "mmmm\\ d;@', "Tuesday, March 5"),
        (AT, "yyyy-mm-dd hh:mm:ss", "2024-03-05 14:07:10"),
        (AT, "mm:ss.0", "07:09.6"),
        (AT, "mm-dd-yy", "2024-03-05"),
        (AT, "[$-F800]dddd, mmmm dd, yyyy", "2024-03-05"),
        (time(9, 5), "h:mm", "9:05"),
        (timedelta(hours=26, minutes=3), "[h]:mm", "26:03"),
        (-0.25, "[h]:mm", "-6:00"),
        (0.75, "d hh:mm", "0 18:00"),
        (4.5, 'd"d" h"h"', "4d 12h"),
        (59, "yyyy-mm-dd", "1900-02-28"),
        (61, "yyyy-mm-dd", "1900-03-01"),
        (date(9999, 12, 31), "yyyy-mm-dd", "9999-12-31"),
        (20240305, "yyyy-mm-dd", "20240305"),
        (7, "000", "007"),
        (5551234, "000\\-0000", "555-1234"),
        (0.1 + 0.2, "General", "0.3"),
        (1e21, "General", "1" + "0" * 21),
        (1234.565, "#,##0.00", "1,234.57"),
        (-1234.5, '"$"#,##0.00_);[Red]\\("$"#,##0.00\\)', "($1,234.50)"),
        (-5, "0.0 [$€-407]", "-5.0 €"),
        (5, "R$ 0.00", "R$ 5.00"),
        (-5, "0;[Red]0", "-5"),
        (-5, "0;@", "-5"),
        (-0.01, "0.0", "0.0"),
        (0.075, "0.0%", "7.5%"),
        (5, '"ID-"General', "ID-5"),
        (0, '#,##0;(#,##0);"-"', "-"),
        (-5, "@", "-5"),
        (True, "General", "TRUE"),
        # Formats that hide a value.
        (0, "0;-0;;@", "0"),
        (-2.5, "0.00;;", "-2.5"),
        (41, ";;;", "41"),
        (0, "#", "0"),
        (3, '" "', "3"),
        # Codes that aren't understood.
        (DAY, '[$-411]ggge"年"m"月"d"日"', "2024-03-05"),
        (DAY, "[$-404]e/m/d", "2024-03-05"),
        (DAY, "ggge", "2024-03-05"),
        (AT, "d/m/bbbb h:mm", "2024-03-05 14:07:10"),
        (DAY, "[$-107041E]d mmmm yyyy", "2024-03-05"),
        (DAY, "[$-1060401]yyyy/mm/dd", "2024-03-05"),
        (DAY, "B2dd/mm/yyyy", "2024-03-05"),
        (DAY, "m/d(aaa)", "2024-03-05"),
        (DAY, "[DBNum1][$-804]yyyy年m月", "2024-03-05"),
        (time(14, 5), '上午/下午h"时"mm"分"', "14:05:00"),
        (0.5, "# ?/?", "0.5"),
        (1500, "0.0E+00", "1500"),
        (1500, '0.0,"K"', "1500"),
        (1500, "#,##0,.0", "1500"),
        (1500, '[>999]"many";0', "1500"),
        (12, "[DBNum2]0.00", "12"),
        (12, "0 days", "12"),
        (12, "USD 0.00", "12"),
        # Built-in formats, by their ids.
        (1234.5, 44, "$1,234.50"),
        (-8, 44, "$(8.00)"),
        (0, 44, "$-"),
        (AT, 47, "07:09.6"),
        (time(14, 5), 32, "14:05"),
        (time(14, 5), 33, "14:05:00"),
        (time(14, 5), 55, "14:05:00"),
        (1234.5, 62, "1,234.50"),
        (1.5, 79, "36:00:00"),
    ],
)
def test_a_cell_is_read_as_it_shows(value, code, text):
    assert texts(column_of([value], code), 1) == [text, ""]


def test_the_built_in_dates_of_other_languages_are_read_as_iso():
    ids = [*range(27, 32), *range(34, 37), *range(50, 59), *range(71, 75), 81]
    assert {texts(column_of([DAY], format_id), 1)[0] for format_id in ids} == {"2024-03-05"}


def test_dates_are_read_in_the_1904_system_and_from_iso_cells():
    assert texts(column_of([DAY], "d mmm yyyy", date_1904=True), 1)[0] == "5 Mar 2024"
    content = replaced(column_of([DAY], "d mmm yyyy"), b"><v>45356<", b' t="d"><v>2024-03-05<')
    assert texts(content, 1)[0] == "5 Mar 2024"
    assert cells(edited(content, {1: [None, "6 Mar 2024"]}))[2][1] == datetime(2024, 3, 6)


@pytest.mark.parametrize(
    ("stored", "text"),
    [("-0.25", "-0.25"), ("1.50", "1.5"), ("007", "7"), ("-0", "0"), ("1E2", "100"), ("1.0", "1")],
)
def test_a_general_number_is_read_alike_however_it_is_stored(stored, text):
    content = replaced(column_of([4321], "General"), b"<v>4321<", f"<v>{stored}<".encode())
    assert texts(content, 1)[0] == text
