import os
import signal
import subprocess
import sys
from pathlib import Path
from tempfile import mkdtemp
from time import sleep

import httpx
import psutil
import pytest

from deploy.local.servers import eventually, has_ended
from synthmill import Client
from tests.helpers import ROOT, small_tasks


@pytest.mark.slow
def test_one_command_runs_the_stack_and_leaves_nothing_behind(need):
    need("postgres", "redis-server", "prometheus")
    command = (
        sys.executable,
        *["-m", "deploy.local", "--port", "0", "--workers", "1", "--no-policies"],
    )
    folder = Path(mkdtemp())
    folder.chmod(0o755)  # Postgres may run as another user.
    env = os.environ | {"TMPDIR": str(folder)}
    with subprocess.Popen(command, cwd=ROOT, env=env, stdout=subprocess.PIPE, text=True) as stack:
        try:
            where = dict(stack.stdout.readline().split() for _ in range(5))
            assert Client(where["API"]).solve_task(small_tasks(1)[0])["status"] == "solved"
            query = f"{where['Prometheus']}/api/v1/query?query=sum(synthmill_tasks_total)==1"
            eventually(lambda: httpx.get(query, trust_env=False).json()["data"]["result"])
            processes = psutil.Process(stack.pid).children(recursive=True)
        finally:
            for how in signal.SIGTERM, signal.SIGINT, signal.SIGHUP:
                stack.send_signal(how)
                sleep(0.01)
    assert (stack.returncode, list(folder.iterdir())) == (0, [])
    folder.rmdir()
    eventually(lambda: all(map(has_ended, processes)))
