import sys
from contextlib import closing

import pytest

from deploy.local.commands import Deployment
from synthmill.store.database import Database
from synthmill.store.schema import migrate
from tests.helpers import ROOT


@pytest.fixture
def cluster(tmp_path, postgres, redis):
    """Its search processes have the faults of `faulty_child.py`."""
    program = sys.executable, ROOT / "tests/workers/faulty_synthmill.py"
    urls = {"database_url": postgres.new_database(), "redis_url": redis.url}
    with Deployment(tmp_path, program, **urls) as deployment:
        with closing(Database(deployment.database_url)) as database:
            migrate(database)
        yield deployment
