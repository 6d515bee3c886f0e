"""Keeps the programs that this version saves, with the outputs that it gives."""

import json
import re
import runpy
from importlib import import_module

import synthmill
from tests.helpers import ROOT, as_lines, cli
from tests.released.tasks import TABLES, TASKS


def make_programs(folder):
    runpy.run_path(ROOT / "examples/units/units.py")
    import_module("tests.released.own_language")
    folder.mkdir(parents=True)
    for domain, tasks in TASKS.items():
        records = [_solved(task) for task in tasks()]
        if domain in ("text", "intlists", "functional"):
            _check_operators(records)
        (folder / f"{domain}.jsonl").write_text(as_lines(records), "utf-8")


def _solved(task):
    result = synthmill.solve_task({k: v for k, v in task.items() if v} | {"timeout": 120})
    assert result["status"] == "solved", (task, result["message"])
    best = result["programs"][0]
    program = synthmill.load(best["program"])
    return {
        "text": best["text"],
        "rows": task["inputs"],
        "outputs": [program(*row) for row in task["inputs"]],
        "exports": [target for target in ("python", "duckdb") if _exports(program, target)],
        "program": best["program"],
    }


def _exports(program, target):
    try:
        return bool(synthmill.export(program, target))
    except ValueError:
        return False


def _check_operators(records):
    used = set(re.findall(r'"operator": "(.+?)"', json.dumps(records)))
    unused = set(synthmill.load(records[0]["program"]).language.operators) - used
    assert not unused, f"add programs with {sorted(unused)} to tasks.py"


def make_tables(folder):
    """Each table's folder has what `fill --save` wrote, and what `apply` then wrote."""
    for name, (filled, later, *columns) in TABLES.items():
        (here := folder / name).mkdir(parents=True)
        (here / "input.csv").write_text(later, "utf-8")
        fill = "fill", "-", *columns, "--save", "program.json", "--timeout", 120
        cli(*fill, input=filled, cwd=here, check=True)
        flags = "-o", "output.csv", "--report", "report.jsonl", "--lenient"
        cli("apply", "program.json", "input.csv", *flags, cwd=here, check=True)
