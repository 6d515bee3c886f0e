"""Kinds of job that one example must settle. The other rows are given without their outputs."""

import numpy as np
import pytest

from synthmill import load, solve, solve_task
from synthmill.domains.text.operators.fields import match
from synthmill.domains.text.ranking.learned import LearnedRanker
from synthmill.search.core.ranker import rank
from synthmill.search.program.expression import Call, Const, Input
from tests.domains.text.jobs import fill
from tests.domains.text.random_programs import TEXT
from tests.helpers import problem, task

KINDS = {
    "the last word": {"Ada Lovelace": "Lovelace", "Grace B. Hopper": "Hopper"},
    "initials": {"Ada Lovelace": "A.L.", "Alan Turing": "A.T.", "Émile Borel": "É.B."},
    "an initial, not a last letter": {("Ada", "Byron"): "abyron", ("Kurt", "Gödel"): "kgödel"},
    "an initial after a word": {"mary cartwright": "Mary C.", "emmy noether": "Emmy N."},
    "a constant that shares letters": {"mia": "mia@company.com", "bo": "bo@company.com"},
    "a constant that shares digits": {"555.2041": "+1 425 555", "731.9900": "+1 425 731"},
    "a word inside a constant": {"id": "getId()", "colour": "getColour()"},
    "a separator that is only near": {"a 200 b": "200 a", "c 7,d": "7 c", "e 31": "31 e"},
    "a key that moves": {
        "lang=fr; theme=dark; id=7": "dark",
        "theme=light; id=81": "light",
        "id=5; lang=de; theme=sepia": "sepia",
    },
    "a marked number": {"see #481 today": "481", "2 calls on #77": "77", "#9 is due": "9"},
    "a number that text may follow": {"host:80": "80", "db:5432/main": "5432", "a:1/b/c": "1"},
    "a sign": {"-5.5, -2.25": "-2.25 -5.5", "1.5, 3.75": "3.75 1.5"},
    "fixed widths": {"20240817": "17/08/2024", "19991203": "03/12/1999", "20010530": "30/05/2001"},
    "a fixed count": {"8d75b7d2f7": "8d75b7d", "9891ec2b6a": "9891ec2", "087b6fe77e": "087b6fe"},
    "a field with spaces": {"Boole, George": "George", "Somerville, Mary Fairfax": "Mary Fairfax"},
    "a folder": {"/a/b/c.txt": "/a/b", "/srv/x/y/z.csv": "/srv/x/y"},
    "a whole column": {"1152": "[1152]", "AB-7 c": "[AB-7 c]"},
    "padding": {"  Oslo ": "Oslo", "New York   ": "New York"},
    "a case that changes length": {"große straße": "STRASSE", "alte gasse": "GASSE"},
    "an empty field": {
        "1,Ada,London,UK": "London",
        "3,Bob,,US": "",
        "4,Cy,St. Louis,US": "St. Louis",
    },
    "digits that repeat": {"4255551234": "425-555-1234", "2061112222": "206-111-2222"},
    "parts that are equal": {
        "20240202": "2024-02-02",
        "19991231": "1999-12-31",
        "20010530": "2001-05-30",
    },
    "a word that is also an initial": {"Ada": "Ada is a member", "Bob": "Bob is a member"},
    "a digit that is also the value": {"1": "<h1>1</h1>", "37": "<h1>37</h1>"},
    "a value twice": {"7": "<a href=/u/7>7</a>", "12": "<a href=/u/12>12</a>"},
    "a name and its initials": {"John Smith": "John Smith (JS)", "Al Roe": "Al Roe (AR)"},
    "a currency sign": {"€12": "12 €", "$5": "5 $"},
    "a letter as a delimiter": {
        "北京市朝阳区": "北京",
        "哈尔滨市南岗区": "哈尔滨",
        "上海市浦东新区": "上海",
    },
    "Cyrillic": {"Софья Ковалевская": "С. Ковалевская", "Пафнутий Чебышёв": "П. Чебышёв"},
    "CJK": {"東京都、港区": "港区", "大阪府、中央区": "中央区"},
    "a combining mark": {"Ada": "A", "E\u0301lie": "E\u0301", "A\u030angström": "A\u030a"},
}


@pytest.mark.parametrize("rows", KINDS.values(), ids=KINDS)
def test_one_example_is_enough(rows):
    program = solve(list(rows.items())[:1], inputs=rows)
    assert {row: program(*row) if isinstance(row, tuple) else program(row) for row in rows} == rows


def test_without_other_rows_a_program_does_not_lean_on_the_examples_case():
    assert solve({"Ada Lovelace": "AL"})("grace McHopper") == "gM"


@pytest.mark.parametrize("name", ["Ada", "anna"])
def test_a_letter_at_both_ends_of_a_word_is_its_initial(name):
    assert solve({name: "a."})("kurt") == "k."


def test_an_end_can_be_counted_from_the_start():
    program = solve({"1 2 ab 3 4 5": "ab 3", "6 cde 77 8": "cde 77", "9 9 9 f 10 1 1 1": "f 10"})
    assert program("4 4 gh 123 5 6") == "gh 123"


def test_null_is_an_empty_cell():
    initials = {("Ada", None, "King"): "AK", ("Alan", "Mathison", "Turing"): "AMT"}
    program = solve(initials, accept=True)
    assert program("Grace", "", "Hopper") == program("Grace", None, "Hopper") == "GH"


def test_an_output_may_be_empty():
    program = solve([("f()", None), ("g(x, y)", "x, y")])
    assert program("h(1)") == "1"


def test_a_part_at_the_end_may_be_absent():
    assert solve({"AB-1234": "#1234", "AB": "#"})("CD-56") == "#56"


def test_no_output_meets_an_example_whose_output_is_empty():
    pairs = ("order 123 ok", "123"), ("see 45", "45"), ("nothing here", None)
    result = solve_task(task(*pairs, tests=task((None, None))["examples"]))
    assert result["programs"][0]["text"] == "match(x, digits, 1)"
    assert result["tests"] == {"passed": 1, "total": 1}


def test_the_middle_of_a_number_is_copied_without_other_rows():
    assert solve({"123456789": "123-45-6789"})("987654321") == "987-65-4321"


LEARNT = {
    "a date that is already tidy": {
        "2021-11-23": "2021-11-23",
        "5 June 2019": "2019-06-05",
        "Oct 30, 2020": "2020-10-30",
        "2018-01-17": "2018-01-17",
    },
    "a time that is already tidy": {
        "17:45": "17:45",
        "6:05 PM": "18:05",
        "11:20 pm": "23:20",
        "21:10": "21:10",
    },
}


@pytest.mark.parametrize("rows", LEARNT.values(), ids=LEARNT)
def test_the_learned_ranker_sees_a_job_that_the_example_does_not_show(rows):
    assert fill(rows)["outputs"] == list(rows.values()) != fill(rows, ranker="written")["outputs"]


def test_a_year_alone_brings_the_year_of_any_date_as_an_alternative():
    rows = {"1987": "1987", "3 May 1962": "1962", "June 2004": "2004", "1815": "1815"}
    programs = [load(answer["program"]) for answer in fill(rows, top_k=2)["programs"]]
    assert list(rows.values()) in [list(map(program, rows)) for program in programs]


def test_a_code_that_lost_its_zeros_is_offered():
    rows = {
        ("Leeds", "40217"): "Leeds 40217",
        ("York", "617"): "York 00617",
        ("Hull", "90211"): "",
        ("Ely", "11480"): "",
    }
    result = fill(rows, top_k=8)
    programs = [load(answer["program"]) for answer in result["programs"]]
    assert "York 00617" in [program("York", "617") for program in programs]


def test_a_range_may_be_between_two_times():
    rows = {"15:20": "between 2PM and 4PM", "9:05": "between 8AM and 10AM"}
    assert fill(rows)["outputs"] == list(rows.values())


class FixedNetwork:
    def __init__(self, odds):
        self.odds = np.array(odds)[:, None]

    def ask(self, request):
        assert len(request["features"]) == len(self.odds)
        return lambda: self.odds


def last_and_second_word(weight):
    """A problem with one other row, and two programs that differ on it, in the written order."""
    rows = [("Ada Lovelace",), ("Grace B. Hopper",)]
    asked = problem(rows[:1], ["Lovelace"], probes=tuple(rows[1:]), weights=(weight,))
    exprs = (match.call(Input(0), Call("word"), Const(n)) for n in (2, -1))
    return asked, rank(asked, [TEXT.term(expr, rows) for expr in exprs], TEXT.ranker)


def test_the_networks_order_stands_with_twelve_units_of_cost_for_a_nat():
    asked, ranked = last_and_second_word(weight=1.0)
    reranked = LearnedRanker(TEXT, FixedNetwork([1.0, 1.5])).rerank(asked, ranked)
    assert reranked == [(ranked[1][0], 0), (ranked[0][0], 6)]


def test_invented_rows_leave_the_written_order():
    asked, ranked = last_and_second_word(weight=0.0)
    assert LearnedRanker(TEXT, FixedNetwork([1.0, 1.5])).rerank(asked, ranked) == ranked


def test_a_rankers_network_that_gives_no_numbers_leaves_the_written_order():
    asked, ranked = last_and_second_word(weight=1.0)
    reranked = LearnedRanker(TEXT, FixedNetwork([np.nan] * 2)).rerank(asked, ranked)
    assert [term for term, _ in reranked] == [term for term, _ in ranked]


@pytest.mark.parametrize(
    "numbers",
    [
        ("12.50", "99.95", "1200", "3.5", "1.255", "7"),
        ("1,250", "3,400", "12000", "80.5", "1,200.75"),
    ],
)
def test_a_number_that_the_examples_only_copy_loses_no_digit(numbers):
    result = fill({f"total {number}": number for number in numbers}, 2)
    assert result["outputs"] == list(numbers)
