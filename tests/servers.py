"""Real Postgres, Redis and Prometheus servers on loopback, for tests and benchmarks."""

import json
import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from secrets import token_hex
from tempfile import mkdtemp

import httpx
import psutil
import psycopg
import redis


def find(program):
    """Debian keeps Postgres's programs off the PATH."""
    folders = [os.environ["PATH"], *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]
    return shutil.which(program, path=os.pathsep.join(folders))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(condition, ignoring=(), seconds=60):
    """Wait until it is true. The limit only turns a hang into a failure."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(*ignoring):
            if value := condition():
                return value
        time.sleep(0.02)
    return condition() or _never(condition)


def _never(condition):
    raise AssertionError(f"the condition on line {condition.__code__.co_firstlineno} never held")


class Server:
    program = None
    user = None
    not_yet = ()  # What `answers` raises until it does.

    def __init__(self):
        self.folder = Path(mkdtemp(prefix="synthmill-"))
        self.port, self.password = free_port(), token_hex(8)
        self.process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.folder)

    def start(self):
        if self.process is None:
            with (self.folder / "log").open("a") as log:
                self.process = subprocess.Popen(
                    [find(self.program), *map(str, self.arguments())],
                    stdout=log,
                    stderr=log,
                    cwd=self.folder,
                    user=self.user,
                )
            eventually(self.answers, self.not_yet)

    def kill(self, how=signal.SIGKILL):
        if self.process:
            self.process.send_signal(how)
            self.process.wait()
            self.process = None


class Postgres(Server):
    program = "postgres"
    user = "nobody" if os.geteuid() == 0 else None  # It won't run as root.
    not_yet = (psycopg.OperationalError,)

    def __init__(self):
        super().__init__()
        (self.folder / "password").write_text(self.password)
        if self.user:
            shutil.chown(self.folder, self.user)
        command = [find("initdb"), "-D", "data", "-U", "test", "-E", "UTF8", "--locale", "C"]
        command += ["--auth", "scram-sha-256", "--pwfile", "password", "--no-sync"]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True, capture_output=True)

    def arguments(self):
        return "-D", "data", "-h", "127.0.0.1", "-p", self.port, "-k", ""

    def answers(self):
        return self.query("postgres", "SELECT 1")

    def kill(self, how=signal.SIGQUIT):
        """With no checkpoint, as in a crash."""
        super().kill(how)

    def url(self, name):
        return f"postgresql://test:{self.password}@127.0.0.1:{self.port}/{name}"

    def query(self, name, sql):
        with psycopg.connect(self.url(name), autocommit=True) as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else None

    def new_database(self):
        self.start()
        name = f"test_{token_hex(4)}"
        self.query("postgres", f"CREATE DATABASE {name}")
        return self.url(name)


class Redis(Server):
    program = "redis-server"
    not_yet = (redis.ConnectionError,)

    def __init__(self):
        super().__init__()
        self.url = f"redis://:{self.password}@127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url, retry=None, decode_responses=True)

    def arguments(self):
        listen = "--bind", "127.0.0.1", "--port", self.port
        return *listen, "--requirepass", self.password, "--save", ""

    def answers(self):
        return self.client.ping()

    def search_keys(self, name="*"):
        return self.client.keys(f"synthmill:search:*:{name}")


class Prometheus(Server):
    program = "prometheus"
    not_yet = (httpx.TransportError,)

    def __init__(self, ports):
        super().__init__()
        targets = [{"targets": [f"127.0.0.1:{port}" for port in ports]}]
        scrape = {"job_name": "synthmill", "scrape_interval": "1s", "static_configs": targets}
        (self.folder / "config.yml").write_text(json.dumps({"scrape_configs": [scrape]}))
        self.http = httpx.Client(base_url=f"http://127.0.0.1:{self.port}", trust_env=False)

    def arguments(self):
        listen = f"--web.listen-address=127.0.0.1:{self.port}"
        return listen, "--config.file=config.yml", "--storage.tsdb.path=data"

    def answers(self):
        return self.http.get("/-/ready").is_success

    def value(self, query):
        found = self.http.get("/api/v1/query", params={"query": query}).json()["data"]["result"]
        return float(found[0]["value"][1]) if found else None


def has_ended(process):
    """A killed parent's children stay as zombies where no init process reaps them."""
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
