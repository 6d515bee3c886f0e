"""Real Postgres, Redis and Prometheus servers on loopback, each in a temporary folder."""

import json
import os
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from secrets import token_hex
from tempfile import mkdtemp
from typing import Any, Self, TypeVar

import httpx
import psutil
import psycopg
import redis

ALERTS = Path(__file__).parents[2] / "helm/monitoring/alerts.yaml"

_Value = TypeVar("_Value")


def find(program: str) -> str | None:
    """Debian keeps Postgres's programs off the PATH."""
    folders = [os.environ["PATH"], *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]
    return shutil.which(program, path=os.pathsep.join(folders))


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def eventually(
    condition: Callable[[], _Value],
    ignoring: Iterable[type[Exception]] = (),
    seconds: float = 60,
    pause: float = 0.02,
) -> _Value:
    """Wait until it is true. The limit only turns a hang into a failure."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(*ignoring):
            if value := condition():
                return value
        time.sleep(pause)
    if value := condition():
        return value
    raise AssertionError(f"the condition on line {condition.__code__.co_firstlineno} never held")


class Server:
    program: str
    user: str | None = None
    not_yet: tuple[type[Exception], ...] = ()  # What `answers` raises until it does.

    def __init__(self) -> None:
        self.folder = Path(mkdtemp(prefix="synthmill-"))
        self.log, self.port, self.password = self.folder / "log", free_port(), token_hex(8)
        self.process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        shutil.rmtree(self.folder)

    def arguments(self) -> Iterable[object]:
        raise NotImplementedError

    def answers(self) -> object:
        raise NotImplementedError

    def start(self) -> None:
        if self.process is None:
            with self.log.open("a") as log:
                self.process = subprocess.Popen(
                    list(map(str, [find(self.program), *self.arguments()])),
                    stdout=log,
                    stderr=log,
                    cwd=self.folder,
                    user=self.user,
                )
            eventually(self.answers, self.not_yet)

    def kill(self, how: int = signal.SIGKILL) -> None:
        if self.process:
            self.process.send_signal(how)
            self.process.wait()
            self.process = None


class Postgres(Server):
    program = "postgres"
    user = "nobody" if os.geteuid() == 0 else None  # It won't run as root.
    not_yet = (psycopg.OperationalError,)

    def start(self) -> None:
        if not (self.folder / "data").exists():
            (self.folder / "password").write_text(self.password)
            if self.user:
                shutil.chown(self.folder, self.user)
            command = [str(find("initdb")), "-D", "data", "-U", "test", "-E", "UTF8", "--locale=C"]
            command += ["--auth", "scram-sha-256", "--pwfile", "password", "--no-sync"]
            quiet = subprocess.DEVNULL
            subprocess.run(command, cwd=self.folder, user=self.user, check=True, stdout=quiet)
        super().start()

    def arguments(self) -> Iterable[object]:
        return "-D", "data", "-h", "127.0.0.1", "-p", self.port, "-k", ""

    def answers(self) -> object:
        return self.query("postgres", "SELECT 1")

    def kill(self, how: int = signal.SIGQUIT) -> None:
        """With no checkpoint, as in a crash."""
        super().kill(how)

    def url(self, name: str) -> str:
        return f"postgresql://test:{self.password}@127.0.0.1:{self.port}/{name}"

    def query(self, name: str, sql: str) -> list[tuple[Any, ...]]:
        with psycopg.connect(self.url(name), autocommit=True) as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else []

    def new_database(self) -> str:
        self.start()
        name = f"test_{token_hex(4)}"
        self.query("postgres", f"CREATE DATABASE {name}")
        return self.url(name)


class Redis(Server):
    program = "redis-server"
    not_yet = (redis.ConnectionError,)

    def __init__(self) -> None:
        super().__init__()
        self.url = f"redis://:{self.password}@127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url, retry=None, decode_responses=True)

    def arguments(self) -> Iterable[object]:
        listen = "--bind", "127.0.0.1", "--port", self.port
        return *listen, "--requirepass", self.password, "--save", ""

    def answers(self) -> object:
        return self.client.ping()

    def search_keys(self, name: str = "*") -> Any:
        return self.client.keys(f"synthmill:search:*:{name}")


class Prometheus(Server):
    program = "prometheus"
    not_yet = (httpx.TransportError,)

    def __init__(self, ports: Iterable[int], job: str = "synthmill") -> None:
        super().__init__()
        targets = [{"targets": [f"127.0.0.1:{port}" for port in ports]}]
        scrape = {"job_name": job, "scrape_interval": "1s", "static_configs": targets}
        config = {"scrape_configs": [scrape], "rule_files": [str(ALERTS)]}
        (self.folder / "config.yml").write_text(json.dumps(config))
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(base_url=self.url, trust_env=False)

    def arguments(self) -> Iterable[object]:
        listen = f"--web.listen-address=127.0.0.1:{self.port}"
        return listen, "--config.file=config.yml", "--storage.tsdb.path=data"

    def answers(self) -> object:
        return self.http.get("/-/ready").is_success

    def value(self, query: str) -> float | None:
        found = self.http.get("/api/v1/query", params={"query": query}).json()["data"]["result"]
        return float(found[0]["value"][1]) if found else None


def has_ended(process: psutil.Process) -> bool:
    """A killed parent's children stay as zombies where no init process reaps them."""
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
