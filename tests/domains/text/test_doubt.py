"""The models' weights change with each training, so these are cases that any sane model gets."""

from random import Random

import pytest

from synthmill import solve_task
from synthmill.domains.text.checks.checker import TextChecker
from synthmill.domains.text.solver import alternatives
from synthmill.search.core.budget import Reason
from synthmill.search.core.ranker import rank
from synthmill.search.diagnostics import questions, survey
from tests.domains.text.jobs import fill
from tests.domains.text.programs import parse
from tests.helpers import LANGUAGES, problem, task

TOWNS = ["Ely", "Bath", "St. Ives", "Stow-on-the-Wold", "King's Lynn", "Rye", "Bury St Edmunds"]
PLACES = ["Library", "Town Hall", "Museum", "Fire & Rescue", "Market", "Pier"]


def in_doubt(result):
    return {row for doubt in result["doubtful"] for row in (doubt["row"], *doubt["similar"])}


def follow(rows, most=9):
    """Answers each first question, and returns the last result and the number of examples."""
    pairs, inputs = list(rows.items()), [list(r) if isinstance(r, tuple) else [r] for r in rows]
    shown = pairs[:1]
    while True:
        result = solve_task(task(*shown, inputs=inputs, timeout=60))
        if not result["doubtful"] or len(shown) == most:
            return result, len(shown)
        shown.append(pairs[result["doubtful"][0]["row"]])


def agencies(count):
    random = Random(0)
    names = [f"{random.choice(TOWNS)} {random.choice(PLACES)}" for _ in range(count)]
    return [(name, random.choice(["UK", "IE", "NZ", "AU", "CA", "ZA"])) for name in names]


def test_one_example_brings_a_question_and_its_answer_makes_a_plain_column_sure():
    rows = {"Ada King": "King", "Bo Ek": "Ek", "Christopher Hay": "Hay", "Di Ross": "Ross"}
    first, (last, examples) = fill(rows), follow(rows)
    assert (first["status"], len(first["doubtful"])) == ("solved", 1)
    assert (last["doubtful"], last["outputs"], examples) == ([], list(rows.values()), 2)
    assert last["confidence"] >= questions.SURE


ODD_ROWS = {
    "a counter that passes 9": (
        {f"V{v:02}P{p:02}": f"Volume {v}, Part {p}" for v in (1, 2) for p in range(1, 13)}
    ),
    "a second comma": {f"{name}, {code}": name for name, code in agencies(40)}
    | {"Office of Roads, Rail and Ports, NZ": "Office of Roads, Rail and Ports"},
    "a line that lacks the field": {f"ok user=u{n} took={n}ms": f"u{n}" for n in range(10, 40)}
    | {"ok took=31ms": None},
    "a longer number": {f"{n}": f"{str(n)[:3]}-{str(n)[3:]}" for n in range(4_412_345, 9**7, 9_871)}
    | {"20844123456": "208-44123456"},
    "a minus sign": {f"dx {n} m": f"{n}" for n in range(11, 400, 13)} | {"dx -52 m": "-52"},
    "a word among numbers": {f"order {n}": f"#{n}" for n in (12, 7, 30)} | {"no order": None},
    "another currency": {f"${n}.25": f"{n}25" for n in range(11, 400, 13)} | {"£52.25": None},
    "a century": {f"Jun-{year}": f"19{year}-06" for year in range(71, 99)} | {"Jun-08": "2008-06"},
    "an optional cell": {(town, "", "UK"): f"{town}, UK" for town in TOWNS}
    | {("Hove", "Sussex", "UK"): "Hove, Sussex, UK"},
}


@pytest.mark.parametrize("rows", ODD_ROWS.values(), ids=ODD_ROWS)
def test_following_the_questions_ends_sure_and_right(rows):
    result, examples = follow(rows)
    assert result["doubtful"] == []
    assert [output or None for output in result["outputs"]] == list(rows.values())
    assert examples <= 6


def test_a_right_split_of_free_text_brings_few_questions():
    rows = {f"{name}, {code}": code for name, code in agencies(3000)}
    result = fill(rows, 3)
    assert result["outputs"] == list(rows.values())
    assert len(result["doubtful"]) <= 2


def test_an_answer_settles_its_similar_rows_and_their_repeats():
    rows = [(f"{name}, {code}", name) for name, code in agencies(30)]
    odd = [(f"{town}, {place}, UK", town) for town in TOWNS[:2] for place in PLACES[::2]]
    pairs = rows + odd + odd[:1]
    inputs = [[cell] for cell, _ in pairs]
    doubt = solve_task(task(*rows[:3], inputs=inputs))["doubtful"][0]
    assert {doubt["row"], *doubt["similar"]} == set(range(len(rows), len(pairs)))
    after = solve_task(task(*rows[:3], pairs[doubt["row"]], inputs=inputs))
    assert in_doubt(after).isdisjoint(doubt["similar"])


def test_a_century_that_no_example_has_is_asked_about():
    rows = {"Jan-53": "1953-01", "May-47": "1947-05", "Nov-61": None, "Jul-12": None}
    assert 3 in in_doubt(fill(rows, 2))


def test_a_disagreement_shows_the_other_outputs():
    result = fill({"a/b": "b", "e/f/g": None})
    (doubt,) = result["doubtful"]
    assert {result["outputs"][1], *doubt["alternatives"]} >= {"f", "g"}


def test_a_rare_row_is_found_in_a_column_too_long_to_read_whole(monkeypatch):
    monkeypatch.setattr(survey, "_MOST_SAMPLED", 50)
    rows = {f"{n % 90 + 10}.{n % 7} kg of lot {n}": None for n in range(1000, 3000)}
    rows = {"1.5 kg of lot 7": "1500", "20.25 kg of lot 86": "20250"} | rows
    rows |= {"12.5 mg of lot 1234": None} | {f"10.1 kg of lot {n}": None for n in range(3000, 3050)}
    assert 2002 in in_doubt(fill(rows, 2))


def test_a_row_with_no_output_is_asked_about_until_an_example_like_it_has_none():
    rows = {"2020-01-05": "Jan 5", "2021-11-23": "Nov 23", "2019-07-30": "Jul 30", "n/a": ""}
    rows |= {"tbd": None, "2020-02-30": None}
    assert in_doubt(fill(rows, 3)) >= {3, 5}
    assert in_doubt(fill(rows, 4)) == {5}


def test_rivals_are_looked_for_on_kinds_that_the_probes_missed(monkeypatch):
    monkeypatch.setattr(
        TextChecker, "hazards", lambda _, s: dict.fromkeys(filter(s.is_new, s.counts), 1e-5)
    )
    monkeypatch.setattr(TextChecker, "must_ask", lambda _, trait: trait.name == survey.DIFFERS)
    rows = {f"{n} ab{mark}c d/e": None for mark in "!$%&*+=?^~" for n in (1, 2)}
    result = fill({"7 xy z k/m": "m", "8 v w p/q": "q"} | rows | {"1 ab c d/e/f": None}, 2)
    assert ["e" in d["alternatives"] for d in result["doubtful"] if d["row"] == 22] == [True]


def test_a_search_that_is_cut_short_does_not_say_that_all_is_well(monkeypatch):
    monkeypatch.setattr(alternatives, "search", lambda *_: Reason.TIME)
    pairs = ("Ada King", "King"), ("Cy Young", "Young"), ("Di Ross", "Ross")
    result = solve_task(task(*pairs, inputs=[["bo ek"]]))
    assert (result["outputs"], result["confidence"]) == (["ek"], None)
    assert result["doubtful"] != []


def test_doubt_changes_no_program(monkeypatch):
    def solved(sure):
        monkeypatch.setattr(questions, "SURE", sure)
        return [solve_task(each) for each in asked]

    rows = [["Anne Byron Noel"], ["Ed  Orr"], [" Bo Ek "], ["Cy"], ["Dr. Di Ross, Jr."]]
    rows += [[f"Jo{mark} Roy"] for mark in "!$%&*+=?^~"]
    outputs = ("King", "Lee"), ("ADA KING", "JO LEE"), ("A. King", "J. Lee")
    asked = [task(("Ada King", a), ("Jo Lee", b), inputs=rows, timeout=60) for a, b in outputs]
    lax, strict = solved(1e-9), solved(0.999)
    assert [each["programs"] for each in lax] == [each["programs"] for each in strict]
    assert [each["doubtful"] for each in lax] != [each["doubtful"] for each in strict]


def test_rows_where_equally_good_tests_disagree_are_in_doubt():
    result = fill({"id 15 (new)": "15", "none": "-", "id 7": None, "empty": "-"}, 2)
    (doubt,) = result["doubtful"]
    assert (doubt["row"], {result["outputs"][2], *doubt["alternatives"]}) == (2, {"7", "-"})


def test_dates_that_may_be_in_either_order_are_in_doubt():
    rows = {"Mar 5, 2024": "2024-03-05", "Oct 17, 2023": "2023-10-17", "05/06/2021": None}
    assert ["2021-06-05"] in [doubt["alternatives"] for doubt in fill(rows, 2)["doubtful"]]


def test_doubtful_is_null_where_no_rivals_were_looked_for():
    assert solve_task(task(("a b", "b")))["doubtful"] is None
    assert solve_task(task(([1, 2], 2), inputs=[[[3]]]))["doubtful"] is None


def test_of_equals_the_ranker_takes_the_quicker():
    text, asked = LANGUAGES["text"], problem([("ab cd",)], ["ab"])
    terms = [text.term(parse(p), asked.rows) for p in ("match(x, letters, 1)", 'split(x, " ", 1)')]
    assert terms[0].cost == terms[1].cost
    assert rank(asked, terms, text.ranker)[0][0] == terms[1]


def test_each_unknown_key_is_a_kind_of_its_own():
    known = ("FR", "Paris"), ("DE", "Berlin"), ("ES", "Madrid")
    keys = ["FR", "DE", "ES", "IT", "PT"] * 4
    result = solve_task(task(*known, inputs=[[key] for key in keys], accept=True))
    kinds = [{keys[row] for row in (d["row"], *d["similar"])} for d in result["doubtful"]]
    assert sorted(map(sorted, kinds)) == [["IT"], ["PT"]]


def test_asking_goes_on_to_rows_whose_traits_were_not_read(monkeypatch):
    monkeypatch.setattr(survey, "_MOST_SAMPLED", 1)
    monkeypatch.setattr(questions, "SURE", 1)
    rows = {"q1-x7": "7:1"} | {f"q{n}-x{n}": None for n in range(2, 9)}
    assert fill(rows)["doubtful"]
