"""SyGuS problems and the tutorial's language."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from statistics import geometric_mean, median
from typing import Any

import msgspec

from bench.command import Json, example
from bench.specifications import SPECIFICATIONS, cvc5_confirms
from bench.sygus_problems import FAMILIES, problems
from examples.units import units
from synthmill.domains import DOMAINS
from synthmill.models import grammar
from synthmill.search.core.policy import Policy
from synthmill.search.core.result import Result
from synthmill.search.core.task import Settings, Stop, Task
from synthmill.search.enumeration.pcfg.policy import PcfgPolicy
from synthmill.search.pipeline.settings import resolve
from synthmill.search.pipeline.solve import solve
from synthmill.workers.runner import check_names
from synthmill.workers.runs import start_run, warm_up


def run(
    domain: str, task: Json, timeout: float, *disabled: str, stop: Stop | None = None, **parts: Any
) -> Result:
    """Solves a task in this process with no network, and with some pruning rules switched off."""
    asked = Settings(domain=domain, timeout=timeout, stop=stop, policy="none", disable=disabled)
    check_names(asked)
    settings = resolve(asked, DOMAINS[domain])
    warm_up(settings)
    own = replace(start_run(settings), **parts)
    return solve(msgspec.convert(task, Task), DOMAINS[domain], own)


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


def proofs() -> Iterator[str]:
    """Logical specifications, with a timeout of 10 s. cvc5 checks each answer."""
    for name, source in SPECIFICATIONS.items():
        result = run("sygus", {"source": source}, 10)
        if not result.proved:
            yield f"{name}: {result.status}"
            continue
        best, seconds = result.programs[0], result.stats.seconds
        verdict = "confirmed" if cvc5_confirms(source, best.text) else "NOT CONFIRMED"
        yield f"{name}: size {best.cost} in {seconds:.2f} s, {verdict}"


def learned_grammar() -> Iterator[str]:
    """60 generated problems of each family, each with a grammar from four fifths of the others."""
    for name, family in FAMILIES.items():
        tasks = list(islice(problems(family, seed=2), 60))
        yield from (f"{name}, {line}" for line in cross_validate(tasks, range(len(tasks)), 3))


def cross_validate(tasks: Sequence[Json], groups: Sequence[int], timeout: float) -> Iterator[str]:
    """In five folds, with each group in one."""
    lines = [msgspec.json.encode(run("sygus", task, timeout)).decode() for task in tasks]
    policies = []
    for fold in range(5):
        others = (line for line, group in zip(lines, groups, strict=True) if group % 5 != fold)
        policies.append(PcfgPolicy(grammar.fit(enumerate(others))[0].counts))
    for label, stop in ("by default", None), ("to the first program", "first"):
        pairs = [
            [
                run("sygus", task, timeout, stop=stop, policy=p)
                for p in (Policy(), policies[group % 5])
            ]
            for task, group in zip(tasks, groups, strict=True)
        ]
        for name, results in zip(("unguided", "learned"), zip(*pairs, strict=True), strict=True):
            solved = [each for each in results if each.programs]
            terms = [each.stats.candidates for each in results]
            yield (
                f"{label}, {name}: {len(solved)} solved, {sum(map(is_right, results))} right, "
                f"{sum(terms):,} terms (typically {geometric_mean(n + 1 for n in terms):.0f}), "
                f"{sum(each.stats.seconds for each in results):.1f} s, "
                f"size {geometric_mean(each.programs[0].cost for each in solved):.1f}"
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
