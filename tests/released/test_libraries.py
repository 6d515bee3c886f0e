"""Libraries that a release learned open under the same version, and serve a search."""

import json

import pytest

import synthmill
from tests.domains.custom.making import own_registry  # noqa: F401
from tests.helpers import ROOT
from tests.released.make_libraries import define_own_language

FOLDERS = sorted(ROOT.glob("tests/released/*/libraries/*"))


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda path: f"{path.parts[-3]}-{path.name}")
def test_a_library_keeps_its_version_and_solves_its_task(folder):
    """Stored jobs and results name a library by its version."""
    define_own_language()
    record = json.loads((folder / "task.json").read_text())
    result = synthmill.solve_task(record["task"] | {"max_work": 10**6}, library=folder)
    assert (result["status"], result["settings"]["library"]) == ("solved", record["version"])
