import json
import os
import pty
import signal
import subprocess
import termios
import time
from contextlib import suppress

import psutil
import pytest

from deploy.local.commands import SYNTHMILL
from synthmill.services.files import task_file
from tests.helpers import ROOT, as_lines, cli, from_lines, task
from tests.services import coincidence

EASY = [task((f"José{i} Díaz", "Díaz"), id=f"t{i}", inputs=[["a b\u2028c"]]) for i in range(3)]
SLOW = task(("a," * 1000, "a;" * 900), id="slow", timeout=600)


@pytest.fixture
def tasks(tmp_path):
    path = tmp_path / "tasks.jsonl"
    path.write_text(as_lines(EASY), encoding="utf-8")
    return path


@pytest.fixture
def output(tmp_path):
    return tmp_path / "results.jsonl"


def untimed(text):
    return [{**result, "stats": None} for result in from_lines(text)]


def wait_for(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.02)
    pytest.fail("it never happened")


def test_the_bundled_example():
    done = cli("solve", ROOT / "examples" / "tasks.jsonl")
    assert done.returncode == 0
    assert [result["outputs"] for result in from_lines(done.stdout)] == [
        ["Turing, A.", "Hopper, G.", "Châtelet, É."],
        ["aturing@example.com"],
        ["mbaker (503)", "jo (304)", "t.okafor (200)"],
        [24],
    ]
    assert done.stderr.endswith(": 4 solved; 1 of 1 tests passed\n")


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\n \n" + text.replace("\n", "\n\n"),
        lambda text: text.replace("\n", "\n\ufeff"),
        lambda text: text.removesuffix("\n"),
    ],
    ids=["bom", "crlf", "cr", "blank lines", "joined files", "no last newline"],
)
def test_a_file_as_people_save_it_gives_the_same_results(tasks, save):
    clean = cli("solve", tasks).stdout
    tasks.write_bytes(save(as_lines(EASY)).encode())
    assert untimed(cli("solve", tasks).stdout) == untimed(clean) != []


def test_the_batch_goes_on_past_bad_lines(tasks):
    good = json.dumps(task(("a b", "b"))).encode()
    tasks.write_bytes(b"\n".join([good, b"", b"{oops", '"é"'.encode("cp1252"), good]))
    done = cli("solve", tasks)
    results = from_lines(done.stdout)
    assert done.returncode == 0
    assert [r["id"] + r["status"] for r in results] == [
        "1solved",
        "3invalid",
        "4invalid",
        "5solved",
    ]
    assert results[2]["message"] == "line 4: the text is not UTF-8: save the file as UTF-8"


def test_a_line_past_the_limit_is_not_held_whole(tasks):
    tasks.write_text("x" * 10 + "\n" + "y" * 100 + "\nz\n")
    with task_file.open_tasks(tasks) as file:
        assert list(task_file.numbered_lines(file, 10)) == [(1, "x" * 10), (2, "y" * 12), (3, "z")]


def test_a_result_comes_before_standard_input_ends():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([SYNTHMILL, "solve", "-"], **pipes) as process:
        for easy in EASY:
            process.stdin.write(as_lines([easy]).encode())
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["id"] == easy["id"]
    assert process.returncode == 0


def test_a_flag_beats_a_variable(tasks):
    env = os.environ | {"SYNTHMILL_MEMORY": "500", "SYNTHMILL_TIMEOUT": "9"}
    settings = from_lines(cli("solve", tasks, "--timeout", 2, env=env).stdout)[0]["settings"]
    assert (settings["memory"], settings["timeout"]) == (500, 2)


@pytest.mark.parametrize(
    "flags",
    ["--timeout 0", "--timeout nan", "--top-k 0", "--jobs 0", "--stop never", "--policy x", "--x"],
)
def test_a_wrong_call_exits_2_and_leaves_the_output_alone(tasks, output, flags):
    output.write_text("kept")
    done = cli("solve", tasks, "-o", output, *flags.split())
    assert (done.returncode, output.read_text()) == (2, "kept")
    assert flags.split()[0].lstrip("-") in done.stderr


def test_an_unreadable_file_exits_2(tmp_path, output):
    done = cli("solve", tmp_path / "missing.jsonl", "-o", output)
    assert (done.returncode, output.exists()) == (2, False)
    assert "missing.jsonl" in done.stderr


def test_the_task_file_is_never_overwritten(tasks, output):
    output.symlink_to(tasks)
    assert cli("solve", tasks, "-o", output).returncode == 2
    assert tasks.read_text(encoding="utf-8") == as_lines(EASY)


def test_a_text_task_imports_no_numba(tasks):
    log = cli("solve", tasks, "--jobs", 1, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert log.count("synthmill.workers.runner") >= 2  # The worker's imports are logged too.
    assert "numba" not in log
    assert "torch" not in log
    flags = "--jobs", 1, "--policy", "none", "--ranker", "written"
    log = cli("solve", tasks, *flags, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "onnxruntime" not in log


def test_the_results_do_not_depend_on_the_process(tmp_path):
    cases = from_lines((ROOT / "bench" / "text_tasks.jsonl").read_text(encoding="utf-8"))[:40]
    lines = as_lines({"examples": case["rows"][:1], "top_k": 2} for case in cases)
    first, second = (
        cli("solve", "-", "--jobs", n, input=lines, env=os.environ | {"PYTHONHASHSEED": n}).stdout
        for n in "12"
    )
    assert untimed(first) == untimed(second) != []


def test_a_terminal_gets_a_progress_bar(tasks, output):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    subprocess.run([SYNTHMILL, "solve", tasks, "-o", output], stderr=theirs, check=True)
    assert b"/3 [" in os.read(ours, 10_000)
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupt_leaves_whole_lines_and_no_process(tasks, output, number):
    tasks.write_text(as_lines([EASY[0], SLOW, SLOW]), encoding="utf-8")
    command = [SYNTHMILL, "solve", tasks, "-o", output, "--jobs", "2", "--memory", "4000"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, process_group=0) as process:
        wait_for(lambda: output.exists() and output.stat().st_size)
        children = psutil.Process(process.pid).children()
        os.killpg(process.pid, number)
        errors = process.communicate()[1].decode()
    assert children
    assert [result["id"] for result in from_lines(output.read_text(encoding="utf-8"))] == ["t0"]
    assert "Traceback" not in errors
    if number != signal.SIGKILL:
        assert (process.returncode, "--resume" in errors) == (128 + number, True)
    wait_for(lambda: not any(map(is_running, children)))


def test_a_second_interrupt_ends_a_write_that_a_full_pipe_blocks(tasks):
    tasks.write_text(as_lines(EASY * 1000), encoding="utf-8")
    with subprocess.Popen([SYNTHMILL, "solve", tasks], stdout=subprocess.PIPE) as process:
        process.stdout.read(1)
        time.sleep(1)
        wait_for(lambda: process.send_signal(signal.SIGINT) or process.poll() is not None)


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_a_tasks_own_accept_overrides_the_flag():
    lines = as_lines(coincidence.TASK | own for own in ({}, {"accept": True}, {"accept": False}))
    for flags, first in ([], "unconvincing"), (["--accept"], "solved"):
        done = cli("solve", "-", "--jobs", 1, *flags, input=lines)
        results = from_lines(done.stdout)
        assert [result["status"] for result in results] == [first, "solved", "unconvincing"]
        assert [result["outputs"] is None for result in results[1:]] == [False, True]
        assert (done.returncode, " unconvincing" in done.stderr) == (0, True)


@pytest.mark.parametrize("torn", [0, 3, 50])
def test_resume_keeps_the_results_so_far(tasks, output, torn):
    tasks.write_text("not json\n" + as_lines(EASY), encoding="utf-8")
    cli("solve", tasks, "-o", output, "--resume")
    whole = output.read_bytes()
    kept = b"".join(whole.splitlines(keepends=True)[:2])
    output.write_bytes(whole[: len(kept) + torn])
    done = cli("solve", tasks, "-o", output, "--resume")
    assert "4 tasks" in done.stderr
    assert output.read_bytes().startswith(kept)
    assert untimed(output.read_text(encoding="utf-8")) == untimed(whole.decode())


@pytest.mark.parametrize(
    ("now", "flags", "extra", "cause"),
    [
        (EASY[::-1], [], "", "another task"),
        (EASY[:2], [], "", "more results than there are tasks"),
        (EASY, ["--accept"], "", "accept False, not True"),
        (EASY, ["--timeout", 9], "", "timeout 5.0, not 9.0"),
        (EASY * 2, [], "my notes", "line 4 is not a result"),
        (EASY * 2, [], '{"id":"t0","examples":[]}', "line 4 is not a result"),
    ],
)
def test_resume_refuses_the_results_of_another_batch(tasks, output, now, flags, extra, cause):
    before = cli("solve", tasks).stdout + extra
    output.write_text(before, encoding="utf-8")
    tasks.write_text(as_lines(now), encoding="utf-8")
    done = cli("solve", tasks, "-o", output, "--resume", *flags)
    assert (done.returncode, output.read_text(encoding="utf-8")) == (2, before)
    assert cause in done.stderr
