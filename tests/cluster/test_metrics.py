import subprocess

import pytest

from deploy.local.servers import eventually
from tests.helpers import endless, small_tasks, task


@pytest.mark.slow
def test_prometheus_counts_each_task_once_over_replicas_and_crashes(cluster, prometheus):
    apis = [cluster.serve(), cluster.serve()]
    tests = [{"inputs": ["c d"], "output": "d"}, {"inputs": ["e f"], "output": "?"}]
    tasks = [*small_tasks(1000), task(("a b", "b"), tests=tests), endless(timeout=0.05), {}]
    tasks[500]["id"] = f"crash once:{cluster.folder / 'crashed'}"
    jobs = [api.client.submit(tasks) for api in apis]
    assert [api.metric("synthmill_queue_tasks", kind="batch") for api in apis] == [2006, 2006]

    workers = [cluster.worker(2), cluster.worker()]
    results = [result for job in jobs for result in apis[0].client.results(job["id"])]
    expected = {
        'sum(synthmill_tasks_total{domain="text", status="solved"})': 2002,
        'sum(synthmill_tasks_total{domain="intlists", status="timeout"})': 2,
        'sum(synthmill_tasks_total{domain="none", status="invalid"})': 2,
        "sum(synthmill_task_seconds_count)": 2004,
        "sum(synthmill_nodes_total)": sum(result["stats"]["nodes"] for result in results),
        "sum(synthmill_program_cost_sum)": sum(p["cost"] for r in results for p in r["programs"]),
        'sum(synthmill_tests_total{outcome="passed"})': 2,
        'sum(synthmill_tests_total{outcome="failed"})': 2,
        "max(synthmill_queue_tasks)": 0,
        "sum(synthmill_queue_wait_seconds_count) > bool 2": 1,
        'sum(synthmill_http_requests_total{route="/v1/jobs", status="202"})': 2,
        'sum(synthmill_processes{state="idle"})': 5,
    }
    with prometheus([command.port for command in (*apis, *workers)]) as server:
        eventually(lambda: server.value("sum(up)") == 4)
        eventually(lambda: {query: server.value(query) for query in expected} == expected)
    for command in apis[0], workers[0]:
        page = command.http.get("/metrics").content
        subprocess.run(["promtool", "check", "metrics"], input=page, check=True)
