"""Runs the policy server until it is stopped."""

import logging
import signal
from contextlib import suppress

from synthmill.models.library.network import Network
from synthmill.models.weights import FOR_ONNX, FOR_TORCH, built_in_models, find
from synthmill.workers.policies import tokens
from synthmill.workers.policies.cluster import connected, own_ray
from synthmill.workers.policies.placement import CannotServe, Placement
from synthmill.workers.pool.sockets import listen
from synthmill.workers.telemetry.logs import start_logging

_log = logging.getLogger(__name__)


def run_policy_server(
    host: str, port: int, placement: Placement, recognizers: dict[str, Network], log_level: str
) -> None:
    """Runs until SIGTERM or Ctrl-C. `recognizers` are libraries' networks, by their versions."""
    start_logging(log_level)
    models = [
        (card, (folder / FOR_TORCH).read_bytes(), (folder / FOR_ONNX).read_bytes())
        for folder, card in map(find, built_in_models().values())
    ]
    address = placement.ray_address
    if address and not port:
        raise CannotServe("on a cluster that it joins, --port can't be 0")
    port = port if address else _free_port(host, port)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        connected(address) if address else own_ray(placement.replicas),
    ):
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # Ray has just set its own.
        from synthmill.workers.policies.application import keep_deployed  # It imports Ray.

        token = tokens.policy_token()
        keep_deployed(
            host, port, tokens.digest(token) if token else None, placement, models, recognizers
        )
    _log.info("stopped")


def _free_port(host: str, port: int) -> int:
    """Checks the port first. Serve is slow to find it in use, and can't report a chosen one."""
    with listen(host, port) as probe:
        return int(probe.getsockname()[1])
