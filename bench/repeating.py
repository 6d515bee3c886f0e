"""Whether an experiment gives the same results again, and what comparing runs costs."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from os import cpu_count
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

from bench import functional_tasks, reshaping, sygus_problems, table_jobs
from bench.cluster import warm_cluster
from bench.command import Json, measured, solve
from bench.generate import branching_task, log_line, mixed_tasks, small_tasks
from bench.sketches import SKETCHED
from bench.specifications import SPECIFICATIONS

_BUDGETS = "--timeout=0.3", "--max-work=300000"


def _tasks() -> dict[str, list[Json]]:
    random, families = Random(0), sygus_problems.FAMILIES.values()
    return {
        "text": [{"examples": [log_line(random, 40 * n)]} for n in range(1, 13)]
        + list(mixed_tasks(550))[::25],
        "lists": [branching_task(random, 7) for _ in range(12)],
        "functional": list(functional_tasks.tasks(0))[::5],
        "SyGuS": [
            task for each in families for task in islice(sygus_problems.problems(each, 0), 4)
        ],
        "proofs": [{"source": source} for source in SPECIFICATIONS.values()],
        "tables": list(map(reshaping.task_of, table_jobs.cases()[::8])),
        "sketches": [
            each.task() | {"domain": each.domain, "sketch": each.sketch}
            for each in SKETCHED.values()
        ],
    }


@contextmanager
def _busy_cores() -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(2 * (cpu_count() or 1)):
            spinning = stack.enter_context(
                subprocess.Popen([sys.executable, "-c", "while 1: pass"])
            )
            stack.callback(spinning.kill)
        yield


def under_load() -> Iterator[str]:
    """Tasks of every kind under a timeout and under a work budget, against an idle local run."""
    kinds = _tasks()
    tasks = [task for own in kinds.values() for task in own]
    with warm_cluster(2) as cluster:
        server = f"--server={cluster.api.url}"
        for budget in _BUDGETS:
            first = solve(tasks, budget).results
            if any(result["status"] in ("invalid", "failed") for result in first):
                raise AssertionError("a task was not searched")
            runs = {"idle, on a server": solve(tasks, budget, server).results}
            with _busy_cores():
                runs["busy, reversed"] = solve(tasks[::-1], budget, jobs=2).results[::-1]
                runs["busy, on a server"] = solve(tasks, budget, server).results
            yield f"{budget}: {_solved(first)} of {len(tasks)} solved"
            for label, results in runs.items():
                changed = sum(_answer(a) != _answer(b) for a, b in zip(first, results, strict=True))
                yield f"  {label}: {_solved(results)} solved, {changed} changed"
    stats = (result["stats"] for result in first)
    for kind, own in kinds.items():
        rates = [1e6 * each["cpu_seconds"] / each["work"] for each in islice(stats, len(own))]
        yield f"{kind}: a median of {median(rates):.1f} CPU seconds for a million units"


def _solved(results: list[Json]) -> int:
    return sum(result["status"] == "solved" for result in results)


def _answer(result: Json) -> object:
    return result["status"], result["programs"]


def a_million_results() -> Iterator[str]:
    """`compare --plot` on two runs of a million results each."""
    (result,), random = solve(small_tasks(1)).results, Random(0)
    with TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("a.jsonl", "b.jsonl")]
        for path in paths:
            with path.open("w") as file:
                for number in range(1_000_000):
                    result["id"], result["settings"]["task"] = str(number), f"{number:032x}"
                    result["stats"]["seconds"] = round(random.lognormvariate(-4, 2), 6)
                    file.write(json.dumps(result) + "\n")
        command = Path(sys.executable).with_name("synthmill"), "compare", *paths
        seconds, megabytes = measured(*command, "--plot", Path(folder, "plot.svg"))
        yield f"{2 * paths[0].stat().st_size >> 20:,} MB of files: {seconds:.1f} s, {megabytes} MB"
