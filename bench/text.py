import json
from collections.abc import Iterator
from pathlib import Path
from random import Random
from statistics import fmean, median

from bench.command import example, solve
from bench.generate import log_line, name


def accuracy() -> Iterator[str]:
    """text_tasks.jsonl. Right means right on every row."""
    with Path(__file__).with_name("text_tasks.jsonl").open(encoding="utf-8") as lines:
        cases = [json.loads(line)["rows"] for line in lines]
    for strategy in "astar", "bnb":
        pending = [(rows, rows[:1]) for rows in cases]
        for shown in 1, 2, 3:
            tasks = [
                {"examples": examples, "inputs": [row["inputs"] for row in rows]}
                for rows, examples in pending
            ]
            results = solve(tasks, "--strategy", strategy).results
            still_wrong = []
            for (rows, examples), result in zip(pending, results, strict=True):
                outputs = result["outputs"] or [None] * len(rows)
                wrong = [row for row, o in zip(rows, outputs, strict=True) if row["output"] != o]
                if wrong:
                    still_wrong.append((rows, [*examples, wrong[0]]))
            pending = still_wrong
            times = [1000 * result["stats"]["seconds"] for result in results]
            yield (
                f"{strategy}, {shown - 1} corrections: {len(cases) - len(pending)} of {len(cases)} "
                f"right; this round's median {median(times):.1f} ms, mean {fmean(times):.1f} ms"
            )
            if not pending:
                break


def large_tasks() -> Iterator[str]:
    """Single tasks that are large in one way."""
    random = Random(0)
    logs = [log_line(random, 2000) for _ in range(10)]
    tasks = {
        "1,000 examples": {"examples": [name(random) for _ in range(1000)]},
        "log lines of 2,000 characters": {
            "examples": logs[:2],
            "inputs": [row["inputs"] for row in logs],
            "tests": logs,
        },
    }
    for size in 2000, 100_000:
        first, second = "a" * size, "a" * (size - 7)
        rows = [example(first, output=first[: size // 2]), example(second, output=first[::3])]
        tasks[f"a cell of {size:,} a's, one example"] = {"examples": rows[:1]}
        tasks[f"a cell of {size:,} a's, two examples"] = {"examples": rows}
    for label, task in tasks.items():
        run = solve([task])
        (result,) = run.results
        tests = "".join(f", {n} {key}" for key, n in result.get("tests", {}).items())
        seconds = result["stats"]["seconds"]
        yield f"{label}: {result['status']} in {seconds:.3f} s, {run.megabytes} MB{tests}"
