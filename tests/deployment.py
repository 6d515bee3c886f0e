"""Runs `synthmill serve` and `synthmill worker` as an operator would."""

import json
import os
import signal
import subprocess

import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families

from synthmill import Client
from tests.helpers import SYNTHMILL
from tests.servers import eventually, free_port


class Command:
    """A long-running command that answers on its port once it is up."""

    def __init__(self, arguments, port, environment, log, probe="/metrics"):
        self.probe = probe
        self.arguments, self.environment, self.log = arguments, environment, log
        self.port, self.url = port, f"http://127.0.0.1:{port}"
        self.http = httpx.Client(base_url=self.url, timeout=60, trust_env=False)
        self.start()

    def start(self, wait=True):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(self.arguments, env=self.environment, stderr=log)
        if wait:
            eventually(self._answers, [httpx.TransportError], seconds=120)

    def _answers(self):
        assert self.process.poll() is None, self.log.read_text()
        return self.http.get(self.probe).is_success

    def stop(self, how=signal.SIGKILL):
        self.process.send_signal(how)
        return self.process.wait(60)

    def children(self, recursive=False):
        return psutil.Process(self.process.pid).children(recursive)

    def events(self):
        return [json.loads(line) for line in self.log.read_text().splitlines()]

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.http.get("/metrics").text)
        samples = (sample for family in families for sample in family.samples)
        return sum(
            s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
        )

    def busy(self):
        return self.metric("synthmill_processes", state="busy")


class Deployment:
    def __init__(self, folder, program=(SYNTHMILL,), **settings):
        """Settings are SYNTHMILL_* variables, in lower case and without the prefix."""
        self.folder, self.program, self.commands = folder, program, []
        others = {k: v for k, v in os.environ.items() if not k.startswith("SYNTHMILL_")}
        settings.setdefault("database_url", f"sqlite:///{folder}/synthmill.db")
        self.database_url = settings["database_url"]
        self.environment = others | {f"SYNTHMILL_{k.upper()}": str(v) for k, v in settings.items()}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for command in self.commands:
            # Only a policy server that is asked to stop removes Ray's folder.
            command.stop(signal.SIGTERM if "policies" in command.arguments else signal.SIGKILL)
            command.http.close()

    def run(self, *arguments, **options):
        command = [SYNTHMILL, *map(str, arguments)]
        options = {"env": self.environment, "encoding": "utf-8", "timeout": 120} | options
        return subprocess.run(command, capture_output=True, **options)

    def serve(self, *flags):
        api = self._start("serve", "--port", flags)
        api.client = Client(api.url, patience=60)
        return api

    def worker(self, concurrency=1, *flags):
        return self._start("worker", "--metrics-port", ("--concurrency", concurrency, *flags))

    def policies(self, *flags):
        """The commands that start after it use it."""
        server = self._start("policies", "--port", flags, probe="/readyz")
        self.environment = self.environment | {"SYNTHMILL_POLICY_URL": server.url}
        return server

    def _start(self, name, port_flag, flags, **options):
        port, log = free_port(), self.folder / f"{name}-{len(self.commands)}.log"
        arguments = list(map(str, [*self.program, name, port_flag, port, *flags]))
        self.commands.append(Command(arguments, port, self.environment, log, **options))
        return self.commands[-1]
