"""A worker's Prometheus metrics.

Its main process does all the counting, when results are stored. So a search process that dies loses
no count, and each task is counted once in a sum over workers.
"""

from collections.abc import Iterable
from typing import get_args

import prometheus_client
from prometheus_client import Counter, Gauge, Histogram

from synthmill.domains import DOMAINS
from synthmill.search.core.result import Status
from synthmill.search.pipeline.finished import Finished
from synthmill.workers.pool.messages import CostPrediction, ModelEvent, ModelProbe, ServerFault

prometheus_client.disable_created_metrics()  # type: ignore[no-untyped-call]

NO_DOMAIN = "none"
SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)
_WAITS = (0.01, 0.05, 0.25, 1, 5, 30, 120, 600, 3600, 6 * 3600)
_COSTS = (1, 2, 3, 4, 5, 6, 8, 12, 25, 50, 100, 200, 400, 800)
_CALL_SECONDS = (0.0001, 0.00025, 0.0005, *SECONDS[:10])
_BATCHES = [2**power for power in range(14)]

TASKS = Counter("synthmill_tasks", "Tasks that got their result.", ["domain", "status"])
_SECONDS = Histogram("synthmill_task_seconds", "A task's wall time.", ["domain"], buckets=SECONDS)
_COST = Histogram("synthmill_program_cost", "The best program's cost.", ["domain"], buckets=_COSTS)
_NODES = Counter("synthmill_nodes", "Nodes expanded, by helpers too.", ["domain"])
_TESTS = Counter("synthmill_tests", "Tasks' tests.", ["domain", "outcome"])
_SHARED = Counter("synthmill_shared_searches", "Tasks that had helpers.", ["domain"])
READY = Gauge("synthmill_worker_ready", "Whether it takes work from the database.")
QUEUE_WAIT = Histogram(
    "synthmill_queue_wait_seconds", "From a job's upload to each lease.", ["kind"], buckets=_WAITS
)
TAKEN_BACK = Counter("synthmill_leases_taken_back", "Leases whose holder fell silent.", ["of"])
FRONTIER = Gauge("synthmill_frontier_nodes", "Nodes in Redis, of this worker's own searches.")
PROCESSES = Gauge("synthmill_processes", "Search processes.", ["kind", "state"])
_POLICY_SECONDS = Histogram(
    "synthmill_policy_seconds",
    "A call of a network, with its round trip.",
    ["model", "where"],
    buckets=_CALL_SECONDS,
)
_PROBE_SECONDS = Histogram(
    "synthmill_policy_probe_seconds",
    "A copy of a call, timed in the place that the call didn't go to.",
    ["model", "where"],
    buckets=_CALL_SECONDS,
)
_POLICY_BATCH = Histogram(
    "synthmill_policy_batch_size", "Questions in a call.", ["model", "where"], buckets=_BATCHES
)
_SERVER_BATCH = Histogram(
    "synthmill_policy_server_batch_size",
    "Questions in the batch that the policy server ran a call in.",
    ["model"],
    buckets=_BATCHES,
)
_POLICY_COST = Histogram(
    "synthmill_policy_cost",
    "The cost of a guided search's cheapest program.",
    ["model", "kind"],
    buckets=_COSTS,
)
_COST_RATIO = Histogram(
    "synthmill_policy_cost_ratio",
    "The cost that a search reached, over the one that was predicted.",
    ["model"],
    buckets=(0.25, 0.5, 0.67, 0.8, 0.9, 1, 1.1, 1.25, 1.5, 2, 4),
)
_FALLBACKS = Counter(
    "synthmill_policy_fallbacks",
    "Calls that the policy server should have had.",
    ["cause"],
)

# Each series starts at zero, since Prometheus would otherwise miss its first increase.
for _domain in *DOMAINS, NO_DOMAIN:
    for _status in get_args(Status):
        TASKS.labels(_domain, _status)
for _domain in DOMAINS:
    for _metric in _SECONDS, _COST, _NODES, _SHARED:
        _metric.labels(_domain)
    for _outcome in "passed", "failed":
        _TESTS.labels(_domain, _outcome)
for _kind in "batch", "interactive":
    QUEUE_WAIT.labels(_kind)
for _of in "tasks", "nodes":
    TAKEN_BACK.labels(_of)
for _cause in get_args(ServerFault):
    _FALLBACKS.labels(_cause)


def kind(interactive: bool) -> str:
    return "interactive" if interactive else "batch"


def count_results(results: Iterable[Finished]) -> None:
    by_domain: dict[str, list[Finished]] = {}
    for result in results:
        domain = result.domain if result.domain in DOMAINS else None
        by_domain.setdefault(domain or NO_DOMAIN, []).append(result)
    for domain, group in by_domain.items():
        statuses = [result.status for result in group]
        for status in set(statuses):
            TASKS.labels(domain, status).inc(statuses.count(status))
        passed = sum(result.passed for result in group)
        _TESTS.labels(domain, "passed").inc(passed)
        _TESTS.labels(domain, "failed").inc(sum(result.tests for result in group) - passed)
        _NODES.labels(domain).inc(sum(result.nodes for result in group))
        _SHARED.labels(domain).inc(sum(result.workers > 1 for result in group))
        seconds, cost = _SECONDS.labels(domain), _COST.labels(domain)
        for result in group:
            if result.status != "invalid":
                seconds.observe(result.seconds)
            if result.cost is not None:
                cost.observe(result.cost)


def count_model_events(events: Iterable[ModelEvent]) -> None:
    for event in events:
        if isinstance(event, CostPrediction):
            _POLICY_COST.labels(event.model, "predicted").observe(event.predicted)
            _POLICY_COST.labels(event.model, "reached").observe(event.reached)
            _COST_RATIO.labels(event.model).observe(event.reached / event.predicted)
            continue
        if isinstance(event, ModelProbe):
            where = "server" if event.on_server else "process"
            _PROBE_SECONDS.labels(event.model, where).observe(event.seconds)
            continue
        where = "process" if event.server_batch is None else "server"
        _POLICY_SECONDS.labels(event.model, where).observe(event.seconds)
        _POLICY_BATCH.labels(event.model, where).observe(event.questions)
        if event.server_batch is not None:
            _SERVER_BATCH.labels(event.model).observe(event.server_batch)
        if event.fallback:
            _FALLBACKS.labels(event.fallback).inc()
