"""The enumerative search, through small languages that are defined as a user would."""

import json
import os
import subprocess
import sys
from collections import defaultdict
from functools import cache
from itertools import product
from random import Random
from typing import get_type_hints

import pytest

import synthmill
from synthmill.search.enumeration import enumerator
from tests.domains.custom.making import add, is_less, language, own_registry, subtract  # noqa: F401
from tests.helpers import ROOT, solve_with_parts, task


def quotient(a: int, b: int) -> int:
    return a // b


def length(text: str) -> int:
    return len(text)


def letter(text: str, place: int) -> str:
    return text[place]


def join(start: str, end: str) -> str:
    return start + end


OPERATORS = add, subtract, quotient, length, letter, join, is_less
CONSTANTS = 1, "a"
MAX_COST = 8


def mixed(costs, conditional):
    own = language(constants=CONSTANTS, conditional=conditional)
    for operator, cost in zip(OPERATORS, costs, strict=True):
        own.operator(cost=cost, commutative=operator is add)(operator)
    own.inverse(add)(lambda total, a: total - a)
    own.inverse(subtract)(lambda difference, b: difference + b)
    own.inverse(join)(lambda whole: ((whole[:n], whole[n:]) for n in range(len(whole) + 1)))
    return own


def strictly(operator):
    def call(*args):
        try:
            return None if None in args else operator(*args)
        except (ZeroDivisionError, IndexError):
            return None

    return call


def choose(test, then, otherwise):
    return None if test is None else then if test else otherwise


def least_costs(rows, costs, conditional):
    """Of every behaviour. Nothing is dropped for being known from a lower cost, or undefined."""
    calls = [
        (strictly(operator), cost, *get_type_hints(operator).values())
        for operator, cost in zip(OPERATORS, costs, strict=True)
    ]
    calls += [(choose, 1, bool, t, t, t) for t in (int, str, bool) if conditional]
    made = defaultdict(set)
    for column in *zip(*rows, strict=True), *((c,) * len(rows) for c in CONSTANTS):
        made[type(column[0]), 1].add(column)
    for cost, (call, own, *types, result) in product(range(2, MAX_COST + 1), calls):
        for shares in product(range(1, cost), repeat=len(types)):
            if own + sum(shares) == cost:
                choices = product(*(made[key] for key in zip(types, shares, strict=True)))
                made[result, cost] |= {tuple(map(call, *args)) for args in choices}
    least = {}
    for kind, cost in sorted(made, key=lambda key: key[1]):
        for outputs in made[kind, cost]:
            least.setdefault((kind.__name__, outputs), cost)
    return {key: cost for key, cost in least.items() if None not in key[1]}


@cache
def random_case(seed):
    """A language's options, and a task of each of the highest costs."""
    random = Random(seed)
    options = [random.choice([1, 1, 2, 3]) for _ in OPERATORS], seed % 2 == 1
    words = random.sample(["", "b", "ab", "cab", "dc", "bbcd"], 4)
    rows = [(random.randint(-2, 4), random.randint(0, 9), word) for word in words]
    by_cost = defaultdict(list)
    for (_, outputs), cost in sorted(least_costs(rows, *options).items()):
        by_cost[cost].append(list(zip(rows, outputs, strict=True)))
    return options, [(random.choice(by_cost[cost]), cost) for cost in sorted(by_cost)[-4:]]


def search(own, pairs, *disabled, inputs=None, **settings):
    asked, settings = task(*pairs, inputs=inputs), {"timeout": 120} | settings
    return solve_with_parts(own.domain, asked, settings, disabled=frozenset(disabled))


@pytest.mark.parametrize("disabled", ["nothing", "equivalence", "inverses", "trees"])
def test_an_optimal_program_costs_what_brute_force_finds(disabled):
    for options, cases in map(random_case, range(10)):
        own = mixed(*options)
        for pairs, cost in cases:
            result = search(own, pairs, disabled, stop="optimal")
            assert (result.programs[0].cost, result.optimal) == (cost, True), (options, pairs)
            program = synthmill.load(result.programs[0].program)
            assert [(row, program(*row)) for row, _ in pairs] == pairs


def test_a_first_program_is_called_optimal_only_if_it_is():
    for options, cases in map(random_case, range(10)):
        for pairs, cost in cases:
            result = search(mixed(*options), pairs, stop="first")
            found = result.programs[0].cost
            assert found == cost if result.optimal else found >= cost


def largest_of_three(count, seed):
    random = Random(seed)
    rows = [tuple(random.sample(range(-500, 500), 3)) for _ in range(count)]
    return [(row, max(row)) for row in rows]


@pytest.mark.parametrize(
    ("switch", "pairs"),
    [
        ("equivalence", [((2, 5, "b"), 19), ((3, 100, "cd"), 306)]),
        ("inverses", [((2, 5, "b"), "babbabbaab"), ((3, 1, "cd"), "cdacdcdacdcdaacd")]),
        (
            "trees",
            [((a, b, "b"), a + a if a < b else b - 1) for a, b in product([2, 9, 40], repeat=2)],
        ),
    ],
)
def test_each_rule_spares_candidates(switch, pairs):
    own = mixed([1] * len(OPERATORS), switch == "trees")
    others = ["inverses"] * (switch != "inverses")
    with_it, without = search(own, pairs, *others), search(own, pairs, switch, *others)
    assert with_it.status == without.status == "solved"
    assert with_it.stats.candidates < without.stats.candidates


@pytest.mark.parametrize("seed", range(3))
def test_a_decision_tree_is_right_on_other_rows(seed):
    own = language(add, subtract, is_less, constants=[0, 1], conditional=True)
    program = synthmill.load(search(own, largest_of_three(60, seed)).programs[0].program)
    rows, outputs = zip(*largest_of_three(200, seed + 10), strict=True)
    assert program.apply(rows) == list(outputs)


@pytest.mark.parametrize("stop", ["first", "optimal"])
def test_top_k_gives_programs_that_fit_and_differ_on_the_inputs(stop):
    inputs = [(5, 1), (7, 30), (-2, 11)]
    own = language(add, subtract, quotient, constants=[1, 2])
    result = search(own, [((2, 2), 4)], inputs=inputs, top_k=6, stop=stop)
    programs = [synthmill.load(answer.program) for answer in result.programs]
    assert [program(2, 2) for program in programs] == [4] * 6
    assert len({tuple(program.apply(inputs)) for program in programs}) == 6
    assert [program.cost for program in programs] == [3] * 6
    assert result.doubtful is None


@pytest.mark.parametrize("conditional", [False, True])
def test_a_language_with_few_behaviours_ends_unsolvable(conditional):
    def clock(a: int, b: int) -> int:
        return (a + b) % 6

    own = language(clock, is_less, constants=[2], conditional=conditional)
    own.inverse(clock)(lambda hour, a: (hour - a) % 6)
    assert search(own, [(2, 0), (4, 2)]).status == "solved"
    result = search(own, [(2, 0), (4, 3)])
    assert result.status == "unsolvable"
    assert result.message.endswith("its operators give no such integer from integer")


def test_nothing_is_called_unsolvable_where_any_constant_is_allowed():
    def at_least(a: int, b: int) -> int:
        return max(a, b)

    result = search(language(at_least, constants=[int]), [(1, 5), (9, 9)], timeout=0.2)
    assert result.status != "unsolvable"


def test_a_deadline_ends_a_hopeless_search():
    result = search(language(add, subtract, constants=[2]), [(2, 1), (40, 7)], timeout=0.1)
    assert (result.status, result.optimal) == ("timeout", False)
    assert "in 0.1 s" in result.message


def test_a_small_memory_ends_a_search_with_no_proof():
    """A new process, since this one may have freed memory to fill without growing."""
    script = """if True:
        import json, synthmill
        own = synthmill.Language("own", constants=["a" * 500, "b" * 500])
        @own.operator
        def join(start: str, end: str) -> str:
            return start + end
        task = {"domain": own, "examples": [{"inputs": ["x"], "output": "y"}], "timeout": 200}
        print(json.dumps(synthmill.solve_task(task, memory=10)))
    """
    result = json.loads(printed(script))
    assert (result["status"], result["optimal"]) == ("timeout", False)
    assert "in 10 MB: allow more memory" in result["message"]


@pytest.mark.parametrize("share", [1e-5, 1e-4])
def test_a_full_bank_claims_no_proof_that_it_lacks(monkeypatch, share):
    monkeypatch.setattr(enumerator, "_BANK_SHARE_OF_MEMORY", share)
    for options, cases in map(random_case, range(0, 10, 2)):
        for pairs, cost in cases:
            result = search(mixed(*options), pairs, "inverses", stop="optimal")
            if result.programs:
                found = result.programs[0].cost
                assert found == cost if result.optimal else found >= cost
            else:
                assert "allow more memory" in result.message


def test_a_full_bank_goes_on_to_test_calls_on_its_terms(monkeypatch):
    def pair(a: int, b: int) -> int:
        return 1000 * a + b * b

    def tree(a, b):
        return pair(pair(pair(a, b), pair(b, a)), pair(pair(b, b), pair(a, b)))

    # It holds the 102 terms of up to four leaves, and the program is one of 109,824 with eight.
    monkeypatch.setattr(enumerator, "_BANK_SHARE_OF_MEMORY", 2e-4)
    result = search(language(pair), [(row, tree(*row)) for row in [(2, 3), (7, 5)]])
    assert (result.programs[0].cost, result.optimal) == (15, False)


def test_a_task_gives_the_same_program_in_any_process():
    script = """if True:
        from tests.search.test_enumeration import largest_of_three, mixed, search
        pairs = [((a, b, "w" * (c % 3)), max(a, b, 1)) for (a, b, c), _ in largest_of_three(20, 0)]
        for pairs in pairs, [((2, 5, "bc"), "bcacbcabb"), ((3, 1, "de"), "deaedeadd")]:
            result = search(mixed([1] * 7, True), pairs)
            print(result.programs[0].text, result.stats.candidates)
    """
    assert printed(script, PYTHONHASHSEED="1") == printed(script, PYTHONHASHSEED="2")


def printed(script, **environment):
    command = [sys.executable, "-c", script]
    return subprocess.check_output(command, cwd=ROOT, env=os.environ | environment, text=True)
