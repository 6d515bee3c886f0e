"""Ten minutes of mixed work on a cluster whose parts are killed at random."""

import json
import signal
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from random import Random
from statistics import median
from threading import Event
from time import monotonic, sleep

import psutil
import psycopg
import redis

from bench.cluster import warm_cluster
from bench.generate import list_task, small_task
from deploy.local.commands import Command
from deploy.local.stack import Cluster
from tests.helpers import endless

_TASKS_AND_RESULTS = """
    SELECT sum(total)::int, sum((SELECT count(*) FROM results WHERE job_id = id))::int
    FROM jobs WHERE NOT interactive AND state <> 'hidden'
"""
_SECONDS_FOR_A_JOB = 120
_PERIODS = 5
# From the second period to the last: the first is for warming up.
_MOST_GROWTH = 1.1
_SLACK = {"Redis keys": 3, "connections": 3}


def soak(seconds: float = 600) -> Iterator[str]:
    """Ten minutes of mixed jobs, with a random fault about every ten seconds."""
    with warm_cluster(1, 1, 1) as cluster, ThreadPoolExecutor() as threads:
        # Its first API and worker are never killed, so that a leak has time to show.
        apis, is_over = [cluster.api, cluster.deployment.serve()], Event()
        clients = [
            threads.submit(_send_work, api, Random(seed), is_over) for seed, api in enumerate(apis)
        ]
        watcher = threads.submit(_watch, cluster, seconds, is_over)
        try:
            faults = _cause_faults(cluster, apis[1], seconds)
        finally:
            is_over.set()
        statuses = sum((client.result() for client in clients), Counter())
        accepted, results = _query(cluster, _TASKS_AND_RESULTS)
    yield f"{faults.total()} faults: {dict(faults)}"
    yield f"{accepted:,} tasks accepted, {results:,} results stored: {dict(statuses)}"
    is_sound = accepted == results == statuses.total() and not statuses["failed"]
    for name, periods in watcher.result().items():
        medians = list(map(median, periods))
        yield f"{name}: {', '.join(f'{m:.0f}' for m in medians)}; most {max(map(max, periods)):.0f}"
        is_sound &= medians[-1] <= medians[1] * _MOST_GROWTH + _SLACK.get(name, 0)
    if not is_sound:
        raise AssertionError("a task was lost or failed, or something grew")


def _send_work(api: Command, random: Random, is_over: Event) -> Counter[str]:
    """Gives the statuses of its jobs' results. Each of its pauses lets a search be shared."""
    statuses: Counter[str] = Counter()
    while not is_over.is_set():
        tasks = [small_task(random) for _ in range(random.randrange(1, 400))]
        tasks += [list_task(random, 4) for _ in range(5)] + [endless(timeout=1), {}]
        random.shuffle(tasks)
        results = list(_results(api, api.client.submit(tasks)["id"]))
        if [result["id"] for result in results] != [str(n + 1) for n in range(len(tasks))]:
            raise AssertionError("a job's results are not its tasks'")
        statuses.update(result["status"] for result in results)
        for _ in range(5):
            if api.client.solve_task(small_task(random))["status"] != "solved":
                raise AssertionError("an easy task was not solved")
        is_over.wait(random.random())
    return statuses


def _results(api: Command, job: str) -> Iterator[dict]:
    deadline = monotonic() + _SECONDS_FOR_A_JOB
    for lines in api.client.result_lines(job):
        if monotonic() > deadline:
            raise AssertionError("a task got no result")
        yield from map(json.loads, lines)


def _cause_faults(cluster: Cluster, api: Command, seconds: float) -> Counter[str]:
    random, start, caused = Random(0), monotonic(), Counter[str]()

    def restart(stop: Callable[[], object], begin: Callable[[], object]) -> None:
        stop()
        sleep(random.uniform(0, 3))
        begin()

    def faults(worker: Command) -> dict[str, Callable[[], None]]:
        ours = {
            "kill a worker": lambda: restart(worker.stop, worker.start),
            "stop a worker": lambda: restart(lambda: worker.stop(signal.SIGTERM), worker.start),
            "kill a search process": lambda: random.choice(worker.children()).kill(),
            "kill an API": lambda: restart(api.stop, api.start),
        }
        stores = {
            "kill Redis": lambda: restart(cluster.redis.kill, cluster.redis.start),
            "crash Postgres": lambda: restart(cluster.postgres.kill, cluster.postgres.start),
        }
        # A restart would hide leaked keys and connections, so the stores get only the first half.
        return ours | stores if monotonic() - start < seconds / 2 else ours

    while monotonic() - start < seconds:
        sleep(random.uniform(4, 12))
        name, fault = random.choice(list(faults(random.choice(cluster.workers[1:])).items()))
        fault()
        caused[name] += 1
    return caused


def _watch(cluster: Cluster, seconds: float, is_over: Event) -> dict[str, list[list[float]]]:
    """Samples of each measure, a second apart, for each period."""
    api, worker = (psutil.Process(c.process.pid) for c in (cluster.api, cluster.workers[0]))
    connections = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'synthmill'"
    measures: dict[str, Callable[[], float]] = {
        "API, MB": lambda: _megabytes(api),
        "worker, MB": lambda: _megabytes(worker),
        "its search processes, MB": lambda: _megabytes(*worker.children()),
        "open files of both": lambda: api.num_fds() + worker.num_fds(),
        "Redis keys": cluster.redis.client.dbsize,
        "Redis, kB": lambda: cluster.redis.client.info("memory")["used_memory"] / 1024,
        "connections": lambda: _query(cluster, connections)[0],
    }
    start, samples = monotonic(), {name: [[] for _ in range(_PERIODS)] for name in measures}
    while not is_over.wait(1):
        period = min(int((monotonic() - start) / seconds * _PERIODS), _PERIODS - 1)
        for name, measure in measures.items():
            with suppress(psycopg.OperationalError, redis.ConnectionError, psutil.NoSuchProcess):
                samples[name][period].append(measure())
    return samples


def _megabytes(*processes: psutil.Process) -> float:
    return sum(process.memory_info().rss for process in processes) / 2**20


def _query(cluster: Cluster, sql: str) -> tuple:
    return cluster.postgres.query(cluster.deployment.database_url.rpartition("/")[2], sql)[0]
