"""Runs a network in this process, on ONNX Runtime."""

import os
from functools import cache, partial
from typing import Any

from synthmill.models.weights import FOR_ONNX, find
from synthmill.search.core.networks import Answer, Model, Request

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It is read on import.
import onnxruntime


class LocalNetwork:
    def __init__(self, graph: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Each core has a search process of its own.
        options.enable_mem_pattern = False  # Otherwise it keeps a memory plan for each batch size.
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])

    def answer(self, request: Request) -> Any:
        return self._session.run(None, request)[0]


class InProcessClient:
    """A `ModelClient` for training runs, which report no metrics."""

    def __init__(self, model: Model) -> None:
        self._network = local_network(model)

    def ask(self, request: Request) -> Answer:
        return partial(self._network.answer, request)

    def compare(self, predicted: float, reached: int) -> None:
        pass


@cache
def local_network(model: Model) -> LocalNetwork:
    return LocalNetwork((find(model).folder / FOR_ONNX).read_bytes())
