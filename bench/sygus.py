"""SyGuS problems and the tutorial's language."""

from collections.abc import Iterator
from itertools import islice
from statistics import median

import msgspec

from bench.command import Json, example
from bench.sygus_problems import FAMILIES, problems
from examples.units import units
from synthmill.domains import LANGUAGES
from synthmill.search import solve as engine
from synthmill.search.policy import Policy
from synthmill.search.result import Result
from synthmill.search.task import Settings, Task


def run(domain: str, task: Json, timeout: float, *disabled: str) -> Result:
    language = LANGUAGES[domain]
    language.warm_up(Policy())
    parts = engine.Parts(language, Policy(), language.ranker, disabled=frozenset(disabled))
    return engine.solve(msgspec.convert(task, Task), Settings(timeout=timeout), parts)


def is_right(result: Result) -> bool:
    return bool(result.tests and result.tests.passed == result.tests.total)


def generated() -> Iterator[str]:
    """40 generated problems of each family in 1 s, and the same with one part switched off."""
    for name, family in FAMILIES.items():
        tasks = list(islice(problems(family, seed=1), 40))
        for disabled in (), ("inverses",), ("trees",), ("equivalence",):
            results = [run("sygus", task, 1, *disabled) for task in tasks]
            solved = sum(result.status == "solved" for result in results)
            middle = 1000 * median(result.stats.seconds for result in results)
            yield (
                f"{name}{''.join(f', without {each}' for each in disabled)}: {solved} solved, "
                f"{sum(map(is_right, results))} right, median {middle:.0f} ms"
            )


def inverse() -> Iterator[str]:
    """The tutorial's feet and inches, with its one inverse and without."""
    pairs = ((5, 11), 180.34), ((6, 0), 182.88), ((4, 7), 139.7)
    task = {"examples": [example(*inputs, output=output) for inputs, output in pairs]}
    fast, slow = (
        run(units.units.name, task, 60, *disabled).stats for disabled in ((), ("inverses",))
    )
    for label, stats in ("with", fast), ("without", slow):
        yield f"{label}: {stats.candidates:,} candidates in {stats.seconds:.3f} s"
    yield f"{slow.seconds / fast.seconds:.0f} times as fast"
