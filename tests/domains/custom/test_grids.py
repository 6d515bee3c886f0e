"""The example plug-in `grids`, and its generator of tasks."""

import subprocess
import sys

from tests.helpers import ROOT, cli, from_lines
from tests.plug_ins import install, on_path

GENERATOR = ROOT / "examples/grids/grid_tasks.py"


def generated(*options):
    return subprocess.check_output([sys.executable, "-B", GENERATOR, *options], text=True)


def families(text):
    return [task["id"].partition("/")[0] for task in from_lines(text)]


def test_a_seed_repeats_its_tasks_and_only_motifs_make_families():
    shared = generated("--count", "40", "--motifs", "3")
    assert shared == generated("--count", "40", "--motifs", "3", "--seed", "0")
    assert shared != generated("--count", "40", "--motifs", "3", "--seed", "1")
    assert {"motifs-1", "motifs-2-3"} <= set(families(shared))
    assert len(set(families(shared))) <= 7
    assert len(set(families(generated("--count", "40", "--motifs", "0")))) == 40


def test_the_installed_language_solves_the_easy_tasks_of_its_command(tmp_path, monkeypatch):
    install(ROOT / "examples/grids", tmp_path)
    monkeypatch.setenv("PYTHONPATH", on_path(tmp_path)["PYTHONPATH"])
    command = tmp_path / "bin/grid-tasks", "--count", "12", "--motifs", "0"
    (tasks := tmp_path / "tasks.jsonl").write_bytes(subprocess.check_output(command))
    done = cli("solve", tasks, "--max-work", 10_000, "--jobs", 1)
    results = from_lines(done.stdout)
    assert {result["status"] for result in results} == {"solved", "timeout"}
    solved = sum(result["status"] == "solved" for result in results)
    assert f"{2 * solved} of 24 tests passed" in done.stderr
