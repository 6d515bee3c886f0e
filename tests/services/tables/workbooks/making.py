"""Makes, reads and edits workbooks for the tests."""

import io
import re
import zipfile
from datetime import date, datetime

import openpyxl
import pyarrow as pa
import xlsxwriter

from synthmill.services.files.formats.xlsx.workbook import Workbook
from synthmill.services.files.tables.table import ReadOptions

AT = datetime(2024, 3, 5, 14, 7, 9, 600_000)
DAY = date(2024, 3, 5)


def workbook(*rows, change=lambda book: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    change(book)
    book.save(sink := io.BytesIO())
    return sink.getvalue()


def parts(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def cells(content, **options):
    return list(openpyxl.load_workbook(io.BytesIO(content), **options).worksheets[0].values)


def zipped(named_parts):
    with zipfile.ZipFile(sink := io.BytesIO(), "w") as archive:
        for name, content in named_parts.items():
            archive.writestr(name, content)
    return sink.getvalue()


def replaced(content, old, new):
    """The workbook with a regular expression replaced in all of its parts."""
    changed = {name: re.sub(old, new, xml) for name, xml in parts(content).items()}
    assert changed != parts(content)
    return zipped(changed)


def made(write, **options):
    """A workbook laid out as Excel does it, with shared strings."""
    with xlsxwriter.Workbook(sink := io.BytesIO(), options) as book:
        write(book, book.add_worksheet())
    return sink.getvalue()


def people(change=lambda book, sheet: None):
    def write(book, sheet):
        sheet.write_column("A1", ["id", 1, 2, 3])
        sheet.write_column("B1", ["name", "Ada King", "Bo Ek", "Cy Ode"])
        change(book, sheet)

    return made(write)


def column_of(examples, code, **options):
    """Column B has the examples in one number format, and then an empty cell."""

    def write(book, sheet):
        sheet.write_column("A1", ["key", *"k" * (len(examples) + 1)])
        sheet.write("B1", "value")
        sheet.write_column("B2", examples, book.add_format({"num_format": code}))

    return made(write, **options)


def opened(content):
    return Workbook(io.BytesIO(content), ReadOptions(header_row=1), 64)


def texts(content, index):
    return [text for block in opened(content).blocks() for text in block.column(index).to_pylist()]


def edited(content, edits, added=()):
    table, sink = opened(content), io.BytesIO()
    [block] = table.blocks()
    table.write(sink, added, [(block, {i: pa.array(v, pa.string()) for i, v in edits.items()})])
    return sink.getvalue()


def first_sheet(content):
    return openpyxl.load_workbook(io.BytesIO(content)).worksheets[0]


def with_table(book, sheet, **options):
    sheet.add_table("A1:B4", {"columns": [{"header": "id"}, {"header": "name"}], **options})
