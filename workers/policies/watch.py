"""Tells Prometheus whether this worker can use the policy server, even while no task needs it."""

import logging
import os
from threading import Thread
from time import sleep

from prometheus_client import Gauge

from synthmill.models.weights import built_in_models, find
from synthmill.workers.policies.connection import FAILURES, Connection, cause_of, served_models

_log = logging.getLogger(__name__)

_POLL_SECONDS = 10


def watch_policy_server() -> None:
    """Starts polling the server. With none configured, the metric is absent, so no alert fires."""
    if url := os.environ.get("SYNTHMILL_POLICY_URL"):
        up = Gauge("synthmill_policy_server_up", "Whether it answers, with this worker's weights.")
        Thread(target=_poll, args=[url, up], daemon=True).start()


def _poll(url: str, up: Gauge) -> None:
    needed = {find(model).card.version for model in built_in_models().values()}
    logged, connection = None, Connection(url, timeout=5)
    while True:
        cause = _why_unusable(connection, needed)
        if cause and cause != logged:
            _log.warning(f"the policy server can't be used ({cause})")
        logged = cause
        up.set(not cause)
        sleep(_POLL_SECONDS)


def _why_unusable(connection: Connection, needed: set[str]) -> str | None:
    try:
        served = set(served_models(connection))
    except FAILURES as error:
        return cause_of(error)
    return None if needed <= served else f"it lacks {' and '.join(sorted(needed - served))}"
