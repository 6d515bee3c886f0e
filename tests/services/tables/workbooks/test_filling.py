"""What `fill` and `apply` take from a workbook, and what they leave alone."""

import io
from datetime import date

import openpyxl
import pytest
import xlsxwriter
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font

from tests.services.tables.workbooks.making import (
    cells,
    edited,
    made,
    parts,
    people,
    replaced,
    workbook,
)


def test_only_the_target_cells_of_a_workbook_change(fill):
    def decorate(book):
        sheet, chart = book.active, BarChart()
        for row in 3, 4, 6:
            sheet.cell(row, 1).number_format = "d mmm yyyy"
        sheet["B4"].font = Font(bold=True)
        chart.add_data(Reference(sheet, 3, 3, 3, 6))
        sheet.add_chart(chart)
        book.create_sheet("Totals").append(["sum", "=SUM(Sheet!C3:C6)"])

    rows = [("Title",), ("day", "month", "n", "twice"), (date(2024, 3, 5), "Mar", 1.5, "=C3*2")]
    rows += [(date(2023, 12, 25), None, 2, "=C4*2"), (), (date(2021, 7, 1), None, 3, "=C6*2")]
    content = workbook(*rows, change=decorate)
    done = fill(content, name="in.xlsx")
    assert [row[1] for row in cells(done.output)] == [None, "month", "Mar", "Dec", None, "Jul"]
    assert [r[:1] + r[2:] for r in cells(done.output)] == [r[:1] + r[2:] for r in cells(content)]
    assert openpyxl.load_workbook(io.BytesIO(done.output)).active["B4"].font.bold
    before, after = parts(content), parts(done.output)
    assert list(before) == list(after)
    assert {name for name in before if before[name] != after[name]} <= {
        "xl/worksheets/sheet1.xml",
        "xl/workbook.xml",
    }
    assert (
        "never calculated"
        in fill(content, "--column", "month", "--from", "twice", name="in.xlsx").said
    )


def test_filled_texts_stay_text_and_an_uncalculated_formula_is_no_target(fill, command):
    typed = ["=1+1", "007", "<a> &", "_x0041_", "q"]
    rows = [
        ("in", "out"),
        ("k:ab", "ab"),
        ("k:c d", "c d"),
        *((f"k:{text}", None) for text in typed),
    ]
    rows[-1] = "k:q", "=A1"
    done = fill(
        workbook(*rows),
        "--column",
        "out",
        "--save",
        "p.json",
        name="in.xlsx",
        output=["--in-place"],
    )
    assert "never calculated" in done.said
    done = fill(workbook(*rows[:-1]), "--save", "p.json", name="in.xlsx")
    sheet = openpyxl.load_workbook(io.BytesIO(done.output)).active
    assert [(c.value, c.data_type) for c in sheet["B"][3:6]] == [(text, "s") for text in typed[:3]]
    added = command("apply", "p.json", "in.xlsx", "--column", "again", "--lenient").output
    assert [row[2] for row in cells(added, read_only=True)][:4] == ["again", "ab", "c d", "=1+1"]


def test_placeholders_for_formulas_are_no_input_and_merged_cells_no_target(fill):
    with xlsxwriter.Workbook(sink := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for row, name in enumerate(["name", "Ada King", "Bo Ek", "Cy Ode"]):
            sheet.write_row(row, 0, [name, f"=LEN(A{row + 1})" if row else "n"])
        sheet.write("C1", "last")
        sheet.merge_range("C2:C3", "King")
    done = fill(sink.getvalue(), name="in.xlsx")
    assert '"n" has formulas that were never calculated' in done.said
    assert [row[2] for row in cells(done.output, read_only=True)] == ["last", "King", None, "Ode"]
    assert "Filled 1 row " in done.said


def test_a_column_with_merged_cells_and_no_gap_is_not_partly_filled(fill):
    def group(book, sheet):
        sheet.write_column("C1", ["last", "King"])
        sheet.write_column("D1", ["team", "", "", "blue"])
        sheet.merge_range("D2:D3", "red")

    done = fill(people(group), name="in.xlsx")
    assert [row[2] for row in cells(done.output)[1:]] == ["King", "Ek", "Ode"]


def test_a_sheet_is_chosen_only_if_one_suits(fill):
    rows = ("name", "last"), ("Ada King", "King"), ("Bo Ek", None)
    twice = workbook(*rows, change=lambda book: book.copy_worksheet(book.active))
    assert '--sheet which sheet to take: "Sheet", "Sheet Copy"' in fill(twice, name="in.xlsx").said
    assert cells(fill(twice, "--sheet", "Sheet", name="in.xlsx").output)[2] == ("Bo Ek", "Ek")
    assert "no sheet is named" in fill(twice, "--sheet", "x", name="in.xlsx").said


def test_a_hidden_value_and_a_formula_that_shows_nothing_are_not_filled(apply):
    def hide(book, sheet):
        sheet.write("C1", "last")
        sheet.write("C2", 0, book.add_format({"num_format": "0;-0;;@"}))
        sheet.write_formula("C3", '=IF(A3>5,"big","")', None, "blank")

    content = replaced(people(hide), b"<v>blank</v>", b"<v></v>")
    done = apply(content)
    assert [row[2] for row in cells(done.output)[1:]] == [0, '=IF(A3>5,"big","")', "Ode"]
    assert 'Filled 1 of 3 rows of "last", and kept 1 ' in done.said
    overtyped = edited(content, {2: [None, "typed", None]})
    assert cells(overtyped)[2][2] == "typed"


@pytest.mark.parametrize("code", [";;;", "0"])
@pytest.mark.parametrize("last_row", [3, 4])
def test_a_refusal_says_if_examples_are_hidden_by_their_format(fill, code, last_row):
    def hide(book, sheet):
        for row, name in enumerate(["name", "Ada", "Ada", "Bo"], 1):
            sheet.write(f"A{row}", name)
        sheet.write("B1", "code")
        sheet.write("B2", "x")
        for row in range(3, last_row + 1):
            sheet.write(f"B{row}", 0, book.add_format({"num_format": code}))

    done = fill(made(hide), name="in.xlsx")
    # Rows 2 and 3 contradict each other. With row 4 too, no cell is left to fill.
    assert (done.status, done.output) == ({3: 1, 4: 2}[last_row], None)
    note = 'The column "code" has values that their number format hides, as in B3'
    assert (note in done.said) == (code == ";;;")
