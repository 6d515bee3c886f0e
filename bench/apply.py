"""`synthmill apply` against hand-written Polars scripts, each from start to exit."""

import filecmp
import subprocess
import sys
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import polars as pl

from bench.command import measured
from bench.generate import word
from deploy.local.commands import SYNTHMILL

_SIZES = 500_000, 5_000_000
_ROWS_TO_LEARN_FROM, _EXAMPLES = 2000, 20
_TURNS = 3
_SCRIPT = """
import sys
import polars as pl
x, price = pl.col("x"), pl.col("price")
pl.scan_csv(sys.argv[1], infer_schema=False).with_columns(y={}).sink_csv(sys.argv[2])
"""


class Job(NamedTuple):
    cell: Callable[[Random], str]
    by_hand: str  # A Polars expression of the column `x`, and of any `price`.
    price: Callable[[Random], str] | None = None

    @property
    def columns(self) -> list[str]:
        return ["x", "price"] if self.price else ["x"]


@cache
def _words(count: int) -> list[str]:
    """One word in ten has an accent somewhere."""
    random = Random(count)
    words = [word(random) for _ in range(count)]
    for n in range(0, count, 10):
        at = random.randrange(len(words[n]))
        words[n] = words[n][:at] + random.choice("áäçéèíñöøü") + words[n][at + 1 :]
    return words


def _name(random: Random) -> str:
    name = f"{random.choice(_words(5000))} {random.choice(_words(50_000))}"
    return random.choice([str.title, str.title, str.lower, str.upper])(name)


def _timestamp(random: Random) -> str:
    return str(datetime(1990, 1, 1) + timedelta(seconds=random.randrange(10**9)))


def _amount(random: Random) -> str:
    return f"{10 ** random.uniform(0, 7):.{random.randint(1, 2)}f}"


def _contact(random: Random) -> str:
    if random.random() < 0.3:
        return f"({random.randint(200, 999)}) 555-{random.randrange(10_000):04}"
    return f"{random.choice(_words(50_000))}@{random.choice(_words(5000))}.example"


JOBS = {
    "names": Job(
        _name,
        """x.str.split(" ").list.last().str.to_titlecase() + ", "
        + x.str.head(1).str.to_uppercase() + "." """,
    ),
    "dates": Job(_timestamp, 'x.str.to_datetime("%F %T").dt.strftime("%b %-d, %Y %H:%M")'),
    "numbers": Job(
        _amount,
        r""""$" + x.cast(pl.Decimal(18, 2)).cast(pl.String).str.reverse()
        .str.replace_all(r"(\d{3})", "$1,").str.reverse().str.strip_prefix(",")""",
    ),
    "conditional": Job(
        _contact,
        """pl.when(x.str.contains("@", literal=True))
        .then("mail via " + x.str.split("@").list.last())
        .otherwise("call " + x.str.slice(1, 3) + "-" + x.str.slice(6))""",
    ),
    "products": Job(
        lambda random: str(random.randint(1, 500)),
        "x.cast(pl.Int64) * price.cast(pl.Decimal(18, 2))",
        price=lambda random: f"{10 ** random.uniform(0, 4):.2f}",
    ),
}


def write_table(path: Path, job: Job, count: int) -> Path:
    """The table has an id, the job's columns, and a column that nothing reads."""
    random = Random(count)
    cells = [job.cell(random) for _ in range(count)]
    cities = random.choices(_words(5000), k=count)
    columns = {"id": pl.int_range(count, eager=True), "x": cells, "city": cities}
    if job.price:
        columns["price"] = [job.price(random) for _ in range(count)]
    pl.DataFrame(columns).write_csv(path)
    return path


def script(job: Job, table: Path, output: Path) -> list[object]:
    return [sys.executable, "-c", _SCRIPT.format(job.by_hand), table, output]


def learn(job: Job, folder: Path) -> Path:
    """Saves the program that `fill` finds from the first few of the script's outputs."""
    table, saved = folder / "examples.csv", folder / "program.json"
    rows = write_table(folder / "rows.csv", job, _ROWS_TO_LEARN_FROM)
    subprocess.run(script(job, rows, table), check=True)
    examples = pl.when(pl.int_range(pl.len()) < _EXAMPLES).then("y")
    pl.read_csv(table, infer_schema=False).with_columns(examples).write_csv(table)
    sources = [word for name in job.columns for word in ("--from", name)]
    measured(SYNTHMILL, "fill", table, *sources, "-o", rows, "--save", saved)
    return saved


def against_polars() -> Iterator[str]:
    """Five jobs on CSV, with drift checks, against Polars scripts. The median of three turns."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        ours, theirs = folder / "ours.csv", folder / "theirs.csv"
        for label, job in JOBS.items():
            saved = learn(job, folder)
            for count in _SIZES:
                table = write_table(folder / "table.csv", job, count)
                apply = [SYNTHMILL, "apply", saved, table, "-o", ours]
                commands = apply, script(job, table, theirs)
                turns = [[measured(*command) for command in commands] for _ in range(_TURNS)]
                if not filecmp.cmp(ours, theirs, shallow=False):
                    raise AssertionError(f"the outputs differ for {label}")
                (own, peak), (by_hand, its_peak) = map(median, zip(*turns, strict=True))
                yield (
                    f"{label}, {count:,} rows: {own:.2f} s and {peak} MB, against "
                    f"{by_hand:.2f} s and {its_peak} MB: {own / by_hand:.1f} times as long"
                )
