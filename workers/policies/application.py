"""The policy server as an application on Ray Serve."""

import logging
import re
from contextlib import suppress
from time import sleep

import ray
from ray import serve
from ray.exceptions import RayError
from ray.serve.context import _get_global_client
from ray.serve.exceptions import RayServeException

from synthmill.models.library.network import Network
from synthmill.models.weights import Card
from synthmill.workers.policies.cluster import LOOPBACK
from synthmill.workers.policies.placement import CannotServe, Placement
from synthmill.workers.policies.replica import MOST_BUNDLES_A_BATCH, UNUSABLE_GPU, Replica

_log = logging.getLogger(__name__)

_NAME = "synthmill"
_QUIET = {"log_level": "WARNING", "enable_access_log": False}
_FAILURES = RayError, RayServeException, RuntimeError


def keep_deployed(
    host: str,
    port: int,
    token_digest: bytes | None,
    placement: Placement,
    models: list[tuple[Card, bytes, bytes]],
    recognizers: dict[str, Network],
) -> None:
    """Deploys the application, and runs until it is interrupted or a later server replaces it."""
    logging.getLogger("ray.serve").disabled = True  # Its lines aren't JSON.
    share = placement.share_of(ray.cluster_resources().get("GPU", 0))
    deployment = serve.deployment(
        num_replicas=placement.replicas,
        max_ongoing_requests=2 * MOST_BUNDLES_A_BATCH,
        # The queue is short, since a refused worker falls back to its own network at once, while a
        # queued one must first time out.
        max_queued_requests=2 * MOST_BUNDLES_A_BATCH,
        ray_actor_options={"num_cpus": 1, "num_gpus": share},
        graceful_shutdown_wait_loop_s=0.1,
    )(Replica)
    earlier, ours = _deployed_at(), None
    # Serve's proxy takes far longer than the networks do, so on a Ray of our own it stands idle.
    address = None if placement.ray_address else (host, port)
    try:
        _start_serve(*((LOOPBACK, 0) if address else (host, port)))
        _log.info("starting", extra={"replicas": placement.replicas, "gpu_share": share})
        application = deployment.bind(models, recognizers, share > 0, token_digest, address)
        serve.run(application, name=_NAME, logging_config=_QUIET)
        ours, versions = _deployed_at(), [card.version for card, *_ in models]
        _log.info(
            "serving", extra={"host": host, "port": port, "models": [*versions, *recognizers]}
        )
        logged = None
        while _deployed_at() == ours:
            # Serve replaces a replica that ends, and its new node may not be able to run it.
            if (failure := _replica_failure()) and failure != logged:
                _log.error(failure)
            logged = failure
            sleep(2)
        raise CannotServe("its application on Ray Serve was deleted or replaced")
    except _FAILURES as error:
        raise CannotServe(_replica_failure() or f"Ray failed: {error}") from None
    finally:
        with suppress(*_FAILURES):
            if placement.ray_address and _is_ours(_deployed_at(), earlier, ours):
                serve.delete(_NAME)


def _start_serve(host: str, port: int) -> None:
    serve.start(http_options={"host": host, "port": port}, logging_config=_QUIET)
    actual = _get_global_client().http_config
    if (actual.host, actual.port) != (host, port):  # Ray only warns.
        raise CannotServe(
            f"Ray Serve already listens on {actual.host}, port {actual.port}: "
            "give those as --host and --port"
        )


def _deployed_at() -> float | None:
    application = serve.status().applications.get(_NAME)
    return application.last_deployed_time_s if application else None


def _replica_failure() -> str | None:
    """The errors that Serve raises don't say why a replica failed. Only its status does."""
    with suppress(*_FAILURES, KeyError):
        for status in serve.status().applications[_NAME].deployments.values():
            if status.status in ("DEPLOY_FAILED", "UNHEALTHY"):
                # The message has a whole traceback, in which this cause is one line.
                found = re.search(f"{UNUSABLE_GPU}.*", status.message)
                return found[0] if found else f"a replica failed: {status.message}"
    return None


def _is_ours(now: float | None, earlier: float | None, ours: float | None) -> bool:
    """Compares deployment times.

    One that never became ready is ours if it isn't the earlier one.
    """
    return now == ours if ours else now != earlier
