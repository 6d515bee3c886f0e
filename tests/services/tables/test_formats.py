"""JSON Lines and Parquet, and the edits that each writer takes."""

import io
import json
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import partial

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synthmill.services.files.formats import decoding, json_lines
from synthmill.services.files.tables.opening import read_table
from synthmill.services.files.tables.table import BadTable, ReadOptions


@pytest.fixture
def apply(fill, command):
    """Adds the column `last` to a file."""
    fill("name,last\nAda King,King\nBo Ek,\n", "--save", "last.json")
    return lambda name: command("apply", "last.json", name)


def edited(content, name, added, edits):
    table, sink = read_table(io.BytesIO(content), name, ReadOptions(), True), io.BytesIO()
    edits = {index: pa.array(values, pa.string()) for index, values in edits.items()}
    table.write(sink, added, [(block, edits) for block in table.blocks()])
    return sink.getvalue()


def test_json_lines_keep_every_other_value_as_it_is_written(fill, command, tmp_path):
    lines = [
        '{"n": 1E5, "name": "Ada King", "last": "King"}\r\n',
        '{"n": 12345678901234567890.10, "last": null, "name": "Bo \\u00c9k", "o": [1,2]}\r\n',
        "\r\n",
        '{"name":"Cy Ode"}',
    ]
    done = fill("".join(lines), "--column", "last", "--save", "p.json", name="in.jsonl")
    lines[1], lines[3] = lines[1].replace("null", '"Ék"'), '{"name":"Cy Ode","last":"Ode"}'
    assert done.output.decode() == "".join(lines)
    (tmp_path / "next").write_text('{"name": "Di Orr"}\n[1]\n')
    assert "line 2 is not one whole JSON object" in command("apply", "p.json", "next").said
    (tmp_path / "next").write_text('{"name": "Di Orr"}\n')
    assert command("apply", "p.json", "next").output == b'{"name": "Di Orr", "last": "Orr"}\n'


def test_nan_and_infinity_stay_as_written_and_nan_among_texts_is_a_gap(fill):
    lines = (
        '{"name": "Ada King", "x": -Infinity, "o": {"a": [NaN]}, "last": "King"}\n'
        '{"name": "Bo NaN", "x": NaN, "o": Infinity, "last": %s}\n'
        '{ "last" : %s , "name": "Cy Ode", "x": 1e999, "o": "}" }\n'
    )
    done = fill(lines % ("NaN", "null"), name="in.jsonl")
    assert done.output.decode() == lines % ('"NaN"', '"Ode"')
    assert "line 2 is not" in fill(lines % ("nan", "null"), name="in.jsonl").said


def test_nan_is_a_gap_in_a_named_column_of_numbers(fill):
    lines = '{"code": "a-12", "n": 12}\n{"code": "b-34", "n": %s}\n'
    done = fill(lines % "NaN", "--column", "n", name="in.jsonl")
    assert done.output.decode() == lines % '"34"'


@pytest.mark.parametrize("most_names", [0, 100])
def test_a_key_that_first_comes_late_keeps_its_values(apply, tmp_path, monkeypatch, most_names):
    monkeypatch.setattr(decoding, "_BLOCK_CHARACTERS", 1)
    monkeypatch.setattr(json_lines, "_MAX_NAMES", most_names)
    late = '{"name":"Bo Ek","last":"mine"}\n'
    (tmp_path / "in.jsonl").write_text('{"name":"Cy Ode"}\n' + late)
    done = apply("in.jsonl")
    assert done.output.decode() == '{"name":"Cy Ode","last":"Ode"}\n' + late
    if most_names:
        assert "Filled 1 of 2 rows" in done.said


TEXTS = st.text(st.sampled_from('aé {}[]:,"\\\n'), max_size=4)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXTS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXTS, inner, max_size=2),
    max_leaves=3,
)


@given(
    st.lists(st.tuples(st.dictionaries(st.sampled_from('ab"é'), VALUES), TEXTS), max_size=5),
    st.sampled_from([(",", ":"), (", ", ": "), (" ,\t", " :  ")]),
    st.booleans(),
    st.sampled_from(["\n", "\r\n", "\r", " \n\n"]),
)
def test_any_json_lines_are_read_and_edited_as_json_does(rows, separators, is_ascii, ending):
    records, news = zip(({"a": "first"}, "new"), *rows, strict=True)
    dumps = partial(json.dumps, separators=separators, ensure_ascii=is_ascii)
    content = "".join(dumps(record) + ending for record in records).encode()
    (block,) = read_table(io.BytesIO(content), "in.jsonl", ReadOptions(), True).blocks()
    olds = [record.get("a") for record in records]
    texts = ["" if old is None else old if isinstance(old, str) else dumps(old) for old in olds]
    assert block.column(0).to_pylist() == texts
    lines = edited(content, "in.jsonl", [], {0: news}).splitlines()
    assert [json.loads(line) for line in lines if line] == [
        record if new == text else record | {"a": new or None}
        for record, text, new in zip(records, texts, news, strict=True)
    ]


@pytest.mark.parametrize("line", ['{"a":\n1}', '{"a":[1,\n2]}', '{"a":1} {"a":2}'])
def test_a_line_must_hold_exactly_one_object(line):
    with pytest.raises(BadTable, match="line 2 is not one whole"):
        edited(f'{{"a":0}}\n{line}\n'.encode(), "in.jsonl", [], {})


EDITS = {3: ["n", None, ""], 1: ["", "y", None], 0: [None, "", "x"], 2: [None, "m", None]}


def test_edits_replace_clear_and_leave_the_cells_of_text_files():
    assert edited(b'a,b\n1,"p,q"\n"2"\n3,r\n', "in.csv", ["c", "d"], EDITS) == (
        b"a,b,c,d\n1,,,n\n,y,m,\nx,r,,\n"
    )
    lines = b'{"\\u0061":1,  "b":[2]}\n{"a":"2"}\n{"a":3,"b":"r"}\n'
    assert edited(lines, "in.jsonl", ["c", "d"], EDITS) == (
        b'{"\\u0061":1,  "b":null,"d":"n"}\n{"a":null,"b":"y","c":"m"}\n{"a":"x","b":"r"}\n'
    )


def parquet(**columns):
    table = pa.table(columns).replace_schema_metadata({"mine": "kept"})
    pq.write_table(table, sink := io.BytesIO(), compression="zstd")
    return pq.read_table(sink), sink.getvalue()


def test_parquet_keeps_its_types_and_metadata(fill, command):
    days = [date(2024, 3, 5), date(1999, 12, 31), None]
    others = {"tags": [[1], [], None], "price": [Decimal("1.10")] * 3, "raw": [b"\xff"] * 3}
    table, content = parquet(day=days, year=pa.array([2024, None, None], pa.int16()), **others)
    done = fill(content, "--column", "year", "--save", "p.json", name="in.parquet")
    wanted = table.set_column(1, "year", pa.array([2024, 1999, None], pa.int16()))
    assert pq.read_table(io.BytesIO(done.output)).equals(wanted, check_metadata=True)
    assert pq.read_metadata(io.BytesIO(done.output)).row_group(0).column(0).compression == "ZSTD"
    added = command("apply", "p.json", "in.parquet", "--column", "again").output
    assert pq.read_table(io.BytesIO(added))["again"].to_pylist() == ["2024", "1999", None]
    assert (
        "is not text" in fill(content, "--column", "year", "--from", "tags", name="in.parquet").said
    )


def test_a_parquet_column_that_would_lose_an_outputs_zeros_is_refused(fill):
    done = fill(parquet(code=["a-120", "b-007"], n=[120, None])[1], name="in.parquet")
    assert (done.status, "has the type int64" in done.said) == (2, True)


def test_an_empty_column_from_pandas_and_old_timestamps_from_spark(fill, command, tmp_path):
    fill("name,last\nAda King,King\nBo Ek,\n", "--save", "p.json")

    def applied(times):
        table = pa.table({"name": ["Cy Ode"], "last": pa.nulls(1, pa.float64()), "at": times})
        pq.write_table(
            table, "in.parquet", use_deprecated_int96_timestamps=True, store_schema=False
        )
        return command("apply", "p.json", "in.parquet")

    output = io.BytesIO(applied([datetime(9999, 12, 31)]).output)
    assert pq.read_table(output, coerce_int96_timestamp_unit="us").to_pylist() == [
        {"name": "Cy Ode", "last": "Ode", "at": datetime(9999, 12, 31)}
    ]
    assert pq.read_metadata(output).schema[2].physical_type == "INT96"
    assert "nanoseconds" in applied(pa.array([1], pa.timestamp("ns"))).said


def test_edits_replace_clear_and_leave_the_cells_of_parquet():
    content = parquet(a=["1", "2", "3"], b=pa.array(["p", None, "r"]).dictionary_encode())[1]
    assert pq.read_table(io.BytesIO(edited(content, "", ["c", "d"], EDITS))).to_pydict() == {
        "a": ["1", None, "x"],
        "b": [None, "y", "r"],
        "c": [None, "m", None],
        "d": ["n", None, None],
    }
    numbers = edited(parquet(n=[1, 2, 3])[1], "", [], {0: ["", "7", None]})
    assert pq.read_table(io.BytesIO(numbers))["n"].to_pylist() == [None, 7, 3]


def test_an_ordered_categorical_target_keeps_its_categories():
    frame = pd.DataFrame({"size": pd.Categorical(["L", None], ["S", "M", "L"], ordered=True)})
    content = frame.to_parquet()
    written = pd.read_parquet(io.BytesIO(edited(content, "", [], {0: [None, "S"]})))["size"]
    assert (written.tolist(), written.cat.categories.tolist()) == (["L", "S"], ["S", "M", "L"])
    with pytest.raises(BadTable, match='"size" has the type'):
        edited(content, "", [], {0: [None, "XL"]})


def by_duckdb(columns):
    duckdb.sql(f"copy (select 'Cy Ode' as name, {columns}) to 'in.parquet'")


def by_spark():
    """Its timestamps are INT96, its short decimals are integers, and it has no Arrow schema."""
    columns = {"at": [datetime(2024, 3, 5)], "price": [Decimal("1.50")], "tags": [["a"]]}
    table = pa.table({"name": ["Cy Ode"], **columns})
    options = {"store_decimal_as_integer": True, "use_compliant_nested_type": False}
    with pq.ParquetWriter(
        "in.parquet", table.schema, flavor="spark", store_schema=False, **options
    ) as writer:
        writer.write(table)
        writer.add_key_value_metadata({"org.apache.spark.version": "4.0.0"})


COMMON = {
    "name": ["Cy Ode"],
    "time": [time(9, 5)],
    "span": [timedelta(1)],
    "at": [datetime(2024, 3, 5)],
    "price": [Decimal("1.50")],
    "tags": [[1]],
    "pair": [{"a": "b"}],
    "none": [None],
}
WRITERS = {
    "duckdb": lambda: by_duckdb(
        """1::tinyint a, 1::int "size (cm)", 1::ubigint c, 1.5::decimal(4, 1) d, uuid() e,
        1.5::decimal(25, 3) f, time '10:00' g, now() h, '2024-03-05'::timestamp_ns i, [1] j,
        '{}'::json k, 'a'::enum('a') l, {'a': [1]} m, map {'a': 1} n, 'a'::blob o, 1 "a\nb" """
    ),
    "duckdb with zoned times": lambda: by_duckdb("timetz '10:00:00+00' t"),
    "polars": lambda: pl.DataFrame(
        COMMON | {"size": pl.Series(["M"], dtype=pl.Enum(["S", "M"]))}
    ).write_parquet("in.parquet"),
    "pandas": lambda: pd.DataFrame(
        COMMON | {"size": pd.Categorical(["M"], ["S", "M"], ordered=True)}, index=["x"]
    ).to_parquet("in.parquet"),
    "spark": by_spark,
}


@pytest.mark.parametrize("writer", WRITERS)
def test_other_programs_read_the_same_parquet_columns_after_apply(apply, writer):
    WRITERS[writer]()
    assert apply("in.parquet").status == 0
    before, after = (duckdb.read_parquet(name) for name in ("in.parquet", "out"))
    assert after.types[:-1] == before.types
    assert pl.read_parquet("out").drop("last").schema == pl.read_parquet("in.parquet").schema
    assert pq.read_table("out").drop("last").equals(pq.read_table("in.parquet"))
    before, after = (pq.read_metadata(name).metadata or {} for name in ("in.parquet", "out"))
    assert before | {b"ARROW:schema": 0} == after | {b"ARROW:schema": 0}


@pytest.mark.parametrize(
    "columns",
    [
        "interval 1 day odd",
        "{'a': [interval 1 day]} odd",
        "1::variant odd",
        "time '10:00' plain, timetz '10:00:00+00' odd",
    ],
)
def test_a_parquet_column_whose_type_would_change_is_refused_by_name(apply, columns):
    by_duckdb(columns)
    done = apply("in.parquet")
    assert (done.status, done.output) == (2, None)
    assert """the column can't be written back: "odd" (""" in done.said


@pytest.mark.parametrize("is_categorical", [False, True])
def test_parquet_blocks_are_sized_by_their_cells_however_they_are_stored(is_categorical):
    places = pa.array([0] * 20_000 + [1] * 4000)
    cells = pa.DictionaryArray.from_arrays(places, ["short", "x" * 20_000])
    pq.write_table(pa.table({"text": cells}), sink := io.BytesIO(), store_schema=is_categorical)
    assert sink.seek(0, io.SEEK_END) < 50_000
    sink.seek(0)
    blocks = read_table(sink, "", ReadOptions(), False).blocks()
    sizes = [(len(block.numbers), block.column(0).nbytes) for block in blocks]
    assert sum(rows for rows, _ in sizes) == 24_000
    assert max(size for _, size in sizes) < 20 << 20
    assert len(sizes) < 20


def test_row_groups_may_have_more_categories_together_than_their_type_holds():
    kind = pa.dictionary(pa.int8(), pa.string())
    groups = [[f"{letter}{n}" for n in range(100)] for letter in "ab"]
    with pq.ParquetWriter(sink := io.BytesIO(), pa.schema({"code": kind})) as writer:
        for group in groups:
            writer.write(pa.table({"code": pa.array(group, kind)}))
    written = pq.read_table(io.BytesIO(edited(sink.getvalue(), "", [], {})))
    assert written["code"].to_pylist() == groups[0] + groups[1]
