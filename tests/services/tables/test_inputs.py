"""A search on a table's columns finds what it finds on a task's rows."""

from datetime import date, timedelta
from random import Random

import pyarrow as pa
import pytest

from synthmill import solve_task
from synthmill.search.diagnostics import survey
from synthmill.services.files.filling.inputs import solve_for
from tests.helpers import task


def word(random):
    return "".join(random.choices("abcdeé", k=random.randint(2, 5))).title()


# Each has its examples, a maker of usual cells, and odd cells.
JOBS = {
    "names": (
        {"Ada King": "King, A."},
        lambda random: f"{word(random)} {word(random)}",
        ["Dr. Bo van Ek", "Cy", " ", "Ada King", "di ross"],
    ),
    "dates": (
        {"2024-03-25": "25 Mar 2024", "2021-11-13": "13 Nov 2021"},
        lambda random: str(date(2000, 1, 1) + timedelta(random.randrange(9000))),
        ["2023-02-30", "03/04/21", ""],
    ),
    "units": (
        {"1.5 kg of lot 7": "1500", "20.25 kg of lot 86": "20250"},
        lambda random: f"{random.randrange(100, 999) / 10} kg of lot {random.randrange(10, 99)}",
        ["12.5 mg of lot 12", "-12.5 kg of lot 12", "none"],
    ),
}


@pytest.mark.parametrize("count", [0, 30, 1000])
@pytest.mark.parametrize("job", JOBS)
def test_columns_get_the_programs_and_doubts_of_rows(monkeypatch, job, count):
    monkeypatch.setattr(survey, "_MOST_SAMPLED", 100)
    (examples, usual, odd), random = JOBS[job], Random(0)
    cells = [usual(random) for _ in range(count)] + odd * bool(count)
    cells += cells[:9]
    random.shuffle(cells)
    asked = task(*examples.items(), timeout=60)
    by_rows = solve_task(asked | {"inputs": [[cell] for cell in cells]})
    by_columns = solve_for(asked, [pa.array(cells, pa.string())])
    for field in "status", "programs", "doubtful", "confidence":
        assert by_columns.get(field) == by_rows.get(field)
    assert bool(by_columns["doubtful"]) == bool(count)


def test_a_named_column_with_too_long_a_cell_is_refused(fill):
    done = fill(f"name,last\nAda King,King\n{'a' * 100_001},\n", "--from", "name")
    assert (done.status, '"name" has a cell of over 100,000' in done.said) == (2, True)
