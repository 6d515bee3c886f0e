"""Edits keep a workbook's formulas, tables and filters in order."""

import io
import re

import pyarrow as pa
import pytest

from synthmill.services.files.formats.xlsx.workbook import Workbook
from synthmill.services.files.tables.table import BadTable, ReadOptions
from tests.services.tables.workbooks.making import (
    cells,
    edited,
    first_sheet,
    parts,
    people,
    replaced,
    texts,
    with_table,
    zipped,
)


def test_edits_replace_clear_and_add_in_several_columns():
    def bold(book, sheet):
        sheet.write("B3", "Bo Ek", book.add_format({"bold": True}))

    edits = {3: ["", None, "z"], 0: ["9", "none", None], 1: [None, "", "Di"], 2: ["x", "y", None]}
    output = edited(people(bold), edits, ["c", "d"])
    assert cells(output, read_only=True) == [
        ("id", "name", "c", "d"),
        (9, "Ada King", "x", None),
        ("none", None, "y", None),
        (3, "Di", None, "z"),
    ]
    assert first_sheet(output)["B3"].font.bold


def shared_formulas():
    def double(book, sheet):
        sheet.write("C1", "twice")
        for row in 2, 3, 4:
            sheet.write_formula(f"C{row}", "=FIRST" if row == 2 else "=NEXT", None, 2 * row - 2)

    first = b'<f t="shared" ref="C2:C4" si="0">IF(A2&lt;9,A2*2,$A$2)</f>'
    content = replaced(people(double), b"<f>FIRST</f>", first)
    content = replaced(content, b"<f>NEXT</f>", b'<f t="shared" si="0"/>')
    link = b'<Relationship Id="c" Type="http://x/calcChain" Target="calcChain.xml"/>'
    content = replaced(content, rb'(?=<Relationship [^>]*"styles.xml")', link)
    entry = b'<Override PartName="/xl/calcChain.xml" ContentType="application/xml"/>'
    content = replaced(content, b"(?=</Types>)", entry)
    return zipped(parts(content) | {"xl/calcChain.xml": '<calcChain><c r="C2" i="1"/></calcChain>'})


@pytest.mark.parametrize(
    ("edits", "values"),
    [
        (["5", None, None], [5, "=IF(A3<9,A3*2,$A$2)", "=IF(A4<9,A4*2,$A$2)"]),
        (["", "x", None], [None, "x", "=IF(A4<9,A4*2,$A$2)"]),
        ([None, "", None], ["=IF(A2<9,A2*2,$A$2)", None, "=IF(A4<9,A4*2,$A$2)"]),
    ],
)
def test_overtyping_a_shared_formula_keeps_the_others(edits, values):
    output = edited(shared_formulas(), {2: edits})
    assert [row[2] for row in cells(output)[1:]] == values
    assert cells(output, data_only=True)[3][2] == 6
    assert not any(b"calcChain" in name.encode() + xml for name, xml in parts(output).items())


@pytest.mark.parametrize("is_whole", [False, True])
def test_a_shared_formula_is_kept_in_later_blocks(monkeypatch, is_whole):
    monkeypatch.setattr("synthmill.services.files.formats.xlsx.workbook._CELLS_PER_BLOCK", 1)
    table = Workbook(io.BytesIO(shared_formulas()), ReadOptions(), 64, is_whole)
    changes = [
        (block, {2: pa.array(["5" if n == 2 else None for n in block.numbers], pa.string())})
        for block in table.blocks()
    ]
    table.write(sink := io.BytesIO(), ["new"], changes)
    rows = cells(sink.getvalue())
    assert rows[0] == ("id", "name", "twice", "new")
    assert [row[2] for row in rows[1:]] == [5, "=IF(A3<9,A3*2,$A$2)", "=IF(A4<9,A4*2,$A$2)"]


def test_the_calculation_chain_stays_while_the_formulas_do():
    assert "xl/calcChain.xml" in parts(edited(shared_formulas(), {1: ["x", None, None]}))


def test_a_part_of_an_array_formula_is_not_overtyped():
    def array(book, sheet):
        sheet.write("C1", "twice")
        sheet.write_array_formula("C2:C3", "{=A2:A3*2}", None, 2)

    with pytest.raises(BadTable, match="C3 is part of the array formula in C2:C3"):
        edited(people(array), {2: [None, "1", None]})
    assert cells(edited(people(array), {2: [None, None, "1"]}))[3][2] == 1


def test_a_table_takes_in_added_columns_but_its_totals_are_no_row():
    def table(book, sheet):
        columns = [{"header": "id"}, {"header": "name", "total_string": "All three"}]
        sheet.add_table("A1:B5", {"columns": columns, "total_row": True})
        sheet.add_table("A9:B10")

    sort = b'<sortState ref="A2:B4"><sortCondition ref="B2:B4"/></sortState><tableColumns'
    content = replaced(people(table), rb'(?<="A1:B4"/>)<tableColumns', sort)
    assert texts(content, 1)[:4] == ["Ada King", "Bo Ek", "Cy Ode", "Column2"]
    own, other = first_sheet(
        edited(content, {2: [*"xyz", None]}, ['a "<b>"', "c\nd"])
    ).tables.values()
    assert (own.ref, own.autoFilter.ref, own.sortState.ref) == ("A1:D5", "A1:D4", "A2:D4")
    assert own.sortState.sortCondition[0].ref == "B2:B4"
    assert [(column.id, column.name) for column in own.tableColumns[2:]] == [
        (3, 'a "<b>"'),
        (4, "c\nd"),
    ]
    assert other.ref == "A9:B10"


def test_a_filter_and_the_print_area_take_in_an_added_column(apply):
    def filtered(book, sheet):
        sheet.autofilter("A1:B4")
        sheet.print_area("A1:B4")
        sheet.write("B1", "name", book.add_format({"bold": True}))
        book.define_name("Sheet1!mine", "=Sheet1!$A$1:$B$4")
        book.add_worksheet("Other").autofilter("A1:B2")

    output = apply(people(filtered)).output
    assert (first_sheet(output).auto_filter.ref, first_sheet(output)["C1"].font.b) == (
        "A1:C4",
        True,
    )
    names = re.findall(r'Name name="(.*?)".*?>(.*?)<', parts(output)["xl/workbook.xml"].decode())
    assert sorted(names) == [
        ("_xlnm.Print_Area", "Sheet1!$A$1:$C$4"),
        ("_xlnm._FilterDatabase", "Other!$A$1:$B$2"),
        ("_xlnm._FilterDatabase", "Sheet1!$A$1:$C$4"),
        ("mine", "Sheet1!$A$1:$B$4"),
    ]


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (people(with_table), "ID", "differ in more than case"),
        (
            people(lambda book, sheet: (with_table(book, sheet), sheet.write("D1", "note"))),
            "last",
            "can't join the table \"Table1\", which doesn't end at column D",
        ),
        (
            replaced(people(with_table), b"<table ", b'<table tableType="queryTable" '),
            "last",
            "comes from a query",
        ),
        (
            people(lambda book, sheet: sheet.merge_range("B1:C1", "name")),
            "last",
            "the merged cells B1:C1",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_column_that_cant_be_added_faithfully_is_refused(apply, content, name, cause):
    done = apply(content, "--column", name)
    assert (done.status, done.output, cause in done.said) == (2, None, True)
