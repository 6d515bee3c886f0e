"""What holds for every program, whether or not a search would give it."""

import json
import pickle

import pytest

import synthmill
from synthmill.domains.functional.operators import values
from synthmill.domains.functional.operators.evaluation import OPERATORS, PRIMITIVES, prices
from synthmill.domains.functional.operators.typecheck import MAX_DEPTH
from synthmill.domains.functional.operators.types import has_type
from synthmill.search.program.evaluate import evaluator
from synthmill.search.program.expression import NO_OUTPUT, Call, Const, Input, Lambda, Var, walk
from synthmill.search.program.program import Column, Program
from tests.domains.functional.programs import INPUTS, cases
from tests.helpers import LANGUAGES

LANGUAGE = LANGUAGES["functional"]
COLUMNS = tuple(Column(f"x{number}", str(type)) for number, type in enumerate(INPUTS))
CASES = list(cases(600))


def frozen(rows):
    return [tuple(map(values.from_json, row)) for row in rows]


def call(name, *args):
    return Call(name, args)


def on(type, body):
    return Program(LANGUAGE, (Column("x", type),), body)


def test_the_random_programs_use_every_operator():
    used = {part.operator for expr, *_ in CASES for part in walk(expr) if isinstance(part, Call)}
    assert used == set(PRIMITIVES)


def test_a_program_gives_a_value_of_its_type_and_survives_json_and_pickle():
    for expr, type, rows in CASES:
        program = Program(LANGUAGE, COLUMNS, expr)
        for output in map(program.run, frozen(rows)):
            assert output is NO_OUTPUT or has_type(values.to_json(output), type)
        assert synthmill.load(json.loads(json.dumps(program.to_json()))) == program
        assert pickle.loads(pickle.dumps(program))(*rows[0]) == program(*rows[0])
        assert repr(program).isprintable()


def test_the_export_gives_what_the_program_does():
    for expr, _, rows in CASES:
        program, module = Program(LANGUAGE, COLUMNS, expr), {}
        exec(synthmill.export(program, "python"), module)
        for row in rows:
            assert json.dumps(module["transform"](*row)) == json.dumps(program(*row)), program


def test_tidying_and_hoisting_change_no_output():
    for expr, _, rows in CASES:
        tidy = LANGUAGE.tidy(expr)
        assert LANGUAGE.cost(tidy) <= LANGUAGE.cost(expr)
        for row in frozen(rows):
            plain = evaluator(expr, OPERATORS, prices=prices())(row)
            assert LANGUAGE.evaluator(expr)(row) == plain
            assert plain is NO_OUTPUT or LANGUAGE.evaluator(tidy)(row) == plain


def test_two_maps_are_tidied_into_one():
    inner = call("map", Lambda(("n",), call("add", Const(1), Var("n"))), Input(0))
    outer = call("map", Lambda(("n",), call("less", Const(0), Var("n"))), inner)
    assert repr(on("integer list", LANGUAGE.tidy(outer))) == "map(a -> (a + 1) > 0, x)"


def test_a_parameter_never_prints_as_a_column():
    body = call("map", Lambda(("a",), call("at", Input(0), Var("a"))), Input(0))
    assert repr(Program(LANGUAGE, (Column("a", "integer list"),), body)) == "map(b -> a[b], a)"


def test_an_export_has_comprehensions_and_only_the_helpers_that_it_calls():
    rows = call("filter", Lambda(("b",), call("odd", Var("b"))), Var("a"))
    body = call("flatten", call("map", Lambda(("a",), rows), Input(0)))
    code = synthmill.export(on("integer list list", body), "python")
    assert "mapped = [[b for b in a if b % 2 == 1] for a in x]\n    return flatten(mapped)" in code
    assert (code.count("def "), "import" in code) == (2, False)
    with pytest.raises(synthmill.CannotExport, match="functional"):
        synthmill.export(on("integer list list", body), "duckdb")


def nested_maps(depth, body):
    for level in range(depth):
        body = call("sum", call("map", Lambda((f"n{level}",), body), Input(0)))
    return body


def folding(step, start):
    return call("foldl", Lambda(("acc", "n"), step), start, Input(0))


ACC = Var("acc")
ALL_FOUR = call("add", call("add", Var("n0"), Var("n1")), call("add", Var("n2"), Var("n3")))


@pytest.mark.parametrize(
    "body",
    [
        nested_maps(4, ALL_FOUR),
        folding(call("concat", ACC, ACC), Input(0)),
        folding(call("multiply", ACC, ACC), Const(3)),
        folding(call("node", Var("n"), call("singleton", ACC)), call("null")),
        folding(
            call("node", Var("n"), call("repeat", call("singleton", ACC), Const(2))), call("null")
        ),
        call("range", Const(10**12)),
        call("power", Const(9), call("power", Const(9), Const(9))),
        call("concat", Input(0), call("repeat", call("range", Const(10**5)), Const(10**5))),
        call("map", Lambda(("n",), call("range", Const(10**5))), Input(0)),
    ],
)
def test_a_program_that_would_hang_or_fill_the_memory_gives_no_output(body):
    row = tuple(range(500))
    assert LANGUAGE.evaluator(body)((row,)) is NO_OUTPUT


def test_large_numbers_burn_more_fuel():
    sums = call("map", Lambda(("b",), call("add", Var("a"), Var("b"))), Input(0))
    program = on(
        "integer list", call("length", call("map", Lambda(("a",), call("sum", sums)), Input(0)))
    )
    assert (program([7] * 600), program([10**995] * 600)) == (600, None)


def test_a_branch_that_is_not_taken_may_be_too_large():
    twice = call("length", call("concat", Input(0), Input(0)))
    step = Lambda(("a",), call("if", call("even", Var("a")), Var("a"), twice))
    assert on("integer list", call("map", step, Input(0)))([2] * 130_000) == [2] * 130_000


def test_the_deepest_program_that_loads_also_exports():
    body, module = Input(0), {}
    for _ in range(MAX_DEPTH - 1):
        body = call("negate", body)
    exec(synthmill.export(synthmill.load(on("integer", body).to_json()), "python"), module)
    assert module["transform"](3) == -3
    with pytest.raises(ValueError, match="deep"):
        synthmill.load(on("integer", call("negate", body)).to_json())


def test_what_a_lambda_does_not_vary_is_worked_out_once():
    step = Lambda(("n",), call("subtract", Var("n"), call("minimum", Input(0))))
    numbers = list(range(7, 50_000))
    assert on("integer list", call("map", step, Input(0)))(numbers) == list(range(len(numbers)))


@pytest.mark.parametrize(
    ("type", "body", "cause"),
    [
        ("integer", call("reverse", Input(0)), "wrong type"),
        ("integer list", call("cons", Const("a"), Input(0)), "wrong type"),
        ("integer list", call("map", Input(0), Input(0)), "takes a lambda"),
        ("integer list", call("map", Lambda(("a", "b"), Var("a")), Input(0)), "takes a lambda"),
        ("integer list", call("take", Input(0)), "takes 2 arguments"),
        ("integer list", folding(call("singleton", ACC), call("[]")), "wrong type"),
        ("integer tree list", call("sort", Input(0)), "no order"),
        ("integer", Var("a"), "out of place"),
        ("integer", Const(1.5), "out of place"),
        ("integer", call("eval", Input(0)), "no operator"),
        ("list", Input(0), "no type"),
        ("a list", Input(0), "no type"),
    ],
)
def test_an_ill_typed_program_does_not_load(type, body, cause):
    with pytest.raises(ValueError, match=cause):
        synthmill.load(on(type, body).to_json())
