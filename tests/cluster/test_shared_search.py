import json
from random import Random

import pytest

import synthmill
from bench.generate import list_task
from deploy.local.servers import eventually
from tests.helpers import endless, small_tasks, task
from tests.plug_ins import on_path, write_plug_ins

HARD = list_task(Random(11), 5) | {"stop": "optimal", "timeout": 100, "policy": "none"}


@pytest.fixture(scope="module")
def best_cost():
    result = synthmill.solve_task(HARD)
    assert result["optimal"]
    return result["programs"][0]["cost"]


def solved(api, job):
    (result,) = api.client.results(job["id"])
    assert (result["status"], result["optimal"]) == ("solved", True)
    return result


@pytest.fixture
def dawdling(cluster):
    """Searches are slow until this file exists."""
    cluster.environment["SYNTHMILL_DAWDLE_UNTIL"] = str(cluster.folder / "hurry")
    return cluster.folder / "hurry"


def test_the_worker_that_finds_the_best_program_is_killed(cluster, dawdling, redis, best_cost):
    cluster.environment["SYNTHMILL_HELPER_DIES"] = "yes"
    api, workers = cluster.serve(), [cluster.worker(), cluster.worker()]
    result = solved(api, api.client.submit([HARD]))
    assert (result["programs"][0]["cost"], result["stats"]["workers"]) == (best_cost, 2)
    (owner,) = (worker for worker in workers if worker.process.poll() is None)
    assert owner.metric("synthmill_tasks_total") == 1
    assert redis.search_keys() == []


# Its operator is slow in every process until a file exists, so that the test sets the pace.
PAIRS = """
import os, time, synthmill
pairs = synthmill.Language("pairs")

@pairs.operator
def pair(a: int, b: int) -> int:
    if not os.path.exists(os.environ["HURRY"]):
        time.sleep(0.01)
    return (1000 * a + b * b) % 1_000_003
"""


def pair(a, b):
    return (1000 * a + b * b) % 1_000_003


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["none", "helper killed"])
def test_a_plug_in_is_shared_with_no_code_of_its_own(cluster, redis, tmp_path, fault):
    (site := tmp_path / "site").mkdir()
    write_plug_ins(site, {"pairs": PAIRS})
    cluster.environment |= on_path(site) | {"HURRY": str(hurry := tmp_path / "hurry")}
    rows = [(2, 3), (7, 5), (11, 4)]
    pairs = [((a, b), pair(pair(pair(a, b), pair(b, b)), pair(pair(b, a), a))) for a, b in rows]
    api, owner = cluster.serve(), cluster.worker()
    job = api.client.submit([task(*pairs, domain="pairs", stop="optimal", timeout=100)])
    eventually(owner.busy)
    helper = cluster.worker()

    def owners_news():
        return [redis.client.hget(key, "owner") for key in redis.search_keys("state")]

    eventually(lambda: any(json.loads(each)["roster"] for each in filter(None, owners_news())))
    if fault == "helper killed":
        helper.process.kill()
    hurry.touch()
    result = solved(api, job)
    assert (result["programs"][0]["cost"], result["stats"]["workers"]) == (13, 2)
    eventually(lambda: not redis.search_keys() and not owner.busy())


@pytest.mark.slow
@pytest.mark.parametrize("loss", ["flush", "restart"])
def test_redis_is_emptied_during_a_shared_search(cluster, dawdling, redis, best_cost, loss):
    api, worker = cluster.serve(), cluster.worker(2)
    job = api.client.submit([HARD])
    eventually(lambda: redis.search_keys("took_part"))
    redis.client.flushall() if loss == "flush" else (redis.kill(), redis.start())
    dawdling.touch()
    assert solved(api, job)["programs"][0]["cost"] == best_cost
    assert worker.process.poll() is None
    assert redis.search_keys() == []


@pytest.mark.slow
def test_helpers_make_way_for_tasks_and_cancelling_frees_everything(cluster, redis):
    api, workers = cluster.serve(), [cluster.worker(2), cluster.worker()]
    job = api.client.submit([endless(timeout=500)])
    eventually(lambda: [worker.busy() for worker in workers] == [2, 1])
    eventually(lambda: sum(worker.metric("synthmill_frontier_nodes") for worker in workers))
    assert len(list(api.client.results(api.client.submit(small_tasks(50))["id"]))) == 50
    eventually(lambda: [worker.busy() for worker in workers] == [2, 1])

    api.client.cancel(job["id"])
    eventually(lambda: not any(worker.busy() for worker in workers) and not redis.search_keys())
    assert [worker.metric("synthmill_frontier_nodes") for worker in workers] == [0, 0]


@pytest.mark.slow
def test_a_default_text_search_is_shared_and_claims_no_proof_it_lacks(cluster):
    words = [[f"{letter}{n}x" for n in range(83)] for letter in "pq"]
    order = [(34 * n) % 83 for n in range(83)]
    pairs = [(" ".join(some), "/".join(some[n] for n in order)) for some in words]
    api, _ = cluster.serve(), cluster.worker(2)
    (result,) = api.client.results(api.client.submit([task(*pairs, timeout=60, accept=True)])["id"])
    assert (result["status"], result["settings"]["strategy"]) == ("solved", "threshold")
    assert (result["stats"]["workers"], result["optimal"]) == (2, False)
