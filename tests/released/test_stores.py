"""A store that a release left opens whole, and its unfinished jobs go on."""

import json
import shutil
from copy import deepcopy
from types import SimpleNamespace

import httpx
import pytest

from deploy.local.commands import Deployment
from deploy.local.servers import eventually
from tests.helpers import ROOT
from tests.released.stores import bearer, execute, jobs_and_results

pytestmark = pytest.mark.slow

STORES = [
    path
    for kind in ("db", "sql")
    for path in sorted(ROOT.glob(f"tests/released/*/stores/*.{kind}"))
]
# The columns that the manual offers to users' own queries.
QUERIES = [
    "SELECT id, owner, state, interactive, settings, total, finished, created_at, changed_at "
    "FROM jobs ORDER BY id",
    "SELECT job_id, place, line, body FROM tasks ORDER BY job_id, place",
    "SELECT job_id, place, task_id, status, domain, program, cost, optimal, seconds, nodes, "
    "workers, tests_passed, tests_total, engine, body FROM results ORDER BY job_id, place",
]


def restore(store, folder, request):
    if store.suffix == ".db":
        return f"sqlite:///{shutil.copyfile(store, folder / 'synthmill.db')}"
    url = request.getfixturevalue("postgres").new_database()
    execute(url, store.read_text("utf-8"))
    return url


def name_of(store):
    return f"{store.parts[-3]}-{store.stem}"


@pytest.fixture(scope="module", params=STORES, ids=name_of)
def upgraded(request, tmp_path_factory):
    """Today's server on a copy of the store, with a client for each owner."""
    folder = tmp_path_factory.mktemp("released")
    kept = json.loads(request.param.with_suffix(".json").read_bytes())
    url = restore(request.param, folder, request)
    with Deployment(folder, database_url=url) as deployment:
        if request.param.suffix == ".sql":  # `serve` migrates a SQLite file by itself.
            deployment.run("migrate", check=True)
        api = deployment.serve("--concurrency", 1)
        listed, keys = deployment.run("keys", "list", check=True).stdout, dict(kept["keys"])
        if keys:
            keys["local"] = deployment.run("keys", "create", "local", check=True).stdout.strip()

        def client(owner):
            key = keys[owner] if keys else api.token
            return httpx.Client(base_url=api.url, headers=bearer(key), timeout=60, trust_env=False)

        owner = "ada" if keys else "local"  # The one who has jobs of every kind.
        yield SimpleNamespace(kept=kept, api=api, client=client, owner=owner, listed=listed)


def is_kept(old, new):
    """Whether they are equal, but for fields that a later version has added."""
    if isinstance(old, dict) and isinstance(new, dict):
        return all(name in new and is_kept(value, new[name]) for name, value in old.items())
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(is_kept, old, new))
    return old == new


def as_stored(job):
    """A cancelled task has no stored result. The running version says how it would have run it."""
    job = deepcopy(job)
    for result in job["results"]:
        if result["status"] == "cancelled":
            for name in "engine", "stop", "strategy", "ranker_model":
                result["settings"].pop(name, None)
    return job


def is_unfinished(job):
    return job["state"] in ("queued", "running")


@pytest.mark.parametrize("store", STORES, ids=name_of)
def test_migrating_changes_nothing_that_a_query_reads(store, tmp_path, request):
    url = restore(store, tmp_path, request)
    before = [execute(url, query) for query in QUERIES]
    Deployment(tmp_path, database_url=url).run("migrate", check=True)
    assert all(before)
    assert [execute(url, query) for query in QUERIES] == before


def test_each_owner_has_the_same_jobs_and_results(upgraded):
    for owner, kept in upgraded.kept["jobs"].items():
        with upgraded.client(owner) as http:
            found = jobs_and_results(http)
        assert [job["id"] for job in found] == [job["id"] for job in kept]
        for old, new in zip(kept, found, strict=True):
            assert is_unfinished(old) or is_kept(as_stored(old), new), (old, new)


def test_the_old_jobs_have_no_name_and_their_tasks_can_be_listed(upgraded):
    with upgraded.client(upgraded.owner) as http:
        for old in upgraded.kept["jobs"][upgraded.owner]:
            assert http.get(f"/v1/jobs/{old['id']}").json()["name"] is None
            tasks = http.get(f"/v1/jobs/{old['id']}/tasks", params={"limit": 1000}).json()["tasks"]
            ran = [
                (r["status"], r.get("message"))
                for r in old["results"]
                if r["status"] != "cancelled"
            ]
            assert is_unfinished(old) or [(t["status"], t["message"]) for t in tasks] == ran


def test_the_keys_are_as_they_were(upgraded):
    assert upgraded.listed == upgraded.kept["listed"]
    refused = bearer(upgraded.kept["revoked"] or "no-such-key")
    assert upgraded.api.http.get("/v1/jobs", headers=refused).status_code == 401


def test_a_repeated_request_gets_the_job_that_it_made(upgraded):
    repeat = upgraded.kept["repeat"]
    with upgraded.client(upgraded.owner) as http:
        response = http.post("/v1/jobs", **repeat["request"])
    assert response.json().get("id") == repeat["job"], response.text


def test_the_unfinished_jobs_finish_and_keep_the_results_that_they_had(upgraded):
    with upgraded.client(upgraded.owner) as http:
        eventually(
            lambda: not any(map(is_unfinished, jobs_and_results(http))), seconds=180, pause=0.5
        )
        found = {job["id"]: job for job in jobs_and_results(http)}
    queued, running = filter(is_unfinished, upgraded.kept["jobs"][upgraded.owner])
    solved = ("solved", ["Zola", None])
    for old, wanted in (
        (queued, [solved] * 2),
        (running, [solved, ("timeout", None), solved, solved]),
    ):
        new = found[old["id"]]
        assert (new["state"], new["finished"]) == ("done", len(wanted))
        assert [(result["status"], result["outputs"]) for result in new["results"]] == wanted
        assert is_kept(old["results"], new["results"][: len(old["results"])])
