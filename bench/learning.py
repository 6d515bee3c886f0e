"""Learns a library on some families of tasks, and tests it on the others at an equal budget.

    python -m bench.learning [TASKS.jsonl --domain NAME] [--folder DIR]

A task's family is its `family` field, or else the start of its id. Without a file, the tasks are
those that `examples/grids` generates. The steps that a folder has finished are not run again, so
delete those that a change to the engine has outdated.
"""

import argparse
import json
import os
import re
import resource
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from statistics import geometric_mean
from tempfile import TemporaryDirectory
from time import perf_counter

from bench.command import Json
from deploy.local.commands import SYNTHMILL
from synthmill.models.library import files
from synthmill.services.learning import ROUNDS, progress
from synthmill.services.learning.tasks import digest
from tests.helpers import ROOT, as_lines, from_lines
from tests.plug_ins import on_path, write_plug_ins

# `grammar` is a PCFG of the tasks that are solved with no learning. These are the flags of `learn`.
_LEARNED = {
    "weights": ("--no-functions", "--no-network"),
    "library": ("--no-network",),
    "network": ("--no-functions",),
    "both": (),
}
_LABELS = {
    "none": "no learning",
    "grammar": "learned grammar",
    "weights": "weights alone",
    "library": "library alone",
    "network": "network alone",
    "both": "library and network",
}
_HEADINGS = (
    "| Way | Solved | Right | Work, millions | CPU s | Work, as a ratio | CPU, as a ratio "
    "| Functions | Minutes to learn, wall and CPU |"
)


def _options(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("tasks", nargs="?", type=Path)
    add("--domain", default="grids", help="a built-in domain, or a plug-in of examples/")
    add("--folder", type=Path, help="keeps the steps, to reuse them (default: a temporary one)")
    add("--family", default="[^/]*", help="a pattern that matches the family at an id's start")
    add("--share", type=float, default=0.5, help="of the families, to learn from (default: 0.5)")
    add("--seed", type=int, default=0, help="for the split, and for the generator of grids")
    add("--count", type=int, default=200, help="how many grid tasks to generate (default: 200)")
    add("--max-work", type=int, default=300_000, help="for each search (default: 300,000)")
    add("--learning-work", type=int, help="for each search while learning (default: the same)")
    add("--rounds", type=int, default=ROUNDS)
    add("--jobs", type=int, default=1)
    add("--ways", nargs="+", choices=[*_LABELS][1:], help="besides no learning (default: most)")
    add("--unrelated", type=Path, help="tasks that have nothing in common with those learned")
    add("--plot", type=Path, help="default: learning.svg in the folder")
    return parser.parse_args(arguments)


class _Experiment:
    def __init__(self, options: argparse.Namespace, folder: Path, site: Path) -> None:
        self._options, self._folder = options, folder
        self._learning_work = options.learning_work or options.max_work
        if (source := ROOT / f"examples/{options.domain}/{options.domain}.py").exists():
            write_plug_ins(site, {options.domain: source.read_text()})
        self._variables = os.environ | on_path(site) | {"OPENBLAS_NUM_THREADS": "1"}

    def run(self) -> Iterator[str]:
        options = self._options
        baseline = "weights" if options.domain == "functional" else "grammar"  # It has no PCFG.
        ways = ["none", *(options.ways or [baseline, "library", "network", "both"])]
        yield self._split(self._read(options.tasks, options.count, motifs=8))
        yield from self._table("test", ways)
        results = [self._folder / f"test-{way}.jsonl" for way in ways]
        plot = options.plot or self._folder / "learning.svg"
        labels = [f"--label={_LABELS[way]}" for way in ways]
        self._command("compare", *results, *labels, "--right", "--by=work", "--plot", plot)
        if options.unrelated or not options.tasks:
            unrelated = self._read(options.unrelated, options.count // 2, motifs=0)
            self._write("unrelated", unrelated)
            yield f"\n{len(unrelated)} tasks that have nothing in common with those:"
            yield from self._table("unrelated", ["none", ways[-1]])
        yield "\nA ratio is to no learning, as a geometric mean over the tasks that both solve."

    def _read(self, path: Path | None, count: int, motifs: int) -> list[Json]:
        if path:
            return list(from_lines(path.read_text("utf-8")))
        flags = f"--count={count}", f"--seed={self._options.seed}", f"--motifs={motifs}"
        command = [sys.executable, "-B", str(ROOT / "examples/grids/grid_tasks.py"), *flags]
        return list(from_lines(subprocess.check_output(command, text=True)))

    def _write(self, part: str, tasks: Sequence[Json]) -> None:
        """The tasks' own budgets are dropped, so that all have the same."""
        dropped = "family", "timeout", "max_work"
        own = ({k: v for k, v in task.items() if k not in dropped} for task in tasks)
        text = as_lines(task | {"domain": self._options.domain} for task in own)
        (self._folder / f"{part}.jsonl").write_text(text, "utf-8")

    def _split(self, tasks: Sequence[Json]) -> str:
        def family(task: Json) -> str:
            start = re.match(self._options.family, str(task["id"]))
            return str(task.get("family") or (start[0] if start else task["id"]))

        families = sorted(set(map(family, tasks)))
        count = round(self._options.share * len(families))
        seen = set(Random(self._options.seed).sample(families, count))
        train = [task for task in tasks if family(task) in seen]
        # `learn` would go on from the folder's libraries, which may have seen the test's families.
        own = digest([train, self._options.domain, self._learning_work])
        if (stamp := self._folder / "learned-from.txt").exists() and stamp.read_text() != own:
            sys.exit(f"{self._folder} is for other tasks or another budget: choose a new folder")
        stamp.write_text(own)
        self._write("train", train)
        self._write("test", [task for task in tasks if family(task) not in seen])
        return (
            f"It learns from {len(train)} tasks of {count} families, and tests on "
            f"{len(tasks) - len(train)} of {len(families) - count} others:"
        )

    def _table(self, part: str, ways: Sequence[str]) -> Iterator[str]:
        yield _HEADINGS
        yield "|" + " --- |" * (_HEADINGS.count("|") - 1)
        plain = self._solve(part, "none")
        for way in ways:
            results = plain if way == "none" else self._solve(part, way)
            solved = [each for each in results if each["status"] == "solved"]
            tests = [each.get("tests", {}) for each in solved]
            cells = [
                _LABELS[way],
                len(solved),
                sum(each.get("passed") == each.get("total") for each in tests),
                f"{sum(each['stats']['work'] for each in results) / 1e6:.1f}",
                f"{sum(each['stats']['cpu_seconds'] for each in results):.1f}",
                *(_ratio(results, plain, measure) for measure in ("work", "cpu_seconds")),
                len(files.load(self._folder / way).functions) if way in _LEARNED else "",
                "" if way == "none" else self._minutes(way),
            ]
            yield f"| {' | '.join(map(str, cells))} |"

    def _solve(self, part: str, way: str) -> list[Json]:
        output, options = self._folder / f"{part}-{way}.jsonl", self._options
        command = [
            *("solve", self._folder / f"{part}.jsonl", "-o", output, *self._learn(way)),
            *(f"--max-work={options.max_work}", f"--jobs={options.jobs}"),
        ]
        try:
            self._command(*command, "--resume")
        except subprocess.CalledProcessError:  # The results are of other tasks or settings.
            self._command(*command)
        return list(from_lines(output.read_text("utf-8")))

    def _learn(self, way: str) -> list[object]:
        """Returns the flags with which `solve` uses what was learned."""
        if way == "none":
            return []
        first, own = self._folder / "first", self._folder / way
        self._run_rounds(first, 1, _LEARNED["weights"])
        if way == "grammar":
            lines = from_lines((first / progress.FILE).read_text("utf-8"))
            solved = as_lines(each for each in lines if each.get("programs"))
            (results := first / "solved.jsonl").write_text(solved, "utf-8")
            self._command("train", "grammar", results, "-o", own)
            return ["--policy=grammar", "--models", own]
        if not (own / progress.FILE).exists():  # The first round's searches are the same for all.
            own.mkdir(exist_ok=True)
            shutil.copy(first / progress.FILE, own)
        self._run_rounds(own, self._options.rounds, _LEARNED[way])
        return ["--library", own]

    def _run_rounds(self, folder: Path, rounds: int, switches: Sequence[str]) -> None:
        """Adds what it prints to `rounds.txt`, and its times to `seconds.jsonl` if it did any."""
        options, log = self._options, folder / progress.FILE
        size = log.stat().st_size if log.exists() else 0
        start, cpu = perf_counter(), _cpu_seconds()
        printed = self._command(
            *("learn", self._folder / "train.jsonl", "-o", folder, f"--rounds={rounds}", *switches),
            *(f"--max-work={self._learning_work}", f"--jobs={options.jobs}"),
        )
        if log.stat().st_size != size:
            with (folder / "rounds.txt").open("a") as file:
                file.write(printed)
            with (folder / "seconds.jsonl").open("a") as file:
                print(json.dumps([perf_counter() - start, _cpu_seconds() - cpu]), file=file)

    def _minutes(self, way: str) -> str:
        paths = [self._folder / name / "seconds.jsonl" for name in ("first", way)]
        times = [each for path in paths if path.exists() for each in from_lines(path.read_text())]
        return " and ".join(f"{sum(seconds) / 60:.1f}" for seconds in zip(*times, strict=True))

    def _command(self, *arguments: object) -> str:
        command = [str(SYNTHMILL), *map(str, arguments)]
        return subprocess.check_output(command, env=self._variables, encoding="utf-8")


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _ratio(results: Sequence[Json], plain: Sequence[Json], measure: str) -> str:
    pairs = [
        (one["stats"][measure], other["stats"][measure])
        for one, other in zip(results, plain, strict=True)
        if one["status"] == other["status"] == "solved"
    ]
    ratios = [one / other for one, other in pairs if one and other]
    return f"{geometric_mean(ratios):.2f}" if ratios else ""


def measure(arguments: Sequence[str] = ()) -> Iterator[str]:
    """A library for the language of grids, on families of tasks that it wasn't learned from."""
    options = _options(arguments)
    with TemporaryDirectory() as temporary:
        (folder := options.folder or Path(temporary, "steps")).mkdir(parents=True, exist_ok=True)
        yield from _Experiment(options, folder, Path(temporary)).run()


if __name__ == "__main__":
    for line in measure(sys.argv[1:]):
        print(line, flush=True)
