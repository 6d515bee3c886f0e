"""When code is compiled, by which process, and where it is kept."""

import fcntl
import json
import os
import subprocess
import sys
from time import perf_counter, sleep

import pytest

from synthmill import solve_task
from synthmill.search.core.budget import Budget
from synthmill.search.core.clock import loading
from tests.helpers import ROOT, as_lines, cli

KERNEL = """
from synthmill.domains.intlists.jit import compiled

@compiled
def twice(n):
    return 2 * n

print(twice(21), len(twice.dispatcher.stats.cache_hits))
"""


@pytest.fixture
def run(tmp_path):
    """Files stand where Numba's folders would go, since permissions don't hold for root."""
    (tmp_path / "kernel.py").write_text(KERNEL)
    for name in "__pycache__", "home":
        (tmp_path / name).touch()
    (tmp_path / "tmp").mkdir(0o700)
    home = str(tmp_path / "home")
    env = os.environ | {"HOME": home, "XDG_CACHE_HOME": home, "TMPDIR": str(tmp_path / "tmp")}
    env.pop("NUMBA_CACHE_DIR", None)
    command = [sys.executable, tmp_path / "kernel.py"]
    return lambda: subprocess.check_output(command, env=env, text=True).split()


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "tmp" / f"synthmill-kernels-{os.geteuid()}"


def test_it_goes_to_a_private_folder_which_is_not_read_once_others_can_write_it(run, folder):
    assert run() == ["42", "0"]
    assert run() == ["42", "1"]
    assert folder.stat().st_mode & 0o777 == 0o700
    folder.chmod(0o777)
    assert run() == ["42", "0"]


@pytest.mark.parametrize("flaw", ["link", "open parent"])
def test_a_folder_that_another_account_could_replace_is_not_used(run, folder, tmp_path, flaw):
    if flaw == "link":
        (tmp_path / "elsewhere").mkdir(0o700)
        folder.symlink_to(tmp_path / "elsewhere")
    else:
        folder.parent.chmod(0o777)
    assert run() == ["42", "0"]
    assert not list(tmp_path.rglob("*.nbi"))


def test_one_process_compiles_and_the_others_wait_for_it_or_go_on(tmp_path):
    script = KERNEL.replace("print(", "twice.load((21,), False)\nprint(twice.is_loaded)\nprint(")
    (tmp_path / "kernel.py").write_text(script)
    (tmp_path / "__pycache__").mkdir()
    env = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    command = [sys.executable, "-u", tmp_path / "kernel.py"]
    lock = os.open(tmp_path / "__pycache__", os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    both = [subprocess.Popen(command, env=env, text=True, stdout=subprocess.PIPE) for _ in "ab"]
    went_on = [each.stdout.readline() for each in both]
    os.close(lock)
    assert sorted(each.communicate()[0] for each in both) == ["42 0\n", "42 1\n"]
    assert went_on == ["False\n"] * 2


def test_easy_tasks_need_no_compiler_and_count_the_same_work(tmp_path):
    easy = json.loads((ROOT / "examples/tasks.jsonl").read_text().splitlines()[-1])
    tasks = [easy, easy | {"domain": "intlists"}]
    (tmp_path / "tasks.jsonl").write_text(as_lines(tasks))
    env = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = cli("solve", tmp_path / "tasks.jsonl", "--jobs", 1, env=env)
    assert "intlists.kernel" in done.stderr
    assert "numba" not in done.stderr
    solve_task(easy | {"domain": "intlists", "top_k": 100, "max_work": 50_000})  # It loads them.
    for line, warm in zip(done.stdout.splitlines(), map(solve_task, tasks), strict=True):
        cold = json.loads(line)
        assert cold["programs"][0]["text"] == warm["programs"][0]["text"]
        assert cold["stats"]["work"] == warm["stats"]["work"]


def test_loading_is_not_charged_to_the_task():
    budget = Budget(60, 100)
    with budget.solving():
        start = perf_counter()
        before = budget.seconds_left
        with loading():
            sleep(0.01)
        after = budget.seconds_left
    assert before - after < perf_counter() - start - 0.005
