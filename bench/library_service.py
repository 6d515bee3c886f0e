"""Libraries on a cluster and on the policy server, with the tasks of `examples/grids`."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter
from unittest.mock import patch

import numpy as np

from deploy.local.commands import SYNTHMILL, Deployment
from deploy.local.servers import eventually
from deploy.local.stack import cluster_of
from synthmill.models.library import files
from synthmill.workers.policies.client import PolicyClient
from tests.helpers import ROOT, cli
from tests.plug_ins import on_path, write_plug_ins

_GRIDS = ROOT / "examples/grids"


@contextmanager
def _grid_tasks(count: int) -> Iterator[tuple[Path, list[str]]]:
    """Gives a folder, and the arguments that learn from the tasks. Commands find the plug-in."""
    with TemporaryDirectory() as name, patch.dict(os.environ, on_path(Path(name))):
        write_plug_ins(folder := Path(name), {"grids": (_GRIDS / "grids.py").read_text()})
        generator = [sys.executable, str(_GRIDS / "grid_tasks.py"), f"--count={count}"]
        (tasks := folder / "tasks.jsonl").write_bytes(subprocess.check_output(generator))
        yield folder, ["learn", str(tasks), "--max-work=200000"]


def with_a_worker_killed() -> Iterator[str]:
    """Three rounds on 60 tasks, locally and on two workers, with one killed in the second."""
    with _grid_tasks(60) as (folder, learn), cluster_of(1, 1) as (api, (victim, other), *_):
        local, remote, start = folder / "local", folder / "remote", perf_counter()
        printed = cli(*learn, "--rounds=3", "--jobs=2", "-o", local, check=True).stdout
        middle = perf_counter()
        command = [SYNTHMILL, *learn, "--rounds=3", "--server", api.url, "-o", str(remote)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as learning:
            eventually(lambda: api.client.libraries() and victim.busy(), seconds=600)
            victim.stop()
            is_alike = learning.communicate()[0] == printed
        yield f"local: {middle - start:.0f} s; on the cluster: {perf_counter() - middle:.0f} s"
        yield from (line for line in printed.splitlines() if line.startswith("Round"))
        is_same = (local / files.FILE).read_bytes() == (remote / files.FILE).read_bytes()
        taken_back = other.metric("synthmill_leases_taken_back_total")
        yield f"leases taken back: {taken_back:.0f}; same report: {is_alike}; same file: {is_same}"


def recognition() -> Iterator[str]:
    """One call of a learned network, in the process and on the policy server. Medians of 400."""
    with _grid_tasks(30) as (folder, learn), Deployment(folder) as deployment:
        cli(*learn, "--rounds=1", "-o", folder / "library", check=True)
        library = files.load(folder / "library")
        network = library.network
        assert network
        client = PolicyClient(deployment.policies("--library", folder / "library").url, 10)
        here, there, difference = [], [], 0.0
        for row in np.random.default_rng(0).random((400, 1, len(network.keys)), np.float32):
            start = perf_counter()
            own = network.answer({"features": row})
            here.append(perf_counter() - start)
            reply = client.ask(library.version, {"features": row}, 10).wait()
            assert not isinstance(reply, str)
            there.append(reply.seconds)
            difference = max(difference, abs(reply.scores - own).max())
        size = len(files.encode(library)) / 1024
        yield f"{len(network.keys):,} features and {len(network.symbols)} symbols, in {size:.0f} kB"
        yield f"in the process: {1e3 * median(here):.3f} ms; server: {1e3 * median(there):.2f} ms"
        yield f"the greatest difference between their scores: {difference:g}"
