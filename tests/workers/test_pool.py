import json
import sys
from contextlib import closing
from itertools import count
from pathlib import Path

import psutil
import pytest

from deploy.local.servers import eventually
from synthmill.search.pipeline.defaults import Defaults
from synthmill.workers.pool import process
from synthmill.workers.pool.feed import solve_in_order
from synthmill.workers.pool.pool import Pool
from tests.helpers import task


@pytest.fixture(autouse=True)
def faulty_children(monkeypatch):
    script = Path(__file__).with_name("faulty_child.py")
    monkeypatch.setattr(process, "CHILD_COMMAND", [sys.executable, str(script)])
    servers = psutil.Process().children()
    yield
    assert psutil.Process().children() == servers


def lines(ids):
    for number, task_id in enumerate(ids, 1):
        yield number, json.dumps(task((f"a{number} b", "b"), id=task_id))


def solve(ids, size=2, timeout=5):
    runs = solve_in_order(lines(ids), Defaults(timeout=timeout), size)
    return [json.loads(result.line) for run in runs for result in run]


def test_results_come_in_the_tasks_order():
    ids = [f"t{i}" for i in range(1500)]
    assert [(r["id"], r["status"]) for r in solve(ids, size=3)] == [(i, "solved") for i in ids]


@pytest.mark.parametrize(("size", "parking"), [(1, False), (2, False), (1, True)])
@pytest.mark.parametrize(
    ("fault", "status"), [("crash", "failed"), ("raise", "failed"), ("hang", "timeout")]
)
def test_a_faulty_task_costs_that_task_alone(size, parking, fault, status, monkeypatch):
    if parking:
        monkeypatch.setenv("SYNTHMILL_TASKS_PARK", "1")
    ids = [f"t{i}" for i in range(60)]
    ids[40] = fault
    results = solve(ids, size, timeout=0.5)
    assert [result["id"] for result in results] == ids
    assert [result["status"] for result in results] == ["solved"] * 40 + [status] + ["solved"] * 19
    assert results[40]["message"].startswith("line 41: ")
    assert results[40]["stats"]["stopped_by"] == ("time" if fault == "hang" else None)


def test_a_process_that_dies_once_costs_no_task(tmp_path):
    marker = tmp_path / "died"
    assert [result["status"] for result in solve([f"crash once:{marker}", "next"])] == [
        "solved"
    ] * 2
    assert marker.exists()


@pytest.mark.parametrize("slow", [1, 2], ids=["in turn", "with several in flight"])
def test_a_slow_task_holds_up_no_other_of_its_chunk(tmp_path, slow, monkeypatch):
    if slow > 1:
        monkeypatch.setenv("SYNTHMILL_TASKS_PARK", "1")
    ids = [f"t{i}" for i in range(300)]
    ids[100 : 100 + slow] = [f"wait:{tmp_path / 'go'}"] * slow
    source, done = process.Source(Defaults(timeout=60)), []
    with closing(Pool(slow + 1)) as pool:
        pool.waiting.extend(process.Line(source, n, n, text) for n, text in lines(ids))

        def has_finished(count):
            pool.hand_out()
            done.extend(result.id for _, result in pool.collect(0.1))
            return len(done) == count

        eventually(lambda: has_finished(300 - slow) and len(pool.running) == slow)
        (tmp_path / "go").touch()
        eventually(lambda: has_finished(300))
    assert sorted(done) == sorted(ids)
    assert done[-1] == ids[100]


def test_a_process_that_waits_for_a_parked_task_is_not_taken_for_hung():
    source, done = process.Source(Defaults(timeout=0.5)), []
    with closing(Pool(1)) as pool:
        ids = ["first", "slow answer:2.5", "slow answer:0"]
        pool.waiting.extend(process.Line(source, n, n, text) for n, text in lines(ids))
        while len(done) < len(ids):
            pool.hand_out()
            done += pool.collect(0.1)
    assert [line.last_crash for line, _ in done] == [None] * len(ids)


def test_a_line_is_either_withdrawn_or_left_though_the_answer_changes():
    pool, source, answers = Pool(1), process.Source(Defaults()), count()
    pool.waiting.extend(process.Line(source, n, n, "") for n in range(3))
    withdrawn = pool.withdraw(lambda line: next(answers) >= 2)
    assert ([line.index for line in pool.waiting], [line.index for line in withdrawn]) == (
        [0, 1],
        [2],
    )


def test_an_endless_stream_is_read_only_so_far_ahead():
    numbers = count()
    runs = solve_in_order(lines(map(str, numbers)), Defaults(), 2)
    written = 0
    while written < 2000:
        written += len(next(runs))
    runs.close()
    assert next(numbers) < written + 10_000


def test_a_read_error_is_raised_after_the_lines_before_it_are_done():
    def failing():
        yield from lines(["a", "b"])
        raise OSError("bad disk")

    results = []
    with pytest.raises(OSError, match="bad disk"):
        results.extend(r for run in solve_in_order(failing(), Defaults(), 2) for r in run)
    assert len(results) == 2
