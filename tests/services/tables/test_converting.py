"""An output in another format than the input's."""

import csv
import gzip
import io
import json
import subprocess
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from itertools import permutations
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from synthmill.services.files.formats import decoding
from synthmill.services.files.tables.opening import open_table
from synthmill.services.files.tables.table import ReadOptions
from synthmill.services.files.writing import workbook

UPPER = {
    "version": 1,
    "domain": "text",
    "output": "up",
    "columns": [{"name": "name", "type": "string"}],
    "body": {"is": "call", "operator": "upper", "args": [{"is": "input", "index": 0}]},
}
TEXTS = ["007", 'a "b", c', "x\ny\r\nz", "\ttab ", "é😀\x01", "a\\b", "_x0041_ <&>", "1e5", "=1+1"]


@pytest.fixture
def convert(command):
    Path("p.json").write_text(json.dumps(UPPER))

    def convert(source, output, *flags):
        return command("apply", "p.json", source, *flags, output=("-o", output))

    return convert


def objects(name, *rows):
    Path(name).write_text("".join(f'{{"name": "a", {row}}}\n' for row in rows))
    return name


def parquet(**columns):
    height = len(next(iter(columns.values())))
    pq.write_table(pa.table({"name": ["a"] * height} | columns), "in.parquet")
    return "in.parquet"


def cells(name):
    """The first row of data, without the program's input and output."""
    return [cell.value for cell in openpyxl.load_workbook(name).active[2]][1:-1]


def test_every_text_survives_every_change_of_format(convert):
    with Path("0.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["name", "text"], *(["a", text] for text in TEXTS)])
    suffixes = "csv", "tsv.gz", "jsonl", "parquet", "xlsx"
    for suffix in suffixes:
        convert("0.csv", f"in.{suffix}")
    for source, output in permutations(suffixes, 2):
        convert(f"in.{source}", f"new.{output}", "--raw", "--column", "again")
        with open_table(Path(f"new.{output}"), ReadOptions(), True) as table:
            (block,) = table.blocks()
            assert table.names == ["name", "text", "up", "again"]
            assert block.column(1).to_pylist() == TEXTS, (source, output)
            assert block.column(3).to_pylist() == ["A"] * len(TEXTS)
    assert pq.read_table("in.parquet")["text"].to_pylist() == TEXTS
    assert [
        json.loads(line)["text"] for line in Path("in.jsonl").read_bytes().splitlines()
    ] == TEXTS
    assert gzip.decompress(Path("in.tsv.gz").read_bytes()).startswith(b"name\ttext\tup\na\t007\t")


def test_only_a_format_that_runs_formulas_gets_apostrophes(convert):
    Path("in.csv").write_text("name,old\n=a1,=1+1\n")
    convert("in.csv", "o.tsv")
    assert Path("o.tsv").read_text().endswith("=a1\t=1+1\t'=A1\n")
    assert "apostrophe" not in convert("in.csv", "o.xlsx").said
    row = openpyxl.load_workbook("o.xlsx").active[2]
    assert [(c.value, c.data_type) for c in row] == [("=a1", "s"), ("=1+1", "s"), ("=A1", "s")]
    done = convert(objects("in.jsonl", '"=k": "=1+1", "n": -1'), "o.csv")
    assert Path("o.csv").read_text() == "name,'=k,n,up\na,'=1+1,-1,A\n"
    assert "2 cells that a spreadsheet would run" in done.said


def test_csv_is_text_but_in_a_sheet_that_shows_it_the_same(convert):
    given = "name,zip,price,day,id,odd\na,90210,3.50,2024-01-05,1,2024-01-05\n"
    Path("in.csv").write_text(given + "b,00501,12,2024-02-29,1234567890123456,2023-02-29\n")
    convert("in.csv", "o.parquet")
    assert set(pq.read_schema("o.parquet").types) == {pa.string()}
    convert("in.csv", "o.xlsx")
    assert cells("o.xlsx") == ["90210", 3.5, datetime(2024, 1, 5), "1", "2024-01-05"]
    convert("o.xlsx", "back.csv")
    assert Path("back.csv").read_text().startswith(given.replace("\n", ",up\n", 1)[:-1] + ",A\n")


def test_json_keeps_its_types_though_the_last_block_decides_them(convert, monkeypatch):
    monkeypatch.setattr(decoding, "_BLOCK_CHARACTERS", 1)
    first = '"i": 9007199254740993, "f": 1, "b": true, "s": "", "l": [], "o": {"x": 1}, "m": 1'
    second = '"i": null, "f": 0.30000000000000004, "s": "12", "l": [2], "o": {"y": "z"}, "m": "x"'
    done = convert(
        objects("in.jsonl", first + ', "id": 1', second + f', "id": {10**20 + 1}'), "o.pq"
    )
    assert pq.read_table("o.pq").drop(["name", "up"]).to_pydict() == {
        "i": [9007199254740993, None],
        "f": [1.0, 0.30000000000000004],
        "b": [True, None],
        "s": ["", "12"],
        "l": [[], [2]],
        "o": [{"x": 1, "y": None}, {"x": None, "y": "z"}],
        "m": ["1", "x"],
        "id": ["1", str(10**20 + 1)],
    }
    assert [line.split('"')[1] for line in done.said.splitlines() if "as text" in line] == [
        "m",
        "id",
    ]


TYPED = {
    "n": [7],
    "f": [2.0],
    "money": [Decimal("12.50")],
    "b": [True],
    "day": [date(2024, 1, 5)],
    "at": [datetime(2024, 1, 5, 10, 30, 1)],
    "time": [time(10, 30)],
    "kind": pa.array(["12"]).dictionary_encode(),
}
NOT_IN_A_SHEET = {
    "long": [2**60 + 1],
    "old": [date(1850, 1, 1)],
    "fine": [datetime(2024, 1, 5, 0, 0, 0, 1)],
    "zoned": [datetime(2024, 1, 5, tzinfo=UTC)],
    "list": [[1, None]],
}


def test_parquet_keeps_its_types(convert):
    source = parquet(**TYPED, **NOT_IN_A_SHEET, wait=[timedelta(seconds=90.5)], nan=[float("nan")])
    convert(source, "o.jsonl")
    assert Path("o.jsonl").read_text() == (
        '{"name":"a","n":7,"f":2.0,"money":12.50,"b":true,"day":"2024-01-05",'
        '"at":"2024-01-05 10:30:01.000000","time":"10:30:00.000000","kind":"12",'
        '"long":1152921504606846977,"old":"1850-01-01","fine":"2024-01-05 00:00:00.000001",'
        '"zoned":"2024-01-05 00:00:00.000000Z","list":[1,null],"wait":"PT90.5S","nan":null,'
        '"up":"A"}\n'
    )
    done = convert(source, "o.xlsx")
    found = cells("o.xlsx")
    assert found[:8] == [7, 2, 12.5, True, datetime(2024, 1, 5), *TYPED["at"], time(10, 30), "12"]
    assert found[8:10] == ["1152921504606846977", "1850-01-01"]
    changed = [line.split('"')[1] for line in done.said.splitlines() if "as text" in line]
    assert changed == list(NOT_IN_A_SHEET)


def test_a_new_cell_takes_its_columns_type_if_it_is_of_it(convert):
    pq.write_table(pa.table({"name": ["12", "007", "x"], "up": [None, None, 5]}), "in.parquet")
    convert("in.parquet", "o.jsonl")
    assert [json.loads(line)["up"] for line in Path("o.jsonl").read_bytes().splitlines()] == [
        12,
        "007",
        5,
    ]
    for name, wanted in ("12", [12, 5]), ("007", ["007", "5"]):
        Path("in.jsonl").write_text(f'{{"name": "{name}"}}\n{{"name": "x", "up": 5}}\n')
        convert("in.jsonl", "o.parquet")
        assert pq.read_table("o.parquet")["up"].to_pylist() == wanted


def test_a_sheet_gives_its_values_and_csv_what_they_show(convert):
    book = openpyxl.Workbook()
    book.create_sheet("other")
    sheet = book.active
    sheet.append(["Report"])
    sheet.append(["name", "zip", "price", "day", "at", "time", "b", "up"])
    sheet.append(["5.00", 501, 1234.567, date(2024, 1, 5), *TYPED["at"], time(10, 30), True])
    sheet.append(["x", *[None] * 6, 2.5])
    for cell, code in zip("BCDE", ["00000", '"$"#,##0.00', "mmm yy", "d/m/yyyy"], strict=True):
        sheet[f"{cell}3"].number_format = code
    sheet["H4"].number_format = "0.00"
    book.save("in.xlsx")
    done = convert("in.xlsx", "o.parquet")
    assert list(pq.read_table("o.parquet").to_pylist()[0].values()) == [
        *("5.00", "00501", 1234.567, date(2024, 1, 5), *TYPED["at"], time(10, 30), True, 5.0)
    ]
    assert "or the other sheets" in done.said
    assert "Left out 1 row above the header" in done.said
    convert("in.xlsx", "o.csv")
    assert Path("o.csv").read_text().splitlines()[1:] == [
        '5.00,00501,"$1,234.567",2024-01-05,2024-01-05 10:30:01,10:30:00,TRUE,5.00',
        "x,,,,,,,2.50",
    ]
    sheet["K300"] = "a note"
    book.save("in.xlsx")
    assert "K300 is outside the table" in convert("in.xlsx", "o.csv").said


@pytest.mark.parametrize(
    ("make", "output", "message"),
    [
        (lambda: parquet(raw=[[b"x"]]), "o.csv", '"raw" has the type list'),
        (lambda: parquet(big=[float("inf")]), "o.jsonl", '"big" has an infinite number'),
        (lambda: parquet(long=["x" * 40_000]), "o.xlsx", '"long" has a text of over'),
        (lambda: parquet(n=[1, 2, 3]), "o.xlsx", "a sheet holds 3 rows"),
        (lambda: Path("t").write_text("name,a,a\nx,1,2\n") and "t", "o.pq", 'named "a"'),
        (lambda: parquet(n=[1]), "o.parquet.gz", "compressed already"),
        (lambda: parquet(n=[1]), "o.ods", "can't be written"),
    ],
)
def test_what_a_format_cant_carry_is_refused(convert, monkeypatch, make, output, message):
    monkeypatch.setattr(workbook, "_MAX_ROWS", 3)
    done = convert(make(), output)
    assert (done.status, message in done.said, Path(output).exists()) == (2, True, False)


def test_a_refusal_comes_before_any_question(fill):
    given = "name,a,a,last\nAda King,,,King\nAl van Dam,,,\n"
    done = fill(given, "--interactive", "--to", "jsonl", answers="van Dam\n")
    assert (done.status, "Al van Dam" in done.said) == (2, False)


def test_a_partitions_value_is_not_dropped(convert):
    table = pa.table({"name": ["a", "b"], "year": [2023, 2024]})
    pq.write_to_dataset(table, "parts", ["year"])
    assert '"year" is only in the names of the partitions' in convert("parts", "o.csv").said
    pq.write_to_dataset(table, "plain")
    convert("plain", "o.csv")
    assert Path("o.csv").read_text() == "name,year,up\na,2023,A\nb,2024,B\n"


def test_markers_names_and_empty_tables(convert):
    Path("in.csv").write_text(",name,note\n0,null,NULL\n\n")
    done = convert("in.csv", "o.jsonl", "--empty", "NULL")
    wanted = {"column_1": "0", "name": "null", "note": None, "up": "NULL"}
    assert json.loads(Path("o.jsonl").read_text()) == wanted
    assert "has no name" in done.said
    assert "1 blank row" in done.said
    assert "contradicts" in convert("in.csv", "o.jsonl", "--to", "csv").said
    Path("in.csv").write_text("name,note\n")
    for suffix in "tsv", "jsonl", "parquet", "xlsx":
        assert convert("in.csv", f"o.{suffix}", "--lenient").status == 0
    assert pq.read_schema("o.parquet").names == ["name", "note", "up"]
    assert list(openpyxl.load_workbook("o.xlsx").active.values) == [("name", "note", "up")]


@pytest.mark.slow
def test_libreoffice_shows_a_new_workbook_and_what_it_saves_is_read(convert, tmp_path):
    rows = [["name", "text", "price", "day", "id"]]
    rows += [["a", t, "3.50", "2024-01-05", "123456789012345"] for t in TEXTS if "\r" not in t]
    with Path("in.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    convert("in.csv", "new.xlsx")
    for to in "csv:Text - txt - csv (StarCalc):44,34,76", "xlsx":
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        command = "soffice", profile, "--headless", "--convert-to", to, "--outdir", "lo", "new.xlsx"
        subprocess.run(command, check=True, capture_output=True, timeout=300)
    convert("lo/new.xlsx", "back.csv", "--raw")
    for name in "lo/new.csv", "back.csv":
        found = csv.reader(io.StringIO(Path(name).read_bytes().decode(), newline=""))
        assert [row[:-1] for row in found] == rows, name


@pytest.mark.parametrize("nested", ["[1.5,true]", '{"a":0.12345678901234567890123}'])
def test_nested_values_that_parquet_would_change_stay_json(convert, nested):
    done = convert(objects("in.jsonl", f'"x": {nested}'), "out.parquet")
    assert pq.read_table("out.parquet")["x"].to_pylist() == [nested]
    assert "written as text" in done.said
