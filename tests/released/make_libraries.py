"""Keeps libraries that this version learns, each with a task and the version that it records."""

import json
import runpy

import synthmill
from tests.helpers import ROOT, task

LISTS = [3, 9, 1, 4], [7, 2, 8], [5, 0, 6, 11, 2], [10, 4, 1, 13], [6, 6, 20]
MOTIFS = {
    "functional": lambda x, n: (max(x) - min(x)) * len(x) + n,
    "stock": lambda x, n: n * sum(x) * x[0] * sum(x) * 1.5,
}


def define_own_language():
    runpy.run_path(ROOT / "tests/released/own_language.py")


def make_libraries(folder):
    define_own_language()
    for domain, motif in MOTIFS.items():
        tasks = [
            task(*(((x, n + i), motif(x, n + i)) for i, x in enumerate(LISTS))) for n in range(8)
        ]
        options = {"rounds": 1, "max_work": 10**6, "network": domain == "functional"}
        library = synthmill.learn(tasks, own := folder / domain, domain=domain, **options)
        assert library.functions
        (own / "progress.jsonl").unlink()
        (own / "task.json").write_text(json.dumps({"version": library.version, "task": tasks[0]}))
