from collections.abc import Callable, Iterator
from statistics import median
from time import perf_counter, sleep

import psutil
from sqlalchemy import Engine, event

from bench.cluster import warm_cluster
from bench.command import Json
from bench.generate import small_tasks
from deploy.local.stack import Cluster
from synthmill.store.database import Database
from synthmill.store.leases import Queue
from synthmill.store.schema import migrate
from tests.helpers import endless
from tests.store.samples import add_job, places_of, results_for


def costs() -> Iterator[str]:
    """Processor time and traffic of each part, for one worker with 2 processes."""
    with warm_cluster(2) as cluster:
        api = cluster.api

        def run(tasks: list[Json], **settings: float) -> Callable[[], object]:
            return lambda: list(api.client.results(api.client.submit(tasks, **settings)["id"]))

        solves = list(small_tasks(500))
        run([endless()] * 2, timeout=1)()
        yield _cost(cluster, "second when idle", 20, lambda: sleep(20))
        yield _cost(cluster, "small task", 40_000, run(list(small_tasks(40_000))))
        yield _cost(cluster, "lease of one slow task", 200, run([endless()] * 200, timeout=0.3))
        yield _cost(cluster, "/v1/solve", 500, lambda: list(map(api.client.solve_task, solves)))
        yield _cost(
            cluster, "second of a shared search", 20, run([endless(policy="none")], timeout=20)
        )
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
