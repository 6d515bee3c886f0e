"""The beam against enumeration and against its ablations, on `robustfill`'s own random tasks."""

import runpy
from pathlib import Path
from random import Random
from statistics import median

import synthmill
from bench.command import Json, example

_PLUG_IN = Path(__file__).parents[1] / "examples/robustfill/robustfill.py"
_TASKS, _WORK = 100, 1_000_000
_SETTINGS: dict[str, Json] = {
    "beam": {},
    "--stop first": {"stop": "first"},
    "--disable masks": {"disable": ["masks"]},
    "--disable execution": {"disable": ["execution"]},
    "--strategy enumerate": {"strategy": "enumerate"},
}


def ablations() -> None:
    """Each task shows three rows, and is right if the program fits the fourth too."""
    plug_in, random, tasks = runpy.run_path(str(_PLUG_IN)), Random("benchmark"), []
    for _ in range(_TASKS):
        rows, program = plug_in["random_task"](random)
        outputs = list(map(plug_in["robustfill"].evaluator(program), rows))
        examples = [example(*row, output=it) for row, it in zip(rows[:3], outputs, strict=False)]
        tasks.append(({"domain": "robustfill", "examples": examples, "inputs": rows}, outputs))
    for name, fields in _SETTINGS.items():
        results = [synthmill.solve_task(task | fields | {"max_work": _WORK}) for task, _ in tasks]
        solved = sum(result["status"] == "solved" for result in results)
        right = sum(it.get("outputs") == own for it, (_, own) in zip(results, tasks, strict=True))
        work, seconds = (
            median(it["stats"][key] for it in results) for key in ("work", "cpu_seconds")
        )
        print(f"{name}: {solved} solved, {right} right, median {work:,.0f} work, {seconds:.2f} s")
