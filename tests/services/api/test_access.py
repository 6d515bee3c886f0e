import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi import HTTPException, Request

from deploy.local.servers import eventually
from synthmill import Client, ServerError
from synthmill.services.api import access
from synthmill.services.api.context import Context
from synthmill.services.files.tokens import is_loopback
from synthmill.store.database import Database
from synthmill.store.schema import migrate
from tests.helpers import endless, small_tasks


def new_key(deployment, owner):
    return deployment.run("keys", "create", owner, check=True).stdout.strip()


def v1_routes(api):
    paths = api.http.get("/openapi.json").json()["paths"]
    routes = [(m, p) for p, methods in paths.items() for m in methods if p.startswith("/v1")]
    assert len(routes) == 23
    return routes


def test_with_no_keys_every_route_needs_the_token(embedded):
    api = embedded.serve()
    for secret in None, api.token[:-1], f"{api.token}0", "é":
        headers = {"Authorization": f"Bearer {secret}".encode()} if secret else {}
        for method, path in v1_routes(api):
            response = api.http.request(method, path, headers=headers, auth=None)
            assert (response.status_code, "synthmill token" in response.text) == (401, True)
    assert api.http.post("/v1/jobs", json={"tasks": []}).json()["owner"] == "local"
    assert api.client.account() == {"owner": "local", "signed_in_with": "token"}


def test_with_no_keys_another_sites_page_is_refused(embedded):
    api = embedded.serve()
    own = [{}, {"Origin": api.url}, {"Host": "localhost:1"}, {"Host": "[::1]:80"}]
    foreign = [
        {"Origin": "https://example.com"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Host": "example.com", "Origin": "http://example.com"},
        {"Host": "127.0.0.1.example.com"},
        {"Host": "["},
        {"Sec-Fetch-Site": "cross-site"},
    ]
    assert {api.http.get("/v1/jobs", headers=headers).status_code for headers in own} == {200}
    for method, path in v1_routes(api):
        assert {api.http.request(method, path, headers=h).status_code for h in foreign} == {403}


def test_once_a_key_exists_every_route_needs_one_even_after_it_is_revoked(embedded, tmp_path):
    api = embedded.serve()
    key = new_key(embedded, "ada")
    for headers in {"Authorization": ""}, {}, {"Authorization": f"Bearer {key}0"}:
        statuses = {api.http.request(*r, headers=headers).status_code for r in v1_routes(api)}
        assert statuses == {401}
    assert all(api.http.get(path).is_success for path in ("/healthz", "/readyz", "/metrics"))
    environment = embedded.environment | {"SYNTHMILL_API_KEY": key}
    assert embedded.run("solve", "-", "--server", api.url, input="{}", env=environment).stdout

    key_id, owner, _, state = embedded.run("keys", "list").stdout.split()
    assert (owner, state) == ("ada", "valid")
    assert [embedded.run("keys", "revoke", key_id).returncode for _ in range(2)] == [0, 2]
    for client in Client(api.url, key), api.client:
        with pytest.raises(ServerError, match="401"):
            client.limits()
    secret = key.rpartition("_")[2].encode()
    assert not any(secret in file.read_bytes() for file in tmp_path.iterdir())


def test_off_loopback_a_key_is_needed_though_none_exists(tmp_path):
    """Called directly, since a test may listen on no other address."""
    database = Database(f"sqlite:///{tmp_path}/db")
    migrate(database)
    request = Request({"type": "http", "headers": [(b"host", b"localhost")]})
    with pytest.raises(HTTPException, match=r"401.*needs an API key"):
        asyncio.run(access._identify(request, Context(database, None, None, None), None))
    assert not any(map(is_loopback, ["0.0.0.0", "::", "192.0.2.1"]))


def test_jobs_limits_and_turns_go_by_owner(embedded):
    api = embedded.serve("--concurrency", 1, "--max-backlog", 1000)
    ada, ada_too, alan = (Client(api.url, new_key(embedded, o)) for o in ("ada", "ada", "alan"))
    job = ada.submit([endless(timeout=0.3)] * 1000, "private")
    assert [found["id"] for found in ada_too.jobs()] == [job["id"]]
    assert [list(alan.jobs(search)) for search in ("", "private", job["id"])] == [[], [], []]
    assert alan.account() == {"owner": "alan", "signed_in_with": "key"}
    for reach in alan.job, alan.cancel, alan.delete:
        with pytest.raises(ServerError, match="404"):
            reach(job["id"])
    for part in "results", "results?gaps=true", "tasks", "times":
        assert alan._http.get(f"/v1/jobs/{job['id']}/{part}").status_code == 404
    assert ada_too._http.post("/v1/jobs", json={"tasks": [{}] * 900}).status_code == 429

    eventually(lambda: ada.job(job["id"])["finished"])
    assert len(list(alan.results(alan.submit(small_tasks(900))["id"]))) == 900
    assert ada.job(job["id"])["state"] == "running"


def test_one_owners_slow_tasks_do_not_keep_the_reserve_from_another(embedded):
    api = embedded.serve("--concurrency", 1)
    ada, alan = (Client(api.url, new_key(embedded, owner)) for owner in ("ada", "alan"))
    with ThreadPoolExecutor() as threads:
        slow = [threads.submit(ada.solve_task, endless(timeout=500)) for _ in range(3)]
        eventually(lambda: api.busy() == 2 and api.metric("synthmill_queue_tasks") == 1)
        try:
            assert alan._http.post("/v1/solve", json=small_tasks(1)[0]).json()["status"] == "solved"
        finally:
            for job in ada._http.get("/v1/jobs?interactive=true").json()["jobs"]:
                ada.cancel(job["id"])
    assert [future.result()["status"] for future in slow] == ["cancelled"] * 3
