"""What a SQLite store leaves in its files, and how it fares on a full disk."""

import os
import sqlite3
import subprocess
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path
from random import Random

import pytest
from sqlalchemy import select

from deploy.local.commands import SYNTHMILL, Deployment
from deploy.local.servers import eventually
from synthmill.store import jobs, libraries, tables
from synthmill.store.database import Database
from synthmill.store.schema import migrate
from tests.helpers import as_lines, small_tasks, task
from tests.store.samples import add_job, count, document

MEGABYTE = 2**20
SECRET = "Zanzibar"


@pytest.fixture
def store(tmp_path):
    with closing(Database(f"sqlite:///{tmp_path}/store.db")) as database:
        migrate(database)
        yield database


def files_with(text, folder):
    """Another process reads them, since closing one here would drop SQLite's locks."""
    found = subprocess.run(["grep", "-rlF", text, "--include=*.db*", folder], capture_output=True)
    assert found.returncode < 2
    return found.stdout.split()


def add_secret_job(database):
    return add_job(database, 2, [(1, SECRET.encode()), (2, SECRET.encode() * 2000)], name=SECRET)


def test_no_deleted_job_stays_in_the_pages_that_it_shared_with_others(store, tmp_path):
    random = Random(2)
    running = [add_job(store, 100).id for _ in range(60)]
    turns, places = running * 6, Counter()
    random.shuffle(turns)
    with store.write() as connection:
        connection.execute(tables.tasks.delete())
        for job in turns:  # Their rows alternate, as results do, so deleting some moves others.
            for _ in range(random.randint(1, 10)):
                text = f"<{job}>".encode() * random.randint(1, 30)
                store.insert(connection, tables.tasks, [(job, places[job], 1, text)])
                places[job] += 1
        rows = connection.execute(select(tables.tasks)).all()
    random.shuffle(running)
    for job in running:
        assert files_with(f"<{job}>", tmp_path)
        jobs.purge(store, job)
        jobs.tidy(store)
        assert not files_with(f"<{job}>", tmp_path)
        rows = [row for row in rows if row.job_id != job]
        with store.read() as connection:
            assert connection.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
            assert connection.execute(select(tables.tasks)).all() == rows


@pytest.mark.parametrize(
    "column", ["tasks.body", "results.body", "results.task_id", "results.program"]
)
def test_a_deletion_leaves_no_copy_of_the_rows_that_it_moves(store, tmp_path, column):
    random, (name, column) = Random(5), column.split(".")
    table = tables.metadata.tables[name]
    kept, deleted = add_job(store, 2000).id, add_job(store, 2000).id
    texts = {kept: "Timbuktu", deleted: SECRET}
    rows = []
    for place, job in enumerate(random.choices([kept, deleted], [1, 9], k=2000)):
        row = {c.name: None if c.nullable else 0 for c in table.columns}
        row |= {"job_id": job, "place": place, column: texts[job] * random.randint(1, 60)}
        rows.append(tuple(row.values()))
    with store.write() as connection:
        connection.execute(table.delete())
        store.insert(connection, table, rows)
        others = connection.exec_driver_sql(f"SELECT * FROM {name} WHERE job_id = '{kept}'").all()
    jobs.purge(store, deleted)
    assert not files_with(SECRET, tmp_path)
    with store.read() as connection:
        assert connection.exec_driver_sql(f"SELECT * FROM {name}").all() == others


def test_deleting_reads_little_of_a_large_store(store):
    def bytes_read():
        return int(Path("/proc/thread-self/io").read_text().split()[1])

    add_job(store, 40, [(n, b"x" * MEGABYTE) for n in range(40)])
    job = add_secret_job(store)
    jobs.tidy(store)
    before = bytes_read()
    jobs.purge(store, job.id)
    jobs.tidy(store)
    assert bytes_read() - before < 2 * MEGABYTE


def test_an_expired_job_is_erased(store, tmp_path):
    jobs.cancel_job(store, "ada", add_secret_job(store).id)
    assert files_with(SECRET, tmp_path)
    assert jobs.expire(store, 0) == 1
    assert not files_with(SECRET, tmp_path)


def test_a_deleted_library_is_erased_with_its_name(store, tmp_path):
    for number in range(40):
        text = SECRET if number % 2 else "Timbuktu"
        libraries.add_library(
            store, "ada", document(str(number), text.encode() * number**2), text, 40
        )
    assert files_with(SECRET, tmp_path)
    for number in range(1, 40, 2):
        libraries.delete_library(store, "ada", str(number))
    jobs.tidy(store)
    assert not files_with(SECRET, tmp_path)
    assert {each.name for each in libraries.list_libraries(store, "ada")} == {"Timbuktu"}


def test_erasing_that_a_reader_held_up_is_done_later(store, tmp_path, caplog):
    job = add_secret_job(store)
    with closing(sqlite3.connect(store.name)) as reader:
        reader.executescript("BEGIN; SELECT * FROM tasks")
        jobs.purge(store, job.id)
        assert count(store, tables.tasks) == 0
        assert caplog.messages == ["deleted data is not erased yet"]
        assert files_with(SECRET, tmp_path)
    jobs.tidy(store)
    assert not files_with(SECRET, tmp_path)


def test_a_file_that_was_made_without_auto_vacuum_comes_to_shrink(store):
    job = add_job(store, 3, [(n, b"x" * MEGABYTE) for n in range(3)])
    with store.read() as connection:
        connection.connection.executescript("PRAGMA auto_vacuum=NONE; VACUUM")
    migrate(store)
    assert count(store, tables.tasks) == 3
    jobs.purge(store, job.id)
    assert Path(store.name).stat().st_size < MEGABYTE


class SmallDisk:
    """A server whose store is on a tmpfs of 32 MB, in a mount namespace of its own."""

    def __init__(self, deployment):
        self.api = deployment.serve("--concurrency", 1, "--reserve", 0)
        self.folder = Path(f"/proc/{self.api.process.pid}/root{deployment.folder}/disk")

    def free(self):
        disk = os.statvfs(self.folder)
        return disk.f_bavail * disk.f_frsize

    def upload(self, tasks, size):
        """The padding is white space, so that the results are small."""
        line = as_lines([task((f"a {SECRET}", SECRET))]).replace(" ", " " * size, 1)
        headers = {"Content-Type": "application/x-ndjson"}
        return self.api.http.post("/v1/jobs", content=line * tasks, headers=headers)

    def delete(self, response):
        return self.api.http.delete(response.headers["Location"]).status_code

    def solves(self):
        job = self.api.client.submit(small_tasks(3))["id"]
        return [result["status"] for result in self.api.client.results(job)] == ["solved"] * 3


@pytest.fixture
def disk(tmp_path, need):
    need("unshare")
    folder = tmp_path / "disk"
    folder.mkdir()
    mount = f'mount -t tmpfs -o size=32m tmpfs {folder} && exec "$@"'
    program = "unshare", "--map-root-user", "--mount", "sh", "-c", mount, "sh", SYNTHMILL
    with Deployment(tmp_path, program, database_url=f"sqlite:///{folder}/store.db") as deployment:
        yield SmallDisk(deployment)


@pytest.mark.slow
def test_a_store_works_after_an_upload_that_does_not_fit(disk):
    room = disk.free()
    for tasks, size in (4000, 10_000), (3, 15 * MEGABYTE):
        refusal = disk.upload(tasks, size)
        assert (refusal.status_code, "disk is full" in refusal.json()["detail"]) == (507, True)
        assert not files_with(SECRET, disk.folder)
        assert disk.solves()
        assert disk.free() > room - MEGABYTE

    accepted = []
    while (response := disk.upload(20, 100_000)).status_code == 202:
        accepted.append(response)
    assert (response.status_code, disk.api.http.get("/readyz").status_code) == (507, 200)
    assert len(accepted) > 5
    assert {disk.delete(response) for response in accepted} == {204}
    assert disk.free() > room - MEGABYTE
    assert disk.upload(100, 100_000).status_code == 202


@pytest.mark.slow
@pytest.mark.parametrize(("tasks", "size"), [(150, 100_000), (1, 7 * MEGABYTE)])
def test_deleting_makes_room_on_a_disk_that_another_program_filled(disk, tasks, size):
    response = disk.upload(tasks, size)
    eventually(lambda: disk.api.client.job(response.json()["id"])["state"] == "done")
    with suppress(OSError), (disk.folder / "other").open("wb", buffering=0) as other:
        while True:
            other.write(bytes(MEGABYTE))
    assert disk.free() == 0
    assert disk.upload(1, 10).status_code == 507
    assert disk.delete(response) == 204
    assert not files_with(SECRET, disk.folder)
    assert disk.solves()
