"""`--reference` in `fill`, `apply` and `export`."""

import gzip
import json
from pathlib import Path

import openpyxl
import polars as pl
import pytest

SHOPS = "id,city,opened\n4,Lima,1999\n17,Tromsø,2004\n23,Pune,2011\n8,Rome,2001\n8,Riga,2001\n"
ORDERS = "shop,place\nT-17,TROMSØ\nT-4,LIMA\nT-23,\nT-8,\nT-99,\n"
FILLED = ORDERS.replace("T-23,", "T-23,PUNE").encode()


@pytest.fixture
def saved(fill):
    Path("shops.csv").write_text(SHOPS)
    return fill(ORDERS, "--reference", "shops.csv", "--save", "p.json")


def test_fill_says_why_rows_stay_empty_and_saves_no_data(saved):
    assert (saved.status, saved.output) == (0, FILLED)
    assert 'row 5: "T-8" gives nothing: the reference "shops" has several values' in saved.said
    assert 'row 6: "T-99" gives nothing: the reference "shops" has no such "id"' in saved.said
    assert "holds values" not in saved.said
    text = Path("p.json").read_text().lower()
    assert not [cell for cell in ("lima", "pune", "-17", "-23", "-4") if cell in text]


@pytest.mark.usefixtures("saved")
def test_apply_takes_the_table_again_under_its_name(command):
    Path("newer.csv").write_text("city;id\nKyiv;99\n")
    done = command("apply", "p.json", "in.csv", "--reference", "shops=newer.csv", "--report", "r")
    assert (done.status, done.output) == (1, ORDERS.replace("99,", "99,KYIV").encode())
    reasons = [json.loads(line)["reason"] for line in Path("r").read_text().splitlines()]
    assert reasons == ['the reference "shops" has no such "id"'] * 2


@pytest.mark.usefixtures("saved")
@pytest.mark.parametrize(
    "start", [("apply", "p.json", "in.csv"), ("export", "p.json", "--to=python")]
)
@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ([], 'needs the reference table "shops", with the columns "id" and "city"'),
        (["other=shops.csv"], 'was given only "other"'),
        (["shops=in.csv"], '"shops" has no column "id"'),
        (["shops.csv", "shops=in.csv"], "two references are named shops"),
        (["absent.csv"], "No such file"),
        (["-"], "must be a file"),
    ],
)
def test_a_missing_table_or_column_is_refused(command, start, given, cause):
    done = command(*start, *(f"--reference={each}" for each in given))
    assert (done.status, done.output, cause in done.said) == (2, None, True)


@pytest.mark.usefixtures("saved")
def test_an_export_is_checked_on_the_table(command):
    done = command("export", "p.json", "--to=duckdb", "--reference=shops.csv", "--check=in.csv")
    assert (done.status, b"Pune" in done.output, b"Riga" in done.output) == (0, True, False)
    assert "holds the reference's keys and values" in done.said


@pytest.mark.usefixtures("saved")
def test_a_reference_is_never_overwritten(fill):
    done = fill(ORDERS, "--reference", "shops.csv", output=("-o", "shops.csv"))
    assert (done.status, Path("shops.csv").read_text()) == (2, SHOPS)


@pytest.mark.parametrize("given", ["a=b.csv.gz", "s.parquet", "s.jsonl", "s.xlsx#Shops", "t.csv"])
def test_a_reference_may_have_any_format(fill, given):
    frame, book = pl.read_csv(SHOPS.encode()), openpyxl.Workbook()
    frame.write_parquet("s.parquet")
    frame.write_ndjson("s.jsonl")
    Path("a=b.csv.gz").write_bytes(gzip.compress(SHOPS.encode()))
    Path("t.csv").write_text("\ufeffOur shops\r\n\r\n" + SHOPS.replace(",", "; "))
    book.active.append(["other", "table"])
    sheet = book.create_sheet("Shops")
    for row in frame.columns, *frame.rows():
        sheet.append(row)
    book.save("s.xlsx")
    assert fill(ORDERS, "--reference", given).output == FILLED


def test_an_unused_reference_is_named(fill):
    Path("shops.csv").write_text(SHOPS)
    done = fill("a,b\nx y,y\nz w,\n", "--reference", "shops.csv")
    assert 'doesn\'t use the reference "shops"' in done.said


def test_a_table_with_another_decimal_mark_is_not_misread(fill, command):
    Path("r.csv").write_text("k;v\nA;0.92\nB;1.170\nC;2.5\n")
    orders = "n,k,out\n120.50,A,110.86\n33.10,C,82.75\n10,B,\n"
    assert fill(orders, "--reference=r.csv", "--save=p.json").output.endswith(b",11.70\n")
    Path("r.csv").write_text("k;v\nA;0,92\nB;1,170\n")
    done = command("apply", "p.json", "in.csv", "--reference=r.csv")
    assert (done.status, done.output, 'has "0,92" in "v"' in done.said) == (1, None, True)
