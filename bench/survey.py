"""Every command and every route, each on a small input and on a large one."""

import json
import subprocess
from base64 import b64encode
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

from bench.command import example
from bench.generate import day, word
from deploy.local.commands import Command, Deployment
from deploy.local.servers import eventually
from tests.helpers import ROOT, as_lines, task

Timings = Iterator[tuple[str, float]]

_TARGETS = "python", "pandas", "polars", "duckdb", "excel"
# Its examples conflict, so it is over at once, and all its time goes on the way around a search.
_NO_SEARCH = task(("a", "b"), ("a", "c"))


def _timed(action: Callable[[], Any]) -> tuple[float, Any]:
    start = perf_counter()
    answer = action()
    return perf_counter() - start, answer


def _parcels(count: int) -> list[list[str]]:
    random = Random(count)
    depots = [word(random).upper() for _ in range(12)]
    return [
        [
            f"{random.choice(depots)}/{random.randrange(10**6)} ({day(random)})",
            depots[n % 12],
            str(n),
        ]
        for n in range(count)
    ]


def _label(row: list[str]) -> str:
    depot, number = row[0].split()[0].split("/")
    return f"{number}-{depot.lower()}"


def _table(rows: list[list[str]]) -> str:
    lines = (",".join([*row, _label(row) if n < 2 else ""]) for n, row in enumerate(rows))
    return "\n".join(["parcel,depot,grams,label", *lines, ""])


def _side_by_side(survey: Callable[[int], Timings], small: int, large: int) -> Iterator[str]:
    few, many = dict(survey(small)), dict(survey(large))
    for name, seconds in few.items():
        yield f"{name}: {seconds:.3f} s" + (f" and {many[name]:.3f} s" if name in many else "")


def commands() -> Iterator[str]:
    """From start to exit, with 10 rows and with 200,000. A file of tasks has a tenth as many."""
    return _side_by_side(_commands, 10, 200_000)


def _commands(size: int) -> Timings:
    rows = _parcels(size)
    totals = {row[1]: 0 for row in rows}
    for _, depot, grams in rows:
        totals[depot] += int(grams)
    files = {
        "table.csv": _table(rows),
        "totals.csv": "".join(f"{a},{b}\n" for a, b in [("depot", "total"), *totals.items()][:5]),
        "tasks.jsonl": as_lines([_NO_SEARCH] * (size // 10)),
        "rows.jsonl": as_lines([task((rows[0][0], _label(rows[0])), inputs=[r[:1] for r in rows])]),
    }
    lines = [
        "solve tasks.jsonl -o results.jsonl",
        "solve tasks.jsonl -o results.jsonl --resume",
        "solve rows.jsonl",
        "compare results.jsonl results.jsonl --plot plot.svg",
        "fill table.csv --save program.json",
        "apply program.json table.csv",
        "export program.json --to duckdb --check table.csv",
        "reshape table.csv --like totals.csv --accept --save pipeline.json",
        "apply pipeline.json table.csv",
    ]
    if size == 10:
        lines += ["--version", "--help", "solve --help", "warm", "migrate", "expire 1", "keys list"]
        lines += ["keys create ada", f"sygus {ROOT}/examples/max3.sl"]
        lines += [f"export program.json --to {target}" for target in _TARGETS]
    with TemporaryDirectory() as name, Deployment(folder := Path(name)) as deployment:
        for file, text in files.items():
            (folder / file).write_text(text)
        for line in lines:
            seconds, done = _timed(partial(deployment.run, *line.split(), cwd=folder))
            if done.returncode:
                raise subprocess.SubprocessError(f"{line}: {done.stderr}")
            yield line.replace(f"{ROOT}/", ""), seconds


def routes() -> Iterator[str]:
    """On SQLite, with 10 rows or tasks and with 20,000. A server's first round is left out."""
    with TemporaryDirectory() as name, Deployment(Path(name)) as deployment:
        seconds, api = _timed(deployment.serve)
        yield f"serve, until it answers: {seconds:.3f} s"
        dict(_routes(api, 10))
        yield from _side_by_side(partial(_routes, api), 10, 20_000)


def _routes(api: Command, size: int) -> Timings:
    timings: list[tuple[str, float]] = []

    def call(route: str, note: str = "", id: str = "", **options: Any) -> Any:
        method, path = route.replace("{id}", id).split()
        seconds, response = _timed(partial(api.http.request, method, path, **options))
        timings.append((f"{route}{note}", seconds))
        return response.raise_for_status()

    for path in "/", "/healthz", "/readyz", "/metrics", "/openapi.json", "/v1/limits", "/v1/jobs":
        call(f"GET {path}")
    rows = _parcels(size)
    file = {"file": b64encode(_table(rows).encode()).decode(), "name": "table.csv"}
    call("POST /v1/tables/read", json=file)
    call("POST /v1/tables/write", json=file | {"column": "label", "values": [*map(_label, rows)]})
    examples = [example(row[0], output=_label(row)) for row in rows[:2]]
    asked = {"examples": examples, "inputs": [row[:1] for row in rows]}
    call("POST /v1/solve?keep=false", json=asked)
    program = {"program": call("POST /v1/solve", json=asked).json()["programs"][0]["program"]}
    call("POST /v1/programs/export", ", in words", json=program | {"to": "words"})
    for target in "json", *_TARGETS:
        call("POST /v1/programs/export", f", to {target}", json=program | asked | {"to": target})

    call("POST /v1/jobs", ", as JSON", json={"tasks": [_NO_SEARCH] * size})
    lines = {"headers": {"Content-Type": "application/x-ndjson"}}
    lines["content"] = f"{json.dumps(_NO_SEARCH)}\n" * size
    done, cancelled = (call("POST /v1/jobs", **lines).json()["id"] for _ in range(2))
    call("POST /v1/jobs/{id}/cancel", id=cancelled)
    eventually(lambda: all(job["ended_at"] for job in api.client.jobs()), seconds=120)
    call("GET /v1/jobs/{id}", id=done)
    call("GET /v1/jobs/{id}/results", id=done)
    call("GET /v1/jobs/{id}/results", ", cancelled", id=cancelled)
    call("DELETE /v1/jobs/{id}", id=done)
    return iter(timings)
