"""`synthmill.fill` and `synthmill.apply`. tests/services/tables has the code that they share."""

import json
import pickle
import re
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pandas as pd
import polars as pl
import pytest
from pandas.testing import assert_frame_equal

import synthmill
from synthmill import DataDrift, InvalidTask, NoProgram, apply, fill
from synthmill.search.program.frames import cells_in
from synthmill.services.python import frame_table
from synthmill.services.python.filling import IN_PYTHON
from tests.helpers import ROOT, cli
from tests.services.coincidence import OTHER_ROOTS, ROOTS

each_library = pytest.mark.parametrize("library", [pd, pl])
ORDERS = {
    "name": ["Ada King", "Alan Turing", None, "Bo Ek"],
    "placed": ["23/04/1987", "5/6/2001", "1/2/2003", None],
    "price": [2.5, 1.1, 2.55, None],
    "count": [3, 4, 3, 1],
}
EXAMPLES = {
    "surname": ["King"],
    "day": [date(1987, 4, 23), date(2001, 6, 5)],
    "total": [7.5, 4.4],
    "loud": ["<KING>", "<TURING>"],
}
INPUTS = {"surname": "name", "day": "placed", "total": ["price", "count"], "loud": "surname"}


@pytest.fixture(scope="module")
def recipe():
    return fill(pl.DataFrame(ORDERS), EXAMPLES, inputs=INPUTS).recipe


@each_library
def test_several_columns_come_out_typed_and_a_missing_value_stays_missing(library):
    frame, _, recipe = fill(library.DataFrame(ORDERS), EXAMPLES, inputs=INPUTS)
    assert isinstance(frame, library.DataFrame)
    assert list(frame.columns) == [*ORDERS, *recipe.programs] == [*ORDERS, *EXAMPLES]
    assert {name: cells_in(frame[name])[2:] for name in EXAMPLES} == {
        "surname": [None, "Ek"],
        "day": [date(2003, 2, 1), None],
        "total": [7.65, None],
        "loud": [None, "<EK>"],
    }


PAIRS = {"a": ["ab", "cd", None, "gh", "ij"], "b": ["1", "2", "3", None, "5"], "c": [*"xyzw", None]}


@pytest.mark.parametrize(
    ("examples", "wanted"),
    [
        ({0: "ab-1"}, ["ab-1", "cd-2", None, None, "ij-5"]),
        ({0: "ab-1", 2: None, 3: None}, ["ab-1", "cd-2", None, None, "ij-5"]),
        ({0: "ab-1", 2: "-3"}, ["ab-1", "cd-2", "-3", None, "ij-5"]),
    ],
)
def test_one_missing_input_of_several_is_enough_unless_an_example_shows_otherwise(examples, wanted):
    frame, questions, recipe = fill(pl.DataFrame(PAIRS), {"y": examples})
    assert frame["y"].to_list() == wanted
    assert all(wanted[row] for asked in questions for row in (asked.row, *asked.similar))
    later = apply(recipe, pl.DataFrame(PAIRS))
    assert (later.frame["y"].to_list(), later.questions) == (wanted, [])


def test_an_empty_example_is_learned_from_if_its_missing_cell_is_not_read():
    filled = fill(pl.DataFrame(PAIRS), {"y": {0: "ab-1", 1: "cd-2", 4: None}}, accept=True)
    assert filled.recipe.programs["y"].apply(pl.DataFrame(PAIRS))[4] in (None, "")


def test_the_index_the_other_columns_and_the_callers_frame_stay_as_they_are():
    given = pd.DataFrame(
        {0: ORDERS["name"], "tags": [[1], [], None, [2]], "any": [1, "a", None, 2.5], "last": None},
        pd.Index(["c", "a", "a", "b"], name="key"),
    ).assign(kind=pd.Categorical(list("xyxy")), span=pd.Timedelta("1h"))
    given.attrs["source"] = "shop"
    before = given.copy()
    filled = fill(given, {"last": {"c": "King"}})
    assert_frame_equal(given, before)
    assert_frame_equal(filled.frame.drop(columns="last"), before.drop(columns="last"))
    assert (list(filled.frame), filled.frame.attrs) == (list(given), given.attrs)
    assert cells_in(filled.frame["last"]) == ["King", "Turing", None, "Ek"]
    assert '"tags" has the type list' in filled.warnings[0]


@each_library
@pytest.mark.parametrize(
    ("cells", "wanted", "dtypes"),
    [
        (["3 kg", "20 kg", "007 kg"], [3, 20, 7], "Int64"),
        (
            ["3.5 kg", "20.25 kg", "7.00 kg"],
            [*map(Decimal, ("3.5", "20.25", "7"))],
            "object Decimal",
        ),
        (
            ["at 1:05 PM", "at 9:30 AM", "at 11:15 PM"],
            [time(13, 5), time(9, 30), time(23, 15)],
            "object Time",
        ),
        (
            ["23/4/2020 13:05", "1/5/2021 9:30", "2/3/2022 0:01"],
            [datetime(2020, 4, 23, 13, 5), datetime(2021, 5, 1, 9, 30), datetime(2022, 3, 2, 0, 1)],
            "datetime64 Datetime",
        ),
        (
            [datetime(2020, 4, 23, 13, 5), datetime(2021, 5, 1, 9, 30), datetime(2022, 3, 2)],
            [2020, 2021, 2022],
            "Int64",
        ),
        (
            ["23/4/2020", "1/5/2021", "2/3/2022"],
            [*map(pd.Timestamp, ("2020-04-23", "2021-05-01", "2022-03-02"))],
            "datetime64 Datetime",
        ),
        (
            ["a@b", "cd", "ef@g", "hij", "k@l", "m", "no@p"],
            [True, False] * 3 + [True],
            "boolean Boolean",
        ),
    ],
)
def test_a_column_has_its_examples_type(library, cells, wanted, dtypes):
    frame = library.DataFrame({"x": [*cells, None]})
    filled = fill(frame, {"y": wanted[:-1]}, accept=True)
    assert cells_in(filled.frame["y"]) == [*wanted, None]
    assert str(filled.frame["y"].dtype).startswith(tuple(dtypes.split()))
    again = apply(synthmill.load(json.loads(json.dumps(filled.recipe.to_json()))), frame)
    assert again.frame.equals(filled.frame)


@pytest.mark.parametrize(
    "column",
    [
        *(pd.Series([2020, 2021, None], dtype=own) for own in ("float32", "Int16", object)),
        *(pd.Series(["2020", "2021", None], dtype=own) for own in ("string", object, "category")),
        pd.Series([datetime(2020, 4, 23), datetime(2021, 5, 1), None]),
        pd.Series([datetime(2020, 4, 23, tzinfo=UTC), datetime(2021, 5, 1, tzinfo=UTC), None]),
        *(pl.Series([2020, 2021, None], dtype=own) for own in (pl.UInt16, pl.Float32)),
        pl.Series(["2020", "2021", ""], dtype=pl.Categorical),
    ],
    ids=lambda column: str(column.dtype),
)
def test_a_partly_filled_column_is_found_and_keeps_its_type(column):
    library = pd if isinstance(column, pd.Series) else pl
    frame = library.DataFrame({"x": ["23/4/2020", "1/5/2021", "2/3/2022"], "y": column})
    filled = fill(frame, accept="UTC" in str(column.dtype))
    assert str(filled.frame["y"].dtype) == str(column.dtype)
    assert str(cells_in(filled.frame["y"])[2]).startswith("2022")


@each_library
@pytest.mark.parametrize(
    ("example", "old", "new"),
    [
        (2, "007", "2"),
        (2, True, 2),
        (2, datetime(2020, 1, 1), 2),
        (2, 1.5, 2),
        (2.5, float("inf"), 2.5),
        (2.5, 1e200, 2.5),
        (2.5, Decimal("1.1234567890123456789"), 2.5),
        (Decimal("2.50"), 1.23456, 2.5),
        (date(2001, 12, 25), datetime(2020, 1, 1, 10, 30), datetime(2001, 12, 25)),
    ],
)
def test_apply_changes_no_value_to_suit_the_recipes_type(library, example, old, new):
    texts = [str(example)] * 2
    recipe = fill(library.DataFrame({"text": texts}), {"value": [example]}).recipe
    frame = apply(recipe, library.DataFrame({"text": texts, "value": [old, None]}), lenient=True)
    first, second = frame.frame["value"].to_list()
    assert (str(first), second) == (str(library.Series([old, None]).to_list()[0]), new)


@each_library
def test_an_infinite_number_is_replaced_only_by_an_example(library):
    values = [1.5, float("inf"), float("inf"), float("nan")]
    given = library.DataFrame({"text": ["a 1.5", "b 2.5", "c 3.5", "d 4.5"], "value": values})
    filled = fill(given, {"value": {2: 3.5}}).frame
    assert filled["value"].to_list() == [1.5, float("inf"), 3.5, 4.5]


def test_a_narrow_float_is_widened_for_an_output_that_it_would_round():
    values = pd.array([1.5, None], "float32")
    given = pd.DataFrame({"text": ["a 1.5", "b 123456789.25"], "value": values})
    assert fill(given).frame["value"].tolist() == [1.5, 123456789.25]


def test_a_date_is_an_example_for_a_column_of_timestamps():
    days = pd.to_datetime([None, "2001-12-25", None])
    given = pd.DataFrame({"text": ["23/04/1987", "25/12/2001", "26/12/2001"], "day": days})
    filled = fill(given, {"day": [date(1987, 4, 23)]}).frame
    assert filled["day"].dtype == days.dtype
    assert filled["day"].dt.day.tolist() == [23, 25, 26]


@pytest.mark.parametrize("ranks", [["none", "low", "mid", "high"], ["none", "low", "high"]])
def test_a_categorical_column_keeps_its_categories_and_their_order(ranks):
    texts, cells = ["a high", "b low", "c mid"], ["high", "low", None]
    given = pd.DataFrame({"text": texts, "rank": pd.Categorical(cells, ranks, ordered=True)})
    filled = fill(given).frame["rank"]
    assert filled.tolist() == ["high", "low", "mid"]
    assert filled.cat.categories.tolist() == [*dict.fromkeys([*ranks, "mid"])]
    assert filled.cat.ordered == ("mid" in ranks)
    given = pl.DataFrame({"text": texts, "rank": pl.Series(cells, dtype=pl.Enum(ranks))})
    filled = fill(given).frame["rank"]
    assert filled.to_list() == ["high", "low", "mid"]
    assert filled.dtype == (pl.Enum(ranks) if "mid" in ranks else pl.Categorical)


def test_a_question_names_its_rows_by_their_labels_and_its_answer_settles_them():
    frame = pd.DataFrame({"name": ["Ada King", "Bo van Ek", "Cy de Orr"]}, [30, 20, 10])
    (asked,) = fill(frame, {"rest": ["King"]}).questions
    assert ({asked.row, *asked.similar}, asked.inputs) == ({20, 10}, frame.loc[asked.row].to_dict())
    answer = frame.loc[asked.row, "name"][3:]
    assert answer in [asked.output, *asked.alternatives]
    filled = fill(frame, {"rest": {30: "King", asked.row: answer}})
    assert (list(filled.frame["rest"]), filled.questions) == (["King", "van Ek", "de Orr"], [])


def test_none_is_an_example_of_an_empty_cell_and_numbers_beside_it_are_not_rounded():
    frame = pl.DataFrame({"x": ["2.5 kg", "1.1 kg", "none", "2.55 kg"]})
    assert fill(frame, {"y": [7.5, 3.3, pd.NA]}).frame["y"].to_list() == [7.5, 3.3, None, 7.65]


def test_an_output_that_is_not_of_the_type_is_left_empty_and_asked_about():
    frame = pl.DataFrame({"x": ["a:12", "b:7", "c:many"]})
    filled = fill(frame, {"y": [12]}, sketches={"y": 'split(x, ":", -1)'})
    assert filled.frame["y"].to_list() == [12, 7, None]
    assert [(q.row, q.output, q.inputs) for q in filled.questions] == [(2, "many", {"x": "c:many"})]


def test_a_whole_sketch_needs_no_example_and_a_reference_may_be_a_frame():
    shops = pd.DataFrame({"id": [4, 17], "city": ["Lima", "Oslo"]})
    frame, sketches = pd.DataFrame({"till": ["T-17", "T-4"]}), {"loud": "upper(city)"}
    filled = fill(frame, {"city": ["Oslo"]}, sketches=sketches, references={"shops": shops})
    assert list(filled.frame["loud"]) == ["OSLO", "LIMA"]
    newer = synthmill.load(
        filled.recipe.to_json(), references={"shops": [{"id": 4, "city": "Pune"}]}
    )
    with pytest.warns(UserWarning, match="Check 1 row"):
        later = apply(newer, frame)
    assert cells_in(later.frame["loud"]) == [None, "PUNE"]
    assert later.questions[0].reason == 'the reference "shops" has no such "id"'


@each_library
def test_apply_keeps_filled_cells_and_lists_the_rows_that_drift(library, recipe, monkeypatch):
    monkeypatch.setattr(frame_table, "_ROWS_PER_BLOCK", 3)
    later = ORDERS | {
        "placed": ["soon", "9/9/2009", "1/2/2003", "never"],
        "surname": [None, "Own", None, None],
    }
    with pytest.warns(UserWarning, match="which the result's `questions` list"):
        frame, questions, _ = apply(recipe, library.DataFrame(later))
    assert cells_in(frame["loud"]) == ["<KING>", "<OWN>", None, "<EK>"]
    assert [(q.row, q.similar, q.inputs) for q in questions if q.column == "day"] == [
        (0, [3], {"placed": "soon"})
    ]


def test_apply_refuses_dates_in_another_order_unless_it_is_lenient(recipe):
    later = pd.DataFrame(ORDERS | {"placed": ["1/2/2003", "04/23/1987", None, None]}, list("abcd"))
    with pytest.raises(DataDrift, match=r"row 'b'.* in another order.*lenient=True") as caught:
        apply(recipe, later)
    assert pickle.loads(pickle.dumps(caught.value)).questions == caught.value.questions
    assert apply(recipe, later, lenient=True).questions == caught.value.questions


@each_library
def test_apply_takes_a_frame_with_no_rows(library, recipe):
    full = apply(recipe, library.DataFrame(ORDERS), lenient=True).frame
    assert apply(recipe, library.DataFrame(ORDERS).head(0)).frame.equals(full.head(0))


def test_the_command_line_applies_the_recipe_and_it_exports(recipe, tmp_path):
    (tmp_path / "recipe.json").write_text(json.dumps(recipe.to_json()))
    table = "name,placed,price,count\nCy Orr,9/11/2030,0.25,2\n"
    done = cli("apply", "recipe.json", "-", input=table, cwd=tmp_path, check=True)
    assert done.stdout.splitlines()[1].endswith(",Orr,2030-11-09,0.5,<ORR>")
    assert "def add_total(" in synthmill.export(recipe, "polars")


FRAME = pd.DataFrame(
    {"x": ["a b", "c d", "e f", "g h"], "y": ["b", None, None, None]}, list("pqrr")
)


@pytest.mark.parametrize(
    ("frame", "arguments", "message"),
    [
        (FRAME.assign(z=FRAME["y"]), {}, 'choose among "y", "z" with `columns`'),
        (FRAME[["x"]], {}, "no column is partly filled.* name one with `columns`"),
        (
            FRAME,
            {"columns": "z"},
            'no column is named "z": to add it, give its examples in `columns`',
        ),
        (FRAME.assign(z=None), {"columns": ["z"]}, "is empty.* give its examples in `columns`"),
        (FRAME, {"columns": {"z": "b"}}, "must be a list for the first rows, or a dict by row"),
        (FRAME, {"columns": {"z": {"a b": "b"}}}, "no row 'a b'.* by its label in the index"),
        (FRAME, {"columns": {"z": {"r": "b"}}}, "2 rows have the label 'r'"),
        (pl.from_pandas(FRAME), {"columns": {"z": {4: "b"}}}, "no row 4.* by its position"),
        (FRAME, {"columns": {"z": [*"abcde"]}}, "more examples than the frame has rows"),
        (FRAME, {"columns": {"z": [["b"]]}}, 'in the examples for "z": a cell is a text'),
        (FRAME, {"inputs": "--from"}, 'no column is named "--from". The columns are "x", "y"'),
        (FRAME, {"inputs": {"x": "y"}}, '`inputs` has the key "x", which is no column to fill'),
        (FRAME, {"sketches": "upper(x)"}, "sketches must be a dict"),
        (FRAME, {"timeout": -1}, "timeout"),
        (FRAME[["x", "x", "y"]], {}, "the same name"),
    ],
)
def test_an_error_speaks_of_pythons_arguments(frame, arguments, message):
    with pytest.raises(InvalidTask, match=message):
        fill(frame, **arguments)


def test_other_errors_name_rows_by_their_labels_and_say_what_to_do(recipe):
    with pytest.raises(NoProgram, match="row 'p' and row 'q' have the same inputs"):
        fill(FRAME.assign(x="a b"), {"y": {"q": "a"}})
    with pytest.raises(NoProgram, match="If an earlier call filled it"):
        fill(FRAME.assign(x="a b", y="b"), {"y": {"q": "a"}})
    with pytest.raises(TypeError, match=r"call its collect\(\)"):
        fill(pl.LazyFrame(ORDERS))
    with pytest.raises(TypeError, match="a recipe or a text program, and then a frame"):
        apply(FRAME, recipe)
    with pytest.raises(InvalidTask, match=r'no column is named "name".* rename it'):
        apply(recipe, FRAME)


def test_an_unconvincing_program_is_raised_unless_it_is_accepted():
    frame, examples = pl.DataFrame({"x": [*ROOTS, *OTHER_ROOTS]}), {"y": [*ROOTS.values()]}
    with pytest.raises(NoProgram, match=r'unconvincing: "y" is not filled.*accept=True'):
        fill(frame, examples)
    assert fill(frame, examples, accept=True).frame["y"].to_list()[:3] == examples["y"]


def test_every_flag_in_the_shared_messages_has_its_words_for_python():
    folder = ROOT / "services/files"
    paths = [*folder.glob("filling/*.py"), folder / "tables/loaded.py", folder / "tables/replay.py"]
    code = re.sub("|".join(IN_PYTHON), "", "".join(path.read_text() for path in paths))
    assert re.findall(r"--[a-z]+", code) == []


@each_library
def test_a_notebook_gets_the_rules_the_questions_and_the_first_rows_as_text(library):
    frame = library.DataFrame({"<i>": ["Ada King", "<b>Bo van Ek"]})
    filled = fill(frame, {"<u>": ["King"]})
    html = filled._repr_html_()
    assert not re.search("<[ibu]>", html)
    assert all(part in html for part in ("word in [&lt;i&gt;]", "1 kind of row needs", "Ada King"))
    assert "'<u>', row 1: '<b>Bo van Ek' gives 'Ek'" in repr(filled)
