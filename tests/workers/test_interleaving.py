"""Several tasks in flight in one process, and the choice of where a network runs."""

from math import inf
from types import SimpleNamespace

import psutil
import pytest

from synthmill.search.core import budget as budgets
from synthmill.search.core import clock
from synthmill.search.core.budget import Budget, Reason, Spent
from synthmill.workers.policies.routing import Route
from synthmill.workers.pool.interleaving import Interleaving, give_way


class Answer:
    """It comes only when someone waits for it."""

    is_ready = False

    def wait(self):
        self.is_ready = True


def wait(budget=None):
    give_way(answer := Answer(), budget or Budget(60, 1024))
    answer.wait()


def test_tasks_that_never_wait_run_one_after_another():
    tasks = Interleaving(lambda task: set(tasks.in_flight), 5, inf)
    tasks.run()
    assert tasks.results == {task: {task} for task in range(5)}


def test_tasks_that_wait_give_way_up_to_a_limit():
    def run(task):
        most = 0
        for _ in range(task % 4):
            wait()
            assert tasks.running == task
            most = max(most, len(tasks.in_flight))
        return most

    tasks = Interleaving(run, 200, inf)
    tasks.run()
    assert sorted(tasks.results) == list(range(200))
    assert (max(tasks.results.values()), tasks.in_flight, tasks.running) == (32, set(), None)


def test_the_first_task_runs_however_short_the_slice():
    tasks = Interleaving(lambda task: wait(), 5, seconds=0)
    tasks.run()
    assert list(tasks.results) == [0]


def test_abandoned_tasks_are_unwound_and_give_no_result():
    closed = []

    def run(task):
        try:
            if task == 2:
                tasks.stop_starting()
                tasks.abandon_parked()
            wait()
        finally:
            closed.append(task)

    tasks = Interleaving(run, 5, inf)
    tasks.run()
    assert (list(tasks.results), closed) == ([2], [0, 1, 2])


def test_a_parked_task_pays_for_no_time_or_memory_of_the_others(monkeypatch):
    now, held = [0.0], []
    for module, name in (budgets, "perf_counter"), (clock, "perf_counter"), (clock, "thread_time"):
        monkeypatch.setattr(module, name, lambda: now[0])
    # After other tests, a real allocation may reuse freed pages, and the process would not grow.
    monkeypatch.setattr(psutil.Process, "memory_info", lambda _: SimpleNamespace(rss=sum(held)))

    def work(budget, seconds, megabytes):
        now[0] += seconds
        held.append(megabytes << 20)
        budget.check()

    def run(task):
        budget = Budget(10, 100)  # A search may take 70% of that memory.
        work(budget, 1, 0)
        work(budget, 4, 40)
        wait(budget)
        work(budget, 4, 0)
        used = budget.seconds_used, budget.cpu_seconds
        with pytest.raises(Spent) as spent:
            work(budget, *[(0.5, 40), (2, 0)][task])
        return used, spent.value.reason

    tasks = Interleaving(run, 2, inf)
    tasks.run()
    assert tasks.results == {0: ((9, 9), Reason.MEMORY), 1: ((9, 9), Reason.TIME)}


def follow(route, calls, process, server):
    """Returns the share of calls that went to the server, and of time that went on probes."""
    seconds, on_server, calling, probing = {False: process, True: server}, 0, 0, 0
    for _ in range(calls):
        place = route.is_server_quicker
        if route.take_probe():
            route.note_probe(not place, seconds[not place])
            probing += seconds[not place] or 0
        route.note_call(place, seconds[place])
        on_server, calling = on_server + place, calling + seconds[place]
    return on_server / calls, probing / calling


def test_a_route_follows_the_quicker_place_at_little_cost():
    route = Route()
    for process, server in (0.0002, 0.002), (0.02, 0.002), (0.02, 0.05), (0.02, 0.001):
        share, overhead = follow(route, 20_000, process, server)
        assert share == pytest.approx(int(server < process), abs=0.02)
        assert 0 < overhead < 0.025


def test_a_server_whose_probe_failed_gets_no_call_until_one_succeeds():
    route = Route()
    assert follow(route, 1000, 0.02, None)[0] == 0
    assert follow(route, 1000, 0.02, 0.001)[0] > 0.7
