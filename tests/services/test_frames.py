import pickle
import subprocess
import sys
from datetime import UTC, datetime
from decimal import Decimal
from random import Random

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import synthmill
from synthmill.domains.text.export.python import loaded
from synthmill.domains.text.lowering import MANY_ROWS
from synthmill.domains.text.typed.cells import as_text, from_text
from synthmill.domains.text.typed.columns import as_texts, as_values

NAMES, LAST = ["Bo Ek", None, "Cy Ode"], ["Ek", None, "Ode"]


@pytest.fixture(scope="module")
def last():
    return synthmill.solve({"Ada King": "King"}, ["Bo Ek"], columns=["name"])


@pytest.fixture(scope="module")
def both():
    return synthmill.solve({("ab", "Cd"): "Cd<ab>"}, columns=["x", "<y>"])


def test_a_list(last, both):
    assert last.apply(NAMES) == last.apply(iter(NAMES)) == LAST
    assert both.apply([("e", "f")]) == ["f<e>"]
    assert last.apply([float("nan")]) == [None]
    for wrong in "Bo Ek", {"name": NAMES}, [True], [("a", "b")]:
        with pytest.raises(TypeError):
            last.apply(wrong)


@pytest.mark.parametrize("dtype", [object, "str", "string", "category"])
def test_a_pandas_series_keeps_its_index(last, dtype):
    found = last.apply(pd.Series(NAMES, [7, 7, 3], dtype))
    assert (list(found.index), list(found.fillna("-"))) == ([7, 7, 3], ["Ek", "-", "Ode"])


def test_a_polars_column(last):
    frame = pl.DataFrame({"name": NAMES})
    assert last.apply(frame["name"]).to_list() == LAST
    assert frame.lazy().select(last=last.apply(pl.col("name"))).collect()["last"].to_list() == LAST


@pytest.mark.parametrize("library", [pd, pl])
def test_a_tables_columns_are_found_by_name(both, library):
    assert both.apply(library.DataFrame({"<y>": ["f"], "n": [1], "x": ["e"]})).to_list() == ["f<e>"]
    with pytest.raises(KeyError, match="<y>"):
        both.apply(library.DataFrame({"x": ["e"]}))


def test_a_subclass_of_a_table_is_a_table(last):
    assert last.apply(type("Own", (pd.DataFrame,), {})({"name": ["Bo Ek"]})).to_list() == ["Ek"]


def test_a_notebook_gets_words_code_and_examples_as_text(both):
    saved = both.to_json() | {"examples": [{"inputs": ["<b>", "Cd"], "output": "o"}]}
    html = pickle.loads(pickle.dumps(synthmill.load(saved)))._repr_html_()
    assert all(
        part in html for part in ("[&lt;y&gt;], then", "`&lt;y&gt;` + ", "<td>&lt;b&gt;</td>")
    )
    assert "<y>" not in html


@pytest.fixture(scope="module")
def phone():
    return synthmill.solve({"5551234567": "555-4567", "2223331212": "222-1212"})


@pytest.mark.parametrize("size", [1, MANY_ROWS])
@pytest.mark.parametrize("cell", ["9998887777", 9998887777])
@pytest.mark.parametrize("make", [list, pd.Series, pl.Series])
def test_a_missing_value_stays_missing(phone, make, cell, size):
    first, missing, *_ = phone.apply(make([cell, None] * size))
    assert (first, pd.isna(missing)) == ("999-7777", True)


def test_it_stays_missing_in_a_call_and_in_an_export(phone):
    assert [phone(None), phone(float("nan")), phone(pd.NaT), phone("")] == [None, None, None, "-"]
    assert loaded(synthmill.export(phone, "python"))(None) is None


@pytest.mark.parametrize("examples", [{("Ada",): "ADA"}, {("ab", "cd"): "cdab"}])
def test_a_python_export_tells_a_missing_value_from_an_empty_text(examples):
    program = synthmill.solve(examples)
    transform, width = loaded(synthmill.export(program, "python")), len(program.columns)
    assert (transform(*[None] * width), transform(*[""] * width)) == (None, "")


def test_one_missing_input_of_two_is_an_empty_text(both):
    assert both.apply([(None, "f"), (None, None)]) == ["f<>", None]


@pytest.mark.parametrize(
    "examples", [{None: "0", "ab": "2", "cd e": "4"}, {"": "0", "ab": "<ab>", "cd e": "<cd e>"}]
)
def test_an_example_may_say_what_a_missing_value_gives(examples):
    program = synthmill.load(synthmill.solve(examples, accept=True).to_json())
    assert program.apply([None]) == [loaded(synthmill.export(program, "python"))(None)] == ["0"]


def test_whole_numbers_stay_whole_beside_a_missing_one():
    double = synthmill.solve({"3 kg": 6, "20 kg": 40, "7 kg": 14}, domain="text")
    found = double.apply(pd.Series(["4 kg", None], ["a", "b"]))
    pd.testing.assert_series_equal(found, pd.Series([8, None], ["a", "b"], "Int64"))


def test_other_columns_may_share_a_name(last):
    assert last.apply(pd.DataFrame([[1, "Bo Ek", 2]], columns=["n", "name", "n"])).to_list() == [
        "Ek"
    ]
    with pytest.raises(KeyError, match="one column named 'name'"):
        last.apply(pd.DataFrame([["a", "b"]], columns=["name", "name"]))


def test_whole_columns_convert_as_their_cells_do():
    random = Random(0)
    floats = [
        round(random.uniform(-1, 1) * 10 ** random.randint(-9, 20), random.randint(0, 17))
        for _ in range(2000)
    ]
    moments = [
        datetime(2024, 1, 5),
        datetime(2024, 1, 5, 1, 2, 30, 500),
        datetime(999, 1, 5, 1, 2, 30),
    ]
    for type, cells in (
        ("float", [*floats, 0.1 + 0.2, -0.0, 1e15, float("nan")]),
        ("float", [0.1, 123456.789, -7.0]),
        ("int", [0, -7, 2**62]),
        ("bool", [True, False]),
        ("datetime", moments),
        ("datetime", [moment.replace(tzinfo=UTC) for moment in moments]),
        ("date", [moment.date() for moment in moments]),
        ("time", [moment.time() for moment in moments]),
        ("decimal", [Decimal("7.50"), Decimal("-0.01")]),
    ):
        texts = as_texts(pa.array([*cells, None]))
        assert texts.to_pylist() == [*map(as_text, cells), ""]
        texts = texts[: len(cells)]
        assert as_values(texts, type).to_pylist() == [from_text(t, type) for t in texts.to_pylist()]


def test_importing_the_package_imports_no_library_for_frames():
    script = (
        "import sys, synthmill; print({'narwhals', 'pandas', 'polars', 'pyarrow'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
