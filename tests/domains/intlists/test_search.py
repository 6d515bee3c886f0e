from itertools import count, product
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from synthmill import load, solve_task
from synthmill.domains.intlists.plain import next_statements
from synthmill.domains.intlists.statements import KINDS, catalogue
from synthmill.search.program.evaluate import evaluator
from synthmill.search.program.expression import NO_OUTPUT, Input
from tests.domains.intlists.random_programs import LISTS, cases, solve
from tests.helpers import best_costs, on_lists, problem

RUN = [evaluator(k.call(*map(Input, range(len(k.takes_lists)))), LISTS.operators) for k in KINDS]


def check_is_solved(case):
    result = solve_task(
        on_lists(*zip(case.rows, case.outputs, strict=True), timeout=60, policy="none")
    )
    program = load(result["programs"][0]["program"])
    assert [program(*row) for row in case.rows] == case.outputs
    return program


@given(cases(most_statements=4))
def test_a_random_programs_examples_lead_to_a_program_that_fits_them(case):
    assert check_is_solved(case).cost <= LISTS.cost(case.expr)


@given(
    cases(most_statements=2, numbers=st.integers(-(2**61), 2**61) | st.integers(-(9**30), 9**30))
)
def test_large_numbers_are_solved_too(case):
    assert check_is_solved(case).cost <= LISTS.cost(case.expr)


def brute_force(rows, outputs):
    """The least number of statements, with no pruning at all."""

    def reaches(variables, left):
        if outputs in variables or not left:
            return outputs in variables
        for kind, run in zip(KINDS, RUN, strict=True):
            for args in product(variables, repeat=len(kind.takes_lists)):
                if tuple(isinstance(arg[0], list) for arg in args) == kind.takes_lists:
                    values = list(map(run, zip(*args, strict=True)))
                    if NO_OUTPUT not in values and reaches([*variables, values], left - 1):
                        return True
        return False

    columns = [list(column) for column in zip(*rows, strict=True)]
    return next(length for length in count() if reaches(columns, length))


@settings(max_examples=40)
@given(cases(most_statements=2))
def test_both_strategies_reach_the_cost_of_brute_force(case):
    asked, expected = problem(case.rows, case.outputs), [brute_force(case.rows, case.outputs)]
    assert best_costs(LISTS, asked, "astar") == best_costs(LISTS, asked, "bnb") == expected


@pytest.mark.parametrize("rule", ["order", "commutative", "unused", "equal-values", "screen"])
@settings(max_examples=40)
@given(case=cases(most_statements=4))
def test_a_pruning_rule_changes_no_best_cost(rule, case):
    without = problem(case.rows, case.outputs, disabled=frozenset([rule]))
    assert best_costs(LISTS, without) == best_costs(LISTS, problem(case.rows, case.outputs))


@pytest.mark.parametrize("strategy", ["astar", "bnb"])
@pytest.mark.parametrize("size", [7, 40])
def test_a_program_may_pass_through_numbers_that_the_kernel_cannot_hold(strategy, size):
    random = Random(0)
    columns = [[random.randint(-(10**12), 10**12) for _ in range(size)] for _ in range(12)]
    rows = list(zip(columns[::2], columns[1::2], strict=True))
    outputs = [sum(x * y > 0 for x, y in zip(*row, strict=True)) for row in rows]
    program = solve(zip(rows, outputs, strict=True), strategy=strategy)
    assert repr(program) == "count(n -> n > 0, zip_with((a, b) -> a * b, x1, x2))"


def test_small_numbers_that_grow_large_hide_no_shorter_program():
    result = solve_task(
        on_lists(([1000] * 7 + [0], 0), ([2, 3, 4], 24), ([5, 7, 2], 70), ([3, 3], 9))
    )
    assert result["programs"][0]["text"] == "last(scan((a, b) -> a * b, x))"
    assert result["optimal"]


def test_a_wrapped_product_is_no_answer():
    xs = [2**32 + 3, 2**33 + 5]
    result = solve_task(on_lists((xs, [x * x % 2**64 for x in xs]), timeout=0.3))
    assert result["status"] == "timeout"


def test_long_lists():
    random = Random(0)
    lists = [[random.randint(-999, 999) for _ in range(20_000)] for _ in range(3)]
    program = solve([(xs, sorted(x for x in xs if x > 0)) for xs in lists], timeout=60)
    assert program([3, -1, 2]) == [2, 3]


def test_only_the_budget_limits_length():
    lists = [[1, 5, 2], [7, 3]]
    assert solve([(xs, [x * 4**6 for x in xs]) for xs in lists], timeout=120).cost == 6


@pytest.mark.parametrize("pair", [([1], [1, 1]), (3, 4), ([], 5), (2, [])])
def test_an_output_that_no_statement_can_reach_is_unsolvable(pair):
    assert solve_task(on_lists(pair))["status"] == "unsolvable"


@pytest.mark.parametrize(
    ("name", "args", "output"),
    [
        ("take", (-1, [1, 2, 3]), [1, 2]),
        ("take", (9, [1, 2]), [1, 2]),
        ("drop", (-1, [1, 2, 3]), [3]),
        ("access", (-1, [1, 2]), NO_OUTPUT),
        ("access", (2, [1, 2]), NO_OUTPUT),
        ("head", ([],), NO_OUTPUT),
        ("maximum", ([],), NO_OUTPUT),
        ("sum", ([],), 0),
        ("divide", (-7, 2), -4),
        ("odd", (-3,), True),
        ("multiply", (10**2000, 10**2000), NO_OUTPUT),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_meaning_at_the_edges(name, args, output):
    assert LISTS.operators[name].function(*args) == output


def test_the_plain_evaluator_drops_a_prefix_that_has_no_output():
    known = catalogue(3, False)
    assert KINDS[known.statements[0].kind].operator.name == "head"
    assert list(next_statements(problem([([],)], [0]), known, [0], 2)) == []
