"""How many programs export, how long the exports are, and how right and how quick."""

import ast
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from random import Random
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from timeit import repeat
from typing import Any

import pandas as pd
import polars as pl

import synthmill
from bench import apply, computed
from bench.generate import text_cases
from synthmill.domains.text import TARGETS
from synthmill.domains.text.export.exporting import target, unchecked
from synthmill.domains.text.export.python import loaded
from synthmill.domains.text.export.target import Job
from synthmill.domains.text.lowering.kinds import kinds_of
from synthmill.search.program.expression import Row
from synthmill.search.program.program import Origin, Program
from synthmill.services.files.tables.saving import leaving_blanks_empty, used_columns

_EXAMPLES, _OTHER_ROWS, _TIMED_ROWS = 3, 100, 200_000
# For each job of `apply`, the body of a function of the text `x`, and a pandas expression.
_IN_PYTHON = {
    "names": 'return f"{x.split()[-1].title()}, {x[0].upper()}."',
    "dates": """d = datetime.strptime(x, "%Y-%m-%d %H:%M:%S")
    return f"{d:%b} {d.day}, {d:%Y %H:%M}\"""",
    "numbers": 'return f"${Decimal(x):,.2f}"',
    "conditional": """if "@" in x:
        return "mail via " + x.split("@")[-1]
    return f"call {x[1:4]}-{x[6:]}\"""",
}
_IN_PANDAS = {
    "names": 'x.str.split().str[-1].str.title() + ", " + x.str[0].str.upper() + "."',
    "dates": 'pd.to_datetime(x, format="%Y-%m-%d %H:%M:%S").dt.strftime("%b %-d, %Y %H:%M")',
    "numbers": 'x.map(lambda text: f"${Decimal(text):,.2f}")',
    "conditional": """("mail via " + x.str.split("@").str[-1]).where(
        x.str.contains("@", regex=False), "call " + x.str[1:4] + "-" + x.str[6:])""",
}
_IMPORTS = "from datetime import datetime\nfrom decimal import Decimal\n"


def coverage() -> Iterator[str]:
    """The programs found for text_tasks.jsonl from three examples, run in each real target."""
    return _coverage(case["rows"] for case in text_cases())


def computed_coverage() -> Iterator[str]:
    """The same for the programs found for the jobs of computed.py."""
    return _coverage(map(computed.rows_of, computed.JOBS))


def _coverage(tables: Iterable[list[dict[str, Any]]]) -> Iterator[str]:
    found = [*filter(None, map(_program, tables))]
    random, cells = Random(0), [cell for _, rows in found for row in rows for cell in row]
    for to in filter(lambda name: target(name).is_installed(), TARGETS):
        jobs, counts = [], []
        for program, rows in found:
            others = [tuple(random.choices(cells, k=len(rows[0]))) for _ in range(_OTHER_ROWS)]
            with suppress(synthmill.CannotExport):
                jobs.append(Job(program, unchecked(program, to), [*rows, *others]))
                counts.append(len(rows))
        unequal = wrong = 0
        for job, count, outputs in zip(jobs, counts, target(to).run(jobs), strict=True):
            if isinstance(outputs, str):
                unequal += 1
                continue
            own = [text or None for text in outputs]
            expected = [job.program(*row) or None for row in job.rows]
            unequal += own[:count] != expected[:count]
            wrong += sum(
                a not in (b, None) for a, b in zip(own[count:], expected[count:], strict=True)
            )
        sizes = [_size(to, job.code) for job in jobs]
        yield (
            f"{to}: {len(jobs)} of {len(found)} written, of which {unequal} differ on a row of "
            f"their own; another value on {wrong} of {len(jobs) * _OTHER_ROWS:,} other rows; "
            f"size: median {median(sizes):.0f}, nine in ten {quantiles(sizes, n=10)[-1]:.0f}"
        )


def _program(table: list[dict[str, Any]]) -> tuple[Program, list[Row]] | None:
    """The program as `fill --save` would write it, and its rows."""
    rows = [tuple(cell or "" for cell in row["inputs"]) for row in table]
    try:
        whole = synthmill.solve(table[:_EXAMPLES], rows[_EXAMPLES:], domain="text", accept=True)
    except synthmill.NoProgram:
        return None
    program, used = used_columns(leaving_blanks_empty(whole, rows[:_EXAMPLES]))
    rows = [tuple(row[index] for index in used) for row in rows]
    return replace(program, origin=Origin(kinds=kinds_of(program, rows))), rows


def _size(to: str, code: str) -> int:
    """Lines of the whole file for Python and pandas, and otherwise characters of expression."""
    if to in ("python", "pandas"):
        return code.count("\n")
    if to == "polars":
        function = ast.parse(code).body[-1]
        assert isinstance(function, ast.FunctionDef)
        code = " ".join(
            ast.unparse(each) for each in function.body if not isinstance(each, ast.Expr)
        )
    return len(" ".join(re.sub(r"(?s)^/\*.*?\*/|^(--[^\n]*\n)+", "", code).split()))


def speed() -> Iterator[str]:
    """Exports of `apply`'s one-column jobs against hand-written code. The best of five turns."""
    with TemporaryDirectory() as name:
        for label in _IN_PYTHON:
            job = apply.JOBS[label]
            program = synthmill.load(json.loads(apply.learn(job, Path(name)).read_text()))
            random = Random(1)
            cells = [job.cell(random) for _ in range(_TIMED_ROWS)]
            ratios = (
                f"{to} {_ratio(*pair(label, loaded(synthmill.export(program, to)), cells)):.1f}"
                for to, pair in (("python", _python), ("pandas", _pandas), ("polars", _polars))
            )
            yield f"{label}, times as long: {', '.join(ratios)}"


_Pair = tuple[Callable[[], Any], Callable[[], Any]]


def _python(label: str, transform: Any, cells: list[str]) -> _Pair:
    by_hand = loaded(f"{_IMPORTS}def transform(x):\n    {_IN_PYTHON[label]}")
    return lambda: list(map(transform, cells)), lambda: list(map(by_hand, cells))


def _pandas(label: str, transform: Any, cells: list[str]) -> _Pair:
    frame = pd.DataFrame({"x": cells})
    by_hand = loaded(f"{_IMPORTS}import pandas as pd\ndef transform(x): return {_IN_PANDAS[label]}")
    return lambda: transform(frame)["y"], lambda: frame.assign(y=by_hand(frame["x"]))["y"]


def _polars(label: str, transform: Any, cells: list[str]) -> _Pair:
    frame = pl.DataFrame({"x": cells})
    by_hand = eval(f"({apply.JOBS[label].by_hand})", {"pl": pl, "x": pl.col("x")})
    return lambda: transform(frame)["y"], lambda: frame.with_columns(y=by_hand)["y"]


def _ratio(own: Callable[[], Any], by_hand: Callable[[], Any]) -> float:
    if list(own()) != list(by_hand()):
        raise AssertionError("the outputs differ")
    turns = [[repeat(each, number=1, repeat=1)[0] for each in (own, by_hand)] for _ in range(5)]
    return min(turn[0] for turn in turns) / min(turn[1] for turn in turns)
