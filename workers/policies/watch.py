"""Tells Prometheus whether this worker can use the policy server, even while no task needs it."""

import os
from threading import Thread
from time import sleep

import httpx
from prometheus_client import Gauge

from synthmill.models.weights import MODELS, find

_SECONDS_BETWEEN_LOOKS = 10


def watch_policy_server() -> None:
    """With no server to use there is no such metric, so that no alert misses one."""
    if url := os.environ.get("SYNTHMILL_POLICY_URL"):
        up = Gauge("synthmill_policy_server_up", "Whether it answers, with this worker's weights.")
        Thread(target=_keep_looking, args=[url, up], daemon=True).start()


def _keep_looking(url: str, up: Gauge) -> None:
    needed = {find(model).card.version for model in MODELS.values()}
    with httpx.Client(base_url=url, trust_env=False) as http:
        while True:
            try:
                up.set(needed <= set(http.get("/readyz").raise_for_status().json()["models"]))
            except (httpx.HTTPError, ValueError, KeyError, TypeError):
                up.set(0)
            sleep(_SECONDS_BETWEEN_LOOKS)
