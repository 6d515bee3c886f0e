from functools import cache
from random import Random

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.generate import branching_task
from synthmill import solve_task
from synthmill.domains.intlists.guidance import factories
from synthmill.domains.intlists.guidance.polishing import polished
from synthmill.domains.intlists.guidance.priors import PriorSearch, SortAndAdd
from synthmill.domains.intlists.statements import KINDS, Statement, places
from synthmill.search.core.best_first import astar, search
from synthmill.search.core.frontier import LocalFrontier
from synthmill.search.core.space import Node
from synthmill.search.core.task import Settings
from synthmill.workers.policies.model_clients import LocalClient
from tests.domains.intlists.random_programs import LISTS, cases, solve
from tests.helpers import endless, on_lists, problem, run_search, space_of, task

GUIDED = [
    ("neural", "astar"),
    ("neural", "bnb"),
    ("priors", "astar"),
    ("priors", "bnb"),
    ("priors", "sort-and-add"),
]
guided = pytest.mark.parametrize(("policy", "strategy"), GUIDED)


@cache
def needing(statements, count):
    """Tasks with no shorter program, each with its unguided result."""
    random, found = Random(statements), []
    while len(found) < count:
        asked = branching_task(random, statements) | {"timeout": 100}
        result = solve_task(asked | {"policy": "none"})
        if result["programs"][0]["cost"] == statements and result["optimal"]:
            found.append((asked, result))
    return found


def as_problem(asked, **fields):
    examples = asked["examples"]
    return problem([e["inputs"] for e in examples], [e["output"] for e in examples], **fields)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("policy", "strategy", "gain"), [(*pair, 10 if "neural" in pair else 1.2) for pair in GUIDED]
)
def test_guidance_saves_work(policy, strategy, gain):
    ratios = []
    for asked, unguided in needing(5, 15):
        result = solve_task(asked | {"policy": policy, "strategy": strategy})
        assert result["stats"]["policy_calls"] > 0 == unguided["stats"]["policy_calls"]
        ratios.append(unguided["stats"]["candidates"] / result["stats"]["candidates"])
    assert np.median(ratios) > gain


class Misleading:
    def __init__(self, model, distort):
        self.client, self.distort = LocalClient(model), distort

    def ask(self, request):
        return lambda: self.distort(self.client.answer(request)).astype(np.float32)


RANDOM = np.random.default_rng(0)
DISTORTIONS = {
    "random": lambda scores: RANDOM.normal(0, 3, scores.shape),
    "reversed": np.negative,
    "nan": lambda scores: scores * np.nan,
    "some nan": lambda scores: np.where(RANDOM.random(scores.shape) < 0.2, np.nan, scores),
    "infinite": lambda scores: np.copysign(np.inf, scores),
    "all high": lambda scores: np.full(scores.shape, 1e6),
}


@pytest.mark.slow
@guided
@pytest.mark.parametrize("name", DISTORTIONS)
def test_a_wrong_network_costs_some_work_and_no_answer(policy, strategy, name):
    factory = factories.POLICIES[policy]
    client = Misleading(factory.model, DISTORTIONS[name])
    learned = factory.make(Settings(strategy=strategy), client)
    quickest = min(needing(5, 15), key=lambda pair: pair[1]["stats"]["candidates"])
    for (asked, unguided), stop in (quickest, "first"), (needing(4, 1)[0], "optimal"):
        posed = as_problem(asked)
        space = learned.steer(space_of(LISTS, posed), posed)
        frontier, _ = run_search(space, posed, strategy, stop, learned)
        assert LISTS.term(frontier.programs[0].expr, posed.rows).values == posed.outputs
        assert stop == "first" or frontier.programs[0].cost == 4 <= frontier.lowest_bound()
        assert posed.budget.policy_calls > 0
        assert posed.budget.candidates < 1_000_000 + 7 * unguided["stats"]["candidates"]


@pytest.mark.slow
@guided
def test_optimal_means_the_same_with_guidance(policy, strategy):
    for asked, _ in needing(5, 15)[:5]:
        result = solve_task(asked | {"policy": policy, "strategy": strategy, "stop": "optimal"})
        assert (result["programs"][0]["cost"], result["optimal"]) == (5, True)


@pytest.mark.slow
def test_a_first_program_is_called_optimal_only_with_a_proof():
    results = [solve_task(asked) for asked, _ in needing(5, 15)]
    assert not all(result["optimal"] for result in results)
    assert all(result["programs"][0]["cost"] == 5 for result in results if result["optimal"])


def test_short_programs_are_found_with_no_network():
    for asked, unguided in needing(3, 5):
        result = solve_task(asked)
        assert (result["programs"], result["optimal"]) == (unguided["programs"], True)
        assert result["stats"]["policy_calls"] == 0


@guided
def test_several_programs(policy, strategy):
    asked = on_lists(([3, -1, 4], [41, -7, 23]), top_k=3, timeout=100)
    result = solve_task(asked | {"policy": policy, "strategy": strategy})
    assert len({program["text"] for program in result["programs"]}) == 3
    assert result["stats"]["policy_calls"] > 0


@pytest.mark.parametrize("guided", [PriorSearch, SortAndAdd])
def test_the_stages_of_a_length_have_each_of_its_programs_once(guided):
    asked = problem([([3, -1, 4],), ([2, 6],)], [[7, -1, 9], [5, 13]])
    space = space_of(LISTS, asked)

    def programs(*penalties):
        found, cursor = [], ()
        while cursor is not None:
            program, cursor, _ = space.sweeper().sweep(4, (), cursor, *penalties)
            found += [program] * (program is not None)
        return found

    surprisals = tuple(Random(0).choices(range(20), k=len(KINDS)))
    stages = [
        programs(stage.penalties) for stage in guided(space, asked, None)._plan(4, surprisals)
    ]
    assert sum(map(bool, stages)) > 1
    assert sorted(program for stage in stages for program in stage) == programs()


@pytest.mark.slow
@guided
def test_any_process_can_expand_any_node(policy, strategy):
    factory, (asked, _) = factories.POLICIES[policy], needing(5, 15)[0]
    learned = factory.make(Settings(strategy=strategy), LocalClient(factory.model))
    posed = as_problem(asked)

    class Forgetful:
        def __getattr__(self, name):
            return getattr(learned.steer(space_of(LISTS, posed), posed), name)

        def expand(self, nodes, limit):
            travelled = msgspec.json.decode(
                msgspec.json.encode(nodes), type=list[Node[self.state_type]]
            )
            assert travelled == nodes
            return self.__getattr__("expand")(travelled, limit)

    frontier, _ = run_search(Forgetful(), posed, strategy, "first", learned)
    assert LISTS.term(frontier.programs[0].expr, posed.rows).values == posed.outputs
    assert posed.budget.policy_calls > 0


def transformed(xs):
    return [3 * x + 1 for x in sorted(xs, reverse=True)]


@pytest.mark.parametrize("policy", ["neural", "priors"])
@pytest.mark.parametrize(
    ("examples", "size", "largest", "integers"),
    [(40, 6, 50, 0), (3, 400, 999, 0), (3, 6, 2**59, 0), (3, 6, 50, 7), (3, 6, 50, 20)],
    ids=["many examples", "long lists", "large numbers", "most inputs", "too many inputs"],
)
def test_a_task_unlike_the_training_data_is_solved(policy, examples, size, largest, integers):
    random = Random(0)
    lists = [[random.randint(-largest, largest) for _ in range(size)] for _ in range(examples + 1)]
    rows = [(xs, *random.choices(range(1000, 2000), k=integers)) for xs in lists]
    program = solve([(row, transformed(row[0])) for row in rows[1:]], policy=policy, timeout=100)
    assert program(*rows[0]) == transformed(lists[0])


def test_numbers_past_the_kernel_are_searched_unguided():
    result = solve_task(on_lists(([10**30, 2, 5], [7, 1, 10**40]), timeout=1))
    assert (result["status"], result["stats"]["policy_calls"]) == ("timeout", 0)


@settings(max_examples=40)
@given(cases(most_statements=5), st.sampled_from(GUIDED))
def test_programs_with_empty_lists_and_integers_are_found(case, way):
    pairs = zip(case.rows, case.outputs, strict=True)
    program = solve(pairs, policy=way[0], strategy=way[1], stop="optimal", timeout=100)
    assert [program(*row) for row in case.rows] == case.outputs
    assert program.cost <= LISTS.cost(case.expr)


def test_a_guided_search_leaves_the_search_by_length_its_memory():
    def bytes_held(allowed):
        learned = factories.POLICIES["neural"].make(Settings(), LocalClient(factories.BRANCHES))
        posed = as_problem(endless())
        posed.budget.bytes, posed.budget.check = allowed, lambda: None
        space, frontier = learned.steer(space_of(LISTS, posed), posed), LocalFrontier(posed)
        search(space, frontier, astar, learned, posed.budget, "first", most_nodes=12)
        return sum(
            len(node.state.rows) for node in frontier.pop(10**6, True) if node.is_speculative
        )

    assert 0 < bytes_held(20_000) <= 10_000 < bytes_held(10**9)


def test_polishing_gives_what_the_search_by_length_would():
    def places_of(*statements):
        return tuple(places(6)[Statement(kind, args)] for kind, args in statements)

    plus_one, minus_one, double, sort, reverse = 18, 19, 20, 13, 12
    asked = problem([([3, 1],), ([0, 5],)], [[7, 3], [11, 1]])
    roundabout = places_of(
        *((kind, (x,)) for x, kind in enumerate([sort, plus_one, double, minus_one, reverse]))
    )
    frontier, _ = run_search(space := space_of(LISTS, asked), asked)
    assert [space.term(polished(roundabout, asked, 4, space.sweeper()))] == frontier.programs


@pytest.mark.parametrize(
    ("fields", "policy", "model"),
    [
        ({}, "neural", factories.BRANCHES),
        ({"policy": "priors"}, "priors", factories.PRIORS),
        ({"strategy": "sort-and-add"}, "priors", factories.PRIORS),
        ({"strategy": "sort-and-add", "policy": "none"}, "none", None),
        (task(("a b", "b"), policy="priors", domain="text"), "none", None),
    ],
)
def test_a_result_names_the_policy_and_the_model_that_were_used(fields, policy, model):
    settings = solve_task(on_lists(([2, 1], [1, 2])) | fields)["settings"]
    assert settings["policy"] == policy
    assert settings["model"].startswith(f"{model.name}-") if model else "model" not in settings
