"""A program that was found is returned, whatever becomes of the task's own rows."""

import pytest

from synthmill import solve_task
from synthmill.search.core.budget import Budget, Reason
from synthmill.search.pipeline.examples import ExampleInstance
from tests.helpers import set_clock, task

COUNTING = (3, [0, 1, 2]), (5, [0, 1, 2, 3, 4]), (1, [0])
NAMES = "Ann Lee", "Bo Chen", "Cy Park", "Di Ross", "Ed Shaw", "Flo Tam"


def test_outputs_count_towards_the_memory():
    rows = [[50_000]] * 20
    result = solve_task(task(*COUNTING, inputs=rows, timeout=60), memory=100)
    assert (result["status"], result["programs"][0]["text"]) == ("solved", "range(x)")
    assert (result["outputs"], result["doubtful"]) == (None, None)
    assert "too large for 100 MB" in result["message"]
    roomy = solve_task(task(*COUNTING, inputs=rows, timeout=60), memory=400)
    assert (roomy["outputs"], "message" in roomy) == ([list(range(50_000))] * 20, False)


def test_outputs_no_larger_than_the_inputs_come_on_top_of_the_memory():
    rows = [[f"{n}" + "a" * 90_000] for n in range(50)]
    result = solve_task(task(("ab", "AB"), sketch="upper(x)", inputs=rows), memory=10)
    assert result["outputs"] == [text.upper() for (text,) in rows]


def test_rows_that_outlast_their_time_leave_the_program(monkeypatch):
    monkeypatch.setattr(Budget, "seconds_left_for_rows", 0)
    result = solve_task(task(*COUNTING, inputs=[[4]], tests=task((2, [0, 1]))["examples"]))
    assert (result["status"], result["programs"][0]["text"]) == ("solved", "range(x)")
    assert (result["outputs"], result["tests"]) == (None, {"passed": 0, "total": 1})
    assert "inputs take too long" in result["message"]
    assert "tests take too long" in result["message"]


def test_the_time_for_rows_is_given_once(monkeypatch):
    now = [0.0]
    set_clock(monkeypatch, lambda: now[0])
    limited = Budget(5, 100, characters=40_000)
    for _ in range(2):
        with limited.paused():
            now[0] += 4
    assert (limited.seconds_left, limited.seconds_left_for_rows) == (2, 2)


def test_a_row_that_runs_out_of_fuel_is_named():
    sketch = "replace(" * 8 + "x" + ', "-", "----------")' * 8
    tests = task(("c", "c"), ("-", "-"))["examples"]
    result = solve_task(task(("a", "a"), sketch=sketch, inputs=[["b"], ["b-"]], tests=tests))
    assert (result["status"], result["outputs"]) == ("solved", None)
    assert "inputs[1] takes more work" in result["message"]
    assert result["tests"] == {"passed": 1, "total": 2}


@pytest.mark.parametrize("last_whole_search", [1, 2])
def test_a_search_that_the_clock_cut_short_is_not_unsolvable(monkeypatch, last_whole_search):
    """The first search finds no program, the second tries more examples, and the rest a typo."""
    pairs = [(name, ", ".join(name.split()[::-1])) for name in NAMES]
    pairs[3] = "Di Ross", "Rqss, Di"
    assert solve_task(task(*pairs, timeout=60))["status"] == "conflict"
    grow, reasons = ExampleInstance.fit_once, []

    def grow_until_the_time_is_up(instance, solver, run, *args):
        if len(reasons) == last_whole_search:
            run.budget.extend(-3600)
            run.budget._next_check = 0
        fit = grow(instance, solver, run, *args)
        reasons.append(fit.outcome.reason)
        return fit

    monkeypatch.setattr(ExampleInstance, "fit_once", grow_until_the_time_is_up)
    assert solve_task(task(*pairs, timeout=60))["status"] == "timeout"
    assert (reasons[0], reasons[-1]) == (Reason.EXHAUSTED, Reason.TIME)
