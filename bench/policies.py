"""The policy server against running the networks in the process, and the networks by themselves."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import msgspec

from bench.command import Json
from bench.generate import branching_task, small_tasks
from deploy.local.commands import Deployment
from synthmill.models.text.tasks import generate
from synthmill.models.weights import FOR_TORCH, built_in_models, find

_TURNS = 3
_ROUTINGS = "quicker", "server"
_BATCH_SIZES = 1, 4, 16, 64, 256


def _workloads() -> dict[str, list[Json]]:
    random = Random(7)
    return {
        "1 text task": list(small_tasks(1)),
        "1 list task": [branching_task(random, 6)],
        "3,000 small text tasks": list(small_tasks(3000)),
        "200 varied text tasks": [msgspec.to_builtins(generate(seed).task) for seed in range(200)],
        "1,000 list tasks of five statements": [branching_task(random, 5) for _ in range(1000)],
        "60 list tasks of six statements": [branching_task(random, 6) for _ in range(60)],
    }


def against_no_server() -> Iterator[str]:
    """`solve` from start to exit, with no policy server running, and with one on the same cores."""
    workloads, seconds, programs = _workloads(), defaultdict(list), {}

    def measure(deployment: Deployment, name: str, way: str, *flags: str) -> None:
        lines = "".join(json.dumps(task) + "\n" for task in workloads[name])
        for _ in range(3 if len(workloads[name]) == 1 else 1):
            start = perf_counter()
            done = deployment.run("solve", "-", *flags, input=lines, check=True)
            seconds[name, way].append(perf_counter() - start)
        if "policy server" in done.stderr:
            print(f"  {name}, {way}: some calls fell back to the process")
        results = map(json.loads, done.stdout.splitlines())
        programs[name, way] = [[each["text"] for each in r["programs"]] for r in results]

    for _ in range(_TURNS):
        with TemporaryDirectory() as folder, Deployment(Path(folder)) as deployment:
            for name in workloads:
                measure(deployment, name, "none")
            deployment.policies()
            for name in workloads:
                for routing in _ROUTINGS:
                    measure(deployment, name, routing, f"--policy-routing={routing}")
    for name in workloads:
        alone = median(seconds[name, "none"])
        figures = [f"no server {alone:.2f} s"]
        for routing in _ROUTINGS:
            pairs = zip(programs[name, "none"], programs[name, routing], strict=True)
            share, other = alone / median(seconds[name, routing]), sum(a != b for a, b in pairs)
            figures.append(f"{routing} {share:.0%} of that speed, {other} other answers")
        yield f"{name}: {'; '.join(figures)}"


def against_batch_size() -> Iterator[str]:
    """Requests a second against how many run as one batch, on one core and on any CUDA GPU."""
    import torch

    from synthmill.models.architectures import restore
    from synthmill.models.local import local_network

    torch.set_num_threads(1)
    gpu = torch.cuda.get_device_name() if torch.cuda.is_available() else None
    yield f"GPU: {gpu or 'none'}; batches of {', '.join(map(str, _BATCH_SIZES))}"
    for model in built_in_models().values():
        weights = (find(model).folder / FOR_TORCH).read_bytes()
        network = restore(model.name, weights)
        runtimes = {"ONNX Runtime": local_network(model), "torch": network}
        runtimes |= {"torch on CUDA": restore(model.name, weights).to("cuda")} if gpu else {}
        request = network.sample_request(0)
        yield f"{model.name}, with {len(request[network.questions])} questions in a request:"
        for name, runtime in runtimes.items():
            rates = (
                size * _calls_a_second(partial(runtime.answer, network.merge([request] * size)))
                for size in _BATCH_SIZES
            )
            yield f"  {name}: {', '.join(f'{rate:,.0f}' for rate in rates)}"


def _calls_a_second(call: Callable[[], object]) -> float:
    """A call includes the copies to and from its device, so it also waits for a GPU to finish."""
    call()
    start, calls = perf_counter(), 0
    while (seconds := perf_counter() - start) < 0.3:
        call()
        calls += 1
    return calls / seconds
