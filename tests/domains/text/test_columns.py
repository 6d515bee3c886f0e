from random import Random
from string import ascii_lowercase, ascii_uppercase, digits

import pyarrow as pa
import pytest

from synthmill.domains.text.export.words import PHRASES, in_words
from synthmill.domains.text.runner import ColumnRunner
from tests.domains.text import hostile
from tests.domains.text.programs import TEXT, parse


def others_like(row, random):
    """Many have its layout, and some differ from it in a letter that a program names."""

    def other(character):
        alphabets = [a for a in (ascii_lowercase, ascii_uppercase, digits) if character in a]
        return random.choice(alphabets[0]) if alphabets and random.random() < 0.5 else character

    return [tuple("".join(map(other, cell)) for cell in row) for _ in range(20)]


@pytest.mark.parametrize("source", [*hostile.CUTS, *hostile.ONLY_IN_PYTHON, hostile.NUMBERS[0]])
def test_whole_columns_get_what_each_row_does(source):
    program, random = hostile.program(source), Random(0)
    models = [*hostile.rows(source, 60), ("Long 1 " * 40, "x")]
    rows = [row for model in models for row in others_like(model, random)]
    columns = [pa.array(["", *cells]).slice(1) for cells in zip(*rows, strict=True)]
    assert ColumnRunner(program)(columns).to_pylist() == [program(*row) for row in rows]


def test_rows_of_one_layout_take_a_few_runs_of_the_evaluator():
    program, runs = hostile.program('upper(match(x, word, -1)) + ", " + y'), []
    run = program.run
    vars(program)["run"] = lambda row: runs.append(row) or run(row)
    rows = [pa.array([f"Jé{n} ab{n}" for n in range(1000, 9999)]), pa.array(["c"] * 8999)]
    assert ColumnRunner(program)(rows)[-1].as_py() == "AB9998, c"
    assert len(runs) < 5
    assert ColumnRunner(program)([column[:0] for column in rows]).to_pylist() == []


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (
            'match(x, word, -1) + ", " + substring(x, 0, 1)',
            'The last word in [name], then ", ", then the first character of [name].',
        ),
        (
            'format_date(read_date(x, "dmy", "en", 2), "{Mon} {Dth}", "en")',
            'The second date or time in [name] (day first), written like "Dec 25th".',
        ),
        (
            'if(empty(x), nothing, substring(x, after(":", 11), -3))',
            "If [name] is empty: nothing. "
            'Otherwise: [name] from just after the 11th ":" to 3 before the end.',
        ),
        (
            'if(empty(x), "", x) + "!"',
            '(if [name] is empty: "". Otherwise: [name]), then "!".',
        ),
    ],
)
def test_in_words(source, words):
    assert in_words(parse(source), ["name"]) == words


def test_every_operator_has_words():
    assert set(TEXT.operators) - set(PHRASES) == {"concat", "spaced", "substring", "drop", "lookup"}
    for source in *hostile.CUTS, *hostile.NUMBERS, *hostile.DATES:
        assert "_" not in in_words(parse(source), "xy")
