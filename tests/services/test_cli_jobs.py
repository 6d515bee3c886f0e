"""`synthmill jobs`, and what `solve` and `--help` show on a terminal."""

import gzip
import os
import pty
import re
import signal
import subprocess
import termios
from contextlib import suppress

import pytest

from deploy.local.commands import SYNTHMILL, Deployment
from deploy.local.servers import eventually
from tests.helpers import as_lines, cli, endless, from_lines, task

# These would clear the screen, set the window's title, start a new line and reverse the text.
CONTROLS = "\x1b[2J\x1b]0;x\x07\x9b2J\r\n\u202e"
TESTS = [{"inputs": ["c d"], "output": "d"}, {"inputs": ["e f"], "output": "?"}]
TASKS = [
    task(("a b", "b"), id="last", inputs=[[f"c {n}"] for n in "defgh"], tests=TESTS),
    task(("a", "b"), ("a", "c"), id="clash"),
]


@pytest.fixture(scope="module")
def deployment(tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("jobs"), concurrency=2) as deployment:
        deployment.environment["SYNTHMILL_SERVER"] = deployment.serve().url
        yield deployment


@pytest.fixture
def client(deployment):
    client = deployment.commands[0].client
    yield client
    for job in list(client.jobs()):
        client.delete(job["id"])


def on_terminal(*arguments, **options):
    """The lines that the command writes to a terminal on its standard output."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    with subprocess.Popen([SYNTHMILL, *arguments], stdout=theirs, **options) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # This is how Linux ends a terminal's stream.
            while block := os.read(ours, 65_536):
                shown += block
    os.close(ours)
    assert process.returncode == 0
    return shown.decode().removesuffix("\r\n").split("\r\n")


def test_a_terminal_gets_one_line_for_each_task_and_no_control_character(tmp_path):
    hostile = task(("a", f"a{CONTROLS}"), ("b", f"b{CONTROLS}"), id=CONTROLS, inputs=[[CONTROLS]])
    (tasks := tmp_path / "tasks").write_text(as_lines([*TASKS, hostile, {CONTROLS: 1}]))
    lines = on_terminal("solve", tasks, "--accept", "--jobs", "1", "--timeout", "60")
    solved, conflict = from_lines(cli("solve", tasks, "--jobs", 1, "--timeout", 60).stdout)[:2]
    assert [line.split()[0] for line in lines] == ["solved", "conflict", "solved", "invalid"]
    assert all(map(str.isprintable, lines))
    assert f'last: {solved["programs"][0]["text"]}  ·  gives "d", "e", "f" and 2 more' in lines[0]
    assert lines[0].endswith("1 of 2 tests passed")
    assert lines[1].endswith(f"clash: {conflict['message']}")
    assert r"\u001b[2J" in lines[2]


def test_naming_the_output_gives_json_even_on_a_terminal(tmp_path):
    (tasks := tmp_path / "tasks").write_text("{}")
    assert from_lines(*on_terminal("solve", tasks, "-o", "-"))[0]["status"] == "invalid"


def test_help_has_every_command_under_those_who_use_it():
    shown = cli("--help").stdout
    options, first, *others = re.findall(r"╭─ (.*?) ─", shown)
    assert (options, first) == ("Options", "For people with tables")
    assert others == ["For people with tasks to solve", "For researchers", "For operators"]
    assert shown.index("│ fill") < shown.index(others[0]) < shown.index("│ jobs")


def test_a_named_job_is_listed_shown_downloaded_and_deleted(deployment, client, tmp_path):
    name, run, env = "Nightly \u202e run", deployment.run, deployment.environment
    solved = run("solve", "-", "--name", name, input=as_lines(TASKS)).stdout
    other, job = client.submit([], "other"), next(client.jobs("nightly"))
    assert from_lines(run("jobs", "list").stdout) == [other, job]
    assert from_lines(run("jobs", "show", job["id"]).stdout) == [job]

    _, row = on_terminal("jobs", "list", "--search", "NIGHT", env=env)
    assert re.fullmatch(rf"{job['id']}  \S+ \S+  done +2/2 +1 +Nightly \\u202e run", row)
    shown = "\n".join(on_terminal("jobs", "show", name, env=env))
    assert "2 of 2 tasks ran\nResults  1 " in shown
    assert re.search(r"Unsolved\nconflict .* clash: .*\n\nSolved, but .*\nsolved .* last: ", shown)
    assert " last: " in on_terminal("jobs", "results", name, env=env)[0]

    done = run("jobs", "results", name, "-o", output := tmp_path / "results.jsonl.gz")
    assert done.stderr == "2 tasks: 1 solved, 1 conflict; 1 of 2 tests passed\n"
    assert gzip.decompress(output.read_bytes()).decode() == solved
    assert output.stat().st_mode & 0o777 == 0o600
    assert run("jobs", "delete", name).returncode == 0
    assert list(client.jobs()) == [other]


def test_a_running_job_gives_what_it_has_and_only_cancel_stops_it(deployment, client):
    job = client.submit([TASKS[0], endless(timeout=500), TASKS[1]])["id"]
    eventually(lambda: client.job(job)["finished"] == 2)
    done = deployment.run("jobs", "results", job, "--no-wait")
    assert [result["id"] for result in from_lines(done.stdout)] == ["last", "clash"]
    assert done.stderr.endswith("1 unfinished left out\n")

    with subprocess.Popen(
        [SYNTHMILL, "jobs", "results", job],
        env=deployment.environment,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # Even in the background.
    ) as waiting:
        assert b'"last"' in waiting.stdout.readline()
        waiting.send_signal(signal.SIGINT)
    assert (waiting.returncode, client.job(job)["state"]) == (130, "running")
    assert "is cancelled: 2 of 3 tasks ran" in deployment.run("jobs", "cancel", job).stderr
    assert client.job(job)["state"] == "cancelled"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["jobs", "delete", "twin"], "several jobs have that name"),
        (["jobs", "delete", "twi"], "no job with that id or name"),
        (["jobs", "results", "f" * 24, "-o", "kept"], "no job with this id"),
        (["jobs", "list", "--server", "localhost"], "must be like http://"),
        (["solve", "-", "--name", "\udcff"], "--name takes up to 200 characters"),
        (["solve", "-", "--name", "x", "--server", ""], "add --server"),
    ],
)
def test_a_wrong_call_gets_one_line_and_changes_nothing(
    deployment, client, tmp_path, arguments, cause
):
    twins = [client.submit([], "twin") for _ in range(2)]
    (tmp_path / "kept").write_text("precious")
    done = deployment.run(*arguments, input="", cwd=tmp_path)
    assert (done.returncode, done.stderr.count("\n"), cause in done.stderr) == (2, 1, True)
    assert (list(client.jobs()), (tmp_path / "kept").read_text()) == (twins[::-1], "precious")
