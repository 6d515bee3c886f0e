import json
import stat
from datetime import date
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

import synthmill

SALES = (
    "shop,zip,amount\nNorth,00150,10.50\nSouth,20095,3.20\nNorth,00150,4.00\n"
    "East,01067,7.25\nSouth,20095,1.10\nWest,50667,9.99\nWest,50667,0.02\n"
)
WANTED = "shop,zip,total\nNorth,00150,14.5\nSouth,20095,4.3\n"
TOTALS = b"shop,zip,total\nNorth,00150,14.5\nSouth,20095,4.3\nEast,01067,7.25\nWest,50667,10.01\n"


@pytest.fixture
def reshape(command):
    def reshape(table=SALES, wanted=WANTED, *flags, **options):
        Path("sales.csv").write_text(table)
        Path("wanted.csv").write_text(wanted)
        arguments = "sales.csv", "--like", "wanted.csv", "--timeout=120"
        return command("reshape", *arguments, *flags, **options)

    return reshape


def test_some_rows_give_the_whole_table_and_it_says_so(reshape):
    done = reshape()
    assert (done.status, done.output) == (0, TOTALS)
    assert "group by shop, zip: total = sum(amount_number)" in done.said
    assert "4 rows, among them the 2 wanted" in done.said
    assert "exactly the wanted rows" in reshape(SALES, TOTALS.decode()).said


def test_cells_that_are_copied_keep_their_spelling(reshape):
    wide = "id,a,b\n007,1.10,1.2\n008,12345678901234567890,0.30000000000000004\n"
    done = reshape(wide, "id,key,value\n007,a,1.10\n007,b,1.2\n")
    assert done.output.endswith(b"008,a,12345678901234567890\n008,b,0.30000000000000004\n")


def test_a_saved_pipeline_replays_and_exports(reshape, command):
    assert reshape(SALES, WANTED, "--save", "p.json").status == 0
    Path("next.csv").write_text("amount;shop;zip\n2;Hill;12345\n3.5;Hill;12345\n")
    assert command("apply", "p.json", "next.csv").output == b"shop,zip,total\nHill,12345,5.5\n"
    done = command("export", "p.json", "--to", "duckdb", "--check", "next.csv")
    assert (done.status, b"GROUP BY shop, zip" in done.output) == (0, True)
    assert "gives the program's 1 row" in done.said


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("shop,zip\nHill,1\n", 'no column is named "amount"'),
        ("shop,zip,amount\nHill,1,N/A\n", '"N/A" is no number'),
        ("shop,zip,amount\nHill,1,2\nHill,1,2,3\n", "4 cells, but the header has 3"),
    ],
)
def test_a_table_that_the_pipeline_cannot_take_writes_nothing(reshape, command, text, cause):
    reshape(SALES, WANTED, "--save", "p.json")
    Path("next.csv").write_text(text)
    done = command("apply", "p.json", "next.csv")
    assert (done.status, done.output, cause in done.said) == (2, None, True)


@pytest.mark.parametrize(
    ("table", "wanted", "later", "cause"),
    [
        ("k,v\na,9\na,100\nb,5\nb,70\nb,6\n", "k,most\na,100\nb,70\n", "N/A", "had numbers"),
        (
            "k,v\na,2024-05-01\na,2024-01-30\nb,2023-01-01\nb,2023-03-01\nb,2023-02-01\n",
            "k,last\na,2024-05-01\nb,2023-03-01\n",
            "30/01/2024",
            "had dates like 2024-12-31",
        ),
        ('k,v\na,"$1,200.50"\na,$3\nb,$4\n', "k,total\na,1203.5\nb,4\n", '"3,50"', "like 1,234.5"),
        ('k,v\na,"1,5"\na,"3,25"\nb,4\n', "k,total\na,4.75\nb,4\n", "3.50", "like 1.234,5"),
        ("k,v\na,100\na,35\nb,4\n", "k,total\na,135\nb,4\n", "139.600", "may mark thousands"),
    ],
)
def test_a_cell_that_would_be_misread_is_refused(reshape, command, table, wanted, later, cause):
    assert reshape(table, wanted, "--save", "p.json").status == 0
    Path("next.csv").write_text(f"k,v\nc,{later}\n")
    done = command("apply", "p.json", "next.csv")
    assert (done.status, done.output, cause in done.said) == (2, None, True)


def test_messy_cells_are_read_as_people_mean_them(reshape):
    messy = "shop;paid\nAlba;1.200,50 €\n Alba ;3,25 €\nBrig;N/A\nBrig;40,00 €\nCove;7,10 €\n"
    done = reshape(messy, "shop,total\nAlba,1203.75\nBrig,40\n")
    assert done.output == b"shop,total\nAlba,1203.75\nBrig,40\nCove,7.1\n"


def test_rows_that_come_first_in_the_alphabet_are_no_filter(large):
    whole = totals(large.head(300), "shop").sort("shop")
    assert synthmill.reshape(large.head(300), like=whole.head(3)).table.height == whole.height


def test_the_largest_few_are_a_top_with_a_doubt(large):
    whole = totals(large.head(300), "shop").sort("total", descending=True)
    found = synthmill.reshape(large.head(300), like=whole.head(3), timeout=120)
    assert (found.table.height, "without “top 3" in str(found.doubts)) == (3, True)
    found = synthmill.reshape(large.head(300), like=whole.head(3), ordered=True, timeout=120)
    assert found.table["shop"].equals(whole["shop"])


def test_keys_that_differ_in_case_or_spaces_are_one(reshape):
    rows = "High,1\nhigh ,20\nLOW,300\nlow,4000\nMid,5\n"
    done = reshape(f"level,n\n{rows}", "level,total\nhigh,21\nlow,4300\n")
    assert done.output == b"level,total\nhigh,21\nlow,4300\nmid,5\n"


def test_a_join_says_how_many_rows_it_drops(command):
    Path("a.csv").write_text("k,x\n1,p\n2,q\n")
    Path("b.csv").write_text("k,y\n2,u\n1,w\n")
    Path("w.csv").write_text("x,y\np,w\nq,u\n")
    command("reshape", "a.csv", "b.csv", "--like", "w.csv", "--save", "p.json")
    Path("a.csv").write_text("k,x\n1,p\n7,q\n")
    said = command("apply", "p.json", "a.csv", "b.csv").said
    assert '1 row has no partner in "b", such as 7' in said
    Path("b.csv").write_text("k,y\n1,u\n1,w\n7,z\n")
    assert "The join repeats rows" in command("apply", "p.json", "a.csv", "b.csv").said


def test_a_table_with_no_rows_or_an_odd_name_gets_a_message(reshape):
    assert reshape("shop,zip,amount\n").status == 1
    assert "rename that column" in reshape("^s.*$,zip,amount\nNorth,1,2\n").said


def test_several_tables_go_by_their_names(command):
    Path("a.csv").write_text("k,x\n1,p\n2,q\n3,r\n")
    Path("b.csv").write_text("k,y\n2,u\n3,v\n1,w\n")
    Path("b.csv").chmod(0o600)
    Path("w.csv").write_text("x,y\np,w\nq,u\n")
    done = command("reshape", "a.csv", "b.csv", "--like", "w.csv", "--save", "p.json")
    assert done.output == b"x,y\np,w\nq,u\nr,v\n"
    assert stat.S_IMODE(Path("out").stat().st_mode) == 0o600
    assert command("apply", "p.json", "b.csv", "a.csv").output == done.output
    assert 'reads the tables "a", "b"' in command("apply", "p.json", "a.csv").said


def test_no_pipeline_names_a_text_that_no_input_has(reshape):
    Path("sales.csv").write_text(SALES)
    done = reshape(SALES, WANTED.replace("South", "Sooth"), "--exact", "--memory=1")
    assert (done.status, done.output, '"Sooth", which no input has' in done.said) == (1, None, True)


def test_an_input_is_never_overwritten(reshape):
    assert "is an input" in reshape(output=("-o", "wanted.csv")).said


def test_a_grid_with_no_header_keeps_its_blank_rows(reshape):
    cards = "Ann\nOslo\n\nBo\nRome\n555\n\nCy\nLima\n"
    done = reshape(cards, "name,city,phone\nAnn,Oslo,\nBo,Rome,555\n", "--no-header")
    assert done.output == b"name,city,phone\nAnn,Oslo,\nBo,Rome,555\nCy,Lima,\n"


def test_a_formula_stays_text(reshape):
    given = "id,=a,b\n1,=1+1,x\n2,y,z\n", "id,key,value\n1,=a,=1+1\n1,b,x\n2,=a,y\n"
    assert b"1,'=a,'=1+1\n" in reshape(*given).output
    assert b"1,=a,=1+1\n" in reshape(*given, "--raw").output
    reshape(*given, output=("-o", "out.xlsx"))
    cell = openpyxl.load_workbook("out.xlsx").active["C2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


def test_parquet_and_json_lines_keep_their_types(command):
    frame = pl.DataFrame({"code": ["12", "12", "34"], "day": [date(2024, 1, n) for n in (5, 9, 7)]})
    frame.write_parquet("t.parquet")
    frame.write_ndjson("t.jsonl")
    Path("w.csv").write_text("code,day\n12,2024-01-09\n34,2024-01-07\n")
    command("reshape", "t.parquet", "--like", "w.csv", output=("-o", "o.parquet"))
    assert pl.read_parquet("o.parquet").equals(frame[1:])
    command("reshape", "t.jsonl", "--like", "w.csv", output=("-o", "o.jsonl"))
    first = json.loads(Path("o.jsonl").read_text().splitlines()[0])
    assert first == {"code": "12", "day": "2024-01-09"}


@pytest.fixture(scope="module")
def large():
    random, count = np.random.default_rng(0), 20_000
    return pl.DataFrame(
        {
            "id": range(count),
            "customer_id": random.integers(0, 3000, count),
            "status": random.choice(["paid", "open", "void"], count),
            "shop": random.choice(list("ABCDEFGH"), count),
            "qty": random.integers(1, 50, count),
            "price": random.integers(100, 90_000, count) / 100,
        }
    )


def totals(frame, key):
    return frame.group_by(key, maintain_order=True).agg(total=pl.col("price").sum())


@pytest.mark.parametrize(
    "job",
    [
        lambda frame: totals(frame, "shop"),
        lambda frame: totals(frame, "customer_id"),
        lambda frame: totals(frame.filter(status="open"), "shop"),
        lambda frame: frame.filter(status="void").select("id", "qty"),
        lambda frame: frame.pivot("status", index="shop", values="qty", aggregate_function="sum"),
    ],
)
def test_a_large_table_needs_only_five_rounded_rows(large, job):
    whole = job(large).with_columns(pl.selectors.float().round(2))
    found = synthmill.reshape(large, like=whole.head(5), timeout=120)
    assert found.table.with_columns(pl.selectors.float().round(2)).equals(whole)
    assert (found.is_exact, found.confidence > 0.5) == (False, True)


def test_a_marker_far_down_a_large_column_is_found(large):
    texts = large.with_columns(pl.col("price").cast(pl.String))
    texts[15_001, "price"], whole = "N/A", totals(large.filter(pl.col("id") != 15_001), "shop")
    found = synthmill.reshape(texts, like=whole.head(3), timeout=120)
    assert 'if(price in ["N/A"], null, price)' in repr(found.program)


def test_pandas_frames_come_back_as_such():
    days = pd.to_datetime(["2024-01-05", "2024-03-01", "2024-02-02", None])
    frame = pd.DataFrame({"shop": list("AABB"), "day": days, "open": [True, False, True, True]})
    found = synthmill.reshape(frame.set_index("shop"), like=frame.iloc[[1, 2]], exact=True)
    pd.testing.assert_frame_equal(found.table, frame.iloc[[1, 2]].reset_index(drop=True))
    assert found.program(pl.from_pandas(frame))["day"].dt.month().to_list() == [3, 2]


def test_columns_that_only_pass_through_are_unchanged():
    frame = pd.DataFrame(
        {
            "kind": list("abab"),
            "id": pd.array([2**53 + 1, 2, None, 4], "Int64"),
            "limit": [float("inf"), 1.5, 2.5, 3.5],
            "wait": pd.to_timedelta([1.5, 2, 3, 4], "s"),
        }
    )
    wanted = frame[frame.kind == "a"].reset_index(drop=True)
    pd.testing.assert_frame_equal(synthmill.reshape(frame, like=wanted, exact=True).table, wanted)


def test_periods_and_intervals_count_as_their_texts():
    months = pd.period_range("2024-01", periods=3, freq="M")
    frame = pd.DataFrame({"month": months, "band": pd.cut([1, 5, 9], [0, 4, 10]), "n": [1, 2, 3]})
    found = synthmill.reshape(frame, like=frame[["month", "band"]])
    assert found.table.iloc[0].tolist() == ["2024-01", "(0, 4]"]


def test_python_gets_clear_errors():
    with pytest.raises(synthmill.InvalidTask, match="must be a pandas or Polars DataFrame"):
        synthmill.reshape("sales.csv", like=[{"a": 1}])
    program = synthmill.reshape([{"a": 1, "b": 2}], like=[{"b": 2}]).program
    with pytest.raises(ValueError, match='no column is named "b"'):
        program([{"a": 1}])
