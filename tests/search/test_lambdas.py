"""The lambdas that a bank builds for a language's higher-order operators."""

from collections.abc import Callable
from itertools import product

import pytest

from synthmill.domains.custom.kinds import kind_of
from synthmill.search.core.work import WorkCounter
from synthmill.search.enumeration.enumerator import Enumerator
from synthmill.search.enumeration.lambdas.angelic import AngelicSearch
from synthmill.search.enumeration.pcfg.counts import count_symbols
from synthmill.search.enumeration.pcfg.policy import PcfgPolicy
from synthmill.search.program.expression import NO_OUTPUT, Call, Const, Input, Lambda, Var, walk
from tests.domains.custom.making import add, is_less, language, own_registry, solved  # noqa: F401
from tests.helpers import problem, solve_with_parts, task

LISTS = [(3, 1, 4), (1, 5), (9, 2, 6, 5), (7,)]


def each(change: Callable[[int], int], items: list[int]) -> list[int]:
    return list(map(change, items))


def fold(items: list[int], start: int, step: Callable[[int, int], int]) -> int:
    for item in items:
        start = step(start, item)
    return start


def product_of(a: int, b: int) -> int:
    return a * b


def quotient(a: int, b: int) -> int:
    return a // b


def loops():
    return language(each, fold, add, product_of, quotient, constants=[0, 1])


def examples(function):
    return [(list(items), function(items)) for items in LISTS]


def bank_below(cost):
    kind = kind_of(list[int])
    own, rows = loops().with_signature([kind], kind, False), problem([(x,) for x in LISTS], [])
    bank = Enumerator(own, own.grammar(rows), rows, WorkCounter(rows.budget)).bank
    while bank.floor < cost:
        bank.grow()
    return own, rows.rows, bank


def test_the_bank_has_the_values_that_the_plain_evaluator_gives():
    own, rows, bank = bank_below(14)
    terms = [
        bank.term(type, id)
        for type in ("integer", "integer list")
        for id in range(bank.by_type[type].size)
    ]
    assert all(own.term(term.expr, rows).values == term.values for term in terms)
    assert max(sum(type(part) is Lambda for part in walk(term.expr)) for term in terms) == 2


def test_the_bank_has_every_small_map():
    own, rows, bank = bank_below(10)
    leaves = [Var("a"), Const(0), Const(1)]
    names = "add", "product_of", "quotient"
    small = [Call(name, args) for name in names for args in product(leaves, repeat=2)]
    pairs = [*product(small, leaves), *product(leaves, small)]
    bodies = [*leaves, *small, *(Call(name, args) for name in names for args in pairs)]
    maps = (Call("each", (Lambda(("a",), body), Input(0))) for body in bodies)
    wanted = {values for expr in maps if NO_OUTPUT not in (values := own.term(expr, rows).values)}
    found = (bank.term("integer list", id) for id in range(bank.by_type["integer list"].size))
    assert len(wanted) > 10
    assert wanted <= {term.values for term in found}


@pytest.mark.parametrize(
    "function",
    [
        lambda items: [a * a + 1 for a in items],
        lambda items: sum(a * a for a in items),
        lambda items: [a + sum(items) for a in items],
    ],
)
def test_programs_with_lambdas_are_found_and_not_called_optimal(function):
    result = solved(loops(), *examples(function), inputs=[[[8, 3, 2, 2]]], stop="optimal")
    assert result["outputs"] == [function([8, 3, 2, 2])]
    assert not result["optimal"]
    assert result["stats"]["stopped_by"] == "finished"


def test_a_program_that_is_cheaper_than_any_loop_is_optimal():
    assert solved(loops(), *examples(list))["optimal"]


def test_a_finite_language_with_lambdas_ends_without_a_claim():
    result = solved(language(each, constants=[0]), *examples(lambda items: [1] * len(items)))
    assert (result["status"], result["stats"]["stopped_by"]) == ("timeout", "finished")
    assert "ran out of terms" in result["message"]


def test_a_learned_grammar_finds_likely_lambdas_sooner():
    own, counts = loops(), {}
    square = Call("product_of", (Var("a"), Var("a")))
    body = Call("product_of", (square, Var("a")))
    for _ in range(50):
        count_symbols(counts, own.symbol, Call("each", (Lambda(("a",), body), Input(0))))
    asked = task(*examples(lambda items: [a**4 for a in items]))
    settings = {"timeout": 120, "stop": "first"}
    plain = solve_with_parts(own.domain, asked, settings)
    guided = solve_with_parts(own.domain, asked, settings, policy=PcfgPolicy(counts))
    assert plain.status == guided.status == "solved"
    assert 2 * guided.stats.work < plain.stats.work


@pytest.mark.parametrize(
    "function",
    [
        lambda items: sum(a for a in items if a * a > 20),
        lambda items: [a * a if a > 4 else a + 1 for a in items],
    ],
)
def test_a_conditional_in_a_lambda_is_found_by_its_branches(function, monkeypatch):
    own = language(each, fold, add, product_of, is_less, constants=[0, 1, 4], conditional=True)
    lists = [[3, 1, 4, 8], [5, 2], [9, 2, 6, 5], [7, 4, 0], [4, 5, 3], [6, 1], [2, 8, 3], [5]]
    asked = task(*((x, function(x)) for x in lists), inputs=[[[4, 5, 11, 0]]])
    settings = {"timeout": 120, "max_work": 600_000, "stop": "first"}
    assert solve_with_parts(own.domain, asked, settings).outputs == [function([4, 5, 11, 0])]
    monkeypatch.setattr(AngelicSearch, "terms", lambda *_: ())
    assert solve_with_parts(own.domain, asked, settings).outputs != [function([4, 5, 11, 0])]
