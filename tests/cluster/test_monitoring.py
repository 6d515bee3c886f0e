"""The dashboards and the alerts, on a real Prometheus that scrapes a run with many faults."""

import json
import signal
import subprocess
import time
from math import isfinite
from pathlib import Path
from random import Random

import pytest
import yaml

from bench.generate import list_task
from deploy import dashboards
from deploy.local.servers import ALERTS, eventually
from tests.helpers import endless, small_tasks, task
from tests.services import coincidence

RULES = {rule["alert"]: rule for rule in yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]}
RULE_TESTS = Path(__file__).with_name("alerts.test.yaml")
VARIABLES = {"$job": "synthmill", "$__rate_interval": "10s", "$__range": "1h"}


def test_the_dashboards_are_what_their_source_makes():
    files = {file.name: file.read_text() for file in dashboards.FOLDER.iterdir()}
    assert files == dashboards.render(), "run make dashboards"


def test_each_alert_fires_and_clears_and_has_a_runbook(need):
    need("promtool")
    subprocess.run(["promtool", "test", "rules", RULE_TESTS], check=True)
    checks = [
        c for t in yaml.safe_load(RULE_TESTS.read_text())["tests"] for c in t["alert_rule_test"]
    ]
    for name, rule in RULES.items():
        fires = "".join(str(int("exp_alerts" in c)) for c in checks if c["alertname"] == name)
        assert "010" in fires
        page, anchor = rule["annotations"]["runbook"].split("#")
        assert anchor == name.lower()
        assert f"\n## {name}\n" in (ALERTS.parents[2] / page).read_text()


@pytest.mark.slow
def test_every_query_finds_something(cluster, postgres, prometheus):
    policies, api = cluster.policies(), cluster.serve()
    cluster.environment |= {"SYNTHMILL_POLICY_PATIENCE": "10", "SYNTHMILL_POLICY_ROUTING": "server"}
    workers = [cluster.worker(), cluster.worker()]
    lists = [list_task(Random(seed), 5) | {"timeout": 60} for seed in range(5)]

    def run(tasks):
        return list(api.client.results(api.client.submit(tasks)["id"]))

    def scraped():
        """By then Prometheus has all that the running commands have counted."""
        now, running = time.time(), [c for c in (api, *workers) if c.process.poll() is None]
        fresh = f"count(timestamp(synthmill_worker_ready) > {now})"
        eventually(lambda: server.value(fresh) == len(running))
        return time.time()

    with prometheus([command.port for command in (api, *workers)]) as server:
        eventually(lambda: server.value("sum(synthmill_policy_server_up)") == 2)
        eventually(
            lambda: server.value("sum(synthmill_worker_ready) + sum(synthmill_database_up)") == 3
        )
        start = scraped()
        for _ in range(2):  # A rate needs two samples.
            run([*small_tasks(300), task(("a b", "b"), tests=[{"inputs": ["c d"], "output": "d"}])])
            run([*lists, coincidence.TASK])
            scraped()
        eventually(lambda: run([endless(timeout=1, policy="none")])[0]["stats"]["workers"] == 2)
        turn = scraped()
        eventually(lambda: all(server.value(rule["expr"]) is None for rule in RULES.values()))

        policies.stop(signal.SIGTERM)
        run([*lists, task(("a", "b"), id="crash"), *[task(("a", "b"), ("a", "c"))] * 600])
        eventually(lambda: server.value("sum(synthmill_policy_server_up)") == 0)
        api.client.submit([endless(timeout=100, policy="none")] * 3)
        eventually(lambda: all(worker.busy() for worker in workers))
        scraped()
        workers[0].stop()
        eventually(lambda: server.value("sum(synthmill_leases_taken_back_total)"))
        workers[1].stop()
        scraped()
        postgres.kill()
        assert api.http.get("/v1/jobs").status_code == 503
        end = scraped() + 1

        def values(query, later=0):
            span = {"query": query, "start": start + later, "end": end + later, "step": 1}
            found = server.http.get("/api/v1/query_range", params=span).json()["data"]["result"]
            numbers = (float(value) for series in found for _, value in series["values"])
            return list(filter(isfinite, numbers))

        assert [query for query in dashboard_queries() if not any(values(query))] == []
        # When its short window has left the good times behind.
        later = {"SynthmillSolveRateFalling": turn - start + 30 * 60 - 2}
        assert [
            name for name, r in RULES.items() if not values(r["expr"], later.get(name, 0))
        ] == []


def dashboard_queries():
    for file in dashboards.FOLDER.iterdir():
        board = json.loads(file.read_text())
        (_, job) = board["templating"]["list"]
        yield job["query"].replace("label_values(", "count by (job) (").replace(", job)", ")")
        for query in (target["expr"] for panel in board["panels"] for target in panel["targets"]):
            for name, value in VARIABLES.items():
                query = query.replace(name, value)
            yield query
