import pytest

from tests.domains.text.jobs import filled

JOBS = {
    "initials": {
        "Portable Network Graphics": "PNG",
        "Unix": "U",
        "hyper text markup language": "html",
    },
    "initials beside a surname": {
        "John Ronald Reuel Tolkien": "Tolkien, J.R.R.",
        "Iris Murdoch": "Murdoch, I.",
    },
    "each item": {"oak, cast iron,felt": "'oak'; 'cast iron'; 'felt'", "cork": "'cork'"},
    "a list in code": {
        "['tin', 'zinc', 'lead']": "tin/zinc/lead",
        "['304 steel', 'wax']": "304 steel/wax",
    },
    "every number": {"12 boxes on 3 pallets, 40 kg": "12,3,40", "bay 7": "7"},
    "every code": {
        "see PAY-212, DB-5 and OPS-14 by mid-day": "PAY-212 DB-5 OPS-14",
        "re-run QA-4": "QA-4",
    },
    "a date in each item": {
        "2020-01-31|2021-03-15|2022-12-25": "Jan 31, Mar 15, Dec 25",
        "1999-07-14": "Jul 14",
    },
    "a date where it stands": {
        "Shipped on 2024-03-19 by air": "Shipped on 19 March 2024 by air",
        "2023-07-28 to 2023-08-01.": "28 July 2023 to 1 August 2023.",
        "no date": "no date",
    },
    "lines": {
        "Unit 4\nDock Road\nBristol": "Unit 4, Dock Road, Bristol",
        "Box 9 \r\n\r\nReno\n": "Box 9, Reno",
    },
    "snake case": {"getUserName": "get_user_name", "toHTMLString": "to_html_string", "id": "id"},
    "a slug": {
        "Crème Brûlée: the Easy Way": "creme-brulee-the-easy-way",
        "Łódź 2024!": "lodz-2024",
    },
    "a slug without apostrophes": {
        "What's New, Today?": "whats-new-today",
        "Tom's Hill: a Tale!": "toms-hill-a-tale",
    },
    "white space": {" a   b  c": "a b c", "d\te \xa0f ": "d e f"},
    "accents in one part": {
        "Zoë Müller": "muller@x.org",
        "Ana Núñez": "nunez@x.org",
        "Bo Ek": "ek@x.org",
    },
    "full-width forms": {"ＫＴ－２０": "KT-20", "仓库Ｂ１": "仓库B1"},
    "a mask": {"card 4417, pin 20": "card ####, pin ##", "no 7": "no #"},
    "tags": {"<p>Soft <b>cotton</b> shirt</p>": "Soft cotton shirt", "plain": "plain"},
}
HARDER = {
    "a word that recurs": {
        "4 Elm Street, Rye": "4 Elm St, Rye",
        "7 Oak Road, Ash": "7 Oak Road, Ash",
        "Street Lane 9": "St Lane 9",
    },
    "two replacements": {
        "a & b (c)": "a and b [c)",
        "(d) & e & f": "[d) and e and f",
        "g (h": "g [h",
    },
    "a whole word": {
        "14 Stone St": "14 Stone Street",
        "St Anne Rd": "Street Anne Rd",
        "2 Stanley St, Ely": "2 Stanley Street, Ely",
    },
    "quotes": {
        "say “ship it” now": 'say "ship it" now',
        "it’s ‘ok’ so": "it's 'ok' so",
        "“don’t”, no": '"don\'t", no',
    },
    "a doubled mark": {
        "Baker's Yard": "'Baker''s Yard'",
        "Rock 'n' Roll": "'Rock ''n'' Roll'",
        "Kids' Den": "'Kids'' Den'",
    },
    "letters": {
        "Mühlenstraße": "Muehlenstrasse",
        "Grün": "Gruen",
        "Fußweg für Bob": "Fussweg fuer Bob",
    },
    "constants round a loop": {
        "A1,B7,C3": "IN ('A1', 'B7', 'C3')",
        "no, so": "IN ('no', 'so')",
        "z": "IN ('z')",
    },
    "a loop that one example doesn't show": {"Ada": "A", "Bo Ek": "BE", "Cy Di Ed": "CDE"},
}


@pytest.mark.parametrize("rows", JOBS.values(), ids=JOBS)
def test_one_example_is_enough(rows):
    assert filled(rows) == rows


@pytest.mark.parametrize("rows", HARDER.values(), ids=HARDER)
def test_two_examples_are_enough(rows):
    assert filled(rows, 2) == rows
