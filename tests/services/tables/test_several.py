"""Several files as one table."""

import gzip
import json
import os
import stat
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

A, B = "id,name,last\n01,Ada King,King\n02,Bo Ek,\n", "name;id\r\nCy Ode;03\r\nDi Fox;04\r\n"
ALL = b"id,name,last\n01,Ada King,King\n02,Bo Ek,Ek\n03,Cy Ode,Ode\n04,Di Fox,Fox\n"
OWN = ALL[: ALL.index(b"03")], b"name;id;last\r\nCy Ode;03;Ode\r\nDi Fox;04;Fox\r\n"


@pytest.fixture
def run(command):
    """It leaves the two tables, and a program for their last names."""
    Path("a.csv").write_text(A)
    Path("b.csv").write_bytes(B.encode())
    assert command("fill", "a.csv", "--save", "p.json").status == 0
    return command


@pytest.fixture(params=[["fill"], ["apply", "p.json"]], ids=["fill", "apply"])
def either(run, request):
    return lambda *arguments, **options: run(*request.param, *arguments, **options)


def test_columns_are_matched_by_name_and_the_first_file_gives_the_layout(either):
    assert either("a.csv", "b.csv").output == ALL
    assert either("b.csv", "a.csv").output == OWN[1] + b"Ada King;01;King\r\nBo Ek;02;Ek\r\n"


def test_a_separator_at_the_end_of_each_line_is_no_other_column(either):
    Path("b.csv").write_text("id,name,\n03,Cy Ode,\n")
    assert either("a.csv", "b.csv").output.endswith(b"Ek,\n03,Cy Ode,Ode,\n")


def test_each_file_may_be_written_on_its_own(either):
    Path("c.jsonl.gz").write_bytes(gzip.compress(b'{"id": 5, "name": "Ed =A1"}\n'))
    Path("d.csv").write_text("name,id\n")
    names = "a.csv", "b.csv", "d.csv", "c.jsonl.gz"
    either(*names, output=("-o", "new/"))
    either(*names, "--to", "tsv", output=("-o", "new"))
    either(*names, "--in-place", output=())
    for folder in Path("new"), Path():
        a, b, d, c = ((folder / name).read_bytes() for name in names)
        assert (a, b, d) == (*OWN, b"name,id,last\n")
        assert gzip.decompress(c) == b'{"id": 5, "name": "Ed =A1", "last": "=A1"}\n'
    assert gzip.decompress(Path("new/c.tsv.gz").read_bytes()).endswith(b"\t'=A1\n")


def test_files_with_other_columns_are_not_joined(either):
    Path("b.csv").write_text("name,code\nCy Ode,3\n")
    done = either("a.csv", "b.csv")
    assert (done.status, done.output) == (2, None)
    assert 'b.csv has "code", which a.csv lacks, and a.csv has "id"' in done.said
    assert either("a.csv", "b.csv", output=("-o", "new/")).status == 0
    assert Path("new/b.csv").read_text() == "name,code,last\nCy Ode,3,Ode\n"


@pytest.mark.parametrize("name", ["b.csv", "b.jsonl"])
def test_a_program_needs_its_inputs_in_every_file(run, name):
    Path(name).write_text("id,Name\n3,Cy Ode\n" if name == "b.csv" else '{"id": 3}\n')
    done = run("apply", "p.json", "a.csv", name, output=("-o", "new/"))
    assert (done.status, f'"name" is not in {name}' in done.said) == (2, True)
    assert not Path("new").exists()


def test_a_fault_in_one_file_is_named_and_changes_none(either):
    Path("b.csv").write_text("name,id\n" + "Cy Ode,3\n" * 200 + "Di,Fox,4\n")
    done = either("a.csv", "b.csv", "--in-place", output=())
    assert (done.status, "b.csv: row 202 has 3 cells" in done.said) == (2, True)
    assert Path("a.csv").read_text() == A
    Path("c.csv.gz").write_bytes(gzip.compress(A.encode())[:-12])
    Path("d.csv.gz").write_bytes(gzip.compress(A.encode()))
    assert "c.csv.gz: the compressed file is damaged" in either("c.csv.gz", "d.csv.gz").said


def test_no_file_is_overwritten_or_read_twice(either):
    Path("sub").mkdir()
    Path("sub/a.csv").write_text(A)
    assert "is an input" in either("a.csv", "b.csv", output=("-o", "b.csv")).said
    assert "is an input" in either("a.csv", "b.csv", output=("-o", ".")).said
    assert "two outputs" in either("a.csv", "sub/a.csv", output=("-o", "new/")).said
    assert "twice" in either("a.csv", "sub/../a.csv").said
    assert "give it alone" in either("a.csv", "sub").said


def test_an_output_is_as_private_as_what_it_is_made_from(either):
    Path("a.csv").chmod(0o644)
    Path("b.csv").chmod(0o600)
    either("a.csv", "b.csv", output=("-o", "new/"))
    either("a.csv", "b.csv")
    modes = [stat.S_IMODE(Path(name).stat().st_mode) for name in ("out", "new/b.csv", "new/a.csv")]
    assert modes == [0o600, 0o600, stat.S_IMODE(Path("new").stat().st_mode) & 0o666]


def test_messages_and_reports_say_which_file_a_row_is_in(run):
    Path("b.csv").write_text("name,id\nCy Ode,3\nAl van Dam,4\nJo de Wit,5\n")
    for verb in ["fill"], ["apply", "p.json"]:
        done = run(*verb, "a.csv", "b.csv", "--report", "r.jsonl")
        assert 'row 3 of b.csv: "Al van Dam"' in done.said
        first = json.loads(Path("r.jsonl").read_text().splitlines()[0])
        assert (first["file"], first["row"]) == ("b.csv", 3)
        assert first.get("similar") in (None, [{"file": "b.csv", "row": 4}])
    done = run("fill", "a.csv", "b.csv", "--example", "b.csv:3=van Dam", "--example", "3=Ek")
    assert done.output.endswith(b"4,Al van Dam,van Dam\n5,Jo de Wit,de Wit\n")
    assert "not one of the tables" in run("fill", "a.csv", "--example", "b.csv:2=x").said
    assert "row 9 of b.csv" in run("fill", "a.csv", "b.csv", "--example", "b.csv:9=x").said
    Path("b.csv").write_text("name,id,last\nAda King,01,Queen\n")
    assert "row 2 of a.csv and row 2 of b.csv" in run("fill", "a.csv", "b.csv").said


def test_programs_are_told_from_tables_by_their_content(run):
    Path("again.txt").write_text(
        json.dumps(json.loads(Path("p.json").read_text()) | {"output": "z"})
    )
    Path("t.json").write_text('{"version": 1, "domain": "a.org", "name": "Ed Oz"}\n')
    Path("u.json").write_text('{"name": "Al Bo"}')
    lines = run("apply", "p.json", "again.txt", "u.json", "t.json").output.splitlines()
    assert [json.loads(line)["z"] for line in lines] == ["Bo", "Oz"]
    assert "a table" in run("apply", "p.json", "again.txt").said


def test_a_pipe_may_bring_a_program_or_a_table(run):
    def pipe(content):
        read, write = os.pipe()
        os.write(write, content)
        os.close(write)
        return read

    other = json.dumps(json.loads(Path("p.json").read_text()) | {"output": "z"})
    pipes = pipe(other.encode()), pipe(A.encode())
    done = run("apply", "p.json", *(f"/dev/fd/{each}" for each in pipes), "b.csv")
    for each in pipes:
        os.close(each)
    assert done.output.splitlines()[::4] == [b"id,name,last,z", b"04,Di Fox,Fox,Fox"]


def test_parquet_files_are_joined_with_their_types(either):
    first = {"n": pa.array([1, 2], pa.int8()), "raw": [b"\0", b""], "name": ["Ada King", "Bo Ek"]}
    pq.write_table(pa.table(first | {"last": ["King", None]}), "a.parquet")
    pq.write_table(pa.table({"name": ["Cy Ode"], "raw": [b"x"], "n": [2**40]}), "b.parquet")
    either("a.parquet", "b.parquet")
    assert pq.read_table("out").to_pydict() == {
        "n": [1, 2, 2**40],
        "raw": [b"\0", b"", b"x"],
        "name": ["Ada King", "Bo Ek", "Cy Ode"],
        "last": ["King", "Ek", "Ode"],
    }
    pq.write_table(pa.table({"name": ["Cy Ode"], "raw": [b"x"], "n": ["x"]}), "b.parquet")
    assert '"n" has the types int8 and string' in either("a.parquet", "b.parquet").said


def test_workbooks_are_joined_or_edited_each_on_its_own(either):
    for name, text in ("a", A), ("b", B.replace(";", ",")):
        book = openpyxl.Workbook()
        for line in text.splitlines():
            book.active.append([cell or None for cell in line.split(",")])
        book.save(f"{name}.xlsx")
    either("a.xlsx", "b.xlsx", output=("-o", "all.xlsx"))
    rows = openpyxl.load_workbook("all.xlsx").active.values
    assert list(map(",".join, rows)) == ALL.decode().splitlines()
    either("a.xlsx", "b.xlsx", "--in-place", output=())
    assert [cell.value for cell in openpyxl.load_workbook("b.xlsx").active["C"]] == [
        "last",
        "Ode",
        "Fox",
    ]
