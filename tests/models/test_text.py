"""The text networks, and the tasks and traces that they learn from."""

import json
from functools import cache
from itertools import chain

import numpy as np
import pytest

from synthmill.domains.text.guidance.models import BRANCHES, RANKER, RULES
from synthmill.models import training
from synthmill.models.architectures import ARCHITECTURES, restore
from synthmill.models.text.pools import pools_of
from synthmill.models.text.tasks import generate, generate_messy
from synthmill.models.weights import FOR_TORCH, find
from tests.helpers import as_lines, cli, from_lines, task

pytestmark = pytest.mark.slow

TOP_TWO = "share of specs with the best branch in the top two"


@cache
def corpus(model):
    return [*chain(*map(ARCHITECTURES[model.name].trace, range(250)))]


def with_corpus(network, model):
    network.training_set = network.held_out = corpus(model)
    return network


def shipped(model):
    return with_corpus(restore(model.name, (find(model).folder / FOR_TORCH).read_bytes()), model)


def test_tasks_are_seeded_varied_and_have_a_job():
    tasks = list(map(generate, range(1500)))
    assert tasks[:50] == list(map(generate, range(50)))
    assert len({repr(each.rows) for each in tasks}) > 1450
    assert sum(not repr(each.rows).isascii() for each in tasks) > 100
    for rows, shown in tasks:
        assert 1 <= shown <= len(rows)
        assert len({len(row.inputs) for row in rows}) == 1
        assert any(row.inputs != (row.output,) for row in rows)


def test_messy_tasks_are_seeded_and_mostly_long():
    tasks = list(map(generate_messy, range(200)))
    assert tasks[:20] == list(map(generate_messy, range(20)))
    assert {shown for _, shown in tasks} == {1, 2, 3, 4}
    assert sum(len(rows) >= 25 for rows, _ in tasks) > 100
    for rows, _ in tasks:
        assert len({row.inputs for row in rows}) == len(rows)
        assert len({len(row.inputs) for row in rows}) == 1


def test_a_seed_gives_the_same_pool_of_several_programs():
    pools = [*chain(*map(pools_of, range(30)))]
    assert len(pools) > 15
    for pool, earlier in zip(pools, corpus(RANKER), strict=False):
        assert len(pool.right) > 1
        assert np.array_equal(pool.right, earlier.right)
        assert np.array_equal(pool.request["features"], earlier.request["features"])


def test_a_traces_best_branches_make_up_the_whole_output():
    def reaches_the_end(trace):
        is_piece = np.delete(trace.regrets == 0, RULES.index("concat"), 1).any(1)
        places, reached = trace.request["places"], {0}
        for _, start, stop in places[is_piece]:
            reached |= {stop} if start in reached else set()
        return places.max() in reached

    # The best program for a conditional or a loop may be made with no rule of the search's own.
    assert np.mean(list(map(reaches_the_end, corpus(BRANCHES)))) > 0.95


def test_the_best_branch_is_among_the_top_two():
    figures = training.validate(shipped(BRANCHES), seed=0)
    assert figures[TOP_TWO] > 0.9
    assert figures[TOP_TWO] == pytest.approx(find(BRANCHES).card.validation[TOP_TWO], abs=0.03)
    assert figures["mean error of the cost's logarithm"] < 0.25


def test_the_learned_ranker_beats_the_written_one_on_fresh_tasks():
    figures = training.validate(shipped(RANKER), seed=0)
    assert figures["share of tasks right"] > figures["share right by the written ranker"] + 0.02


@pytest.mark.parametrize("model", [BRANCHES, RANKER], ids=lambda model: model.name)
def test_training_learns(model):
    network = with_corpus(ARCHITECTURES[model.name](), model)
    before = training.validate(network.eval(), seed=0)["loss"]
    training.train(network.train(), seed=0, steps=40)
    assert training.validate(network.eval(), seed=0)["loss"] < 0.9 * before


@pytest.mark.parametrize(("model", "field"), [(BRANCHES, "model"), (RANKER, "ranker_model")])
def test_a_users_own_weights_are_trained_and_used(model, field, tmp_path):
    card = json.loads(cli("train", model.name, "--steps", 2, "-o", tmp_path).stdout)
    asked = as_lines([task(("3 March 2024", "2024-03"), inputs=[["12/25/2023"], ["May 2020"]])])
    (result,) = from_lines(cli("solve", "-", "--models", tmp_path, input=asked).stdout)
    assert (result["status"], result["settings"][field]) == ("solved", card["version"])
    assert card["version"] != find(model).card.version


@pytest.mark.parametrize("place", [(1, 0, 1), (0, -1, 1), (0, 0, 10_000)])
def test_a_question_about_no_text_is_refused(place):
    network = ARCHITECTURES[BRANCHES.name]()
    request = dict(corpus(BRANCHES)[0].request)
    network.check(request)
    request["places"] = np.array([place] * len(request["places"]))
    with pytest.raises(ValueError, match="outside"):
        network.check(request)


def test_a_text_longer_than_any_search_sends_is_refused():
    request = dict(corpus(BRANCHES)[0].request, characters=np.zeros((1, 100_000, 2), np.uint8))
    with pytest.raises(ValueError, match="256 characters"):
        ARCHITECTURES[BRANCHES.name]().check(request)
