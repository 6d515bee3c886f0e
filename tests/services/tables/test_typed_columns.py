"""A column of numbers or dates is filled with numbers or dates."""

from datetime import UTC, datetime, timedelta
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


def filled(fill, **columns):
    pq.write_table(pa.table(columns), sink := BytesIO())
    done = fill(sink.getvalue(), "--column", "c", "--save", "p.json", name="in.parquet")
    return pq.read_table(BytesIO(done.output))["c"].to_pylist()


def test_a_float_past_what_programs_read_gives_no_output(fill, command):
    prices, totals = [4.5, 0.35, 19.99, 1e300, -2.5e-300, float("inf"), 1e-5], [13.5, 4.2, 139.93]
    wanted = [*totals, None, None, None, 2e-5]
    assert filled(fill, a=[3, 12, 7, 2, 2, 2, 2], b=prices, c=totals + [None] * 4) == wanted
    done = command("apply", "p.json", "in.parquet", "--lenient")
    assert pq.read_table(BytesIO(done.output))["c"].to_pylist() == wanted
    table = "a,b,c\n3,4.5,13.50\n12,0.35,4.20\n7,19.99,139.93\n2,1E+300,\n2,1.5,"
    assert fill(table + "\n").output.decode() == table + "3.00\n"


@pytest.mark.parametrize("months", [(1, 2, 5), (1, 2, 12)], ids=["two offsets", "one"])
def test_a_timestamp_is_shifted_across_a_change_of_clocks(fill, months):
    starts = [datetime(2024, month, 5 + month, month, 30, 7, tzinfo=UTC) for month in months]
    starts += [datetime(2024, month, day, 12, tzinfo=UTC) for month, day in [(3, 30), (10, 26)]]
    wanted, kind = [at + timedelta(hours=48) for at in starts], pa.timestamp("us", "Europe/Berlin")
    found = filled(fill, a=pa.array(starts, kind), c=pa.array([*wanted[:3], None, None], kind))
    assert found == wanted
