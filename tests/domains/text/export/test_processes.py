"""A target that is cut short leaves no process and no file."""

import os
import subprocess
import tempfile
from contextlib import suppress
from time import sleep

import psutil
import pytest

from synthmill.domains.text.export.processes import run_whole
from synthmill.services.api import isolation

# Like `soffice`, it starts the real program. It notes that one's id in the file that it is given.
LAUNCHER = "sh", "-c", 'sleep 100 & echo $! > "$0"; touch "${TMPDIR:-.}/left"; wait'


def wait_for_end(noted):
    with suppress(psutil.NoSuchProcess):
        for _ in range(100):
            if psutil.Process(int(noted.read_text())).status() == psutil.STATUS_ZOMBIE:
                return
            sleep(0.1)
        pytest.fail("the process is still running")


def test_a_launchers_children_end_with_it(tmp_path):
    with pytest.raises(subprocess.TimeoutExpired):
        run_whole(
            [*LAUNCHER, tmp_path / "id"], timeout=1, env=os.environ | {"TMPDIR": str(tmp_path)}
        )
    wait_for_end(tmp_path / "id")


def test_an_isolated_call_that_passes_its_limit_leaves_nothing(tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.setattr(isolation, "MAX_SECONDS", 5)
    with pytest.raises(ValueError, match="took more than 5 s"):
        isolation.call_isolated(subprocess.call, [*LAUNCHER, tmp_path / "id"], "it")
    wait_for_end(tmp_path / "id")
    assert list(scratch.iterdir()) == []
