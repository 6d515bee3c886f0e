from collections.abc import Iterator
from random import Random
from statistics import median

from bench.command import Json, solve
from bench.generate import list_task
from bench.sygus import run


def by_length() -> Iterator[str]:
    """40 generated tasks of each length, unguided, with a timeout of 1 s."""
    for length in range(3, 8):
        random = Random(length)
        tasks = [list_task(random, length) for _ in range(40)]
        for strategy in "astar", "bnb":
            results = solve(tasks, "--timeout=1", "--policy=none", f"--strategy={strategy}").results
            solved = sum(result["status"] == "solved" for result in results)
            middle = 1000 * median(result["stats"]["seconds"] for result in results)
            yield f"length {length}, {strategy}: {solved} solved, median {middle:.1f} ms"


def kernel_against_evaluator() -> Iterator[str]:
    """The same search on 3 tasks that need four statements, compiled and not."""
    tasks = _tasks_of_cost(4, count=3)
    plain = _seconds(tasks, 4, "kernel")
    yield f"plain evaluator: {plain:.2f} s"
    for label, disabled in ("kernel", ()), ("kernel without its screen", ("screen",)):
        seconds = _seconds(tasks, 4, *disabled)
        yield f"{label}: {seconds:.3f} s, {plain / seconds:.0f} times as fast"


def pruning_rules() -> Iterator[str]:
    """The time for 5 tasks that need five statements, with one rule switched off."""
    tasks = _tasks_of_cost(5, count=5)
    with_all = _seconds(tasks, 5)
    yield f"all rules: {with_all:.2f} s"
    for rule in "order", "commutative", "unused", "equal-values", "screen":
        yield f"without {rule}: {_seconds(tasks, 5, rule) / with_all:.2f} times as long"


def _solve(task: Json, timeout: float, *disabled: str) -> tuple[int | None, float]:
    result = run("intlists", task, timeout, *disabled)
    return result.programs[0].cost if result.programs else None, result.stats.seconds


def _tasks_of_cost(cost: int, count: int) -> list[Json]:
    random, tasks = Random(0), []
    while len(tasks) < count:
        task = list_task(random, cost)
        if _solve(task, 60)[0] == cost:
            tasks.append(task)
    return tasks


def _seconds(tasks: list[Json], cost: int, *disabled: str) -> float:
    costs, seconds = zip(*(_solve(task, 600, *disabled) for task in tasks), strict=True)
    if set(costs) != {cost}:
        raise AssertionError(f"without {disabled} the costs are {costs}, not {cost}")
    return sum(seconds)
