"""The hand-over between the two list languages."""

from itertools import accumulate
from time import perf_counter

import pytest

from synthmill import solve_task
from synthmill.search.core import budget
from tests.helpers import set_clock, task

ROWS = [6, 1, 4], [2, 9], [5, 5, 0]
# Three statements give these, and so does a long functional program that differs on other rows.
CHAIN = [(row, [*accumulate((n // 3 for n in row[::-1]), int.__sub__)]) for row in ROWS]
CONSTANT = [(row, [n + 3 for n in row]) for row in ROWS[:1]]


def test_a_long_functional_program_does_not_replace_a_few_statements():
    named = solve_task(task(*CHAIN, domain="intlists", policy="none"))
    assert solve_task(task(*CHAIN, domain="functional", timeout=60))["status"] == "solved"
    assert solve_task(task(*CHAIN))["programs"] == named["programs"]


def test_a_short_functional_program_replaces_statements_that_spell_a_constant():
    assert solve_task(task(*CONSTANT, domain="intlists"))["programs"][0]["cost"] == 3
    assert solve_task(task(*CONSTANT))["programs"][0]["text"] == "map(a -> a + 3, x)"


@pytest.mark.parametrize("pairs", [CHAIN, CONSTANT], ids=["chain", "constant"])
def test_a_machine_that_stalls_does_the_same_work(monkeypatch, pairs):
    def work():
        result = solve_task(task(*pairs, timeout=30))
        return result["programs"], result["stats"]["nodes"], result["stats"]["candidates"]

    idle, start = work(), budget.Budget.__init__
    lost = [0]

    def start_and_stall(*args):
        start(*args)
        lost[0] += 8

    set_clock(monkeypatch, lambda: perf_counter() + lost[0])
    monkeypatch.setattr(budget.Budget, "__init__", start_and_stall)
    assert work() == idle
