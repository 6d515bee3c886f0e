"""A column of numbers or dates is filled with numbers or dates."""

from datetime import datetime, timedelta
from decimal import Decimal
from io import BytesIO

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

COUNTS, PRICES = [3, 7, 4, 2], [2.5, 1.1, 19.99, 1e-7]
CENTS = [Decimal(text) for text in ("2.50", "1.15", "19.99", "0.35")]
DAYS = [datetime(2024, 1, 5), datetime(2023, 12, 20), datetime(2024, 2, 29), datetime(2021, 7, 31)]
SIZES = [10, 20, 7, 1_000_000]
JOBS = {
    "product": (COUNTS, PRICES, lambda a, b: a * b),
    "quotient": (SIZES, [3, 7, 2, 9], lambda a, b: a / b),
    "integer": (COUNTS, [12, 30, 5, 6], lambda a, b: a * b),
    "decimal": (COUNTS, CENTS, lambda a, b: a * b),
    "date": ([day.date() for day in DAYS], SIZES[:3] * 2, lambda a, b: a + timedelta(b)),
    "timestamp": (DAYS, SIZES[:3] * 2, lambda a, b: a + timedelta(b)),
}


def rows_of(job):
    first, second, rule = JOBS[job]
    return [(a, b, rule(a, b)) for a, b in zip(first, second, strict=False)]


def near(value):
    return pytest.approx(value, rel=1e-12) if isinstance(value, float) else value


@pytest.mark.parametrize("job", JOBS)
def test_parquet(fill, job):
    a, b, wanted = zip(*rows_of(job), strict=True)
    kind = pa.array(wanted).type
    table = pa.table({"a": a, "b": b, "c": pa.array([*wanted[:2], None, None], kind)})
    pq.write_table(table, sink := BytesIO())
    found = pq.read_table(BytesIO(fill(sink.getvalue(), name="in.parquet").output))["c"]
    assert (found.type, found.to_pylist()) == (kind, [*map(near, wanted)])


@pytest.mark.parametrize("job", ["product", "quotient", "integer", "timestamp"])
def test_a_workbook(fill, job):
    book, rows = openpyxl.Workbook(), rows_of(job)
    for row in ["a", "b", "c"], *rows[:2], *(row[:2] for row in rows[2:]):
        book.active.append(row)
    book.save(sink := BytesIO())
    found = openpyxl.load_workbook(BytesIO(fill(sink.getvalue(), name="in.xlsx").output))
    assert [row[2] for row in found.active.values][1:] == [near(row[2]) for row in rows]
