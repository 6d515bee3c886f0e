from functools import cache

import msgspec
import numpy as np
import pytest

from synthmill import solve_task
from synthmill.domains import DOMAINS
from synthmill.domains.text.guidance import models
from synthmill.domains.text.guidance.controllers import Threshold
from synthmill.domains.text.guidance.predictions import WORST_REGRET
from synthmill.models.text.tasks import generate
from synthmill.search.core.best_first import astar, search
from synthmill.search.core.frontier import LocalFrontier
from synthmill.search.core.policy import Policy
from synthmill.search.core.task import Settings
from synthmill.workers.policies.model_clients import CALLS, LocalClient
from synthmill.workers.pool.messages import CostPrediction
from tests.domains.text.random_programs import TEXT
from tests.helpers import best_costs, on_lists, problem, solve_with_parts, space_of, task

CODES = task(("480917236", "480/91/7236"), ("152638409", "152/63/8409"), inputs=[["907154283"]])


@cache
def unguided():
    """Generated tasks that take some searching, each with its unguided result."""
    tasks = (msgspec.to_builtins(generate(seed).task) | {"timeout": 60} for seed in range(70))
    pairs = ((asked, solve_task(asked | {"policy": "none"})) for asked in tasks)
    return [(a, r) for a, r in pairs if r["status"] == "solved" and 30 < r["stats"]["nodes"] < 2000]


class Distorted(LocalClient):
    def __init__(self, distort):
        super().__init__(models.BRANCHES)
        self.distort = distort

    def ask(self, request):
        return lambda: self.distort(self.answer(request)).astype(np.float32)


def solve_with(asked, policy, strategy="threshold", **settings):
    settings = {"timeout": 60, "strategy": strategy, "ranker": "written"} | settings
    return solve_with_parts(DOMAINS["text"], asked, settings, policy=policy)


def cheapest(asked, policy, strategy="threshold"):
    """The result, and the cost that the last search for a cheapest program reached."""
    costs, steer = [], policy.steer

    def watched(space, problem):
        steered = steer(space, problem)
        steered.review = costs.append
        return steered

    policy.steer = watched
    return solve_with(asked, policy, strategy), costs[-1]


RANDOM = np.random.default_rng(0)


def with_cost(regrets, cost):
    return np.column_stack([regrets[:, :-1], np.full(len(regrets), cost)])


DISTORTIONS = {
    "random": lambda s: with_cost(RANDOM.uniform(0, WORST_REGRET, s.shape), RANDOM.uniform(0, 900)),
    "nearly all cut": lambda s: with_cost(WORST_REGRET * (RANDOM.random(s.shape) < 0.97), 1e9),
    "reversed": lambda scores: with_cost(WORST_REGRET - scores, scores[0, -1]),
    "nan": lambda scores: scores * np.nan,
    "infinite": lambda scores: np.copysign(np.inf, RANDOM.normal(size=scores.shape)),
}


@pytest.mark.parametrize("name", DISTORTIONS)
def test_a_wrong_network_loses_no_task_and_claims_no_false_optimum(name):
    proofs = []
    for asked, _ in unguided()[:12]:
        result, cost = cheapest(asked, Threshold(Distorted(DISTORTIONS[name])))
        assert result.status == "solved"
        if result.optimal:
            assert min(cost, result.programs[0].cost) == cheapest(asked, Policy(), "astar")[1]
        proofs.append(result.optimal)
    assert name not in ("nearly all cut", "reversed") or not all(proofs)


@pytest.mark.parametrize("strategy", ["astar", "bnb"])
@pytest.mark.parametrize("name", ["random", "reversed", "nan"])
def test_the_other_controllers_cut_nothing(strategy, name):
    guided = 0  # A search that has computed values asks no network.
    for asked, _ in unguided()[:8]:
        policy = models.policy(Settings(strategy=strategy), Distorted(DISTORTIONS[name]))
        result, cost = cheapest(asked, policy, strategy)
        guided += result.stats.policy_calls > 0
        assert (result.optimal, cost) == (True, cheapest(asked, Policy(), "astar")[1])
    assert guided >= 3


def test_a_search_that_takes_long_goes_back_to_all_that_it_cut():
    asked = problem([("480917236",), ("152638409",)], ["480/91/7236", "152/63/8409"])
    policy = Threshold(Distorted(DISTORTIONS["nearly all cut"]))
    space, frontier = policy.steer(space_of(TEXT, asked), asked), LocalFrontier(asked)
    regrets = space.predictions.regrets

    def slowly(*specs):
        asked.budget.extend(-1)  # A second passes.
        return regrets(*specs)

    space.predictions.regrets = slowly
    search(space, frontier, astar, policy, asked.budget, "optimal")
    assert asked.budget.seconds_left < 90
    assert [frontier.programs[0].cost] == best_costs(TEXT, asked)
    assert space.lowest_cut >= frontier.programs[0].cost


def test_a_search_with_helpers_proves_nothing():
    asked, policy = problem([("Ada King",)], ["King"]), Threshold(LocalClient(models.BRANCHES))
    space = policy.steer(space_of(TEXT, asked), asked)
    assert space.lowest_cut > 0
    asked.budget.workers = 2
    assert space.lowest_cut == 0


def test_guidance_saves_work_and_changes_few_answers():
    results = [(solve_task(asked), plain) for asked, plain in unguided()]
    guided, plain = (
        sum(r["stats"]["candidates"] for r in some) for some in zip(*results, strict=True)
    )
    assert guided < 0.7 * plain
    assert np.mean([a["outputs"] == b["outputs"] for a, b in results]) > 0.9


def test_a_task_with_no_program_is_unsolvable_whatever_is_cut():
    asked = task(("ab-cdefg", "ab"), ("hijkl", "kj"), ("m.nop", "pm"))
    result = solve_with(asked, Threshold(Distorted(DISTORTIONS["nearly all cut"])))
    assert (result.status, result.stats.policy_calls > 0) == ("unsolvable", True)


def test_an_easy_task_asks_no_network_and_is_proven():
    result = solve_task(task(("Ada King", "King")))
    assert (result["stats"]["policy_calls"], result["optimal"]) == (0, True)


@pytest.mark.parametrize(
    ("fields", "strategy", "policy", "optimal"),
    [
        ({}, "threshold", "neural", False),
        ({"stop": "optimal"}, "astar", "neural", True),
        ({"strategy": "bnb"}, "bnb", "neural", True),
        ({"policy": "none"}, "astar", "none", True),
        ({"policy": "priors"}, "astar", "none", True),
    ],
)
def test_only_the_threshold_gives_up_the_proof(fields, strategy, policy, optimal):
    result = solve_task(CODES | fields)
    used = result["settings"]
    assert (used["strategy"], used["policy"], result["optimal"]) == (strategy, policy, optimal)
    assert result["outputs"] == ["907/15/4283"]


def test_lists_have_no_threshold_and_no_learned_ranker():
    used = solve_task(on_lists(([2, 1], [1, 2]), strategy="threshold", ranker="learned"))[
        "settings"
    ]
    assert (used["strategy"], used["ranker"], "ranker_model" in used) == ("astar", "written", False)


def test_the_predicted_cost_is_noted_beside_the_one_reached():
    CALLS.clear()
    cost = solve_task(CODES)["programs"][0]["cost"]
    (forecast,) = (entry for entry in CALLS if isinstance(entry, CostPrediction))
    assert forecast.reached <= cost < 3 * forecast.predicted < 9 * cost


@pytest.mark.parametrize(
    "output", ["word " * 100, "a" * 150, "é\u0301👍\ud7ff 北京", " " * 90 + "7"]
)
def test_any_output_can_be_asked_about_or_is_left_unguided(output):
    result = solve_task(task(("7 " + output[:20], output), inputs=[["8 x"]], timeout=60))
    assert result["status"] == "solved"
