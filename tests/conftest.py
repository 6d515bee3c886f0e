import os
from uuid import uuid4

import pytest
from hypothesis import HealthCheck, settings

from deploy.local.commands import Deployment
from deploy.local.servers import Postgres, Prometheus, Redis, find
from synthmill.services.api import isolation
from tests.helpers import ROOT

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.filter_too_much],
)
settings.register_profile("thorough", settings.get_profile("seeded"), max_examples=3000)
settings.load_profile("seeded")

# Debian puts PgBouncer in /usr/sbin, which only root has on its PATH.
os.environ["PATH"] += f"{os.pathsep}{ROOT / '.venv/tools/bin'}{os.pathsep}/usr/sbin"


def pytest_addoption(parser):
    parser.addoption("--fail-on-skip", action="store_true", help="Fail if any test is skipped.")
    parser.addoption(
        "--whole-images", action="store_true", help="Install torch and Ray anew for their image."
    )


def pytest_sessionfinish(session):
    """A skipped test proves nothing, so CI must not pass with one. Nor with an expected failure."""
    if session.config.getoption("--fail-on-skip") and session.exitstatus == pytest.ExitCode.OK:
        reporter = session.config.pluginmanager.get_plugin("terminalreporter")
        if reporter and reporter.stats.keys() & {"skipped", "xfailed"}:
            reporter.write_line("\nThe run fails, since a test was skipped.", red=True)
            session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(autouse=True)
def _no_process_is_kept():
    """One that an export left for the next would confuse the tests that count child processes."""
    yield
    isolation.close_idle()


@pytest.fixture(autouse=True)
def _no_run_is_remembered(monkeypatch, tmp_path_factory):
    """`fill` would otherwise recognise the cells that another test's run wrote."""
    monkeypatch.setenv("SYNTHMILL_HISTORY", str(tmp_path_factory.getbasetemp() / uuid4().hex))


@pytest.fixture(scope="session")
def need():
    def need(*programs):
        if missing := [program for program in programs if not find(program)]:
            pytest.skip(f"missing: {', '.join(missing)}. See docs/how-to/work-on-the-code.md")

    return need


@pytest.fixture(scope="session")
def postgres(need):
    need(Postgres.program)
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def redis_server(need):
    need(Redis.program)
    with Redis() as server:
        yield server


@pytest.fixture
def redis(redis_server):
    """Running and empty, whatever the last test did to it."""
    redis_server.start()
    redis_server.client.flushall()
    return redis_server


@pytest.fixture
def prometheus(need):
    need(Prometheus.program)
    return Prometheus


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def new_database(request, tmp_path_factory):
    """Gives the URL of an empty database at each call."""
    if request.param == "postgres":
        return request.getfixturevalue("postgres").new_database
    return lambda: f"sqlite:///{tmp_path_factory.mktemp('database')}/synthmill.db"


@pytest.fixture
def own_conversions():
    """Takes out the conversions that the test adds, which later tests would otherwise have."""
    from synthmill.domains.text import TEXT
    from synthmill.domains.text.computed.plug_ins import ADDED

    yield
    ADDED.clear()
    TEXT.add_conversions()


@pytest.fixture
def embedded(tmp_path):
    with Deployment(tmp_path) as deployment:
        yield deployment
