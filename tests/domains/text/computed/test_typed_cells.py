"""Numbers and dates that are typed as such, in Python and in tasks."""

import pickle
from datetime import UTC, date, datetime, time
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

import synthmill
from synthmill.domains.text.lowering import MANY_ROWS
from synthmill.domains.text.typed.cells import as_text
from tests.helpers import task

DUE = {date(2024, 1, 5): date(2024, 2, 4), date(2024, 2, 10): date(2024, 3, 11)}
LATER = {
    datetime(2024, 1, 5, 9, 30): datetime(2024, 1, 6, 5, 30),
    datetime(2024, 3, 7, 1, 10): datetime(2024, 3, 7, 21, 10),
}
MONEY = {(Decimal("2.50"), 3): Decimal("7.50"), (Decimal("1.15"), 4): Decimal("4.60")}


@pytest.mark.parametrize(
    ("examples", "row", "output"),
    [
        ({(3, 2.5): 7.5}, (3, 2.55), 7.65),
        ({(3, 1.1): 3 * 1.1, (4, 2.5): 10}, (2, 2), 4.0),
        ({(10.0, 3): 10 / 3, (20, 7): 20 / 7}, (1, 8), 0.125),
        ({2.567: 2.57, 10.111: 10.11}, (3.14159,), 3.14),
        ({2.5: 3, 10.2: 10}, (3.7,), 4),
        ({1234.5: "$1,234.50"}, (3.7,), "$3.70"),
        ({"12.5 kg": 12.5}, ("some kg",), None),
        ({(np.int64(3), np.float64(2.5)): np.float32(7.5)}, (np.int32(2), np.float32(1.1)), 2.2),
        ({("Ada", 36): "Ada is 36"}, ("Bo", 4), "Bo is 4"),
        (MONEY, (Decimal("0.10"), 7), Decimal("0.70")),
        (DUE, (date(2023, 12, 20),), date(2024, 1, 19)),
        (LATER, (pd.Timestamp(2023, 12, 20, 23, 1),), datetime(2023, 12, 21, 19, 1)),
        ({"Jan 5, 2024": date(2024, 1, 5)}, ("Mar 17, 2021",), date(2021, 3, 17)),
        ({(date(2024, 1, 5), date(2024, 3, 1)): 56}, (date(2023, 12, 20), date(2024, 1, 1)), 12),
    ],
)
def test_a_program_gives_the_type_of_its_examples(examples, row, output):
    program = synthmill.solve(examples, timeout=60)
    for twin in program, synthmill.load(program.to_json()), pickle.loads(pickle.dumps(program)):
        assert repr(twin(*row)) == repr(output)


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        (0.1 + 0.2, "0.3"),
        (1e-7, "0.0000001"),
        (7.0, "7"),
        (2.0**52 + 1, "4503599627370497"),
        (Decimal("7.50"), "7.50"),
        (float("nan"), ""),
        (pd.NaT, ""),
        (time(9, 5), "09:05:00"),
        (datetime(2024, 1, 5, 9, tzinfo=UTC), "2024-01-05 09:00:00+00:00"),
    ],
)
def test_a_cell_is_its_plain_text(cell, text):
    assert as_text(cell) == text


def test_a_line_through_two_rounded_floats_is_no_answer():
    with pytest.raises(synthmill.NoProgram):
        synthmill.solve({3.0: 8.92, 4.0: 5.24}, timeout=60)


@pytest.mark.parametrize("repeats", [1, MANY_ROWS])
def test_frames_are_read_and_written_with_their_types(repeats):
    cells = {"q": [3, None], "p": [2.55, 1.0], "day": [datetime(2024, 1, 1), None]}
    cells = {name: some * repeats for name, some in cells.items()}
    examples = {(3, 2.5): 7.5, (4, 1.1): 4.4}
    total = synthmill.solve(examples, pd.DataFrame(cells), columns=["q", "p"], timeout=60)
    due = synthmill.solve(DUE, pl.DataFrame(cells)["day"], columns=["day"], timeout=60)
    totals = total.apply(pd.DataFrame(cells))
    assert (totals.dtype, totals[0], totals.isna()[1]) == ("float64", 7.65, True)
    assert total.apply(pl.DataFrame(cells)).to_list() == [7.65, None] * repeats
    days = due.apply(pl.DataFrame(cells))
    assert (days.dtype, days.to_list()) == (pl.Date, [date(2024, 1, 31), None] * repeats)


def test_a_task_with_floats_gets_numbers_back():
    result = synthmill.solve_task(task(((3, 2.5), 7.5), ((4, 1.1), 4.4), inputs=[[2, 1.25]]))
    assert (result["domain"], result["outputs"]) == ("text", [2.5])


@pytest.mark.parametrize("pairs", [[(3, 4), (10, 11)], [([1, 2], 2), ([5], 5)], [(("a", 1), "a")]])
def test_tasks_that_the_list_languages_solve_still_go_to_them(pairs):
    assert synthmill.solve(pairs, timeout=60).domain in ("functional", "intlists")


def test_an_export_gives_text_and_an_unknown_type_is_refused():
    program, module = synthmill.solve({"12.5 kg": 12.5}, timeout=60), {}
    exec(synthmill.export(program, "python"), module)
    assert module["transform"]("3.25 kg") == "3.25"
    with pytest.raises(ValueError, match="not a program that this version can read"):
        synthmill.load(program.to_json() | {"output_type": ["complex"]})


@pytest.mark.parametrize("copies", [1, 10_000])
@pytest.mark.parametrize("outputs", [(7.5, 4.4), ("7.5", "4.4")])
def test_a_number_that_no_program_takes_spoils_only_its_row(outputs, copies):
    total = synthmill.solve(dict(zip([(3, 2.5), (4, 1.1)], outputs, strict=True)), accept=True)
    prices = [float("inf"), -float("inf"), 1e300, *[2.5] * copies]
    wanted = [None, None, None, *[outputs[0]] * copies]
    assert total.apply([(3, price) for price in prices]) == wanted
