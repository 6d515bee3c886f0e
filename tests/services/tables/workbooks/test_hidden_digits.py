"""A program that reads a number gets the stored one, and one that copies gets the shown text."""

import json
from datetime import date
from decimal import Decimal
from io import BytesIO
from pathlib import Path

import openpyxl
import pytest

from synthmill.services.files.formats.xlsx.shown import shown

SALES = [(3, 4.5, 13.5), (12, 0.35, 4.2), (700, 19.99, 13993), (255, 7.13, 1818.15)]
TAXES = [(350, 0.07, 24.5), (1299, 0.05, 64.95), (48, 0.08, 3.84), (7731, 0.06, 463.86)]
STORED = [(800, 2.3449, 1875.92), (900, 0.125, 112.5), (41, 7.1251, 292.13)]
SHOWN = [(800, 2.3449, 1872), (900, 0.125, 117), (41, 7.1251, 292.33)]
GRADES = [(1, n, "fail" if n < 60 else "pass") for n in (12, 60, 45, 59, 88, 71, 30, 95)]
PRICES = "General", "0.00", "0.00"
JOBS = {
    "prices": (PRICES, SALES, (800, 2.3449, 1875.92)),
    "rates": (("General", "0%", "0.00"), TAXES, (1000, 0.0725, 72.5)),
    "examples from stored values": (PRICES, STORED, (1000, 1.0049, 1004.9)),
    "examples from shown values": (PRICES, SHOWN, (1000, 1.2349, 1230)),
    "a whole factor": (PRICES, [(1, 4.5, 4500), (1, 0.37, 370)], (1, 2.3449, 2344.9)),
    "a threshold": (("0", "0", "@"), GRADES, (1, 59.6, "fail")),
    "a copy": (PRICES, [(3, 4.5, "at 4.50!"), (7, 0.351, "at 0.35!")], (8, 2.3449, "at 2.34!")),
    "a copy and a product": (
        ("0.0", "0.00", "@"),
        [(3.04, 4.51, "3.0: 4510"), (7.5, 0.37, "7.5: 370"), (2.26, 1.234, "2.3: 1234")],
        (8.26, 2.344, "8.3: 2344"),
    ),
}


def book(formats, *rows):
    made = openpyxl.Workbook()
    made.active.append(["a", "b", "c"][: len(formats)])
    for row in rows:
        made.active.append(row)
        for cell, code in zip(made.active[made.active.max_row], formats, strict=True):
            cell.number_format = code
    made.save(sink := BytesIO())
    return sink.getvalue()


def last(done):
    return list(openpyxl.load_workbook(BytesIO(done.output)).active.values)[-1][-1]


@pytest.mark.parametrize("job", JOBS)
def test_fill_and_apply(fill, command, job):
    formats, examples, (*row, wanted) = JOBS[job]
    done = fill(book(formats, *examples, row), "--save", "p.json", name="in.xlsx")
    assert last(done) == wanted
    Path("new.xlsx").write_bytes(book(formats, examples[0], row))
    names = [column["name"] for column in json.loads(Path("p.json").read_text())["columns"]]
    for flags in [], [flag for name in names for flag in ("--from", name)], ["--empty", "NULL"]:
        assert last(command("apply", "p.json", "new.xlsx", "--lenient", *flags)) == wanted


def test_a_program_from_a_csv_file_gets_the_digits_and_one_from_0_1_0_does_not(fill, command):
    fill("b,c\n4.50,4500.0\n0.37,370.0\n1.25,\n", "--save", "p.json")
    Path("new.xlsx").write_bytes(book(PRICES, (1, 2.3449)))
    assert float(last(command("apply", "p.json", "new.xlsx", "--lenient"))) == 2344.9
    saved = json.loads(Path("p.json").read_text())
    old = {key: saved[key] for key in ("version", "domain", "columns", "body", "output")}
    Path("p.json").write_text(json.dumps(old | {"shapes": {"b": ["0.0"]}}))
    assert float(last(command("apply", "p.json", "new.xlsx", "--lenient"))) == 2340


@pytest.mark.parametrize("third", ["75.00,GBP,87.75", "500.00,JPY,3.05"])
def test_a_reference_gives_its_stored_numbers(fill, command, third):
    rates = ("USD", 0.92), ("CHF", 1.04), ("GBP", 1.17), ("JPY", 0.0061), ("SEK", 0.0874)
    Path("rates.xlsx").write_bytes(book(("@", "0.00"), *rates))
    table = f"sum,in,out\n120.50,USD,110.86\n33.10,CHF,34.42\n{third}\n1000.00,SEK,"
    flags = "--reference", "rates.xlsx"
    assert fill(table + "\n", *flags, "--save", "p.json").output.decode() == table + "87.40\n"
    assert command("apply", "p.json", "in.csv", *flags).output.decode() == table + "87.40\n"


@pytest.mark.parametrize(
    ("number", "code", "text"),
    [
        ("0.0725", "0%", "7.25%"),
        ("-1234.567", '"$"#,##0.00;("$"#,##0.00)', "($1,234.567)"),
        ("-0.001", "0.00", "-0.001"),
        ("2.5", "0.00", "2.50"),
        ("2.25", "#.#", "2.25"),
        ("2.25", "0.", "2.25"),
        ("7.5", '000" kg"', "007.5 kg"),
        ("45356.5", "yyyy-mm-dd", "2024-03-05"),
    ],
)
def test_the_stored_number_keeps_its_format(number, code, text):
    assert shown(Decimal(number), code, date(1899, 12, 30), is_unrounded=True) == text
