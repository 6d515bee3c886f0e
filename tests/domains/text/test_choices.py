import pytest

from synthmill import load, solve_task
from tests.domains.text.jobs import fill, filled
from tests.helpers import task

# Each with how many of its rows are examples.
JOBS = {
    "a default": (2, {"billing:2.4": "2.4", "gateway": "latest", "cron": "latest", "db:15": "15"}),
    "an optional part": (
        2,
        {
            "Ann Marie Lee": "Lee, Ann M.",
            "Bo Ek": "Ek, Bo",
            "Cy T. Hay": "Hay, Cy T.",
            "Di Roy": "Roy, Di",
        },
    ),
    "an empty cell": (
        2,
        {
            ("Flat 2", "Leeds"): "Flat 2, Leeds",
            ("", "Bath"): "Bath",
            ("", "York"): "York",
            ("Unit 1", "Ely"): "Unit 1, Ely",
        },
    ),
    "a text for an empty cell": (2, {"ab": "AB", "": "N/A", "cd": "CD"}),
    "a missing area code": (
        2,
        {
            "(206) 555 0117": "206-555-0117",
            "555.0142": "503-555-0142",
            "555-0189": "503-555-0189",
            "415.555.0163": "415-555-0163",
        },
    ),
    "an absent part": (
        3,
        {
            "flour (260g)": "260",
            "3 pears": "",
            "salt (5g) fine": "5",
            "2 eggs": None,
            "jam (80g)": "80",
        },
    ),
    "a code": (2, {"M": "0", "F": "1", "X": None}),
    "a key in a column of its own": (
        2,
        {
            ("M", "Lee"): "Mr Lee",
            ("F", "Roy"): "Ms Roy",
            ("F", "Ek"): "Ms Ek",
            ("M", "Hay"): "Mr Hay",
            ("M", "Poe"): "Mr Poe",
            ("X", "Day"): None,
        },
    ),
    "a key in a part": (
        2,
        {
            "a.pdf": "Document",
            "b.png": "Picture",
            "c.d.png": "Picture",
            "e.pdf": "Document",
            "f.pdf": "Document",
            "g.zip": None,
        },
    ),
    "a label by a word": (
        4,
        {
            "disk error on sda": "ALERT",
            "backup done": "ok",
            "error: no route": "ALERT",
            "user logged in": "ok",
            "read error": "ALERT",
            "all well": "ok",
        },
    ),
    "a unit": (2, {"1.5 kg": "1500", "200 g": "200", "3 kg": "3000", "125 g": "125", "2 lb": None}),
    "equal columns": (
        2,
        {
            ("2014", "2018"): "2014-2018",
            ("2019", "2019"): "2019",
            ("2008", "2008"): "2008",
            ("2019", "2021"): "2019-2021",
        },
    ),
    "an empty row": (
        1,
        {("Ada", "King"): "Ada.King@x.org", ("", ""): None, ("Bo", "Ek"): "Bo.Ek@x.org"},
    ),
}


@pytest.mark.parametrize(("shown", "rows"), JOBS.values(), ids=JOBS)
def test_the_other_rows_take_the_right_branch(shown, rows):
    assert {row: o or None for row, o in filled(rows, shown).items()} == {
        row: output or None for row, output in rows.items()
    }


def test_a_plain_program_comes_before_a_choice():
    rows = {"Ann Marie Lee": "Lee", "bo-ek 7": "7", "Cy Hay": "Hay"}
    assert fill(rows, 3)["programs"][0]["text"] == "match(x, word, -1)"


@pytest.mark.parametrize(
    "rows",
    [
        {"Portugal": "Lisbon", "New Zealand": "Wellington", "New Guinea": None},
        {
            "Kenya": "Nairobi",
            "Peru": "Lima",
            "Sri Lanka": "Colombo",
            "Chad": "N'Djamena",
            "Mali": "Bamako",
            "Fiji": None,
        },
        {("Ann", "Lee"): "Leeds", ("Bo", "Ek"): "Lund", ("Ann", "Roy"): None, ("Cy", "Hay"): None},
    ],
)
def test_outside_knowledge_is_not_invented(rows):
    result = fill(rows, len(list(filter(None, rows.values()))))
    assert (result["status"], result["outputs"]) == ("unsolvable", None)
    assert f'"{next(iter(rows.values()))}", appears nowhere in the input' in result["message"]


def test_a_saved_program_keeps_its_guard_against_empty_rows():
    program = load(fill({"Ada": "Dear Ada,", "": None})["programs"][0]["program"])
    assert [program("Bo"), program(None), program(" ")] == ["Dear Bo,", None, None]


TYPOS = {
    "swapped letters": (
        {"Ada King": "King", "Bo Smith": "Smith", "Cy Young": "Young", "Di Ross": "Ross"},
        "Smiht",
    ),
    "a date": (
        {
            "3 May 2020": "2020-05-03",
            "9 June 2021": "2021-06-09",
            "1 July 2019": "2019-07-01",
            "5 May 2018": "2018-05-05",
        },
        "2021-06-19",
    ),
    "a word that recurs": (
        {"Ann Lee": "Lee, A.", "Jo King": "King, J.", "Bo Ek": "Ek, B.", "Cy Hay": "Hay, C."},
        "King J.",
    ),
}


@pytest.mark.parametrize("place", [0, 1, 3])
@pytest.mark.parametrize(("rows", "typo"), TYPOS.values(), ids=TYPOS)
def test_a_typo_is_found_wherever_it_stands(rows, typo, place):
    pairs = list(rows.items())
    text, right = pairs.pop(1)
    pairs.insert(place, (text, typo))
    result = solve_task(task(*pairs, inputs=[["Jo Roy"], ["Jo Poe"]], timeout=60))
    assert (result["status"], result["suspects"], result["implied"]) == (
        "conflict",
        [place],
        [right],
    )


def test_a_typo_is_found_though_it_is_repeated_or_a_twisted_program_fits_it():
    names = [
        ("Ada King", "King"),
        ("Bo Smith", "Smiht"),
        ("Cy Young", "Young"),
        ("Di Ross", "Ross"),
    ]
    assert solve_task(task(*names, names[1], timeout=60))["suspects"] == [1, 4]
    orders = {
        "Order #58213 has shipped": "5821",
        "Refund for order #7741": "7741",
        "Your order #90466 is late": "90466",
        "Query on #31208 from Ely": "31208",
    }
    assert solve_task(task(*orders.items(), timeout=60))["suspects"] == [0]


def test_a_typo_among_many_examples():
    pairs = [(f"a{i} b{i}", f"b{i}") for i in range(200)]
    pairs[57] = ("a57 b57", "c57")
    assert solve_task(task(*pairs, timeout=60))["suspects"] == [57]


@pytest.mark.parametrize(
    "rows",
    [
        {"Ada King": "King", "Bo Smith": "Smith", "Cy Young": "Young", "Cher": "none"},
        {"94105": "94105", "10001": "10001", "60601": "60601", "941051234": "94105-1234"},
        {
            "a.com": "https://a.com",
            "https://b.org": "https://b.org",
            "http://c.net": "http://c.net",
            "d.org": "https://d.org",
            "https://e.com": "https://e.com",
        },
        {"4.5": "4.5", "N/A": "", "-7": "-7", "-": "", "null": ""},
        {("M", "a"): "0", ("M", "b"): "0", ("M", "c"): "0", ("F", "d"): "1"},
    ],
)
def test_an_example_that_its_input_sets_apart_is_no_typo(rows):
    assert filled(rows, len(rows)) == rows


def test_three_examples_are_too_few_to_blame_one():
    pairs = ("Ada King", "King"), ("Bo Smith", "Smiht"), ("Cy Young", "Young")
    assert solve_task(task(*pairs, timeout=60))["status"] == "unsolvable"
