"""An integer-list program as Python."""

import subprocess
import sys
from itertools import product

import pytest
from hypothesis import given, settings

import synthmill
from synthmill.search.program.expression import Call, Const, Input, Lambda, Let, Var, walk
from synthmill.search.program.program import Column, Program
from tests.domains.intlists.random_programs import LISTS, cases

XS, YS, N, V, W = Input(0), Input(1), Var("n"), Var("v"), Var("w")
ROWS = list(product([[], [0], [-1, 4], [2, -3, 1, 7]], repeat=2))


def call(name, *args):
    return Call(name, args)


def each(body, items, operator="map"):
    return call(operator, Lambda(("n",), body), items)


def pairwise(operator, name, *lists):
    return call(operator, Lambda(("a", "b"), call(name, Var("a"), Var("b"))), *lists)


def on_two_lists(body, names=("xs", "ys")):
    return Program(LISTS, tuple(Column(name, "integer list") for name in names), body)


def assert_exports(program, rows):
    exec(synthmill.export(program, "python"), module := {})
    assert [module["transform"](*row) for row in rows] == [program(*row) for row in rows]


HEAD, PLUS_V = call("head", XS), call("add", N, V)
BODIES = [
    call("access", HEAD, call("reverse", call("sort", YS))),
    call("take", call("minimum", XS), call("drop", call("maximum", XS), YS)),
    call("last", each(call("even", call("subtract", N, Const(-1))), XS, "filter")),
    each(call("odd", N), each(call("divide", Const(12), N), XS), "count"),
    each(call("less", N, HEAD), each(call("greater", N, Const(0)), YS, "filter"), "filter"),
    call("sum", pairwise("zip_with", "multiply", pairwise("scan", "add", XS), YS)),
    pairwise("scan", "min", pairwise("scan", "max", pairwise("scan", "subtract", XS))),
    # A variable with no output only counts where it is read.
    Let("v", HEAD, YS),
    Let("v", HEAD, each(PLUS_V, YS)),
    Let("v", HEAD, Let("w", call("add", V, V), each(call("add", N, W), YS))),
    each(Let("v", call("access", N, XS), call("sum", each(PLUS_V, YS))), XS),
    each(call("multiply", Let("v", HEAD, PLUS_V), N), YS),
    # The names of the program don't hide each other.
    Let("n", call("sum", XS), each(call("add", N, N), call("take", N, YS))),
    Let("v", HEAD, Let("v", call("drop", V, YS), call("sum", V))),
    Let("mapped", call("sum", XS), call("take", Var("mapped"), each(call("min", N, HEAD), YS))),
]


def test_every_operator_is_tried():
    calls = (part for body in BODIES for part in walk(body) if isinstance(part, Call))
    assert {call.operator for call in calls} == set(LISTS.operators)


@pytest.mark.parametrize("body", BODIES, ids=lambda body: repr(on_two_lists(body)))
@pytest.mark.parametrize("names", [("xs", "ys"), ("n", "v"), ("item_at", 'sum"\n'), ("a b", "a-b")])
def test_it_gives_what_the_program_does(body, names):
    assert_exports(on_two_lists(body, names), ROWS)


@given(cases(5))
@settings(max_examples=60, derandomize=True, deadline=None)
def test_so_does_any_program_of_the_search(case):
    columns = (Column(f"x{n}", LISTS.type_name(value)) for n, value in enumerate(case.rows[0]))
    empty = tuple([] if isinstance(value, list) else value for value in case.rows[0])
    assert_exports(Program(LISTS, tuple(columns), case.expr), [*case.rows, empty])


def test_each_loop_is_a_named_step():
    positive = each(call("greater", N, Const(0)), XS, "filter")
    body = pairwise("scan", "add", each(call("multiply", N, N), positive))
    assert synthmill.export(on_two_lists(body), "python").endswith(
        "    kept = [n for n in xs if n > 0]\n"
        "    mapped = [n * n for n in kept]\n"
        "    return list(accumulate(mapped))\n"
    )


def test_ruff_finds_nothing(tmp_path):
    for number, body in enumerate(BODIES):
        (tmp_path / f"p{number}.py").write_text(synthmill.export(on_two_lists(body), "python"))
    check = "ruff", "check", "--isolated", "--select", "B,C4,E,F,I,RET,RUF,SIM,UP,W", tmp_path
    done = subprocess.run([sys.executable, "-m", *check], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
