import signal
import subprocess
import sys
from pathlib import Path

import httpx
import psutil

from deploy.local.servers import eventually, has_ended
from synthmill import Client
from tests.helpers import ROOT, small_tasks


def test_one_command_runs_the_stack_and_leaves_nothing_behind(need):
    need("postgres", "redis-server", "prometheus")
    command = (
        sys.executable,
        *["-m", "deploy.local", "--port", "0", "--workers", "1", "--no-policies"],
    )
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as stack:
        try:
            where = dict(stack.stdout.readline().split() for _ in range(5))
            assert Client(where["API"]).solve_task(small_tasks(1)[0])["status"] == "solved"
            query = f"{where['Prometheus']}/api/v1/query?query=sum(synthmill_tasks_total)==1"
            eventually(lambda: httpx.get(query, trust_env=False).json()["data"]["result"])
            processes = psutil.Process(stack.pid).children(recursive=True)
        finally:
            stack.send_signal(signal.SIGTERM)
    assert (stack.returncode, Path(where["Logs"]).exists()) == (0, False)
    eventually(lambda: all(map(has_ended, processes)))
