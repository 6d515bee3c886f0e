import json
import re
from dataclasses import replace
from functools import partial

import pytest

from synthmill import Answer, Instance, Outcome, Run, Settings, Verdict, load, solve_task
from synthmill.domains import DOMAINS
from synthmill.search.core.best_first import BestFirst
from synthmill.search.core.budget import Budget, Reason, Spent
from synthmill.search.core.domain import Domain
from synthmill.search.core.instance import find
from synthmill.search.pipeline.examples import ExampleOptions
from synthmill.search.pipeline.loading import load_examples
from synthmill.search.program.expression import Input, Term
from tests.helpers import on_lists, solve_with_parts, task
from tests.search.sums import Sums

HARD = [([3, 1, 4, 1, 5], [92, -65, 35, 89, -79]), ([2, 7, 1, 8], [-28, 18, 284, 59])]


def test_a_result_has_outputs_scores_and_settings():
    tests = task(("c-d", "d"), ("e-f", "wrong"))["examples"]
    result = solve_task(task(("a-b", "b"), id="t", inputs=[["x-y"]], tests=tests))
    assert (result["id"], result["status"], result["domain"]) == ("t", "solved", "text")
    assert (result["outputs"], result["optimal"]) == (["y"], True)
    assert ([doubt["row"] for doubt in result["doubtful"]], result["confidence"] < 1) == ([0], True)
    assert result["tests"] == {"passed": 1, "total": 2}
    assert result["stats"].keys() == {
        *("seconds", "nodes", "candidates", "policy_calls", "workers"),
        *("cpu_seconds", "work", "first_seconds", "stopped_by"),
    }
    assert result["settings"].keys() >= {"strategy", "policy", "timeout", "engine", "task"}


def test_a_row_that_the_program_does_not_fit_gets_null():
    result = solve_task(on_lists(([4, 9], 4), ([7, 2, 8], 7), inputs=[[[]], [[5]]]))
    assert result["outputs"] == [None, 5]


def test_the_search_adds_the_examples_that_fail():
    pairs = [(f"Ann{'e' * (i % 7)} Lee{i}", f"Lee{i}") for i in range(1000)]
    pairs[777] = ("Bo van Dam", "van Dam")
    result = solve_task(task(*pairs, inputs=[["Jo de Wit"]]))
    assert result["outputs"] == ["de Wit"]
    assert result["stats"]["nodes"] < 1000


@pytest.mark.parametrize(
    ("outputs", "suspects"),
    [(["1", "2"], [0, 1]), (["1", "2", "1"], [1]), ([None, "1", ""], [1])],
)
def test_equal_inputs_with_unequal_outputs_conflict(outputs, suspects):
    result = solve_task(task(*[("a", output) for output in outputs], ("b", "3")))
    assert (result["status"], result["suspects"]) == ("conflict", suspects)
    assert "examples[0] and examples[1]" in result["message"]


def test_a_repeated_example_is_no_conflict():
    assert solve_task(task(("a b", "b"), ("a b", "b")))["status"] == "solved"


def test_an_unsolved_task_fails_its_tests():
    pairs = ("Portugal", "Lisbon"), ("Kenya", "Nairobi")
    result = solve_task(task(*pairs, tests=task(("Peru", "Lima"))["examples"]))
    assert (result["status"], result["programs"]) == ("unsolvable", [])
    assert result["tests"] == {"passed": 0, "total": 1}


def test_unsolvable_names_the_examples_that_clash():
    pairs = [(f"a{i} b{i}", f"b{i}") for i in range(200)]
    pairs[57], pairs[90] = ("a57 b57", "c57"), ("a90 b90", "d90")
    named = re.search(r"examples(\[.*?\])", solve_task(task(*pairs, timeout=60))["message"])[1]
    assert 57 in json.loads(named)
    assert len(json.loads(named)) < 6


def test_running_out_of_time_is_a_timeout():
    result = solve_task(on_lists(*HARD, timeout=0.05))
    assert result["status"] == "timeout"
    assert "0.05 s" in result["message"]


def test_running_out_of_memory_is_a_timeout():
    result = solve_task(task(("a," * 2000, "a;" * 1500), timeout=60), memory=20)
    assert result["status"] == "timeout"
    assert "20 MB" in result["message"]


def test_the_budget_counts_memory_that_is_taken_after_it_began():
    budget, held = Budget(seconds=60, megabytes=30), []

    def fill():
        while len(held) < 500:
            budget.check()
            held.append(b"x" * 2**20)

    with pytest.raises(Spent) as spent:
        fill()
    assert spent.value.reason is Reason.MEMORY


def test_a_search_that_is_cut_short_keeps_what_it_has():
    result = solve_task(on_lists(([], 0), top_k=100, timeout=0.3, inputs=[[[1]]]))
    assert result["status"] == "solved"
    assert 1 < len(result["programs"]) < 100


@pytest.mark.parametrize("strategy", ["astar", "bnb"])
@pytest.mark.parametrize(
    ("pair", "inputs"),
    [
        (("a-b-c", "b"), [["d-e-f-g"], ["hh-ii"], ["j-k l-m"]]),
        (([1, 2, 3], 3), [[[9, 4]], [[5, 8, 1, 7]]]),
    ],
)
def test_the_best_programs_behave_differently(strategy, pair, inputs):
    result = solve_task(task(pair, inputs=inputs, top_k=3, strategy=strategy))
    programs = [load(answer["program"]) for answer in result["programs"]]
    assert [program(pair[0]) for program in programs] == [pair[1]] * 3
    assert len({tuple(program(*row) for row in inputs) for program in programs}) == 3


class Faulty(Sums):
    """Its space claims that the first input fits any outputs."""

    def space(self, problem):
        space = super().space(problem)
        space.roots = lambda: [Term(Input(0), 1, problem.outputs)]
        return space


def test_a_program_that_breaks_an_example_never_reaches_the_user():
    load = partial(load_examples, language=Faulty(), options=ExampleOptions())
    domain = Domain("sums", load, {"astar": BestFirst(Faulty.space)})
    with pytest.raises(AssertionError, match="breaks one of its examples"):
        solve_with_parts(domain, task((2, 4)))


class Numbers(Instance):
    """Its candidates are numbers. An odd one fails, and is its own counterexample."""

    def __init__(self, *refuted):
        self.refuted = refuted

    def verify(self, candidate, run):
        if candidate == 100:
            raise Spent(Reason.TIME)
        return Verdict(candidate % 2 == 0, candidate if candidate % 2 else None)

    def describe(self, candidate):
        return Answer(str(candidate), candidate, {})

    def refined(self, counterexample):
        return Numbers(*self.refuted, counterexample)


def test_a_verified_alternative_is_kept_if_the_next_round_runs_out_of_time():
    def solver(instance, run):
        if instance.refuted:
            raise Spent(Reason.TIME)
        yield from (1, 2, 3, 4)

    found = find(Numbers(), solver, Run.start(Settings(top_k=3)))
    assert (found.programs, found.instance.refuted) == ([2], (1,))
    assert (found.outcome.reason, found.optimal) == (Reason.TIME, False)


def test_the_best_stays_optimal_if_time_runs_out_on_verifying_an_alternative():
    def solver(instance, run):
        yield from (2, 100)
        return Outcome(Reason.ENOUGH, 2)

    found = find(Numbers(), solver, Run.start(Settings(top_k=2)))
    assert (found.programs, found.outcome.reason, found.optimal) == ([2], Reason.TIME, True)


@pytest.mark.parametrize(("examples", "listed"), [(100, 3), (101, 1)])
def test_once_time_is_up_only_one_program_is_checked_on_many_examples(examples, listed):
    def solver(instance, run):
        yield from (Input(0), Input(1), Input(2))
        run.budget.extend(-run.settings.timeout)

    domain = replace(DOMAINS["intlists"], solvers={"astar": solver}, policies={})
    asked = task(*(((n, n, n), n) for n in range(examples)), inputs=[[1, 2, 3]])
    assert len(solve_with_parts(domain, asked, {"top_k": 3, "timeout": 600}).programs) == listed
