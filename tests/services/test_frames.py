import pickle

import pandas as pd
import polars as pl
import pytest

import synthmill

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
