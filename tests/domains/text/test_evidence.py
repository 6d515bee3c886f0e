"""Programs that fit by coincidence, and examples that are or aren't typos."""

import pytest

from synthmill import solve_task
from synthmill.domains.text.checks.outliers import TextOutlierDetector
from tests.domains.text.jobs import fill
from tests.helpers import task
from tests.services.coincidence import OTHER_ROOTS, ROOTS

OUTSIDE_THE_LANGUAGE = {
    "a power": {"3 4": "81", "2 5": "32", "7 2": "49"},
    "a common divisor": {("84", "36"): "12", ("21", "14"): "7", ("45", "75"): "15"},
    "a sum of digits": {"12": "3", "39": "12", "83": "11"},
    "a capital": {"Peru": "Lima", "Kenya": "Nairobi", "Norway": "Oslo"},
}


@pytest.mark.parametrize("rows", OUTSIDE_THE_LANGUAGE.values(), ids=OUTSIDE_THE_LANGUAGE)
def test_a_job_outside_the_language_is_declined(rows):
    assert solve_task(task(*rows.items(), timeout=60))["status"] in ("unconvincing", "unsolvable")


def test_an_unconvincing_result_has_a_program_a_cause_and_a_question_but_no_outputs():
    rows = ROOTS | OTHER_ROOTS
    declined, accepted = fill(rows, 3, accept=False), fill(rows, 3)
    assert (declined["status"], declined["outputs"]) == ("unconvincing", None)
    assert "a computation" in declined["message"]
    assert declined["doubtful"][0]["row"] >= len(ROOTS)
    assert declined["confidence"] < 0.6
    assert (accepted["status"], accepted["programs"]) == ("solved", declined["programs"])
    assert accepted["outputs"][:3] == list(ROOTS.values())


def test_one_example_is_never_unconvincing_however_often_it_is_repeated():
    pair = ("14", "9"), "23"
    result = solve_task(task(pair, pair, inputs=[["31", "17"]]))
    assert (result["status"], len(result["doubtful"])) == ("solved", 1)
    assert result["confidence"] < 0.5


def test_a_long_program_is_convincing_if_it_explains_long_outputs():
    rows = {
        "Ada King;London;1815;maths": "KING/ada (1815) - Maths @ LON",
        "Niels Bohr;Copenhagen;1885;physics": "BOHR/niels (1885) - Physics @ COP",
        "Rosalind Franklin;Notting Hill;1920;biology": "FRANKLIN/rosalind (1920) - Biology @ NOT",
    }
    assert fill(rows, 3, accept=False)["status"] == "solved"


FISCAL = {"2021-02-10": "FY2021", "2019-05-03": "FY2019", "2023-08-17": "FY2023"}
MEANT = {
    "a band with an open end": {"12": "0-29 days", "45": "30-59 days", "71": "60-89 days"}
    | {"33": "30-59 days", "140": "Over 90 days"},
    "a fiscal year": FISCAL | {"2022-06-21": "FY2022", "2020-11-30": "FY2021"},
    "a suffix": {"Ann Lee": "Lee, Ann", "Jo B. King": "King, Jo", "Bo Ek": "Ek, Bo"}
    | {"Cy Hay": "Hay, Cy", "Tom Orr Sr.": "Orr, Tom"},
    "a capital inside": {"LEE": "Lee", "KING": "King", "YOUNG": "Young", "MCKAY": "McKay"},
}


@pytest.mark.parametrize("rows", MEANT.values(), ids=MEANT)
def test_an_example_that_is_no_near_miss_is_not_called_a_typo(rows):
    assert fill(rows, len(rows))["status"] != "conflict"


@pytest.mark.parametrize(
    ("typed", "meant", "is_slip"),
    [
        ("Smiht", "Smith", True),
        ("Smth", "Smith", True),
        ("King J.", "King, J.", True),
        ("2021-06-19", "2021-06-09", True),
        ("Smith", "Jones", False),
        ("McKay", "Mckay", False),
        ("FY2021", "FY2020", False),
        ("1.50", "1.5", False),
        ("07:15", "7:15", False),
        ("Y", "N", False),
    ],
)
def test_near_misses(typed, meant, is_slip):
    assert TextOutlierDetector(None).is_slip(typed, meant) == is_slip


def test_a_task_whose_inputs_are_all_examples_is_solved_with_the_warning():
    result = fill(ROOTS, len(ROOTS), accept=False)
    assert (result["status"], result["outputs"]) == ("solved", list(ROOTS.values()))
    assert "coincidence" in result["message"]
