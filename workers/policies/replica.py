"""A replica of the policy server. It runs all waiting requests as one batch."""

from collections import defaultdict
from typing import Any, ClassVar

import numpy as np
import torch
from ray import serve
from starlette.requests import Request as HttpRequest
from starlette.responses import JSONResponse, Response

from synthmill.models.architectures import restore
from synthmill.models.library.network import Network
from synthmill.models.local import LocalNetwork
from synthmill.models.network import Servable
from synthmill.models.weights import Card
from synthmill.search.core.networks import Request
from synthmill.workers.policies import tokens, wire
from synthmill.workers.policies.cluster import keep_replica_port_private, listen_in_replica

MOST_BUNDLES_A_BATCH = 32
_MOST_REQUESTS_A_RUN = 64  # It bounds the memory that one run of a network takes.
UNUSABLE_GPU = "a replica was granted a GPU that it can't use"
_PROBES = "/healthz", "/readyz"

_Bundle = list[tuple[str, Request]]


class Replica:
    def __init__(
        self,
        models: list[tuple[Card, bytes, bytes]],
        recognizers: dict[str, Network],
        has_gpu: bool,
        token_digest: bytes | None,
        address: tuple[str, int] | None,
    ) -> None:
        """Each model has its card, its weights for torch, and its graph for ONNX Runtime.

        `recognizers` are libraries' networks, by the libraries' versions. They run on the CPU.
        With an `address`, the replica listens there itself. Otherwise it is behind Serve's proxy.
        """
        keep_replica_port_private()
        if address:
            listen_in_replica(*address)
        torch.set_num_threads(1)
        self._device, self._token_digest = "cuda" if has_gpu else "cpu", token_digest
        shipped = {card.version: restore(card.name, weights) for card, weights, _ in models}
        self._networks: dict[str, Servable] = {
            v: _form_of(n) for v, n in recognizers.items()
        } | shipped
        try:
            # On a CPU, ONNX Runtime is quicker than torch.
            self._runtimes: dict[str, Any] = recognizers | {
                card.version: shipped[card.version].to("cuda") if has_gpu else LocalNetwork(graph)
                for card, _, graph in models
            }
            # The first call is slow, and shows whether this build of torch can run on the GPU.
            for version, network in self._networks.items():
                self._runtimes[version].answer(network.blank_request())
        except Exception as error:  # Torch has no one class for the failures of CUDA.
            if not has_gpu:
                raise
            cause = " ".join(f"torch {torch.__version__}: {error}".split())
            advice = "To run on the CPU, give --gpu-share 0"
            raise RuntimeError(f"{UNUSABLE_GPU} ({cause}). {advice}") from None

    async def __call__(self, http: HttpRequest) -> Response:
        method, route = http.method, http.scope["path"]
        if not self._is_authorized(http):
            if method == "GET" and route in _PROBES:
                return JSONResponse({})
            message = f"send the server's {tokens.VARIABLE} as Authorization: Bearer TOKEN"
            return JSONResponse({"message": message}, 401, {"WWW-Authenticate": "Bearer"})
        if method == "GET" and route in (*_PROBES, wire.MODELS_ROUTE):
            return JSONResponse({"models": list(self._networks), "device": self._device})
        if (method, route) != ("POST", wire.SCORES_ROUTE):
            return _refusal(
                404, f"the routes are GET {wire.MODELS_ROUTE} and POST {wire.SCORES_ROUTE}"
            )
        if int(http.headers.get("content-length", wire.MOST_BYTES + 1)) > wire.MOST_BYTES:
            return _refusal(413, f"a body needs a Content-Length of at most {wire.MOST_BYTES:,}")
        try:
            bundle = wire.decode_bundle(await http.body())
            for version, request in bundle:
                if version not in self._networks:
                    return _refusal(409, f"this server has only {' and '.join(self._networks)}")
                self._networks[version].check(request)
        except ValueError as error:
            return _refusal(400, f"the body is not a bundle of these models' requests: {error}")
        return Response(wire.encode_reply(await self._answer(bundle)))

    def _is_authorized(self, http: HttpRequest) -> bool:
        header = http.headers.get("authorization", "")
        return not self._token_digest or tokens.is_authorized(header, self._token_digest)

    # With no wait, an idle replica answers at once, and a busy one gathers a batch meanwhile.
    @serve.batch(max_batch_size=MOST_BUNDLES_A_BATCH, batch_wait_timeout_s=0)  # type: ignore[untyped-decorator]
    async def _answer(self, bundles: list[_Bundle]) -> list[list[tuple[Any, int]]]:
        answers = iter(self._answer_batch([each for bundle in bundles for each in bundle]))
        return [[next(answers) for _ in bundle] for bundle in bundles]

    def _answer_batch(self, pending: _Bundle) -> list[tuple[Any, int]]:
        """Runs the requests with the same model and shapes together.

        Returns each request's scores, and the size of the batch that it was in.
        """
        alike: dict[tuple[Any, ...], list[int]] = defaultdict(list)
        for place, (version, request) in enumerate(pending):
            shapes = (request[name].shape[1:] for name in sorted(request))
            alike[version, place // _MOST_REQUESTS_A_RUN, *shapes].append(place)
        answers = {}
        for (version, *_), places in alike.items():
            network, requests = self._networks[version], [pending[p][1] for p in places]
            merged = network.merge(requests) if len(requests) > 1 else requests[0]
            scores, start = self._runtimes[version].answer(merged), 0
            for place, request in zip(places, requests, strict=True):
                stop = start + len(request[network.questions])
                answers[place], start = (scores[start:stop], len(scores)), stop
        return [answers[place] for place in range(len(pending))]


def _form_of(network: Network) -> Servable:
    class Recognition(Servable):
        questions = "features"
        arrays: ClassVar = {questions: (np.float32, (None, len(network.keys)))}

    return Recognition()


def _refusal(status: int, message: str) -> Response:
    return JSONResponse({"message": message}, status)
