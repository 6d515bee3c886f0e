"""The `ModelClient`s, which run a network in this process, on a server, or where it is quicker."""

import os
from collections import deque
from functools import cache, partial
from time import perf_counter, thread_time
from typing import TYPE_CHECKING, Any, Literal, Protocol

from synthmill.models.weights import find
from synthmill.search.core.budget import Budget
from synthmill.search.core.networks import Answer, Model, Request
from synthmill.workers.policies.routing import Route, route_of
from synthmill.workers.pool.interleaving import give_way
from synthmill.workers.pool.messages import (
    CostPrediction,
    ModelCall,
    ModelEvent,
    ModelProbe,
    ServerFault,
)

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from synthmill.workers.policies.client import Call, PolicyClient

Routing = Literal["quicker", "server"]

# The default of `--policy-patience`: how many seconds to wait for the server. By then the local
# network could have answered many times over.
PATIENCE = 0.1
_MOST_OF_A_TIMEOUT = 0.25  # No call waits for more than this share of its task's timeout.

# The networks' calls and predictions. After each chunk, a search process sends these to its worker
# for the metrics.
CALLS: deque[ModelEvent] = deque(maxlen=50_000)


class _Network(Protocol):
    def answer(self, request: Request) -> Any: ...


class LocalClient:
    """Runs the network in this process, for one task."""

    budget: Budget  # The task's. Its clock starts only once the networks are loaded.

    def __init__(self, model: Model, network: _Network | None = None) -> None:
        """`network` is for a model that has no weights on disk. Its fingerprint is its version."""
        self._model, self._version = model, model.fingerprint
        if not network:
            from synthmill.models.local import local_network  # ONNX Runtime is slow to import.

            network, self._version = local_network(model), find(model).card.version
        self._network = network

    def ask(self, request: Request) -> Answer:
        return partial(self.answer, request)

    def compare(self, predicted: float, reached: int) -> None:
        CALLS.append(CostPrediction(self._model.name, predicted, reached))

    def answer(self, request: Request, fallback: ServerFault | None = None) -> Any:
        start = perf_counter()
        scores = self._network.answer(request)
        seconds = perf_counter() - start
        CALLS.append(ModelCall(self._model.name, len(scores), seconds, None, fallback))
        return scores


class RemoteClient(LocalClient):
    """Asks the policy server, and falls back to the local network on any fault."""

    _fault: ServerFault | None = None  # Set once this task has stopped asking the server.

    def ask(self, request: Request) -> Answer:
        server = policy_client()
        if fault := self._fault or server.fault:
            return partial(self.answer, request, fault)
        call = server.ask(self._version, request, self._timeout)
        return partial(self._receive, request, call)

    @property
    def _timeout(self) -> float:
        return min(policy_client().timeout, _MOST_OF_A_TIMEOUT * self.budget.seconds)

    def _receive(self, request: Request, call: "Call") -> Any:
        give_way(call, self.budget)
        reply = call.wait()
        if not (isinstance(reply, str) or self._is_trusted(request, reply.scores)):
            reply = "mismatched"
        if isinstance(reply, str):
            self._back_off(reply)
            return self.answer(request, reply)
        scores, seconds, batch = reply
        CALLS.append(ModelCall(self._model.name, len(scores), seconds, batch))
        return scores

    def _is_trusted(self, request: Request, scores: Any) -> bool:
        """The server's first answer for each model is checked against the local network's."""
        trusted = policy_client().trusted
        if self._model not in trusted and _agree(scores, self._network.answer(request)):
            trusted.add(self._model)
        return self._model in trusted

    def _back_off(self, fault: ServerFault) -> None:
        """Backs off for this task alone if its own short timeout ran out, and else for all."""
        if fault == "slow" and self._timeout < policy_client().timeout:
            self._fault = fault
        else:
            policy_client().back_off(fault)


class RoutingClient(RemoteClient):
    """Sends each call where it has been quicker. A copy of one at times measures the other place.

    Such a probe runs on another thread, and no task waits for it. The server's probe starts with
    a local call, which frees the GIL, so a server that is quicker than that call is timed truly.
    """

    def ask(self, request: Request) -> Answer:
        if route_of(self._model, request).is_server_quicker:
            return super().ask(request)
        return partial(self.answer, request)

    def answer(self, request: Request, fallback: ServerFault | None = None) -> Any:
        route = route_of(self._model, request)
        self._probe_if_due(route, request, on_server=True)
        start = thread_time()
        scores = super().answer(request, fallback)
        route.note_call(False, thread_time() - start)
        return scores

    def _receive(self, request: Request, call: "Call") -> Any:
        route = route_of(self._model, request)
        self._probe_if_due(route, request, on_server=False)
        scores = super()._receive(request, call)
        route.note_call(True, call.share_of_wait)
        return scores

    def _probe_if_due(self, route: Route, request: Request, on_server: bool) -> None:
        if route.take_probe():
            copy = {name: array.copy() for name, array in request.items()}
            _probe_thread().submit(self._probe, route, copy, on_server)

    def _probe(self, route: Route, request: Request, on_server: bool) -> None:
        if on_server:
            seconds = policy_client().round_trip(self._version, request)
        else:
            start = thread_time()
            self._network.answer(request)
            seconds = thread_time() - start
        route.note_probe(on_server, seconds)
        if seconds is not None:
            CALLS.append(ModelProbe(self._model.name, on_server, seconds))


def model_client(model: Model, network: _Network | None = None) -> LocalClient:
    """A client for one task, as the variables ask.

    A library's `network` is its owner's. So the server hears nothing of it, not even its version,
    unless its operator has given it that library.
    """
    is_forced = is_server_forced()
    if not os.environ.get("SYNTHMILL_POLICY_URL") or (
        network and model.fingerprint not in policy_client().served(waits=is_forced)
    ):
        return LocalClient(model, network)
    return (RemoteClient if is_forced else RoutingClient)(model, network)


def is_server_forced() -> bool:
    url, routing = (os.environ.get(f"SYNTHMILL_POLICY_{name}") for name in ("URL", "ROUTING"))
    return bool(url) and routing == "server"


@cache
def policy_client() -> "PolicyClient":
    from synthmill.workers.policies.client import PolicyClient  # HTTP is slow to import.

    patience = float(os.environ.get("SYNTHMILL_POLICY_PATIENCE") or PATIENCE)
    return PolicyClient(os.environ["SYNTHMILL_POLICY_URL"], patience)


def _agree(scores: Any, own: Any) -> bool:
    import numpy as np  # A task that asks no network doesn't pay for it.

    is_alike = (scores.shape, scores.dtype) == (own.shape, own.dtype)
    return is_alike and np.allclose(scores, own, rtol=0.01, atol=0.05)


@cache
def _probe_thread() -> "Executor":
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(1)
