"""`synthmill learn`, with a pool of processes and with a server."""

import signal
import subprocess

import pytest

from deploy.local.commands import SYNTHMILL, Deployment
from deploy.local.servers import eventually
from synthmill.models.library import files
from tests.helpers import as_lines, cli, from_lines, task
from tests.learning import sums
from tests.learning.sums import WORK, lessons

# While the file exists, a search that meets -40 waits. It says so only once, since it may
# outlive its run for a moment and would then be taken for the next run's.
FAULTY = f"""{sums.SOURCE}
import os, pathlib, time
GATE = pathlib.Path(__file__).with_name("gate")

@sums.operator()
def wait(a: int) -> int:
    if a == -13:
        os._exit(1)
    if a == -40 and GATE.exists():
        GATE.with_name("waiting").touch()
    while a == -40 and GATE.exists():
        time.sleep(0.05)
    return a
"""
WAITS = task((-40, -120), (5, 15))


@pytest.fixture
def command(tmp_path, monkeypatch):
    sums.install(tmp_path, monkeypatch, FAULTY)
    (tasks := tmp_path / "tasks.jsonl").write_text(as_lines([*lessons(), WAITS]))
    flags = "--domain", "sums", "--max-work", 2 * WORK, "--no-network", "--jobs", 1
    return ["learn", tasks, "-o", tmp_path / "library", *flags]


def stopped(command, folder, how, is_ready=lambda: True):
    """Stops the run while its last task is being searched."""
    (folder / "gate").touch()
    (folder / "waiting").unlink(missing_ok=True)
    with subprocess.Popen([SYNTHMILL, *map(str, command)], stderr=subprocess.PIPE) as process:
        try:
            eventually(lambda: (folder / "waiting").exists() and is_ready(), seconds=120)
            process.send_signal(how)
            return process.wait(60)
        finally:
            process.kill()


def logged(folder, kind):
    """A line that is still being written is left out."""
    text = (folder / "library/progress.jsonl").read_text().rpartition("\n")[0]
    return [each for each in from_lines(text) if each.get("is") == kind]


def test_a_stopped_run_resumes_within_its_round_and_a_crash_costs_one_task(command, tmp_path):
    with command[1].open("a") as file:
        file.write(as_lines([task((-13, 77))]) + "oops\n")
    count = len(lessons())
    for how, status in (signal.SIGKILL, -9), (signal.SIGINT, 130):
        is_ready = lambda: len(logged(tmp_path, "search")) == count  # noqa: E731
        assert stopped(command, tmp_path, how, is_ready) == status
    (tmp_path / "gate").unlink()
    done = cli(*command, "--rounds", 1)
    assert done.returncode == 0
    assert done.stdout.startswith("Round 1: ")
    assert "f1(x) = " in done.stdout
    assert "searched 2 tasks" in done.stderr
    assert f"line {count + 2}: its process kept dying" in done.stderr
    assert f"line {count + 3} is left out" in done.stderr
    assert files.load(tmp_path / "library").functions


def test_the_exit_status_tells_nothing_solved_from_a_wrong_call(command):
    command[1].write_text(as_lines(lessons()[-1:]))
    assert cli(*command).returncode == 1
    assert "name a folder" in cli(*command[:3], "-", cwd=command[1].parent).stderr
    command[1].write_text(as_lines([task(("a b", "b"))]))
    done = cli(*command[:4])
    assert (done.returncode, "text tasks can use no library" in done.stderr) == (2, True)


@pytest.mark.slow
def test_a_server_gives_the_same_library_and_is_left_empty(command, tmp_path):
    command += "--rounds", 2
    assert cli(*command).returncode == 0
    local = files.load(tmp_path / "library")
    (tmp_path / "library").rename(tmp_path / "local")
    with Deployment(tmp_path) as deployment:
        client = (server := deployment.serve("--concurrency", 1)).client
        command += "--server", server.url
        assert cli(*command[:-4], *command[-2:], "--rounds", 1).returncode == 0

        def has_job():
            return "job" in logged(tmp_path, "upload")[-1]

        assert stopped(command, tmp_path, signal.SIGINT, has_job) == 130
        assert [*client.jobs()] == client.libraries() == []
        assert stopped(command, tmp_path, signal.SIGKILL, has_job) == -9
        (job,) = client.jobs()
        assert len(client.libraries()) == 1
        (tmp_path / "gate").unlink()
        assert cli(*command).stdout.startswith("Round 2: ")
        jobs = [each["job"] for each in logged(tmp_path, "upload") if "job" in each]
        assert jobs[2:] == [job["id"]]
        assert [*client.jobs()] == client.libraries() == []
    assert files.load(tmp_path / "library") == local
