"""Searching with a library's functions, in each kind of language."""

from collections.abc import Callable

import pytest

import synthmill
from synthmill.domains import DOMAINS
from synthmill.search.library.functions import Function, inline, parameter
from synthmill.search.library.policy import LibraryPolicy
from synthmill.search.program.expression import Call, Const, Input, Lambda, Var, with_leaves
from tests.domains.custom.making import add, is_less, language, own_registry  # noqa: F401
from tests.helpers import solve_with_parts, task


def call(name, *args):
    return Call(name, args)


def search(domain, asked, functions, max_work=1_000_000, costs=lambda *_: {}):
    settings = {"timeout": 120, "max_work": max_work, "stop": "first", "disable": ("inverses",)}
    parts = {"policy": LibraryPolicy(functions, costs)} if functions else {}
    return solve_with_parts(domain, asked, settings, **parts)


def fold(
    items: list[int], start: list[int], step: Callable[[int, list[int]], list[int]]
) -> list[int]:
    for item in reversed(items):
        start = step(item, start)
    return start


def cons(first: int, rest: list[int]) -> list[int]:
    return [first, *rest]


def empty() -> list[int]:
    return []


A, B = Var("a"), Var("b")
STEP = call("if", parameter(1, A), call("cons", A, B), B)
FILTER = Function("f1", (0, 1), call("fold", parameter(0), call("empty"), Lambda(("a", "b"), STEP)))
TWO = Function("f2", (), call("add", Const(1), Const(1)))
FOUR = Function("f3", (), call("add", call("f2"), call("f2")))


def test_inlining_captures_no_variable():
    inner = call("f1", Input(0), Lambda(("c",), call("is_less", Var("c"), A)))
    own = language(fold, cons, empty, is_less, conditional=True)
    outer = call("fold", Input(0), call("empty"), Lambda(("a", "b"), inner))
    assert own.evaluator(inline(outer, [FILTER]))(((5, 9, 2),)) == (2,)


def test_a_higher_order_function_and_constants_bring_a_program_within_reach():
    own = language(fold, cons, empty, add, is_less, constants=[1], conditional=True)
    lists = [[1, 5, 4, 3, 9], [4, 7, 2], [6, 0, 3, 5], [2, 8, 4, 4]]
    asked = task(*((items, [a for a in items if a > 4]) for items in lists))
    assert search(own.domain, asked, [], max_work=50_000).status == "timeout"
    result = search(own.domain, asked, [FILTER, TWO, FOUR], max_work=50_000)
    assert not result.optimal
    # The saved program names only the language's own operators.
    assert synthmill.load(result.programs[0].program)([4, 11, 5, 0]) == [11, 5]


def test_a_function_that_the_language_cannot_derive_is_left_out():
    own = language(add, constants=[1])
    strangers = [FILTER, Function("f4", (), Const(7)), Function("f5", (0,), call("add", A))]
    result = search(own.domain, task((0, 7), (1, 7)), strangers)
    assert result.programs[0].cost == 13


def test_costs_change_the_order_and_lose_no_program():
    own = language(add, constants=[1, 2])

    def costs(*_):
        return {"an input": 1, "add": 1, "1": 1, "f2": 9, "2": 9}

    assert search(own.domain, task((0, 2), (5, 7)), [TWO], costs=costs).programs[0].cost == 5


def test_the_functional_language_takes_higher_order_functions():
    mapped = call("map", Lambda(("a",), parameter(1, A)), call("unique", parameter(0)))
    kept = call("filter", Lambda(("b",), call("greater", B, Const(37))), mapped)
    function = Function("f1", (0, 1), call("reverse", call("tail", call("sort", kept))))
    lists = [[7, 3, 9, 7, 8, 12], [10, 2, 10, 11, 6], [13, 8, 7, 1], [9, 9, 20, 15, 7, 4]]
    pairs = [(x, sorted({a * a for a in x if a > 6}, reverse=True)[:-1]) for x in lists]
    result = search(DOMAINS["functional"], task(*pairs), [function], max_work=5_000_000)
    assert synthmill.load(result.programs[0].program)([30, 7, 3, 8, 30]) == [900, 64]


@pytest.mark.parametrize(("operators", "is_allowed"), [("bvxor bvlshr", True), ("bvxor", False)])
def test_a_sygus_answer_stays_within_its_problems_grammar(operators, is_allowed):
    def source(operators, function):
        rules = " ".join(f"({name} W W)" for name in operators.split())
        pairs = ((x, function(x)) for x in (0x1234, 0xBEEF, 0x0F70, 0x8001))
        lines = "".join(f"(constraint (= (f #x{x:04x}) #x{y:04x}))" for x, y in pairs)
        heading = "(synth-fun f ((x (BitVec 16))) (BitVec 16) ((W (BitVec 16)"
        return {"source": f"(set-logic BV){heading} (x #x0001 {rules})))){lines}(check-synth)"}

    def mixed(x, times):
        return mixed(x ^ x >> 1, times - 1) if times else x

    sygus = DOMAINS["sygus"]
    first = search(sygus, source("bvxor bvlshr", lambda x: mixed(x, 1)), [])
    body = synthmill.load(first.programs[0].program).body
    function = Function(
        "f1", (0,), with_leaves(body, lambda e: parameter(0) if e == Input(0) else e)
    )
    result = search(sygus, source(operators, lambda x: mixed(x, 7)), [function], max_work=20_000)
    assert result.status == ("solved" if is_allowed else "unsolvable")
    plain = search(sygus, source(operators, lambda x: mixed(x, 7)), [], max_work=20_000)
    assert not is_allowed or 3 * result.stats.work < plain.stats.work


def test_a_program_that_would_be_huge_when_inlined_is_passed_over():
    own, double = language(add), Function("f1", (0,), call("add", parameter(0), parameter(0)))

    def doubled(times):
        asked = task((1, 2**times), (3, 3 * 2**times))
        return search(
            own.domain, asked, [double], costs=lambda *_: {"f1": 1, "an input": 1, "add": 99}
        )

    assert doubled(8).programs[0].cost == 511
    assert doubled(50).status == "timeout"


def test_a_task_whose_program_was_passed_over_is_not_called_unsolvable():
    def both(a: int, b: int) -> int:
        return (a + b) % 101

    own, double = language(both), Function("f1", (0,), call("both", parameter(0), parameter(0)))
    costs = {"f1": 1, "an input": 1, "both": 99}
    result = search(own.domain, task((1, 2**50 % 101)), [double], costs=lambda *_: costs)
    assert result.status != "unsolvable"
