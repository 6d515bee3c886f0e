"""Pipelines on tables: how often they are right, what deduction saves, and large inputs."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import geometric_mean, median
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import synthmill
from bench.command import Json, measured, solve
from bench.sygus import run
from bench.table_jobs import cases
from synthmill.domains.tables import data
from synthmill.domains.tables.checks.doubts import difference
from synthmill.domains.tables.export.running import Job, is_installed, run_exports

_TIMEOUT, _ROWS = 10, 1_000_000
_TARGETS = "duckdb", "polars", "pandas", "postgres", "spark"


def task_of(case: Json) -> Json:
    """The first instance is the example, and the others are both inputs and tests."""
    first, *others = case["rows"]
    unseen = {"inputs": [each["inputs"] for each in others], "tests": others}
    return {"domain": "tables", "examples": [first]} | case["task"] | unseen


def accuracy() -> Iterator[str]:
    """Jobs of one small example, each checked on an unseen instance."""
    jobs = cases()
    results, right = solve(map(task_of, jobs), f"--timeout={_TIMEOUT}").results, Counter()
    for case, result in zip(jobs, results, strict=True):
        (tag,) = case["tags"]
        is_declined = result["status"] != "solved"
        right[tag] += is_declined if tag == "impossible" else result["tests"]["passed"] == 1
    for tag, count in Counter(case["tags"][0] for case in jobs).items():
        yield f"{tag}: {right[tag]} of {count} {'declined' if tag == 'impossible' else 'right'}"
    yield f"median {1000 * median(each['stats']['seconds'] for each in results):.0f} ms"


def deduction() -> Iterator[str]:
    """With deduction and without, on the jobs whose pipeline has three steps or more."""
    return compare(list(map(task_of, cases())))


def compare(tasks: Sequence[Json]) -> Iterator[str]:
    """A search that runs out counts with the time that it took."""
    for label, stop in ("by default", None), ("to the first pipeline", "first"):
        ratios, lost = [], 0
        for task in tasks:
            result = run("tables", task, _TIMEOUT, stop=stop)
            if result.programs and result.programs[0].text.count("\n") >= 3:
                blind = run("tables", task, _TIMEOUT, "deduction", stop=stop)
                lost += not blind.programs
                ratios.append(blind.stats.seconds / result.stats.seconds)
        ratio = geometric_mean(ratios)
        yield f"{label}: {ratio:.1f} times as slow, and {lost} of {len(ratios)} no longer solved"


def exports() -> Iterator[str]:
    """Each pipeline that is found, run in each real target on its example."""
    return exported(cases())


def exported(jobs: Iterable[Json]) -> Iterator[str]:
    jobs = list(jobs)
    results = solve(map(task_of, jobs), f"--timeout={_TIMEOUT}", jobs=2).results
    pairs = zip(jobs, results, strict=True)
    found = [
        (case, synthmill.load(r["programs"][0]["program"])) for case, r in pairs if r["programs"]
    ]
    for to in filter(is_installed, _TARGETS):
        runs, wanted, written = [], [], 0
        for case, program in found:
            try:
                code = synthmill.export(program, to)
            except synthmill.CannotExport:
                continue
            written += 1
            tables = dict(
                zip(program.tables, map(data.read, case["rows"][0]["inputs"]), strict=True)
            )
            runs.append(Job(program, code, tables))
            wanted.append(program.run(tables, float("inf")))
        outputs = zip(run_exports(runs, to), wanted, strict=True)
        wrong = sum(isinstance(own, str) or bool(difference(own, table)) for own, table in outputs)
        yield f"{to}: {written} of {len(found)} exported, and {wrong} differ from the engine"


def _large_jobs() -> Iterator[tuple[str, pl.DataFrame, pl.DataFrame]]:
    random, shops = np.random.default_rng(0), np.array([f"Shop {n}" for n in range(12)])
    sales = pl.DataFrame(
        {
            "order_id": np.arange(_ROWS) + 1,
            "day": (np.datetime64("2023-01-01") + random.integers(0, 730, _ROWS)).astype(str),
            "customer_id": random.integers(1, 50_000, _ROWS),
            "shop": random.choice(shops, _ROWS),
            "status": random.choice(["paid", "refunded", "open"], _ROWS, p=[0.8, 0.1, 0.1]),
            "qty": random.integers(1, 9, _ROWS),
            "price": random.integers(100, 20_000, _ROWS) / 100,
        }
    )

    def grouped(table: pl.DataFrame, key: str | pl.Expr, **values: pl.Expr) -> pl.DataFrame:
        return table.group_by(key, maintain_order=True).agg(**values)

    qty, price, paid = pl.col("qty"), pl.col("price"), sales.filter(status="paid")
    yield "a group-by", sales, grouped(sales, "shop", units=qty.sum(), mean_price=price.mean())
    yield "50,000 groups", sales, grouped(sales, "customer_id", orders=pl.len(), spent=price.sum())
    yield "a filter and a group-by", sales, grouped(paid, "shop", total=price.sum())
    month = pl.col("day").str.slice(0, 7).alias("month")
    yield "a count by month", sales, grouped(sales, month, orders=pl.len())
    yield "a sum of products", sales, grouped(sales, "shop", revenue=(qty * price).sum())
    yield (
        "a pivot",
        sales,
        sales.pivot("status", index="shop", values="qty", aggregate_function="sum"),
    )
    months = {name: random.integers(0, 500, _ROWS) for name in ("jan", "feb", "mar", "apr")}
    wide = pl.DataFrame({"sku": np.char.add("S", np.arange(_ROWS).astype(str)), **months})
    long = wide.with_row_index().unpivot(index=["index", "sku"], variable_name="month")
    yield "an unpivot", wide, long.sort("index", maintain_order=True).drop("index")


def large() -> Iterator[str]:
    """`reshape` on a million CSV rows, from five wanted rows, from start to exit."""
    program = Path(sys.executable).with_name("synthmill")
    with TemporaryDirectory() as folder:
        source, wanted, output = (Path(folder, f"{name}.csv") for name in ("in", "wanted", "out"))
        for label, table, result in _large_jobs():
            table.write_csv(source, float_precision=2)
            result.head(5).write_csv(wanted, float_precision=2)
            seconds, megabytes = measured(
                program, "reshape", source, "--like", wanted, "-o", output
            )
            is_right = not difference(pl.read_csv(output), result.cast({pl.UInt32: pl.Int64}))
            yield f"{label}: {seconds:.1f} s and {megabytes} MB, {'right' if is_right else 'wrong'}"
