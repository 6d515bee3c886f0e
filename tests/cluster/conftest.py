import sys

import pytest

from tests.deployment import Deployment
from tests.helpers import ROOT


@pytest.fixture
def cluster(tmp_path, postgres, redis):
    """Its search processes have the faults of `faulty_child.py`."""
    program = sys.executable, ROOT / "tests/workers/faulty_synthmill.py"
    urls = {"database_url": postgres.new_database(), "redis_url": redis.url}
    with Deployment(tmp_path, program, **urls) as deployment:
        deployment.run("migrate", check=True)
        yield deployment
