"""The cluster, on real servers that share this machine's cores with it."""

import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from random import Random
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from time import perf_counter, sleep
from typing import NamedTuple

import psutil
from sqlalchemy import Engine, event

from bench.command import Json, solve
from bench.generate import list_task, small_task
from synthmill.store.database import Database
from synthmill.store.leases import Queue
from synthmill.store.schema import migrate
from tests.deployment import Command, Deployment
from tests.helpers import endless
from tests.servers import Postgres, Redis, eventually
from tests.store.samples import add_job, places_of, results_for


class Cluster(NamedTuple):
    api: Command
    workers: list[Command]
    postgres: Postgres
    redis: Redis


@contextmanager
def _cluster(*concurrencies: int) -> Iterator[Cluster]:
    with TemporaryDirectory() as folder, Postgres() as postgres, Redis() as redis:
        urls = {"database_url": postgres.new_database(), "redis_url": redis.url}
        with Deployment(Path(folder), **urls) as deployment:
            deployment.run("migrate", check=True)
            api, workers = deployment.serve(), list(map(deployment.worker, concurrencies))
            api.client.solve_task(small_task(Random(0)))
            sleep(1)
            yield Cluster(api, workers, postgres, redis)


def _small_tasks(count: int) -> Iterator[Json]:
    random = Random(0)
    return (small_task(random) for _ in range(count))


def _batch(count: int, cluster: Cluster | None) -> float:
    run = solve(_small_tasks(count), *(["--server", cluster.api.url] if cluster else []), jobs=2)
    if [result["status"] for result in run.results] != ["solved"] * count:
        raise AssertionError("a small task went unsolved")
    return run.seconds


def throughput() -> Iterator[str]:
    """20,000 small text tasks on 2 processes, from start to exit. The median of three turns."""
    with _cluster(2) as cluster:
        turns = [(_batch(20_000, None), _batch(20_000, cluster)) for _ in range(3)]
    local, remote = map(median, zip(*turns, strict=True))
    share = median(local / remote for local, remote in turns)
    yield f"local: {local:.1f} s; --server: {remote:.1f} s; {share:.0%} of the throughput"


def ten_times_the_job() -> Iterator[str]:
    """20,000 and then 200,000 tasks, with the most memory that each process has had by then."""
    with _cluster(2) as cluster:
        for count in 20_000, 200_000:
            seconds, worker = _batch(count, cluster), cluster.workers[0]
            api, main = (_peak_megabytes(command.process.pid) for command in (cluster.api, worker))
            search = max(_peak_megabytes(child.pid) for child in worker.children())
            yield f"{count:,}: {seconds:.1f} s; API {api} MB, worker {main} MB, search {search} MB"


def _peak_megabytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) >> 10


def interactive() -> Iterator[str]:
    """200 easy tasks to POST /v1/solve, one at a time, beside a batch on every process."""
    loads = {"idle": [], "small tasks": _small_tasks(60_000), "5 s timeouts": [endless()] * 100}
    with _cluster(2) as (api, *_):
        for label, tasks in loads.items():
            job, times = api.client.submit(tasks), []
            for task in _small_tasks(200):
                sleep(0.03)
                times.append(_timed(lambda task=task: api.client.solve_task(task)))
            if tasks and api.client.cancel(job["id"])["state"] != "cancelled":
                raise AssertionError("the batch ended too soon")
            p95 = quantiles(times, n=20)[-1]
            yield f"{label}: median {1000 * median(times):.0f} ms, p95 {1000 * p95:.0f} ms"


def _timed(action: Callable[[], object]) -> float:
    start = perf_counter()
    action()
    return perf_counter() - start


def _hard_tasks(length: int, least_nodes: int, count: int) -> list[Json]:
    """The first generated tasks whose proof takes so many nodes, and less than 15 s."""
    random, found = Random(length), []
    while len(found) < count:
        tasks = [list_task(random, length) | {"stop": "optimal"} for _ in range(20)]
        for task, result in zip(
            tasks, solve(tasks, "--timeout", "15", jobs=2).results, strict=True
        ):
            if result["optimal"] and result["stats"]["nodes"] >= least_nodes:
                found.append(task)
    return found[:count]


def shared_search() -> Iterator[str]:
    """List tasks to a proof, one at a time. The clusters take turns, with their kernels loaded."""
    groups = {"five": _hard_tasks(5, 200, 12), "six": _hard_tasks(6, 600, 6)}
    shapes = (1,), (2,), (1, 1), (16,)
    with ExitStack() as stack:
        clients = [stack.enter_context(_cluster(*shape)).api.client for shape in shapes]
        for client, shape in zip(clients, shapes, strict=True):
            list(client.results(client.submit([endless()] * sum(shape), timeout=5)["id"]))
        for label, tasks in groups.items():
            turns = [
                [
                    next(client.results(client.submit([task], timeout=300)["id"]))
                    for client in clients
                ]
                for task in tasks * 2
            ]
            alone = [turn[0] for turn in turns]
            each = _total(alone, "seconds") / len(alone)
            yield f"{len(tasks)} tasks of {label} statements, twice: {each:.1f} s each on 1 process"
            for place, shape in list(enumerate(shapes))[1:]:
                shared = [turn[place] for turn in turns]
                yield f"  {' + '.join(map(str, shape))}: {_against(alone, shared)}"


def _against(alone: list[Json], shared: list[Json]) -> str:
    costs = [[(r["programs"][0]["cost"], r["optimal"]) for r in rs] for rs in (alone, shared)]
    if costs[0] != costs[1]:
        raise AssertionError("sharing changed a cost or a proof")
    return (
        f"{_total(alone, 'seconds') / _total(shared, 'seconds'):.2f} times as fast, "
        f"{_total(shared, 'nodes') / _total(alone, 'nodes'):.2f} times the nodes, "
        f"{_total(shared, 'workers') / len(shared):.1f} processes took part"
    )


def _total(results: list[Json], name: str) -> float:
    return sum(result["stats"][name] for result in results)


def recovery() -> Iterator[str]:
    """The longest wait for the next result of 20,000 small tasks, on two workers, with a fault."""

    def restart(part: Command | Postgres | Redis) -> None:
        (part.stop if isinstance(part, Command) else part.kill)()
        part.start()

    with _cluster(1, 1) as (api, workers, postgres, redis):
        faults = {
            "none": lambda: None,
            "kill -9 a worker's children": lambda: [c.kill() for c in workers[0].children()],
            "kill -9 a worker": lambda: (workers[0].stop(), None),
            "SIGTERM a worker": lambda: workers[0].stop(signal.SIGTERM),
            "kill -9 the API and start it": lambda: restart(api),
            "crash Postgres and start it": lambda: restart(postgres),
            "kill -9 Redis and start it empty": lambda: restart(redis),
        }
        for label, fault in faults.items():
            longest, last = 0.0, perf_counter()
            results = api.client.results(api.client.submit(_small_tasks(20_000))["id"])
            for place, result in enumerate(results, 1):
                if (result["id"], result["status"]) != (str(place), "solved"):
                    raise AssertionError(f"result {place} is wrong")
                if place > 2000:
                    longest = max(longest, perf_counter() - last)
                last = perf_counter()
                if place == 2000:
                    fault()
            yield f"{label}: {longest:.1f} s"
            if workers[0].process.poll() is not None:
                workers[0].start()


def cancel() -> Iterator[str]:
    """From the request until no process is busy, and then until a new job is done. Worst of 5."""
    with _cluster(2) as (api, (worker,), *_):
        for label, count in ("a batch", 10), ("a shared search", 1):
            free, done = [], []
            for _ in range(5):
                job = api.client.submit([endless()] * count, timeout=60)
                eventually(lambda: worker.busy() == 2)
                sleep(2)
                start = perf_counter()
                api.client.cancel(job["id"])
                eventually(lambda: worker.busy() == 0)
                free.append(perf_counter() - start)
                list(api.client.results(api.client.submit(_small_tasks(2))["id"]))
                done.append(perf_counter() - start)
            yield f"{label}: {max(free):.2f} s and {max(done):.2f} s"


def costs() -> Iterator[str]:
    """Processor time and traffic of each part, for one worker with 2 processes."""
    with _cluster(2) as cluster:
        api = cluster.api

        def run(tasks: list[Json], **settings: float) -> Callable[[], object]:
            return lambda: list(api.client.results(api.client.submit(tasks, **settings)["id"]))

        solves = list(_small_tasks(500))
        run([endless()] * 2, timeout=1)()
        yield _cost(cluster, "second when idle", 20, lambda: sleep(20))
        yield _cost(cluster, "small task", 40_000, run(list(_small_tasks(40_000))))
        yield _cost(cluster, "lease of one slow task", 200, run([endless()] * 200, timeout=0.3))
        yield _cost(cluster, "/v1/solve", 500, lambda: list(map(api.client.solve_task, solves)))
        yield _cost(cluster, "second of a shared search", 20, run([endless()], timeout=20))
        yield _job_row_lock(cluster)


def _job_row_lock(cluster: Cluster) -> str:
    """From asking for the lock until the commit, as a worker sees it."""
    database, asked, held = Database(cluster.postgres.new_database()), [], []
    migrate(database)
    queue, job = Queue(database), add_job(database, 60_000)

    def note(_connection: object, _cursor: object, statement: str, *_: object) -> None:
        if "FOR NO KEY UPDATE" in statement:
            asked.append(perf_counter())

    event.listen(Engine, "before_cursor_execute", note)
    while claim := queue.claim(job, 300):
        queue.settle(claim.lease, results_for(places_of(claim)), keep=())
        held.append(perf_counter() - asked.pop())
    event.remove(Engine, "before_cursor_execute", note)
    return f"storing a lease's results locks the job's row for {1000 * median(held):.1f} ms"


def _cost(cluster: Cluster, unit: str, count: int, action: Callable[[], object]) -> str:
    def processor(pid: int, children: bool = False) -> float:
        process = psutil.Process(pid)
        times = [p.cpu_times() for p in (process, *(process.children() if children else ()))]
        return 1000 * sum(sum(t[:4] if children else t[:2]) for t in times)

    def counters() -> dict[str, float]:
        ((log, transactions),) = cluster.postgres.query(
            "postgres",
            "SELECT pg_current_wal_lsn() - '0/0', pg_snapshot_xmax(pg_current_snapshot())::text",
        )
        sleep(0.2)  # Until that connection's process has ended.
        scripts = cluster.redis.client.info("commandstats").get("cmdstat_evalsha", {})
        return {
            "API ms": processor(cluster.api.process.pid),
            "worker ms": processor(cluster.workers[0].process.pid),
            "Postgres ms": processor(cluster.postgres.process.pid, children=True),
            "Redis ms": processor(cluster.redis.process.pid),
            "write transactions": int(transactions),
            "kB of WAL": float(log) / 1000,
            "leases": cluster.workers[0].metric("synthmill_queue_wait_seconds_count"),
            "frontier exchanges": scripts.get("calls", 0),
        }

    before = counters()
    action()
    each = (f"{(value - before[name]) / count:.3g} {name}" for name, value in counters().items())
    return f"per {unit}: {', '.join(each)}"
