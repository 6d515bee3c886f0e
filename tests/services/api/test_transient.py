import asyncio
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from deploy.local.servers import eventually
from synthmill.services.api.routes import transient
from synthmill.store import tables
from synthmill.store.database import Database
from synthmill.store.jobs import cancel_job, find_job, tidy
from synthmill.store.schema import migrate
from tests.store.samples import add_job, count


@pytest.fixture
def database(embedded):
    with closing(Database(embedded.database_url)) as database:
        migrate(database)
        yield database


def add_old_job(database):
    """Gives a transient job that has ended, and the time at which it was last renewed."""
    job, then = add_job(database, 1, transient=True), datetime.now(UTC) - timedelta(minutes=2)
    # A server would otherwise run the job, which renews it, perhaps before it first tidies.
    cancel_job(database, job.owner, job.id)
    with database.write() as connection:
        connection.execute(tables.jobs.update().values(changed_at=then))
    return job, then


def test_a_job_outlasts_tidying_while_its_request_lasts_and_no_longer(database, monkeypatch):
    monkeypatch.setattr(transient, "_RENEW_SECONDS", 0.01)
    job, then = add_old_job(database)

    async def request():
        async with transient.deleting_after(database, job.id):
            await asyncio.to_thread(
                eventually, lambda: find_job(database, job.owner, job.id).changed_at > then
            )
            assert tidy(database) == 0
            raise LookupError

    with pytest.raises(LookupError):
        asyncio.run(request())
    assert count(database, tables.tasks) == count(database, tables.jobs) == 0


def test_a_server_deletes_the_job_that_a_dead_one_left(embedded, database):
    add_old_job(database)
    embedded.serve()
    eventually(lambda: count(database, tables.tasks) == count(database, tables.jobs) == 0)
