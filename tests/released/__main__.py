"""Keeps what this version of Synthmill saves and stores, in a new folder of test data."""

import sys
from pathlib import Path

from tests.released.make_libraries import make_libraries
from tests.released.make_programs import make_programs, make_tables
from tests.released.make_stores import make_stores

if len(sys.argv) != 2 or Path(sys.argv[1]).exists():
    sys.exit("usage: python -m tests.released NEW_FOLDER")
folder = Path(sys.argv[1])
make_programs(folder / "programs")
make_tables(folder / "tables")
make_libraries(folder / "libraries")
make_stores(folder / "stores")
