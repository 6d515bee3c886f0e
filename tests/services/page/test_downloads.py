"""The download is what the page shows."""

import csv
import io
import json
from datetime import date

import openpyxl
import pytest
from playwright.sync_api import expect

from synthmill.domains.text.export.excel.libreoffice import _recalculated as recalculated
from tests.services.page.steps import (
    PEOPLE,
    choose,
    click,
    downloaded,
    output,
    paste,
    shown,
    upload,
    workbook,
)
from tests.services.tables.workbooks.test_hidden_digits import JOBS, book

ROWS = [
    ("name", "first", "last"),
    ("Ada King", "Ada", "King"),
    ("Bo Ek", "", "Eck"),
    ("Cy Ode", "", "?"),
    ("Di Orr", "", ""),
]


def as_file(suffix):
    if suffix == "xlsx":
        return workbook(*([cell or None for cell in row] for row in ROWS))
    if suffix == "csv":
        return "".join(",".join(row) + "\n" for row in ROWS).encode()
    # The blank line gives the rows the numbers that they have below a header.
    return "".join(f"\n{json.dumps(dict(zip(ROWS[0], r, strict=True)))}" for r in ROWS[1:]).encode()


def columns_of(content, suffix):
    if suffix == "xlsx":
        rows = list(openpyxl.load_workbook(io.BytesIO(content)).active.values)
    elif suffix == "csv":
        rows = list(csv.reader(io.StringIO(content.decode())))
    else:
        records = list(map(json.loads, content.strip().splitlines()))
        rows = [list(records[0]), *([r.get(name) for name in records[0]] for r in records)]
    return {name: [cell or "" for cell in cells] for name, *cells in zip(*rows, strict=True)}


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "xlsx"])
def test_it_has_each_filled_column_and_each_corrected_or_cleared_cell(page, suffix):
    upload(page, f"in.{suffix}", as_file(suffix))
    output(page, 2).fill("A.K.")
    page.get_by_label("Its name").fill("2")
    choose(page, "first")
    choose(page, "last")
    output(page, 3).fill("Ek")
    output(page, 4).fill("")
    choose(page, "A new column")
    output(page, 2).fill("ada king")
    page.get_by_label("Its name").fill("1")
    expected = {
        "name": ["Ada King", "Bo Ek", "Cy Ode", "Di Orr"],
        "first": ["Ada", "Bo", "Cy", "Di"],
        "last": ["King", "Ek", "", "Orr"],
        "2": ["A.K.", "B.E.", "C.O.", "D.O."],
        "1": ["ada king", "bo ek", "cy ode", "di orr"],
    }
    assert shown(page) == expected
    assert list(columns_of(downloaded(page), suffix).items()) == list(expected.items())


def test_what_was_typed_and_the_last_fill_are_downloaded_when_no_program_fits(page):
    paste(page, "name\nAda\nAda\nBo\n")
    output(page, 2).fill("yes")
    assert shown(page)["output"] == ["yes"] * 3
    output(page, 3).fill("no")
    assert downloaded(page) == b"name,output\nAda,yes\nAda,no\nBo,yes\n"


def test_formulas_in_a_csv_file_get_an_apostrophe_unless_the_user_wants_them(page):
    paste(page, "note\nk:plain\nk:=1+1\nk:-5\nk:@SUM(A1)\n")
    output(page, 2).fill("plain")
    assert shown(page)["output"] == ["plain", "=1+1", "-5", "@SUM(A1)"]
    assert columns_of(downloaded(page), "csv")["output"] == ["plain", "'=1+1", "-5", "'@SUM(A1)"]
    expect(page.locator("#download-note")).to_contain_text("2 cells got a leading apostrophe")
    assert columns_of(downloaded(page, "Leave the apostrophes out"), "csv") == shown(page)


def test_a_new_column_cannot_take_the_name_of_another(page):
    paste(page, PEOPLE)
    output(page, 2).fill("King")
    page.get_by_label("Its name").fill("name")
    click(page, "Download the table")
    expect(page.locator("#error")).to_contain_text("Two columns are named “name”")


def test_a_cell_that_a_merged_one_covers_is_not_shown_as_filled(page):
    rows = ("name", "last"), ("Ada King", "King"), ("Bo Ek",), ("Cy Ode",), ("Di Orr",)
    upload(page, "in.xlsx", workbook(*rows, merged="B3:C4"))
    choose(page, "last")
    assert shown(page)["last"] == ["King", "Ek", "", "Orr"]
    expect(output(page, 4)).not_to_be_editable()
    choose(page, "A new column")
    output(page, 2).fill("Ada")
    assert shown(page)["output"] == ["Ada", "", "", "Di"]
    assert columns_of(downloaded(page), "xlsx") == shown(page)


@pytest.mark.parametrize("job", JOBS)
def test_digits_that_a_format_hides_are_read_as_in_fill(page, job):
    formats, examples, (*row, wanted) = JOBS[job]
    upload(page, "in.xlsx", book(formats, *examples, row))
    choose(page, "c")
    text = wanted if isinstance(wanted, str) else f"{wanted:.2f}"
    expect(output(page, len(examples) + 2)).to_have_value(text, timeout=30_000)
    readings = json.loads(downloaded(page, "Save the program"))["readings"]
    assert readings["b"] == (
        "shown" if job in ("a copy", "examples from shown values") else "stored"
    )


@pytest.mark.slow
def test_a_workbook_that_libreoffice_saved_is_read_and_its_download_opens_there(
    page, need, tmp_path
):
    need("soffice")

    def through_libreoffice(name, content):
        (path := tmp_path / name / "book.xlsx").parent.mkdir()
        path.write_bytes(content)
        return recalculated(path).read_bytes()

    rows = [
        ("Zoë King", date(2024, 3, 5), "=UPPER(A2)"),
        ("Bo Ek", date(2023, 11, 21), "=UPPER(A3)"),
    ]
    content = workbook(("name", "joined", "loud"), *rows, Notes=[("Kept as it is",)])
    upload(page, "in.xlsx", through_libreoffice("before", content))
    output(page, 2).fill("=KING 2024")
    assert shown(page)["loud"] == ["ZOË KING", "BO EK"]
    opened = through_libreoffice("after", downloaded(page))
    book = openpyxl.load_workbook(io.BytesIO(opened), data_only=True)
    assert [cell.value for cell in book.active[3][2:]] == ["BO EK", "=EK 2023"]
    assert book["Notes"]["A1"].value == "Kept as it is"
