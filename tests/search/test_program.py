import json
import pickle
from functools import reduce

import pytest
from hypothesis import given

from synthmill import Program, load, solve
from synthmill.search.program.program import Column
from tests.domains.intlists import random_programs as lists
from tests.domains.text import random_programs as text
from tests.helpers import LANGUAGES


def check_survives(language, expr, rows):
    columns = [Column(f"c{i}", language.type_name(value)) for i, value in enumerate(rows[0])]
    program = Program(language, tuple(columns), expr)
    loaded = load(json.loads(json.dumps(program.to_json())))
    assert (loaded, repr(loaded), loaded.cost) == (program, repr(program), program.cost)
    assert [loaded(*row) for row in rows] == [program(*row) for row in rows]


@given(text.cases())
def test_a_text_program_survives_its_json_form(case):
    check_survives(LANGUAGES["text"], case.expr, case.rows)


@given(lists.cases(most_statements=6))
def test_a_list_program_survives_its_json_form(case):
    check_survives(LANGUAGES["intlists"], case.expr, case.rows)


def call(operator, *args):
    return {"is": "call", "operator": operator, "args": list(args)}


def const(value):
    return {"is": "const", "value": value}


X = {"is": "input", "index": 0}
SAVED = {
    "version": 1,
    "domain": "text",
    "columns": [{"name": "name", "type": "string"}],
    "body": call("concat", call("split", X, const(" "), const(-1)), call("constant", const("!"))),
}


def test_the_first_saved_format_opens():
    program = load(SAVED)
    assert repr(program) == 'split(name, " ", -1) + "!"'
    assert program("Ada Lovelace") == "Lovelace!"
    assert program.to_json() == SAVED


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2}, "version"),
        ({"domain": "os"}, "no domain 'os'"),
        ({"body": call("eval", X)}, "no operator 'eval'"),
        ({"body": call("lower", X, X)}, "takes 1 arguments"),
        ({"body": call("lower", const(1))}, "wrong type"),
        ({"body": call("digits")}, "type that text lacks"),
        ({"body": {"is": "input", "index": 1}}, "out of place"),
        ({"body": {"is": "var", "name": "v"}}, "out of place"),
        ({"columns": [{"name": "x", "type": "float"}]}, "wrong type"),
    ],
)
def test_a_damaged_program_is_refused(change, cause):
    with pytest.raises(ValueError, match=cause):
        load(SAVED | change)


@pytest.mark.parametrize(
    ("wrap", "deepest"),
    [
        (lambda body: call("trim", body), 309),
        (lambda body: {"is": "let", "name": "v", "value": X, "body": body}, 800),
    ],
)
def test_a_program_too_deep_to_print_is_refused(wrap, deepest):
    def nested(depth):
        return SAVED | {"body": reduce(lambda body, _: wrap(body), range(depth), X)}

    assert load(nested(deepest))("a") == "a"
    with pytest.raises(ValueError, match="not a program that this version can read"):
        load(nested(deepest * 13 // 10))


def test_a_program_that_has_run_can_be_pickled():
    program = load(SAVED)
    assert program("a b") == pickle.loads(pickle.dumps(program))("a b") == "b!"


def test_a_call_checks_its_inputs():
    with pytest.raises(TypeError, match="takes 1 inputs"):
        load(SAVED)("a", "b")
    with pytest.raises(TypeError, match="name must have type string"):
        load(SAVED)([7])


@pytest.mark.parametrize(
    ("name", "shown"),
    [("név", "név"), ("full name", "`full name`"), ("word", "`word`"), ("a`\n", r"`a\`\n`")],
)
def test_a_column_name_that_could_be_misread_is_quoted(name, shown):
    assert repr(solve({"a": "A", "bc": "BC"}, columns=[name])) == f"upper({shown})"


def test_a_constant_shows_what_a_terminal_would_hide():
    program = solve({"a": 'a\x1b\u202e\xa0"', "b": 'b\x1b\u202e\xa0"'})
    assert repr(program) == r'x + "\u001b\u202e\u00a0\""'


def test_a_value_that_is_used_twice_gets_a_name():
    pairs = [([7, 2, 9, 5], [0, 4, 0, 5]), ([30, 11, 4, 18, 6], [0, 12, 0, 7, 26])]
    assert repr(solve(pairs)) == (
        "v1 = reverse(x); zip_with((a, b) -> a - b, v1, scan((a, b) -> min(a, b), v1))"
    )
