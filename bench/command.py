"""Runs commands as a user would, and measures them from outside."""

import json
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any, NamedTuple

import psutil

Json = dict[str, Any]

_MEASURED = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10)
"""


class Run(NamedTuple):
    results: list[Json]
    seconds: float
    megabytes: int  # The most that any one of its processes held, sampled ten times a second.


def solve(tasks: Iterable[Json], *flags: str, jobs: int = 1) -> Run:
    with TemporaryDirectory() as folder:
        source, output = Path(folder, "tasks.jsonl"), Path(folder, "results.jsonl")
        with source.open("w") as file:
            file.writelines(json.dumps(task) + "\n" for task in tasks)
        program = Path(sys.executable).with_name("synthmill")
        command = [program, "solve", source, "-o", output, "--jobs", str(jobs), *flags]
        start, peak = perf_counter(), 0
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            while process.returncode is None:
                peak = max(peak, _largest_process(process.pid))
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.1)
        seconds = perf_counter() - start
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        with output.open(encoding="utf-8") as lines:
            return Run([json.loads(line) for line in lines], seconds, peak >> 20)


def _largest_process(pid: int) -> int:
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        return max(process.memory_info().rss for process in (parent, *parent.children()))
    return 0


def measured(*command: object) -> tuple[float, int]:
    """A command's seconds and its peak megabytes."""
    start = perf_counter()
    peak = subprocess.check_output([sys.executable, "-S", "-c", _MEASURED, *map(str, command)])
    return perf_counter() - start, int(peak)


def example(*inputs: Any, output: Any) -> Json:
    return {"inputs": inputs, "output": output}
