"""What clients that stall or read slowly can make the API hold, and for how long."""

import json
import socket
from contextlib import ExitStack, closing
from hashlib import sha256
from http.client import HTTPResponse, IncompleteRead
from time import sleep

import psutil
import pytest

from deploy.local.commands import SYNTHMILL, Deployment
from deploy.local.servers import eventually
from synthmill.search.core.result import Result, Stats
from synthmill.search.pipeline.finished import Finished
from synthmill.store.database import Database
from synthmill.store.leases import Queue
from synthmill.store.results import PAGE_BYTES
from synthmill.store.schema import migrate
from tests.helpers import endless, task
from tests.store.samples import add_job

MEGABYTE = 2**20


def result_of(size):
    """Its line has so many bytes, with characters of several bytes all along it."""

    def finished(message):
        return Finished.of(Result(id="1", status="solved", message=message, stats=Stats()))

    room = size - len(finished("").line)
    assert room >= 0
    return finished("".join(f"{n:07}€" for n in range(room // 10)) + "x" * (room % 10))


def store_job(deployment, *sizes):
    """Gives the path of a finished job's results, and their bytes."""
    results = list(map(result_of, sizes))
    with closing(Database(deployment.database_url)) as database:
        migrate(database)
        job, queue = add_job(database, len(sizes), owner="local"), Queue(database)
        queue.settle(queue.claim(job, len(sizes)).lease, dict(enumerate(results)), ())
    return f"/v1/jobs/{job.id}/results", b"".join(result.line for result in results)


@pytest.fixture
def connect():
    """Opens a connection to an API, and sends the start of a request."""
    with ExitStack() as sockets:

        def connect(api, start):
            client = sockets.enter_context(socket.socket())
            client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65_536)
            client.settimeout(60)
            client.connect(("127.0.0.1", api.port))
            client.sendall(start)
            return client

        yield connect


def head(api, path, length=None):
    lines = [f"{'POST' if length else 'GET'} {path} HTTP/1.1", "Host: localhost"]
    lines += [f"Authorization: Bearer {api.token}"]
    lines += [f"Content-Length: {length}", "Content-Type: application/json"] if length else []
    return "\r\n".join([*lines, "", ""]).encode()


def answer(client):
    response = HTTPResponse(client)
    response.begin()
    return response


def megabytes(api):
    return psutil.Process(api.process.pid).memory_info().rss / MEGABYTE


def closures(api):
    return [e["cause"] for e in api.events() if e["event"] == "a connection was closed"]


def uploads(api, folder):
    files = psutil.Process(api.process.pid).open_files()
    return sum(file.path.startswith(str(folder)) for file in files)


@pytest.mark.slow
def test_large_results_come_whole_and_unread_downloads_hold_little(new_database, tmp_path, connect):
    with Deployment(tmp_path, database_url=new_database()) as deployment:
        sizes = 20 * MEGABYTE, 1000, PAGE_BYTES, PAGE_BYTES + 1, 2 * PAGE_BYTES, 1000
        path, expected = store_job(deployment, *sizes)
        api = deployment.serve("--concurrency", 1, "--max-stall", 600)
        api.client.limits()
        before = megabytes(api)
        unread = [answer(connect(api, head(api, path))) for _ in range(10)]
        assert {response.read(1) for response in unread} == {b"{"}
        assert megabytes(api) - before < 60
        assert sha256(api.http.get(path).content).digest() == sha256(expected).digest()
        assert len(api.http.get(path, params={"offset": 3}).content) == sum(sizes[3:])

        api.http.delete(path.removesuffix("/results"))
        with pytest.raises(IncompleteRead):
            unread[0].read()
        assert not any("traceback" in event for event in api.events())


def test_a_large_result_of_a_task_that_is_not_kept_comes_whole(embedded):
    api, row = embedded.serve("--concurrency", 1), "x" * 500
    asked = task(("a b", "b"), inputs=[[f"a {row}"]] * 3000)
    assert api.http.post("/v1/solve?keep=false", json=asked).json()["outputs"] == [row] * 3000


@pytest.mark.slow
def test_many_unread_downloads_are_bounded_and_lock_no_one_out(embedded, connect):
    path, expected = store_job(embedded, 3 * MEGABYTE)
    api = embedded.serve("--concurrency", 1, "--max-stall", 600)
    api.client.limits()
    before = megabytes(api)
    for client in [connect(api, head(api, path)) for _ in range(190)]:
        assert client.recv(12, socket.MSG_WAITALL) == b"HTTP/1.1 200"
    assert api.client.solve_task(task(("a b", "b")))["status"] == "solved"
    download, peak = answer(connect(api, head(api, path))), megabytes(api)
    assert download.read() == expected
    assert max(peak, megabytes(api)) - before < 150
    assert set(closures(api)) == {"the client stopped reading"}


@pytest.mark.slow
def test_a_client_that_stalls_is_closed_and_its_upload_is_deleted(embedded, tmp_path, connect):
    path, _ = store_job(embedded, 5 * MEGABYTE)
    (spool := tmp_path / "spool").mkdir()
    embedded.environment["TMPDIR"] = str(spool)
    api = embedded.serve("--concurrency", 1, "--max-stall", 2)
    routes = "/v1/jobs", "/v1/solve", "/v1/tables/read"
    senders = [connect(api, head(api, route, 10**6) + b" " * 10**5) for route in routes]
    eventually(lambda: uploads(api, spool) == 3 or closures(api))
    senders += [connect(api, b""), connect(api, b"GET / HTTP/1.1\r\nHo")]
    reader, dripping = connect(api, head(api, path)), connect(api, b"GET /")

    def drip_headers():
        for _ in range(600):
            dripping.send(b"x")
            sleep(0.1)

    with pytest.raises(ConnectionError):
        drip_headers()
    assert [client.recv(1) for client in senders] == [b""] * 5
    eventually(lambda: "the client stopped reading" in closures(api) and not uploads(api, spool))
    assert sum(map(len, iter(lambda: reader.recv(MEGABYTE), b""))) < 5 * MEGABYTE
    assert not any("traceback" in event for event in api.events())


@pytest.mark.slow
def test_slow_clients_and_those_that_wait_for_a_search_are_served(embedded, connect):
    path, expected = store_job(embedded, 8 * MEGABYTE)
    api = embedded.serve("--concurrency", 1, "--max-stall", 3)
    search, body = json.dumps(endless(timeout=7)).encode(), b'{"tasks": [{}]}'.ljust(80)
    waiting = connect(api, head(api, "/v1/solve", len(search)) + search)
    uploading = connect(api, head(api, "/v1/jobs", len(body)))
    download, received = answer(connect(api, head(api, path))), b""
    for byte in body:
        uploading.send(bytes([byte]))
        received += download.read(16_384)
        sleep(0.1)
    assert received + download.read() == expected
    assert json.load(answer(uploading))["total"] == 1
    assert json.load(answer(waiting))["status"] == "timeout"
    assert closures(api) == []


def test_stalled_connections_make_way_when_no_more_files_can_be_opened(tmp_path, connect):
    program = "sh", "-c", 'ulimit -n 120; exec "$0" "$@"', SYNTHMILL
    with Deployment(tmp_path, program) as deployment:
        api = deployment.serve("--concurrency", 1, "--max-stall", 600)
        for _ in range(150):
            connect(api, b"GET /")
        assert api.client.solve_task(task(("a b", "b")))["status"] == "solved"
        assert "there are too many connections" in closures(api)
