from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.runtime.migration import MigrationContext

from synthmill.store import tables
from synthmill.store.database import BadUrl, Database, Locked
from synthmill.store.jobs import find_job, list_jobs
from synthmill.store.leases import Queue
from synthmill.store.libraries import add_library
from synthmill.store.schema import WrongSchema, check_schema, migrate
from tests.helpers import ROOT
from tests.store.samples import add_job, count, document


def test_the_migrations_give_the_schema(database):
    with database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


def test_migrating_is_needed_once_and_safe_from_two_places(new_database):
    url = new_database()
    with closing(Database(url)) as one, closing(Database(url)) as other:
        with pytest.raises(WrongSchema, match="run synthmill migrate"):
            check_schema(one)
        with ThreadPoolExecutor() as threads:
            list(threads.map(migrate, [one, other]))
        add_job(one, 3)
        migrate(other)
        check_schema(other)
        assert count(other, tables.tasks) == 3


@pytest.fixture(params=["1", "2"])
def earlier_revision(new_database, request):
    """0.1.0 made the first."""
    with closing(Database(new_database())) as database:
        with database.write() as connection:
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(ROOT / "store/migrations"))
            command.upgrade(config, request.param)
        yield database


def add_job_of_first_revision(database, job_id):
    with database.write() as connection:
        connection.exec_driver_sql(
            "INSERT INTO jobs (id, owner, state, interactive, settings, digest, total, finished, "
            f"tally, created_at, changed_at) VALUES ('{job_id}', 'ada', 'done', false, '{{}}', '', "
            "0, 0, '{}', '2025-01-01 00:00:00', '2025-01-01 00:00:00')"
        )


def test_jobs_that_the_release_before_adds_have_no_name_and_are_found_by_id(earlier_revision):
    database, before, during = earlier_revision, "01" + "a" * 22, "01" + "b" * 22
    add_job_of_first_revision(database, before)
    with pytest.raises(WrongSchema, match="run synthmill migrate"):
        check_schema(database)
    migrate(database)
    add_job_of_first_revision(database, during)  # Its pods go on running during an upgrade.
    after = add_job(database, 0, name="Named").id

    def found(search):
        return [(j.id, j.name) for j in list_jobs(database, "ada", False, None, 9, search)]

    assert found("") == [(after, "Named"), (during, None), (before, None)]
    assert (found("named"), found(before)) == ([(after, "Named")], [(before, None)])


def test_a_migrated_database_takes_libraries(earlier_revision):
    database, old = earlier_revision, "01" + "a" * 22
    add_job_of_first_revision(database, old)
    migrate(database)
    with database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []
    add_library(database, "ada", document("a"), None, 1)
    assert Queue(database).claim(add_job(database, 1, library="a"), 1).library == b"a"
    assert find_job(database, "ada", old).learns_from is None


@pytest.mark.parametrize("new_database", ["postgres"], indirect=True)
def test_migrating_does_not_queue_behind_a_backup(earlier_revision):
    with earlier_revision.write() as backup:
        backup.exec_driver_sql("LOCK jobs IN ACCESS SHARE MODE")  # This is pg_dump's lock.
        with pytest.raises(Locked):
            migrate(earlier_revision)
    migrate(earlier_revision)
    check_schema(earlier_revision)


def test_a_later_versions_database_is_left_alone(database):
    with database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = 'later'")
    for use in migrate, check_schema:
        with pytest.raises(WrongSchema, match="later version"):
            use(database)


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_a_database_that_cannot_hold_all_text_is_refused(postgres, encoding):
    postgres.start()
    name = encoding.lower()
    postgres.query("postgres", f"CREATE DATABASE {name} ENCODING '{encoding}' TEMPLATE template0")
    with (
        closing(Database(postgres.url(name))) as database,
        pytest.raises(WrongSchema, match="UTF8"),
    ):
        migrate(database)


def test_a_write_that_raises_leaves_nothing(database):
    add_job(database, 3)

    def write():
        with database.write() as connection:
            connection.execute(tables.tasks.delete())
            raise KeyError

    with pytest.raises(KeyError):
        write()
    assert count(database, tables.tasks) == 3


@pytest.mark.parametrize(
    "url",
    [
        "mysql://u:secret@h/d",
        "postgresql://u:secret@h:x/d",
        "postgresql://u:a@secret@h/d",
        "postgresql://u:secret@h:1,g:x/d",
        "postgresql://u:secret",
        "postgresql://u:secret@h..g/d",
        "postgresql://u:secret@h/d?sslmod=require",
        "postgresql://u:secret@h/d?connect_timeout=soon",
        "postgresql://u:secret@h/d?prepare_threshold=never",
        "sqlite://",
    ],
)
def test_a_bad_url_is_refused_without_being_quoted(url):
    with pytest.raises(BadUrl) as error:
        Database(url)
    assert "secret" not in str(error.value)


def test_the_default_file_is_the_users_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    with closing(Database(None)) as database:
        migrate(database)
        assert {file.stat().st_mode & 0o777 for file in tmp_path.rglob("*.db*")} == {0o600}
