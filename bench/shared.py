"""One search at a time on several processes, against the same search on one."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from random import Random
from statistics import geometric_mean
from tempfile import TemporaryDirectory
from unittest.mock import patch

from bench import long_tasks
from bench.cluster import warm_cluster
from bench.command import Json, solve
from bench.generate import list_task
from tests.helpers import endless
from tests.plug_ins import on_path, write_plug_ins


def _hard_tasks(length: int, least_nodes: int, count: int) -> list[Json]:
    """The first generated tasks whose proof takes so many nodes, and less than 15 s."""
    random, found = Random(length), []
    while len(found) < count:
        tasks = [
            list_task(random, length) | {"stop": "optimal", "policy": "none"} for _ in range(20)
        ]
        for task, result in zip(
            tasks, solve(tasks, "--timeout", "15", jobs=2).results, strict=True
        ):
            if result["optimal"] and result["stats"]["nodes"] >= least_nodes:
                found.append(task)
    return found[:count]


def shared_search() -> Iterator[str]:
    """Unguided list proofs, one at a time. The clusters take turns, with their kernels loaded."""
    groups = {"five": _hard_tasks(5, 200, 12), "six": _hard_tasks(6, 600, 6)}
    shapes = (1,), (2,), (1, 1), (16,)
    with ExitStack() as stack:
        clients = [stack.enter_context(warm_cluster(*shape)).api.client for shape in shapes]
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


def teams() -> Iterator[str]:
    """Long tasks of each kind, one at a time, on two workers of one process against one worker."""
    with TemporaryDirectory() as site, ExitStack() as stack:
        write_plug_ins(Path(site), {"digits": long_tasks.PLUG_IN})
        stack.enter_context(patch.dict(os.environ, on_path(site)))
        clients = [stack.enter_context(warm_cluster(*shape)).api.client for shape in ([1], [1, 1])]

        def solved(tasks: list[Json], timeout: float) -> list[list[Json]]:
            return [list(c.results(c.submit(tasks, timeout=timeout)["id"])) for c in clients]

        every = []
        for make, seeds in long_tasks.SEEDS.items():
            tasks, ratios = [make(Random(seed)) for seed in seeds], []
            solved(tasks[:1] * 2, timeout=0.5)  # Each worker loads the domain.
            for seed, task in zip(seeds, tasks, strict=True):
                (one,), (two,) = solved([task], timeout=60)
                ratios.append(one["stats"]["seconds"] / two["stats"]["seconds"])
                yield f"  {make.__name__} {seed}: {ratios[-1]:.2f}; {_brief(one)}; {_brief(two)}"
            yield f"{make.__name__}: {geometric_mean(ratios):.2f} times as fast"
            every += ratios
        yield f"all: {geometric_mean(every):.2f} times as fast, and {min(every):.2f} at the least"


def _brief(result: Json) -> str:
    cost, tests = result["programs"][0]["cost"] if result["programs"] else None, result["tests"]
    notes = ["optimal"] * result["optimal"] + ["right"] * (tests["passed"] == tests["total"])
    return ", ".join([f"{result['stats']['seconds']:.1f} s", f"cost {cost}", *notes])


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
