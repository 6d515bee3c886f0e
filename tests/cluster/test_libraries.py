"""Learning through the API, Celery workers and Postgres."""

import subprocess

import pytest

from deploy.local.commands import SYNTHMILL
from deploy.local.servers import eventually
from synthmill.models.library import files
from tests import steps
from tests.helpers import as_lines, cli
from tests.steps import MOTIF, holding, motif_tasks, steps_task

pytestmark = pytest.mark.slow

WORK = 30_000
TAKEN_BACK = "synthmill_leases_taken_back_total"


def start_worker(cluster, name):
    """Each has its own copy of the plug-in, so that it can be held up alone."""
    site = cluster.folder / name
    cluster.environment = cluster.environment | steps.install(site)
    return cluster.worker(1, "--reserve", 0), site


def shared_writes(redis):
    return redis.client.info("commandstats").get("cmdstat_pexpire", {}).get("calls", 0)


def test_learning_survives_killed_workers_and_gives_the_local_library(
    cluster, redis, tmp_path, request
):
    tasks, local, remote = tmp_path / "tasks.jsonl", tmp_path / "local", tmp_path / "remote"
    tasks.write_text(as_lines([*motif_tasks(12, 1), *motif_tasks(6, 2)]))
    own = cluster.environment = cluster.environment | steps.install(tmp_path / "own")
    api, (first, site) = cluster.serve(), start_worker(cluster, "first")
    learn = "learn", str(tasks), "--max-work", str(WORK), "--rounds"
    on_server = "--server", api.url, "-o", str(remote)

    cli(*learn, 1, *on_server, env=own, check=True)
    after_one_round = files.load(remote)
    with holding(site) as wait:
        second_round = subprocess.Popen([SYNTHMILL, *learn, "2", *on_server], env=own)
        request.addfinalizer(second_round.kill)
        wait()
        assert next(api.client.jobs())["settings"]["library"] == after_one_round.version
        second, site = start_worker(cluster, "second")
        first.stop()
    cli(*learn, 2, "--jobs", 1, "-o", local, env=own, check=True)
    assert second_round.wait(120) == 0
    assert second.metric(TAKEN_BACK) > 0
    library = files.load(remote)
    assert library == files.load(local) != after_one_round
    assert library.functions
    assert library.network
    assert (api.client.libraries(), list(api.client.jobs())) == ([], [])

    job = api.client.submit(motif_tasks(12, 1), max_work=WORK)["id"]
    assert len(list(api.client.results(job))) == 12
    with holding(site) as wait:
        learning = api.client.learn_library(job)["id"]
        wait()
        start_worker(cluster, "third")
        second.stop()
    (result,) = api.client.results(learning)
    assert [each["id"] for each in api.client.libraries()] == result["outputs"]

    # Last, since it is quicker than another cluster: only a search without a library uses Redis.
    unsolvable, before = steps_task(MOTIF * 9 + ["double"] * 9), shared_writes(redis)
    result = api.client.solve_task(unsolvable, timeout=0.5, library=result["outputs"][0])
    assert (result["status"], shared_writes(redis)) == ("timeout", before)
    api.client.submit([unsolvable], timeout=100)
    eventually(lambda: shared_writes(redis) > before)
