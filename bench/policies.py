"""The policy server against running the networks in the process, and the networks by themselves."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from operator import ne, truediv
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter, sleep
from typing import Any

import psutil

from bench.command import Json
from bench.generate import branching_task, mixed_tasks, small_tasks
from deploy.local.commands import Command, Deployment
from synthmill.models.weights import FOR_TORCH, built_in_models, find
from tests.helpers import as_lines, from_lines

_TURNS = 5
_ROUTINGS = "quicker", "server"
_BATCH_SIZES = 1, 4, 16, 64, 256


def _workloads() -> dict[str, list[Json]]:
    random = Random(7)
    return {
        "1 text task": list(small_tasks(1)),
        "1 list task": [branching_task(random, 6)],
        "200 mixed text tasks": list(mixed_tasks(200)),
        "300 list tasks of five statements": [branching_task(random, 5) for _ in range(300)],
        "20 list tasks of six statements": [branching_task(random, 6) for _ in range(20)],
    }


@contextmanager
def _paused(server: Command) -> Iterator[None]:
    """Even an idle server takes some CPU. To start it again would take longer than a run does."""
    processes = [psutil.Process(server.process.pid), *server.children(recursive=True)]
    with ExitStack() as stack:
        for process in processes:
            process.suspend()
            stack.callback(process.resume)
        yield
    sleep(0.3)  # It catches up on its timers.


def against_no_server() -> Iterator[str]:
    """`solve` from start to exit, in turns with no policy server and one on the same cores."""
    with TemporaryDirectory() as folder, Deployment(Path(folder)) as deployment:
        plain, server = deployment.environment, deployment.policies()

        def solve(lines: str, *flags: str, **options: Any) -> tuple[float, list[Any], bool]:
            start = perf_counter()
            done = deployment.run("solve", "-", *flags, input=lines, check=True, **options)
            seconds, results = perf_counter() - start, from_lines(done.stdout)
            texts = [[program["text"] for program in each["programs"]] for each in results]
            return seconds, texts, "policy server" in done.stderr

        for name, tasks in _workloads().items():
            lines, runs = as_lines(tasks), defaultdict(list)
            for _ in range(_TURNS):
                with _paused(server):
                    runs["none"].append(solve(lines, env=plain))
                for routing in _ROUTINGS:
                    runs[routing].append(solve(lines, f"--policy-routing={routing}"))
            alone, expected, _ = zip(*runs["none"], strict=True)
            yield f"{name}: {median(alone):.2f} s with no server"
            for routing in _ROUTINGS:
                seconds, found, fell_back = zip(*runs[routing], strict=True)
                shares = sorted(map(truediv, alone, seconds))
                yield (
                    f"  {routing}: {median(shares):.0%} of that speed, from {shares[0]:.0%} to "
                    f"{shares[-1]:.0%}; {sum(map(ne, expected[0], found[0]))} other answers; "
                    f"calls fell back to the process in {sum(fell_back)} runs"
                )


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
