from contextlib import closing

import pytest

from synthmill.store.database import Database
from synthmill.store.schema import migrate


@pytest.fixture
def database(new_database):
    with closing(Database(new_database())) as database:
        migrate(database)
        yield database
