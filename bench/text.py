from collections import Counter
from collections.abc import Iterator
from random import Random
from statistics import fmean, median

from bench.command import Json, example, solve
from bench.generate import day, log_line, name, text_cases

_CONTROLLERS = [
    "--policy none --ranker written",
    "--policy none",
    "--strategy threshold",
    *(
        f"--strategy {name} --stop {stop}"
        for stop in ("optimal", "first")
        for name in ("astar", "bnb")
    ),
]
_RANKERS = ["--ranker written", "--ranker learned"]


def accuracy() -> Iterator[str]:
    """text_tasks.jsonl, from one example and up to two corrections. Right is right on every row."""
    cases = text_cases()
    for kind in dict.fromkeys(case["kind"] for case in cases):
        tables = [case["rows"] for case in cases if case["kind"] == kind]
        yield f"{len(tables)} {kind}: " + "; ".join(_rounds(tables))


def controllers() -> Iterator[str]:
    """text_tasks.jsonl from two examples under each controller, and from one under each ranker."""
    tables = [case["rows"] for case in text_cases()]
    for shown, flags in [*((2, f) for f in _CONTROLLERS), *((1, f) for f in _RANKERS)]:
        results = solve([_task(rows, rows[:shown]) for rows in tables], *flags.split()).results
        wrong = list(map(_wrong_rows, tables, results))
        times = sorted(1000 * result["stats"]["seconds"] for result in results)
        yield (
            f"{shown} shown, {flags}: {wrong.count([])} right, {_doubt(results, wrong)}, "
            f"{sum(result['optimal'] for result in results)} optimal; median {median(times):.1f} "
            f"ms, mean {fmean(times):.1f}, slowest fifth {fmean(times[len(times) * 4 // 5 :]):.1f}"
        )


def following() -> Iterator[str]:
    """text_tasks.jsonl, from one example and an answer to each first question, up to eight."""
    pending = [(case["rows"], case["rows"][:1]) for case in text_cases()]
    endings, sizes = Counter[str](), []
    for _ in range(9):
        results, asking = solve([_task(*pair) for pair in pending]).results, []
        for (rows, examples), result in zip(pending, results, strict=True):
            if result["doubtful"]:
                asking.append((rows, [*examples, rows[result["doubtful"][0]["row"]]]))
            elif result["status"] != "solved" or result["doubtful"] is None:
                endings["with no sure program"] += 1
            elif _wrong_rows(rows, result):
                endings["sure but wrong"] += 1
            else:
                endings["sure and right"] += 1
                sizes.append(len(examples))
        if not (pending := asking):
            break
    yield from (f"{count} end {ending}" for ending, count in endings.most_common())
    yield f"{len(pending)} are still asking, and the right ones took {fmean(sizes):.2f} examples"


def _task(rows: list[Json], examples: list[Json]) -> Json:
    return {"examples": examples, "inputs": [row["inputs"] for row in rows]}


def _rounds(tables: list[list[Json]]) -> Iterator[str]:
    pending = [(rows, rows[:1]) for rows in tables]
    times: list[float] = []
    for corrections in range(3):
        results = solve([_task(*pair) for pair in pending]).results
        times += [1000 * result["stats"]["seconds"] for result in results]
        wrong = [_wrong_rows(rows, r) for (rows, _), r in zip(pending, results, strict=True)]
        if not corrections:
            yield _doubt(results, wrong)
        pending = [
            (rows, [*examples, rows[some[0]]])
            for (rows, examples), some in zip(pending, wrong, strict=True)
            if some
        ]
        yield f"{len(tables) - len(pending)} right after {corrections}"
        if not pending:
            break
    yield f"median {median(times):.1f} ms, mean {fmean(times):.1f} ms"


def _wrong_rows(rows: list[Json], result: Json) -> list[int]:
    outputs = result["outputs"] or [None] * len(rows)
    return [i for i, row in enumerate(rows) if (row["output"] or "") != (outputs[i] or "")]


def _doubt(results: list[Json], wrong: list[list[int]]) -> str:
    """A wrong task is silent unless a wrong row is null or among the first three in doubt."""
    silent, confident = 0, []
    for result, rows in zip(results, wrong, strict=True):
        doubted = {doubt["row"] for doubt in (result["doubtful"] or [])[:3]}
        is_shown = any(
            i in doubted or not result["outputs"] or result["outputs"][i] is None for i in rows
        )
        silent += bool(rows) and not is_shown
        confident += [not rows] * ((result["confidence"] or 0) > 0.95)
    return f"{silent} silently wrong, {sum(confident)} right of {len(confident)} confident"


def long_columns() -> Iterator[str]:
    """One example and a long column, with a row of another shape in each thousand."""
    random = Random(0)
    columns = {
        "names": (example("Ada King", output="King, A."), lambda: name(random)["inputs"][0]),
        "dates": (example("03/04/2024", output="4 March 2024"), lambda: f"{day(random):%m/%d/%Y}"),
    }
    for label, (shown, cell) in columns.items():
        seconds = []
        for count in 10_000, 100_000:
            odd = {n: f"{cell()} {'#' * (1 + n // 1000)}" for n in range(777, count, 1000)}
            inputs = [[odd.get(n) or cell()] for n in range(count)]
            (result,) = solve([{"examples": [shown], "inputs": inputs}]).results
            doubted = {row for d in result["doubtful"] for row in (d["row"], *d["similar"])}
            seconds.append(result["stats"]["seconds"])
            yield (
                f"{count:,} {label}: {seconds[-1]:.2f} s, {len(doubted & set(odd))} of {len(odd)} "
                f"odd rows in doubt, and {len(doubted - set(odd))} others, in "
                f"{len(result['doubtful'])} questions"
            )
        yield f"{label}: {seconds[1] / seconds[0]:.1f} times as long"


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
