import signal
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import mean, median, quantiles
from time import perf_counter, sleep

from bench.batches import solve_small_tasks
from bench.cluster import warm_cluster
from bench.command import solve
from bench.generate import mixed_tasks, small_tasks
from deploy.local.commands import Command
from deploy.local.servers import Postgres, Redis, eventually
from deploy.local.stack import Cluster
from tests.helpers import endless


def _batch(count: int, cluster: Cluster) -> float:
    return solve_small_tasks(count, 2, "--server", cluster.api.url).seconds


def throughput() -> Iterator[str]:
    """Text tasks on 2 processes, from start to exit. The median of five turns."""
    batches = {"mixed": list(mixed_tasks(1100)), "small": list(small_tasks(3000))}
    with warm_cluster(2) as cluster:
        for name, tasks in batches.items():
            ways = [], ["--server", cluster.api.url]
            turns = [[solve(tasks, *way, jobs=2).seconds for way in ways] for _ in range(5)]
            local, remote = map(median, zip(*turns, strict=True))
            shares = sorted(local / remote for local, remote in turns)
            yield f"{len(tasks):,} {name} tasks: local {local:.1f} s; --server {remote:.1f} s"
            yield f"  {median(shares):.0%} of the throughput, {shares[0]:.0%} to {shares[-1]:.0%}"


def ten_times_the_job() -> Iterator[str]:
    """50,000 tasks, between two runs of three jobs of 5,000, and the peak memory by then."""
    with warm_cluster(2) as cluster:

        def memory() -> str:
            worker = cluster.workers[0]
            api, main = (_peak_megabytes(command.process.pid) for command in (cluster.api, worker))
            search = max(_peak_megabytes(child.pid) for child in worker.children())
            return f"API {api} MB, worker {main} MB, search process {search} MB"

        small = [_batch(5_000, cluster) for _ in range(3)]
        yield f"after 5,000: {memory()}"
        large = _batch(50_000, cluster)
        yield f"after 50,000: {memory()}"
        small += [_batch(5_000, cluster) for _ in range(3)]
    yield (
        f"{min(small):.1f} to {max(small):.1f} s, and {large:.1f} s: "
        f"{large / mean(small):.1f} times their mean"
    )


def _peak_megabytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) >> 10


def interactive() -> Iterator[str]:
    """200 easy tasks to POST /v1/solve, one at a time, beside a batch on every process."""
    loads = {"idle": [], "small tasks": small_tasks(60_000), "5 s timeouts": [endless()] * 100}
    with warm_cluster(2) as (api, *_):
        for label, tasks in loads.items():
            job, times = api.client.submit(tasks), []
            for task in small_tasks(200):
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


def recovery() -> Iterator[str]:
    """The longest wait for the next result of 10,000 small tasks, on two workers, with a fault."""

    def restart(part: Command | Postgres | Redis) -> None:
        (part.stop if isinstance(part, Command) else part.kill)()
        part.start()

    with warm_cluster(1, 1) as (api, workers, postgres, redis, _):
        faults = {
            "none": lambda: None,
            "kill -9 a worker's children": lambda: [c.kill() for c in workers[0].children()],
            "kill -9 a worker": lambda: workers[0].stop(),
            "SIGTERM a worker": lambda: workers[0].stop(signal.SIGTERM),
            "kill -9 the API and start it": lambda: restart(api),
            "crash Postgres and start it": lambda: restart(postgres),
            "kill -9 Redis and start it empty": lambda: restart(redis),
        }
        for label, fault in faults.items():
            longest, last = 0.0, perf_counter()
            results = api.client.results(api.client.submit(small_tasks(10_000))["id"])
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
    with warm_cluster(2) as (api, (worker,), *_):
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
                list(api.client.results(api.client.submit(small_tasks(2))["id"]))
                done.append(perf_counter() - start)
            yield f"{label}: {max(free):.2f} s and {max(done):.2f} s"
