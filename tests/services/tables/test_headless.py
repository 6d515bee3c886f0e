"""Tables with no header, and raw lines."""

import gzip
import io
import json
from base64 import b64encode
from pathlib import Path

import msgspec
import openpyxl
import pytest

from synthmill.services.files.formats import decoding
from synthmill.services.files.tables import uploads
from synthmill.services.files.tables.opening import read_table
from synthmill.services.files.tables.table import ReadOptions

GIVEN = "007,Ada King,King\n008,Bo Ek\n009,Cy Ode\n"
WANTED = b"007,Ada King,King\n008,Bo Ek,Ek\n009,Cy Ode,Ode\n"
LOG = '10:01 INFO said "hi", then; left\n\n10:02 WARN a\tb "open\r\n10:03 ERROR 50%\r100%'
LEVEL = "--column", "level", "--example", "1=INFO", "--example", "3=WARN"


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace(",", ";").replace("\n", "\r\n"),
        lambda text: "\n" + text.replace(",", ", "),
        lambda text: "".join(reversed(text.splitlines(True))),
    ],
)
def test_a_file_with_no_header_gets_none(fill, saved):
    assert fill(saved(GIVEN), "--no-header").output == saved(WANTED.decode()).encode()


def test_the_first_row_is_row_1_and_a_saved_program_reads_the_default_names(fill, command):
    given = "007,Ada King\n008,Bo Ek\n009,Cy Ode\n"
    flags = "--no-header", "--column", "last", "--example", "1=King", "--save", "p.json"
    assert fill(given, *flags).output == WANTED
    assert command("apply", "p.json", "in.csv", "--no-header").output == WANTED
    named = command("apply", "p.json", "in.csv", "--no-header", "--to", "jsonl").output
    first = {"column_1": "007", "column_2": "Ada King", "last": "King"}
    assert json.loads(named.splitlines()[0]) == first
    refused = command("apply", "p.json", "in.csv")
    assert (refused.status, refused.said.count("--no-header")) == (2, 1)
    checked = command("export", "p.json", "--to", "python", "--check", "in.csv", "--no-header")
    assert "on all 3 rows" in checked.said


@pytest.mark.parametrize(
    "given",
    [
        "007,Ada King,King\n008,Bo Ek,Ek\n009,Cy Ode,\n",
        "007,Ada King\n008,Bo Ek,Ek\n009,Cy Ode\n",
        "007,Ada King\n008,Bo Ek\n009,Cy Ode\n",
        "Ada King,King\nBo Ek,\nCy Ode,\n",
    ],
)
def test_a_message_that_suspects_a_missing_header_names_the_flag(fill, given):
    assert "--no-header" in fill(given).said


def test_a_plain_header_is_not_suspected(fill):
    assert "--no-header" not in fill("id,name,last\n" + GIVEN).said
    assert "contradict" in fill(GIVEN, "--no-header", "--header-row", "1").said


def test_a_sheet_with_no_header(fill):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for line in GIVEN.splitlines():
        book.active.append(line.split(",")[:2])
    book.save(saved)
    flags = "--no-header", "--column", "last", "--example", "1=King"
    done = fill(saved.getvalue(), *flags, name="in.xlsx")
    rows = openpyxl.load_workbook(io.BytesIO(done.output)).active.values
    assert [",".join(row) for row in rows] == WANTED.decode().splitlines()
    assert fill(saved.getvalue(), *flags, "--to", "csv", name="in.xlsx").output == WANTED


@pytest.mark.parametrize(
    ("name", "flags"), [("app.log", []), ("app.log.2.gz", []), ("app.txt", ["--lines"])]
)
def test_each_line_is_one_cell(fill, name, flags):
    content = gzip.compress(LOG.encode()) if name.endswith(".gz") else LOG
    done = fill(content, *LEVEL, *flags, name=name)
    assert done.output.decode() == (
        'line,level\n"10:01 INFO said ""hi"", then; left",INFO\n'
        '"10:02 WARN a\tb ""open",WARN\n"10:03 ERROR 50%\r100%",ERROR\n'
    )
    assert "Left out 1 blank line." in done.said


@pytest.mark.parametrize("size", range(1, 40, 3))
def test_lines_are_the_same_wherever_a_block_ends(monkeypatch, size):
    table = read_table(io.BytesIO(LOG.encode()), "a.log", ReadOptions(), False)
    monkeypatch.setattr(decoding, "_BLOCK_CHARACTERS", size)
    found = [
        p for b in table.blocks() for p in zip(b.numbers, b.column(0).to_pylist(), strict=True)
    ]
    lines = LOG.replace("\r\n", "\n").split("\n")
    assert found == [(number, line) for number, line in enumerate(lines, 1) if line]


def test_a_log_is_never_replaced_by_a_table_and_no_line_runs_as_a_formula(fill, command):
    assert fill(LOG, *LEVEL, "--save", "p.json", name="a.log").status == 0
    assert "-o" in command("apply", "p.json", "a.log", "--in-place", output=()).said
    assert Path("a.log").read_bytes() == LOG.encode()
    assert "--lines" in fill(LOG, *LEVEL, name="a.txt").said
    Path("b.txt").write_text("=1+1 INFO x\n")
    assert "--lines" in command("apply", "p.json", "b.txt").said
    assert b"\n'=1+1 INFO x," in command("apply", "p.json", "b.txt", "--lines", "--lenient").output


def test_a_log_that_is_a_table_is_read_as_one(fill):
    objects = '{"name":"Ada King","last":"King"}\n{"name":"Bo Ek"}\n'
    assert fill(objects, name="a.log").output.endswith(b'"last":"Ek"}\n')
    given = "name,last\nAda King,King\nBo Ek,\n"
    assert fill(given, "--column", "last", name="a.log").output.endswith(b"Bo Ek,Ek\n")


def test_an_upload_may_be_lines_or_have_no_header():
    upload = {"file": b64encode(b"a, b\nc\n").decode(), "column": "n", "values": ["1", "=A1"]}
    for flag, wanted in (
        ("lines", b'line,n\n"a, b",1\nc,\'=A1\n'),
        ("no_header", b"a, b, 1\nc,, '=A1\n"),
    ):
        filled = msgspec.convert(upload | {flag: True}, uploads.FilledTable)
        assert uploads.read_cells(filled).numbers == [1, 2]
        assert uploads.write_cells(filled) == wanted
