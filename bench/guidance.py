"""Guided against unguided searches, on generated list tasks."""

from collections.abc import Iterator
from math import inf
from random import Random
from statistics import median

import polars as pl

from bench.command import Json, solve
from bench.generate import branching_task
from synthmill.services.experiments.cactus import cactus_plot
from tests.helpers import ROOT

_WAYS = {
    "unguided": ("--policy=none",),
    "sort-and-add": ("--strategy=sort-and-add",),
    "priors, A*": ("--policy=priors",),
    "priors, branch-and-bound": ("--policy=priors", "--strategy=bnb"),
    "branch scores, A*": ("--policy=neural",),
    "branch scores, branch-and-bound": ("--policy=neural", "--strategy=bnb"),
}
_TIMES = 0.01, 0.1, 1, 5
_PLOT = ROOT / "docs/images/guidance.svg"


def _tasks(length: int, count: int, **style: int) -> list[Json]:
    random = Random(length)
    return [branching_task(random, length, **style) for _ in range(count)]


def _times(results: list[Json]) -> list[float]:
    return [r["stats"]["seconds"] if r["status"] == "solved" else inf for r in results]


def _right(results: list[Json]) -> int:
    return sum(r["tests"]["passed"] == r["tests"]["total"] for r in results)


def solved_against_time() -> Iterator[str]:
    """30 tasks each of 5, 6 and 7 statements, with a timeout of 5 s. It draws the docs' plot."""
    tasks, curves = [task for length in (5, 6, 7) for task in _tasks(length, 30)], {}
    for way, flags in _WAYS.items():
        results = solve(tasks, *flags).results
        times = sorted(_times(results))
        solved = ", ".join(f"{sum(t <= most for t in times)} in {most} s" for most in _TIMES)
        yield f"{way}: {solved}; median {1000 * median(times):.1f} ms; {_right(results)} right"
        if "branch-and-bound" not in way:
            curves[way] = pl.Series([each for each in times if each < inf])
    _PLOT.write_bytes(cactus_plot(curves, len(tasks), "seconds"))


def long_programs() -> Iterator[str]:
    """50 tasks each of 7 and 10 statements, with a timeout of 5 s."""
    for length in 7, 10:
        for flag in "--policy=none", "--disable=bidirectional", "--policy=neural":
            results = solve(_tasks(length, 50), flag).results
            solved = sum(t < inf for t in _times(results))
            yield f"length {length}, {flag}: {solved} solved, {_right(results)} right"


def long_lists() -> Iterator[str]:
    """200 tasks of five statements, on lists of up to 20 numbers within 256 either way."""
    tasks = _tasks(5, 200, longest=20, largest=256)
    unguided, guided = (
        solve(tasks, f"--policy={p}", "--timeout=10").results for p in ("none", "neural")
    )
    pairs = list(zip(unguided, guided, strict=True))
    needing_five = [(a, b) for a, b in pairs if not a["programs"] or a["programs"][0]["cost"] == 5]
    for label, some in ("all", pairs), ("with no shorter program", needing_five):
        before, after = map(_times, map(list, zip(*some, strict=True)))
        ratio = median(a / b for a, b in zip(before, after, strict=True))
        medians = f"{1000 * median(before):.1f} and {1000 * median(after):.1f} ms"
        yield f"{len(some)} {label}: medians {medians}, median speed-up {ratio:.1f}"
    yield f"right: {_right(unguided)} unguided, {_right(guided)} guided"
