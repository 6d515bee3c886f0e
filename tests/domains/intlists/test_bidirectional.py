import subprocess
import sys
from itertools import accumulate
from math import inf
from random import Random

import msgspec
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from synthmill import load, solve_task
from synthmill.domains.intlists.bidirectional import linear, specs
from synthmill.domains.intlists.bidirectional.bank import Bank, capacity_for
from synthmill.domains.intlists.bidirectional.search import BidirectionalSearch
from synthmill.domains.intlists.bidirectional.trees import statements_of
from synthmill.domains.intlists.compiled import Sweeper
from synthmill.domains.intlists.guidance.nodes import OpenSpecs
from synthmill.domains.intlists.kernel import MAP, REVERSE, SCAN, ZIP
from synthmill.domains.intlists.plain import FUNCTIONS
from synthmill.domains.intlists.statements import to_expr
from tests.domains.intlists.random_programs import LISTS, cases
from tests.helpers import on_lists, problem, space_of

threes = st.lists(st.integers(-6, 6), min_size=3, max_size=3)


def values_of(tree, rows):
    statements = statements_of(tree, len(rows[0]))
    if not statements:
        return [row[tree] for row in rows]
    return list(LISTS.term(to_expr(statements, len(rows[0])), rows).values)


def examples_of(function, count, seed=0):
    random = Random(seed)
    lists = [[random.randint(-20, 20) for _ in range(random.randint(4, 7))] for _ in range(count)]
    return [(xs, function(xs)) for xs in lists]


def two_branches(xs):
    left = [(n * n) // 3 for n in accumulate(sorted(xs))]
    right = list(accumulate((n // 2 + 1 for n in reversed(xs)), max))
    return [3 * a - 2 * b + 1 for a, b in zip(left, right, strict=True)]


@given(threes, threes, threes, st.sampled_from([0, 0, 2, inf]), st.sampled_from([0, 0, 3, inf]))
def test_a_step_allows_just_the_arguments_that_meet_the_spec(xs, near, other, below, above):
    points, columns = np.array([(0, 0), (0, 1), (0, 2)]), np.array([other], np.float32).T.copy()

    def run(kind, unknown):
        if kind == ZIP + specs.SUBTRACTED:
            return FUNCTIONS[ZIP + specs.SUBTRACT](unknown, other)
        return FUNCTIONS[kind](*[other] * (kind >= ZIP), unknown)

    def meets(spec, numbers):
        return bool(((spec[0] <= numbers) & (numbers <= spec[1])).all())

    for kind in REVERSE, *range(MAP, ZIP + specs.JOINS):
        spec = np.array([run(kind, xs)] * 2, float) + np.array([[-below], [above]])
        inner = np.empty_like(spec)
        if specs.undo(kind, 0, spec, points, columns, inner) == inf:
            assert SCAN <= kind < ZIP
            assert below or above
            continue
        for tried in xs, *([*xs[:i], near[i], *xs[i + 1 :]] for i in range(3)):
            if kind == specs.SQUARE and min(tried) < 0:
                assert meets(spec, run(kind, tried)) or not meets(inner, tried)
            else:
                assert meets(inner, tried) == meets(spec, run(kind, tried)), kind


@settings(max_examples=25)
@given(cases(most_statements=3))
def test_each_term_has_the_numbers_of_its_tree_and_any_program_found_fits(case):
    assume(capacity := capacity_for(case.outputs, 400_000))
    asked = problem(case.rows, case.outputs)
    bank = Bank(sweeper := Sweeper(asked), len(case.rows[0]), capacity)
    bank.grow()
    rows, outputs = zip(*((row[:-1], row[-1]) for row in sweeper._rows), strict=True)
    for term in range(0, len(bank), 97):
        lists = values_of(bank.tree(term), rows)
        numbers = [max(min(lists[e][i], 2**24), -(2**24)) for e, i in bank.arrays.points]
        assert bank.arrays.columns[:, term].tolist() == numbers
        ends = [len(xs) == len(out) for xs, out in zip(lists, outputs, strict=True)]
        assert bank.ends(term) == sum(end << e for e, end in enumerate(ends))
    search = BidirectionalSearch(sweeper, asked, capacity)
    if program := search.advance(OpenSpecs(0, capacity))[1]:
        expr = space_of(LISTS, asked).term(program).expr
        assert LISTS.term(expr, asked.rows).values == asked.outputs


@given(st.integers(-13, 13), st.integers(-13, 13), st.integers(-15, 15))
def test_a_linear_combination_is_written_exactly_or_not_at_all(p, q, c):
    if (tree := linear.written(0, 1, p, q, c)) is None:
        assert not ({abs(p), abs(q)} <= {1, 2, 3, 4, 6, 8, 9, 12} and abs(c) <= 3)
    else:
        assert values_of(tree, [([5, -7], [11, 2])]) == [[5 * p + 11 * q + c, -7 * p + 2 * q + c]]


def test_it_finds_a_program_of_two_long_branches_that_the_branch_search_misses():
    asked = on_lists(*examples_of(two_branches, 5), max_work=600_000)
    result, again = solve_task(asked), solve_task(asked)
    assert (again["programs"], again["stats"]["work"]) == (
        result["programs"],
        result["stats"]["work"],
    )
    assert not result["optimal"]
    program = load(result["programs"][0]["program"])
    assert all(program(xs) == out for xs, out in examples_of(two_branches, 20, seed=1))
    assert solve_task(asked | {"disable": ["bidirectional"]})["status"] == "timeout"


def test_a_task_that_the_branch_search_soon_solves_takes_no_more_work():
    pairs = examples_of(lambda xs: list(accumulate(3 * n + 1 for n in sorted(xs)[::-1])), 5)
    on, off = (solve_task(on_lists(*pairs, disable=rules)) for rules in ([], ["bidirectional"]))
    assert on["stats"]["policy_calls"] > 0
    assert (on["programs"], on["stats"]["work"]) == (off["programs"], off["stats"]["work"])


def test_the_branch_search_keeps_its_share_in_a_search_for_a_shorter_program():
    asked = on_lists(*examples_of(two_branches, 5), stop="optimal")
    sooner, later = (solve_task(asked | {"max_work": work}) for work in (600_000, 1_800_000))
    assert sooner["programs"]
    assert later["stats"]["policy_calls"] > sooner["stats"]["policy_calls"]
    assert not later["optimal"]


def test_any_process_can_go_on_from_its_state():
    inputs, outputs = zip(*examples_of(two_branches, 5), strict=True)
    asked = problem([(xs,) for xs in inputs], outputs)

    def find(searches):
        state = OpenSpecs(0, 300_000)
        for turn in range(100):
            state, program = searches[turn % len(searches)].advance(state)
            if program:
                return program
            state = msgspec.json.decode(msgspec.json.encode(state), type=OpenSpecs)
        raise AssertionError("no program was found")

    one, *two = (BidirectionalSearch(Sweeper(asked), asked, 300_000) for _ in range(3))
    assert find([one]) == find(two)


@pytest.mark.parametrize("size", [6, 3000])
def test_it_keeps_within_a_small_memory(size):
    random = Random(0)
    xs, ys = ([random.randint(-999, 999) for _ in range(size)] for _ in range(2))
    result = solve_task(on_lists((xs, ys), max_work=300_000), memory=60)
    assert result["stats"]["stopped_by"] == "work"


def test_warming_up_leaves_nothing_to_compile():
    script = """
import gc
from synthmill.domains.intlists.jit import Compiled
from synthmill.search.core.task import Settings
from synthmill.workers.runs import warm_up
for policy in "neural", "priors":
    warm_up(Settings(domain="intlists", policy=policy), compiles=True)
loaded = [each.is_loaded for each in gc.get_objects() if isinstance(each, Compiled)]
assert len(loaded) >= 10 and all(loaded), loaded
"""
    subprocess.run([sys.executable, "-c", script], check=True)
