import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

from bench.command import Run, measured, solve
from bench.generate import name, small_tasks
from tests.helpers import ROOT


def solve_small_tasks(count: int, jobs: int, *flags: str) -> Run:
    run = solve(small_tasks(count), *flags, jobs=jobs)
    if [result["status"] for result in run.results] != ["solved"] * count:
        raise AssertionError("a small task went unsolved")
    return run._replace(results=[])


def two_jobs_against_one() -> Iterator[str]:
    """10,000 small text tasks, from start to exit. The median of three turns."""
    turns = [[solve_small_tasks(10_000, jobs).seconds for jobs in (1, 2)] for _ in range(3)]
    one, two = map(median, zip(*turns, strict=True))
    yield f"--jobs 1: {one:.1f} s; --jobs 2: {two:.1f} s; {one / two:.2f} times as fast"


def ten_times_the_work() -> Iterator[str]:
    """From start to exit, and the memory of the largest process."""
    yield "5,000 and 50,000 tasks: " + _compare(*(solve_small_tasks(n, 1) for n in (5_000, 50_000)))
    random = Random(0)
    rows = [name(random)["inputs"] for _ in range(1_000_000)]
    tasks = [{"examples": [name(random)], "inputs": rows[:n]} for n in (100_000, 1_000_000)]
    yield "100,000 and 1,000,000 unlabelled rows: " + _compare(*(solve([task]) for task in tasks))


def _compare(small: Run, large: Run) -> str:
    return (
        f"{small.seconds:.1f} s and {large.seconds:.1f} s, {large.seconds / small.seconds:.1f} "
        f"times as long; {small.megabytes} MB and {large.megabytes} MB"
    )


def start_to_exit() -> Iterator[str]:
    """One small text task. The median of nine runs."""
    yield f"{median(solve_small_tasks(1, 1).seconds for _ in range(9)):.2f} s"


def first_demo() -> Iterator[str]:
    """The command of `make demo`, with none of the project compiled. The median of five runs."""
    command = Path(sys.executable).with_name("synthmill"), "solve", ROOT / "examples/tasks.jsonl"
    turns = []
    for _ in range(5):
        with TemporaryDirectory() as folder:
            uncompiled = shutil.ignore_patterns("__pycache__")
            shutil.copytree(ROOT / "src/synthmill", Path(folder, "synthmill"), ignore=uncompiled)
            fresh = f"PYTHONPATH={folder}", f"NUMBA_CACHE_DIR={folder}", "PYTHONDONTWRITEBYTECODE="
            turns.append([measured("env", *fresh, *command)[0] for _ in range(2)])
    first, second = map(median, zip(*turns, strict=True))
    yield f"first run: {first:.2f} s; second run: {second:.2f} s"
