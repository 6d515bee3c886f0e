"""A batch on real servers, while parts of them are killed."""

import signal
import subprocess
from contextlib import suppress
from threading import Thread

import psutil
import pytest

from deploy.local.commands import SYNTHMILL, Deployment
from deploy.local.servers import Postgres, Redis, eventually, find, has_ended
from synthmill.store.leases import LEASE_SECONDS
from tests.helpers import endless, small_tasks, task

READY = "synthmill_worker_ready"
TAKEN_BACK = "synthmill_leases_taken_back_total"


class Batch:
    """Each worker is inside a task that can't end before `finish`, with more work to come."""

    def __init__(self, cluster, postgres, workers=2):
        self.postgres, self.database = postgres, cluster.database_url.rpartition("/")[2]
        self.api, self.workers = cluster.serve(), [cluster.worker() for _ in range(workers)]
        self.go = cluster.folder / "go"
        waits = task(("a b", "b"), id=f"wait:{self.go}", timeout=100)
        mix = [*small_tasks(200), task(("a", "b"), ("a", "c")), {}]
        self.statuses = ["solved"] * 200 + ["conflict", "invalid"]
        self.statuses = self.statuses + ["solved"] * workers + self.statuses * 4
        self.job = self.api.client.submit([*mix, *[waits] * workers, *mix * 4])["id"]
        self.results = []
        self.reader = Thread(target=self.results.extend, args=[self.api.client.results(self.job)])
        self.reader.daemon = True
        self.reader.start()
        held = "SELECT sum(stop - start), min(start) FROM chunks WHERE token IS NOT NULL"
        eventually(lambda: self.query(held) == [(workers, len(mix))])

    def query(self, sql):
        return self.postgres.query(self.database, sql)

    def finish(self):
        self.go.touch()
        self.reader.join(100)
        assert [result["status"] for result in self.results] == self.statuses
        total = len(self.statuses)
        assert self.query("SELECT count(*), count(DISTINCT place) FROM results") == [(total, total)]
        job = self.api.client.job(self.job)
        assert (job["state"], job["finished"], sum(job["counts"].values())) == (
            "done",
            total,
            total,
        )


@pytest.fixture
def batch(cluster, postgres):
    return Batch(cluster, postgres)


def test_a_search_process_is_killed(batch):
    children = batch.workers[0].children()
    for child in children:
        child.kill()
    eventually(lambda: len(set(batch.workers[0].children()) - set(children)) == len(children))
    batch.finish()


def test_a_whole_worker_is_killed(batch):
    children = batch.workers[0].children()
    batch.workers[0].stop()
    eventually(lambda: all(map(has_ended, children)))
    batch.finish()
    assert batch.workers[1].metric(TAKEN_BACK, of="tasks") >= 1


@pytest.mark.slow
def test_a_frozen_worker_comes_back_too_late_and_stores_nothing(batch):
    batch.workers[0].process.send_signal(signal.SIGSTOP)
    batch.finish()
    batch.workers[0].process.send_signal(signal.SIGCONT)
    eventually(lambda: batch.workers[0].busy() == 0)
    batch.workers[0].stop(signal.SIGTERM)
    batch.finish()


@pytest.mark.slow
def test_sigterm_hands_work_back_at_once_and_is_no_crash(batch):
    for worker in batch.workers:
        for child in worker.children():  # As systemd does.
            child.terminate()
        assert worker.stop(signal.SIGTERM) == 0
    assert batch.query("SELECT count(token), max(crashes) FROM chunks") == [(0, 0)]
    batch.workers[0].start()
    batch.finish()


@pytest.mark.slow
def test_the_api_is_killed(batch):
    batch.api.stop()
    batch.go.touch()
    eventually(lambda: batch.query("SELECT state FROM jobs") == [("done",)])
    batch.api.start()
    batch.finish()


@pytest.mark.slow
def test_postgres_crashes_for_longer_than_a_lease(batch, postgres):
    postgres.kill()
    batch.go.touch()
    http = batch.api.http
    for response in http.post("/v1/jobs", json={"tasks": [{}]}), http.get("/readyz"):
        assert (response.status_code, response.headers["retry-after"]) == (503, "1")
    assert http.get("/healthz").is_success
    assert batch.api.metric("synthmill_database_up") == 0
    worker = batch.workers[1]
    eventually(lambda: worker.http.get("/readyz").status_code == 503)
    assert (worker.http.get("/healthz").status_code, worker.metric(READY)) == (200, 0)
    batch.reader.join(LEASE_SECONDS + 1)
    late = batch.workers[0].process  # It is the last to connect again.
    late.send_signal(signal.SIGSTOP)
    postgres.start()
    eventually(lambda: any(e["event"] == "the database is back" for e in batch.workers[1].events()))
    late.send_signal(signal.SIGCONT)
    batch.finish()
    assert batch.query("SELECT count(*) FROM jobs") == [(1,)]
    eventually(lambda: (worker.http.get("/readyz").status_code, worker.metric(READY)) == (200, 1))
    assert [worker.metric(TAKEN_BACK) for worker in batch.workers] == [0, 0]
    assert postgres.password not in "".join(c.log.read_text() for c in (batch.api, *batch.workers))


@pytest.mark.slow
def test_a_postgres_that_hangs_gives_503_and_keeps_no_worker_from_stopping(batch, postgres):
    server = psutil.Process(postgres.process.pid)
    processes = [server, *server.children()]
    try:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.suspend()
        batch.go.touch()
        assert batch.api.http.post("/v1/jobs", json={"tasks": [{}]}).status_code == 503
        assert batch.workers[0].stop(signal.SIGTERM) == 0
    finally:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.resume()
    batch.finish()


@pytest.mark.slow
def test_a_dump_from_the_middle_of_a_job_finishes_it_on_another_server(batch, cluster, tmp_path):
    dump = subprocess.check_output([find("pg_dump"), "--format=custom", cluster.database_url])
    for command in batch.workers:
        command.stop()
    batch.go.touch()
    (tmp_path / "elsewhere").mkdir()
    with Postgres() as postgres, Redis() as redis:
        url = postgres.new_database()
        restore = find("pg_restore"), "--no-owner", "--single-transaction", "--dbname", url
        subprocess.run(restore, input=dump, check=True)
        with Deployment(tmp_path / "elsewhere", database_url=url, redis_url=redis.url) as elsewhere:
            client = elsewhere.serve().client
            assert 0 < client.job(batch.job)["finished"] < len(batch.statuses)
            elsewhere.worker()
            results = list(client.results(batch.job))
            assert sum(client.job(batch.job)["counts"].values()) == len(batch.statuses)
    assert [result["status"] for result in results] == batch.statuses
    assert results[: len(batch.results)] == batch.results != []
    batch.workers[0].start()
    batch.finish()


def test_redis_is_killed_and_comes_back_empty(batch, redis):
    redis.kill()
    batch.finish()
    assert batch.api.client.solve_task(small_tasks(1)[0])["status"] == "solved"
    redis.start()
    # Only a Celery message can bring the other worker to a search.
    job = batch.api.client.submit([endless(timeout=100)])
    eventually(lambda: [worker.busy() for worker in batch.workers] == [1, 1])
    batch.api.client.cancel(job["id"])
    assert redis.password not in "".join(c.log.read_text() for c in (batch.api, *batch.workers))


@pytest.mark.slow
def test_everything_may_start_before_the_servers(cluster, postgres, redis):
    postgres.kill()
    redis.kill()
    migration = subprocess.Popen([SYNTHMILL, "migrate", "--wait", "100"], env=cluster.environment)
    api, worker = cluster.serve(), cluster.worker()
    assert [command.http.get("/readyz").status_code for command in (api, worker)] == [503, 503]
    assert (cluster.run("migrate", "--wait", 1).returncode, migration.poll()) == (2, None)
    postgres.start()
    assert migration.wait() == 0
    redis.start()
    assert api.client.solve_task(small_tasks(1)[0])["status"] == "solved"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "status"), [("crash", "failed"), ("raise", "failed"), ("hang", "timeout")]
)
def test_a_task_that_ruins_its_process_costs_no_other(cluster, fault, status):
    api, worker, tasks = cluster.serve(), cluster.worker(2), small_tasks(300)
    tasks[150] = task(("hunter2", "h"), id=fault, timeout=0.5)
    job = api.client.submit(tasks)["id"]
    statuses = [result["status"] for result in api.client.results(job)]
    assert statuses == ["solved"] * 150 + [status] + ["solved"] * 149
    failures = [(e["job"], e["task"]) for e in worker.events() if e["event"] == "task failed"]
    assert failures == [(job, 150)] * (status == "failed")
    assert "hunter2" not in worker.log.read_text()


@pytest.mark.slow
def test_a_task_that_kills_its_whole_worker_costs_no_other(cluster):
    api, worker, tasks = cluster.serve(), cluster.worker(2), small_tasks(60)
    tasks[30]["id"] = "crash worker"
    # It is running at every crash that it is allowed to be at.
    bystander = api.client.submit([endless(timeout=3)])["id"]
    job = api.client.submit(tasks)["id"]

    def is_done():
        if worker.process.poll() is not None:
            worker.start(wait=False)
        return all(found["state"] == "done" for found in api.client.jobs())

    eventually(is_done, seconds=180)
    statuses = [result["status"] for result in api.client.results(job)]
    assert statuses == ["solved"] * 30 + ["failed"] + ["solved"] * 29
    assert api.client.job(bystander)["counts"] == {"timeout": 1}


@pytest.mark.slow
def test_a_slow_task_holds_up_nothing_that_was_leased_with_it(cluster):
    api, tasks = cluster.serve(), small_tasks(1000)
    tasks[500] |= {"id": f"wait:{cluster.folder / 'never'}", "timeout": 500}
    cluster.worker(), cluster.worker()
    job = api.client.submit(tasks)["id"]
    eventually(lambda: api.client.job(job)["finished"] == 999)
