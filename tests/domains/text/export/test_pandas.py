"""What is particular to pandas: dtypes, indexes, missing cells, and its two string engines."""

from dataclasses import replace

import pandas as pd
import pytest

import synthmill
from synthmill.domains.text.export.python import loaded
from synthmill.domains.text.lowering.kinds import kinds_of
from synthmill.search.program.expression import Call, Const, Input
from synthmill.search.program.program import Column, Origin, Program
from tests.domains.text.programs import TEXT, parse

# pandas 2 warns whenever it runs a method of Arrow strings in Python.
pytestmark = pytest.mark.filterwarnings("error", "ignore::pandas.errors.PerformanceWarning")

DATE = 'read_date(x, "mdy", "en", 1)'
NAMES = [("Ada King", "b-1"), ("Émile Zola, 12", ""), ("solo", "solo")]
DATES = [("12/31/2024", ""), ("2/29/2000", "")]
NUMBERS = [("1.005", "a"), ("-12", "")]
BY_COLUMN = {
    'match(x, word, 2) + ", " + upper(substring(x, 0, 1))': NAMES,
    'split(split(x, ", ", 2), "1", -1) or y': NAMES,
    'if(empty(x), nothing, lower(x) + "!")': NAMES,
    'if(x == y, "same", if(length(x) >= 9, "long", y))': NAMES,
    'join(matches(x, digits), "-", item -> item)': NAMES,
    'lookup(x, "solo", "1", "Ada King", "2")': NAMES,
    'if(count(x, word) >= 2, "many", if(count(y, "-") == 1, "dash", x))': NAMES,
    '"constant"': NAMES,
    f'format_date({DATE}, "{{D}} {{Mon}} {{YYYY}}", "en")': DATES,
    f'format_date(round_date({DATE}, "quarter", "up"), "{{YYYY}}-{{MM}}-{{DD}}", "en")': DATES,
    f'format_date({DATE}, "{{Wkd}}", "en")': DATES,
    f'format_date({DATE}, "Q{{Q}}", "en")': DATES,
    f'format_date(round_date({DATE}, "1w", "down"), "{{MM}}/{{DD}}", "en")': DATES,
}
BY_ROW = {
    'format_number(read_number(x, ".", 1), "0.00")': NUMBERS,
    'format_number(read_number(x, ".", 1), "0") + y': NUMBERS,
    'join(matches(x, word), "", item -> substring(item, 0, 1))': NAMES,
}
PROGRAMS = BY_COLUMN | BY_ROW


def seen_on(body, rows, names=("x", "y"), output="out"):
    columns = tuple(Column(name, "string") for name in names)
    program = Program(TEXT, columns, parse(body) if isinstance(body, str) else body)
    return replace(program, origin=Origin(output=output, kinds=kinds_of(program, rows)))


def transformed(program, frame):
    return loaded(synthmill.export(program, "pandas"))(frame)


def outputs(program, rows):
    frame = pd.DataFrame(rows, columns=[column.name for column in program.columns])
    return texts(transformed(program, frame).iloc[:, -1])


def texts(column):
    return [None if text is pd.NA else text for text in column]


@pytest.mark.parametrize("source", PROGRAMS)
def test_it_adds_a_column_of_text_to_a_copy_of_any_frame(source):
    program, rows = seen_on(source, PROGRAMS[source]), [*PROGRAMS[source], (None, None)]
    transform = loaded(synthmill.export(program, "pandas"))
    for dtype in object, "str", "string", "string[python]", "category":
        for some in rows, rows[-1:], []:
            cells = pd.DataFrame(some, columns=["x", "y"], index=[7] * len(some), dtype=object)
            frame = cells.astype(dtype).where(cells.notna()).assign(other=1)
            before, after = frame.copy(), transform(frame)
            pd.testing.assert_frame_equal(frame, before)
            pd.testing.assert_frame_equal(after.drop(columns="out"), before)
            assert after["out"].dtype == "string"
            found = [text or None for text in texts(after["out"])]
            assert found == [program(*row) or None for row in some]


@pytest.mark.parametrize("source", PROGRAMS)
def test_it_maps_a_function_over_the_rows_only_where_pandas_has_none(source):
    code = synthmill.export(seen_on(source, PROGRAMS[source]), "pandas")
    lacks_dates = DATE in source and pd.__version__.startswith("2.")
    assert ("def transform_row" in code) == (source in BY_ROW or lacks_dates)


@pytest.mark.parametrize("storage", ["python", "pyarrow"])
@pytest.mark.parametrize(
    ("source", "cells"),
    [
        ('if(contains(x, digits), "yes", "no")', ["٣", "a", "7"]),
        ('replace(x, digits, "#")', ["a٣b12"]),
        ('replace(x, spaces, "\\\\1")', ["a\u00a0b\x0bc d"]),
        ('if(ends_with(x, digits), "yes", "no")', ["1\n", "1"]),
        ('if(count(x, ". \\n") == 1, "one", "other")', ["a. \nb", "ab \n"]),
        ("upper(x) + lower(x)", ["Straße", "İz", "ÿµ"]),
        ('split(x, ".*", 2) + replace(x, ".", "$1")', ["a.*b.c"]),
    ],
)
def test_arrow_and_python_give_the_same_text(source, cells, storage):
    program = seen_on(source, rows := [(cell, "") for cell in cells])
    with pd.option_context("mode.string_storage", storage):
        assert outputs(program, rows) == [program(*row) for row in rows]


@pytest.mark.parametrize("source", [source for source in BY_COLUMN if DATE in source])
def test_a_date_in_another_layout_is_missing(source):
    cells = "12/31/9999", "1/1/0001", "2/30/2024", "2024-12-31", "now", "today", "NaT"
    assert outputs(seen_on(source, DATES), [(cell, "") for cell in cells]) == [None] * len(cells)


def test_the_frame_needs_only_the_columns_that_the_program_reads():
    program = seen_on('format_number(read_number(y, ".", 1), "0.0")', [("", "1.25")])
    assert texts(transformed(program, pd.DataFrame({"y": ["2.25"]}))["out"]) == ["2.3"]


@pytest.mark.parametrize("is_by_row", [False, True])
@pytest.mark.parametrize(
    "name",
    [
        "self",
        "class",
        "frame",
        "pd",
        "transform_row",
        "__debug__",
        "ﬁ",
        "a b",
        '"""\\\n{0}%s',
        "a\0",
    ],
)
def test_names_and_constants_stay_text(name, is_by_row):
    first = parse('format_number(read_number(x, ".", 1), "0")') if is_by_row else Input(0)
    body, rows = Call("concat", (first, Const(name), Input(1))), [("1", "b")]
    for names, output in ((name, "y"), "out"), (("x", "y"), name):
        frame = pd.DataFrame(rows, columns=list(names))
        after = transformed(seen_on(body, rows, names, output), frame)
        assert after.to_dict("list") == {names[0]: ["1"], "y": ["b"], output: [f"1{name}b"]}
        assert list(frame) == list(names)
