import pytest
from hypothesis import HealthCheck, settings

from tests.deployment import Deployment
from tests.servers import Postgres, Prometheus, Redis, find

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.filter_too_much],
)
settings.register_profile("thorough", settings.get_profile("seeded"), max_examples=3000)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--need-servers", action="store_true", help="Fail, not skip, without one.")


def installed(server, request):
    if not find(server.program):
        end = pytest.fail if request.config.getoption("--need-servers") else pytest.skip
        end(
            f"{server.program} is not on the PATH: apt-get install postgresql redis-server "
            "prometheus, or brew install postgresql redis prometheus"
        )
    return server


@pytest.fixture(scope="session")
def postgres(request):
    with installed(Postgres, request)() as server:
        yield server


@pytest.fixture(scope="session")
def redis_server(request):
    with installed(Redis, request)() as server:
        yield server


@pytest.fixture
def redis(redis_server):
    """Running and empty, whatever the last test did to it."""
    redis_server.start()
    redis_server.client.flushall()
    return redis_server


@pytest.fixture
def prometheus(request):
    return installed(Prometheus, request)


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def new_database(request, tmp_path_factory):
    """Gives the URL of an empty database at each call."""
    if request.param == "postgres":
        return request.getfixturevalue("postgres").new_database
    return lambda: f"sqlite:///{tmp_path_factory.mktemp('database')}/synthmill.db"


@pytest.fixture
def embedded(tmp_path):
    with Deployment(tmp_path) as deployment:
        yield deployment
