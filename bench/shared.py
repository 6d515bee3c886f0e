from collections.abc import Iterator
from contextlib import ExitStack
from random import Random

from bench.cluster import warm_cluster
from bench.command import Json, solve
from bench.generate import list_task
from tests.helpers import endless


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
