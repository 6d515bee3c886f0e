import re
from random import Random

import pytest

import synthmill
from bench.generate import text_cases
from synthmill.search.program.errors import InvalidTask
from synthmill.search.program.expression import walk
from tests.helpers import task
from tests.search.languages import DRAWERS, STRINGS, drawn

LOCATED = re.compile(r"line (\d+)(?:, column (\d+))? of the sketch: ")
MARKS = [*'()[],;"`\\-+*=<>|# \n\0\ud800', "??", "??const", "->", " or ", "1e999", "9" * 5000]


@pytest.mark.parametrize("name", DRAWERS)
def test_a_printed_program_reads_back(name):
    sizes = []
    for each in drawn(name, 400):
        assert each.parsed(each.text) == each.expr, each.text
        sizes.append(len(list(walk(each.expr))))
    assert max(sizes) > 15


@pytest.mark.parametrize("name", DRAWERS)
def test_any_text_gives_a_program_or_a_located_error(name):
    random, read, refused = Random(0), 0, 0
    for each in drawn(name, 150, depth=2):
        pieces = re.findall(r'(?s)"[^"]*"|\w+|.', each.text)
        for _ in range(12):
            changed = pieces.copy()
            for _ in range(random.randint(1, 2)):
                place = random.randrange(len(changed) + 1)
                new = random.choice([[], *([random.choice(p)] for p in (MARKS, pieces, STRINGS))])
                changed[place : place + random.randrange(3)] = random.choice([new, new, ["??"]])
            text = "".join(changed)
            try:
                each.parsed(text)
            except InvalidTask as error:
                line, column = LOCATED.match(str(error)).groups()
                lines = text.split("\n")
                assert int(column or 1) <= len(lines[int(line) - 1]) + 1
                refused += 1
            else:
                read += 1
    assert read > 20 < refused


def result_of(sketch, *pairs, **fields):
    return synthmill.solve_task(task(*(pairs or [([1, 2], 3)]), sketch=sketch, **fields))


@pytest.mark.parametrize(
    ("sketch", "message"),
    [
        ("", "line 1, column 1 of the sketch: expected a term, but found the end"),
        ("sum(x", 'line 1, column 6 of the sketch: expected "," or ")", but found the end'),
        ("sum(x) x", "column 8 of the sketch: expected an operator or the end"),
        (
            "sum(\r\n  y)",
            'line 2, column 3 of the sketch: there is no column, variable or operator "y"',
        ),
        ("total(x)", 'column 1 of the sketch: there is no operator "total"'),
        ("sum(x, x)", "column 1 of the sketch: sum takes 1 arguments, not 2"),
        (
            "1 + sum(length(x))",
            "column 9 of the sketch: argument 1 of sum has the wrong type: "
            "it is integer, not integer list",
        ),
        ("sort(??)", "column 1 of the sketch: this doesn't have the type of the examples' outputs"),
        ("length('a')", "column 8 of the sketch: expected a string in straight double quotes"),
        ("x[??int]", "column 3 of the sketch: a hole is ?? or ??const"),
        ("foldl((a, a) -> a, 0, x)", "column 7 of the sketch: each parameter needs a name"),
        ("(" * 500 + "1" + ")" * 500, "it may be nested 120 deep"),
        (" + ".join("1" * 500), "it may be nested 120 deep"),
        ("-" * 500 + "x", "it may be nested 120 deep"),
        (" + ".join(["??"] * 31), "it may have 30 holes"),
        (" " * 1_000_001, "it may have 1,000,000 characters"),
    ],
    ids=lambda text: text[:30],
)
def test_a_refusal_says_where_and_why(sketch, message):
    result = result_of(sketch)
    assert result["status"] == "invalid"
    assert message in result["message"]


@pytest.mark.parametrize(
    ("sketch", "output", "text"),
    [
        ("1 + 2 * x[-1] - 3 - 1", 1, "((1 + (2 * x[-1])) - 3) - 1"),
        ("-x[0] < 0 or false and false", True, "((-x[0]) < 0) or (false and false)"),
        ("\ufeff add(length( x ),\n\t-(1))", 1, "length(x) + (-(1))"),
    ],
)
def test_operators_bind_as_in_python(sketch, output, text):
    assert result_of(sketch, ([1, 2], output))["programs"][0]["text"] == text


def test_the_text_of_an_answer_gives_the_same_saved_program():
    for case in Random(0).sample(text_cases(), 60):
        job = {"examples": case["rows"][:4], "timeout": 2}
        found = synthmill.solve_task(job)
        for best in found["programs"]:
            assert synthmill.solve_task(job | {"sketch": best["text"], "timeout": 120})[
                "programs"
            ] == [best]
