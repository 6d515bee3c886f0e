"""The ways in which a workbook's XML may be written, or be damaged."""

import io
import re
import zipfile

import pytest

from synthmill.services.files.tables.table import BadTable
from tests.services.tables.workbooks.making import (
    cells,
    column_of,
    edited,
    first_sheet,
    made,
    parts,
    people,
    replaced,
    texts,
    with_table,
    workbook,
    zipped,
)


def test_a_workbook_that_unpacks_past_the_limit_is_refused_unread(fill):
    with zipfile.ZipFile(sink := io.BytesIO(), "w") as archive:
        archive.writestr("xl/worksheets/sheet1.xml", "")
        archive.filelist[0].file_size = 1025 << 20
    assert "may unpack to 1,024 MB" in fill(sink.getvalue(), name="in.xlsx").said


def prefixed(content):
    xml = parts(content)
    for name in xml:
        if b'xmlns="http://schemas.openxmlformats.org/spreadsheetml' in xml[name]:
            xml[name] = re.sub(rb"<(/?)(\w+[ />])", rb"<\1s.1:\2", xml[name])
            xml[name] = xml[name].replace(b"xmlns=", b"xmlns:s.1=")
    return zipped(xml)


TRANSITIONAL = rb"schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006"
STRICT = rb"purl.oclc.org/ooxml/(spreadsheetml|officeDocument)"
# Each has a way to write a workbook, and the way back to what openpyxl reads.
SPELLINGS = {
    "prefixed": (prefixed, bytes),
    "strict": (
        lambda content: replaced(content, TRANSITIONAL, rb"purl.oclc.org/ooxml/\1"),
        lambda content: replaced(content, STRICT, rb"schemas.openxmlformats.org/\1/2006"),
    ),
    "capitals": (
        lambda content: zipped({name.upper(): xml for name, xml in parts(content).items()}),
        lambda content: zipped(
            {name: parts(content)[name.upper()] for name in parts(people(with_table))}
        ),
    ),
    "indented": (lambda content: replaced(content, rb"><(?!/)", b">\n <!-- <c> --><"), bytes),
    "single quotes": (lambda content: replaced(content, rb'="([^"]*)"', rb"='\1'"), bytes),
    "no addresses": (lambda content: replaced(content, rb'<(c|row) r="\w+"', rb"<\1"), bytes),
    "latin-1": (lambda content: replaced(content, b"UTF-8", b"ISO-8859-1"), bytes),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_any_spelling_of_a_workbook_is_read_and_written(apply, spelling):
    there, back = SPELLINGS[spelling]
    sheet = first_sheet(back(apply(there(people(with_table)), "--column", "läst").output))
    assert [cell.value for cell in sheet["C"]] == ["läst", "King", "Ek", "Ode"]
    assert sheet.tables["Table1"].ref == "A1:C4"


@pytest.mark.parametrize("spelling", ["prefixed", "strict", "indented", "single quotes"])
@pytest.mark.parametrize("value", [b"", b"<v/>"])
def test_uncalculated_formulas_are_refused_in_any_spelling(apply, spelling, value):
    content = workbook(("first", "name"), ("Ada", '=A2&" King"'))
    content = replaced(content, rb"<v ?/>|<v></v>", value)
    done = apply(SPELLINGS[spelling][0](content))
    assert (done.status, '"name" has formulas that were never calculated' in done.said) == (2, True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (zipped({"mimetype": "application/vnd.oasis.opendocument.spreadsheet"}), "not an xlsx"),
        (replaced(people(), b"</sheetData>", b""), "is damaged"),
        (replaced(people(), b'<row r="3"', b'<row r="1"'), "row 1 comes after row 2"),
        (replaced(people(), b"<worksheet", b"<!DOCTYPE w []><worksheet"), "a document type"),
        (replaced(people(), b"sheet1.xml", b"gone.xml"), "lacks its part xl/worksheets/gone.xml"),
        (
            zipped(
                {
                    name: xml.decode().replace("UTF-8", "UTF-16").encode("utf-16")
                    for name, xml in parts(people()).items()
                }
            ),
            "is in UTF-16",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_workbook_that_cant_be_read_or_written_is_refused_with_the_cause(apply, content, cause):
    done = apply(content)
    assert (done.status, done.output, cause in done.said) == (2, None, True)


def test_strings_are_read_without_their_markup_escapes_and_reading_aids():
    content = column_of(["rich", "a\x07b_x0041_", "ax005F_"], "General")
    runs = b'<r><t>To</t></r><r><t>kyo</t></r><rPh sb="0" eb="1"><t>aid</t></rPh>'
    assert texts(replaced(content, b"<t>rich</t>", runs), 1) == [
        "Tokyo",
        "a\x07b_x0041_",
        "ax005F_",
        "",
    ]
    assert texts(replaced(workbook(("a", "b"), ("k", "rich")), b"<t>rich</t>", runs), 1) == [
        "Tokyo"
    ]


def test_the_rows_of_a_drawings_anchor_are_no_rows_of_the_sheet(apply):
    anchor = b'<controls xmlns:xdr="x"><xdr:row>1</xdr:row></controls></worksheet>'
    output = apply(replaced(people(), b"</worksheet>", anchor)).output
    assert texts(output, 2) == ["King", "Ek", "Ode"]
    assert parts(output)["xl/worksheets/sheet1.xml"].endswith(anchor)


def test_a_cell_with_no_address_follows_the_one_before_it():
    content = workbook(("a", "b", "c", "d"), (None, 1, 2, 3), (4, 5))
    content = replaced(content, rb'<c r="(C2|D2|A3|B3)"', b"<c")
    assert [texts(content, n) for n in range(4)] == [["", "4"], ["1", "5"], ["2", ""], ["3", ""]]


def test_cells_that_are_out_of_order_are_read_and_replaced_in_their_columns():
    content = replaced(people(), rb'(<c r="A3".*?</c>)(<c r="B3".*?</c>)', rb"\2\1")
    assert texts(content, 1) == ["Ada King", "Bo Ek", "Cy Ode"]
    output = edited(content, {0: [None, "7", None], 1: [None, "Di", None]})
    assert cells(output)[2] == (7, "Di")


@pytest.mark.parametrize("count", [16_384, 200_000])
def test_a_row_of_too_many_cells_is_refused(apply, count):
    done = apply(replaced(people(), b'(?=</row><row r="4")', b"<c/>" * count))
    assert (done.status, "row 3 has over 16,384 columns" in done.said) == (2, True)


def test_a_long_string_that_many_cells_share_is_refused_before_it_is_copied():
    content = made(lambda book, sheet: sheet.write_column("A1", ["key", *["x" * 30_000] * 600]))
    with pytest.raises(BadTable, match="may unpack to 64 MB"):
        texts(content, 0)
