"""Table files and the web page."""

import csv
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from itertools import cycle, permutations
from pathlib import Path
from random import Random
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow.csv
import pyarrow.parquet
import xlsxwriter

from bench.command import measured
from bench.generate import word
from deploy.local.commands import SYNTHMILL, Deployment
from tests.browser import chromium

_AS_DATES = {"default_date_format": "yyyy-mm-dd"}
_KEYSTROKE = """async (text) => {
    const input = document.querySelector("#grid textarea"), grid = document.getElementById("grid");
    const start = performance.now();
    input.value = text;
    input.dispatchEvent(new Event("input", { bubbles: true }));
    await new Promise((done) => new MutationObserver(() => grid.ariaBusy === "false" && done())
        .observe(grid, { attributes: true }));
    await new Promise(requestAnimationFrame);
    return performance.now() - start;
}"""
_SCROLL = """async (pixels) => {
    const gaps = [];
    for (let last = await new Promise(requestAnimationFrame); gaps.length < 240; ) {
        document.getElementById("scroller").scrollTop += pixels;
        const now = await new Promise(requestAnimationFrame);
        gaps.push(now - last);
        last = now;
    }
    return gaps;
}"""


def _people(count: int) -> Iterator[list[str]]:
    """Hardly any name comes twice, and one in twenty has an accent."""
    random = Random(0)
    firsts, lasts = ([word(random).title() for _ in range(size)] for size in (5003, 20_011))
    lasts[::20] = [name[:2] + "é" + name[3:] for name in lasts[::20]]
    days = [str(date(1990, 1, 1) + timedelta(n)) for n in range(10_007)]
    for n, *cells in zip(range(count), *map(cycle, (firsts, lasts, days)), strict=False):
        yield [str(n), " ".join(cells[:2]), cells[2]]


def _write(path: Path, count: int) -> Path:
    """The last column is the one to fill, and has one example."""
    with path.open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["id", "name", "joined", "short"])
        for n, row in enumerate(_people(count)):
            writer.writerow([*row, "" if n else ", ".join(row[1].split()[::-1])])
    return path


def fill() -> Iterator[str]:
    """One example and 100,000 rows of three columns, from start to exit. The median of three."""
    with TemporaryDirectory() as name:
        text = _write(Path(name, "table.csv"), 100_000)
        table = pyarrow.csv.read_csv(text)
        pyarrow.parquet.write_table(table, text.with_suffix(".parquet"))
        rows = list(csv.DictReader(text.read_text().splitlines()))
        text.with_suffix(".jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        with xlsxwriter.Workbook(text.with_suffix(".xlsx"), _AS_DATES) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate(
                [table.column_names, *map(dict.values, table.to_pylist())]
            ):
                sheet.write_row(number, 0, row)
        for suffix in ".csv", ".jsonl", ".parquet", ".xlsx":
            command = SYNTHMILL, "fill", text.with_suffix(suffix), "-o", Path(name, "out")
            seconds, peak = median(measured(*command) for _ in range(3))
            yield f"{suffix[1:]}: {seconds:.1f} s, {peak} MB"


@contextmanager
def _page_with(rows: list[list[str]]) -> Iterator[Any]:
    with TemporaryDirectory() as name, Deployment(Path(name)) as deployment, chromium() as browser:
        page = browser.new_page()
        page.goto(deployment.serve().link)
        text = "\n".join(map(",".join, [["id", "name", "joined"], *rows]))
        file = {"name": "people.csv", "mimeType": "", "buffer": text.encode()}
        page.set_input_files(".file", file)
        page.wait_for_selector("#grid textarea")
        page.evaluate(_KEYSTROKE, "first of all")
        yield page


def scroll() -> Iterator[str]:
    """The time between frames while 20,000 filled rows scroll, at 60 frames a second."""
    rows = list(_people(20_000))
    with _page_with(rows) as page:
        filling = page.evaluate(_KEYSTROKE, rows[0][1].split()[1])
        yield f"a keystroke: {filling:.0f} ms"
        page.wait_for_timeout(1000)
        for name, pixels in ("3 rows a frame", 96), ("a new screen each frame", 2000):
            gaps = page.evaluate(_SCROLL, pixels)
            late = sum(gap > 25 for gap in gaps)
            yield f"{name}: median {median(gaps):.1f} ms, {late} of {len(gaps)} frames late"


def conversions() -> Iterator[str]:
    """`apply` on a million rows, from each format to each other one. Each is run once."""
    with TemporaryDirectory() as name:
        folder, suffixes = Path(name), ("csv", "jsonl", "parquet", "xlsx")
        program, text = folder / "short.json", _write(folder / "table.csv", 1_000_000)
        measured(SYNTHMILL, "fill", _write(folder / "few.csv", 30_000), "--save", program)

        def run(label: str, *arguments: object) -> str:
            seconds, peak = measured(SYNTHMILL, "apply", program, "--lenient", *arguments)
            return f"{label}: {seconds:.1f} s, {peak} MB"

        for source, to in permutations(suffixes, 2):
            # The outputs from CSV are the other formats' inputs.
            output = folder / f"{'table' if source == 'csv' else 'out'}.{to}"
            given = text.with_suffix(f".{source}")
            yield run(f"{source} to {to}", given, "-o", output, "--column", f"from {source}")
        yield run("csv to csv", text, "-o", folder / "out.csv")
        yield run("csv to tsv", text, "-o", folder / "out.tsv")
        yield run("lines to csv", text, "--lines", "--from", "line", "-o", folder / "out.csv")
        copies = [shutil.copy(text, folder / f"{number}.csv") for number in range(5)]
        yield run("five such files to one csv", *copies, "-o", folder / "out.csv")


def keystroke() -> Iterator[str]:
    """From each keystroke of three outputs to the next frame with its result, on 1,000 rows."""
    rows = list(_people(1000))
    first, last = rows[0][1].split()
    with _page_with(rows) as page:
        for output in f"{last}, {first}", f"{first[0]}{last}@example.com".lower(), "1 Jan 1990":
            times = [page.evaluate(_KEYSTROKE, output[: n + 1]) for n in range(len(output))]
            worst = quantiles(times, n=10, method="inclusive")[-1]
            yield f"{output}: median {median(times):.0f} ms, p90 {worst:.0f} ms"
