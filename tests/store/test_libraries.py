import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from synthmill.store import tables
from synthmill.store.jobs import cancel_job
from synthmill.store.leases import Queue
from synthmill.store.libraries import (
    LibraryConflict,
    NoSuchLibrary,
    add_library,
    delete_library,
    list_libraries,
    read_library,
)
from synthmill.store.results import past_size
from tests.store.samples import add_job, count, document, results_for


def ids(database, owner="ada"):
    return [library.id for library in list_libraries(database, owner)]


def test_an_owner_has_each_library_once_and_at_most_so_many(database):
    first, is_new = add_library(database, "ada", document("a"), "First", 2)
    assert (first.name, first.size, first.created_at.tzname(), is_new) == ("First", 1, "UTC", True)
    add_library(database, "ada", document("b"), None, 2)
    assert add_library(database, "ada", document("a"), "Again", 2) == (first, False)
    with pytest.raises(LibraryConflict, match="the limit is 2"):
        add_library(database, "ada", document("c"), None, 2)
    assert ids(database) == ["b", "a"]


def test_uploads_at_the_same_time_do_not_pass_the_limit(database):
    def add(number):
        with suppress(LibraryConflict):
            add_library(database, "ada", document(f"n{number // 2}"), None, 3)

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(add, range(12)))
    assert len(ids(database)) == 3


def test_another_owners_library_is_like_none(database):
    add_library(database, "ada", document("a"), "Ada's", 1)
    for name in "a", "b", "", "%", "\0", "\ud800":
        with pytest.raises(NoSuchLibrary), database.read() as connection:
            read_library(connection, "alan", name)
        with pytest.raises(NoSuchLibrary):
            delete_library(database, "alan", name)
    for total in 0, 1, 1500:
        with pytest.raises(NoSuchLibrary):
            add_job(database, total, owner="alan", library="a")
    assert (ids(database, "alan"), count(database, tables.jobs)) == ([], 0)

    own, is_new = add_library(database, "alan", document("a"), None, 1)
    assert (own.name, is_new) == (None, True)
    add_job(database, 1, library="a")
    delete_library(database, "alan", "a")
    assert (ids(database), ids(database, "alan")) == (["a"], [])


def test_a_library_stays_while_an_unfinished_job_names_it(database):
    for name in "a_b", "a-b":
        add_library(database, "ada", document(name), None, 9)
    queue = Queue(database)
    solved, cancelled = (add_job(database, 2, library="a-b") for _ in range(2))
    delete_library(database, "ada", "a_b")
    cancel_job(database, "ada", cancelled.id)
    claim = queue.claim(solved, 1)
    assert (claim.defaults.library, claim.library) == ("a-b", b"a-b")
    queue.settle(claim.lease, results_for([0]), [])
    with pytest.raises(LibraryConflict, match=f"job {solved.id} uses this library"):
        delete_library(database, "ada", "a-b")
    claim = queue.claim(solved, 1, needs_library=False)
    assert claim.library is None
    queue.settle(claim.lease, results_for([1]), [])
    delete_library(database, "ada", "a-b")
    assert (ids(database), count(database, tables.results)) == ([], 2)


def test_a_library_that_is_deleted_during_an_upload_refuses_the_job(database):
    def lines():
        yield from ((n, b"task") for n in range(1200))
        delete_library(database, "ada", "a")

    add_library(database, "ada", document("a"), None, 9)
    with pytest.raises(NoSuchLibrary):
        add_job(database, 1200, lines(), library="a")
    assert count(database, tables.jobs) == count(database, tables.tasks) == 0


def test_a_learned_library_is_stored_once_with_its_tasks_result(database):
    queue, source = Queue(database), add_job(database, 3)
    queue.settle(queue.claim(source, 3).lease, results_for([0, 2]), [])
    cancel_job(database, "ada", source.id)
    learning = {"learns_from": source.id, "most_libraries": 2, "name": "Learned"}
    first, second = (queue.claim(add_job(database, 1, **learning), 1) for _ in range(2))
    assert [(each.text, json.loads(each.result)["id"]) for each in first.past] == [
        (b"task 0", "0"),
        (b"task 2", "2"),
    ]
    assert past_size(database, source.id) == sum(len(t) + len(r) + 1 for t, r in first.past)

    def made(name):
        return {0: results_for([0])[0]._replace(library=document(name))}

    queue.settle(first.lease, made("a"), [])
    queue.settle(first.lease, made("late"), [])
    queue.settle(second.lease, made("a"), [])
    assert [(each.id, each.name) for each in list_libraries(database, "ada")] == [("a", "Learned")]
