import json
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

from synthmill.store import tables
from synthmill.store.jobs import cancel_job, find_job
from synthmill.store.leases import SUSPECT_CRASHES, Queue
from synthmill.store.results import read_results
from tests.store.samples import add_job, count, places_of, results_for


@pytest.fixture
def queue(database):
    return Queue(database)


def let_leases_run_out(database):
    with database.write() as connection:
        connection.execute(tables.chunks.update().values(expires=tables.chunks.c.expires - 60))


def stored_ids(database, job):
    ids = []
    while page := read_results(database, job.id, len(ids)):
        ids += [int(json.loads(line)["id"]) for line in page]
    return ids


def test_racing_workers_give_each_task_one_result(database, queue):
    job = add_job(database, 2500)

    def work(seed):
        random, stored = Random(seed), 0
        while find_job(database, "ada", job.id).state != "done":
            if claim := queue.claim(job, random.randint(1, 200), suspects=True):
                assert claim.lines == [(p + 1, b"task %d" % p) for p in places_of(claim)]
                done = [place for place in places_of(claim) if random.random() < 0.97]
                stored += len(queue.settle(claim.lease, results_for(done), keep=()).stored)
        return stored

    with ThreadPoolExecutor(4) as threads:
        assert sum(threads.map(work, range(4))) == 2500
    assert stored_ids(database, job) == list(range(2500))
    assert find_job(database, "ada", job.id).finished == 2500
    assert count(database, tables.chunks) == 0


def test_a_lease_can_be_settled_in_parts_and_each_part_twice(database, queue):
    job = add_job(database, 6)
    lease = queue.claim(job, 6, suspects=True).lease
    for stored in 2, 0:
        assert len(queue.settle(lease, results_for([0, 2]), keep={1}).stored) == stored
    assert stored_ids(database, job) == [0]
    assert list(places_of(queue.claim(job, 6, suspects=True))) == [3, 4, 5]
    assert queue.renew([lease.token]) == {lease.token}
    queue.settle(lease, results_for([1]), keep=())
    assert stored_ids(database, job) == [0, 1, 2]


def test_only_a_silent_lease_is_taken_back_and_its_holder_then_stores_nothing(database, queue):
    job = add_job(database, 4)
    silent, beating = (queue.claim(job, 2, suspects=True).lease for _ in range(2))
    let_leases_run_out(database)
    queue.renew([beating.token])
    assert queue.take_back() == [(job.id, 0, 2)]
    assert queue.renew([silent.token, beating.token]) == {beating.token}
    assert queue.settle(silent, results_for([0, 1]), keep=()).stored == []
    assert queue.claim(job, 2, suspects=True).lease.crashes == 1


def test_tasks_that_were_in_two_crashes_are_leased_alone(database, queue):
    job = add_job(database, 3)
    for _ in range(SUSPECT_CRASHES):
        assert len(queue.claim(job, 3, suspects=False).lines) == 3
        let_leases_run_out(database)
        queue.take_back()
    assert queue.waiting(only_interactive=False, suspects=False) == []
    assert queue.claim(job, 3, suspects=False) is None
    assert len(queue.claim(job, 3, suspects=True).lines) == 1


def test_handing_back_is_no_crash(database, queue):
    job = add_job(database, 1)
    queue.settle(queue.claim(job, 1, suspects=False).lease, {}, keep=())
    assert queue.claim(job, 1, suspects=False).lease.crashes == 0


def test_a_cancelled_job_gives_no_lease_and_takes_no_result(database, queue):
    job = add_job(database, 5)
    lease = queue.claim(job, 2, suspects=True).lease
    assert cancel_job(database, "ada", job.id)[1] == 5
    assert queue.renew([lease.token]) == set()
    assert queue.settle(lease, results_for([0]), keep={1}).stored == []
    assert queue.claim(job, 2, suspects=True) is None


def test_the_reserve_sees_only_interactive_jobs(database, queue):
    batch, urgent = add_job(database, 7), add_job(database, 1, interactive=True)
    assert queue.waiting(only_interactive=True, suspects=True) == [urgent]
    assert queue.waiting(only_interactive=False, suspects=True) == [batch, urgent]
    assert not queue.claim(batch, 2, suspects=True).is_last
    assert {kind: depth[0] for kind, depth in queue.depth().items()} == {False: 5, True: 1}
